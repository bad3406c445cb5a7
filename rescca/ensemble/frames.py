"""Cutting frames into blocks of time and groups of replicas, and what their weights are worth."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from rescca.support import Array

GOLDEN = (5**0.5 - 1) / 2


def kish_size(weights: Array | float, squares: float | None = None) -> float:
    """nₖ = (Σ p)² / Σ p², from the weights or from those sums: the equal frames worth as much."""
    return float(np.sum(weights) ** 2 / (squares or np.square(weights).sum()))


def between(edges: Sequence[int] | Array) -> list[range]:
    """The frames from each edge to the next."""
    return [range(a, b) for a, b in pairwise(np.asarray(edges).tolist())]


def weight_of(p: Array, *runs: range) -> float:
    """The sum of the weights `p` in some runs of frames."""
    return float(sum(p[run.start : run.stop].sum() for run in runs))


def cuts(p: Array, frames: range, shares: Sequence[float] | Array, down: bool = False) -> Array:
    """Where these shares of the weight in `frames` have passed, to the nearest frame or `down`."""
    weights = p[frames.start : frames.stop]
    passed = np.cumsum(weights) / (1 + 1e-9) if down else np.cumsum(weights) - weights / 2
    return frames.start + np.searchsorted(passed, np.asarray(shares) * weights.sum())


def equal_blocks(p: Array, frames: range, count: int, down: bool = False) -> list[range]:
    """`count` contiguous ranges of about equal weight, some of which may be empty."""
    return between([frames.start, *cuts(p, frames, np.arange(1, count) / count, down), frames.stop])


def replica_groups(bounds: Array, most: int) -> list[range]:
    """The frames of each replica, or of `most` groups of neighbouring replicas."""
    edges = np.linspace(0, len(bounds) - 1, min(most, len(bounds) - 1) + 1)
    return between(bounds[edges.round().astype(int)])


def replica_of(bounds: Array, frames: Array | Sequence[int]) -> Array:
    """The number, from 0, of the replica that holds each of `frames`."""
    return np.searchsorted(bounds, frames, side="right") - 1


def stretches(bounds: Array, frames: Array) -> Array:
    """The edges, from 0 to their number, between which `frames` stay in one replica."""
    return np.r_[0, np.flatnonzero(np.diff(replica_of(bounds, frames))) + 1, len(frames)]


def by_replica(bounds: Array, frames: range) -> list[range]:
    """Cut a range of frames wherever a replica ends."""
    return between(np.unique(np.clip(bounds, frames.start, frames.stop)))


def spread(count: int, most: int, turn: int = 0) -> Array:
    """Up to `most` rising indices below `count`: one from each of as many equal stretches.

    Its place in the stretch follows the multiples of the golden ratio, from `turn` on. Those keep
    in step with no period, as a stride would with the starts of runs that were joined.
    """
    edges = np.arange((size := min(count, most)) + 1) * count // max(size, 1)
    return edges[:-1] + (np.diff(edges) * ((turn + np.arange(size)) * GOLDEN % 1)).astype(int)
