"""How well each residue's angles tell two states apart, tested on blocks of time."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import comb

from rescca.analysis.diagnostics.motion import long_run_variance
from rescca.analysis.evidence.significance import pooled_p_values, q_values
from rescca.analysis.regression import fitting
from rescca.analysis.states.classification import Labelled, accuracy, tsybakov
from rescca.arrays import Array
from rescca.config.settings import Analysis
from rescca.ensemble.blocks import block_starts
from rescca.ensemble.dihedrals import Dihedrals
from rescca.kernel.basis import label_rng
from rescca.kernel.model import Model
from rescca.kernel.moments import Stream
from rescca.parallel import parallel_list

# Features are summed in about this many bins of time, and more if the shorter state needs them.
BINS, FEWEST_STATE_BINS, MOST_BINS = 512, 16, 4096

# A block lasts this many times a residue's frames per independent sample, or a whole replica.
BLOCK_LENGTH = 2.5
MOST_BLOCKS = 96

DRAWS = 2000


class Separation(NamedTuple):
    """A row per residue; and the held-out R², accuracy and Tsybakov curve of all together."""

    residues: pd.DataFrame
    r2: float
    accuracy: float
    tsybakov: pd.DataFrame


class _Bins:
    """Short stretches of time, of about one length in both states, within replicas."""

    def __init__(self, bounds: Array, data: Labelled) -> None:
        frames, shorter = len(data.labels), min(map(len, data.states))
        width = max(min(frames / BINS, shorter / FEWEST_STATE_BINS), frames / MOST_BINS, 1)
        counts = np.maximum(np.round(np.diff(bounds) / width), 1).astype(int)
        self._starts, self._p = block_starts(bounds, counts), data.probabilities
        self.replica_bounds = np.cumsum([0, *counts])
        self.weights = np.add.reduceat(self._p, self._starts)
        self.labels = data.labels[self._starts]

    def tally(self, frames: range, features: Array) -> tuple[slice, Array]:
        """Σ p g over the part of each bin that lies in a chunk."""
        first, last = np.searchsorted(self._starts, [frames.start, frames.stop - 1], side="right")
        starts = np.maximum(self._starts[first - 1 : last] - frames.start, 0)
        weighted = features * self._p[frames.start : frames.stop].astype(features.dtype)
        return slice(first - 1, last), np.add.reduceat(weighted, starts, axis=1)

    def difference(self, sums: Array) -> Array:
        """Shape (d,): the second state's mean minus the first's, from (bins, d) sums."""
        return 2 * self.labels @ sums

    def inefficiency(self, sums: Array) -> float:
        """Bins per independent sample, in the slower state, about each state's own mean.

        It is measured on all features, and along the direction in which the states differ.
        """
        direction = self.difference(sums)
        along = np.outer(direction, direction) / (direction @ direction or 1)
        slowest = 1.0
        for label in (-1, 1):
            own = self.labels == label
            residuals = (sums - 2 * np.outer(self.weights, own @ sums))[own]
            both = np.stack([residuals, residuals @ along], axis=1)
            cuts = self.replica_bounds[1:-1] - np.argmax(own)
            series = np.split(both, cuts[(cuts > 0) & (cuts < len(both))])
            variance = (both**2).sum(axis=2).mean(axis=0)
            slowest = max(slowest, *(long_run_variance(series) / np.maximum(variance, 1e-30)))
        return slowest


def _tail(observed: float, null: Array, floor: float) -> float:
    """The share of the null that reaches the observed value, but at least `floor`."""
    spread = null.std() or 1.0
    return max(float(pooled_p_values(np.array([observed / spread]), null / spread)[0]), floor)


def block_test(
    sums: Array, weights: Array, labels: Array, inflation: float, rng: np.random.Generator
) -> float:
    """The p-value of the squared distance between the two states' mean features.

    Two nulls are drawn, and the larger p counts. Dealing the blocks out anew is exact for one
    process, however rare a rotamer. Flipping the signs of their residuals also holds where one
    state is noisier than the other, through its weights or its time step.

    Parameters
    ----------
    sums, weights, labels
        For B blocks: Σ p g, shape (B, d); Σ p, which is ½ in each state; and the state, ±1.
    inflation
        The factor by which blocks of this length understate the variance of a mean.
    """
    second = labels > 0
    observed = float(np.sum((2 * labels @ sums) ** 2)) / inflation
    sizes = np.where(second, second.sum(), np.sum(~second))
    # On this scale a block weighs about 1, whichever state it is from.
    sums, weights = sums * 2 * sizes[:, None], weights * 2 * sizes
    residuals = sums - np.outer(weights, sums.sum(axis=0) / weights.sum())

    dealt = rng.permuted(np.tile(second, (DRAWS, 1)), axis=1)
    mass = np.maximum(
        np.where(dealt, (dealt @ weights)[:, None], (~dealt @ weights)[:, None]), 1e-9
    )
    permuted = np.where(dealt, 1, -1) / mass
    flipped = (2 * rng.integers(2, size=dealt.shape) - 1) / sizes
    ways = comb(len(labels), second.sum()) / (2 if 2 * second.sum() == len(labels) else 1)
    return max(
        _tail(observed, np.sum((factors @ residuals) ** 2, axis=1), 1 / ways)
        for factors in (permuted, flipped)
    )


def _p_value(bins: _Bins, sums: Array, most_blocks: float, rng: np.random.Generator) -> float:
    """The `block_test` of one residue's whitened (bins, d) sums, in blocks that suit its pace."""
    if not sums.any():
        return np.nan
    g = bins.inefficiency(sums)
    length = max(BLOCK_LENGTH * g - (BLOCK_LENGTH - 1), len(sums) / min(most_blocks, MOST_BLOCKS))
    counts = np.maximum(np.diff(bins.replica_bounds) / length, 1).astype(int)
    starts = block_starts(bins.replica_bounds, counts)
    # Under exponential decay, blocks of L bins miss (g² − 1)/(2 g L) of a mean's variance.
    cut = 1 - (len(bins.replica_bounds) - 1) / len(starts)
    inflation = 1 / (1 - cut * (g**2 - 1) / (2 * g * length))
    blocks, weights = np.add.reduceat(sums, starts), np.add.reduceat(bins.weights, starts)
    return block_test(blocks, weights, bins.labels[starts], inflation, rng)


