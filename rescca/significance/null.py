"""The statistic T of a pair, and its p-value among the decoys'.

Each product C of two components is set against its own variance by chance, V. So T has a mean of 1
for any independent pair, and a fast motion with many events counts as much as a slow one with few.
"""

import numpy as np

from rescca.kernel import compiled
from rescca.significance.components import Components
from rescca.support import Array

# The largest hundredth of a pool, or this many, are too few to count; a fitted tail replaces them.
TAIL_VALUES = 30


@compiled
def squares(
    products: Array, variance: Array, first: int, u: Array, w: Array, row: Array, out: Array
) -> None:
    """Add Σ wᵢ wⱼ Cᵢⱼ²/(Vᵢⱼ (1 + uᵢuⱼ)) to `out`, by the `row` of i and of j.

    C and V have the shape (m, K), for i from `first` on. The decoys, past K, share no clock.
    """
    size, last = products.shape[1], first + len(products) - 1
    terms = np.zeros(size, np.float32)
    for i in range(first, last + 1):
        own, weight = u[i] if i < size else np.float32(0), w[i]
        c, v = products[i - first], variance[i - first]
        for j in range(size):
            noise = v[j] * (np.float32(1) + own * u[j]) + np.float32(1e-12)
            terms[j] += weight * c[j] ** 2 / noise
        if i == last or row[i + 1] != row[i]:
            for j in range(size):
                out[row[i], row[j]] += terms[j] * w[j]
            terms[:] = 0


def pooled_p_values(z: Array, pool: Array) -> Array:
    """P(Z ≥ z) under a pooled null; NaN stays NaN.

    Beyond the start u of the pool's tail, P falls as exp(−(z − u)/β), with β the mean excess over
    u. Without that, the size of the pool would bound the p-value of even the strongest pair.
    """
    pool = np.sort(pool[np.isfinite(pool)])
    p = (1 + len(pool) - np.searchsorted(pool, z - 1e-6)) / (1 + len(pool))
    tail = min(max(TAIL_VALUES, len(pool) // 100), len(pool) // 4)
    if tail >= 3:
        start = pool[-tail - 1]
        scale = max(float(np.mean(pool[-tail:] - start)), 0.25)
        beyond = (1 + tail) / (1 + len(pool)) * np.exp(-np.maximum(z - start, 0) / scale)
        p = np.where(z > start, beyond, p)
    return np.where(np.isnan(z), np.nan, p)


class Null:
    """The sums of `squares` between decoys and units, against which real pairs' are judged.

    T is the sum over its mean by chance. With normal products it is about χ²(ν)/ν, whose cube root
    is about normal (Wilson and Hilferty, 1931). The decoys show how far that is from the truth:
    their z-scores are pooled over all pairs of residues. A site has a pool of its own.

    Parameters
    ----------
    values
        Shape (rows, units).
    weights, spreads
        Arrays over the components. Summed within each unit, their outer products add up to the
        mean of `values` by chance, and to half its variance.
    """

    def __init__(
        self, values: Array, components: Components, weights: list[Array], spreads: list[Array]
    ) -> None:
        units, owners = len(components.units), components.owners
        mean, spread = (
            (sums := np.array([np.bincount(components.row, x, len(owners)) for x in parts])).T
            @ sums[:, :units]
            for parts in (weights, spreads)
        )
        self.mean = np.where(mean > 0, mean, np.nan)
        self._variance = 2 / 9 * spread / self.mean**2
        z, copied, residues = self.z(values)[units:], owners[units:], components.residues
        known = np.isfinite(z) & ~components.overlapping[copied]
        self._own = {
            site: z[known & ((copied == site)[:, None] | (np.arange(units) == site))]
            for site in range(residues, units)
        }
        known[copied >= residues] = known[:, residues:] = False
        self._pool, self._units = z[known], units
        self.median = float(np.median(self._pool)) if known.any() else 0.0

    def z(self, values: Array) -> Array:
        """The z-scores of the first rows of values, or of all."""
        mean, variance = self.mean[: len(values)], self._variance[: len(values)]
        return (np.cbrt(values / mean) - 1 + variance) / np.sqrt(variance)

    def thinned(self, values: Array, share: float, normal: Array) -> Array:
        """What (units, units) `values` might have been in a `share` of the frames.

        There a product, over its deviation, is √share times its value plus √(1 − share) times new
        noise. `normal` holds two standard normal numbers for each value.
        """
        mean, variance = self.mean[: len(values)], self._variance[: len(values)]
        chance = mean * (1 - variance + np.sqrt(variance) * normal[0]) ** 3
        cross = np.sqrt(share * (1 - share) * np.maximum(values, 0) * mean * variance * 18)
        return share * values + (1 - share) * chance + cross * normal[1]

    def p_values(self, values: Array) -> Array:
        """Shape (units, units), for the first rows of `values`. NaN for a rigid unit."""
        z = self.z(values[: self._units])
        p = pooled_p_values(z, self._pool)
        p[:, list(self._own)] = p[list(self._own)] = 0
        for site, pool in self._own.items():
            p[site] = p[:, site] = np.maximum(p[site], pooled_p_values(z[site], pool))
        return p
