"""Choosing landmarks: a Cholesky factorisation of the kernel with random pivots, in blocks.

It follows Chen, Epperly, Tropp and Webber (2022). The steps are too small for NumPy, whose calls
would keep other threads waiting, so they are compiled.
"""

import numpy as np

from rescca.kernel.von_mises import Kernel, add_kernel, compiled
from rescca.support import Array

MOST_LANDMARKS = 1024

# The kernel that the landmarks miss is held below these multiples of √λ, in Frobenius norm
# (which catches a missed rotamer) and in trace (which catches a diffuse loss).
RESIDUAL_NORM = 0.3
RESIDUAL_TRACE = 4.0

# Fewer landmarks than this are cheap, and the residual is held lower in proportion.
CHEAP_LANDMARKS = 128


@compiled
def _columns(matrix: Array, chosen: Array) -> Array:
    """``matrix[:, chosen]``, which would take Numba far longer to compile."""
    out = np.empty((len(matrix), len(chosen)), dtype=matrix.dtype)
    for k in range(len(matrix)):
        for j, column in enumerate(chosen):
            out[k, j] = matrix[k, column]
    return out


@compiled
def _points(points: Array, chosen: Array) -> Array:
    """``points[:, :, chosen]``."""
    return _columns(points.reshape(-1, points.shape[2]), chosen).reshape(2, -1, len(chosen))


@compiled
def _residual(
    points: Array, kappa: Array, shares: Array, known: Array, rows: Array, out: Array
) -> None:
    """out = K[rows] − known[:, rows]ᵀ known, for the kernel K between embedded `points`."""
    if len(known):
        np.dot(_columns(known, rows).T, known, out)
    else:
        out.fill(0)
    add_kernel(_points(points, rows), points, kappa, shares, -1.0, out)


@compiled
def _mean_square_correlation(block: Array, noise: float) -> float:
    """Of the entries off the diagonal of a kernel matrix."""
    size, total = len(block), 0.0
    inverse = np.empty(size)
    for i in range(size):
        inverse[i] = 1 / max(block[i, i], noise)
        for j in range(i):
            total += block[i, j] ** 2 * inverse[i] * inverse[j]
    return 2 * total / (size * (size - 1))


@compiled
def _most_distinct(block: Array, floor: float, order: Array) -> int:
    """Fill `order` with greedy Cholesky pivots of `block` while they pass `floor`; count them."""
    size = len(block)
    upper, left = np.empty((len(order), size)), np.empty(size)
    for j in range(size):
        left[j] = block[j, j]
    for rank in range(len(order)):
        pivot = order[rank] = left.argmax()
        if left[pivot] <= floor:
            return rank
        for j in range(size):
            upper[rank, j] = block[pivot, j]
        _eliminate(upper, rank, pivot, left, floor)
    return len(order)


@compiled
def _eliminate(rows: Array, index: int, pivot: int, diagonal: Array, least: float) -> None:
    """One Cholesky step: turn a kernel's row into the factor's, and take it off `diagonal`."""
    row = rows[index]
    for k in range(index):
        earlier, share = rows[k], rows[k, pivot]
        for j in range(len(row)):
            row[j] -= share * earlier[j]
    scale = 1 / np.sqrt(max(row[pivot], least))
    for j in range(len(row)):
        row[j] *= scale
        diagonal[j] = max(diagonal[j] - row[j] ** 2, 0.0)


@compiled
def _extend(
    points: Array,
    kappa: Array,
    shares: Array,
    factor: Array,
    m: int,
    drawn: Array,
    residual: Array,
    trace: float,
    floor: float,
    noise: float,
) -> Array:
    """Add rows to `factor[:m]` for up to a third of the frames `drawn`, and return those frames.

    None is added if the residual kernel, whose `trace` is in units of its tolerance, may be left.
    The frames were drawn in proportion to their share of that trace, so the residual's Frobenius
    norm is the trace times the root mean square of their correlations.
    """
    size = len(drawn)
    candidates, known = _points(points, drawn), _columns(factor[:m], drawn)
    block = np.empty((size, size), dtype=factor.dtype)
    _residual(candidates, kappa, shares, known, np.arange(size), block)
    chosen = np.empty(size // 3, dtype=np.int64)
    norm = trace * np.sqrt(_mean_square_correlation(block, noise))
    if m and trace <= RESIDUAL_TRACE and norm < RESIDUAL_NORM:
        return chosen[:0]
    # Near twins among the frames drawn would amplify rounding errors.
    chosen = chosen[: max(_most_distinct(block, floor, chosen), int(m == 0))]
    if not len(chosen):
        return chosen
    for i in range(len(chosen)):
        chosen[i] = drawn[chosen[i]]
    rows = factor[m : m + len(chosen)]
    _residual(points, kappa, shares, factor[:m], chosen, rows)
    for i, frame in enumerate(chosen):
        _eliminate(rows, i, frame, residual, noise)
    return chosen


def pivoted_cholesky(
    kernel: Kernel,
    degrees: Array,
    weights: Array,
    scale: float,
    rng: np.random.Generator,
    dtype: type,
) -> tuple[Array, Array]:
    """Factor K ≈ LᵀL.

    Parameters
    ----------
    degrees, weights
        Shapes (n, p) and (n,); the weights sum to 1.
    scale
        √λ, the size of eigenvalue that matters; see `RESIDUAL_NORM` and `RESIDUAL_TRACE`.

    Returns
    -------
    pivots, factor
        Shapes (m,) and (m, n); ``factor[:, pivots]`` is upper triangular but for rounding.
    """
    points = kernel.embed(degrees, dtype)
    kappa, shares = np.array(kernel.kappa, dtype=np.float64), np.array(kernel.shares)
    most = min(len(degrees), MOST_LANDMARKS)
    factor: Array = np.empty((most, len(degrees)), dtype=dtype)
    residual = np.full(len(degrees), kernel.diagonal)
    noise = 1000 * float(np.finfo(factor.dtype).eps) * kernel.diagonal
    pivots: list[int] = []
    while (m := len(pivots)) < most:
        cumulative = (weights * residual).cumsum()
        trace, size = float(cumulative[-1]), scale * min(max(m / CHEAP_LANDMARKS, 0.1), 1)
        if m and trace < RESIDUAL_NORM * size:
            break
        count = 3 * min(max(16, m // 3), most - m)
        drawn = cumulative.searchsorted((np.arange(count) + rng.random()) * (trace / count))
        floor = max(noise, RESIDUAL_NORM * size / 2)
        added = _extend(
            points, kappa, shares, factor, m, drawn, residual, trace / size, floor, noise
        )
        if not len(added):
            break
        pivots += added.tolist()
    return np.array(pivots), factor[: len(pivots)]
