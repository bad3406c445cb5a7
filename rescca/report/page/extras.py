"""Comparisons and observables, as the data of their sections of the report."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rescca.protein import parent_name
from rescca.report.compact import pack_fixed, pack_json, pack_repeated, pack_table
from rescca.report.files.comparison import comparison_findings, coverage
from rescca.report.files.observable import observable_finding, observable_meaning
from rescca.report.page.data import MOST_DETAILED, MOST_PAIRS, pack_measure, pack_positions
from rescca.report.views import angle_start, angle_symbol
from rescca.significance import SUPPORTED_Q
from rescca.studies import Attribution, Differences
from rescca.support import counted

_RESIDUE_COLUMNS = ["residue", "other_residue", "separation", "q", "status", "shift"]


def _distributions(table: pd.DataFrame) -> dict[str, Any]:
    """By residue, a list of [angle, its axis's start, state, shares], with the bins' middles."""
    shares = table.drop(columns=["residue", "angle", "state"])
    found: dict[str, list] = {}
    for residue, angle, state, values in zip(
        table.residue, table.angle, table.state, shares.round(4).to_numpy().tolist(), strict=True
    ):
        start = angle_start(angle, parent_name(residue.split(":")[1]))
        entry = [angle_symbol(angle), start, int(state), values]
        found.setdefault(residue, []).append(entry)
    return pack_json({"centres": [float(name) for name in shares.columns], "residues": found})


def _supported_first(table: pd.DataFrame) -> pd.DataFrame:
    return table.sort_values("q", key=lambda q: ~(q < SUPPORTED_Q), kind="stable")


def comparison_data(key: str, comparison: Differences, labels: Sequence[str]) -> dict[str, Any]:
    """One comparison. `labels` are the analysed residues of its first state, in order."""
    paired, pairs = set(comparison.labels), comparison.pairs.head(MOST_PAIRS)
    labels = [label for label in labels if label in paired]
    residues = comparison.residues.query("separation.notna() or status != 'matched'")
    residues = _supported_first(residues).replace({"": None})
    detailed = np.arange(len(pairs)) < MOST_DETAILED
    first, second = (
        f"{name} ({counted(frames, 'conformation')})"
        for name, frames in zip(comparison.names, comparison.summary["conformations"], strict=True)
    )
    detail = f"From {first} to {second}: {coverage(comparison)}."
    if len(comparison.pairs) > MOST_PAIRS:
        detail += f" This page holds the top {MOST_PAIRS:,} pairs."
    return {
        "key": key,
        "subject": f"Compared with {key}",
        "verdict": " ".join(comparison_findings(comparison)),
        "detail": detail,
        "warnings": comparison.warnings,
        "names": comparison.names,
        "labels": labels,
        "residues": pack_table(residues.filter(_RESIDUE_COLUMNS)),
        "pairs": pack_positions(pairs, labels)
        | {"difference": pack_measure(pairs.difference, 4), "q": pack_repeated(pairs.q)}
        | {s: pack_fixed(pairs[f"direct_{s}"].where(detailed), 3) for s in ("first", "second")},
        "distributions": _distributions(comparison.distributions),
    }


def observable_data(key: str, explanation: Attribution) -> dict[str, Any]:
    """One observable."""
    residues = _supported_first(explanation.residues)
    together = f"All residues together reach a held-out R² of {explanation.r2:.3f}."
    return {
        "key": key,
        "subject": f"Observable {key}",
        "verdict": observable_finding(explanation),
        "detail": f"{observable_meaning(explanation)} {together}",
        "warnings": explanation.warnings,
        "residues": pack_table(residues[["residue", "r2", "q", "transitions"]]),
    }
