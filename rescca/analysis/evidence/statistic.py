"""The statistic T of a pair, and its p-value among the decoys'.

Each product C of two components is set against its own variance by chance, V. So T has a mean of 1
for any independent pair, and a fast motion with many events counts as much as a slow one with few.
"""

import numpy as np

from rescca.analysis.evidence.components import Components
from rescca.analysis.evidence.significance import pooled_p_values
from rescca.arrays import Array

# The null is pooled in up to this many bands, each of at least so many values.
NULL_BANDS, BAND_VALUES = 4, 4000


def block_sums(values: Array, offsets: Array, axis: int = 0) -> Array:
    """Sums between `offsets` along an axis; 0 for an empty block."""
    filled = np.diff(offsets) > 0
    sums = np.zeros((len(filled), *np.delete(values.shape, axis)), values.dtype)
    if filled.any():
        sums[filled] = np.moveaxis(np.add.reduceat(values, offsets[:-1][filled], axis), axis, 0)
    return np.moveaxis(sums, 0, axis)


def squares(products: Array, variance: Array, w: Array, components: Components) -> Array:
    """Σ wᵢ wⱼ Cᵢⱼ²/Vᵢⱼ, shape (rows, units), from C and V of shape (their components, K)."""
    units = len(components.units)
    rows = components.offsets[: None if len(products) > components.real else units + 1]
    terms = np.square(products)
    terms /= np.maximum(variance, 1e-12)
    terms *= w[: components.real]
    return block_sums(block_sums(terms, rows[: units + 1], 1) * w[: len(terms), None], rows)


class Null:
    """The sums of `squares` between decoys and units, against which real pairs' are judged.

    T is the sum over its mean by chance. With normal products it is about χ²(ν)/ν, whose cube root
    is about normal (Wilson and Hilferty, 1931). The decoys show how far that is from the truth:
    their z-scores are pooled over pairs of residues whose decoys spread alike. A site has a pool
    of its own.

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
            (sums := block_sums(np.array(parts, float).T, components.offsets)) @ sums[:units].T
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
        total, count = (
            np.bincount(owners[units:], x.sum(axis=1), units) + x.sum(axis=0)
            for x in (np.where(known, z, 0) ** 2, known)
        )
        width = (total + 8 * total.sum() / max(count.sum(), 1)) / (count + 8)
        key = np.outer(width[owners], width)
        bands = int(np.clip(known.sum() // BAND_VALUES, 1, NULL_BANDS))
        edges = np.quantile(key[units:][known], np.arange(1, bands) / bands) if bands > 1 else []
        band = np.searchsorted(edges, key)
        self._band = band[:units]
        self._pools = [z[known & (band[units:] == number)] for number in range(bands)]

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
        z = self.z(values[: len(self._band)])
        p = np.full(z.shape, np.nan)
        for band, pool in enumerate(self._pools):
            p[self._band == band] = pooled_p_values(z[self._band == band], pool)
        p[:, list(self._own)] = p[list(self._own)] = 0
        for site, pool in self._own.items():
            p[site] = p[:, site] = np.maximum(p[site], pooled_p_values(z[site], pool))
        return p
