"""One pass over the frames gives all that the test needs. The sums of parts of the frames add."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from operator import iadd
from pathlib import Path
from typing import Self

import numpy as np

from rescca.analysis.evidence.components import Components
from rescca.analysis.evidence.timeline import Timeline
from rescca.archive import read_archive, write_archive
from rescca.arrays import Array
from rescca.kernel.moments import Stream
from rescca.parallel import ordered_map
from rescca.progress import track

# Levels are averaged into about this many bins of time. Steps keep every frame.
BINS = 16_384

# A step counts for no more than this times n^¼ standard deviations, so that no lone jump decides.
CLIP = 1.5


def bin_starts(bounds: Array) -> Array:
    """The first frame of each bin. No bin spans two replicas."""
    width = -(-int(bounds[-1]) // BINS)
    return np.concatenate([np.arange(a, b, width) for a, b in pairwise(bounds)])


@dataclass(eq=False)
class Sums:
    """For the components x of all rows and the K real ones, with weights p of mean 1.

    Attributes
    ----------
    levels
        Shape (rows, bins): Σ p x in each bin of time.
    products, variance
        Shape (rows, K): Σ p s s′ for the steps sₜ = xₜ − ρ xₜ₋₁, and its variance by chance.
    """

    levels: Array
    products: Array
    variance: Array

    def __iadd__(self, other: "Sums") -> Self:
        for name, array in vars(self).items():
            array += getattr(other, name)
        return self

    def save(self, path: str | Path) -> None:
        """Write an ``.npz`` file."""
        write_archive(path, {}, vars(self))

    @classmethod
    def open(cls, *paths: str | Path) -> Self:
        """The sum of what `save` wrote."""
        return reduce(iadd, (cls(**read_archive(path)[1]) for path in paths))


def steps(levels: Array, memory: Array, bounds: Array, frames: int) -> Array:
    """(xₜ − ρ xₜ₋₁)/√(1 − ρ²) in runs of (rows, n) levels, clipped to suit so many `frames` in all.

    Residues that jump at the same moment have correlated steps, however slow their levels are.
    """
    out = levels.copy()
    means = np.add.reduceat(levels, bounds[:-1], axis=1) / np.diff(bounds).astype(np.float32)
    out -= means if len(bounds) == 2 else np.repeat(means, np.diff(bounds), axis=1)
    out[:, 1:] -= memory[:, None] * out[:, :-1]
    out[:, bounds[:-1]] = 0
    out /= np.sqrt(1 - memory**2)[:, None]
    return np.clip(out, -CLIP * frames**0.25, CLIP * frames**0.25, out=out)


def accumulate(
    stream: Stream, components: Components, chunks: Sequence[range], threads: int = 1
) -> Sums:
    """The `Sums` of some chunks of frames."""
    replicas, frames = stream.dihedrals.replica_bounds, stream.dihedrals.n_frames
    starts, memory, real = bin_starts(replicas), components.joined("memory"), components.real

    def run(chunk: range) -> tuple[slice, Array, Array, Array]:
        bounds = np.unique(np.clip(replicas - chunk.start, 0, len(chunk)))
        timeline = Timeline(stream.probabilities[chunk.start : chunk.stop] * frames, bounds)
        series = components.read(stream, chunk)
        first, last = np.searchsorted(starts, [chunk.start, chunk.stop - 1], side="right")
        edges = np.maximum(starts[first - 1 : last] - chunk.start, 0)
        levels = series * timeline.p
        if len(edges) < len(chunk):
            levels = np.add.reduceat(levels, edges, axis=1)
        series = timeline.centre(steps(series, memory, bounds, frames))
        power = timeline.power(timeline.cosines(series))
        return slice(first - 1, last), levels, timeline.products(series, real), power

    shapes = (len(memory), len(starts)), (len(memory), real), (len(memory), real)
    total = Sums(*(np.zeros(shape, np.float32) for shape in shapes))
    most = 2**27 // (len(memory) * max(map(len, chunks)) + 1)
    parts = ordered_map(run, chunks, threads, max(most // 4, 1))
    for bins, levels, products, power in track(parts, "testing", len(chunks)):
        total.levels[:, bins] += levels
        total.products += products
        total.variance += power @ power[:real].T
    return total
