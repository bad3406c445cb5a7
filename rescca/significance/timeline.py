"""Time series under weights: their slow course, and the variance of their products by chance."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, product
from typing import NamedTuple, Self

import numpy as np
from scipy import fft

from rescca.ensemble import GOLDEN, between
from rescca.support import Array

# The levels are taken in about this many frames. Steps keep every frame.
LEVEL_FRAMES = 16_384

# The slow course of a run is its mean and this many cosines, but no more than one in 16 steps.
SLOW_COSINES = 4

# With them go these relaxations, exp(−t/τ), with τ as a share of the run.
RELAXATIONS = (0.005, 0.02)

# Each band of frequencies is this much wider than the one below.
BANDS, BAND_RATIO = 32, 1.3

# Runs beyond this number share their bands with earlier ones.
RUN_GROUPS = 8

# Work on all components takes so many at a time, so that it needs no second array of their size.
PANEL_ROWS = 256


class Sample(NamedTuple):
    """One frame from each of some bins of time, none of which spans two replicas.

    A mean over the bin would mix times, and a go-between accounts for a pair only at one time.

    Attributes
    ----------
    frames, p, counts
        Shape (bins,): the frame, which is drawn by weight; and the bin's weight and length.
    bounds
        Those of the replicas, in bins.
    """

    frames: Array
    p: Array
    counts: Array
    bounds: Array

    @classmethod
    def of(cls, probabilities: Array, bounds: Array, most: int = LEVEL_FRAMES) -> Self:
        """For frames with positive weights of sum 1. Those of the bins have a mean of 1."""
        width = -(-len(probabilities) // most)
        starts = np.concatenate([np.arange(a, b, width) for a, b in pairwise(bounds)])
        p, counts = np.add.reduceat(probabilities, starts), np.diff(starts, append=bounds[-1])
        draws = np.cumsum(p) - p * (np.arange(len(p)) * GOLDEN % 1)
        frames = np.clip(np.cumsum(probabilities).searchsorted(draws), starts, starts + counts - 1)
        return cls(frames, p * len(p), counts, np.searchsorted(starts, bounds))


@dataclass(frozen=True)
class Spectra:
    """The variance V = S Sᵀ of products by chance, from the `Timeline.power` S.

    ``[rows, columns]`` gives a block of V, the whole of which would outsize S many times.
    """

    power: Array

    def __getitem__(self, block: tuple[Array | slice, Array | slice]) -> Array:
        return self.power[block[0]] @ self.power[block[1]].T


def panels(count: int) -> list[slice]:
    """So many rows, `PANEL_ROWS` at a time."""
    return [slice(i, min(i + PANEL_ROWS, count)) for i in range(0, max(count, 1), PANEL_ROWS)]


@lru_cache(8)
def _courses(length: int) -> Array:
    """Shape (functions, length): what counts as the slow course of a run."""
    time = (np.arange(length) + 0.5) / length
    cosines = np.cos(np.pi * np.outer(np.arange(min(SLOW_COSINES, length // 16) + 1), time))
    return np.vstack(
        [cosines, *(np.exp(-time / share) for share in RELAXATIONS if share * length > 2)]
    )


def _unweighted(bands: Array, p: Array) -> Array:
    """Compose (m, bands) sums over frequencies with division by √A₀(τ), A₀ = Σ pₜ pₜ₊τ / m."""
    if np.ptp(p) <= 1e-6 * p.max():
        return bands / p[0]
    power = fft.dct(p, norm="ortho") ** 2
    power[0] *= 2
    overlap = fft.irfft(power, 2 * len(p))
    lags = fft.irfft(bands, 2 * len(p), axis=0) / np.sqrt(overlap.clip(1e-6 * overlap[0]))[:, None]
    return fft.rfft(lags, axis=0).real[:-1]


class Timeline:
    """Runs of time steps, laid end to end between `bounds`, with the weights `p` (mean about 1).

    For independent stationary x and y, C = Σ p x y has the variance Σ_τ A₀(τ) ρₓ(τ) ρ_y(τ). With
    equal weights that is the sum over frequencies of the product of their spectra. The spectra are
    cosine transforms, since those do not join the end of a run to its start.
    """

    def __init__(self, p: Array, bounds: Array) -> None:
        self.p, self.bounds = p.astype(np.float32), bounds
        self.runs = [slice(run.start, run.stop) for run in between(bounds)]
        self._fits: dict[tuple[int, bool], tuple[Array, Array]] = {}
        longest = int(np.diff(bounds).max())
        bands = np.zeros((len(p), BANDS * min(len(self.runs), RUN_GROUPS)))
        counts = np.zeros(bands.shape[1])
        for number, run in enumerate(self.runs):
            length = run.stop - run.start
            frequency = np.arange(length) * longest / length
            band = np.minimum(np.log(np.maximum(frequency, 1)) / np.log(BAND_RATIO), BANDS - 1)
            own = np.eye(BANDS)[band.astype(int)]
            own[0] = 0
            columns = slice(number % RUN_GROUPS * BANDS, (number % RUN_GROUPS + 1) * BANDS)
            bands[run, columns] = _unweighted(own, p[run])
            counts[columns] += own.sum(axis=0)
        self._bands = (bands[:, counts > 0] / np.sqrt(counts[counts > 0])).astype(np.float32)

    def _fit(self, run: slice, slow: bool) -> tuple[Array, Array]:
        """A run's c courses, orthonormal under p: (steps, c) times p, and (c, steps) plain."""
        if (key := (run.start, slow)) not in self._fits:
            courses, p = _courses(run.stop - run.start)[: None if slow else 1], self.p[run]
            axes, sizes, _ = np.linalg.svd(courses * np.sqrt(p, dtype=float), full_matrices=False)
            courses = (axes / sizes)[:, sizes > 1e-6 * sizes[0]].T @ courses
            self._fits[key] = (courses * p).T.astype(np.float32), courses.astype(np.float32)
        return self._fits[key]

    def centre(self, series: Array, slow: bool = True) -> Array:
        """Take each run's `slow` course, or only its mean, out of (rows, steps) series in place."""
        for run, rows in product(self.runs, panels(len(series))):
            fit, courses = self._fit(run, slow)
            series[rows, run] -= (series[rows, run] @ fit) @ courses
        return series

    def slow_part(self, series: Array) -> Array:
        """A, shape (rows, courses): `centre` takes A Aᵀ from the `products` about the means."""
        fits = [self._fit(run, True)[0] for run in self.runs]
        parts = np.hstack([series[:, run] @ fit for run, fit in zip(self.runs, fits, strict=True)])
        mean = series @ self.p / len(self.p)
        return parts - np.outer(mean, np.concatenate([fit.sum(axis=0) for fit in fits]))

    def cosines(self, series: Array) -> Array:
        """The orthonormal cosine transform of p · series within each run."""
        out = series * self.p
        for run in self.runs:
            out[:, run] = fft.dct(out[:, run], norm="ortho", overwrite_x=True)
        return out

    def banded(self, cosines: Array) -> Array:
        """The `power` of the series that have these `cosines`."""
        return np.maximum(np.square(cosines) @ self._bands, 0)

    def power(self, series: Array) -> Array:
        """S, shape (rows, bands), such that S Sᵀ is the variance of `products` by chance."""
        return np.vstack([self.banded(self.cosines(series[rows])) for rows in panels(len(series))])

    def rooted(self, series: Array) -> Array:
        """√p · series, in place, so that plain products of its rows are C = Σ p x y."""
        series *= np.sqrt(self.p)
        return series


def products(rooted: Array, columns: int) -> Array:
    """C between all rows of `Timeline.rooted` series and the first few."""
    first, out = rooted[:columns], np.empty((len(rooted), columns), rooted.dtype)
    np.matmul(first, first.T, out[:columns])
    np.matmul(rooted[columns:], first.T, out[columns:])
    return out
