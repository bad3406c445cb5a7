"""Regression of one number per frame on the residues' kernels, in bounded memory."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rescca.analysis.diagnostics.motion import Motion, all_motions
from rescca.analysis.problem import checked_weights
from rescca.analysis.regression.ridge import (
    Validated,
    cross_validate,
    joint_moments,
    restricted,
)
from rescca.arrays import Array
from rescca.config.reading import analysis_settings
from rescca.config.settings import Analysis
from rescca.ensemble.arrangement import arrange
from rescca.ensemble.blocks import equal_blocks, kish_size, replica_of
from rescca.ensemble.dihedrals import Dihedrals
from rescca.ensemble.excerpts import excerpt
from rescca.ensemble.refitting import Core, common_cores, refitted
from rescca.ensemble.repeats import use_once
from rescca.errors import InputError
from rescca.inference.transitions import switches
from rescca.kernel.model import Model, fit_model
from rescca.kernel.moments import Moments, Stream, chunks_of
from rescca.parallel import available_threads, ordered_map, parallel_list
from rescca.progress import track

FOLDS = 5
FEWEST_FRAMES = 2 * FOLDS

# The λ for which bases are fitted by default: a regression can use faint eigenfunctions even in
# a short run, since cross-validation decides how far to trust them.
RESOLUTION = 1e-3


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
    cores
        For each ensemble that it was fitted on, what positions are superposed on.
    """

    columns: Sequence[tuple[str, ...]]
    model: Model
    coefficients: Array
    penalty: float
    r2: float
    cores: Sequence[Core | None] = (None, None)

    def __call__(self, dihedrals: Dihedrals) -> Array:
        """Its value in each conformation, shape (n,)."""
        checked_weights(dihedrals, None)
        present = set(dihedrals.columns)
        choices = zip(self.columns, self.cores, strict=False)
        columns, core = max(choices, key=lambda own: len(present.intersection(own[0])))
        if missing := [column for column in columns if column not in present]:
            remedy = "Load the residues and `angles` that the fit used."
            raise InputError(dihedrals.source, f"there is no angle {missing[0]}", remedy)
        view = excerpt(refitted(dihedrals, core), columns=columns)
        stream = Stream(view, np.empty(0), self.model)
        slopes, intercept = self.coefficients[:-1], self.coefficients[-1]
        chunks = chunks_of(range(view.n_frames))
        return np.concatenate([slopes @ stream.read(c) for c in chunks]) + intercept


def frame_weights(
    dihedrals: Dihedrals, probabilities: ArrayLike | None, argument: str = "dihedrals"
) -> tuple[Array, list[str]]:
    """Probabilities as `use_once` gives them, for an ensemble long enough to cross-validate."""
    p = checked_weights(dihedrals, probabilities, argument)
    p, notes = use_once(dihedrals, p)
    if (frames := np.count_nonzero(p)) < FEWEST_FRAMES:
        raise InputError(
            dihedrals.source,
            f"holding frames out needs {FEWEST_FRAMES} conformations, and this has {frames}",
            "Give a longer ensemble, or name one structure under `structure:` to sample it.",
        )
    return p, notes


def time_folds(p: Array) -> list[list[range]]:
    """`FOLDS` contiguous blocks of equal weight."""
    return [[block] for block in equal_blocks(p, range(len(p)), FOLDS)]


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


def low_rank(keywords: Mapping[str, Any]) -> tuple[Analysis, list[str]]:
    """The checked keywords of `rescca.analyze`, and a warning if their solver cannot be used."""
    settings = analysis_settings(**keywords)
    note = (
        "`solver: dense` is a reference for the dependence of pairs only. Comparisons and "
        "regressions have no dense form, so the low-rank solver was used here."
    )
    return replace(settings, solver="low-rank"), [note] if settings.solver == "dense" else []


