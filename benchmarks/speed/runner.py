"""Each measurement in a process of its own, with a set number of threads."""

import json
import os
import subprocess
import sys
from functools import cache

from benchmarks.shared import OUTPUT, ROOT, tool_python

PEERS = (("enspara==0.3.1", "cca-zoo==4.0.1", "mdtraj", "tqdm"), ("--no-deps", "mdpath==1.1.0"))
THREADS = 2


@cache
def measure(side: str, name: str, *arguments: object, threads: int = THREADS) -> dict:
    """The figures of a function of `own` or `peers`: at least ``seconds`` and ``megabytes``."""
    python = tool_python(OUTPUT / "peers", *PEERS) if side == "peers" else sys.executable
    limits = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(threads))
    done = subprocess.run(
        [python, "-m", f"benchmarks.speed.{side}", name, *map(str, arguments)],
        cwd=ROOT,
        env=os.environ | limits,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise SystemExit(f"{name} failed:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])
