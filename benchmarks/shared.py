"""What benchmarks need from outside the repository: the reference data, and other tools."""

import os
import subprocess
import venv
from pathlib import Path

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
