"""Comparisons and observables, from their files to the data of their report sections."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rescca.analysis.result import SUPPORTED_Q
from rescca.report.explain import angle_symbol
from rescca.report.packing import pack_fixed, pack_json, pack_table
from rescca.report.page_data import MOST_DETAILED, MOST_PAIRS, pack_positions, pack_q
from rescca.report.tables import read_csv


def _distributions(table: pd.DataFrame, names: Sequence[str]) -> dict[str, Any]:
    """By residue, a list of [angle, state, shares], with the bins' middles in degrees."""
    shares = table.drop(columns=["residue", "angle", "state"])
    found: dict[str, list] = {}
    for residue, angle, state, values in zip(
        table.residue, table.angle, table.state, shares.round(4).to_numpy().tolist(), strict=True
    ):
        found.setdefault(residue, []).append([angle_symbol(angle), names.index(state), values])
    return pack_json({"centres": [float(name) for name in shares.columns], "residues": found})


def comparison_data(key: str, folder: Path, labels: Sequence[str]) -> dict[str, Any]:
    """One comparison. `labels` are the analysed residues of its first state, in order."""
    facts = json.loads((folder / "summary.json").read_bytes())
    residues = read_csv(folder / "residues.csv", text=("residue", "other_residue", "status"))
    pairs = read_csv(folder / "pairs.csv", text=("residue_a", "residue_b"))
    distributions = read_csv(folder / "distributions.csv", text=("residue", "angle", "state"))
    paired = {*pairs.residue_a, *pairs.residue_b}
    labels = [label for label in labels if label in paired]
    total, changed, pairs = len(pairs), int((pairs.q < SUPPORTED_Q).sum()), pairs.head(MOST_PAIRS)
    detailed = np.arange(len(pairs)) < MOST_DETAILED
    return {
        "key": key,
        **{name: facts[name] for name in ("names", "conformations", "matched_by", "warnings")},
        "labels": labels,
        "total": total,
        "changed": changed,
        "residues": pack_table(residues[["residue", "other_residue", "separation", "q", "status"]]),
        "pairs": pack_positions(pairs, labels)
        | {"difference": pack_fixed(pairs.difference, 3), "q": pack_q(pairs.q)}
        | {s: pack_fixed(pairs[f"direct_{s}"].where(detailed), 3) for s in ("first", "second")},
        "distributions": _distributions(distributions, facts["names"]),
    }


def observable_data(key: str, path: Path) -> dict[str, Any]:
    """One observable, from its CSV file and the JSON file beside it."""
    facts = json.loads(path.with_suffix(".json").read_bytes())
    return {
        "key": key,
        "together": facts["r2_all"],
        "warnings": facts["warnings"],
        "residues": pack_table(
            read_csv(path, text=("residue",))[["residue", "r2", "q", "transitions"]]
        ),
    }
