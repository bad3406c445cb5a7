"""What a pair's coupling consists of: its canonical functions, and how often they switch."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from rescca.analysis.scores.solving import whitener
from rescca.arrays import Array
from rescca.ensemble.blocks import (
    replica_of,
)
from rescca.ensemble.dihedrals import Dihedrals
from rescca.kernel.basis import Basis, subsample
from rescca.kernel.features import FeatureMap
from rescca.kernel.model import Model
from rescca.kernel.moments import Moments

SAMPLE_FRAMES = 8192


@dataclass(frozen=True, eq=False)
class Canonical:
    """The most correlated functions of two residues' angles.

    `first` and `second` map (n, p) angles in degrees to (n, 1) values, with a mean of 0 and a
    variance of 1 over the ensemble.
    """

    first: Basis
    second: Basis


def switches(values: Array, fresh: Array) -> int:
    """How often a series (n,) passes between its low and its high level.

    The levels are those of the two-state series with the same mean, variance and skewness g:
    (g ± √(g² + 4))/2 in standard units. A passage must reach the far quarter of the gap, so that
    jitter about the midpoint is not counted. `fresh` (n,) numbers the replicas: a change from one
    to the next is no passage.
    """
    spread = values.std()
    if spread == 0:
        return 0
    z = (values - values.mean()) / spread
    skew = float(np.mean(z * z * z))
    distance = z - skew / 2
    settled = np.abs(distance) > np.sqrt(skew**2 + 4) / 4
    high, replica = distance[settled] > 0, fresh[settled]
    return int(np.sum((high[1:] != high[:-1]) & (replica[1:] == replica[:-1])))


class CanonicalSample:
    """The whitened features of at most `SAMPLE_FRAMES` frames, in time order, computed on demand.

    Residues are given by their index in `Dihedrals.spans`.
    """

    def __init__(self, dihedrals: Dihedrals, probabilities: Array, model: Model, seed: int) -> None:
        self._model, self._spans = model, list(dihedrals.spans.values())
        frames, weights = subsample(probabilities, SAMPLE_FRAMES, seed)
        self._weights = (weights / weights.sum()).astype(np.float32)
        self._degrees = dihedrals.degrees[frames, :]
        self._replica = replica_of(dihedrals.replica_bounds, frames)
        self._cache: dict[int, tuple[Array, Basis]] = {}

    def _whitened(self, residue: int) -> tuple[Array, Basis]:
        """The (d, n) values of the method's F, and the basis that gives them."""
        if residue not in self._cache:
            basis = self._model.bases[residue]
            values = np.empty((basis.size, len(self._weights)), dtype=basis.projection.dtype)
            FeatureMap(basis).fill(self._degrees[:, self._spans[residue]], values)
            moments = Moments.of(values.copy(), self._weights)
            mean = moments.mean.astype(values.dtype)
            values -= mean[:, None]
            transform = whitener(moments.covariance(), self._model.regularization)
            projection, mean = basis.projection @ transform, (basis.mean + mean) @ transform
            self._cache[residue] = (
                transform.T @ values,
                replace(basis, projection=projection, mean=mean),
            )
        return self._cache[residue]

    def _directions(self, a: int, b: int) -> tuple[Array, Array]:
        first, second = self._whitened(a)[0], self._whitened(b)[0]
        if not (len(first) and len(second)):
            return np.zeros(len(first)), np.zeros(len(second))
        left, _, right = np.linalg.svd((first * self._weights) @ second.T, full_matrices=False)
        return left[:, 0], right[0]

    def functions(self, a: int, b: int) -> Canonical:
        """The canonical functions behind the dependence of residues a and b."""
        found = []
        for residue, direction in zip((a, b), self._directions(a, b), strict=True):
            values, basis = self._whitened(residue)
            column = direction[:, None] / (np.sqrt(self._weights @ (direction @ values) ** 2) or 1)
            found.append(
                replace(basis, projection=basis.projection @ column, mean=basis.mean @ column)
            )
        return Canonical(*found)

    def transitions(self, pairs: Iterable[tuple[int, int]]) -> Array:
        """For each pair, the `switches` of whichever canonical function has fewer."""
        counts = [
            min(
                switches(direction @ self._whitened(residue)[0], self._replica)
                for residue, direction in zip(pair, self._directions(*pair), strict=True)
            )
            for pair in pairs
        ]
        return np.array(counts, dtype=np.int64)
