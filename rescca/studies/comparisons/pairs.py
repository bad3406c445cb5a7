"""The table of changes in coupling, each with its standard error, p-value and q-value."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rescca.protein import side_chain_distances
from rescca.scores import SCORES
from rescca.settings import Analysis
from rescca.significance import SUPPORTED_Q, Noise, combined, corrected, welch
from rescca.studies.comparisons import changes
from rescca.studies.comparisons.changes import State, Tested
from rescca.support import Array

# A score varies from run to run by about this share of its level of chance.
CHANCE_SPREAD = 0.5


def _tested(
    difference: Array, name: str, states: Sequence[State], found: Sequence[Tested]
) -> dict[str, Array]:
    """The ``se``, ``p`` and ``q`` of the `difference` in one score.

    The jackknife cannot see a motion that is slower than its blocks, but the level of chance does.
    A change is a finding only if the state with the higher score has that coupling at all. The
    pairs that are coupled in both states together are favoured.
    """
    variance, chance, p, q = (
        np.array(
            [own.columns[f"{name}_{part}"][s.pairs] for own, s in zip(found, states, strict=True)]
        )
        for part in ("variance", "null", "p", "q")
    )
    excess = [state.excess for state in states]
    variance = np.maximum(variance, (CHANCE_SPREAD * chance) ** 2 / np.array(excess)[:, None])
    noise = combined([Noise(variance[i], max(found[i].freedom, 1)) for i in (0, 1)], excess)
    both = p.prod(axis=0)
    coupled = corrected(both * (1 - np.log(both)))[1] < SUPPORTED_Q  # by Fisher's method
    own = welch(difference, noise)
    vouched = np.where(difference > 0, q[1], q[0]) < SUPPORTED_Q
    return {
        "p": corrected(own)[0],
        "q": corrected(np.where(vouched, own, 1), coupled)[1],
        "se": np.sqrt(noise.variance),
    }


def change_table(
    labels: list[str], states: Sequence[State], settings: Analysis, threads: int
) -> tuple[pd.DataFrame, str]:
    """A row per pair of `labels`; and why, if the q-values of either state are withheld."""
    a, b = np.triu_indices(len(labels), 1)
    scores = [changes.window_scores(state, settings, threads) for state in states]
    level = np.array([own.condensed(s.pairs) for own, s in zip(scores, states, strict=True)])
    chance, found, withheld = np.full_like(level, np.nan), [], ""
    if settings.shifts:
        found = [changes.evidence(*x, settings, threads) for x in zip(states, scores, strict=True)]
        withheld = found[0].withheld or found[1].withheld
    if tested := bool(found) and not withheld:
        for own, evidence, state in zip(chance, found, states, strict=True):
            own[:] = [evidence.columns[f"{name}_null"][state.pairs] for name in SCORES]
        level = changes.at_one_chance(level, np.nan_to_num(chance))
    columns = {"residue_a": np.array(labels)[a], "residue_b": np.array(labels)[b]}
    for row, score in reversed(list(enumerate(SCORES))):
        prefix, difference = "" if score == "direct" else f"{score}_", level[1, row] - level[0, row]
        parts = dict.fromkeys(("p", "q", "se"), np.full(len(a), np.nan))
        parts = _tested(difference, score, states, found) if tested else parts
        columns |= {
            f"{prefix}difference": difference,
            **{prefix + part: values for part, values in parts.items()},
            f"{score}_first": level[0, row],
            f"{score}_second": level[1, row],
            f"{score}_null": chance[:, row].min(axis=0),
        }
    columns["distance"] = side_chain_distances(states[0].stream.dihedrals.structure, labels)[a, b]
    support = np.where(columns["q"] < SUPPORTED_Q, 0, np.nan_to_num(columns["p"]))
    order = np.lexsort((-np.abs(columns["difference"]), support))
    return pd.DataFrame(columns).iloc[order].reset_index(drop=True), withheld
