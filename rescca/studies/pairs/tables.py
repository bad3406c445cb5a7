"""The tables of pairs, with each score beside its chance level and evidence, and of residues."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from rescca.checks import Motion
from rescca.ensemble import Dihedrals
from rescca.scores import CARRIERS, SCORES
from rescca.significance import FEWEST_TRANSITIONS, STRENGTHS, SUPPORTED_Q, Blocks
from rescca.studies.network import edge_weights
from rescca.support import Array

_LEADING = [
    *SCORES,
    *(f"{score}_{part}" for score in SCORES for part in "pq"),
    "distance",
    "evidence",
    *STRENGTHS,
]
COLUMNS = [
    *("residue_a", "residue_b", *_LEADING),
    *(f"{score}_{part}" for score in SCORES for part in ("null", "se", "low", "high")),
    *("transitions", "q_group"),
]
SITE_COLUMNS = [
    *_LEADING,
    *(f"{score}_null" for score in SCORES),
    "transitions",
    "q_group",
    "percentile",
]


def _finished(table: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """With the `evidence` column, the first of these rules that holds, and findings first."""
    flags = table.reindex(columns=["stuck", "drift"], fill_value=False)
    table = table.reindex(columns=columns)
    rules = {
        "overlap": table.direct.isna(),
        "direct": table.direct_q < SUPPORTED_Q,
        "dependent": table.dependence_q < SUPPORTED_Q,
        "replicas disagree": flags.stuck,
        "drift": flags.drift,
        "few transitions": table.transitions < FEWEST_TRANSITIONS,
        "not tested": table.direct_q.isna(),
    }
    table["evidence"] = np.select(list(rules.values()), list(rules), default="not significant")
    table["transitions"] = table.transitions.astype("Int64")
    table["q_group"] = table.q_group.astype(object).fillna("none").astype(str)
    finding = table.evidence.map({"direct": 2, "dependent": 1}).fillna(0)
    return table.iloc[np.lexsort((-table.direct, -table.strength, -finding))].reset_index(drop=True)


def pair_table(
    labels: Sequence[str],
    matrices: Mapping[str, Array],
    blocks: Blocks,
    left_out: Sequence[Array],
    stuck: Collection[str],
    carriers: Array | None,
) -> pd.DataFrame:
    """A row per pair of residues, from a matrix for each column and the jackknife's scores."""
    names, (a, b) = np.array(labels), np.triu_indices(len(labels), 1)
    columns = {"residue_a": names[a], "residue_b": names[b]}
    columns |= {name: matrix[a, b] for name, matrix in matrices.items()}
    frozen = np.isin(names, list(stuck))
    columns["stuck"] = frozen[a] & frozen[b]
    if len(left_out) > 1:
        interval = blocks.interval(np.array([columns[name] for name in SCORES]), np.array(left_out))
        for part, values in zip(("se", "low", "high"), interval, strict=True):
            columns |= {f"{score}_{part}": values[i] for i, score in enumerate(SCORES)}
    if carriers is None:
        return _finished(pd.DataFrame(columns), COLUMNS)
    # That of the direct score, unless only the dependence is supported.
    kinds = dict(zip(SCORES, np.array(CARRIERS)[carriers[:, a, b]], strict=True))
    held = {name: columns.get(f"{name}_q", np.zeros(len(a))) < SUPPORTED_Q for name in SCORES[::-1]}
    columns["carrier"] = np.select(list(held.values()), [kinds[name] for name in held], "none")
    return _finished(pd.DataFrame(columns), [*COLUMNS, "carrier"])


def site_tables(
    labels: Sequence[str], sites: Sequence[str], matrices: Mapping[str, Array]
) -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    """For each site a row per residue outside it, and a row per pair of sites."""
    count, tables = len(labels), {}
    for row, site in enumerate(sites, start=count):
        table = pd.DataFrame({name: matrix[row, :count] for name, matrix in matrices.items()})
        table = table.assign(residue=labels)[table.direct.notna()]
        tables[site] = _finished(table, ["residue", *SITE_COLUMNS])
    names, (a, b) = np.array(sites, str), np.triu_indices(len(sites), 1)
    table = pd.DataFrame({name: matrix[count + a, count + b] for name, matrix in matrices.items()})
    table.loc[table.direct.isna(), table.columns.str.contains("_(?:p|q|null)$")] = np.nan
    table = table.assign(site_a=names[a], site_b=names[b])
    return tables, _finished(table, ["site_a", "site_b", *SITE_COLUMNS])


def residue_table(
    dihedrals: Dihedrals, motions: Mapping[str, Motion], kish: float, pairs: pd.DataFrame
) -> pd.DataFrame:
    """A row per residue, analysed or not."""
    labels = list(dict.fromkeys([*(dihedrals.residues or dihedrals.spans), *dihedrals.notes]))
    supported = pairs.assign(strength=edge_weights)[pairs.direct_q < SUPPORTED_Q]
    ends = pd.concat([supported.set_index(side).strength for side in ("residue_a", "residue_b")])
    inefficiency = np.array([motion.inefficiency for motion in motions.values()])
    populations = np.array([motion.populations for motion in motions.values()])
    measured = pd.DataFrame(
        {
            **dict(zip(("chi1_plus", "chi1_trans", "chi1_minus"), populations.T, strict=True)),
            "transitions": pd.array([motion.transitions for motion in motions.values()], "Int64"),
            "correlation_time": inefficiency / 2,
            "effective_samples": np.maximum(kish / inefficiency, 1),
        },
        index=list(motions),
    )
    by_residue = ends.groupby(level=0).agg(["count", "sum"]).reindex(measured.index, fill_value=0)
    by_residue = by_residue.astype(float) * (1 if pairs.direct_q.notna().any() else np.nan)
    measured["partners"] = by_residue["count"].astype("Int64")
    measured["coupling"] = by_residue["sum"]
    described = {
        "residue": labels,
        "analysed": [a in motions for a in labels],
        "angles": [" ".join(dihedrals.angle_names(a)) if a in motions else "" for a in labels],
        "reason": [dihedrals.notes.get(a, "" if a in motions else "no angles") for a in labels],
    }
    return pd.DataFrame(described).join(measured, on="residue")
