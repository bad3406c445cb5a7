"""Dependence and direct coupling of all pairs, from the moments."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from rescca.kernel import Model, Moments, shrinkage, whitener
from rescca.scores.direct import direct_scores, free_motion
from rescca.scores.pair_solvers import all_pairs, block_norms, transform_lower
from rescca.scores.sites import SiteScores
from rescca.support import Array, blas_threads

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
    transform_lower(matrix, model.offsets, transforms)
    return matrix, transforms


def feature_shares(moments: Moments, model: Model) -> Array:
    """Shape (D,): f², the diagonal of the `correlation_matrix`, from each residue's own block."""
    own = (np.linalg.eigvalsh(moments.covariance(block, block))[::-1] for block in model.blocks)
    return shrinkage(np.concatenate(list(own)), model.regularization) ** 2


def automatic_ridge(moments: Moments, model: Model) -> float:
    """γ = trace(C)/nₖ."""
    return max(
        float(feature_shares(moments, model).sum() + model.dropped_trace) / moments.kish, 1e-9
    )


def dependence_scores(correlation: Array, offsets: Array, threads: int = 1) -> Array:
    """ρ(a, b) = σ_max(FₐᵀF_b), the first regularized kernel canonical correlation; (R, R)."""
    return all_pairs(lambda *rest: block_norms(correlation, *rest), offsets, threads)


def score_pairs(
    moments: Moments,
    model: Model,
    gamma: float | Literal["auto"] = "auto",
    threads: int = 1,
    sites: Sequence[Sequence[int]] = (),
    overwrite: bool = False,
    factor: Array | None = None,
) -> Scores:
    """Both scores of all pairs, and of `sites`, which list their members' indices.

    With `overwrite`, the moments serve as workspace. Their `Stream.factor` saves time.
    """
    # All products but the inversion are thin, and BLAS's threads would only slow them.
    with blas_threads(1) if threads > 1 else nullcontext():
        wholes = SiteScores(moments, model, sites) if sites else None
        gamma = automatic_ridge(moments, model) if gamma == "auto" else gamma
        correlation, transforms = correlation_matrix(moments, model, overwrite)
        dependence = dependence_scores(correlation, model.offsets, threads)
        freed = None
        if rigid := model.rigid():
            freed = free_motion([t.T @ own for t, own in zip(transforms, rigid, strict=True)])
        if factor is not None:
            whitened = np.empty_like(factor)
            for transform, block in zip(transforms, model.blocks, strict=True):
                whitened[block] = transform.T @ factor[block]
            factor = whitened
        direct = direct_scores(correlation, model.offsets, gamma, threads, freed, wholes, factor)
    scores = Scores(dependence, direct, gamma)
    return replace(scores, sites=wholes.scores) if wholes else scores
