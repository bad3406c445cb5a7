"""Kernel ridge regression on arrays (Smale and Zhou; see ``docs/comparing.md``).

It minimises Σ pᵢ (f(xᵢ) − yᵢ)² + λ‖f‖², with Σ pᵢ = 1. This λ is called the penalty, to tell it
from the λ of kernel CCA.
"""

from collections.abc import Callable, Sequence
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


def _validated(
    fit: Callable[[int | None, Array], Array],
    error: Callable[[int, Array], Array],
    shares: Array,
    spread: float,
    samples: float,
) -> Validated:
    """Fit under the `schedule`, with the constant that predicts held-out folds best.

    Each fold is scored with the constant that the other folds prefer, so that the choice does not
    flatter R². `fit` takes the fold to leave out and penalties, and `error` a fold and those fits.
    The folds have these `shares` of the weight, Σ p (y − ȳ)² = `spread`, and `samples` in all.
    """
    fits = [fit(i, schedule(samples * (1 - share), CONSTANTS)) for i, share in enumerate(shares)]
    errors = np.array([error(i, own) for i, own in enumerate(fits)])
    each, chosen = np.arange(len(shares)), (errors.sum(axis=0) - errors).argmin(axis=1)
    penalty = schedule(samples, CONSTANTS[[errors.sum(axis=0).argmin()]])
    r2 = min(1 - float(errors[each, chosen].sum() / spread), 1.0)
    return Validated(r2, penalty.item(), fit(None, penalty)[0], np.array(fits)[each, chosen])


def cross_validate(folds: Sequence[Moments], samples: float) -> Validated:
    """From the `joint_moments` of the folds, and their effective number of `samples` in all."""
    total = reduce(iadd, folds, Moments.zero(len(folds[0].first)))  # In double precision.
    return _validated(
        lambda i, penalties: feature_ridge(total if i is None else total - folds[i], penalties),
        lambda i, fits: squared_error(folds[i], fits),
        np.array([fold.weight for fold in folds]) / total.weight,
        total.weight * total.covariance(slice(-1, None), slice(-1, None)).item(),
        samples,
    )


def cross_validate_frames(
    features: Array, y: Array, p: Array, fold: Array, samples: float
) -> Validated:
    """The same from (d, n) features, for n < d, and the (n,) values, weights and folds.

    With w = √p, the slopes are G w α for α = (K̃ + λI)⁻¹ w (y − ȳ), and K̃ is only n × n.
    """
    gram = features.T @ features

    def fit(left_out: int | None, penalties: Array) -> Array:
        rows = np.flatnonzero(fold != left_out)
        own, kernel = p[rows] / p[rows].sum(), gram[np.ix_(rows, rows)]
        means, w = kernel @ own.astype(kernel.dtype), np.sqrt(own, dtype=kernel.dtype)
        kernel -= means + (means - own @ means).astype(kernel.dtype)[:, None]
        kernel *= w * w[:, None]
        level, alpha = own @ y[rows], np.zeros((len(penalties), len(y)))
        alpha[:, rows] = [w * _solved(kernel, w * (y[rows] - level), x) for x in penalties]
        alpha[:, rows] -= alpha.sum(axis=1, keepdims=True) * own
        return np.column_stack([alpha, level - alpha[:, rows] @ means])

    def error(number: int, fits: Array) -> Array:
        rows = fold == number
        return (fits[:, :-1] @ gram[rows].T + fits[:, -1:] - y[rows]) ** 2 @ p[rows]

    def on_features(fits: Array) -> Array:
        slopes = fits[..., :-1].astype(features.dtype) @ features.T
        return np.concatenate([slopes, fits[..., -1:]], axis=-1)

    spread = p @ (y - np.average(y, weights=p)) ** 2
    r2, penalty, *fits = _validated(fit, error, np.bincount(fold, p) / p.sum(), spread, samples)
    return Validated(r2, penalty, *map(on_features, fits))
