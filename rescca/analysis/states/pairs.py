"""The table of changes in coupling: which pairs are tested, how, and their q-values."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rescca.analysis.evidence.findings import find
from rescca.analysis.evidence.significance import (
    EXAMINED_Q,
    FEWEST_TRANSITIONS,
    NEAR,
    SUPPORTED_Q,
    q_values,
)
from rescca.analysis.evidence.testing import Tests, run_tests
from rescca.analysis.scores.canonical import CanonicalSample
from rescca.analysis.scores.solving import SCORES, Scores
from rescca.analysis.states import changes
from rescca.analysis.states.changes import Evidence, State
from rescca.analysis.states.contrast import Estimate, Sample, welch
from rescca.arrays import Array
from rescca.config.settings import Analysis
from rescca.ensemble.protein.distances import side_chain_distances
from rescca.kernel.moments import Stream
from rescca.parallel import parallel_list
from rescca.progress import track

# For the direct score, each residue of a pair brings this many partners to be regressed out.
PARTNERS = 4

BATCH = 2000


def weighted_q(p: Array, coupled: Array) -> Array:
    """Benjamini–Hochberg on p/w, where w has a mean of 1 (Genovese, Roeder and Wasserman, 2006).

    Half of all weight goes to the pairs that are `coupled` in the pooled states.
    """
    w = (1 + coupled / coupled.mean()) / 2 if coupled.any() else 1
    return np.maximum(q_values(np.minimum(p / w, 1)), p)


def _partners(
    states: Sequence[State], scores: Sequence[Scores], found: Sequence[Evidence]
) -> list[list[list[int]]]:
    """For each state and residue, its dependent partners in either state, strongest first."""
    tables = [
        np.where(own.columns["dependence_q"] < SUPPORTED_Q, score.direct, 0)
        for score, own in zip(scores, found, strict=True)
    ]
    shared = [np.ix_(state.residues, state.residues) for state in states]
    either = np.maximum(tables[0][shared[0]], tables[1][shared[1]])
    for table, index in zip(tables, shared, strict=True):
        table[index] = either
    return [
        [[i for i in np.argsort(-row)[: PARTNERS + 1].tolist() if row[i]] for row in table]
        for table in tables
    ]


def _correlations(
    pooled: tuple[Stream, Tests],
    offset: int,
    own: Evidence,
    pairs: Array,
    partners: list[list[int]] | None,
    seed: int,
    threads: int,
) -> Estimate:
    """One state's estimates. `pairs` (m, 4) has the residues' pooled indices, then its own."""
    (stream, tests), sample = pooled, Sample(own.leading, seed)
    shared = sample.reader(stream, tests.components, offset)
    other = sample.reader(own.leading, own.components)

    def sums(indices: list[int]) -> tuple[Array, int]:
        ends, mine = indices[:2], indices[2:]
        functions = zip(ends, tests.directions(*ends), strict=True)
        pair = np.array(
            [(w / np.linalg.norm(w)).astype(np.float32) @ shared(i) for i, w in functions]
        )
        lists = (
            [[i for i in partners[a] if i not in mine][:PARTNERS] for a in mine] if partners else []
        )
        return sample.sums(pair, [other(i) for i in dict.fromkeys(i for x in lists for i in x)])

    parts = []
    for start in track(range(0, len(pairs), BATCH), "changes", -(-len(pairs) // BATCH)):
        found = parallel_list(sums, pairs[start : start + BATCH].tolist(), threads)
        table, counts = zip(*found, strict=True)
        parts.append(sample.estimate(np.stack(table, axis=1), np.array(counts)))
    return Estimate(*map(np.concatenate, zip(*parts, strict=True)))


def _test(
    states: Sequence[State],
    scores: Sequence[Scores],
    found: Sequence[Evidence],
    pooled: Stream,
    place: Array,
    alike: Array,
    near: Array,
    difference: Array,
    settings: Analysis,
    threads: int,
) -> tuple[Array, Array]:
    """The p- and q-values of each `difference`, shape (scores, pairs).

    Of the compared residues, `place` is the index in `pooled` or −1, and those are `alike` that are
    one amino acid in both states. The others have no function in common to correlate, so the
    difference of their scores is itself tested.
    """
    a, b = np.triu_indices(len(place), 1)
    inside, tests = np.flatnonzero(place >= 0), run_tests(pooled, settings, threads)
    own = [np.ix_(state.residues[inside], state.residues[inside]) for state in states]
    means = [(getattr(scores[0], s)[own[0]] + getattr(scores[1], s)[own[1]]) / 2 for s in SCORES]
    both = Scores(means[0], means[1], scores[0].direct_regularization)
    transitions = CanonicalSample(pooled, settings.seed, threads).transitions
    together = find(tests, both, near[np.ix_(inside, inside)], transitions, settings.seed).columns
    partners, excess = _partners(states, scores, found), [state.excess for state in states]
    p, q = np.ones_like(difference), np.ones_like(difference)
    for row, name in enumerate(SCORES):
        rose, same = difference[row] > 0, alike[a] & alike[b]
        first, second = (
            {key: e.columns[f"{name}_{key}"][state.pairs] for key in ("q", "variance")}
            for state, e in zip(states, found, strict=True)
        )
        stronger = np.where(rose, second["q"], first["q"])
        plain = welch(
            Estimate(0 * rose, first["variance"], np.array(found[0].freedom), rose),
            Estimate(difference[row], second["variance"], np.array(found[1].freedom), rose),
            excess,
        )
        p[row] = np.where(~same & (stronger < SUPPORTED_Q), np.nan_to_num(plain, nan=1), 1)
        coupled = same & (together[f"{name}_q"][place[a], place[b]] < EXAMINED_Q)
        moves = np.append(np.diff(tests.components.offsets)[: len(inside)] > 0, False)[place]
        chosen = np.flatnonzero(same & moves[a] & moves[b] & (coupled | (stronger < EXAMINED_Q)))
        if len(chosen):
            ours, theirs = (
                _correlations(
                    (pooled, tests),
                    i * states[0].stream.dihedrals.n_frames,
                    found[i],
                    np.column_stack([place[a], place[b], *states[i].pairs])[chosen],
                    partners[i] if name == "direct" else None,
                    settings.seed,
                    threads,
                )
                for i in (0, 1)
            )
            agrees = (theirs.value > ours.value) == rose[chosen]
            events = np.where(rose[chosen], theirs.transitions, ours.transitions)
            vouched = agrees & (events >= FEWEST_TRANSITIONS)
            p[row, chosen] = np.where(vouched, welch(ours, theirs, excess), 1)
        q[row] = weighted_q(p[row], coupled)
    return p, q


def change_table(
    labels: list[str],
    states: Sequence[State],
    pooled: Stream,
    place: Array,
    alike: Array,
    settings: Analysis,
    threads: int,
) -> pd.DataFrame:
    """A row per pair of `labels`; see `_test` for the rest."""
    a, b = np.triu_indices(len(labels), 1)
    structure = states[0].stream.dihedrals.structure
    distances = np.full((len(labels),) * 2, np.nan)
    if structure is not None:
        distances = side_chain_distances(structure, labels)
    scores = [changes.window_scores(state, settings, threads) for state in states]
    level = np.array([own.condensed(s.pairs) for own, s in zip(scores, states, strict=True)])
    chance = variance = np.full_like(level, np.nan)
    p = q = chance[0]
    if settings.shifts:
        found = [changes.evidence(*x, settings, threads) for x in zip(states, scores, strict=True)]
        chance, variance = (
            np.array(
                [
                    [e.columns[f"{name}_{part}"][s.pairs] for name in SCORES]
                    for e, s in zip(found, states, strict=True)
                ]
            )
            for part in ("null", "variance")
        )
        level = changes.at_one_chance(level, np.nan_to_num(chance))
        near = (distances < NEAR) & settings.distance_groups
        difference = level[1] - level[0]
        p, q = _test(
            states, scores, found, pooled, place, alike, near, difference, settings, threads
        )
    columns = {"residue_a": np.array(labels)[a], "residue_b": np.array(labels)[b]}
    for row, score in reversed(list(enumerate(SCORES))):
        prefix = "" if score == "direct" else f"{score}_"
        columns |= {
            f"{prefix}difference": level[1, row] - level[0, row],
            f"{prefix}p": p[row],
            f"{prefix}q": q[row],
            f"{prefix}se": np.sqrt(variance[:, row].sum(axis=0)),
            f"{score}_first": level[0, row],
            f"{score}_second": level[1, row],
            f"{score}_null": chance[:, row].min(axis=0),
        }
    support = np.where(columns["q"] < SUPPORTED_Q, 0, np.nan_to_num(columns["p"]))
    order = np.lexsort((-np.abs(columns["difference"]), support))
    return pd.DataFrame(columns | {"distance": distances[a, b]}).iloc[order].reset_index(drop=True)
