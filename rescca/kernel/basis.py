"""A few functions per residue that span the leading eigenfunctions of its kernel."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numba
import numpy as np
from scipy.linalg import lapack

from rescca.kernel.von_mises import Array, Kernel, centred_gram

MOST_LANDMARKS = 1024

# The kernel that the landmarks miss is held below these multiples of √λ, in Frobenius norm
# (which catches a missed rotamer) and in trace (which catches a diffuse loss).
RESIDUAL_NORM = 0.3
RESIDUAL_TRACE = 4.0

# Fewer landmarks than this are cheap, and the residual is held lower in proportion.
CHEAP_LANDMARKS = 128

# Eigenfunctions are kept above the first of these shrinkage factors f, and never below the second.
CUTOFF = 0.2
FAINTEST = 0.01

# Up to this many features in all cost so little that faint ones are kept as well.
FREE_FEATURES = 512

# Below this λ, the directions that count are lost in single-precision rounding.
SINGLE_PRECISION_LAMBDA = 1e-4


@dataclass(frozen=True, eq=False)
class Basis:
    """Features g(x) = k(x, landmarks) · projection − mean, orthonormal in the kernel's space.

    Attributes
    ----------
    landmarks
        Shape (m, p), in degrees.
    projection
        Shape (m, d). Its precision is that of all later work on the features.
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

    @property
    def size(self) -> int:
        """The number of features, d."""
        return self.projection.shape[1]

    def truncated(self, size: int) -> "Basis":
        """The first `size` features."""
        return replace(self, projection=self.projection[:, :size].copy(), mean=self.mean[:size])

    def __call__(self, degrees: Array) -> Array:
        """The features, shape (n, d), of (n, p) angles in degrees."""
        return self.kernel(degrees, self.landmarks) @ self.projection - self.mean


def label_rng(seed: int, label: str, *stream: int) -> np.random.Generator:
    """Random numbers that depend on a residue's label, and not on its place among the columns."""
    return np.random.default_rng([seed, zlib.crc32(label.encode()), *stream])


def shrinkage(eigenvalues: Array, regularization: float) -> Array:
    """f = s / √(s² + λ): the share of each eigenfunction that regularized CCA keeps."""
    eigenvalues = np.maximum(eigenvalues, 0)
    return eigenvalues / np.sqrt(eigenvalues**2 + regularization)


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


def pivoted_cholesky(
    kernel: Kernel, points: Array, weights: Array, scale: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Factor K ≈ LᵀL with random pivots (Chen, Epperly, Tropp and Webber, 2022), in blocks.

    Parameters
    ----------
    points
        Shape (p, n, 2), from `Kernel.embed`.
    weights
        Shape (n,), sum 1.
    scale
        √λ, the size of eigenvalue that matters; see `RESIDUAL_NORM` and `RESIDUAL_TRACE`.

    Returns
    -------
    pivots, factor
        Shapes (m,) and (m, n); ``factor[:, pivots]`` is upper triangular.
    """
    n = points.shape[1]
    most = min(n, MOST_LANDMARKS)
    factor = np.empty((most, n), dtype=points.dtype)
    pstrf, trtri = lapack.get_lapack_funcs(("pstrf", "trtri"), (factor,))
    residual = np.full(n, kernel.diagonal)
    pivots = np.empty(0, dtype=np.intp)
    noise = 1000 * np.finfo(points.dtype).eps * kernel.diagonal
    while (m := len(pivots)) < most:
        cumulative = np.cumsum(weights * residual)
        trace = cumulative[-1]
        size = scale * np.clip(m / CHEAP_LANDMARKS, 0.1, 1)
        if m and trace < RESIDUAL_NORM * size:
            break
        count = min(max(16, m // 3), most - m)
        drawn = np.searchsorted(
            cumulative, (np.arange(3 * count) + rng.random()) * trace / count / 3
        )
        candidates, known = points[:, drawn], factor[:m, drawn]
        block = kernel.between(candidates, candidates) - known.T @ known
        # Of the frames drawn, keep the most distinct: near twins would amplify rounding errors.
        floor = max(noise, RESIDUAL_NORM * size / 2)
        if m and (block.diagonal().max() <= floor or _is_small(block, trace / size, noise)):
            break
        lower, order, rank, _ = pstrf(block, tol=floor, lower=1)
        rank = min(max(rank, 1), count)
        chosen = drawn[order[:rank] - 1]
        rows = kernel.between(points[:, chosen], points)
        rows -= factor[:m, chosen].T @ factor[:m]
        new = factor[m : m + rank]
        np.matmul(np.tril(trtri(lower[:rank, :rank], lower=1)[0]), rows, out=new)
        residual = np.maximum(residual - np.einsum("ij,ij->j", new, new), 0)
        pivots = np.concatenate([pivots, chosen])
    return pivots, factor[: len(pivots)]


def _is_small(block: Array, trace: float, noise: float) -> bool:
    """Whether a residual kernel of this trace, in units of √λ, may be left.

    `block` holds the residual between frames drawn in proportion to their share of the trace.
    The residual's Frobenius norm is then the trace times the root mean square of their
    correlations.
    """
    if trace > RESIDUAL_TRACE:
        return False
    inverse = 1 / np.maximum(block.diagonal(), noise)
    mean_square = (inverse @ block**2 @ inverse - len(block)) / (len(block) * (len(block) - 1))
    return bool(trace**2 * mean_square < RESIDUAL_NORM**2)


@numba.njit(cache=True, nogil=True)
def _eigh(matrix: Array) -> tuple[Array, Array]:
    """NumPy would widen single precision, and SciPy would keep other threads waiting."""
    return np.linalg.eigh(matrix)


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
    dtype = np.float32 if regularization >= SINGLE_PRECISION_LAMBDA else np.float64
    points = kernel.embed(degrees, dtype)
    scale = slack**2 * regularization**0.5
    pivots, factor = pivoted_cholesky(kernel, points, weights, scale, rng)
    upper = np.triu(factor[:, pivots]).astype(np.float64)
    mean = factor @ weights.astype(dtype)
    factor -= mean[:, None]
    factor *= np.sqrt(weights).astype(dtype)
    eigenvalues, vectors = _eigh(factor @ factor.T)
    spectrum = shrinkage(eigenvalues[::-1], regularization)
    vectors = vectors[:, ::-1][:, spectrum > FAINTEST]
    projection = (lapack.dtrtri(upper)[0] @ vectors).astype(dtype)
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
        basis.truncated(max(int(np.sum(basis.spectrum > cutoff)), len(basis.kernel.kappa) + 2))
        for basis in bases
    ]
