"""Each pair's scores in two states, made comparable.

A score depends on how many frames it came from, so the longer state is scored in windows as long
as the shorter one. What chance still adds is then brought to one level in both.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rescca.checks import jackknife_blocks, left_out, score_subsets
from rescca.ensemble import Dihedrals, by_replica, cuts, weight_of
from rescca.kernel import Stream, chunks_of
from rescca.protein import side_chain_distances
from rescca.scores import SCORES, Scores, score_pairs
from rescca.settings import Analysis
from rescca.significance import NEAR, judge_pairs, run_tests
from rescca.support import Array

# States whose effective lengths are within this factor count as equally long.
SAME_LENGTH = 1.05
MOST_WINDOWS = 8


@dataclass(frozen=True, eq=False)
class State:
    """One state, ready to be scored.

    Attributes
    ----------
    excess
        How many times longer it is than the other, in effect; 1 for the shorter state.
    windows
        The runs of frames in each window.
    residues
        The index in the ensemble's `spans` of each residue that is compared.
    listed
        The place of each replica in the user's list.
    """

    stream: Stream
    excess: float
    windows: list[list[range]]
    residues: Array
    listed: tuple[int, ...]

    def scores(self, window: int, settings: Analysis, threads: int) -> Scores:
        """Those of one window."""
        chunks = [chunk for run in self.windows[window] for chunk in chunks_of(run)]
        moments, gamma = self.stream.moments(chunks, threads), settings.direct_regularization
        return score_pairs(moments, self.stream.model, gamma, threads, overwrite=True)

    @property
    def pairs(self) -> tuple[Array, Array]:
        """The two indices in the ensemble's `spans` of each pair that is compared."""
        a, b = np.triu_indices(len(self.residues), 1)
        return self.residues[a], self.residues[b]


class Tested(NamedTuple):
    """What one state's own tests found.

    `columns` and `withheld` are those of `Findings`, with ``SCORE_variance`` from a jackknife that
    has `freedom`.
    """

    columns: dict[str, Array]
    freedom: int
    withheld: str


def windows(dihedrals: Dihedrals, excess: float, other_replicas: int) -> list[list[range]]:
    """Windows that each hold 1/`excess` of the weight, spread evenly over the frames.

    A window is one stretch of the replicas laid end to end, or the same stretch of every replica:
    whichever gives it more nearly as many replicas as the other state has.
    """
    everything, p, bounds = (
        range(dihedrals.n_frames),
        dihedrals.probabilities,
        dihedrals.replica_bounds,
    )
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


def window_scores(state: State, settings: Analysis, threads: int) -> Scores:
    """The root mean square of each score over the windows."""
    found = [state.scores(i, settings, threads) for i in range(len(state.windows))]
    means = {s: np.sqrt(np.mean([getattr(w, s) ** 2 for w in found], axis=0)) for s in SCORES}
    return replace(found[0], **means)


def _jackknife(stream: Stream, settings: Analysis, threads: int) -> tuple[dict[str, Array], int]:
    """The (R, R) variance of each score, over blocks of time and replicas, and its freedom."""
    blocks, count = jackknife_blocks(stream.dihedrals), len(stream.model.bases)
    variance = np.full((len(SCORES), count, count), np.nan)
    if subsets := left_out(blocks):
        scores = np.array(list(score_subsets(subsets, stream, settings, threads).values()))
        a, b = np.triu_indices(count, 1)
        variance[:, a, b] = variance[:, b, a] = blocks.jackknife(scores)
    return {f"{s}_variance": v for s, v in zip(SCORES, variance, strict=True)}, len(subsets) - 1


def evidence(state: State, scores: Scores, settings: Analysis, threads: int) -> Tested:
    """Test a state by itself, and find the level of chance in the `scores` of its windows."""
    leading = state.stream.narrowed(state.stream.model.leading())
    leading.keep_features(threads)
    tests = run_tests(leading, state.listed, settings, threads)
    distances = side_chain_distances(leading.dihedrals.structure, list(leading.dihedrals.spans))
    near, matrices = (distances < NEAR) & settings.distance_groups, vars(scores)
    gamma, share = scores.direct_regularization, 1 / state.excess
    found = judge_pairs(tests, matrices, gamma, distances, near, settings.seed, share)
    variances, freedom = _jackknife(leading, settings, threads)
    return Tested(found.columns | variances, freedom, found.withheld)


def at_one_chance(scores: Array, chance: Array) -> Array:
    """Bring the scores of two states, shape (2, ...), to the lower of their levels of chance.

    Chance adds about in quadrature to a coupling, so s at level c becomes √(s² − c² + c_min²).
    """
    return np.sqrt(np.maximum(scores**2 - chance**2 + chance.min(axis=0) ** 2, 0))
