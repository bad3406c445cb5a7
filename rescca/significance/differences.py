"""Whether two states differ: in a residue's mean components, or in any value with an error bar.

The variance of a state's mean is read from its blocks of time. They cannot show what is slower than
a block, or what all replicas keep of a common start. That part follows from the residue's pace.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc, stdtr

from rescca.ensemble import replica_of
from rescca.kernel import Moments, Stream, chunks_of
from rescca.significance.blocks import Blocks
from rescca.significance.components import Unit, fit_unit, fit_units
from rescca.significance.timeline import Sample
from rescca.significance.transitions import FEWEST_TRANSITIONS, passages, two_states
from rescca.support import Array, parallel_list


class Noise(NamedTuple):
    """The variance of one state's estimates, and its degrees of freedom."""

    variance: Array
    freedom: Array | int


def combined(states: Sequence[Noise], excess: Sequence[float]) -> Noise:
    """That of a difference (Welch and Satterthwaite), between states of these relative lengths.

    A short state may have missed an event that the long one saw, and so understate its noise. Its
    variance is therefore at least that which the long one would have at its length.
    """
    first, second = states
    ours = np.maximum(first.variance, second.variance * excess[1] * (excess[1] > 1))
    theirs = np.maximum(second.variance, first.variance * excess[0] * (excess[0] > 1))
    spread = np.maximum(ours**2 / first.freedom + theirs**2 / second.freedom, 1e-30)
    return Noise(ours + theirs, np.maximum((ours + theirs) ** 2 / spread, 1))


def welch(difference: Array, noise: Noise) -> Array:
    """The two-sided p-value of each difference, by Student's t."""
    return 2 * stdtr(noise.freedom, -np.abs(difference) / np.sqrt(noise.variance + 1e-12))


class _Tally(NamedTuple):
    """A residue's features in one state: their (B, d) `sums` by block, and a (d, n) `sample`."""

    sums: Array
    sample: Array


class _State:
    """One state's frames in the pooled stream, with their blocks, and a sample of them."""

    def __init__(self, stream: Stream, frames: range) -> None:
        bounds = stream.dihedrals.replica_bounds
        self.bounds = bounds[(bounds >= frames.start) & (bounds <= frames.stop)] - frames.start
        self.p = stream.probabilities[frames.start : frames.stop]
        self.p, self.frames = self.p / self.p.sum(), frames
        self.blocks, self.sample = Blocks.of(self.p, self.bounds), Sample.of(self.p, self.bounds)
        self.replica = replica_of(self.bounds, self.sample.frames)
        self._pieces = np.union1d(self.blocks.edges, self.bounds)

    def tally(self, stream: Stream, index: int) -> _Tally:
        """Read the features of one residue."""
        sums = np.zeros((len(self.blocks.weights), stream.model.bases[index].size))
        start = self.frames.start
        for own, block in zip(sums, self.blocks.frames, strict=True):
            for part in chunks_of(block):
                values = stream.residue(index, range(start + part.start, start + part.stop))
                own += values @ self.p[part.start : part.stop]
        return _Tally(sums, stream.residue(index, start + self.sample.frames))

    def unseen(self, pace: float, one_start: bool) -> float:
        """The variance of a mean that the blocks miss, for a variance of 1 that decays in `pace`.

        A stretch of x paces has a mean with the variance 2(x − 1 + e⁻ˣ)/x², and keeps the share
        (1 − e⁻ˣ)/x of its start. Replicas from `one_start` have that share in common.
        """

        def stretches(edges: Array) -> tuple[float, Array]:
            x, w = np.diff(edges) / pace, np.add.reduceat(self.p, edges[:-1])
            return w**2 @ (2 * (x + np.expm1(-x)) / x**2), -w * np.expm1(-x) / x

        whole, kept = stretches(self.bounds)
        return whole - stretches(self._pieces)[0] + one_start * (kept.sum() ** 2 - kept @ kept)


class _Shift(NamedTuple):
    """A residue's (k,) difference, each state's noise, and how it moves along the difference.

    `pace` is in frames. `moves` and `starts` hold each state's transitions, and the replicas that
    start on its rarer side.
    """

    difference: Array
    noises: Sequence[Noise]
    pace: float
    moves: Array
    starts: Array


def _shift(unit: Unit, states: Sequence[_State], tallies: Sequence[_Tally]) -> _Shift:
    scaled = np.sqrt(unit.strength)[:, None] * unit.transform
    sums = [own.sums @ scaled.T for own in tallies]
    noises = [Noise(*state.blocks.covariance(own)) for state, own in zip(states, sums, strict=True)]
    difference = sums[1].sum(axis=0) - sums[0].sum(axis=0)
    along = [difference @ scaled @ own.sample for own in tallies]
    middle, gap, balance = two_states(np.concatenate(along))
    counts = (passages(x, own.replica, middle, gap) for x, own in zip(along, states, strict=True))
    moves, starts = np.transpose(list(counts))
    # Two states with the shares π and 1 − π that decay in τ switch at the rate 2π(1 − π)/τ.
    pace = 2 * balance * sum(len(own.frames) for own in states) / (moves.sum() + 0.5)
    return _Shift(difference, noises, pace, moves, starts)


