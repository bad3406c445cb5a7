"""Dependence and direct coupling of all pairs, from the moments."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Literal, Self

import numpy as np

from rescca.analysis.scores.inversion import invert_lower
from rescca.analysis.scores.pair_solvers import block_norms, partial_norms
from rescca.archive import read_archive, write_archive
from rescca.arrays import Array
from rescca.errors import InputError
from rescca.kernel.model import Model
from rescca.kernel.moments import Moments
from rescca.parallel import blas_threads, parallel_list

# ε stays above the rounding error of single-precision moments, unless γ itself is smaller.
SMALLEST_RIDGE = 1e-5

# Up to this many features, the inversion is too cheap to be worth any approximation.
LARGE = 1024

# From this ε upwards, C + εI is conditioned well enough to invert in single precision.
SINGLE_PRECISION_RIDGE = 2e-3

# The matrices of `Scores`, in the order in which arrays stack them.
SCORES = ("dependence", "direct")


@dataclass(frozen=True, eq=False)
class Scores:
    """A symmetric (R, R) matrix with a diagonal of 1 for each score, and the γ that was used."""

    dependence: Array
    direct: Array
    direct_regularization: float

    def condensed(self, pairs: tuple[Array, ...] | None = None) -> Array:
        """Shape (scores, pairs), for the given indices or for all of `np.triu_indices`."""
        pairs = pairs or np.triu_indices(len(self.direct), 1)
        return np.stack([getattr(self, name)[pairs] for name in SCORES])

    def save(self, path: str | Path) -> None:
        """Write an ``.npz`` file."""
        facts = {"direct_regularization": self.direct_regularization}
        write_archive(path, facts, {name: getattr(self, name) for name in SCORES})

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """Read what `save` wrote."""
        facts, arrays = read_archive(path)
        return cls(**facts, **arrays)


def whitener(covariance: Array, regularization: float) -> Array:
    """T = U diag(√(s / (s² + λ))), for one residue's feature covariance U diag(s) Uᵀ, s falling.

    The features G T are the method's F: their covariance is diag(f²), with f = s / √(s² + λ).
    """
    eigenvalues, vectors = np.linalg.eigh(covariance)
    s = np.maximum(eigenvalues[::-1], 0)
    return vectors[:, ::-1] * np.sqrt(s / (s**2 + regularization))


def _transform_lower(matrix: Array, offsets: Array, transforms: Sequence[Array]) -> None:
    """Block (a, b) ← Tₐᵀ · block · T_b for b ≤ a, in place. The blocks above are left stale."""
    for (start, stop), transform in zip(pairwise(offsets), transforms, strict=True):
        matrix[start:stop, :stop] = transform.T @ matrix[start:stop, :stop]
    for (start, stop), transform in zip(pairwise(offsets), transforms, strict=True):
        matrix[start:, start:stop] = matrix[start:, start:stop] @ transform


def correlation_matrix(moments: Moments, model: Model) -> Array:
    """C = FᵀF, shape (D, D), centred under the weights. Only blocks (a, b ≤ a) are valid."""
    matrix = np.zeros_like(moments.second)
    for block in model.blocks:
        matrix[block, : block.stop] = moments.covariance(block, slice(block.stop))
    transforms = [whitener(matrix[block, block], model.regularization) for block in model.blocks]
    _transform_lower(matrix, model.offsets, transforms)
    return matrix


def _all_pairs(solver: Callable[..., None], offsets: Array, threads: int) -> Array:
    """The symmetric (R, R) matrix of a solver from `pair_solvers`, with a diagonal of 1."""
    count = len(offsets) - 1
    out = np.zeros((count, count))
    width = max(3, int(np.diff(offsets).max()))

    def solve_rows(first: int) -> None:
        solver(offsets, np.arange(first, count, threads), np.zeros((6, width, width)), out)

    parallel_list(solve_rows, range(threads), threads)
    return np.minimum(out + out.T + np.eye(count), 1)


def dependence_scores(correlation: Array, offsets: Array, threads: int = 1) -> Array:
    """ρ(a, b) = σ_max(FₐᵀF_b), the first regularized kernel canonical correlation; (R, R)."""
    return _all_pairs(lambda *rest: block_norms(correlation, *rest), offsets, threads)


def _inverse(matrix: Array, threads: int) -> Array:
    try:
        with blas_threads(threads) if threads > 1 else nullcontext():
            return invert_lower(matrix)
    except np.linalg.LinAlgError:
        raise InputError(
            None,
            "the residues' features are too nearly collinear for this `direct_regularization`",
            "Raise it, or set it to auto.",
        ) from None


def direct_scores(correlation: Array, offsets: Array, gamma: float, threads: int = 1) -> Array:
    """Each pair's canonical correlation with all other residues regressed out; (R, R).

    With ε = min(γ, γ²), Ω = (C + εI)⁻¹ and V the inverse of Ω's part for a and b, the score is
    σ_max(Aₐ^(-1/2) Vₐ_b A_b^(-1/2)), Aₐ = Vₐₐ + (1 + γ − ε) I − Cₐₐ. The small ridge ε conditions
    thoroughly, and the large one damps noisy directions. `correlation` may be overwritten.
    """
    epsilon = min(gamma, max(gamma**2, SMALLEST_RIDGE))
    # Features with f² far below ε take no part in the regression, so they need not be inverted.
    kept = correlation.diagonal() > min(epsilon, 1) / 25
    if len(kept) > LARGE and kept.mean() < 0.95:
        offsets = np.concatenate([[0], np.cumsum(kept)])[offsets]
        correlation = correlation[np.ix_(kept, kept)]
    if not len(correlation):
        return np.eye(len(offsets) - 1)
    damping = 1 + gamma - epsilon - correlation.diagonal()
    if epsilon >= SINGLE_PRECISION_RIDGE and len(correlation) > LARGE:
        correlation = correlation.astype(np.float32)
    correlation[np.diag_indices_from(correlation)] += epsilon
    precision = _inverse(correlation, threads)
    # Change each residue's basis so that Ωₐₐ = I and the damping is diagonal. No score changes.
    transforms, ridge = [], np.empty(len(precision))
    for start, stop in pairwise(offsets):
        root = np.sqrt(damping[start:stop])
        scaled = precision[start:stop, start:stop] * root * root[:, None]
        ridge[start:stop], vectors = np.linalg.eigh(scaled)
        transform = root[:, None] * vectors / np.sqrt(ridge[start:stop])
        transforms.append(transform.astype(precision.dtype))
    _transform_lower(precision, offsets, transforms)
    return _all_pairs(lambda *rest: partial_norms(precision, ridge, *rest), offsets, threads)


def solve(
    moments: Moments, model: Model, gamma: float | Literal["auto"] = "auto", threads: int = 1
) -> Scores:
    """Both scores of all pairs. The automatic γ is trace(C)/nₖ."""
    # All products but the inversion are thin, and BLAS's threads would only slow them.
    with blas_threads(1) if threads > 1 else nullcontext():
        correlation = correlation_matrix(moments, model)
        if gamma == "auto":
            gamma = max(float(np.trace(correlation) + model.dropped_trace) / moments.kish, 1e-9)
        dependence = dependence_scores(correlation, model.offsets, threads)
        direct = direct_scores(correlation, model.offsets, gamma, threads)
    return Scores(dependence, direct, gamma)