def separate(
    pooled: Dihedrals,
    data: Labelled,
    model: Model,
    samples: float,
    independent: bool,
    settings: Analysis,
    threads: int,
) -> Separation:
    """Regress the state on each residue of `pooled`, and on all of them.

    Parameters
    ----------
    samples
        The effective number of frames.
    independent
        Whether the frames are independent draws. Otherwise a residue has no more blocks than it
        has visits to either side, since a slow one may sit in any well for a whole run by chance.
    """
    bins = _Bins(pooled.replica_bounds, data)
    table = np.zeros((model.offsets[-1], len(bins.weights)))
    stream = Stream(pooled, data.probabilities, model)
    fits = fitting.Regression(
        stream, data.labels, data.folds, samples, threads, (bins.tally, table)
    )
    frames, weights = data.sample(settings.seed)
    labels, (decision, singles, transitions) = data.labels[frames], fits.held_out(frames)

    def test(index: int) -> float:
        mean, covariance, transform = fits.whitened(model.blocks[index])
        sums = table[model.blocks[index]].T - np.outer(bins.weights, mean)
        if np.trace(covariance[:-1, :-1]) < 1e-6:
            return np.nan
        visits = np.inf if independent else len(pooled.replicas) + transitions[index]
        return _p_value(bins, sums @ transform, visits, label_rng(settings.seed, names[index]))

    names = list(pooled.spans)
    p = np.array(parallel_list(test, range(len(names)), threads)) if settings.shifts else None
    return separation_of(fits, (decision, singles, transitions), labels, weights, p)


def separation_of(
    fits: fitting.Regression, held_out: tuple, labels: Array, weights: Array, p: Array | None
) -> Separation:
    """From `Regression.held_out` at frames with these labels and weights, and any (R,) p-values."""
    decision, singles, transitions = held_out
    r2 = [max(fit.r2, 0.0) for fit in fits.singles]
    residues = pd.DataFrame({"separation": r2, "p": np.nan, "q": np.nan})
    if p is not None:
        residues["p"], residues["q"] = np.nan_to_num(p, nan=1.0), q_values(p)
    residues["accuracy"] = [accuracy(own, labels, weights) for own in singles]
    residues["transitions"] = pd.array(transitions, "Int64")
    overall = accuracy(decision, labels, weights)
    return Separation(residues, max(fits.together.r2, 0.0), overall, tsybakov(decision, weights))
