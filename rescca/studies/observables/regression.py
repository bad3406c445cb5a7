"""Regression of one number per frame on the residues' kernels, in bounded memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from rescca.checks import Motion, all_motions
from rescca.ensemble import (
    Core,
    Dihedrals,
    arrange,
    check_ensemble,
    common_cores,
    equal_blocks,
    kish_size,
    refitted,
    replica_of,
)
from rescca.kernel import Model, Moments, Stream, chunks_of, fit_model
from rescca.settings import Analysis
from rescca.significance import switches
from rescca.studies.observables.ridge import (
    Validated,
    cross_validate,
    cross_validate_frames,
    joint_moments,
    restricted,
)
from rescca.support import Array, Concern, InputError, Note, ordered_map, parallel_list, track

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
        check_ensemble(dihedrals)
        present = set(dihedrals.columns)
        choices = zip(self.columns, self.cores, strict=False)
        columns, core = max(choices, key=lambda own: len(present.intersection(own[0])))
        if missing := [column for column in columns if column not in present]:
            remedy = "Load the residues and `angles` that the fit used."
            raise InputError(dihedrals.source, f"there is no angle {missing[0]}", remedy)
        stream = Stream(refitted(dihedrals, core).view(columns=columns), self.model)
        slopes, intercept = self.coefficients[:-1], self.coefficients[-1]
        chunks = chunks_of(range(dihedrals.n_frames))
        return np.concatenate([slopes @ stream.read(c) for c in chunks]) + intercept


def check_foldable(dihedrals: Dihedrals) -> list[str]:
    """Refuse a `weighted` ensemble that is too short to cross-validate; warn of shared frames."""
    if (frames := np.count_nonzero(dihedrals.probabilities)) < FEWEST_FRAMES:
        raise InputError(
            dihedrals.source,
            f"holding frames out needs {FEWEST_FRAMES} conformations, and this has {frames}",
            "Give a longer ensemble, or name one structure under `structure:` to sample it.",
        )
    return [text for text in dihedrals.all_warnings if Note(text).kind == Concern.SHARED]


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


def effective_samples(dihedrals: Dihedrals, motions: Mapping[str, Motion]) -> float:
    """The Kish size over the frames per independent sample of the median residue; at least 2."""
    inefficiency = float(np.median([motion.inefficiency for motion in motions.values()]))
    return max(kish_size(dihedrals.probabilities) / inefficiency, 2.0)


def low_rank(settings: Analysis) -> tuple[Analysis, list[str]]:
    """The settings with the one solver that a regression has, and a warning if that is another."""
    note = (
        "`solver: dense` is a reference for the dependence of pairs only. Comparisons and "
        "regressions have no dense form, so the low-rank solver was used here."
    )
    return replace(settings, solver="low-rank"), [note] if settings.solver == "dense" else []


def fine_model(dihedrals: Dihedrals, settings: Analysis, threads: int) -> Model:
    """The residues' bases, at `RESOLUTION` unless the settings give a λ."""
    if settings.regularization == "auto":
        settings = replace(settings, regularization=RESOLUTION)
    return fit_model(dihedrals, settings, threads)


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
        self.stream, self.values, self.samples, self.threads = stream, values, samples, threads
        self.fold, p = np.zeros(len(values), np.int8), stream.probabilities
        for number, runs in enumerate(folds):
            for run in runs:
                self.fold[run.start : run.stop] = number
        if len(values) < stream.model.offsets[-1]:
            stream.keep_features(threads)
            features = stream.read(range(len(values)), threads)
            self.together = cross_validate_frames(features, values, p, self.fold, samples)
            rows = [np.flatnonzero(self.fold == number) for number in range(len(folds))]
            self._moments = lambda i: [
                joint_moments(stream.residue(i, x), values[x], p[x]) for x in rows
            ]
        else:
            moments = self._fold_moments(folds)
            self.together = cross_validate(moments, samples)
            self._moments = lambda i: [restricted(fold, stream.model.blocks[i]) for fold in moments]

    def _fold_moments(self, folds: Sequence[Sequence[range]]) -> list[Moments]:
        stream, found = self.stream, []

        def run(frames: range) -> Moments:
            rows = slice(frames.start, frames.stop)
            return joint_moments(stream.read(frames), self.values[rows], stream.probabilities[rows])

        chunks = [[chunk for run in fold for chunk in chunks_of(run)] for fold in folds]
        flat = [chunk for fold in chunks for chunk in fold]
        parts = track(ordered_map(run, flat, self.threads, most=4), "regression", len(flat))
        for fold in chunks:
            total = Moments.zero(int(stream.model.offsets[-1]) + 1)
            for _, moments in zip(fold, parts, strict=False):
                total += moments
            total.second = total.second.astype(stream.model.bases[0].projection.dtype, copy=False)
            found.append(total)
        return found

    @cached_property
    def singles(self) -> list[Validated]:
        """The regression on each residue alone."""

        def fit(residue: int) -> Validated:
            return cross_validate(self._moments(residue), self.samples)

        return parallel_list(fit, range(len(self.stream.model.bases)), self.threads)

    def held_out(self, frames: Array) -> tuple[Array, Array, list[int]]:
        """Predictions at sorted `frames`, by the fits that have not seen them.

        Returns those of all residues (n,) and of each (R, n), and the `switches` of each one's fit.
        """
        fold, each = self.fold[frames], np.arange(len(frames))
        replica = replica_of(self.stream.dihedrals.replica_bounds, frames)
        blocks, fits = self.stream.model.blocks, self.singles

        def predict(i: int) -> tuple[Array, Array, int]:
            own, fit = self.stream.residue(i, frames), fits[i]
            return (
                (self.together.held_out[:, blocks[i]] @ own)[fold, each],
                (fit.held_out[:, :-1] @ own + fit.held_out[:, -1:])[fold, each],
                switches(fit.coefficients[:-1] @ own, replica),
            )

        found = parallel_list(predict, range(len(fits)), self.threads)
        parts, singles, transitions = zip(*found, strict=True)
        return sum(parts, self.together.held_out[fold, -1]), np.array(singles), list(transitions)


def fit_all(
    dihedrals: Dihedrals,
    values: Array,
    folds: Sequence[Sequence[range]],
    model: Model,
    threads: int,
) -> Regression:
    """The `Regression` of one ensemble."""
    stream = Stream(dihedrals, model)
    samples = effective_samples(dihedrals, all_motions(dihedrals, threads))
    return Regression(stream, values, folds, samples, threads)


def fit_observable(
    dihedrals: Dihedrals, values: ArrayLike, settings: Analysis, threads: int
) -> Predictor:
    """See `rescca.regress`."""
    check_foldable(dihedrals)
    y, mean, spread = standardised(values, dihedrals.probabilities, None)
    cores = common_cores([dihedrals], [[label] for label in dihedrals.parents])
    own = arrange(refitted(dihedrals, cores[0]), y)
    folds = time_folds(own.dihedrals.probabilities)
    found = fit_all(
        own.dihedrals, y[own.frames], folds, fine_model(own.dihedrals, settings, threads), threads
    )
    fit, model = found.together, found.stream.model
    coefficients = fit.coefficients * spread
    coefficients[-1] += mean
    return Predictor([dihedrals.columns], model, coefficients, fit.penalty, fit.r2, cores)
