"""The change in each pair's scores between two states, with its standard error, p and q.

A score depends on how many frames it came from, so the longer state is scored in windows as long
as the shorter one. What chance still adds is then brought to one level in both.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from rescca.checks import jackknife_blocks, left_out, score_subsets
from rescca.ensemble import Dihedrals, by_replica, cuts, kish_size, weight_of
from rescca.kernel import Moments, Stream, chunks_of
from rescca.protein import side_chain_distances
from rescca.scores import SCORES, Scores, automatic_ridge, score_pairs
from rescca.settings import Analysis
from rescca.significance import (
    NEAR,
    SUPPORTED_Q,
    Noise,
    combined,
    corrected,
    judge_pairs,
    run_tests,
    welch,
)
from rescca.support import Array

# States whose effective lengths are within this factor count as equally long.
SAME_LENGTH = 1.05
MOST_WINDOWS = 8

# The time steps differ if the median residue is this many times slower in one state.
OTHER_PACE = 1.5

# A score varies from run to run by about this share of its level of chance.
CHANCE_SPREAD = 0.5


def length_ratio(states: Sequence[Dihedrals], paces: Array) -> float:
    """The first state's effective length over the second's.

    `paces` (2, residues) are the frames per independent sample.
    """
    first, second = (kish_size(own.probabilities) for own in states)
    slower = float(np.median(paces[0] / paces[1]))
    ratio = first / second / (slower if max(slower, 1 / slower) > OTHER_PACE else 1)
    return ratio if max(ratio, 1 / ratio) > SAME_LENGTH else 1.0


def windows(dihedrals: Dihedrals, excess: float, other_replicas: int) -> list[list[range]]:
    """Windows that each hold 1/`excess` of the weight, spread evenly over the frames.

    A window is one stretch of the replicas laid end to end, or the same stretch of every replica:
    whichever gives it more nearly as many replicas as the other state has.
    """
    p, bounds = dihedrals.probabilities, dihedrals.replica_bounds
    everything = range(dihedrals.n_frames)
    replicas = by_replica(bounds, everything)
    if excess == 1:
        return [replicas]
    stretches = [everything] if len(replicas) > other_replicas * np.sqrt(excess) else replicas
    starts = np.linspace(0, 1 - 1 / excess, min(int(np.ceil(excess - 0.1)), MOST_WINDOWS))
    found = [
        [
            run
            for stretch in stretches
            for run in by_replica(bounds, range(*cuts(p, stretch, [start, start + 1 / excess])))
        ]
        for start in starts
    ]
    return [runs for runs in found if weight_of(p, *runs)] or [replicas]


class Tested(NamedTuple):
    """What one state's own tests found, for each pair that is compared.

    `columns` and `withheld` are those of `Findings`, with ``SCORE_variance`` from a jackknife that
    has `freedom`.
    """

    columns: dict[str, Array]
    freedom: int
    withheld: str


@dataclass(frozen=True, eq=False)
class State:
    """One state, ready to be scored.

    Attributes
    ----------
    excess
        How many times longer it is than the other, in effect; 1 for the shorter state.
    windows
        The runs of frames in each window.
    labels
        Its own, of the residues that are compared.
    listed
        The place of each replica in the user's list.
    """

    stream: Stream
    excess: float
    windows: list[list[range]]
    labels: list[str]
    listed: tuple[int, ...]

    @property
    def pairs(self) -> tuple[Array, ...]:
        """The two indices in the ensemble's `spans` of each pair that is compared."""
        residues = pd.Index(self.stream.dihedrals.spans).get_indexer(self.labels)
        return tuple(residues[end] for end in np.triu_indices(len(residues), 1))

    def moments(self, window: int, threads: int) -> Moments:
        """Those of one window."""
        chunks = [chunk for run in self.windows[window] for chunk in chunks_of(run)]
        return self.stream.moments(chunks, threads)

    def scores(self, first: Moments, gamma: float, threads: int) -> Scores:
        """The root mean square of each score over the windows. It uses up the `first`'s sums."""
        others = (self.moments(i, threads) for i in range(1, len(self.windows)))
        factors = (self.stream.factor(runs, threads) for runs in self.windows)
        found = [
            score_pairs(own, self.stream.model, gamma, threads, overwrite=True, factor=factor)
            for own, factor in zip(chain([first], others), factors, strict=True)
        ]
        means = {s: np.sqrt(np.mean([getattr(w, s) ** 2 for w in found], axis=0)) for s in SCORES}
        return replace(found[0], **means)

    def test(self, scores: Scores, settings: Analysis, threads: int) -> Tested:
        """Test the state by itself, and find the level of chance in the `scores` of its windows."""
        leading = self.stream.leading()
        leading.keep_features(threads)
        tests = run_tests(leading, self.listed, settings, threads)
        distances = side_chain_distances(leading.dihedrals.typical, list(leading.dihedrals.spans))
        near = (distances < NEAR) & settings.distance_groups
        gamma, share = scores.direct_regularization, 1 / self.excess
        found = judge_pairs(tests, vars(scores), gamma, distances, near, settings.seed, share)
        variances, freedom = _jackknife(leading, settings, threads)
        columns, pairs = found.columns | variances, self.pairs
        return Tested({name: own[pairs] for name, own in columns.items()}, freedom, found.withheld)


