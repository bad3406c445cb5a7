"""Weighted sums of the features and their products. They add over frames, so parts merge."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from rescca.ensemble import Dihedrals, between, kish_size, replica_of
from rescca.kernel.features import FeatureMap
from rescca.kernel.model import Model
from rescca.support import Array, blas_threads, ordered_map, parallel_list, track

# Sums within a chunk are in the basis's precision; sums of chunks are in double precision.
CHUNK_FRAMES = 8192

# Threads take a chunk each while the chunks fit in this.
WORKSPACE_BYTES = 2**30

# With more features, threads share each chunk, and there is only one matrix, in single precision.
MANY_FEATURES = 5000

# The features of all frames are kept between passes only if they fit in this.
KEPT_BYTES = 2**29

PANEL = 512

# Up to this many features, an inversion is too cheap to be worth any shortcut.
CHEAP_INVERSION = 1024


def among_frames(frames: float, features: float) -> bool:
    """Whether an inversion is cheaper among the frames, whose features must then be held."""
    return features > max(3 * frames, CHEAP_INVERSION) and 4 * frames * features <= KEPT_BYTES


@dataclass(eq=False)
class Moments:
    """Σ p, Σ p², Σ p g and Σ p g gᵀ over some frames, for features g of shape (D,)."""

    weight: float
    squared_weight: float
    first: Array
    second: Array

    @classmethod
    def zero(cls, features: int, precision: DTypeLike = float) -> Self:
        """The moments of no frames. `precision` counts only with `MANY_FEATURES`."""
        dtype = precision if features > MANY_FEATURES else float
        return cls(0.0, 0.0, np.zeros(features), np.zeros((features, features), dtype))

    @classmethod
    def of(cls, features: Array, p: Array) -> Self:
        """The moments of (D, n) features, which are overwritten, under (n,) weights."""
        # Scaled by the largest, so that tiny probabilities do not underflow in single precision.
        scale = float(p.max()) or 1.0
        weights = np.sqrt(p / scale).astype(features.dtype)
        weights[weights < 1e-12] = 0
        if weights.min() < 1:
            features *= weights
        second = features @ features.T
        second *= scale
        first = (features @ weights).astype(np.float64) * scale
        return cls(float(p.sum()), float(p @ p), first, second)

    @property
    def kish(self) -> float:
        """The Kish size of the frames."""
        return kish_size(self.weight, self.squared_weight)

    @property
    def mean(self) -> Array:
        """Shape (D,)."""
        return self.first / self.weight

    def covariance(self, rows: slice | Array = slice(None), columns: slice = slice(None)) -> Array:
        """The features' covariance under the weights, or a block of it."""
        block = self.second[rows, columns] / self.weight
        block -= np.outer(self.mean[rows], self.mean[columns])
        return block

    def __iadd__(self, other: "Moments") -> Self:
        self.weight += other.weight
        self.squared_weight += other.squared_weight
        self.first += other.first
        self.second += other.second
        return self

    def __sub__(self, other: "Moments") -> "Moments":
        return Moments(
            self.weight - other.weight,
            self.squared_weight - other.squared_weight,
            self.first - other.first,
            self.second - other.second,
        )


def add_products(matrix: Array, factor: Array, scale: float, threads: int) -> None:
    """Add scale · G Gᵀ, for G of shape (D, k), to a (D, D) matrix. Only its lower half is valid.

    OpenBLAS's threaded `syrk` crashes on tens of thousands of rows. A general product does not.
    Each `PANEL` of rows is one thread's work, so the result does not depend on `threads`.
    """

    def add(start: int) -> None:
        stop = start + PANEL
        matrix[start:stop, :stop] += (scale * factor[start:stop]) @ factor[:stop].T

    with blas_threads(1):
        parallel_list(add, reversed(range(0, len(matrix), PANEL)), threads)