def fine_model(dihedrals: Dihedrals, p: Array, settings: Analysis, threads: int) -> Model:
    """The residues' bases, at `RESOLUTION` unless the settings give a λ."""
    if settings.regularization == "auto":
        settings = replace(settings, regularization=RESOLUTION)
    return fit_model(dihedrals, p, settings, threads)


class Regression:
    """Cross-validated fits of (n,) `values`, on all residues and on each, from one pass.

    `folds` holds the runs of frames in each fold, and `samples` is their effective number.
    """

    def __init__(
        self,
        stream: Stream,
        values: Array,
        folds: Sequence[Sequence[range]],
        samples: float,
        threads: int,
    ) -> None:
        self.stream, self.folds, self.samples, self.threads = stream, folds, samples, threads

        def run(frames: range) -> Moments:
            rows = slice(frames.start, frames.stop)
            return joint_moments(stream.read(frames), values[rows], stream.probabilities[rows])

        chunks = [[chunk for run in fold for chunk in chunks_of(run)] for fold in folds]
        flat = [chunk for fold in chunks for chunk in fold]
        parts = track(ordered_map(run, flat, threads, most=4), "regression", len(flat))
        self.moments = []
        for fold in chunks:
            total = Moments.zero(int(stream.model.offsets[-1]) + 1)
            for _, moments in zip(fold, parts, strict=False):
                total += moments
            total.second = total.second.astype(stream.model.bases[0].projection.dtype, copy=False)
            self.moments.append(total)
        self.together = cross_validate(self.moments, samples)

    @cached_property
    def singles(self) -> list[Validated]:
        """The regression on each residue alone."""

        def fit(block: slice) -> Validated:
            return cross_validate([restricted(fold, block) for fold in self.moments], self.samples)

        return parallel_list(fit, self.stream.model.blocks, self.threads)

    def held_out(self, frames: Array) -> tuple[Array, Array, list[int]]:
        """Predictions at sorted `frames`, by the fits that have not seen them.

        Returns those of all residues (n,) and of each (R, n), and the `switches` of each one's fit.
        """
        fold, each = np.zeros(len(frames), dtype=np.intp), np.arange(len(frames))
        for number, runs in enumerate(self.folds):
            for run in runs:
                fold[(frames >= run.start) & (frames < run.stop)] = number
        replica = replica_of(self.stream.dihedrals.replica_bounds, frames)
        together, singles, transitions = self.together.held_out[fold, -1], [], []
        features = (self.stream.residue(i, frames) for i in range(len(self.singles)))
        for fit, block, own in zip(self.singles, self.stream.model.blocks, features, strict=True):
            together += (self.together.held_out[:, block] @ own)[fold, each]
            singles.append((fit.held_out[:, :-1] @ own + fit.held_out[:, -1:])[fold, each])
            transitions.append(switches(fit.coefficients[:-1] @ own, replica))
        return together, np.array(singles), transitions


def fit_all(
    dihedrals: Dihedrals, p: Array, values: Array, folds: Sequence[Sequence[range]], keywords: Any
) -> Regression:
    """The `Regression` behind a `Predictor`, for the keywords of `rescca.analyze`."""
    (settings, notes), threads = low_rank(keywords), available_threads()
    for note in notes:
        warnings.warn(note, stacklevel=3)
    stream = Stream(dihedrals, p, fine_model(dihedrals, p, settings, threads))
    samples = effective_samples(p, all_motions(dihedrals, p, threads))
    return Regression(stream, values, folds, samples, threads)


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
    p = frame_weights(dihedrals, probabilities)[0]
    y, mean, spread = standardised(values, p, None)
    cores = common_cores([dihedrals], [[label] for label in dihedrals.spans])
    own = arrange(refitted(dihedrals, cores[0]), p, y)
    p = own.probabilities
    found = fit_all(own.dihedrals, p, y[own.frames], time_folds(p), keywords)
    fit, model = found.together, found.stream.model
    coefficients = fit.coefficients * spread
    coefficients[-1] += mean
    return Predictor([dihedrals.columns], model, coefficients, fit.penalty, fit.r2, cores)
