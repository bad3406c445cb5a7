"""The inverse of a positive definite matrix, with other threads free to run meanwhile.

SciPy's wrappers of LAPACK hold the GIL throughout, and the inversion is about half of a solve (at
200 residues), so no number of threads could more than double the speed of resampling. A call
through `ctypes` to the same routines releases it.
"""

import ctypes

import numpy as np
from numba.extending import get_cython_function_address

from rescca.arrays import Array

_INTEGER = ctypes.POINTER(ctypes.c_int)
_ROUTINE = ctypes.CFUNCTYPE(None, ctypes.c_char_p, _INTEGER, ctypes.c_void_p, _INTEGER, _INTEGER)
_PREFIXES = {"float32": "s", "float64": "d"}


def invert_lower(matrix: Array) -> Array:
    """Invert a (D, D) matrix, in place if it is contiguous. Only lower triangles count."""
    matrix = np.ascontiguousarray(matrix)
    size, status = ctypes.c_int(len(matrix)), ctypes.c_int()
    for name in ("potrf", "potri"):
        symbol = _PREFIXES[matrix.dtype.name] + name
        routine = _ROUTINE(get_cython_function_address("scipy.linalg.cython_lapack", symbol))
        # LAPACK reads by columns, so this lower triangle is its upper one.
        routine(b"U", size, matrix.ctypes.data, size, status)
        if status.value:
            raise np.linalg.LinAlgError(f"{symbol} stopped at row {status.value}")
    return matrix