def chunks_of(frames: range) -> list[range]:
    """Cut frames into equal chunks: an even number of them, unless they are very few."""
    count = 2 * -(-len(frames) // (2 * CHUNK_FRAMES)) if len(frames) > 2048 else 1
    return list(filter(None, between(np.linspace(frames.start, frames.stop, count + 1, dtype=int))))


def shifted_runs(bounds: Array, frames: range, turn: float) -> list[slice]:
    """Where `frames` come from, once each replica of length m is rotated in time by ⌊turn · m⌋."""
    if turn == 0:
        return [slice(frames.start, frames.stop)]
    first, last = replica_of(bounds, [frames.start, frames.stop - 1])
    runs = []
    for low, high in pairwise(bounds[first : last + 2].tolist()):
        start, stop = max(frames.start, low), min(frames.stop, high)
        source = low + (start - low + int(turn * (high - low))) % (high - low)
        overflow = source + stop - start - high
        runs.append(slice(source, min(source + stop - start, high)))
        if overflow > 0:
            runs.append(slice(low, low + overflow))
    return runs


class Stream:
    """The features of an ensemble's frames, recomputed on demand: they outsize the angles.

    A `wider` stream, whose first features are those of this `model`, lends its tables.
    """

    def __init__(self, dihedrals: Dihedrals, model: Model, wider: "Stream | None" = None) -> None:
        self.dihedrals, self.probabilities, self.model = dihedrals, dihedrals.probabilities, model
        self._maps: list[FeatureMap] = [
            FeatureMap(basis, wider._maps[i] if wider else None)
            for i, basis in enumerate(model.bases)
        ]
        self._size = int(model.offsets[-1])
        self._dtype = model.bases[0].projection.dtype
        self._spans = list(dihedrals.spans.values())
        self._kept: Array | None = None

    def leading(self) -> "Stream":
        """That of the `Model.leading` features."""
        return Stream(self.dihedrals, self.model.leading(), self)

    def keep_features(self, threads: int = 1) -> None:
        """Compute every frame's features once, for many passes, if they fit in `KEPT_BYTES`."""
        frames = self.dihedrals.n_frames
        if self._kept is None and self._size * frames * self._dtype.itemsize <= KEPT_BYTES:
            self._kept = self.read(range(frames), threads)

    def residue(self, index: int, frames: range | Array, turn: float = 0.0) -> Array:
        """Shape (d, frames), read-only: one residue's features, rotated in time by `turn`."""
        bounds, block = self.dihedrals.replica_bounds, self.model.blocks[index]
        runs = shifted_runs(bounds, frames, turn) if isinstance(frames, range) else [frames]
        if self._kept is not None:
            parts = [self._kept[block, run] for run in runs]
            return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
        out = np.empty((block.stop - block.start, len(frames)), dtype=self._dtype)
        degrees = [self.dihedrals.degrees[run, self._spans[index]] for run in runs]
        self._maps[index].fill(np.concatenate(degrees), out)
        return out

    def read(self, frames: range, threads: int = 1) -> Array:
        """Shape (D, frames): the features of all residues."""
        rows = slice(frames.start, frames.stop)
        if self._kept is not None:
            return self._kept[:, rows].copy()
        out = np.empty((self._size, len(frames)), self._dtype)
        degrees = self.dihedrals.values(rows)

        def fill(i: int) -> None:
            self._maps[i].fill(degrees[:, self._spans[i]], out[self.model.blocks[i]])

        parallel_list(fill, range(len(self._maps)), threads)
        return out

    def factor(self, runs: Sequence[range], threads: int = 1) -> Array | None:
        """G, shape (D, n), with G Gᵀ the covariance of some frames; None unless `among_frames`."""
        if not among_frames(sum(map(len, runs)), self._size):
            return None
        p = np.concatenate([self.probabilities[run.start : run.stop] for run in runs])
        p = (p / p.sum()).astype(self._dtype)
        features = np.hstack([self.read(run, threads) for run in runs if run])
        return (features - features @ p[:, None]) * np.sqrt(p)

    def zero(self) -> Moments:
        """The moments of no frames."""
        return Moments.zero(self._size, self._dtype)

    def chunk(self, frames: range) -> Moments:
        """The moments of one chunk."""
        return Moments.of(self.read(frames), self.probabilities[frames.start : frames.stop])

    def moments(self, chunks: Sequence[range], threads: int = 1, quiet: bool = False) -> Moments:
        """The sum of `chunk` over `chunks`. The result does not depend on `threads`."""
        if self._size > MANY_FEATURES:
            return self._in_place(chunks, threads, quiet)
        total = self.zero()
        most = max(2, WORKSPACE_BYTES // (4 * self._size * (self._size + CHUNK_FRAMES) + 1))
        parts = ordered_map(self.chunk, chunks, threads, most)
        for part in parts if quiet else track(parts, "moments", len(chunks)):
            total += part
        return total

    def _in_place(self, chunks: Sequence[range], threads: int, quiet: bool) -> Moments:
        """The same sum in one matrix, as there is no room for a second."""
        total = self.zero()
        scale = float(self.probabilities.max())
        parts = [chunk[i : i + 2048] for chunk in chunks for i in range(0, len(chunk), 2048)]
        for part in parts if quiet else track(parts, "moments", len(parts)):
            p, features = self.probabilities[part.start : part.stop], self.read(part, threads)
            weights = np.sqrt(p / scale).astype(self._dtype)
            features *= weights
            add_products(total.second, features, scale, threads)
            total.first += features @ weights * scale
            total.weight += p.sum()
            total.squared_weight += p @ p
        for block in self.model.blocks:
            corner = total.second[block, block]
            corner[:] = np.tril(corner) + np.tril(corner, -1).T
            total.second[: block.start, block] = total.second[block, : block.start].T
        return total
