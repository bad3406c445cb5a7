"""The tables of a result in its folder: written, and read back by any later release."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd

from rescca.report.files.provenance import FORMAT_VERSION
from rescca.report.files.tables import read_csv, unguarded, write_csv
from rescca.report.matrices import MATRIX_NAMES, SCORE_NAMES
from rescca.settings import Analysis
from rescca.significance import STRENGTHS
from rescca.studies import Couplings
from rescca.support import InputError, file_name, read_json

# Each is the attribute, and the file, of that name. A result may lack the optional ones.
_OPTIONAL = ("cross_correlation", "order_parameters", "rotamers")
_TABLES = (*SCORE_NAMES, "pairs", "residues", "convergence", "agreement", *_OPTIONAL)

_TEXT = (
    *("residue", "residue_a", "residue_b", "site_a", "site_b", "evidence", "q_group", "carrier"),
    *("angles", "reason", "comparison", "methyl", "rotamer"),
)
_COUNTS = ("transitions", "partners")
_SUMMARY = (
    "conformations",
    "replicas",
    "residues",
    "kish_size",
    "effective_samples",
    "growth",
    "places",
)


def write_tables(result: Couplings, folder: Path) -> None:
    """Write the matrices and the tables that a result has, and remove those of an earlier one."""
    tables = {name: getattr(result, name) for name in _TABLES}
    tables["sites"] = result.site_pairs if result.sites else None
    tables |= {f"sites/{file_name(key)}": table for key, table in result.sites.items()}
    for name, table in tables.items():
        if table is None:
            Path(folder, f"{name}.csv").unlink(missing_ok=True)
        else:
            write_csv(table, Path(folder, f"{name}.csv"), index=name in MATRIX_NAMES)


def _table(folder: Path, name: str) -> pd.DataFrame | None:
    path = folder / f"{name}.csv"
    if name in _OPTIONAL and not path.exists():
        return None
    if name in MATRIX_NAMES:
        return pd.read_csv(path, index_col=0).rename(index=unguarded, columns=unguarded)
    table = read_csv(path, _TEXT)
    table = table.fillna(dict.fromkeys(table.columns.intersection(_TEXT), ""))
    if "evidence" in table:
        # Earlier releases measured neither.
        added = [*STRENGTHS, *["percentile"] * (name != "pairs")]
        table = table.reindex(columns=table.columns.union(added, sort=False))
    return table.astype(dict.fromkeys(table.columns.intersection(_COUNTS), "Int64"))


def _read(folder: Path) -> Couplings:
    record = read_json(folder / "provenance.json")
    if record["format_version"] > FORMAT_VERSION:
        cause = f"format {record['format_version']} is from a newer rescca"
        raise InputError(folder, cause, "Upgrade rescca.")
    parts: dict[str, Any] = {name: _table(folder, name) for name in _TABLES}
    if members := record.get("site_members", {}):
        parts["sites"] = {key: _table(folder, f"sites/{file_name(key)}") for key in members}
        parts["site_pairs"] = _table(folder, "sites")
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
