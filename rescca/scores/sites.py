"""The scores of a site as a whole, against every residue outside it and every other site.

A site's kernel is the mean of its members' kernels. What the members do together keeps its size
under that mean, while their separate motions shrink, so a large site gains little by chance.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from rescca.kernel import Model, Moments, whitener
from rescca.support import Array

MOST_FEATURES = 256


class _Whole(NamedTuple):
    """F = G[:, rows] · `transform`, or the members' own F · `mixing`; `variance` is its f²."""

    members: set[int]
    rows: Array
    transform: Array
    mixing: Array
    variance: Array


def _whole(members: list[int], moments: Moments, model: Model, own: list[Array]) -> _Whole:
    """The rising `members` taken as one, given each residue's `own` whitener."""
    offsets, count = model.offsets, len(members)
    rows = np.concatenate([np.arange(offsets[i], offsets[i + 1]) for i in members])
    span = slice(offsets[members[0]], offsets[members[-1] + 1])
    covariance = moments.covariance(rows, span)[:, rows - span.start]
    transform = whitener(covariance / count, model.regularization)[:, :MOST_FEATURES] / count**0.5
    parts = np.split(transform, np.cumsum([len(own[i]) for i in members])[:-1])
    mixing = [np.linalg.pinv(own[i]) @ part for i, part in zip(members, parts, strict=True)]
    variance = np.sum(transform * (covariance @ transform), axis=0)
    return _Whole(set(members), rows, transform, np.concatenate(mixing), variance)


def _norm(matrix: Array) -> float:
    return min(float(np.linalg.norm(matrix, 2)), 1.0) if matrix.size else 0.0


def _over_root(matrix: Array, columns: Array) -> Array:
    """L⁻¹ · `columns`, for `matrix` = L Lᵀ."""
    return solve_triangular(np.linalg.cholesky(matrix), columns, lower=True, check_finite=False)


class SiteScores:
    """`scores`, shape (2, S, R + S), is NaN between wholes that share a residue.

    The dependence is ready at once, and the direct score once `condition` has been called.
    """

    def __init__(self, moments: Moments, model: Model, sites: Sequence[Sequence[int]]) -> None:
        own = [whitener(moments.covariance(b, b), model.regularization) for b in model.blocks]
        self._sites = [_whole(sorted(set(site)), moments, model, own) for site in sites]
        self._wholes = [_whole([i], moments, model, own) for i in range(len(own))] + self._sites
        self.scores = np.full((2, len(sites), len(self._wholes)), np.nan)
        for row, site in enumerate(self._sites):
            cross = site.transform.T @ moments.covariance(site.rows)
            for column, other in self._apart(site):
                self.scores[:, row, column] = _norm(cross[:, other.rows] @ other.transform), 0

    def _apart(self, site: _Whole) -> list[tuple[int, _Whole]]:
        return [(i, w) for i, w in enumerate(self._wholes) if w.members.isdisjoint(site.members)]

    def condition(self, precision: Array, kept: Array, gamma: float, epsilon: float) -> None:
        """The formula of `direct_scores`, from the lower triangle of Ω over the `kept` features.

        V is found by blocks, so that a large site a is inverted only once. With the slopes
        B = Ωₐₐ⁻¹ Ωₐ_b: V_bb = (Ω_bb − Ω_bₐ B)⁻¹, Vₐ_b = −B V_bb and Vₐₐ = Ωₐₐ⁻¹ + B V_bb Bᵀ.
        """
        place = np.cumsum(kept) - 1

        def part(a: _Whole, b: _Whole) -> Array:
            rows, columns = place[a.rows[kept[a.rows]], None], place[b.rows[kept[b.rows]]]
            return precision[np.maximum(rows, columns), np.minimum(rows, columns)].astype(float)

        def damped(whole: _Whole, v: Array) -> tuple[Array, Array]:
            """The formula's A for a diagonal block of V, and the mixing that leads to it."""
            mixing = whole.mixing[kept[whole.rows]]
            ridges = np.diag(1 + gamma - whole.variance) - epsilon * mixing.T @ mixing
            return mixing.T @ v @ mixing + ridges, mixing

        for row, site in enumerate(self._sites):
            inverse = np.linalg.inv(part(site, site))
            alone, ours = damped(site, inverse)
            # In this basis the site's A is I + b V_bb bᵀ, with b the slopes.
            ours = _over_root(alone, ours.T)
            for column, other in self._apart(site):
                cross = part(site, other)
                slopes = inverse @ cross
                v = np.linalg.inv(part(other, other) - cross.T @ slopes)
                right, theirs = damped(other, v)
                b = np.array(np.linalg.qr(ours @ slopes, "r"))  # the same bᵀb in fewer rows
                left = np.eye(len(b)) + b @ v @ b.T
                scaled = _over_root(left, b) @ v @ _over_root(right, theirs.T).T
                self.scores[1, row, column] = _norm(scaled)
