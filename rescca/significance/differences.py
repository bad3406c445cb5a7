"""Whether two states differ: in a residue's mean components, or in any value with an error bar.

The variance of a state's mean is read from its blocks of time. They cannot show what is slower than
a block, or what all replicas keep of a common start. That part follows from the residue's pace.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc, stdtr

from rescca.ensemble import replica_of
from rescca.kernel import Stream, chunks_of
from rescca.significance.blocks import Blocks
from rescca.significance.components import Unit, fit_units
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


class _State:
    """One state's frames in the pooled stream, with their blocks, and a sample of them."""

    def __init__(self, stream: Stream, frames: range) -> None:
        bounds = stream.dihedrals.replica_bounds
        self.bounds = bounds[(bounds >= frames.start) & (bounds <= frames.stop)] - frames.start
        self.p = stream.probabilities[frames.start : frames.stop]
        self.p, self.stream, self.frames = self.p / self.p.sum(), stream, frames
        self.blocks, self.sample = Blocks.of(self.p, self.bounds), Sample.of(self.p, self.bounds)
        self.replica = replica_of(self.bounds, self.sample.frames)
        self._pieces = np.union1d(self.blocks.edges, self.bounds)

    def mean(self, unit: Unit) -> tuple[Array, Noise]:
        """The (k,) mean of a unit's components, and its (k, k) covariance as the blocks show it."""
        sums, start = np.zeros((len(self.blocks.weights), len(unit.memory))), self.frames.start
        for own, block in zip(sums, self.blocks.frames, strict=True):
            for part in chunks_of(block):
                values = unit.at(self.stream, range(start + part.start, start + part.stop))
                own += values @ self.p[part.start : part.stop]
        return sums.sum(axis=0), Noise(*self.blocks.covariance(sums * np.sqrt(unit.strength)))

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


def _shift(unit: Unit, states: Sequence[_State]) -> _Shift:
    root = np.sqrt(unit.strength)
    means, noises = zip(*(state.mean(unit) for state in states), strict=True)
    difference = root * (means[1] - means[0])
    along = [
        root * difference @ unit.at(own.stream, own.frames.start + own.sample.frames)
        for own in states
    ]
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
    shifts = parallel_list(lambda unit: _shift(unit, states), units, threads, "differences")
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
