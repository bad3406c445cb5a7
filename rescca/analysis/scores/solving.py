"""Dependence and direct coupling of all pairs, from the moments."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Literal, Self

import numpy as np

from rescca.analysis.scores.inversion import invert_lower
from rescca.analysis.scores.pair_solvers import block_norms, partial_norms
from rescca.analysis.scores.sites import SiteScores
from rescca.archive import read_archive, write_archive
from rescca.arrays import Array
from rescca.errors import InputError
from rescca.kernel.basis import whitener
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
    """A symmetric (R, R) matrix with a diagonal of 1 for each score, and the γ that was used.

    The last two are those of `positions`, and None where the ensemble has no use for them.
    """

    dependence: Array
    direct: Array
    direct_regularization: float
    sites: Array = field(default_factory=lambda: np.zeros((len(SCORES), 0, 0)))
    carriers: Array | None = None
    cross_correlation: Array | None = None

    def with_sites(self, name: str) -> Array:
        """A score between all residues and then sites. `sites` holds the (S, R + S) last rows."""
        own, rows = getattr(self, name), self.sites[SCORES.index(name)]
        return np.block([[own, rows[:, : len(own)].T], [rows]]) if len(rows) else own

    def condensed(self, pairs: tuple[Array, ...] | None = None) -> Array:
        """Shape (scores, pairs), for the given indices or for all of `np.triu_indices`."""
        pairs = pairs or np.triu_indices(len(self.direct), 1)
        return np.stack([getattr(self, name)[pairs] for name in SCORES])

    def save(self, path: str | Path) -> None:
        """Write an ``.npz`` file."""
        arrays = {name: value for name, value in vars(self).items() if value is not None}
        write_archive(path, {"direct_regularization": arrays.pop("direct_regularization")}, arrays)

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """Read what `save` wrote."""
        facts, arrays = read_archive(path)
        return cls(**facts, **arrays)


def _transform_lower(matrix: Array, offsets: Array, transforms: Sequence[Array]) -> None:
    """Block (a, b) ← Tₐᵀ · block · T_b for b ≤ a, in place. The blocks above are left stale."""
    for (start, stop), transform in zip(pairwise(offsets), transforms, strict=True):
        matrix[start:stop, :stop] = transform.T @ matrix[start:stop, :stop]
    for (start, stop), transform in zip(pairwise(offsets), transforms, strict=True):
        matrix[start:, start:stop] = matrix[start:, start:stop] @ transform


def correlation_matrix(
    moments: Moments, model: Model, overwrite: bool = False
) -> tuple[Array, list[Array]]:
    """C = FᵀF, shape (D, D), centred under the weights, and each residue's `whitener`.

    Only the blocks (a, b ≤ a) are valid.
    """
    matrix = moments.second if overwrite else np.zeros_like(moments.second)
    for block in model.blocks:
        matrix[block, : block.stop] = moments.covariance(block, slice(block.stop))
    transforms = [whitener(matrix[block, block], model.regularization) for block in model.blocks]
    _transform_lower(matrix, model.offsets, transforms)
    return matrix, transforms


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


def free_motion(rigid: Sequence[Array]) -> Array:
    """U, shape (D, 6), from each residue's change under the six rigid-body motions.

    Superposition removes those motions, which makes every position predictable from the others.
    Adding UUᵀ puts them back, each with a variance of R, the most that any mode can have.
    """
    return np.linalg.qr(np.concatenate(rigid))[0] * np.sqrt(len(rigid))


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


def direct_scores(
    correlation: Array,
    offsets: Array,
    gamma: float,
    threads: int = 1,
    freed: Array | None = None,
    sites: SiteScores | None = None,
) -> Array:
    """Each pair's canonical correlation with all other residues regressed out; (R, R).

    With ε = min(γ, γ²), Ω = (C + εI)⁻¹ and V the inverse of Ω's part for a and b, the score is
    σ_max(Aₐ^(-1/2) Vₐ_b A_b^(-1/2)), Aₐ = Vₐₐ + (1 + γ − ε) I − Cₐₐ. The small ridge ε conditions
    thoroughly, and the large one damps noisy directions. `correlation` may be overwritten.

    `freed` from `free_motion` adds UUᵀ to the matrix that is inverted, and `sites` take their
    scores from Ω.
    """
    epsilon = min(gamma, max(gamma**2, SMALLEST_RIDGE))
    # Features with f² far below ε take no part in the regression, so they need not be inverted.
    kept = correlation.diagonal() > min(epsilon, 1) / 25
    if len(kept) > LARGE and kept.mean() < 0.95:
        offsets = np.concatenate([[0], np.cumsum(kept)])[offsets]
        correlation = correlation[np.ix_(kept, kept)]
    else:
        kept[:] = True
    if not len(correlation):
        return np.eye(len(offsets) - 1)
    damping = 1 + gamma - epsilon - correlation.diagonal()
    if epsilon >= SINGLE_PRECISION_RIDGE and len(correlation) > LARGE:
        correlation = correlation.astype(np.float32, copy=False)
    else:
        correlation = correlation.astype(float, copy=False)
    if freed is not None:
        freed = freed[kept].astype(correlation.dtype)
        for start, stop in pairwise(offsets):
            correlation[start:stop, :stop] += freed[start:stop] @ freed[:stop].T
    correlation[np.diag_indices_from(correlation)] += epsilon
    precision = _inverse(correlation, threads)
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
    _transform_lower(precision, offsets, transforms)
    return _all_pairs(lambda *rest: partial_norms(precision, ridge, *rest), offsets, threads)


def solve(
    moments: Moments,
    model: Model,
    gamma: float | Literal["auto"] = "auto",
    threads: int = 1,
    sites: Sequence[Sequence[int]] = (),
    overwrite: bool = False,
) -> Scores:
    """Both scores of all pairs, and of `sites`, which list their members' indices.

    The automatic γ is trace(C)/nₖ. With `overwrite`, the moments serve as workspace.
    """
    # All products but the inversion are thin, and BLAS's threads would only slow them.
    with blas_threads(1) if threads > 1 else nullcontext():
        wholes = SiteScores(moments, model, sites) if sites else None
        correlation, transforms = correlation_matrix(moments, model, overwrite)
        if gamma == "auto":
            gamma = max(float(np.trace(correlation) + model.dropped_trace) / moments.kish, 1e-9)
        dependence = dependence_scores(correlation, model.offsets, threads)
        freed = None
        if rigid := model.rigid():
            freed = free_motion([t.T @ own for t, own in zip(transforms, rigid, strict=True)])
        direct = direct_scores(correlation, model.offsets, gamma, threads, freed, wholes)
    scores = Scores(dependence, direct, gamma)
    return replace(scores, sites=wholes.scores) if wholes else scores
