"""What benchmarks need from outside the repository: the reference data, and other tools."""

import os
import subprocess
import sys
import venv
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
OUTPUT = ROOT / "benchmarks" / "output"
REFERENCE_DATA = Path(os.environ.get("RESCCA_REFERENCE_DATA", OUTPUT / "reference-data"))
ABSENT = "needs the reference data; set RESCCA_REFERENCE_DATA to the folder that holds it"


def tool_python(folder: Path, *installs: tuple[str, ...]) -> Path:
    """The interpreter of another tool's environment, made on first use by these pip installs."""
    python, ready = folder / "bin" / "python", folder / "ready"
    if not ready.exists():
        venv.create(folder, with_pip=True, clear=True)
        for arguments in installs:
            subprocess.run([python, "-m", "pip", "install", "--quiet", *arguments], check=True)
        ready.touch()
    return python


def shared_data() -> Path:
    """The folder with ``reference/`` and ``known-couplings/``. Skips the benchmark if absent."""
    if not REFERENCE_DATA.is_dir():
        print(f"Skipped: {ABSENT}")
        raise SystemExit(0)
    return REFERENCE_DATA


def seeded(name: str, count: int) -> Iterator[np.random.Generator]:
    """Independent generators for one row of a study."""
    return (np.random.default_rng([seed, *name.encode()]) for seed in range(count))


def run_studies(*studies: Callable[[], None]) -> None:
    """Run those that the command line names, or all, each under its docstring."""
    named = {study.__name__: study for study in studies}
    for name in sys.argv[1:] or named:
        print(f"\n== {name}: {named[name].__doc__}", flush=True)
        named[name]()
