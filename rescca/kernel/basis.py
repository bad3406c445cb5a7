"""A few functions per residue that span the leading eigenfunctions of its kernel."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag, solve_triangular

from rescca.kernel.landmarks import pivoted_cholesky
from rescca.kernel.linear import Linear
from rescca.kernel.von_mises import Kernel, centred_gram, compiled
from rescca.support import Array, jit

# Eigenfunctions are kept above the first of these shrinkage factors f, and never below the second.
CUTOFF = 0.2
FAINTEST = 0.01

# Up to this many features in all cost so little that faint ones are kept as well.
FREE_FEATURES = 512

# Tests of significance weigh eigenfunctions at this λ, and use those within a factor of the first.
TEST_LAMBDA, STRONG, MOST_STRONG = 1e-2, 0.35, 64

# Below this λ, the directions that count are lost in single-precision rounding.
SINGLE_PRECISION_LAMBDA = 1e-4


@dataclass(frozen=True, eq=False)
class Basis:
    """Features g(x) = [k(x, landmarks), linear(x)] · projection − mean.

    They are orthonormal in the kernel's space. The first p variables of x are angles, which
    `kernel` compares. Any others go through `linear`, whose q features come first and are never
    dropped.

    Attributes
    ----------
    landmarks
        Shape (m, p), in degrees.
    projection
        Shape (m + q, d). Its precision is that of all later work on the features.
    mean
        Shape (d,). Near the features' mean; it only keeps their sums well conditioned.
    spectrum
        The falling shrinkage factors f of all eigenfunctions; the first d are the features'.
    """

    kernel: Kernel
    landmarks: Array
    projection: Array
    mean: Array
    spectrum: Array
    linear: Linear | None = None

    @property
    def explicit(self) -> int:
        """The number of linear features, q."""
        return len(self.projection) - len(self.landmarks)

    @property
    def size(self) -> int:
        """The number of features, d."""
        return self.projection.shape[1]

    def truncated(self, size: int, start: int = 0) -> "Basis":
        """The first `size` features, from `start` on."""
        kept = slice(start, size)
        return replace(self, projection=self.projection[:, kept].copy(), mean=self.mean[kept])

    def combined(self, columns: Array, mean: Array) -> "Basis":
        """The functions (features − `mean`) · `columns`, for `columns` of shape (d, k)."""
        return replace(
            self, projection=self.projection @ columns, mean=(self.mean + mean) @ columns
        )

    def __call__(self, values: Array) -> Array:
        """The features, shape (n, d), of (n, variables) values."""
        angles, values = len(self.kernel.kappa), np.asarray(values)
        parts = [self.kernel(values[:, :angles], self.landmarks)] if angles else []
        parts += [self.linear(values[:, angles:])] if self.linear else []
        return np.hstack(parts) @ self.projection - self.mean

    def gram(self, x: Array, y: Array) -> Array:
        """The exact kernel matrix between (n, variables) and (m, variables) values."""
        angles = len(self.kernel.kappa)
        gram = self.kernel(x[:, :angles], y[:, :angles]) if angles else np.zeros((len(x), len(y)))
        if self.linear:
            gram += self.linear(x[:, angles:]) @ self.linear(y[:, angles:]).T
        return gram

    def rigid(self) -> Array:
        """Shape (d, 6): how the features change as the whole molecule shifts and turns."""
        if not self.linear:
            return np.zeros((self.size, 6))
        return (self.linear.rigid() @ self.projection[len(self.landmarks) :]).T

    def with_linear(self, linear: Linear) -> "Basis":
        """The same with linear features, which count as unshrunk."""
        count, dtype = len(linear.scale), self.projection.dtype
        projection = np.roll(block_diag(self.projection, np.eye(count, dtype=dtype)), count, axis=1)
        mean = np.append(np.zeros(count), self.mean)
        spectrum = np.append(np.ones(count), self.spectrum)
        return Basis(self.kernel, self.landmarks, projection, mean, spectrum, linear)


def label_rng(seed: int, label: str, *stream: int) -> np.random.Generator:
    """Random numbers that depend on a residue's label, and not on its place among the columns."""
    return np.random.default_rng([seed, zlib.crc32(label.encode()), *stream])


def shrinkage(eigenvalues: Array, regularization: float) -> Array:
    """f = s / √(s² + λ): the share of each eigenfunction that regularized CCA keeps."""
    eigenvalues = np.maximum(eigenvalues, 0)
    return eigenvalues / np.sqrt(eigenvalues**2 + regularization)


def whitener(covariance: Array, regularization: float) -> Array:
    """T = U diag(√(s / (s² + λ))), for one residue's feature covariance U diag(s) Uᵀ, s falling.

    The features G T are the method's F: their covariance is diag(f²), with f = s / √(s² + λ).
    """
    eigenvalues, vectors = np.linalg.eigh(covariance)
    s = np.maximum(eigenvalues[::-1], 0)
    return vectors[:, ::-1] * np.sqrt(s / (s**2 + regularization))


