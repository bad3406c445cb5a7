"""From the evidence to the p-values of all pairs of units."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import fft

from rescca.ensemble import replica_of
from rescca.kernel import Stream, chunks_of
from rescca.settings import Analysis
from rescca.significance.blocks import Blocks
from rescca.significance.clock import common
from rescca.significance.components import Components, fit_components
from rescca.significance.evidence import Evidence, Levels, Replicas, Steps
from rescca.significance.null import Null
from rescca.significance.residuals import MEDIATED, choose_partners, residual_squares
from rescca.significance.steps import Sums, accumulate
from rescca.significance.timeline import Sample, Timeline, products
from rescca.significance.transitions import FEWEST_TRANSITIONS, SHARED, pair_transitions
from rescca.support import Array, parallel_list

# Weights matter to a pair if they move its products by this mean square, in units of V.
REWEIGHTED = 2.0

# The decoys' z-scores have a median near 0. Above this, shifts leave them coupled.
PERIODIC = 1.5


def statistic(kinds: Sequence[Evidence]) -> Array:
    """The sum over some kinds, shape (rows, units). Positions must pass in two frames."""
    total = np.sum([own.statistic for own in kinds], axis=0)
    if kinds[0].rigid.size:
        quiet = np.sum([own.quiet for own in kinds], axis=0)
        total[: len(quiet)] = np.minimum(total[: len(quiet)], quiet)
    return total


class Tests:
    """The tests of one ensemble. Their statistic adds the steps, the levels and the replicas.

    Steps span two times. Weights and go-betweens act on the state at one time, so neither can be
    taken out of the steps exactly. Where either matters, a pair must also pass without its steps.

    Parameters
    ----------
    sums
        Those of all frames.
    listed
        The place of each replica in the user's list.

    Attributes
    ----------
    witnesses
        Whether the replicas are many and independent, so that their means count as evidence.
    periodic
        Whether the frames repeat in a way that the decoys keep, so that no pair can stand out.
    """

    def __init__(
        self,
        stream: Stream,
        components: Components,
        sums: Sums,
        listed: Sequence[int],
        threads: int = 1,
    ) -> None:
        p, bounds = stream.probabilities, stream.dihedrals.replica_bounds
        self.components, self.frames, self._threads = components, len(p), threads
        self.stream = stream
        self._sample = sample = Sample.of(p, bounds)
        self._timeline = Timeline(sample.p, sample.bounds)
        self._series = np.empty((components.real, len(sample.frames)), np.float32)

        def read(unit: int) -> None:
            self._series[components.blocks[unit]] = components.units[unit].at(stream, sample.frames)

        parallel_list(read, range(len(components.units)), threads)
        self._steps = Steps(components, sums, Blocks.of(p, bounds))
        with fft.set_workers(threads):
            self._levels = Levels(components, self._series, self._timeline, self._steps.carried)
        replicas = Replicas.of(components, self._series, self._timeline, listed)
        self._states: list[Evidence] = [self._levels, *filter(None, [replicas])]
        self.witnesses = replicas is not None
        self._whole = self._residual = statistic([self._steps, *self._states])

        # Steps and levels vary together as far as they are the same: in a component without memory,
        # in the frames that both use, and as far as a clock moves or halts a component.
        w, says = components.shares, [own.weights for own in self._states]
        used = np.full(len(w), len(sample.p) / len(p))
        used[components.real :] = len(sample.p) == len(p)
        fresh = w**2 * (1 - components.joined("memory") ** 2) * np.sqrt(2 * used)
        clocked = np.maximum(self._steps.carried, 1 - 1 / common(self._steps.factors, components))
        carried = w**2 * np.pad(clocked, (0, len(w) - components.real)) * np.sqrt(2)
        spreads = [w**2, fresh, carried, *np.square(says)]
        self._null = Null(self._whole, components, [w, *says], spreads)
        self.periodic = self._null.median > PERIODIC

    @cached_property
    def _without_steps(self) -> Null:
        says = [own.weights for own in self._states]
        return Null(statistic(self._states), self.components, says, list(np.square(says)))

    @cached_property
    def dependence(self) -> Array:
        """Shape (units, units). NaN where a unit is rigid, or where two share a residue."""
        p, sample, real = self._null.p_values(self._whole), self._sample, self.components.real
        if not np.allclose(equal := sample.counts / sample.counts.mean(), sample.p):
            plain = Timeline(equal, sample.bounds)
            change = products(plain.rooted(plain.centre(self._series.copy())), real)
            change -= self._levels.products[:real]
            moved = self._levels.squares(change) > REWEIGHTED
            alone = self._without_steps.p_values(statistic(self._states))
            p = np.where(moved, np.maximum(p, alone), p)
        return np.where(self.components.overlapping, np.nan, p)

    def with_drift(self) -> Array:
        """`dependence`, had the slow course of each replica been left in the levels."""
        levels = Levels(self.components, self._series, self._timeline, self._steps.carried, False)
        return self._null.p_values(statistic([self._steps, levels, *self._states[1:]]))

    def direct(self, dependent: Array, scores: Array | None = None) -> Array:
        """The larger of the p-values of a pair and of its residuals; see `choose_partners`.

        Without direct `scores`, the statistic itself ranks the partners.
        """
        whole, residues = self._whole[: len(dependent)], self.components.residues
        ranking = (whole if scores is None else scores)[:, :residues]
        partners = choose_partners(self.components, ranking, dependent[:, :residues], self.frames)
        kinds = self._steps, *self._states
        steps, *others = (residual_squares(own, partners, self._threads) for own in kinds)
        states = np.sum(others, axis=0)
        self._residual = steps + states
        p = np.maximum(self.dependence, self._null.p_values(self._residual))
        mediated = whole > MEDIATED * self._residual
        return np.where(mediated, np.maximum(p, self._without_steps.p_values(states)), p)

    def transitions(self, pairs: Array) -> Array:
        """For (m, 2) pairs of units, the transitions of the motion that sets the score.

        Where that is slow, and not `SHARED`, those of the motion that holds the evidence count.
        Failing that too, its `joint_quivers` do.
        """
        components, levels, timeline = self.components, self._levels, self._timeline
        replica = replica_of(self._sample.bounds, np.arange(len(timeline.p)))
        say = np.sqrt(components.joined("strength"))
        ones = np.ones((components.real, 1), np.float32)

        def count(pairs: Array, series: Array, plain: bool = False) -> Array:
            """By the `plain` covariance, or else by the levels over their noise."""
            added, power = (timeline.slow_part(series), ones) if plain else (0 * ones, levels.power)
            known = components.offsets, series, levels.products, added, power, say, replica
            found = parallel_list(
                lambda own: pair_transitions(own, *known, self.witnesses, not plain),
                np.array_split(pairs, self._threads),
                self._threads,
            )
            return np.concatenate(found)

        counts, product, _ = count(pairs, self._series, plain=True).T
        few = counts < FEWEST_TRANSITIONS
        faster = count(pairs[few], self._series)
        if components.rigid.size and faster[:, 2].any():
            # Atoms far from the core share the error of its fit, which a fit on all takes out.
            scale = 1 / (np.diff(self._series, 2).std(axis=1, keepdims=True) + 1e-9)
            motions = np.linalg.pinv(components.rigid * scale) @ (self._series * scale)
            refitted = (self._series - components.rigid @ motions).astype(np.float32)
            faster[:, 2] = np.minimum(faster[:, 2], count(pairs[few], refitted)[:, 2])
        own = np.maximum(counts[few], faster[:, 0] * (product[few] < SHARED * len(timeline.p)))
        counts[few] = np.where(own < FEWEST_TRANSITIONS, np.maximum(own, faster[:, 2]), own)
        return counts.astype(int)

    def thinned(self, share: float, rng: np.random.Generator) -> Array:
        """What the last `direct` might have given for a `share` of the frames."""
        units = len(self.components.units)
        normal, both = rng.standard_normal((2, units, units)), (self._whole[:units], self._residual)
        return self._null.p_values(
            np.minimum(*(self._null.thinned(v, share, normal) for v in both))
        )

    def chance(self) -> Array:
        """Shape (units, units): about the largest correlation of two units' components by chance.

        A k × l matrix of noise has a largest singular value near (√k + √l − 1.2)/√(kl) times its
        Frobenius norm. The effective k and l follow from how the variance is spread.
        """
        components, timeline, sample = self.components, self._timeline, self._sample
        real, units = components.real, len(components.units)
        series = timeline.centre(self._series.copy(), slow=False)
        power = timeline.power(series)
        # What is forgotten from one bin to the next, the frames between them average out.
        lasting = (np.vecdot(series[:, 1:], series[:, :-1]) / (len(sample.p) - 1)).clip(0, 1)
        power *= (lasting + (1 - lasting) / np.sqrt(sample.counts.mean()))[:, None]
        power *= components.joined("strength")[:real, None]
        member = components.row[:real] == np.arange(units)[:, None]
        total, share = member @ power, np.linalg.norm(power, axis=1)
        rank = np.sqrt((member @ share) ** 2 / np.maximum(member @ share**2, 1e-30)).clip(1)
        return (
            np.sqrt(total @ total.T)
            / len(sample.p)
            * (rank + rank[:, None] - 1.2)
            / np.outer(rank, rank)
        )


def run_tests(
    stream: Stream,
    listed: Sequence[int],
    settings: Analysis,
    threads: int,
    sites: Sequence[Sequence[int]] = (),
) -> Tests:
    """The `Tests` of a stream's residues and of `sites`, in one call."""
    components = fit_components(stream, sites, settings.shifts, settings.seed, threads)
    sums = accumulate(stream, components, chunks_of(range(stream.dihedrals.n_frames)), threads)
    return Tests(stream, components, sums, listed, threads)
