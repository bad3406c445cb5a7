"""Compiled solves for all pairs of residues.

The matrices have about 15 rows. At that size LAPACK's overhead outweighs its arithmetic several
times, hence these plain loops. All work in place on the leading rows and columns of scratch arrays.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from rescca.kernel import compiled
from rescca.support import Array, parallel_list


@compiled
def _gram(x: Array, rows: int, columns: int, out: Array) -> None:
    """out = x xᵀ, for x of shape (rows, columns)."""
    for i in range(rows):
        for j in range(i + 1):
            total = 0.0
            for k in range(columns):
                total += x[i, k] * x[j, k]
            out[i, j] = total
            out[j, i] = total


@compiled
def _cholesky(a: Array, size: int) -> None:
    """Overwrite the lower triangle with L, a = L Lᵀ, but with reciprocals on the diagonal."""
    for i in range(size):
        for j in range(i + 1):
            total = a[i, j]
            for k in range(j):
                total -= a[i, k] * a[j, k]
            a[i, j] = total * a[j, j] if j < i else 1 / np.sqrt(max(total, 1e-14))


@compiled
def _forward(lower: Array, x: Array, rows: int, columns: int) -> None:
    """x ← L⁻¹ x, for L from `_cholesky`."""
    for i in range(rows):
        for j in range(i):
            factor = lower[i, j]
            for k in range(columns):
                x[i, k] -= factor * x[j, k]
        for k in range(columns):
            x[i, k] *= lower[i, i]


@compiled
def _transpose(x: Array, rows: int, columns: int, out: Array) -> None:
    for i in range(rows):
        for j in range(columns):
            out[j, i] = x[i, j]


@compiled
def _largest_eigenvalue(a: Array, size: int, work: Array) -> float:
    """Of a positive semi-definite matrix, which is destroyed.

    Householder reflections make it tridiagonal. Laguerre's iteration on the characteristic
    polynomial then descends from an upper bound, and cannot pass the largest root.
    """
    v, w, squares = work[0], work[1], work[2]
    bound = 0.0
    for i in range(size):
        for j in range(size):
            bound += a[i, j] * a[i, j]
    if bound < 1e-60:
        return 0.0
    squares[0] = 0.0
    for n in range(size - 1, 0, -1):
        norm = 0.0
        for k in range(n):
            v[k] = a[n, k]
            norm += v[k] * v[k]
        squares[n] = norm
        if n == 1 or norm < 1e-40 * bound:
            continue
        length = np.sqrt(norm) if v[n - 1] >= 0 else -np.sqrt(norm)
        scale = 1 / (norm + length * v[n - 1])
        v[n - 1] += length
        overlap = 0.0
        for i in range(n):
            total = 0.0
            for k in range(n):
                total += a[i, k] * v[k]
            w[i] = total * scale
            overlap += w[i] * v[i]
        for i in range(n):
            w[i] -= 0.5 * scale * overlap * v[i]
        for i in range(n):
            vi, wi = v[i], w[i]
            for k in range(n):
                a[i, k] -= vi * w[k] + wi * v[k]
    x = np.sqrt(bound) * (1 + 1e-9)
    for _ in range(60):
        # The pivots d of x − T multiply to the polynomial; u = d′/d and t = d″/d.
        inverse, u, t, first, second = 0.0, 0.0, 0.0, 0.0, 0.0
        for i in range(size):
            ratio = squares[i] * inverse
            pivot = x - a[i, i] - ratio
            if pivot <= 0:
                return x
            inverse = 1 / pivot
            u, t = (1 + ratio * u) * inverse, ratio * (t - 2 * u * u) * inverse
            first += u
            second += u * u - t
        step = size / (first + np.sqrt(max((size - 1) * (size * second - first * first), 0.0)))
        x -= step
        if step < 1e-11 * x:
            break
    return x


@compiled
def _load(matrix: Array, offsets: Array, a: int, b: int, out: Array) -> tuple[int, int]:
    """Copy block (a, b), a > b, shorter side as rows, and return the residues in that order."""
    rows, columns = offsets[a + 1] - offsets[a], offsets[b + 1] - offsets[b]
    for i in range(rows):
        for j in range(columns):
            value = matrix[offsets[a] + i, offsets[b] + j]
            if rows <= columns:
                out[i, j] = value
            else:
                out[j, i] = value
    return (a, b) if rows <= columns else (b, a)


@compiled
def block_norms(matrix: Array, offsets: Array, residues: Array, scratch: Array, out: Array) -> None:
    """out[a, b] = σ_max of block (a, b), for each a in `residues` and all b < a.

    `scratch` has shape (6, w, w), with w at least 3 and the widest block.
    """
    x, gram, work = scratch[0], scratch[1], scratch[2]
    for a in residues:
        for b in range(a):
            small, large = _load(matrix, offsets, a, b, x)
            rows = offsets[small + 1] - offsets[small]
            _gram(x, rows, offsets[large + 1] - offsets[large], gram)
            out[a, b] = np.sqrt(_largest_eigenvalue(gram, rows, work))


@compiled
def partial_norms(
    precision: Array, ridge: Array, offsets: Array, residues: Array, scratch: Array, out: Array
) -> None:
    """out[a, b] = σ_max(Aₐ^(-1/2) Vₐ_b A_b^(-1/2)), with the arguments of `block_norms`.

    V is the inverse of the part of `precision` that holds blocks a and b, and Aₐ = Vₐₐ +
    diag(`ridge`ₐ). The diagonal blocks of `precision` must be identities. With Q its block (a, b)
    and I − QQᵀ = L Lᵀ, W = L⁻¹ and Y = WQ: Vₐₐ = WᵀW, Vₐ_b = −WᵀY and V_bb = I + YᵀY.
    """
    y, left, right = scratch[0], scratch[1], scratch[2]
    w, yt, wt = scratch[3], scratch[4], scratch[5]
    for a in residues:
        for b in range(a):
            small, large = _load(precision, offsets, a, b, y)
            m, n = offsets[small + 1] - offsets[small], offsets[large + 1] - offsets[large]
            _gram(y, m, n, left)
            for i in range(m):
                for j in range(m):
                    w[i, j] = 1.0 if i == j else 0.0
                    left[i, j] = w[i, j] - left[i, j]
            _cholesky(left, m)
            _forward(left, y, m, n)
            _forward(left, w, m, m)
            _transpose(y, m, n, yt)
            _transpose(w, m, m, wt)
            _gram(wt, m, m, left)
            _gram(yt, n, m, right)
            for i in range(m):
                left[i, i] += ridge[offsets[small] + i]
            for i in range(n):
                right[i, i] += 1 + ridge[offsets[large] + i]
            _cholesky(left, m)
            _cholesky(right, n)
            _forward(left, wt, m, m)
            _forward(right, yt, n, m)
            for i in range(m):
                for j in range(n):
                    total = 0.0
                    for k in range(m):
                        total += wt[i, k] * yt[j, k]
                    y[i, j] = total
            _gram(y, m, n, left)
            out[a, b] = np.sqrt(_largest_eigenvalue(left, m, w))


def transform_lower(matrix: Array, offsets: Array, transforms: Sequence[Array]) -> None:
    """Block (a, b) ← Tₐᵀ · block · T_b for b ≤ a, in place. The blocks above are left stale."""
    for (start, stop), transform in zip(pairwise(offsets), transforms, strict=True):
        matrix[start:stop, :stop] = transform.T @ matrix[start:stop, :stop]
    for (start, stop), transform in zip(pairwise(offsets), transforms, strict=True):
        matrix[start:, start:stop] = matrix[start:, start:stop] @ transform


def all_pairs(solver: Callable[..., None], offsets: Array, threads: int) -> Array:
    """The symmetric (R, R) matrix of a solver from `pair_solvers`, with a diagonal of 1."""
    count = len(offsets) - 1
    out = np.zeros((count, count))
    width = max(3, int(np.diff(offsets).max()))

    def solve_rows(first: int) -> None:
        solver(offsets, np.arange(first, count, threads), np.zeros((6, width, width)), out)

    parallel_list(solve_rows, range(threads), threads)
    return np.minimum(out + out.T + np.eye(count), 1)