def strong(eigenvalues: Array) -> Array:
    """The shrinkage factors f, at `TEST_LAMBDA`, of the falling eigenvalues that tests use."""
    f = shrinkage(eigenvalues, TEST_LAMBDA)
    return f[f > max(STRONG * f.max(initial=0), FAINTEST / 10)][:MOST_STRONG]


def subsample(probabilities: Array, size: int, seed: int) -> tuple[Array, Array]:
    """At most `size` sorted frame indices, and weights (sum 1) that stand for all the frames.

    One frame is drawn from each of `size` equal slices of the cumulative probability.
    """
    if len(probabilities) <= size:
        frames = np.flatnonzero(probabilities)
        return frames, probabilities[frames]
    cumulative = np.cumsum(probabilities)
    points = (np.arange(size) + np.random.default_rng(seed).random(size)) / size
    frames, counts = np.unique(
        np.searchsorted(cumulative, points * cumulative[-1]), return_counts=True
    )
    return frames, counts / size


@jit
def _eigh(matrix: Array) -> tuple[Array, Array]:
    """NumPy would widen single precision, and SciPy would keep other threads waiting."""
    return np.linalg.eigh(matrix)


def precision(regularization: float) -> type:
    """The type of the features for this λ."""
    return np.float32 if regularization >= SINGLE_PRECISION_LAMBDA else np.float64


def fit_basis(
    kernel: Kernel,
    degrees: Array,
    weights: Array,
    regularization: float,
    rng: np.random.Generator,
    slack: float = 1.0,
) -> Basis:
    """The Nyström approximation to the eigenfunctions of a residue's centred kernel.

    Parameters
    ----------
    degrees, weights
        A sample of the residue's angles, shapes (n, p) and (n,); the weights sum to 1.
    regularization
        λ, which sets how small an eigenvalue still matters.
    slack
        From `allowed_slack`. The residual that may be left goes with its square.
    """
    dtype = precision(regularization)
    scale = slack**2 * regularization**0.5
    pivots, factor = pivoted_cholesky(kernel, degrees, weights, scale, rng, dtype)
    upper = factor[:, pivots].astype(np.float64)
    mean = factor @ weights.astype(dtype)
    factor -= mean[:, None]
    factor *= np.sqrt(weights).astype(dtype)
    eigenvalues, vectors = _eigh(factor @ factor.T)
    spectrum = shrinkage(eigenvalues[::-1], regularization)
    vectors = vectors[:, ::-1][:, spectrum > FAINTEST]
    projection = solve_triangular(upper, vectors, check_finite=False).astype(dtype)
    landmarks = np.asarray(degrees[pivots], dtype=np.float64)
    return Basis(kernel, landmarks, projection, mean @ vectors, spectrum)


def exact_basis(kernel: Kernel, degrees: Array, weights: Array, regularization: float) -> Basis:
    """The eigenfunctions themselves, with every frame as a landmark. Costs n³.

    With K̃ = U diag(s) Uᵀ and wᵢ² = weightsᵢ, the projection is diag(w) U diag(s)^(-1/2).
    """
    eigenvalues, vectors = np.linalg.eigh(centred_gram(kernel, degrees, weights))
    eigenvalues, vectors = eigenvalues[::-1], vectors[:, ::-1]
    spectrum = shrinkage(eigenvalues, regularization)
    kept = spectrum > FAINTEST / 4
    projection = np.sqrt(weights)[:, None] * vectors[:, kept] / np.sqrt(eigenvalues[kept])
    mean = weights @ kernel(degrees, degrees) @ projection
    return Basis(kernel, np.asarray(degrees, dtype=np.float64), projection, mean, spectrum)


def sample_size(regularization: float) -> int:
    """Frames to fit a basis on: enough to meet every rotamer whose eigenvalue nears √λ."""
    return int(np.clip(64 / np.sqrt(regularization), 1024, 8192))


def allowed_slack(kish: float) -> float:
    """A factor on the tolerances. It is smaller for few frames, where chance alone correlates
    faint features, and where they cost little."""
    return float(np.interp(kish, [1000, 4000], [0.4, 1.0]))


def truncate(bases: Sequence[Basis], slack: float) -> list[Basis]:
    """Drop the features that are too faint to pay for, since the cost grows as their square.

    The cutoff on f is `CUTOFF` × `slack`, lowered until `FREE_FEATURES` are kept in all. The
    leading p + 2 always stay, so that a nearly rigid residue keeps its small motions.
    """
    falling = np.sort(np.concatenate([basis.spectrum for basis in bases]))[::-1]
    free = falling[FREE_FEATURES] if len(falling) > FREE_FEATURES else 0.0
    cutoff = min(free, CUTOFF * slack)
    return [
        basis.truncated(
            max(int(np.sum(basis.spectrum > cutoff)), basis.explicit + len(basis.kernel.kappa) + 2)
        )
        for basis in bases
    ]


@compiled
def leading_directions(cross: Array) -> tuple[Array, Array]:
    """The leading left and right singular vectors of a small matrix, up to a factor."""
    power = np.dot(cross, cross.T)
    for _ in range(10):
        power /= np.float32(np.trace(power) + 1e-30)
        power = np.dot(power, power)
    left = power[np.diag(power).argmax()]
    return left, np.dot(left, cross)
