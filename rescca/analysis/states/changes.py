"""How each pair's coupling differs between two states, beyond what chance and length explain.

A score depends on how many frames it came from, so the longer state is scored in windows as long
as the shorter one. What chance still adds to each state is measured by circular shifts, and the
noise by a jackknife over blocks of time and over replicas.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from rescca.analysis.evidence.resampling import SIDE_BY_SIDE_BYTES, shift_turns
from rescca.analysis.evidence.significance import apart, jackknife_variance
from rescca.analysis.scores.solving import solve
from rescca.arrays import Array
from rescca.config.settings import Analysis
from rescca.ensemble.blocks import cuts, equal_blocks, replica_groups, weight_of
from rescca.ensemble.dihedrals import Dihedrals
from rescca.ensemble.excerpts import by_replica, excerpt
from rescca.kernel.model import Model
from rescca.kernel.moments import Moments, Stream, chunks_of
from rescca.parallel import ordered_map
from rescca.progress import track

# States whose effective lengths are within this factor count as equally long.
SAME_LENGTH = 1.05
MOST_WINDOWS = 8

# A state's windows share this many jackknife blocks, but none has fewer than the second number.
BLOCKS, FEWEST_BLOCKS = 12, 3

# The degrees of freedom that the noise is credited with.
FREEDOM = 30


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
        The index in `dihedrals.spans` of each residue that is compared.
    """

    dihedrals: Dihedrals
    probabilities: Array
    model: Model
    excess: float
    windows: list[list[range]]
    residues: Array

    def stream(self, window: int, threads: int) -> Stream:
        """The features of one window."""
        runs = self.windows[window]
        p = np.concatenate([self.probabilities[run.start : run.stop] for run in runs])
        return Stream(excerpt(self.dihedrals, runs), p / p.sum(), self.model, threads)

    @property
    def pairs(self) -> tuple[Array, Array]:
        """The two indices in `dihedrals.spans` of each pair that is compared."""
        a, b = np.triu_indices(len(self.residues), 1)
        return self.residues[a], self.residues[b]


class Measured(NamedTuple):
    """Shape (scores, pairs): the score, its chance level and its variance."""

    score: Array
    chance: Array
    variance: Array


class Change(NamedTuple):
    """Shape (scores, pairs): each state's at one chance level, and the difference's se and p."""

    first: Array
    second: Array
    error: Array
    p: Array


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


def _whole(stream: Stream, threads: int, turns: Array | None = None) -> Moments:
    chunks = chunks_of(range(stream.dihedrals.n_frames))
    return stream.moments(chunks, turns, threads, quiet=True)


def automatic_gamma(state: State, threads: int) -> float:
    """The γ that an analysis of the state's first window would choose."""
    moments = _whole(state.stream(0, threads), threads)
    return solve(moments, state.model, "auto", threads).direct_regularization


def _jackknife_blocks(stream: Stream, count: int) -> list[tuple[int, range]]:
    """About `count` blocks, each with the number of its replica or group of replicas."""
    p, bounds = stream.probabilities, stream.dihedrals.replica_bounds
    return [
        (number, block)
        for number, run in enumerate(replica_groups(bounds, count))
        for block in equal_blocks(p, run, max(round(count * weight_of(p, run)), 1))
        if 1e-9 < weight_of(p, block) < 1 - 1e-9
    ]


def _measure_window(
    state: State, window: int, shifts: range, gamma: float, seed: int, threads: int
) -> tuple[Array, Array, list[tuple[Array, Array]]]:
    """The scores, their jackknife variance, and each shift's scores with the pairs it can serve."""
    stream, (a, b) = state.stream(window, threads), state.pairs
    if shifts:
        stream.keep_features(threads)
    total = _whole(stream, threads)
    outer, inner = (threads, 1) if 4 * total.second.nbytes < SIDE_BY_SIDE_BYTES else (1, threads)

    def scores(moments: Moments, threads: int) -> Array:
        return solve(moments, state.model, gamma, threads).condensed((a, b)).astype(np.float32)

    def without(block: range) -> Array:
        return scores(total - stream.moments(chunks_of(block), None, inner, quiet=True), inner)

    def shifted(number: int) -> tuple[Array, Array]:
        turns = shift_turns(list(state.dihedrals.spans), seed, number)
        return scores(_whole(stream, inner, turns), inner), apart(turns[a], turns[b])

    observed = scores(total, threads)
    blocks = _jackknife_blocks(stream, max(BLOCKS // len(state.windows), FEWEST_BLOCKS))
    if not shifts or len(blocks) < 2:
        return observed, np.full_like(observed, np.nan), []
    replicas, runs = zip(*blocks, strict=True)
    left_out = np.array(list(track(ordered_map(without, runs, outer), "jackknife", len(runs))))
    weights = np.array([weight_of(stream.probabilities, run) for run in runs])
    null = list(track(ordered_map(shifted, shifts, outer), "shifts", len(shifts)))
    return observed, jackknife_variance(left_out, weights, replicas), null


def measure(state: State, gamma: float, settings: Analysis, threads: int) -> Measured:
    """The root mean square of each score over the windows, and the same under shifts.

    Each state takes half of the `shifts`. The variance is the largest of three: the jackknife's,
    the shifts', and that between windows.
    """
    count = len(state.windows)
    each = max(-(-settings.shifts // (2 * count)), 2) if settings.shifts else 0
    found = [
        _measure_window(state, i, range(i * each, (i + 1) * each), gamma, settings.seed, threads)
        for i in range(count)
    ]
    observed, jackknife = (np.array([window[part] for window in found]) for part in (0, 1))
    score = np.sqrt(np.mean(observed**2, axis=0, dtype=np.float64))
    null = [shift for window in found for shift in window[2]]
    if not null:
        return Measured(score, np.full_like(score, np.nan), np.full_like(score, np.nan))
    values, usable = (np.array(part) for part in zip(*null, strict=True))
    usable = (usable | (usable.sum(axis=0) < 2))[:, None]
    chance = np.sqrt(np.mean(values**2, axis=0, where=usable, dtype=np.float64))
    spread = np.var(values, axis=0, where=usable, ddof=1)
    between = observed.var(axis=0, ddof=int(count > 1))
    variance = np.max([jackknife.mean(axis=0), spread, between], axis=0) / min(state.excess, count)
    return Measured(score, chance, variance + spread / usable.sum(axis=0))


def change(first: Measured, second: Measured) -> Change:
    """Bring both scores to the lower of the two chance levels, and test their difference.

    Chance adds about in quadrature to a real coupling, so a score s with chance level c becomes
    √(s² − c² + c_min²). Near the chance level that overstates a change, so the test takes the
    smaller of this difference and that of s − c.
    """
    lower = np.minimum(first.chance, second.chance)
    ours, theirs = (
        np.sqrt(np.maximum(state.score**2 - np.nan_to_num(state.chance**2 - lower**2), 0))
        for state in (first, second)
    )
    plain = (second.score - second.chance) - (first.score - first.chance)
    size = np.clip(plain * np.sign(theirs - ours), 0, np.abs(theirs - ours))
    error = np.sqrt(first.variance + second.variance)
    p = 2 * stdtr(FREEDOM, -size / np.where(error > 1e-5, error, np.nan))
    return Change(ours, theirs, error, p)
