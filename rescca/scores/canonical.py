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
            self._cache[residue] = (
                np.ascontiguousarray(transform.T @ values, np.float32),
                mean,
                transform,
            )
        return self._cache[residue]

    def directions(self, a: int, b: int) -> list[Array]:
        """The coefficients, on each residue's features, of canonical functions of variance 1."""
        sides = self._whitened(a), self._whitened(b)
        if not (len(sides[0][0]) and len(sides[1][0])):
            return [np.zeros(len(mean)) for _, mean, _ in sides]
        found = leading_directions(sides[0][0] * self._weights @ sides[1][0].T)
        return [
            transform @ direction / (np.sqrt(self._weights @ (direction @ values) ** 2) or 1)
            for (values, _, transform), direction in zip(sides, found, strict=True)
        ]

    def functions(self, a: int, b: int) -> Canonical:
        """The canonical functions behind the dependence of residues a and b."""
        found = (
            self._stream.model.bases[i].combined(direction[:, None], self._whitened(i)[1])
            for i, direction in zip((a, b), self.directions(a, b), strict=True)
        )
        return Canonical(*found)

    def dependence(self, a: int, b: int, kept: Array) -> float:
        """About the dependence of two residues in those of `frames` that the mask `kept` marks."""
        weights = self._weights * kept / (self._weights @ kept)
        first, second = (self._whitened(i)[0] for i in (a, b))
        cross = (first * weights) @ second.T - np.outer(first @ weights, second @ weights)
        return float(np.linalg.norm(cross, 2)) if cross.size else 0.0
