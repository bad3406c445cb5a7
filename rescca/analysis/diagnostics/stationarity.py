"""Two ways in which a set of runs is not at equilibrium: relaxation, and stuck replicas."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from rescca.analysis.diagnostics.motion import Motion, long_run_variance
from rescca.arrays import Array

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
    """The residues that drift, and the frames to discard from the start of each replica."""

    residues: list[str]
    discard: int


def _coarse(series: Array, steps: int) -> Array:
    """Average a (bins, angles, 2) series into at most `steps` steps."""
    edges = np.linspace(0, len(series), min(steps, len(series)) + 1).astype(int)
    return np.add.reduceat(series, edges[:-1]) / np.diff(edges)[:, None, None]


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
    sixths = _coarse(series[len(series) // 2 :], 6)
    hopping = (1 - (sixths**2).sum(axis=2) > 0.25 * variance).all(axis=0)
    sampled = hopping & (reference.noise < reference.variance * reference.steps / 15)

    def residues(angles: Array) -> int:
        return int(np.logical_or.reduceat(angles, starts).sum())

    drifting, tested = residues(moved & sampled), residues(sampled)
    early = residues(moved & (forward > 1.5 * backward))
    late = residues((backward > MOVED_Z) & (backward > 1.5 * forward))
    if drifting >= 2 and bdtrc(drifting - 1, tested, CHANCE) < alarm:
        return moved
    return moved & (early > 0 and bdtrc(early - 1, early + late, 0.5) < alarm)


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
    any_motion = next(iter(motions.values()))
    drifting, discard = np.zeros(len(owners), dtype=bool), 0.0
    for replica, binned in enumerate(any_motion.series):
        if len(binned) < FEWEST_STEPS:
            continue
        series = np.concatenate(
            [_coarse(m.series[replica], STEPS) for m in motions.values()], axis=1
        )
        moved = _drifting(series, variance, starts, FALSE_ALARM / len(any_motion.series))
        if moved.any():
            drifting |= moved
            frames = len(binned) * any_motion.bin_frames
            discard = max(discard, _settled_share(series[:, moved]) * frames)
    if not drifting.any():
        return None
    return Relaxation(list(dict.fromkeys(owners[drifting].tolist())), int(np.ceil(discard)))


def is_stuck(motion: Motion) -> bool:
    """Whether an angle stays put within each replica, but in different wells.

    With jitter averaged out, over 90% of its variance lies between replicas, and that variance of
    (cos, sin) exceeds 0.1, as for means some 37° apart.
    """
    series = [_coarse(s, min(25, len(s) // 4)) for s in motion.series if len(s) >= 8]
    if len(series) < 2:
        return False
    between = np.var([values.mean(axis=0) for values in series], axis=0).sum(axis=1)
    within = np.mean([values.var(axis=0).sum(axis=1) for values in series], axis=0)
    return bool(np.any((between > 0.1) & (between > 9 * within)))
