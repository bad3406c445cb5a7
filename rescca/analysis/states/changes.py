"""Each pair's scores in two states, made comparable.

A score depends on how many frames it came from, so the longer state is scored in windows as long
as the shorter one. What chance still adds is then brought to one level in both.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rescca.analysis.diagnostics.subsets import Subset, score_subsets
from rescca.analysis.evidence.components import Components
from rescca.analysis.evidence.findings import find
from rescca.analysis.evidence.significance import jackknife_variance
from rescca.analysis.evidence.testing import run_tests
from rescca.analysis.scores.canonical import CanonicalSample
from rescca.analysis.scores.solving import SCORES, Scores, solve
from rescca.arrays import Array
from rescca.config.settings import Analysis
from rescca.ensemble.blocks import cuts, equal_blocks, replica_groups, weight_of
from rescca.ensemble.dihedrals import Dihedrals
from rescca.ensemble.excerpts import by_replica
from rescca.kernel.moments import Stream, chunks_of

# States whose effective lengths are within this factor count as equally long.
SAME_LENGTH = 1.05
MOST_WINDOWS = 8

BLOCKS = 12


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
    """

    stream: Stream
    excess: float
    windows: list[list[range]]
    residues: Array

    def scores(self, window: int, settings: Analysis, threads: int) -> Scores:
        """Those of one window."""
        chunks = [chunk for run in self.windows[window] for chunk in chunks_of(run)]
        moments, gamma = self.stream.moments(chunks, threads), settings.direct_regularization
        return solve(moments, self.stream.model, gamma, threads, overwrite=True)

    @property
    def pairs(self) -> tuple[Array, Array]:
        """The two indices in the ensemble's `spans` of each pair that is compared."""
        a, b = np.triu_indices(len(self.residues), 1)
        return self.residues[a], self.residues[b]


class Evidence(NamedTuple):
    """What one state's own tests found, on its `leading` features.

    `columns` are those of `Findings`, and ``SCORE_variance`` from a jackknife with `freedom`.
    """

    leading: Stream
    components: Components
    columns: dict[str, Array]
    freedom: int


def windows(
    dihedrals: Dihedrals, p: Array, excess: float, other_replicas: int
) -> list[list[range]]:
    """Windows that each hold 1/`excess` of the weight, spread evenly over the frames.

    A window is one stretch of the replicas laid end to end, or the same stretch of every replica:
    whichever gives it more nearly as many replicas as the other state has.
    """
    everything = range(dihedrals.n_frames)
    replicas = by_replica(dihedrals, everything)
    if excess == 1:
        return [replicas]
    stretches = [everything] if len(replicas) > other_replicas * np.sqrt(excess) else replicas
    starts = np.linspace(0, 1 - 1 / excess, min(int(np.ceil(excess - 0.1)), MOST_WINDOWS))
    found = [
        [
            run
            for stretch in stretches
            for run in by_replica(dihedrals, range(*cuts(p, stretch, [start, start + 1 / excess])))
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
    p, count = stream.probabilities, len(stream.model.bases)
    blocks = [
        (number, block)
        for number, run in enumerate(replica_groups(stream.dihedrals.replica_bounds, BLOCKS))
        for block in equal_blocks(p, run, max(round(BLOCKS * weight_of(p, run)), 1))
        if 1e-9 < weight_of(p, block) < 1 - 1e-9
    ]
    variance = np.full((len(SCORES), count, count), np.nan)
    if len(blocks) > 1:
        subsets = [Subset("jackknife", i, (block,)) for i, (_, block) in enumerate(blocks)]
        left_out = np.array(list(score_subsets(subsets, stream, settings, threads).values()))
        weights = np.array([weight_of(p, block) for _, block in blocks])
        a, b = np.triu_indices(count, 1)
        replicas = [number for number, _ in blocks]
        variance[:, a, b] = variance[:, b, a] = jackknife_variance(left_out, weights, replicas)
    return {f"{s}_variance": v for s, v in zip(SCORES, variance, strict=True)}, len(blocks) - 1


def evidence(state: State, scores: Scores, settings: Analysis, threads: int) -> Evidence:
    """Test a state by itself, and find the level of chance in the `scores` of its windows."""
    leading = state.stream.narrowed(state.stream.model.leading())
    leading.keep_features(threads)
    tests = run_tests(leading, settings, threads)
    sample = CanonicalSample(leading, settings.seed, threads)
    near = np.zeros(scores.direct.shape, bool)
    found = find(tests, scores, near, sample.transitions, settings.seed, 1 / state.excess)
    variances, freedom = _jackknife(leading, settings, threads)
    return Evidence(leading, tests.components, found.columns | variances, freedom)


def at_one_chance(scores: Array, chance: Array) -> Array:
    """Bring the scores of two states, shape (2, ...), to the lower of their levels of chance.

    Chance adds about in quadrature to a coupling, so s at level c becomes √(s² − c² + c_min²).
    """
    return np.sqrt(np.maximum(scores**2 - chance**2 + chance.min(axis=0) ** 2, 0))
