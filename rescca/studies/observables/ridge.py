"""Kernel ridge regression on arrays (Smale and Zhou; see ``docs/comparing.md``).

It minimises Σ pᵢ (f(xᵢ) − yᵢ)² + λ‖f‖², with Σ pᵢ = 1. This λ is called the penalty, to tell it
from the λ of kernel CCA.
"""

from collections.abc import Sequence
from functools import reduce
from operator import iadd
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from rescca.kernel import Moments
from rescca.support import Array

# Cross-validation chooses the schedule's constant among these.
CONSTANTS = 10.0 ** np.arange(-3, 3)

# Up to this many features, one eigendecomposition is cheaper than a factorisation per penalty.
FEW_FEATURES = 400

# Single precision serves for a penalty of at least this share of the covariance's trace.
SINGLE_PRECISION_PENALTY = 1e-6


class Validated(NamedTuple):
    """A regression with its held-out skill. A row of coefficients ends with the intercept.

    Attributes
    ----------
    r2
        1 − (squared error on held-out folds) / (variance). Negative for a useless fit.
    penalty, coefficients
        λ, and the (d + 1,) fit to all frames.
    held_out
        Shape (folds, d + 1): the fit that has not seen each fold.
    """

    r2: float
    penalty: float
    coefficients: Array
    held_out: Array


def schedule(samples: float, constant: Array | float) -> Array:
    """λ = c · m^(−1/(1+2r)), for m independent samples and the greatest smoothness, r = 1."""
    return np.asarray(constant) * samples ** (-1 / 3)


def joint_moments(features: Array, values: Array, probabilities: Array) -> Moments:
    """The moments of (d, n) features with the (n,) values as one more, last, feature."""
    return Moments.of(np.vstack([features, values], dtype=features.dtype), probabilities)


def restricted(moments: Moments, features: slice) -> Moments:
    """The `joint_moments` of some of the features."""
    kept = np.r_[features, -1]
    second = moments.second[np.ix_(kept, kept)].astype(np.float64)
    return Moments(moments.weight, moments.squared_weight, moments.first[kept], second)


def feature_ridge(moments: Moments, penalties: Sequence[float] | Array) -> Array:
    """Shape (penalties, d + 1): β = (Σ + λI)⁻¹ cov(g, y), then the unpenalised intercept.

    For features g that are orthonormal in the kernel's space, this is ridge regression on the
    centred kernel. `moments` come from `joint_moments`.
    """
    mean, covariance = moments.mean, moments.covariance()
    cross, covariance = covariance[-1, :-1], covariance[:-1, :-1]
    if len(cross) <= FEW_FEATURES:
        s, vectors = np.linalg.eigh(covariance)
        slopes = (cross @ vectors / np.add.outer(penalties, np.maximum(s, 0))) @ vectors.T
    else:
        slopes = np.array([_solved(covariance, cross, penalty) for penalty in penalties])
    return np.column_stack([slopes, mean[-1] - slopes @ mean[:-1]])


def _solved(covariance: Array, cross: Array, penalty: float) -> Array:
    single = penalty > SINGLE_PRECISION_PENALTY * np.trace(covariance)
    matrix: Array = covariance.astype(np.float32 if single else np.float64)
    matrix[np.diag_indices_from(matrix)] += penalty
    factor = cho_factor(matrix.T, overwrite_a=True, check_finite=False)
    return cho_solve(factor, cross.astype(matrix.dtype), check_finite=False)


def squared_error(moments: Moments, coefficients: Array) -> Array:
    """Σ p (f − y)² over the frames of `moments`, for each row of (k, d + 1) coefficients."""
    intercept, slopes = coefficients[:, -1], coefficients.copy()
    slopes[:, -1] = -1
    quadratic = np.einsum("ki,ki->k", slopes @ moments.second, slopes)
    return quadratic + 2 * intercept * (slopes @ moments.first) + intercept**2 * moments.weight


def cross_validate(folds: Sequence[Moments], samples: float) -> Validated:
    """Fit under the `schedule`, with the constant that predicts held-out folds best.

    Each fold is scored with the constant that the other folds prefer, so that the choice does not
    flatter R². `folds` holds `joint_moments`, and `samples` is their effective number in all.
    """
    total = reduce(iadd, folds, Moments.zero(len(folds[0].first)))  # In double precision.
    fits = [
        feature_ridge(total - fold, schedule(samples * (1 - fold.weight / total.weight), CONSTANTS))
        for fold in folds
    ]
    errors = np.array([squared_error(fold, fit) for fold, fit in zip(folds, fits, strict=True)])
    each, chosen = np.arange(len(folds)), (errors.sum(axis=0) - errors).argmin(axis=1)
    spread = total.weight * total.covariance(slice(-1, None), slice(-1, None)).item()
    penalty = float(schedule(samples, CONSTANTS[errors.sum(axis=0).argmin()]))
    return Validated(
        min(1 - float(errors[each, chosen].sum() / spread), 1.0),
        penalty,
        feature_ridge(total, [penalty])[0],
        np.array(fits)[each, chosen],
    )
