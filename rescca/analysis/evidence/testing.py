"""From the sums of one pass to the p-values of all pairs of units."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from rescca.analysis.evidence.components import Components, fit_components
from rescca.analysis.evidence.conditioning import choose_partners, residual_squares
from rescca.analysis.evidence.statistic import Null, block_sums, squares
from rescca.analysis.evidence.sums import Sums, accumulate, bin_starts
from rescca.analysis.evidence.timeline import Timeline
from rescca.analysis.scores.canonical import switches
from rescca.arrays import Array
from rescca.config.settings import Analysis
from rescca.ensemble.blocks import replica_of
from rescca.kernel.moments import Stream, chunks_of

# Weights matter to a pair if they move its products by this mean square, in units of V.
REWEIGHTED = 2.0

# A few features describe a go-between imperfectly, so this share of a dependence that passes
# through it may outlive the regression. Only what exceeds it counts as direct.
LEAK = 0.07


class Tests:
    """The tests of one ensemble, whose frames have the `probabilities` and the replica `bounds`.

    The statistic adds the `squares` of the steps and of the levels. A component's weight in the
    first is its share of the unit's strength, and in the second that times the share of its
    variance that outlasts a bin of time.
    """

    def __init__(
        self, sums: Sums, components: Components, probabilities: Array, bounds: Array
    ) -> None:
        self.sums, self.components, self.frames = sums, components, len(probabilities)
        starts = bin_starts(bounds)
        self.bounds = np.searchsorted(starts, bounds)
        self._counts = np.diff(starts, append=self.frames)
        self._weighted = np.ptp(probabilities) > 1e-6 * probabilities.max()
        self.timeline = Timeline(np.add.reduceat(probabilities, starts) * self.frames, self.bounds)

        strength, offsets = components.joined("strength"), components.offsets
        memory, width = components.joined("memory"), int(self._counts.max())
        w = strength / np.repeat(block_sums(strength, offsets), np.diff(offsets))
        lasting = self.levels()[: components.real]
        lasting = np.minimum(
            np.square(self.timeline.centre(lasting, slow=False)) @ self.timeline.p / self.frames, 1
        )
        blocks = components.blocks
        lasting = (
            np.concatenate([lasting[blocks[i]] for i in components.owners])
            if width > 1
            else np.ones_like(w)
        )
        self._w, self._v = w, w * lasting
        self._both = np.empty(0), np.empty(0)
        # A component without memory has the same steps as levels, which thus vary together.
        alike = w * self._v * (1 - memory**2) * np.float32(2 / width) ** 0.5

        self._steps = squares(sums.products, sums.variance, w, components)
        self._products, self._cosines, self._power = self._spectra(slow=True)
        self._levels = self._squares(self._products, self._power)
        self._null = Null(
            self._steps + self._levels, components, [w, self._v], [w**2, self._v**2, alike]
        )

    def levels(self) -> Array:
        """Shape (components of all rows, bins): the weighted mean in each bin of time."""
        return self.sums.levels / self.timeline.p

    def _spectra(self, slow: bool) -> tuple[Array, Array, Array]:
        series = self.timeline.centre(self.levels(), slow)
        cosines, real = self.timeline.cosines(series), self.components.real
        return self.timeline.products(series, real), cosines[:real], self.timeline.power(cosines)

    def _squares(self, products: Array, power: Array) -> Array:
        variance = power[: len(products)] @ power[: self.components.real].T
        return squares(products, variance, self._v, self.components)

    @cached_property
    def dependence(self) -> Array:
        """Shape (units, units). NaN where a unit is rigid, or where two share a residue.

        Weights correct how often each state is visited, and not which jumps happen together. So a
        pair whose coupling they change must pass on its levels alone as well.
        """
        components, real = self.components, self.components.real
        p = self._null.p_values(self._steps + self._levels)
        if self._weighted:
            plain = Timeline(self._counts.astype(float), self.bounds)
            change = (
                plain.products(plain.centre(self.levels()[:real]), real) - self._products[:real]
            )
            total = block_sums(self._v, components.offsets)[: len(p)]
            moved = self._squares(change, self._power) > REWEIGHTED * np.outer(total, total)
            alone = Null(self._levels, components, [self._v], [self._v**2]).p_values(self._levels)
            p = np.where(moved, np.maximum(p, alone), p)
        return np.where(components.overlapping, np.nan, p)

    def with_drift(self) -> Array:
        """`dependence`, had the slow course of each replica been left in the levels."""
        products, _, power = self._spectra(slow=False)
        return self._null.p_values(self._steps + self._squares(products, power))

    def direct(self, scores: Array, dependent: Array) -> Array:
        """The larger of the p-values of a pair and of its residuals; see `choose_partners`."""
        components, real = self.components, self.components.real
        partners = choose_partners(components, scores, dependent, self.frames)

        def power(weights: Array, used: Array) -> Array:
            return self.timeline.power(weights @ self._cosines[used])

        products, variance = self.sums.products[:real], self.sums.variance[:real]
        freed = components.freed * np.sqrt(self.frames)
        stepped = freed / np.sqrt(1 - components.joined("memory")[:real, None] ** 2)
        values = residual_squares(products, stepped, self._w, components, partners, variance)
        values += residual_squares(
            self._products[:real], freed, self._v, components, partners, power
        )
        whole = (self._steps + self._levels)[: len(values)]
        values -= LEAK**2 * np.fmax(whole - self._null.mean[: len(values)], 0)
        self._both = whole, values
        return np.maximum(self.dependence, self._null.p_values(values))

    def directions(self, a: int, b: int) -> tuple[Array, Array]:
        """Weights on the components of two units, along which their levels hold most evidence.

        They are the leading singular vectors of √wᵢ Cᵢⱼ/√Vᵢⱼ √wⱼ, each over its component's noise.
        """
        ours, theirs = self.components.blocks[a], self.components.blocks[b]
        noise = np.sqrt(self._power[ours] @ self._power[theirs].T) + 1e-9
        left, right = np.sqrt(self._v[ours]), np.sqrt(self._v[theirs])
        u, _, vt = np.linalg.svd(left[:, None] * self._products[ours, theirs] / noise * right)
        return u[:, 0] * left / noise.mean(axis=1), vt[0] * right / noise.mean(axis=0)

    def transitions(self, a: int, b: int) -> int:
        """The `switches` along the `directions`, of whichever unit has fewer."""
        blocks = self.components.blocks
        replica = replica_of(self.bounds, np.arange(self.bounds[-1]))
        series = zip((a, b), self.directions(a, b), strict=True)
        return min(
            switches(w @ self.sums.levels[blocks[i]] / self.timeline.p, replica) for i, w in series
        )

    def thinned(self, share: float, rng: np.random.Generator) -> Array:
        """What the last `direct` might have given for a `share` of the frames."""
        normal = rng.standard_normal((2, *self._both[0].shape))
        return self._null.p_values(
            np.minimum(*(self._null.thinned(v, share, normal) for v in self._both))
        )

    def chance(self) -> Array:
        """Shape (units, units): about the largest correlation of two units' components by chance.

        A k × l matrix of noise has a largest singular value near (√k + √l − 1.2)/√(kl) times its
        Frobenius norm. The effective k and l follow from how the variance is spread.
        """
        components, real = self.components, self.components.real
        strength = components.joined("strength")[:real]
        offsets = components.offsets[: len(components.units) + 1]
        series = self.timeline.centre(self.sums.levels[:real] / self.timeline.p, slow=False)
        power = self.timeline.power(self.timeline.cosines(series))
        # What is lost within the bins counts as independent from frame to frame.
        within = np.sqrt(np.sum(self.timeline.p**2 / self._counts) * (1 - 1 / self._counts.mean()))
        power = (
            np.column_stack([power, within * (1 - self._v / self._w)[:real]]) * strength[:, None]
        )
        total = block_sums(power, offsets)
        share = np.linalg.norm(power, axis=1)
        rank = np.sqrt(
            block_sums(share, offsets) ** 2 / np.maximum(block_sums(share**2, offsets), 1e-30)
        ).clip(1)
        return (
            np.sqrt(total @ total.T)
            / self.frames
            * (rank + rank[:, None] - 1.2)
            / np.outer(rank, rank)
        )


def run_tests(
    stream: Stream, settings: Analysis, threads: int, sites: Sequence[Sequence[int]] = ()
) -> Tests:
    """The `Tests` of a stream's residues and of `sites`, from one pass."""
    components = fit_components(stream, sites, settings.shifts, settings.seed, threads)
    sums = accumulate(stream, components, chunks_of(range(stream.dihedrals.n_frames)), threads)
    return Tests(sums, components, stream.probabilities, stream.dihedrals.replica_bounds)