def shift_p_values(
    stream: Stream, cut: int, excess: Sequence[float], independent: bool, threads: int
) -> Array:
    """Shape (R,): whether each residue differs before and from the frame `cut`; NaN if it is rigid.

    The statistic is the squared distance between the states' mean components, each by its strength.

    Parameters
    ----------
    stream
        Both states in turn, each with half of the weight.
    excess
        Their relative lengths, as in `combined`.
    independent
        Whether the frames are independent draws, so that nothing is slower than a block.
    """
    stream.keep_features(threads)
    states = [
        _State(stream, frames) for frames in (range(cut), range(cut, len(stream.probabilities)))
    ]
    sample = Sample.of(stream.probabilities, stream.dihedrals.replica_bounds)
    units = fit_units(stream, sample, [[i] for i in range(len(stream.model.bases))], threads)

    def shift(unit: Unit) -> _Shift:
        return _shift(unit, states, [own.tally(stream, unit.members[0]) for own in states])

    shifts = parallel_list(shift, units, threads, "differences")
    return _p_values(units, shifts, states, excess, independent)


class Digest(_State):
    """All that the test needs of one ensemble, so that it is read once for many comparisons.

    For each residue, `steps` holds the (2d,) mean of its features in a frame and in the next, and a
    (2d, 2d) root of their covariance.
    """

    def __init__(self, stream: Stream, threads: int) -> None:
        super().__init__(stream, range(len(stream.probabilities)))
        later = np.minimum(self.sample.frames + 1, self.bounds[self.replica + 1] - 1)
        residues = range(len(stream.model.bases))
        self.tallies = parallel_list(lambda i: self.tally(stream, i), residues, threads)

        def step(i: int) -> tuple[Array, Array]:
            both = np.vstack([self.tallies[i].sample, stream.residue(i, later)], dtype=float)
            moments = Moments.of(both, self.sample.p)
            variance, vectors = np.linalg.eigh(moments.covariance())
            return moments.mean, vectors * np.sqrt(variance.clip(0))

        self.steps = parallel_list(step, residues, threads)


def digest_p_values(
    states: Sequence[Digest], residues: Array, excess: Sequence[float], independent: bool
) -> Array:
    """The `shift_p_values` of two digests. `residues` (R, 2) has each one's index in both."""
    units, shifts = [], []
    for i, j in residues:
        means, roots = zip(states[0].steps[i], states[1].steps[j], strict=True)
        centre = np.tile(np.reshape(means, (4, -1)).mean(axis=0), 2)
        # These few columns have the second moments of all frames, which are all that a unit needs.
        now, later = np.split(np.column_stack([*roots, *(means - centre)]), 2)
        units.append(fit_unit([i], now, later, np.full(now.shape[1], 0.5)))
        shifts.append(_shift(units[-1], states, [states[0].tallies[i], states[1].tallies[j]]))
    return _p_values(units, shifts, states, excess, independent)


def _p_values(
    units: Sequence[Unit],
    shifts: Sequence[_Shift],
    states: Sequence[_State],
    excess: Sequence[float],
    independent: bool,
) -> Array:
    # Replicas had starts of their own if the slow residues differ at the start in more of them
    # than their transitions could have brought about.
    moves, starts = np.array([(own.moves, own.starts) for own in shifts]).transpose(1, 0, 2)
    slow = moves < [len(state.bounds) - 1 for state in states]
    one_start = np.sum(slow * (starts - moves), axis=0) < FEWEST_TRANSITIONS

    def test(unit: Unit, shift: _Shift) -> float:
        if not len(unit.memory):
            return np.nan
        seen = combined([Noise(np.trace(c), freedom) for c, freedom in shift.noises], excess)
        covariance = np.sum([own.variance for own in shift.noises], axis=0)
        covariance *= seen.variance / (np.trace(covariance) + 1e-30)
        if not independent:
            unseen = sum(
                s.unseen(shift.pace, one) for s, one in zip(states, one_start, strict=True)
            )
            covariance += unseen * np.diag(unit.strength * unit.memory)
        total = np.trace(covariance) + 1e-30
        rank = max(total**2 / (np.sum(covariance**2) + 1e-60), 1)
        freedom = seen.freedom * (total / (seen.variance + 1e-30)) ** 2
        return float(
            fdtrc(rank, min(rank * freedom, 1e6), shift.difference @ shift.difference / total)
        )

    return np.array(list(map(test, units, shifts)))
