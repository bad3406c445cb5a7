"""The three kinds of evidence of a coupling: steps, levels and the means of replicas."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np

from rescca.significance import clock
from rescca.significance.blocks import Blocks
from rescca.significance.components import Components
from rescca.significance.null import squares
from rescca.significance.steps import Sums
from rescca.significance.superposition import quietest
from rescca.significance.timeline import Spectra, Timeline, panels, products
from rescca.support import Array

# The means of N replicas give at most C²/V = N − 1, so fewer than this would only add noise.
FEWEST_WITNESSES = 12


class Evidence:
    """Products of one kind, between the components of all rows and the K real ones.

    Attributes
    ----------
    products, variance
        Shape (rows, K): C, and its variance V between independent processes.
    weights
        Shape (rows,): each component's say in the statistic.
    factors, coincidence
        From `clock.clock_factors` and `clock.coincidence`.
    rigid
        `Components.rigid` on the scale of these products.
    """

    def __init__(
        self, components: Components, c: Array, v: Array | Spectra, weights: Array
    ) -> None:
        self.components, self.products, self.variance, self.weights = components, c, v, weights
        self.factors, self.rigid = np.zeros(components.real, np.float32), components.rigid
        self.coincidence = np.ones((len(components.owners), 1), np.float32)

    def _ratios(self, *variances: Array) -> list[Array]:
        """C², and then each of some (K, references) `variances`, over V."""
        kept = slice(self.components.real), self.components.references
        chance = self.variance[kept] + np.float32(1e-12)
        return [own / chance for own in (np.square(self.products[kept]), *variances)]

    def _fit_clock(self, own: Sequence[Array], carried: Array | None = None) -> Array:
        """Set the `factors` from the products' `own` variances. Finds or returns the `carried`."""
        components, (whole, *ratios) = self.components, self._ratios(*own)
        used = clock.uncoupled(whole, ratios[0], components)
        self.factors = clock.capped(clock.clock_factors(ratios, used, components), used, components)
        carried = clock.carried(self.factors, components) if carried is None else carried
        if carried.any():
            apart = components.by_component(~components.overlapping)
            self.factors[carried] = clock.clock_factors([whole], apart, components)[carried]
        return carried

    def squares(self, products: Array, variance: Array | Spectra | None = None) -> Array:
        """The statistic of the first rows or of all, shape (those, units), for some products."""
        components, units = self.components, len(self.components.units)
        out = np.zeros((len(components.owners) if products is self.products else units, units))
        variance = self.variance if variance is None else variance
        known = self.factors, self.weights, components.row, out
        for rows in panels(len(products)):
            squares(products[rows], variance[rows, : components.real], rows.start, *known)
        return out / self.coincidence[: len(out)]

    @cached_property
    def statistic(self) -> Array:
        """Shape (rows, units)."""
        return self.squares(self.products)

    @cached_property
    def quiet(self) -> Array:
        """Shape (units, units): the statistic in the `quietest` frame."""
        real = self.components.real
        c, v = self.products[:real], self.variance[:real, self.components.references]
        return self.squares(quietest(c, v, self.rigid, self.components))


class Steps(Evidence):
    """Which residues jump together, from the `sums` of all frames, which are used up."""

    def __init__(self, components: Components, sums: Sums, blocks: Blocks) -> None:
        super().__init__(components, sums.products, sums.variance, components.shares)
        self.carried = self._fit_clock(blocks.scatter(sums.by_block))
        del sums.by_block
        self.coincidence = clock.coincidence(sums.energies, self.factors, components)
        self.rigid = self.rigid / np.sqrt(
            1 - components.joined("memory")[: components.real, None] ** 2
        )


class Levels(Evidence):
    """Which states occur together within a replica, from the (K, n) `series` of a `Sample`.

    Each replica's `slow` course is taken out, or else only its mean; then there are no decoys.
    """

    def __init__(
        self,
        components: Components,
        series: Array,
        timeline: Timeline,
        carried: Array,
        slow: bool = True,
    ) -> None:
        self.timeline, self.blocks = timeline, Blocks.of(timeline.p, timeline.bounds)
        self._given, self._slow = series, slow
        series = components.with_decoys(series, timeline.bounds) if slow else series.copy()
        series = timeline.centre(series, slow)
        self.power, real = timeline.power(series), components.real
        rooted = timeline.rooted(series)
        super().__init__(components, products(rooted, real), Spectra(self.power), components.shares)
        self._fit_clock(self.own(rooted[:real], components.references), carried)

    def cosines(self) -> Array:
        """Shape (K, n): the `Timeline.cosines` of the levels."""
        found, timeline = self._given.copy(), self.timeline
        for rows in panels(len(found)):
            found[rows] = timeline.cosines(timeline.centre(found[rows], self._slow))
        return found

    def rooted(self, rows: Array, weights: Array) -> Array:
        """The `Timeline.rooted` levels of some combinations of components."""
        return self.timeline.rooted(self.timeline.centre(weights @ self._given[rows], self._slow))

    def own(self, rooted: Array, columns: Array | slice) -> tuple[Array, Array]:
        """The `Blocks.scatter` of the products of some series with a few of them."""
        parts = clock.block_products(rooted, columns, self.blocks.edges)
        return self.blocks.scatter(list(parts.values()))


class Replicas(Evidence):
    """Which states occur in the same replicas. A component counts by its variance between them.

    Kinship between the replicas inflates all slow pairs alike, as a clock does.
    """

    def __init__(self, components: Components, means: Array, p: Array) -> None:
        # The replicas are sorted by their content, so they are dealt anew before they are rotated.
        order, real = np.random.default_rng(0).permutation(len(p)), components.real
        series, p = components.with_decoys(means[:, order], np.array([0, len(p)])), p[order]
        series -= series @ p[:, None]
        spread = np.square(series) @ p
        v = Spectra(spread[:, None] * np.sqrt(p @ p / (1 - p @ p + 1e-9)))
        weights = components.shares * np.minimum(spread, 1)
        super().__init__(components, products(series * np.sqrt(p), real), v, weights)
        self._fit_clock(
            [np.square(self.products[:real, components.references])], np.zeros(real, bool)
        )

    @classmethod
    def of(
        cls, components: Components, series: Array, timeline: Timeline, listed: Sequence[int]
    ) -> Self | None:
        """From the (K, n) `series` of a `Sample`; None unless replicas are many and independent.

        Replicas whose means show memory in the order in which they were `listed`, at three standard
        errors, are parts of one run or families from a few starts.
        """
        if len(listed) < FEWEST_WITNESSES:
            return None
        starts, w = timeline.bounds[:-1], components.shares[: len(series)]
        p = np.add.reduceat(timeline.p, starts)
        means, p = np.add.reduceat(series * timeline.p, starts, axis=1) / p, p / p.sum()
        means -= means @ p[:, None]
        ordered = (means * np.sqrt(p))[:, np.argsort(listed)]
        serial = w @ np.sum(ordered[:, 1:] * ordered[:, :-1], axis=1)
        noise = np.linalg.norm(w * np.square(ordered).sum(axis=1)) / np.sqrt(len(p))
        return cls(components, means, p) if serial <= 3 * noise else None
