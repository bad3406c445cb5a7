"""Regression of one number per frame on the residues' kernels, in bounded memory."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rescca.analysis.diagnostics.motion import Motion, all_motions
from rescca.analysis.regression.ridge import Validated, cross_validate, joint_moments, restricted
from rescca.arrays import Array
from rescca.config.reading import analysis_settings
from rescca.config.settings import Analysis
from rescca.ensemble.dihedrals import Dihedrals
from rescca.ensemble.excerpts import excerpt
from rescca.ensemble.series.weights import kish_size, normalise
from rescca.errors import InputError
from rescca.kernel.features import FeatureMap
from rescca.kernel.model import Model, fit_model
from rescca.kernel.moments import Moments, Stream, chunks_of
from rescca.parallel import available_threads, ordered_map, parallel_list
from rescca.progress import track

FOLDS = 5
FEWEST_FRAMES = 2 * FOLDS

# The λ for which bases are fitted by default: a regression can use faint eigenfunctions even in
# a short run, since cross-validation decides how far to trust them.
RESOLUTION = 1e-3

# Frames of each ensemble on which fitted functions are examined.
SAMPLE_FRAMES = 8192

# From a chunk's frames and (D, frames) features, to some columns of a table and what they gain.
Tally = Callable[[range, Array], tuple[slice, Array]]


@dataclass(frozen=True, eq=False)
class Predictor:
    """A sum of one function per residue, fitted by `regress` or `classify`.

    Attributes
    ----------
    columns
        The angles that it reads, as each ensemble that it was fitted on names them.
    coefficients
        Shape (D + 1,): of the model's features, then the intercept.
    penalty
        The λ of the regression.
    r2
        The held-out R² of the ridge fit.
    """

    columns: Sequence[tuple[str, ...]]
    model: Model
    coefficients: Array
    penalty: float
    r2: float

    def __call__(self, dihedrals: Dihedrals) -> Array:
        """Its value in each conformation, shape (n,)."""
        present = set(dihedrals.columns)
        columns = max(self.columns, key=lambda names: len(present.intersection(names)))
        if missing := [column for column in columns if column not in present]:
            remedy = "Load the residues and `angles` that the fit used."
            raise InputError(dihedrals.source, f"there is no angle {missing[0]}", remedy)
        view = excerpt(dihedrals, columns=columns)
        stream = Stream(view, np.empty(0), self.model)
        slopes, intercept = self.coefficients[:-1], self.coefficients[-1]
        chunks = chunks_of(range(view.n_frames))
        return np.concatenate([slopes @ chunk_features(stream, c) for c in chunks]) + intercept


def frame_weights(dihedrals: Dihedrals, probabilities: ArrayLike | None) -> Array:
    """Probabilities that sum to 1, for an ensemble that is long enough to cross-validate."""
    if (frames := dihedrals.n_frames) < FEWEST_FRAMES:
        raise InputError(
            dihedrals.source,
            f"holding frames out needs {FEWEST_FRAMES} conformations, and this has {frames}",
            "Give a longer ensemble, or name one structure under `structure:` to sample it.",
        )
    given = np.ones(frames) if probabilities is None else probabilities
    return normalise(given, frames, dihedrals.source)


def standardised(
    values: ArrayLike, probabilities: Array, source: str | None
) -> tuple[Array, float, float]:
    """Checked values with a weighted mean of 0 and variance of 1, and their mean and deviation."""
    remedy = "Give one finite number per conformation."
    try:
        y = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(source, "the observable's values are not numbers", remedy) from None
    if y.shape != probabilities.shape:
        found = f"{len(y):,} values" if y.ndim == 1 else f"values of shape {y.shape}"
        cause = f"the observable has {found} for {len(probabilities):,} conformations"
        raise InputError(source, cause, remedy)
    for frame in np.flatnonzero(~np.isfinite(y))[:1]:
        cause = f"the observable is {y[frame]:g} in conformation {frame} (counted from 0)"
        raise InputError(source, cause, remedy)
    mean = float(probabilities @ y)
    spread = float(np.sqrt(probabilities @ (y - mean) ** 2))
    if spread <= 1e-12 * abs(mean) or np.ptp(y[probabilities > 0]) == 0:
        raise InputError(
            source,
            f"the observable is constant (always {mean:g}), so there is nothing to explain",
            "Name a `column` that varies.",
        )
    return (y - mean) / spread, mean, spread


def effective_samples(probabilities: Array, motions: Mapping[str, Motion]) -> float:
    """The Kish size over the frames per independent sample of the median residue; at least 2."""
    inefficiency = float(np.median([motion.inefficiency for motion in motions.values()]))
    return max(kish_size(probabilities) / inefficiency, 2.0)


def low_rank_model(
    dihedrals: Dihedrals, probabilities: Array, settings: Analysis, threads: int
) -> Model:
    """The residues' bases. The dense solver is a reference for dependence alone."""
    if settings.regularization == "auto":
        settings = replace(settings, regularization=RESOLUTION)
    return fit_model(dihedrals, probabilities, replace(settings, solver="low-rank"), threads)


