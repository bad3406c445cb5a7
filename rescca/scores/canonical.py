"""What a pair's coupling consists of: its canonical functions."""

from dataclasses import dataclass

import numpy as np

from rescca.kernel import MOST_STRONG, Basis, Stream, leading_directions, subsample, whitener
from rescca.support import Array

SAMPLE_FRAMES = 8192


@dataclass(frozen=True, eq=False)
class Canonical:
    """The most correlated functions of two residues' angles.

    `first` and `second` map (n, p) angles in degrees to (n, 1) values, with a mean of 0 and a
    variance of 1 over the ensemble.
    """

    first: Basis
    second: Basis


class CanonicalSample:
    """The whitened features of at most `SAMPLE_FRAMES` frames, in time order, computed on demand.

    A residue is given by its index in `Dihedrals.spans`.
    """

    def __init__(self, stream: Stream, seed: int) -> None:
        self._stream = stream
        self.frames, weights = subsample(stream.probabilities, SAMPLE_FRAMES, seed)
        self._weights = (weights / weights.sum()).astype(np.float32)
        self._cache: dict[int, tuple[Array, Array, Array]] = {}

    def _whitened(self, residue: int) -> tuple[Array, Array, Array]:
        """The (d, n) values of the method's F, and the mean and transform that give them."""
        if residue not in self._cache:
            values = self._stream.residue(residue, self.frames)
            mean = values @ self._weights.astype(values.dtype)
            values = values - mean[:, None]
            covariance = (values * self._weights) @ values.T
            transform = whitener(covariance, self._stream.model.regularization)[:, :MOST_STRONG]
            whitened = np.ascontiguousarray(transform.T @ values, np.float32)
            self._cache[residue] = whitened, mean, transform
        return self._cache[residue]

    def functions(self, a: int, b: int) -> Canonical:
        """The canonical functions behind the dependence of residues a and b."""
        cross = self._whitened(a)[0] * self._weights @ self._whitened(b)[0].T
        left, right = leading_directions(cross) if cross.size else map(np.zeros, cross.shape)
        return Canonical(self._function(a, left), self._function(b, right))

    def _function(self, residue: int, direction: Array) -> Basis:
        """A combination of the residue's whitened features, scaled to a variance of 1."""
        values, mean, transform = self._whitened(residue)
        column = transform @ direction / (np.sqrt(self._weights @ (direction @ values) ** 2) or 1)
        return self._stream.model.bases[residue].combined(column[:, None], mean)

    def dependence(self, a: int, b: int, kept: Array) -> float:
        """About the dependence of two residues in those of `frames` that the mask `kept` marks."""
        weights = self._weights * kept / (self._weights @ kept)
        first, second = (self._whitened(i)[0] for i in (a, b))
        cross = (first * weights) @ second.T - np.outer(first @ weights, second @ weights)
        return float(np.linalg.norm(cross, 2)) if cross.size else 0.0
