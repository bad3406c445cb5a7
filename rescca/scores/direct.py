"""The direct score: a pair's canonical correlation with all other residues regressed out."""

from collections.abc import Sequence
from contextlib import nullcontext
from itertools import pairwise

import numpy as np

from rescca.kernel import CHEAP_INVERSION, add_products, among_frames
from rescca.scores.inversion import invert_factored, invert_lower
from rescca.scores.pair_solvers import all_pairs, partial_norms, transform_lower
from rescca.scores.sites import SiteScores
from rescca.support import Array, InputError, blas_threads

# ε stays above the rounding error of single-precision moments, unless γ itself is smaller.
SMALLEST_RIDGE = 1e-5

# From this ε upwards, C + εI is conditioned well enough to invert in single precision.
SINGLE_PRECISION_RIDGE = 2e-3


def free_motion(rigid: Sequence[Array]) -> Array:
    """U, shape (D, 6), from each residue's change under the six rigid-body motions.

    Superposition removes those motions, which makes every position predictable from the others.
    Adding UUᵀ puts them back, each with a variance of R, the most that any mode can have.
    """
    return np.linalg.qr(np.concatenate(rigid))[0] * np.sqrt(len(rigid))


def _precision(
    correlation: Array, ridge: float, freed: Array, factor: Array | None, threads: int
) -> Array:
    """(C + UUᵀ + εI)⁻¹, in the place of C."""
    try:
        with blas_threads(threads) if threads > 1 else nullcontext():
            if factor is not None:
                factor = np.hstack([factor, freed], dtype=correlation.dtype)
                return invert_factored(factor, ridge, correlation, threads)
            if freed.size:
                add_products(correlation, freed, 1.0, threads)
            correlation[np.diag_indices_from(correlation)] += ridge
            return invert_lower(correlation)
    except np.linalg.LinAlgError:
        raise InputError(
            None,
            "the residues' features are too nearly collinear for this `direct_regularization`",
            "Raise it, or set it to auto.",
        ) from None


def direct_scores(
    correlation: Array,
    offsets: Array,
    gamma: float,
    threads: int = 1,
    freed: Array | None = None,
    sites: SiteScores | None = None,
    factor: Array | None = None,
) -> Array:
    """Each pair's canonical correlation with all other residues regressed out; (R, R).

    With ε = min(γ, γ²), Ω = (C + εI)⁻¹ and V the inverse of Ω's part for a and b, the score is
    σ_max(Aₐ^(-1/2) Vₐ_b A_b^(-1/2)), Aₐ = Vₐₐ + (1 + γ − ε) I − Cₐₐ. The small ridge ε conditions
    thoroughly, and the large one damps noisy directions. `correlation` may be overwritten.

    `freed` from `free_motion` adds UUᵀ to the matrix that is inverted, and `sites` take their
    scores from Ω. A `factor` F with C = F Fᵀ only makes the inversion cheaper.
    """
    epsilon = min(gamma, max(gamma**2, SMALLEST_RIDGE))
    # Features with f² far below ε take no part in the regression, so they need not be inverted.
    kept = correlation.diagonal() > min(epsilon, 1) / 25
    if len(kept) > CHEAP_INVERSION and kept.mean() < 0.95:
        offsets = np.concatenate([[0], np.cumsum(kept)])[offsets]
        correlation = correlation[np.ix_(kept, kept)]
    else:
        kept[:] = True
    if not len(correlation):
        return np.eye(len(offsets) - 1)
    damping = 1 + gamma - epsilon - correlation.diagonal()
    is_single = epsilon >= SINGLE_PRECISION_RIDGE and len(correlation) > CHEAP_INVERSION
    correlation = correlation.astype(np.float32 if is_single else float, copy=False)
    freed = (np.empty((len(kept), 0)) if freed is None else freed)[kept].astype(correlation.dtype)
    if factor is not None:
        factor = factor[kept] if among_frames(factor.shape[1], len(correlation)) else None
    precision = _precision(correlation, epsilon, freed, factor, threads)
    if sites is not None:
        sites.condition(precision, kept, gamma, epsilon)
    # Change each residue's basis so that Ωₐₐ = I and the damping is diagonal. No score changes.
    transforms, ridge = [], np.empty(len(precision))
    for start, stop in pairwise(offsets):
        root = np.sqrt(damping[start:stop])
        scaled = precision[start:stop, start:stop] * root * root[:, None]
        ridge[start:stop], vectors = np.linalg.eigh(scaled)
        transform = root[:, None] * vectors / np.sqrt(ridge[start:stop])
        transforms.append(transform.astype(precision.dtype))
    transform_lower(precision, offsets, transforms)
    return all_pairs(lambda *rest: partial_norms(precision, ridge, *rest), offsets, threads)
