"""Telling two states apart: label them −1 and +1, fit f, and take its sign."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rescca.ensemble import Dihedrals, arrange, normalise
from rescca.settings import Analysis
from rescca.studies.comparisons.correspondence import correspond, shared_columns
from rescca.studies.observables.regression import (
    Predictor,
    Regression,
    check_foldable,
    fine_model,
    fit_all,
)
from rescca.support import Array, InputError

LEVELS = np.arange(61) / 40

# LIBLINEAR penalises the intercept as the coefficient of a constant feature of this size.
INTERCEPT_SCALING = 10.0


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
    model = fine_model(matching.pooled, settings, threads)
    found = fit_all(matching.pooled, matching.labels, matching.folds, model, threads)
    fit = found.together
    coefficients = fit.coefficients
    if loss == "hinge":
        frames, weights = matching.sample(settings.seed)
        features = np.vstack([found.stream.residue(i, frames) for i in range(len(model.bases))])
        coefficients = support_vector_machine(features, found.values[frames], weights, fit.penalty)
    columns = shared_columns(matching.shared)
    return Predictor(columns, model, coefficients, fit.penalty, fit.r2, matching.cores)


class Separation(NamedTuple):
    """A row per residue; and the held-out R², accuracy and Tsybakov curve of all together."""

    residues: pd.DataFrame
    r2: float
    accuracy: float
    tsybakov: pd.DataFrame


def separate(fits: Regression, frames: Array, weights: Array) -> Separation:
    """From the regression of labels of ±1, judged at some `frames`. p and q stay empty."""
    decision, singles, transitions = fits.held_out(frames)
    labels = fits.values[frames]
    r2 = [max(fit.r2, 0.0) for fit in fits.singles]
    residues = pd.DataFrame({"separation": r2, "p": np.nan, "q": np.nan})
    residues["accuracy"] = [accuracy(own, labels, weights) for own in singles]
    residues["transitions"] = pd.array(transitions, "Int64")
    overall = accuracy(decision, labels, weights)
    return Separation(residues, max(fits.together.r2, 0.0), overall, tsybakov(decision, weights))
