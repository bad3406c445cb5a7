"""The pair table: each score beside its null level, p- and q-value, interval and verdict."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from rescca.analysis.evidence.resampling import Task, of_kind, shift_turns
from rescca.analysis.evidence.significance import (
    FEWEST_TRANSITIONS,
    SUPPORTED_Q,
    jackknife_interval,
    q_values,
    shift_test,
)
from rescca.analysis.scores.canonical import CanonicalSample
from rescca.analysis.scores.solving import SCORES, Scores
from rescca.arrays import Array
from rescca.ensemble.dihedrals import Dihedrals
from rescca.ensemble.protein.distances import side_chain_distances
from rescca.kernel.model import Model

# Transitions are counted for the pairs that could pass as findings: those with q below this.
EXAMINED_Q = 0.25

COLUMNS = [
    *("residue_a", "residue_b", *SCORES),
    *(f"{score}_{part}" for score in SCORES for part in "pq"),
    *("distance", "evidence"),
    *(f"{score}_{part}" for score in SCORES for part in ("null", "se", "low", "high")),
    "transitions",
]


def _lags(dihedrals: Dihedrals, seed: int, shifts: int) -> Array:
    """Shape (shifts, pairs): how far one residue is shifted against the other, in [0, 1)."""
    labels = list(dihedrals.spans)
    frames = np.diff(dihedrals.replica_bounds).max()
    turns = np.floor([shift_turns(labels, seed, i) * frames for i in range(shifts)]) / frames
    a, b = np.triu_indices(len(labels), 1)
    return ((turns[:, a] - turns[:, b]) % 1).astype(np.float32)


def _significance(
    observed: Array, shifted: Array, lags: Array, sample: CanonicalSample, pairs: Array
) -> dict[str, Array]:
    """The p, q, null and transitions columns, from (scores, pairs) and shifts of those."""
    tests = [shift_test(observed[i], shifted[:, i], lags) for i in range(len(SCORES))]
    examined = np.flatnonzero(np.min([q_values(test.p) for test in tests], axis=0) < EXAMINED_Q)
    transitions = np.full(len(pairs), np.nan)
    transitions[examined] = sample.transitions(pairs[examined].tolist())
    columns = {"transitions": transitions}
    for score, test in zip(SCORES, tests, strict=True):
        p = np.where(transitions < FEWEST_TRANSITIONS, 1.0, test.p)
        columns[f"{score}_p"] = np.nan_to_num(p, nan=1.0)
        columns[f"{score}_q"] = q_values(p)
        columns[f"{score}_null"] = test.null.astype(np.float64)
    return columns


def _verdicts(table: pd.DataFrame, stuck: Collection[str]) -> Array:
    """The `evidence` column: the first of these that holds for a pair."""
    rules = {
        "direct": table.direct_q < SUPPORTED_Q,
        "dependent": table.dependence_q < SUPPORTED_Q,
        "replicas disagree": table.residue_a.isin(stuck) & table.residue_b.isin(stuck),
        "few transitions": table.transitions < FEWEST_TRANSITIONS,
        "not tested": table.direct_q.isna(),
    }
    return np.select(list(rules.values()), list(rules), default="not significant")


def pair_table(
    dihedrals: Dihedrals,
    probabilities: Array,
    model: Model,
    scores: Scores,
    tasks: Sequence[Task],
    resampled: Mapping[str, Array],
    seed: int,
    stuck: Collection[str],
) -> pd.DataFrame:
    """A row per pair, strongest direct coupling first. `stuck` lists residues by label."""
    labels = np.array(list(dihedrals.spans))
    a, b = np.triu_indices(len(labels), 1)
    observed = scores.condensed()
    columns = {"residue_a": labels[a], "residue_b": labels[b]}
    columns |= dict(zip(SCORES, observed, strict=True))
    if dihedrals.structure is not None:
        columns["distance"] = side_chain_distances(dihedrals.structure, labels.tolist())[a, b]
    if shifted := of_kind("shift", tasks, resampled):
        sample = CanonicalSample(dihedrals, probabilities, model, seed)
        lags = _lags(dihedrals, seed, len(shifted))
        columns |= _significance(
            observed, np.array(shifted), lags, sample, np.stack([a, b], axis=1)
        )
    if len(left_out := of_kind("jackknife", tasks, resampled)) > 1:
        interval = jackknife_interval(observed, np.array(left_out))
        for part, values in zip(("se", "low", "high"), interval, strict=True):
            columns |= {f"{score}_{part}": values[i] for i, score in enumerate(SCORES)}
    table = pd.DataFrame(columns).reindex(columns=COLUMNS)
    table["evidence"] = _verdicts(table, stuck)
    table["transitions"] = table.transitions.astype("Int64")
    return table.sort_values("direct", ascending=False, kind="stable", ignore_index=True)
