"""Time and memory of sampling on two threads: ``python -m benchmarks.sampling_speed``.

Each case is a new process, timed from its start until sampled.npz is written. The first also
compiles the inner loops, as a newcomer's first run does.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.shared import ROOT, shared_data

RUN = """
import sys
import rescca
from rescca.tables import write_table
keywords = {"backbone": "flexible"} if sys.argv[2] == "flexible" else {"protocol": sys.argv[2]}
write_table(rescca.sample(sys.argv[1], **keywords), sys.argv[3])
"""


def measure(structure: Path, protocol: str, folder: Path) -> str:
    """One row of the table."""
    table, start = folder / "sampled.npz", time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-c", RUN, structure, protocol, table],
        env=os.environ | {"NUMBA_CACHE_DIR": str(folder / "compiled")},
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Sampling {structure.name} failed")
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    with np.load(table) as saved:
        moving = np.strings.endswith(saved["columns"], ":chi1").sum()
    return f"{moving:11}{wall:8.1f}{cpu:8.1f}{cpu / moving:13.3f}{usage.ru_maxrss / 1024:9.0f}"


def main() -> None:
    reference = shared_data() / "reference"
    ras = reference / "kpcca-2015/4Q21.pdb"
    cases = [
        ("H-Ras, first run", ras, "clamp"),
        ("H-Ras", ras, "clamp"),
        ("Ubiquitin", ROOT / "data/ubiquitin-1ubi/1ubi.pdb", "clamp"),
        ("Protein kinase A", reference / "pka-1atp/1atp.pdb", "clamp"),
        ("AlphaFold Q5VSL9", reference / "alphafold-q5vsl9/AF-Q5VSL9-F1-model_v4.cif.gz", "clamp"),
        ("H-Ras", ras, "gibbs"),
        ("Ubiquitin, first run", ROOT / "data/ubiquitin-1ubi/1ubi.pdb", "flexible"),
        ("H-Ras", ras, "flexible"),
    ]
    print(f"{'14,000 conformations':30}side chains  wall s   CPU s  CPU s/chain  peak MB")
    with tempfile.TemporaryDirectory() as folder:
        for name, structure, protocol in cases:
            print(f"{name:21}{protocol:9}{measure(structure, protocol, Path(folder))}", flush=True)


if __name__ == "__main__":
    main()
