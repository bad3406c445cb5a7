"""The inverse of a positive definite matrix, with other threads free to run meanwhile.

SciPy's wrappers of LAPACK hold the GIL throughout, and the inversion is about half of a solve (at
200 residues), so no number of threads could more than double the speed of resampling. A call
through `ctypes` to the same routines releases it.
"""

import ctypes

import numpy as np
from numba.extending import get_cython_function_address

from rescca.kernel import add_products
from rescca.support import Array, available_threads

_INTEGER = ctypes.POINTER(ctypes.c_int)
_ROUTINE = ctypes.CFUNCTYPE(None, ctypes.c_char_p, _INTEGER, ctypes.c_void_p, _INTEGER, _INTEGER)
_PREFIXES = {"float32": "s", "float64": "d"}

# LAPACK's threaded inversion calls `syrk` (see `add_products`), so a larger matrix is swept.
LARGEST_FOR_LAPACK, BLOCK = 16_384, 2048


def _sweep(matrix: Array) -> Array:
    """Gauss–Jordan elimination in the lower triangle, which ends at minus the inverse.

    For a pivot block P = LLᵀ with the columns B, the rest loses B P⁻¹ Bᵀ, B becomes B P⁻¹, and P
    becomes −P⁻¹. That takes D³ operations in all, like Cholesky's method.
    """
    for start in range(0, len(matrix), BLOCK):
        pivot = slice(start, start + BLOCK)
        root = np.linalg.inv(np.linalg.cholesky(matrix[pivot, pivot].astype(float)))
        root = root.astype(matrix.dtype)
        columns = np.concatenate([matrix[pivot, :start].T, matrix[start:, pivot]])
        columns[pivot] = 0
        half = columns @ root.T
        add_products(matrix, half, -1.0, available_threads())
        columns = half @ root
        matrix[pivot, :start], matrix[start:, pivot] = columns[:start].T, columns[start:]
        matrix[pivot, pivot] = -root.T @ root
    return np.negative(matrix, out=matrix)


def invert_lower(matrix: Array) -> Array:
    """Invert a (D, D) matrix, in place if it is contiguous. Only lower triangles count."""
    matrix = np.ascontiguousarray(matrix)
    if len(matrix) > LARGEST_FOR_LAPACK:
        return _sweep(matrix)
    size, status = ctypes.c_int(len(matrix)), ctypes.c_int()
    for name in ("potrf", "potri"):
        symbol = _PREFIXES[matrix.dtype.name] + name
        routine = _ROUTINE(get_cython_function_address("scipy.linalg.cython_lapack", symbol))
        # LAPACK reads by columns, so this lower triangle is its upper one.
        routine(b"U", size, matrix.ctypes.data, size, status)
        if status.value:
            raise np.linalg.LinAlgError(f"{symbol} stopped at row {status.value}")
    return matrix


def invert_factored(factor: Array, ridge: float, out: Array, threads: int) -> Array:
    """The lower triangle of (F Fᵀ + εI)⁻¹ in the (D, D) `out`, for F of shape (D, n).

    By Woodbury's identity it is (I − F (FᵀF + εI)⁻¹ Fᵀ)/ε, which takes nD² operations, and not D³.
    F is overwritten.
    """
    gram = ridge * np.eye(factor.shape[1])
    parts = [factor[start : start + BLOCK] for start in range(0, len(factor), BLOCK)]
    for rows in (part.astype(float, copy=False) for part in parts):
        gram += rows.T @ rows
    root = np.linalg.inv(np.linalg.cholesky(gram)).T.astype(factor.dtype, copy=False)
    for part in parts:
        part[:] = part @ root
    out[:] = 0
    np.fill_diagonal(out, 1 / ridge)
    add_products(out, factor, -1 / ridge, threads)
    return out
