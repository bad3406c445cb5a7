"""The record of how a result was made: ``provenance.json``."""

import hashlib
import json
import platform
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rescca.config.settings import Protein
from rescca.files import write_text

if TYPE_CHECKING:
    from rescca.analysis.result import Result
    from rescca.ensemble.dihedrals import Dihedrals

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


def _versions() -> dict[str, str]:
    found = {}
    for package in PACKAGES:
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found


def _plain(content: Any) -> Any:
    """As `read_json` would give it back."""
    return json.loads(json.dumps(content, default=str))


def _stated(protein: Protein, weights: Mapping[str, Any] | None) -> dict[str, Any]:
    """The settings that decide a protein's ensemble."""
    stated = asdict(protein)
    return stated["source"] | {
        "weights": weights or stated["weights"],
        "sampling": stated["sampling"],
    }


def state_record(
    protein: Protein,
    weights: Mapping[str, Any] | None,
    inputs: Iterable[Mapping[str, Any]],
    dihedrals: "Dihedrals",
    comparison_settings: Mapping[str, Any],
) -> dict[str, Any]:
    """The record of a state that was compared with, and of the settings of that comparison."""
    summary = {
        "conformations": dihedrals.n_frames,
        "replicas": len(dihedrals.replica_bounds) - 1,
        "residues": len(dihedrals.spans),
    }
    return _plain(
        {
            "name": protein.name,
            "config": protein.path,
            "settings": _stated(protein, weights) | {"seed": protein.analysis.seed},
            "comparison": dict(comparison_settings),
            "summary": summary,
            "inputs": list(inputs),
            "warnings": dihedrals.warnings,
        }
    )


def _settings(
    result: "Result", protein: Protein | None, weights: Mapping[str, Any] | None
) -> dict[str, Any]:
    if protein is None:
        even = result.summary["kish_size"] > (1 - 1e-9) * result.summary["conformations"]
        weights = weights or {"scheme": "uniform" if even else "given"}
        return result.settings | {"weights": weights, "sites": result.site_members}
    stated = asdict(protein)
    keys = ("network", "observables", "compare", "sites", "order_parameters")
    return _stated(protein, weights) | result.settings | {key: stated[key] for key in keys}


def provenance(
    result: "Result",
    protein: Protein | None = None,
    weights: Mapping[str, Any] | None = None,
    inputs: Iterable[Mapping[str, Any]] = (),
    name: str | None = None,
    others: Mapping[str, Mapping[str, Any]] | None = None,
) -> dict[str, Any]:
    """The record of a result, in the types of JSON.

    Parameters
    ----------
    protein
        None for a result that was made in Python.
    weights, inputs
        The resolved settings of the weights, and `checksums`.
    others
        By key of `compare`: the `state_record` of the other state.
    """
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
    return _plain(
        {
            "format_version": FORMAT_VERSION,
            "name": name or (protein.name if protein else "Protein"),
            "config": protein and protein.path,
            "settings": _settings(result, protein, weights),
            "summary": result.summary | counts | words,
            "site_members": result.site_members,
            "compared": dict(others or {}),
            "inputs": list(inputs),
            "versions": {"python": platform.python_version()} | _versions(),
            "warnings": result.warnings,
        }
    )
