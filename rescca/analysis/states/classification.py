"""Telling two states apart: label them −1 and +1, fit f, and take its sign."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rescca.analysis.regression.fitting import (
    FOLDS,
    Predictor,
    fit_all,
    frame_weights,
    low_rank,
)
from rescca.analysis.scores.canonical import SAMPLE_FRAMES
from rescca.analysis.states.correspondence import correspond, shared_columns
from rescca.arrays import Array
from rescca.ensemble.arrangement import arrange
from rescca.ensemble.blocks import equal_blocks
from rescca.ensemble.dihedrals import Dihedrals
from rescca.ensemble.series.weights import normalise
from rescca.errors import InputError
from rescca.kernel.basis import subsample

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


def classify(
    first: Dihedrals,
    second: Dihedrals,
    first_probabilities: ArrayLike | None = None,
    second_probabilities: ArrayLike | None = None,
    *,
    loss: Literal["squared", "hinge"] = "squared",
    **keywords: Any,
) -> Predictor:
    """Fit f, negative in the first state and positive in the second, on their shared angles.

    The states count equally, whatever their lengths. The ``hinge`` loss gives the support vector
    machine, on at most `SAMPLE_FRAMES` frames of each state and with the ridge fit's penalty.
    `keywords` are those of `rescca.analyze`.
    """
    if loss not in ("squared", "hinge"):
        raise InputError(None, f"`loss` is {loss!r}", "Choose squared or hinge.")
    ours = arrange(first, frame_weights(first, first_probabilities, "first")[0])
    theirs = arrange(second, frame_weights(second, second_probabilities, "second")[0])
    matching = correspond(ours.dihedrals, theirs.dihedrals)
    data = Labelled.of(ours.probabilities, theirs.probabilities)
    found = fit_all(matching.pooled, data.probabilities, data.labels, data.folds, keywords)
    fit, model = found.together, found.stream.model
    coefficients = fit.coefficients
    if loss == "hinge":
        frames, weights = data.sample(low_rank(keywords)[0].seed)
        features = np.concatenate(
            [found.stream.residue(i, frames) for i in range(len(model.bases))]
        )
        coefficients = support_vector_machine(features, data.labels[frames], weights, fit.penalty)
    columns = shared_columns(matching.shared)
    return Predictor(columns, model, coefficients, fit.penalty, fit.r2, matching.cores)
