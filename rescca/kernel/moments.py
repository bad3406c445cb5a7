"""Weighted sums of the features and their products. They add over frames, so parts merge."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from operator import iadd
from pathlib import Path
from typing import Self

import numpy as np

from rescca.archive import read_archive, write_archive
from rescca.arrays import Array
from rescca.ensemble.blocks import (
    between,
    kish_size,
    replica_of,
)
from rescca.ensemble.dihedrals import Dihedrals
from rescca.kernel.features import FeatureMap
from rescca.kernel.model import Model
from rescca.parallel import ordered_map, parallel_list
from rescca.progress import track

# Sums within a chunk are in the basis's precision; sums of chunks are in double precision.
CHUNK_FRAMES = 8192

# Above this, threads share one chunk and do not take one each.
WORKSPACE_BYTES = 2**30

# The features of all frames are kept between passes only if they fit in this.
KEPT_BYTES = 2**28


@dataclass(eq=False)
class Moments:
    """Σ p, Σ p², Σ p g and Σ p g gᵀ over some frames, for features g of shape (D,)."""

    weight: float
    squared_weight: float
    first: Array
    second: Array

    @classmethod
    def zero(cls, features: int) -> Self:
        """The moments of no frames."""
        return cls(0.0, 0.0, np.zeros(features), np.zeros((features, features)))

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

    def covariance(self, rows: slice = slice(None), columns: slice = slice(None)) -> Array:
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

    def save(self, path: str | Path) -> None:
        """Write an ``.npz`` file."""
        facts = {"weight": self.weight, "squared_weight": self.squared_weight}
        write_archive(path, facts, {"first": self.first, "second": self.second})

    @classmethod
    def open(cls, *paths: str | Path) -> Self:
        """The sum of the moments in files that `save` wrote."""
        parts = (cls(**facts, **arrays) for facts, arrays in map(read_archive, paths))
        return reduce(iadd, parts)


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
    """The features of an ensemble's frames, recomputed on demand: they outsize the angles."""

    def __init__(
        self, dihedrals: Dihedrals, probabilities: Array, model: Model, threads: int = 1
    ) -> None:
        self.dihedrals, self.probabilities, self.model = dihedrals, probabilities, model
        self._maps = parallel_list(FeatureMap, model.bases, threads)
        self._size = int(model.offsets[-1])
        self._dtype = model.bases[0].projection.dtype
        self._spans = list(dihedrals.spans.values())
        self._kept: Array | None = None

    def keep_features(self, threads: int = 1) -> None:
        """Compute every frame's features once, for many passes, if they fit in `KEPT_BYTES`."""
        frames = self.dihedrals.n_frames
        if self._kept is not None or self._size * frames * self._dtype.itemsize > KEPT_BYTES:
            return
        kept = np.empty((self._size, frames), dtype=self._dtype)

        def fill(index: int) -> None:
            degrees = self.dihedrals.degrees[0:frames, self._spans[index]]
            self._maps[index].fill(degrees, kept[self.model.blocks[index]])

        parallel_list(fill, range(len(self._maps)), threads)
        self._kept = kept

    def features(self, angles: Iterable[Array], frames: int) -> Array:
        """Shape (D, frames), from each residue's (frames, p) angles in degrees."""
        out = np.empty((self._size, frames), dtype=self._dtype)
        for feature_map, block, degrees in zip(self._maps, self.model.blocks, angles, strict=True):
            feature_map.fill(degrees, out[block])
        return out

    def read(self, frames: range, turns: Array | None = None) -> Array:
        """Shape (D, frames): the features, with each residue rotated in time by `turns` (R,)."""
        turns = np.zeros(len(self._spans)) if turns is None else turns
        bounds, degrees = self.dihedrals.replica_bounds, self.dihedrals.degrees
        sources = [shifted_runs(bounds, frames, turn) for turn in turns]
        if self._kept is None:
            angles = (
                np.concatenate([degrees[run, span] for run in runs])
                for span, runs in zip(self._spans, sources, strict=True)
            )
            return self.features(angles, len(frames))
        out = np.empty((self._size, len(frames)), dtype=self._dtype)
        for block, runs in zip(self.model.blocks, sources, strict=True):
            np.concatenate([self._kept[block, run] for run in runs], axis=1, out=out[block])
        return out

    def chunk(self, frames: range, turns: Array | None = None) -> Moments:
        """The moments of one chunk. `turns` (R,) shifts each residue; the weights stay put."""
        return Moments.of(self.read(frames, turns), self.probabilities[frames.start : frames.stop])

    def moments(
        self,
        chunks: Sequence[range],
        turns: Array | None = None,
        threads: int = 1,
        quiet: bool = False,
    ) -> Moments:
        """The sum of `chunk` over `chunks`. The result does not depend on `threads`."""
        total = Moments.zero(self._size)
        most = max(2, WORKSPACE_BYTES // (4 * self._size * (self._size + CHUNK_FRAMES) + 1))
        parts = ordered_map(lambda frames: self.chunk(frames, turns), chunks, threads, most)
        for part in parts if quiet else track(parts, "moments", len(chunks)):
            total += part
        return total