def equal_blocks(probabilities: Array, frames: range, count: int) -> list[range]:
    """`count` contiguous ranges of about equal weight, some of which may be empty."""
    weights = probabilities[frames.start : frames.stop]
    middles = np.cumsum(weights) - weights / 2
    inner = np.searchsorted(middles, np.arange(1, count) * weights.sum() / count) + frames.start
    edges = [frames.start, *inner.tolist(), frames.stop]
    return list(map(range, edges, edges[1:]))


def chunk_features(stream: Stream, frames: range) -> Array:
    """Shape (D, frames)."""
    degrees, spans = stream.dihedrals.degrees, stream.dihedrals.spans.values()
    return stream.features((degrees[frames.start : frames.stop, s] for s in spans), len(frames))


def fold_moments(
    stream: Stream,
    values: Array,
    folds: Sequence[Sequence[range]],
    threads: int,
    tally: tuple[Tally, Array] | None = None,
) -> list[Moments]:
    """The `joint_moments` of each fold, in one pass, which can also fill a (D, k) table."""

    def run(frames: range) -> tuple[Moments, tuple[slice, Array] | None]:
        features, rows = chunk_features(stream, frames), slice(frames.start, frames.stop)
        moments = joint_moments(features, values[rows], stream.probabilities[rows])
        return moments, tally[0](frames, features) if tally else None

    chunks = [[chunk for run in fold for chunk in chunks_of(run)] for fold in folds]
    flat = [chunk for fold in chunks for chunk in fold]
    parts = track(ordered_map(run, flat, threads, most=4), "regression", len(flat))
    found = []
    for fold in chunks:
        total = Moments.zero(int(stream.model.offsets[-1]) + 1)
        for _ in fold:
            moments, gain = next(parts)
            total += moments
            if tally and gain:
                tally[1][:, gain[0]] += gain[1]
        total.second = total.second.astype(stream.model.bases[0].projection.dtype, copy=False)
        found.append(total)
    return found


def single_fits(
    folds: Sequence[Moments], model: Model, samples: float, threads: int
) -> list[Validated]:
    """The regression on each residue alone."""

    def fit(block: slice) -> Validated:
        return cross_validate([restricted(fold, block) for fold in folds], samples)

    return parallel_list(fit, model.blocks, threads)


def sampled_features(dihedrals: Dihedrals, model: Model, frames: Array) -> Iterator[Array]:
    """Each residue's (d, frames) features in turn, at sorted frame indices."""
    degrees = dihedrals.degrees[frames, :]
    for basis, span in zip(model.bases, dihedrals.spans.values(), strict=True):
        features = np.empty((basis.size, len(frames)), dtype=basis.projection.dtype)
        FeatureMap(basis).fill(degrees[:, span], features)
        yield features


def fold_numbers(folds: Sequence[Sequence[range]], frames: Array) -> Array:
    """The fold of each frame."""
    numbers = np.zeros(len(frames), dtype=np.intp)
    for number, fold in enumerate(folds):
        for run in fold:
            numbers[(frames >= run.start) & (frames < run.stop)] = number
    return numbers


def held_out_part(fit: Validated, block: slice, features: Array, numbers: Array) -> Array:
    """Shape (n,): what the (d, n) features `block` add to the fit that has not seen each frame."""
    return (fit.held_out[:, block] @ features)[numbers, np.arange(len(numbers))]


def regress(
    dihedrals: Dihedrals,
    values: ArrayLike,
    probabilities: ArrayLike | None = None,
    **keywords: Any,
) -> Predictor:
    """Fit (n,) `values` by kernel ridge regression on the sum of all residues' kernels.

    The penalty follows `ridge.schedule`, with its constant cross-validated on contiguous blocks.
    `keywords` are those of `rescca.analyze`.
    """
    settings, threads = analysis_settings(**keywords), available_threads()
    p = frame_weights(dihedrals, probabilities)
    y, mean, spread = standardised(values, p, None)
    model = low_rank_model(dihedrals, p, settings, threads)
    folds = [[block] for block in equal_blocks(p, range(len(p)), FOLDS)]
    fit = cross_validate(
        fold_moments(Stream(dihedrals, p, model, threads), y, folds, threads),
        effective_samples(p, all_motions(dihedrals, p, threads)),
    )
    coefficients = fit.coefficients * spread
    coefficients[-1] += mean
    return Predictor([dihedrals.columns], model, coefficients, fit.penalty, fit.r2)
