"""How each residue moves: rotamer populations, transitions and correlation time."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import fft

from rescca.ensemble import Dihedrals
from rescca.kernel import angle_folds
from rescca.support import Array, jit, parallel_list
from rescca.variables import as_degrees

# A replica's time series is averaged into at most this many bins.
MOST_BINS = 1024
READ_FRAMES = 65_536

# A chi1 angle has changed well once it is this many degrees past the barrier.
BUFFER = 15

_RADIANS = np.radians(np.arange(360))
_CIRCLE = np.stack([np.cos(_RADIANS), np.sin(_RADIANS)], axis=1)


class Timing:
    """Bins of `width` frames within each replica; a last, partial one is left out.

    `root` (n,) is √(n p). `roots` and `weights` hold its sum and that of p in each replica's bins.
    """

    def __init__(self, probabilities: Array, bounds: Array) -> None:
        self.width, self.bounds = -(-int(np.diff(bounds).max()) // MOST_BINS), bounds
        self.root = np.sqrt(probabilities * len(probabilities))
        self.total = self.root.sum()
        self.roots, self.weights = (
            [
                x[a : b - (b - a) % self.width].reshape(-1, self.width).sum(axis=1)
                for a, b in pairwise(bounds)
            ]
            for x in (self.root, probabilities)
        )


@dataclass(frozen=True, eq=False)
class Motion:
    """One residue's motion.

    Attributes
    ----------
    populations
        Shape (3,): the weight in the chi1 wells 0–120°, 120–240° and 240–360°; NaN without chi1.
    transitions
        Changes of chi1 well within replicas, or None without chi1.
    series
        For each replica, shape (bins, p, 2): the folded angles' (cos, sin), averaged in time bins.
    timing
        The bins. Frames count by the root of their weight, so that weights add no memory.
    variance
        Shape (p,): the variance of each angle's (cos, sin) over single frames.
    """

    populations: Array
    transitions: int | None
    series: list[Array]
    timing: Timing
    variance: Array

    @cached_property
    def inefficiency(self) -> float:
        """Frames per independent sample, g = 1 + 2 Σ ρ(lag), of the slowest angle."""
        roots = [root[:, None, None] for root in self.timing.roots]
        mean = np.average(
            np.concatenate(self.series), axis=0, weights=np.concatenate(roots).ravel()
        )
        series = [(x - mean) * root for x, root in zip(self.series, roots, strict=True) if len(x)]
        slow = long_run_variance(series) / self.timing.width
        moving = self.variance > 1e-9
        return float(np.max(slow[moving] / self.variance[moving], initial=1))


def long_run_variance(series: list[Array]) -> Array:
    """Σ over all lags of the autocovariance: n times the variance of a mean of n steps.

    `series` holds centred replicas of shape (steps, p, 2); the result has shape (p,). The sum stops
    where a pair of lags first adds nothing positive (Geyer, Statistical Science 7, 473, 1992).
    """
    longest = max(map(len, series))
    size = fft.next_fast_len(2 * longest + 2, real=True)
    power = sum((np.abs(fft.rfft(values, size, axis=0)) ** 2).sum(axis=2) for values in series)
    covariance = fft.irfft(power, size, axis=0)[: longest + longest % 2] / sum(map(len, series))
    paired = covariance[0::2] + covariance[1::2]
    total = 2 * (paired * np.cumprod(paired > 0, axis=0)).sum(axis=0) - covariance[0]
    return np.maximum(total, covariance[0])


@jit
def _scan(
    degrees: Any, roots: Any, first: int, fold: int, width: int, well: int, sums: Any, wells: Any
) -> tuple[int, int]:
    """Add one angle's frames, from `first` on, to its binned (cos, sin) and its well weights.

    Returns the number of well changes and the last well (−1 for none yet), to carry on from.
    """
    changes, index, room = 0, first // width, width - first % width
    for i in range(len(degrees)):
        angle = int(np.floor(degrees[i])) % 360
        folded = angle * fold % 360
        sums[index, 0] += _CIRCLE[folded, 0] * roots[i]
        sums[index, 1] += _CIRCLE[folded, 1] * roots[i]
        room -= 1
        if room == 0:
            index, room = index + 1, width
        if len(wells):
            now = angle // 120
            wells[now] += roots[i] ** 2
            if BUFFER <= angle % 120 < 120 - BUFFER:
                changes += well >= 0 and now != well
                well = now
    return changes, well


def residue_motion(dihedrals: Dihedrals, timing: Timing, label: str) -> Motion:
    """Read one residue's angles once, in bounded memory."""
    names, folds = dihedrals.angle_names(label), angle_folds(dihedrals, label)
    bounds, width, factor = timing.bounds, timing.width, as_degrees(dihedrals.variables(label))
    wells, transitions, series, total = np.zeros(3), 0, [], np.zeros((len(names), 2))
    for (low, high), roots in zip(pairwise(bounds.tolist()), timing.roots, strict=True):
        sums, well = np.zeros((len(names), (high - low) // width + 1, 2)), -1
        for start in range(low, high, READ_FRAMES):
            rows = slice(start, min(start + READ_FRAMES, high))
            block = np.array(dihedrals.values(rows, label).T, np.float32, order="C")
            block *= factor[:, None]
            for t, name in enumerate(names):
                counted = wells if name == "chi1" else wells[:0]
                changes, well = _scan(
                    block[t],
                    timing.root[rows],
                    start - low,
                    folds[t],
                    width,
                    well,
                    sums[t],
                    counted,
                )
                transitions += changes
        total += sums.sum(axis=1)
        series.append(sums[:, :-1].transpose(1, 0, 2) / roots[:, None, None])
    variance = 1 - ((total / timing.total) ** 2).sum(axis=1)
    if "chi1" not in names:
        return Motion(np.full(3, np.nan), None, series, timing, variance)
    return Motion(wells / bounds[-1], transitions, series, timing, variance)


def all_motions(dihedrals: Dihedrals, threads: int = 1) -> dict[str, Motion]:
    """The `Motion` of every residue, by label."""
    labels, timing = (
        list(dihedrals.spans),
        Timing(dihedrals.probabilities, dihedrals.replica_bounds),
    )
    found = parallel_list(
        lambda a: residue_motion(dihedrals, timing, a), labels, threads, "motions"
    )
    return dict(zip(labels, found, strict=True))
