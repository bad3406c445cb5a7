"""Telling two states apart: label them −1 and +1, fit f, and take its sign."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rescca.ensemble import Dihedrals, arrange, equal_blocks, normalise
from rescca.kernel import subsample
from rescca.scores import SAMPLE_FRAMES
from rescca.settings import Analysis
from rescca.studies.comparisons.correspondence import correspond, shared_columns
from rescca.studies.observables.regression import (
    FOLDS,
    Predictor,
    Regression,
    check_foldable,
    fit_all,
)
from rescca.support import Array, InputError

LEVELS = np.arange(61) / 40

# LIBLINEAR penalises the intercept as the coefficient of a constant feature of this size.
INTERCEPT_SCALING = 10.0


@dataclass(frozen=True, eq=False)
class Labelled:
    """The frames of two states in turn, each state with half of the weight.

    Attributes
    ----------
    probabilities, labels
        Shape (n₁ + n₂,). The labels are −1 for the first state and +1 for the second.
    states
        The frames of each state.
    """

    probabilities: Array
    labels: Array
    states: tuple[range, range]

    @classmethod
    def of(cls, first: Array, second: Array) -> "Labelled":
        """From each state's probabilities, which sum to 1."""
        labels = np.repeat(np.array([-1, 1], np.int8), [len(first), len(second)])
        states = range(len(first)), range(len(first), len(labels))
        return cls(np.concatenate([first, second]) / 2, labels, states)

    @property
    def folds(self) -> list[tuple[range, ...]]:
        """Each fold holds one contiguous block of each state."""
        blocks = (equal_blocks(self.probabilities, state, FOLDS) for state in self.states)
        return list(zip(*blocks, strict=True))

    def sample(self, seed: int) -> tuple[Array, Array]:
        """At most `SAMPLE_FRAMES` sorted frames of each state, and their weights (sum 1)."""
        cut = self.states[1].start
        ours, theirs = (
            subsample(2 * part, SAMPLE_FRAMES, seed) for part in np.split(self.probabilities, [cut])
        )
        return np.append(ours[0], theirs[0] + cut), np.append(ours[1], theirs[1]) / 2


def tsybakov(decision: ArrayLike, probabilities: ArrayLike | None = None) -> pd.DataFrame:
    """T(L), the `share` of the weight with |f| ≤ L, at each `level` L from 0 to 1.5.

    `decision` holds f for n conformations, and `probabilities` their weights up to a factor.
    """
    margins = np.abs(np.asarray(decision, dtype=np.float64))
    if margins.ndim != 1 or not margins.size or not np.isfinite(margins).all():
        cause = "`decision` is not one finite number per conformation"
        raise InputError(None, cause, "Give what a fit of `classify` returns for an ensemble.")
    given = np.ones(len(margins)) if probabilities is None else probabilities
    p, order = normalise(given, len(margins)), np.argsort(margins)
    below = np.searchsorted(margins[order], LEVELS, side="right")
    return pd.DataFrame({"level": LEVELS, "share": np.append(0, np.cumsum(p[order]))[below]})


def accuracy(decision: Array, labels: Array, probabilities: Array) -> float:
    """The weight of the frames on the right side; f = 0 counts as half."""
    return float(probabilities @ (1 + np.sign(decision) * labels) / 2)


def support_vector_machine(
    features: Array, labels: Array, probabilities: Array, penalty: float
) -> Array:
    """(d + 1,) coefficients that minimise Σ p max(0, 1 − y f) + λ‖f‖², for (d, n) features."""
    from sklearn.svm import LinearSVC

    machine = LinearSVC(
        C=1 / (2 * penalty * len(labels)),
        loss="hinge",
        intercept_scaling=INTERCEPT_SCALING,
        max_iter=100_000,
        random_state=0,
    )
    machine.fit(features.T, labels, sample_weight=probabilities * len(labels))
    return np.append(machine.coef_[0], machine.intercept_)


def fit_classifier(
    first: Dihedrals, second: Dihedrals, loss: str, settings: Analysis, threads: int
) -> Predictor:
    """See `rescca.classify`."""
    for own in (first, second):
        check_foldable(own)
    matching = correspond(arrange(first).dihedrals, arrange(second).dihedrals)
    data = Labelled.of(*(own.probabilities for own in matching.states))
    found = fit_all(matching.pooled, data.labels, data.folds, settings, threads)
    fit, model = found.together, found.stream.model
    coefficients = fit.coefficients
    if loss == "hinge":
        frames, weights = data.sample(settings.seed)
        features = np.concatenate(
            [found.stream.residue(i, frames) for i in range(len(model.bases))]
        )
        coefficients = support_vector_machine(features, data.labels[frames], weights, fit.penalty)
    columns = shared_columns(matching.shared)
    return Predictor(columns, model, coefficients, fit.penalty, fit.r2, matching.cores)


class Separation(NamedTuple):
    """A row per residue; and the held-out R², accuracy and Tsybakov curve of all together."""

    residues: pd.DataFrame
    r2: float
    accuracy: float
    tsybakov: pd.DataFrame


def separate(fits: Regression, labels: Array, frames: Array, weights: Array) -> Separation:
    """From the regression of (n,) `labels` of ±1, judged at some `frames`. p and q stay empty."""
    (decision, singles, transitions), labels = fits.held_out(frames), labels[frames]
    r2 = [max(fit.r2, 0.0) for fit in fits.singles]
    residues = pd.DataFrame({"separation": r2, "p": np.nan, "q": np.nan})
    residues["accuracy"] = [accuracy(own, labels, weights) for own in singles]
    residues["transitions"] = pd.array(transitions, "Int64")
    overall = accuracy(decision, labels, weights)
    return Separation(residues, max(fits.together.r2, 0.0), overall, tsybakov(decision, weights))
