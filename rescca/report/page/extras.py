"""Comparisons and observables, as the data of their sections of the report."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rescca.protein import parent_name
from rescca.report.files.comparison import coverage
from rescca.report.page.compact import pack_fixed, pack_json, pack_repeated, pack_table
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


def _some(q: pd.Series, noun: str, verb: str) -> str:
    """Such as ``no residue differs`` or ``2 residues differ``."""
    count = int((q < SUPPORTED_Q).sum())
    return f"{counted(count, noun) if count else f'no {noun}'} {verb}{'s' * (count < 2)}"


def _comparison_words(comparison: Differences) -> dict[str, Any]:
    residues, pairs = comparison.residues, comparison.pairs
    verdict = "Significance was not tested, so any difference may be chance."
    if residues.q.notna().any():
        found = _some(residues.q, "residue", "differ"), _some(pairs.q, "direct coupling", "change")
        verdict = f"At q < {SUPPORTED_Q}, {found[0]} and {found[1]}."
    first, second = (
        f"{name} ({counted(frames, 'conformation')})"
        for name, frames in zip(comparison.names, comparison.summary["conformations"], strict=True)
    )
    detail = f"From {first} to {second}: {coverage(comparison)}."
    if len(pairs) > MOST_PAIRS:
        detail += f" This page holds the top {MOST_PAIRS:,} pairs."
    return {"verdict": verdict, "detail": detail, "warnings": comparison.warnings}


def comparison_data(key: str, comparison: Differences, labels: Sequence[str]) -> dict[str, Any]:
    """One comparison. `labels` are the analysed residues of its first state, in order."""
    paired = set(comparison.labels)
    labels, pairs = (
        [label for label in labels if label in paired],
        comparison.pairs.head(MOST_PAIRS),
    )
    residues = _supported_first(comparison.residues).replace({"": None})
    detailed = np.arange(len(pairs)) < MOST_DETAILED
    return {
        "key": key,
        "subject": f"Compared with {key}",
        **_comparison_words(comparison),
        "names": comparison.names,
        "labels": labels,
        "residues": pack_table(residues.filter(_RESIDUE_COLUMNS)),
        "settings": comparison.settings,
        "visits": comparison.summary.get("visits"),
        "tested": bool(residues.q.notna().any()),
        "pairs": pack_positions(pairs, labels)
        | {"difference": pack_measure(pairs.difference, 4), "q": pack_repeated(pairs.q)}
        | {s: pack_fixed(pairs[f"direct_{s}"].where(detailed), 3) for s in ("first", "second")},
        "distributions": _distributions(comparison.distributions),
    }


def observable_data(key: str, explanation: Attribution) -> dict[str, Any]:
    """One observable."""
    residues = _supported_first(explanation.residues)
    verdict = f"At q < {SUPPORTED_Q}, {_some(residues.q, 'residue', 'follow')} it."
    if residues.q.isna().all():
        verdict = "Significance was not tested, so any link to it may be chance."
    return {
        "key": key,
        "subject": f"Observable {key}",
        "verdict": verdict,
        "detail": f"All residues together reach a held-out R² of {explanation.r2:.3f}.",
        "warnings": explanation.warnings,
        "residues": pack_table(residues[["residue", "r2", "q", "transitions"]]),
    }
