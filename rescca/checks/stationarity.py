"""Two ways in which a set of runs is not at equilibrium: relaxation, and stuck replicas."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from rescca.checks.motion import Motion, long_run_variance
from rescca.ensemble import cuts
from rescca.support import Array

# Series are averaged into this many steps for these tests; shorter replicas are not tested.
STEPS = 100
FEWEST_STEPS = 40

# Shares of a run, from its start, that are compared with its second half.
WINDOWS = (0.05, 0.1, 0.25, 0.5)

# An angle has moved if its mean (cos, sin) is this many standard errors, and this far, away.
MOVED_Z = 4.0
MOVED_DISTANCE = 0.1

# The share of well-sampled residues that pass those limits by chance, and the false alarm rate.
CHANCE = 0.02
FALSE_ALARM = 0.02


class Relaxation(NamedTuple):
    """The residues that drift, and for each replica that does, its first frame to keep."""

    residues: list[str]
    settled: list[int]


def _starts(weights: Array, steps: int) -> Array:
    """The first bin of each of at most `steps` steps of about equal weight."""
    return np.unique(cuts(weights, range(len(weights)), np.arange(steps) / steps, down=True))


def _coarse(series: Array, weights: Array, steps: int) -> Array:
    """Average a (bins, angles, 2) series into such steps."""
    starts, weights = _starts(weights, steps), weights[:, None, None]
    return np.add.reduceat(series * weights, starts) / np.add.reduceat(weights, starts)


class _Reference:
    """The second half of a (steps, angles, 2) series, to compare earlier windows with."""

    def __init__(self, series: Array) -> None:
        self.series = series
        late = series[len(series) // 2 :]
        self.steps, self.mean = len(late), late.mean(axis=0)
        time = np.linspace(-1, 1, len(late))[:, None, None]
        detrended = late - self.mean - time * (time * late).sum(axis=0) / (time**2).sum()
        self.noise = long_run_variance([detrended]) + 1e-9
        self.variance = (detrended**2).mean(axis=0).sum(axis=1)

    def z(self, start: int, stop: int) -> Array:
        """Shape (angles,): how far the mean of a window lies from the reference's."""
        distance = np.linalg.norm(self.series[start:stop].mean(axis=0) - self.mean, axis=1)
        error = np.sqrt(self.noise * (1 / (stop - start) + 1 / self.steps))
        return np.where(distance > MOVED_DISTANCE, distance / error, 0)

    def start_z(self) -> Array:
        """The largest `z` of the `WINDOWS`."""
        return np.max([self.z(0, round(share * len(self.series))) for share in WINDOWS], axis=0)


def _drifting(series: Array, variance: Array, starts: Array, alarm: float) -> Array:
    """Which angles of one replica drift: none, unless more residues do than chance explains.

    A slow residue's start may differ from its end in a stationary run too, so either of two
    things must hold. Too many residues move among those that the second half samples well. Or too
    many move at the start compared with the end, which time reversibility forbids at equilibrium.

    `series` has shape (steps, angles, 2), `variance` (angles,) is over single frames, and `starts`
    (R,) gives each residue's first angle.
    """
    reference = _Reference(series)
    forward, backward = reference.start_z(), _Reference(series[::-1]).start_z()
    moved = forward > MOVED_Z
    # Well sampled: spread over its wells in each sixth of the second half, with a short memory.
    late = series[len(series) // 2 :]
    sixths = _coarse(late, np.ones(len(late)), 6)
    hopping = (1 - (sixths**2).sum(axis=2) > 0.25 * variance).all(axis=0)
    sampled = hopping & (reference.noise < reference.variance * reference.steps / 15)

    def residues(angles: Array) -> int:
        return int(np.logical_or.reduceat(angles, starts).sum())

    drifting, tested = residues(moved & sampled), residues(sampled)
    early = residues(moved & (forward > 1.5 * backward))
    ending = residues((backward > MOVED_Z) & (backward > 1.5 * forward))
    if drifting >= 2 and bdtrc(drifting - 1, tested, CHANCE) < alarm:
        return moved
    return moved & (early > 0 and bdtrc(early - 1, early + ending, 0.5) < alarm)


def _settled_share(series: Array) -> float:
    """The share of a drifting series after which it agrees with its second half; at most ½."""
    reference, window = _Reference(series), len(series) // 10
    for start in range(1, len(series) // 2):
        z = reference.z(start, start + window)
        if np.mean(z > 2) <= 0.15 and np.mean(z**2) < 2:
            # The drift outlasts the point where it sinks into the noise.
            return min(1.5 * start / len(series), 0.5)
    return 0.5


def find_relaxation(motions: Mapping[str, Motion]) -> Relaxation | None:
    """Test each replica for drift from its start; None if there is none."""
    owners = np.repeat(list(motions), [len(motion.variance) for motion in motions.values()])
    starts = np.flatnonzero(np.concatenate([[True], owners[1:] != owners[:-1]]))
    variance = np.concatenate([motion.variance for motion in motions.values()])
    timing = next(iter(motions.values())).timing
    drifting, settled = np.zeros(len(owners), dtype=bool), []
    for replica, weights in enumerate(timing.weights):
        if len(weights) < FEWEST_STEPS or weights.sum() < 0.05 / len(timing.weights):
            continue
        binned = np.concatenate([motion.series[replica] for motion in motions.values()], axis=1)
        if len(series := _coarse(binned, weights, STEPS)) < FEWEST_STEPS:
            continue
        moved = _drifting(series, variance, starts, FALSE_ALARM / len(timing.weights))
        if moved.any():
            drifting |= moved
            step = int(np.ceil(_settled_share(series[:, moved]) * len(series)))
            settled.append(
                int(timing.bounds[replica] + _starts(weights, STEPS)[step] * timing.width)
            )
    return Relaxation(list(dict.fromkeys(owners[drifting].tolist())), settled) if settled else None


def is_stuck(motion: Motion) -> bool:
    """Whether an angle stays put within each replica, but in different wells.

    With jitter averaged out, over 90% of its variance lies between replicas, and that variance of
    (cos, sin) exceeds 0.1, as for means some 37° apart. Replicas of little weight do not count.
    """
    weights = motion.timing.weights
    least = sum(map(np.sum, weights)) / len(weights) / 20
    series = [
        _coarse(s, w, min(25, len(s) // 4))
        for s, w in zip(motion.series, weights, strict=True)
        if len(s) >= 8 and w.sum() > least
    ]
    if len(series) < 2:
        return False
    between = np.var([values.mean(axis=0) for values in series], axis=0).sum(axis=1)
    within = np.mean([values.var(axis=0).sum(axis=1) for values in series], axis=0)
    return bool(np.any((between > 0.1) & (between > 9 * within)))
