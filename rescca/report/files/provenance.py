"""The record of how a result was made: ``provenance.json``."""

import hashlib
import json
import platform
from collections.abc import Iterable
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rescca.config.settings import Protein
from rescca.files import write_text

if TYPE_CHECKING:
    from rescca.analysis.result import Result

FORMAT_VERSION = 1

PACKAGES = (
    *("rescca", "biopython", "gemmi", "matplotlib", "mdtraj", "networkx", "numba", "numpy"),
    *("pandas", "scikit-learn", "scipy", "snakemake"),
)


def write_json(content: Any, path: str | Path) -> None:
    """Write strict, indented JSON, with paths as text."""
    write_text(path, json.dumps(content, indent=2, default=str, allow_nan=False) + "\n")


def read_json(path: str | Path) -> Any:
    """Read what `write_json` wrote."""
    return json.loads(Path(path).read_bytes())


def checksums(paths: Iterable[Path]) -> list[dict[str, Any]]:
    """The path, SHA-256 and size of each file."""
    found = []
    for path in paths:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        found.append({"path": str(path), "sha256": digest, "bytes": path.stat().st_size})
    return found


def provenance(
    result: "Result",
    protein: Protein,
    weights: dict[str, Any],
    inputs: list[dict[str, Any]],
) -> dict[str, Any]:
    """The record of a result. `weights` holds resolved settings, and `inputs` are `checksums`."""
    from rescca.analysis.result import SUPPORTED_Q
    from rescca.report.summary import adequacy, findings

    counts = {
        key: int((q < SUPPORTED_Q).sum()) if q.notna().any() else None
        for key, q in (
            ("direct_pairs", result.pairs.direct_q),
            ("dependent_pairs", result.pairs.dependence_q),
        )
    }
    words = {"findings": findings(result).sentence, "adequacy": adequacy(result).verdict}
    stated = asdict(protein)
    settings = stated["source"] | result.settings | {"weights": weights}
    settings |= {key: stated[key] for key in ("sampling", "network", "observables", "compare")}
    return {
        "format_version": FORMAT_VERSION,
        "name": protein.name,
        "config": protein.path,
        "settings": settings,
        "summary": result.summary | counts | words,
        "inputs": inputs,
        "versions": {"python": platform.python_version()} | {p: version(p) for p in PACKAGES},
        "warnings": result.warnings,
    }
