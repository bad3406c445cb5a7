"""The products of the steps, from one pass over all frames. The sums of parts of the frames add."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rescca.kernel import Stream
from rescca.significance.blocks import Blocks
from rescca.significance.clock import block_products, energies
from rescca.significance.components import Components
from rescca.significance.timeline import Timeline, panels, products
from rescca.support import Array, ordered_map, track

# A step counts for no more than this times n^¼ standard deviations, so that no lone jump decides.
CLIP = 1.5


@dataclass(eq=False)
class Sums:
    """For the steps s of the components of all rows and the K real ones, with weights of mean 1.

    Attributes
    ----------
    products, variance
        Shape (rows, K): C = Σ p s s′, and its variance by chance.
    by_block
        Shape (blocks, K, references): C in each block of time.
    energies
        From `clock.energies`.
    """

    products: Array
    variance: Array
    by_block: Array
    energies: Array

    def __iadd__(self, other: "Sums") -> Self:
        for name, array in vars(self).items():
            array += getattr(other, name)
        return self


def steps(levels: Array, memory: Array, bounds: Array, frames: int) -> Array:
    """(xₜ − ρ xₜ₋₁)/√(1 − ρ²) in runs of (rows, n) levels, clipped to suit so many `frames` in all.

    Residues that jump at the same moment have correlated steps, however slow their levels are.
    The `levels` are overwritten.
    """
    means = np.add.reduceat(levels, bounds[:-1], axis=1) / np.diff(bounds).astype(np.float32)
    levels -= means if len(bounds) == 2 else np.repeat(means, np.diff(bounds), axis=1)
    levels[:, 1:] -= memory[:, None] * levels[:, :-1]
    levels[:, bounds[:-1]] = 0
    levels /= np.sqrt(1 - memory**2)[:, None]
    return np.clip(levels, -CLIP * frames**0.25, CLIP * frames**0.25, out=levels)


def accumulate(
    stream: Stream, components: Components, chunks: Sequence[range], threads: int = 1
) -> Sums:
    """The `Sums` of some chunks of frames."""
    replicas, frames = stream.dihedrals.replica_bounds, stream.dihedrals.n_frames
    memory, real = components.joined("memory"), components.real
    edges, references = Blocks.of(stream.probabilities, replicas).edges, components.references

    def run(chunk: range) -> tuple[Array, Array, Array, dict[int, Array]]:
        bounds = np.unique(np.clip(replicas - chunk.start, 0, len(chunk)))
        timeline = Timeline(stream.probabilities[chunk.start : chunk.stop] * frames, bounds)
        series = steps(components.read(stream, chunk), memory, bounds, frames)
        power = timeline.power(timeline.centre(series))
        rooted = timeline.rooted(series)
        parts = block_products(rooted[:real], references, edges - chunk.start)
        return products(rooted, real), power, energies(rooted, timeline.p, components), parts

    total = Sums(
        np.zeros((len(memory), real), np.float32),
        np.zeros((len(memory), real), np.float32),
        np.zeros((len(edges) - 1, real, len(references)), np.float32),
        np.zeros((len(components.owners) + 1, len(components.units) + 1)),
    )
    most = 2**27 // (len(memory) * max(map(len, chunks)) + 1)
    found = ordered_map(run, chunks, threads, max(most // 4, 1))
    for own, power, energy, parts in track(found, "testing", len(chunks)):
        total.products += own
        for rows in panels(len(power)):
            total.variance[rows] += power[rows] @ power[:real].T
        total.energies += energy
        for block, part in parts.items():
            total.by_block[block] += part
    return total
