"""Where the reference data lives. It may not be redistributed, so it is not in the repository."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OUTPUT = ROOT / "benchmarks" / "output"
REFERENCE_DATA = Path(os.environ.get("RESCCA_REFERENCE_DATA", OUTPUT / "reference-data"))
ABSENT = "needs the reference data; set RESCCA_REFERENCE_DATA to the folder that holds it"


def shared_data() -> Path:
    """The folder with ``reference/`` and ``known-couplings/``. Skips the benchmark if absent."""
    if not REFERENCE_DATA.is_dir():
        print(f"Skipped: {ABSENT}")
        raise SystemExit(0)
    return REFERENCE_DATA