def _jackknife(stream: Stream, settings: Analysis, threads: int) -> tuple[dict[str, Array], int]:
    """The (R, R) variance of each score, over blocks of time and replicas, and its freedom."""
    blocks, count = jackknife_blocks(stream.dihedrals), len(stream.model.bases)
    variance = np.full((len(SCORES), count, count), np.nan)
    if subsets := left_out(blocks):
        scores = np.array(list(score_subsets(subsets, stream, settings, threads).values()))
        a, b = np.triu_indices(count, 1)
        variance[:, a, b] = variance[:, b, a] = blocks.jackknife(scores)
    return {f"{s}_variance": v for s, v in zip(SCORES, variance, strict=True)}, len(subsets) - 1


def at_one_chance(scores: Array, chance: Array) -> Array:
    """Bring the scores of two states, shape (2, ...), to the lower of their levels of chance.

    Chance adds about in quadrature to a coupling, so s at level c becomes √(s² − c² + c_min²).
    """
    return np.sqrt(np.maximum(scores**2 - chance**2 + chance.min(axis=0) ** 2, 0))


def _tested(
    difference: Array, name: str, states: Sequence[State], found: Sequence[Tested]
) -> dict[str, Array]:
    """The ``se``, ``p`` and ``q`` of the `difference` in one score, and what the last rests on.

    The jackknife cannot see a motion that is slower than its blocks, but the level of chance does.
    A change is a finding only if the state with the higher score has that coupling at all. The
    pairs that are coupled in both states together are favoured.
    """
    variance, chance, p, q = (
        np.array([own.columns[f"{name}_{part}"] for own in found])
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
        "q": corrected(np.where(vouched & np.isfinite(own), own, 1), coupled)[1],
        "se": np.sqrt(noise.variance),
        "eligible": vouched & np.isfinite(own),
        "favoured": coupled,
    }


def change_table(
    states: Sequence[State], settings: Analysis, threads: int
) -> tuple[pd.DataFrame, Analysis, str]:
    """A row per pair; the settings with the larger γ; and why, if q-values are withheld."""
    labels = states[0].labels
    a, b = np.triu_indices(len(labels), 1)
    moments = {own: own.moments(0, threads) for own in states}
    gamma = settings.direct_regularization
    if gamma == "auto":
        gamma = max(automatic_ridge(moments[own], own.stream.model) for own in states)
    scores = {own: own.scores(moments.pop(own), gamma, threads) for own in states}
    settings = replace(settings, direct_regularization=gamma)
    level = np.array([own.condensed(state.pairs) for state, own in scores.items()])
    chance, found, withheld = np.full_like(level, np.nan), [], ""
    if settings.shifts:
        found = [state.test(own, settings, threads) for state, own in scores.items()]
        withheld = found[0].withheld or found[1].withheld
    tested = bool(found) and not withheld
    if tested:
        chance[:] = [[own.columns[f"{score}_null"] for score in SCORES] for own in found]
        level = at_one_chance(level, np.nan_to_num(chance))
    columns = {"residue_a": np.array(labels)[a], "residue_b": np.array(labels)[b]}
    untested = dict.fromkeys(("p", "q", "se", "eligible", "favoured"), np.full(len(a), np.nan))
    for row, score in reversed(list(enumerate(SCORES))):
        prefix, difference = "" if score == "direct" else f"{score}_", level[1, row] - level[0, row]
        parts = _tested(difference, score, states, found) if tested else untested
        columns |= {
            f"{prefix}difference": difference,
            **{prefix + part: values for part, values in parts.items()},
            f"{score}_first": level[0, row],
            f"{score}_second": level[1, row],
            f"{score}_null": chance[:, row].min(axis=0),
        }
    columns["distance"] = side_chain_distances(states[0].stream.dihedrals.typical, labels)[a, b]
    support = np.where(columns["q"] < SUPPORTED_Q, 0, np.nan_to_num(columns["p"]))
    order = np.lexsort((-np.abs(columns["difference"]), support))
    return pd.DataFrame(columns).iloc[order].reset_index(drop=True), settings, withheld
