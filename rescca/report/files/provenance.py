"""The record of how a result was made: ``provenance.json``."""

import hashlib
import json
import platform
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, NamedTuple

from rescca.ensemble import Dihedrals, kish_size
from rescca.formats import all_files
from rescca.report.adequacy import adequacy
from rescca.report.summary import findings
from rescca.settings import Frames, Protein
from rescca.significance import SUPPORTED_Q
from rescca.studies import Attribution, Couplings, Differences, frames_of

FORMAT_VERSION = 2

PACKAGES = (
    *("rescca", "biopython", "gemmi", "matplotlib", "mdtraj", "networkx", "numba", "numpy"),
    *("pandas", "scikit-learn", "scipy", "snakemake"),
)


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


class Outputs(NamedTuple):
    """All that is written for one protein. One that was analysed in Python has a bare `config`.

    `others` holds the config and the ensemble of each state that it was compared with, if known.
    `studies` are the records that each have a `Section`.
    """

    result: Couplings
    config: Protein
    observables: Mapping[str, Attribution] = {}
    comparisons: Mapping[str, Differences] = {}
    others: Mapping[str, tuple[Protein, Dihedrals]] = {}
    studies: Sequence[Any] = ()


def _frames(dihedrals: Dihedrals) -> dict[str, Any]:
    """Those of each file that an ensemble holds, which may have been cut since it was read."""
    ranges = ((own.kept, own.total) for own in dihedrals.origins)
    kept = {(x.start, x.stop if x[-1] + x.step < total else None, x.step) for x, total in ranges}
    return asdict(Frames(*kept.pop())) if len(kept) == 1 else {"chosen": "in Python"}


def _stated(config: Protein, dihedrals: Dihedrals) -> dict[str, Any]:
    """The settings that decide a protein's ensemble, as far as they are known."""
    stated, size = asdict(config), {"kish_size": kish_size(dihedrals.probabilities)}
    known = (
        asdict(dihedrals.settings) | {"frames": _frames(dihedrals)} if dihedrals.settings else {}
    )
    if config.source.ensemble:
        sampling = stated["sampling"] and stated["sampling"] | {"seed": config.analysis.seed}
        known = stated["source"] | {"sampling": sampling}
    return known | {"weights": (dihedrals.weights.settings if dihedrals.weights else {}) | size}


def provenance(outputs: Outputs, inputs: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The record of a result, in the types of JSON. `inputs` are `checksums`."""
    result, config = outputs.result, outputs.config
    if result.record is not None:
        return result.record | {"name": config.name}
    stated = asdict(config)
    keys = ("network", "observables", "compare", "order_parameters", "scan", "states", "domains")
    asked = {key: stated[key] for key in keys}
    counts = {}
    for key, column in (("direct_pairs", "direct_q"), ("dependent_pairs", "dependence_q")):
        q = result.pairs[column]
        counts[key] = int((q < SUPPORTED_Q).sum()) if q.notna().any() else None
    enough = adequacy(result)
    words = {"findings": findings(result).sentence, "adequacy": enough.verdict}
    words |= {"adequacy_level": enough.level, "advice": enough.advice}
    compared = {}
    for key, (other, dihedrals) in outputs.others.items():
        files = {other.path, *all_files(other)}
        compared[key] = {
            "name": other.name,
            "config": other.path,
            "settings": _stated(other, dihedrals) | {"seed": other.analysis.seed},
            "comparison": outputs.comparisons[key].settings,
            "summary": dihedrals.sizes,
            "inputs": [own for own in inputs if Path(own["path"]) in files],
            "warnings": dihedrals.warnings,
        }
    settings = _stated(config, frames_of(result)[0]) | result.settings | asked
    record = {
        "format_version": FORMAT_VERSION,
        "name": config.name,
        "config": config.path if config.path.name else None,
        "settings": settings | {"sites": stated["sites"] or result.site_members},
        "summary": result.summary | counts | words,
        "site_members": result.site_members,
        "compared": compared,
        "inputs": inputs,
        "versions": {"python": platform.python_version()} | _versions(),
        "warnings": result.warnings,
    }
    return json.loads(json.dumps(record, default=str))
