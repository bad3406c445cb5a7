"""The one scheme of blocks in time, and the variances that are read from it."""

from functools import reduce
from typing import NamedTuple, Self

import numpy as np
from scipy.special import stdtrit

from rescca.ensemble import between, equal_blocks, replica_groups, replica_of
from rescca.support import Array

# Sums are kept for this many blocks. Scores, which cost a solve a block, take half as many.
BLOCKS = 20

# Longer blocks show clearly more variance than shorter ones from this factor on.
CLEARLY = 1.3


class Blocks(NamedTuple):
    """Stretches of about equal weight, each a part of one replica or a group of whole ones.

    Attributes
    ----------
    edges
        Shape (B + 1,): block b holds the frames ``edges[b]:edges[b + 1]``.
    weights, replicas
        Shape (B,): each block's share of the weight, and its first replica.
    """

    edges: Array
    weights: Array
    replicas: Array

    @classmethod
    def of(cls, p: Array, bounds: Array, count: int = BLOCKS) -> Self:
        """About `count` blocks of the frames with the weights `p`, in replicas with `bounds`."""
        starts = []
        for group in replica_groups(bounds, count):
            share = p[group.start : group.stop].sum() / p.sum()
            parts = equal_blocks(p, group, max(round(count * share), 1), down=True)
            starts += [part.start for part in parts if part]
        weights = np.add.reduceat(p, starts) / p.sum()
        return cls(np.append(starts, len(p)), weights, replica_of(bounds, starts))

    @property
    def frames(self) -> list[range]:
        """The frames of each block."""
        return between(self.edges)

    def scatter(self, sums: Array | list[Array]) -> tuple[Array, Array]:
        """Two estimates of the variance of C = Σ C_b, from its (B, ...) `sums`.

        With d_b = C_b − w_b C, in which a true mean cancels, the first is Σ d_b². The second adds
        2 Σ d_b d_(b−1), which holds what outlasts the edge of a block, and is noisier. Each is over
        its share for independent blocks.
        """
        total, w = reduce(np.add, sums), self.weights
        squares, lagged, before = np.zeros((3, *total.shape), total.dtype)
        for own, weight in zip(sums, w.tolist(), strict=True):
            now = own - weight * total
            squares += now * now
            lagged += now * before
            before = now
        share = max(1 - float(w @ w), 1e-9)
        return squares / share, (squares + 2 * lagged) / max(
            share - 2 * float(w[1:] @ w[:-1]), share / 2
        )

    def covariance(self, sums: Array) -> tuple[Array, int]:
        """The (k, k) covariance of the total of (B, k) sums, and its degrees of freedom.

        Four blocks at a time, or whole replicas, take over if they show clearly more.
        """
        centred, count = sums - np.outer(self.weights, sums.sum(axis=0)), len(sums)
        found, freedom = np.zeros((sums.shape[1],) * 2), 1
        firsts = np.unique(self.replicas, return_index=True)[1]
        for starts in sorted(
            [np.arange(count), np.arange(0, count, 4), firsts], key=len, reverse=True
        ):
            own, w = (np.add.reduceat(x, starts) for x in (centred, self.weights))
            scatter = own.T @ own / max(1 - w @ w, 1e-9)
            if len(starts) > 1 and np.trace(scatter) > CLEARLY * np.trace(found):
                found, freedom = scatter, len(starts) - 1
        return found, freedom

    def jackknife(self, left_out: Array) -> Array:
        """The larger of the variances between the blocks and between the replicas that hold them.

        With θ_b in `left_out` (B, ...) the value without block b, that block's influence is
        (1 − w_b)(θ_b − θ̄). K independent parts give K/(K − 1) Σ influence².
        """
        kept = (1 - self.weights).astype(left_out.dtype)
        influence = (kept * (left_out - np.average(left_out, axis=0, weights=kept)).T).T
        grouped = np.add.reduceat(influence, np.unique(self.replicas, return_index=True)[1])
        parts = [u for u in (influence, grouped) if len(u) > 1]
        return np.max([len(u) / (len(u) - 1) * (u**2).sum(axis=0) for u in parts], axis=0)

    def interval(self, scores: Array, left_out: Array) -> tuple[Array, Array, Array]:
        """The se of `scores`, and their 95% limits: ± t(B − 1) · se, within 0 and 1."""
        error = np.sqrt(self.jackknife(left_out), dtype=np.float64)
        margin = stdtrit(len(self.weights) - 1, 0.975) * error
        return error, np.maximum(scores - margin, 0), np.minimum(scores + margin, 1)
