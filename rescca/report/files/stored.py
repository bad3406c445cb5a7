"""A folder of results, back in Python."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd

from rescca.report.files.provenance import FORMAT_VERSION
from rescca.report.files.tables import read_csv, read_matrix
from rescca.report.matrices import MATRIX_NAMES, SCORE_NAMES
from rescca.settings import Analysis
from rescca.studies import Couplings
from rescca.support import InputError, file_name, read_json

_TEXT = (
    *("residue", "residue_a", "residue_b", "site_a", "site_b", "evidence", "q_group", "carrier"),
    *("angles", "reason", "comparison", "methyl", "rotamer"),
)
_COUNTS = ("transitions", "partners")
_SUMMARY = ("conformations", "replicas", "residues", "kish_size", "effective_samples", "growth")


def _table(path: Path) -> pd.DataFrame:
    table = read_csv(path, _TEXT)
    table = table.fillna(dict.fromkeys(table.columns.intersection(_TEXT), ""))
    return table.astype(dict.fromkeys(table.columns.intersection(_COUNTS), "Int64"))


def _read(folder: Path) -> Couplings:
    record = read_json(folder / "provenance.json")
    if record["format_version"] > FORMAT_VERSION:
        cause = f"format {record['format_version']} is from a newer rescca"
        raise InputError(folder, cause, "Upgrade rescca.")
    parts: dict[str, Any] = {
        name: read_matrix(path)
        for name in MATRIX_NAMES
        if (path := folder / f"{name}.csv").exists() or name in SCORE_NAMES
    }
    for name in ("pairs", "residues", "convergence", "agreement"):
        parts[name] = _table(folder / f"{name}.csv")
    for name in ("order_parameters", "rotamers"):
        parts[name] = _table(path) if (path := folder / f"{name}.csv").exists() else None
    if members := record.get("site_members", {}):
        parts["sites"] = {k: _table(folder / "sites" / f"{file_name(k)}.csv") for k in members}
        parts["site_pairs"] = _table(folder / "sites.csv")
    settings, summary = record["settings"], record["summary"]
    return Couplings(
        **parts,
        settings={key.name: settings[key.name] for key in fields(Analysis) if key.name in settings},
        summary={key: summary[key] for key in _SUMMARY if key in summary},
        warnings=record["warnings"],
        site_members=members,
        record=record,
    )


def read_couplings(folder: Path) -> Couplings:
    """What any release wrote for one protein."""
    if not (folder / "provenance.json").is_file():
        inside = min(folder.glob("*/provenance.json"), default=Path("results/NAME/_")).parent
        remedy = f"Name the folder of one protein's finished results, such as {inside}."
        raise InputError(folder, "there is no provenance.json here", remedy)
    try:
        return _read(folder)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        cause = f"these results are incomplete or were edited ({type(error).__name__}: {error})"
        raise InputError(folder, cause, "Restore the files, or run the analysis again.") from error
