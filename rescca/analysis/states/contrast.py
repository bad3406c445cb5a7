"""Whether a pair's coupling differs between two states.

The states are pooled to find the one function of each residue that holds the evidence of their
coupling. Where nothing differs, that choice favours neither state. The correlation of the two
functions is then compared between the states, on Fisher's scale, by Welch's t.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr

from rescca.analysis.diagnostics.motion import long_run_variance
from rescca.analysis.evidence.components import Components
from rescca.analysis.evidence.conditioning import RIDGE
from rescca.analysis.evidence.significance import jackknife_variance
from rescca.analysis.scores.canonical import switches
from rescca.arrays import Array
from rescca.ensemble.blocks import cuts, replica_groups, replica_of
from rescca.kernel.basis import subsample
from rescca.kernel.moments import Stream

SAMPLE_FRAMES, BINS = 16_384, 240

# The jackknife takes the most of these blocks that each last `BLOCK_LENGTH` correlation lengths.
BLOCK_COUNTS, BLOCK_LENGTH = (24, 12, 6, 3), 4


class Estimate(NamedTuple):
    """Arrays over pairs: a value, its variance, that variance's freedom, and transitions."""

    value: Array
    variance: Array
    freedom: Array
    transitions: Array


class Sample:
    """At most `SAMPLE_FRAMES` frames of one state, with weights, in bins of time."""

    def __init__(self, stream: Stream, seed: int) -> None:
        self.frames, p = subsample(stream.probabilities, SAMPLE_FRAMES, seed)
        self.p = p.astype(np.float32)
        self.replica = replica_of(stream.dihedrals.replica_bounds, self.frames)
        bounds = np.append(np.unique(self.replica, return_index=True)[1], len(p))
        groups = [run.start for run in replica_groups(bounds, BLOCK_COUNTS[0])]
        even = cuts(p, range(len(p)), np.arange(BINS) / BINS, down=True)
        self._bounds, self._bins = bounds, np.union1d(even, groups)
        edges: list[Any] = [*(even[:: BINS // count] for count in BLOCK_COUNTS), groups]
        self._partitions = [np.unique(np.searchsorted(self._bins, own)) for own in edges]

    def reader(
        self, stream: Stream, components: Components, offset: int = 0
    ) -> Callable[[int], Array]:
        """A function from a residue to its (k, frames) components, centred within replicas."""

        @lru_cache(256)
        def read(residue: int) -> Array:
            values, starts = components.at(stream, residue, self.frames + offset), self._bounds[:-1]
            means = np.add.reduceat(values * self.p, starts, 1) / np.add.reduceat(self.p, starts)
            return values - np.repeat(means, np.diff(self._bounds), axis=1)

        return read

    def sums(self, pair: Array, others: Sequence[Array]) -> tuple[Array, int]:
        """Shape (bins, 6): Σ p (1, u, v, u², v², uv) for a (2, frames) pair; and its transitions.

        The two are first regressed on the (k, frames) `others`.
        """
        count = min(switches(series, self.replica) for series in pair)
        if others:
            given = np.concatenate(others)[: len(self.p) // 5]
            weighted = given * self.p
            gram = (weighted @ given.T).astype(float)
            gram += np.diag(RIDGE * gram.diagonal() + 1e-9)
            pair = pair - np.linalg.solve(gram, weighted @ pair.T).T.astype(given.dtype) @ given
        both = pair * self.p
        terms = (self.p, *both, *(both * pair), both[0] * pair[1])
        return np.column_stack([np.add.reduceat(x, self._bins) for x in terms]).astype(float), count

    def estimate(self, sums: Array, transitions: Array) -> Estimate:
        """Fisher's z and its jackknife variance, from the (bins, pairs, 6) `sums` of many pairs."""
        total, weights = sums.sum(axis=0), sums[:, 0, 0]
        variances = []
        for starts in self._partitions:
            own = np.add.reduceat(weights, starts)
            rest = total - np.add.reduceat(sums, starts)
            variances.append(
                jackknife_variance(fisher_z(rest), own) if own[1:].size else 0 * total[:, 0]
            )
        # A product forgets as fast as its faster factor, unless the two are coupled.
        series = sums[..., [1, 2, 5]] - weights[:, None, None] * total[:, [1, 2, 5]]
        flat = series.reshape(len(series), -1, 1)
        memory = long_run_variance([flat]) / np.maximum(np.mean(flat**2, axis=(0, 2)), 1e-60)
        first, second, product = memory.reshape(-1, 3).T
        most = len(series) / (BLOCK_LENGTH * np.maximum(np.minimum(first, second), product).clip(1))
        level = np.sum(most[:, None] < np.array(BLOCK_COUNTS[:-1]), axis=1)
        variance = np.maximum(np.choose(level, variances[:-1]), variances[-1])
        freedom = np.array([len(starts) - 1 for starts in self._partitions])[level]
        return Estimate(fisher_z(total), variance, freedom, transitions)


def fisher_z(sums: Array) -> Array:
    """artanh r, from (..., 6) sums as `Sample.sums` gives them."""
    u, v, uu, vv, uv = np.moveaxis(sums[..., 1:] / sums[..., :1], -1, 0)
    spread = np.sqrt(np.maximum((uu - u**2) * (vv - v**2), 1e-60))
    return np.arctanh(np.clip((uv - u * v) / spread, -0.9999, 0.9999))


def welch(first: Estimate, second: Estimate, excess: Sequence[float]) -> Array:
    """The two-sided p-value of each difference, for states of these relative lengths.

    A short state may have missed an event that the long one saw, and so understate its noise. Its
    variance is therefore at least that which the long one would have at its length.
    """
    ours = np.maximum(first.variance, second.variance * excess[1] * (excess[1] > 1))
    theirs = np.maximum(second.variance, first.variance * excess[0] * (excess[0] > 1))
    total = np.maximum(ours + theirs, 1e-12)
    freedom = total**2 / np.maximum(ours**2 / first.freedom + theirs**2 / second.freedom, 1e-24)
    return 2 * stdtr(freedom, -np.abs(second.value - first.value) / np.sqrt(total))
