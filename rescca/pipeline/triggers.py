"""What makes a stage run again, beside its input files: its code, its settings, file stamps.

The tables list what a stage does *not* depend on, so an omission costs time and never a result.
"""

import hashlib
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from rescca.config.settings import Analysis

# By stage: the folders of the package that cannot affect it.
_UNUSED_CODE = {
    "ensemble": ("sampling", "kernel", "analysis", "report"),
    "sampling": ("kernel", "analysis", "report"),
    **dict.fromkeys(("model", "scores", "evidence"), ("sampling", "report")),
    "files": ("sampling/fixed", "sampling/flexible", "report/page"),
    "page": ("sampling/fixed", "sampling/flexible"),
}
_STAGES = list(_UNUSED_CODE)

# The first stage that reads an analysis key, where it is not the model.
_FIRST_READER = {
    "seed": "sampling",
    "direct_regularization": "scores",
    "shifts": "evidence",
    "distance_groups": "files",
}


def analysis_read_by(stage: str, analysis: Analysis) -> dict[str, Any]:
    """The analysis settings that can affect a stage."""
    so_far = _STAGES[: _STAGES.index(stage) + 1]
    return {k: v for k, v in asdict(analysis).items() if _FIRST_READER.get(k, "model") in so_far}


@cache
def code_version(stage: str, package: Path = Path(__file__).parents[1]) -> str:
    """A digest of the code and data that a stage can use, since Snakemake watches neither."""
    unused = [package / name for name in (*_UNUSED_CODE[stage], "api", "cli", "workflow")]
    digest = hashlib.sha256()
    for path in sorted(package.rglob("*.*")):
        if "__pycache__" not in path.parts and not any(map(path.is_relative_to, unused)):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


@cache
def stamp(*files: Path) -> str:
    """A digest of sizes and times, since Snakemake misses an input replaced by an older file."""
    facts = [(found.st_size, found.st_mtime_ns) for found in map(Path.stat, files)]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
