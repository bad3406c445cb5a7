"""Updates of a large symmetric matrix, a panel of rows at a time.

OpenBLAS's threaded `syrk` crashes on tens of thousands of rows. A general product does not.
"""

from rescca.support import Array, blas_threads, parallel_list

PANEL = 512


def add_products(matrix: Array, factor: Array, scale: float, threads: int) -> None:
    """Add scale · G Gᵀ, for G of shape (D, k), to a (D, D) matrix. Only its lower half is valid.

    Each panel is one thread's work, so the result does not depend on `threads`.
    """

    def add(start: int) -> None:
        stop = start + PANEL
        matrix[start:stop, :stop] += (scale * factor[start:stop]) @ factor[:stop].T

    with blas_threads(1):
        parallel_list(add, reversed(range(0, len(matrix), PANEL)), threads)
