"""The scores of a site as a whole, against every residue outside it and every other site.

A site's kernel is the mean of its members' kernels. What the members do together keeps its size
under that mean, while their separate motions shrink, so a large site gains little by chance.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rescca.kernel import Model, Moments, whitener
from rescca.support import Array

MOST_FEATURES = 256


class _Whole(NamedTuple):
    """F = G[:, rows] · `transform`, or the members' own F · `mixing`; `variance` is its f²."""

    rows: Array
    transform: Array
    mixing: Array
    variance: Array


def _norm(matrix: Array) -> float:
    return min(float(np.linalg.norm(matrix, 2)), 1.0) if matrix.size else 0.0


class SiteScores:
    """`scores`, shape (2, S, R + S), is NaN between wholes that share a residue.

    The dependence is ready at once, and the direct score once `condition` has been called.
    """

    def __init__(self, moments: Moments, model: Model, sites: Sequence[Sequence[int]]) -> None:
        residues, ridge = len(model.bases), model.regularization
        self._members = [{i} for i in range(residues)] + [set(site) for site in sites]
        own = [whitener(moments.covariance(block, block), ridge) for block in model.blocks]
        self._wholes = []
        for members in map(sorted, self._members):
            rows = np.concatenate([np.arange(*model.offsets[i : i + 2]) for i in members])
            covariance = (
                moments.covariance(rows)[:, rows]
                if members[1:]
                else moments.covariance(*[model.blocks[members[0]]] * 2)
            )
            transform = whitener(covariance / len(members), ridge)[:, :MOST_FEATURES] / np.sqrt(
                len(members)
            )
            parts = np.split(transform, np.cumsum([len(own[i]) for i in members])[:-1])
            mixing = np.concatenate(
                [np.linalg.pinv(own[i]) @ part for i, part in zip(members, parts, strict=True)]
            )
            variance = np.sum(transform * (covariance @ transform), axis=0)
            self._wholes.append(_Whole(rows, transform, mixing, variance))
        self.scores = np.full((2, len(sites), len(self._wholes)), np.nan)
        for row, site in enumerate(self._wholes[residues:]):
            cross = site.transform.T @ moments.covariance(site.rows)
            for column in self._apart(residues + row):
                other = self._wholes[column]
                self.scores[:, row, column] = _norm(cross[:, other.rows] @ other.transform), 0

    def _apart(self, index: int) -> list[int]:
        return [
            i for i, members in enumerate(self._members) if members.isdisjoint(self._members[index])
        ]

    def condition(self, precision: Array, kept: Array, gamma: float, epsilon: float) -> None:
        """The formula of `direct_scores`, from the lower triangle of Ω over the `kept` features."""
        place, first = np.cumsum(kept) - 1, len(self._wholes) - self.scores.shape[1]

        def part(a: _Whole, b: _Whole) -> Array:
            rows, columns = place[a.rows[kept[a.rows]], None], place[b.rows[kept[b.rows]]]
            return precision[np.maximum(rows, columns), np.minimum(rows, columns)].astype(float)

        def damping(whole: _Whole, mixing: Array) -> Array:
            return np.diag(1 + gamma - whole.variance) - epsilon * mixing.T @ mixing

        for row, site in enumerate(self._wholes[first:]):
            alone, ours = np.linalg.inv(part(site, site)), site.mixing[kept[site.rows]]
            mixed = ours.T @ alone
            base = mixed @ ours + damping(site, ours)
            inverse = np.linalg.inv(np.linalg.cholesky(base))
            for column in self._apart(first + row):
                other = self._wholes[column]
                cross, theirs = part(site, other), other.mixing[kept[other.rows]]
                left = np.linalg.cholesky(
                    np.linalg.inv(part(other, other) - cross.T @ alone @ cross)
                )
                a: Array = inverse @ mixed @ cross @ left
                b = theirs.T @ left
                # With V_ab = −a bᵀ, Aₐ = I + a aᵀ, and (I + a aᵀ)^(-1/2) a = a (I + aᵀa)^(-1/2).
                a = np.linalg.cholesky(
                    np.eye(len(left))
                    - np.linalg.inv(np.eye(len(left)) + a.T @ a)
                    + 1e-12 * np.eye(len(left))
                )
                b = np.linalg.solve(np.linalg.cholesky(b @ b.T + damping(other, theirs)), b)
                self.scores[1, row, column] = _norm(b @ a)
