"""What a pair's coupling consists of: its canonical functions, and how often they switch."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from rescca.arrays import Array
from rescca.ensemble.blocks import replica_of
from rescca.kernel.basis import MOST_STRONG, Basis, subsample, whitener
from rescca.kernel.moments import Stream
from rescca.kernel.von_mises import compiled
from rescca.parallel import parallel_list

SAMPLE_FRAMES = 8192

# The pairs that a thread takes at a time.
BATCH = 64


@dataclass(frozen=True, eq=False)
class Canonical:
    """The most correlated functions of two residues' angles.

    `first` and `second` map (n, p) angles in degrees to (n, 1) values, with a mean of 0 and a
    variance of 1 over the ensemble.
    """

    first: Basis
    second: Basis


@compiled
def switches(values: Array, fresh: Array) -> int:
    """How often a series (n,) passes between its low and its high level.

    The levels are those of the two-state series with the same mean, variance and skewness g:
    (g ± √(g² + 4))/2 in standard units. A passage must reach the far quarter of the gap, so that
    jitter about the midpoint is not counted. `fresh` (n,) numbers the replicas: a change from one
    to the next is no passage.
    """
    mean, second, third = values.mean(), 0.0, 0.0
    for value in values:
        second += (value - mean) ** 2 / len(values)
        third += (value - mean) ** 3 / len(values)
    if second <= 0:
        return 0
    middle, margin = mean + third / second / 2, np.sqrt((third / second) ** 2 + 4 * second) / 4
    count, side, replica = 0, 0, -1
    for i in range(len(values)):
        now = (values[i] > middle + margin) - (values[i] < middle - margin)
        count += (now * side < 0) & (fresh[i] == replica)
        side, replica = (now, fresh[i]) if now else (side, replica)
    return count


@compiled
def _directions(first: Array, second: Array, weights: Array) -> tuple[Array, Array]:
    """The leading singular vectors of Σ p x yᵀ, for x and y of shapes (k, n) and (l, n)."""
    cross = np.dot(first * weights, second.T)
    power = np.dot(cross, cross.T)
    for _ in range(10):
        power /= np.float32(np.trace(power) + 1e-30)
        power = np.dot(power, power)
    left = power[np.diag(power).argmax()]
    return left, np.dot(left, cross)


@compiled
def _transitions(first: Array, second: Array, weights: Array, replica: Array) -> int:
    left, right = _directions(first, second, weights)
    return min(switches(np.dot(left, first), replica), switches(np.dot(right, second), replica))


class CanonicalSample:
    """The whitened features of at most `SAMPLE_FRAMES` frames, in time order, computed on demand.

    A residue is given by its index in `Dihedrals.spans`, and a site by those of its members.
    """

    def __init__(self, stream: Stream, seed: int, threads: int = 1) -> None:
        self._stream, self._threads = stream, threads
        self.frames, weights = subsample(stream.probabilities, SAMPLE_FRAMES, seed)
        self._weights = (weights / weights.sum()).astype(np.float32)
        self._replica = replica_of(stream.dihedrals.replica_bounds, self.frames)
        self._cache: dict[tuple[int, ...], tuple[Array, Array, Array]] = {}

    def _whitened(self, members: tuple[int, ...]) -> tuple[Array, Array, Array]:
        """The (d, n) values of the method's F, and the mean and transform that give them."""
        if members not in self._cache:
            values = np.concatenate([self._stream.residue(i, self.frames) for i in members])
            mean = values @ self._weights.astype(values.dtype)
            values -= mean[:, None]
            covariance = (values * self._weights) @ values.T / len(members)
            transform = whitener(covariance, self._stream.model.regularization)[:, :MOST_STRONG]
            self._cache[members] = (
                np.ascontiguousarray(transform.T @ values, np.float32),
                mean,
                transform,
            )
        return self._cache[members]

    def directions(self, a: int, b: int) -> list[Array]:
        """The coefficients, on each residue's features, of canonical functions of variance 1."""
        sides = self._whitened((a,)), self._whitened((b,))
        if not (len(sides[0][0]) and len(sides[1][0])):
            return [np.zeros(len(mean)) for _, mean, _ in sides]
        found = _directions(sides[0][0], sides[1][0], self._weights)
        return [
            transform @ direction / (np.sqrt(self._weights @ (direction @ values) ** 2) or 1)
            for (values, _, transform), direction in zip(sides, found, strict=True)
        ]

    def functions(self, a: int, b: int) -> Canonical:
        """The canonical functions behind the dependence of residues a and b."""
        found = (
            self._stream.model.bases[i].combined(direction[:, None], self._whitened((i,))[1])
            for i, direction in zip((a, b), self.directions(a, b), strict=True)
        )
        return Canonical(*found)

    def dependence(self, a: int, b: int, kept: Array) -> float:
        """About the dependence of two residues in those of `frames` that the mask `kept` marks."""
        weights = self._weights * kept / (self._weights @ kept)
        first, second = (self._whitened((i,))[0] for i in (a, b))
        cross = (first * weights) @ second.T - np.outer(first @ weights, second @ weights)
        return float(np.linalg.norm(cross, 2)) if cross.size else 0.0

    def transitions(self, pairs: Iterable[Sequence[tuple[int, ...]]]) -> Array:
        """For each pair, the `switches` of whichever canonical function has fewer."""
        pairs = list(pairs)
        parallel_list(self._whitened, {unit for pair in pairs for unit in pair}, self._threads)

        def count(start: int) -> list[int]:
            sides = ([self._whitened(u)[0] for u in pair] for pair in pairs[start : start + BATCH])
            return [
                _transitions(a, b, self._weights, self._replica) if a.size * b.size else 0
                for a, b in sides
            ]

        batches = parallel_list(count, range(0, len(pairs), BATCH), self._threads, "transitions")
        counts = chain.from_iterable(batches)
        return np.fromiter(counts, np.int64)
