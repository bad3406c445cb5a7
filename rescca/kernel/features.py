"""Evaluating a basis on many frames, from look-up tables in place of exponentials."""

from typing import Any

import numba
import numpy as np

from rescca.kernel.basis import Basis
from rescca.kernel.von_mises import Array

# Half a degree: the rounding, 0.14° rms, is below that of an XTC file.
TABLE_STEPS = 720

# Frames per pass, few enough for their kernel values to stay in the processor's cache.
TILE = 512


@numba.njit(cache=True, nogil=True, fastmath=True)
def _kernel_rows(degrees: Any, table: Any, product: Any, single: Any, out: Any) -> None:
    """out[i, l] = product · ∏ₜ table[t, stepᵢₜ, l] + single · Σₜ table[t, stepᵢₜ, l]."""
    angles, _, landmarks = table.shape
    total = np.empty(landmarks, dtype=np.float32)
    for i in range(degrees.shape[0]):
        row = out[i]
        for t in range(angles):
            step = int(np.floor(degrees[i, t] * (TABLE_STEPS / 360) + 0.5)) % TABLE_STEPS
            values = table[t, step]
            if t == 0:
                for j in range(landmarks):
                    row[j] = product * values[j]
                    total[j] = values[j]
            else:
                for j in range(landmarks):
                    row[j] *= values[j]
                    total[j] += values[j]
        for j in range(landmarks):
            row[j] += single * total[j]


class FeatureMap:
    """One residue's basis, prepared for streaming.

    Each single-angle kernel is tabulated against the landmarks, so that a frame costs p rows of
    look-ups and one matrix product. A double-precision basis is evaluated exactly instead.
    """

    def __init__(self, basis: Basis) -> None:
        self.basis = basis
        self._table: Array | None = None
        kernel = basis.kernel
        if basis.projection.dtype == np.float32:
            grid = np.arange(TABLE_STEPS) * (360 / TABLE_STEPS)
            steps = kernel.embed(np.repeat(grid[:, None], len(kernel.kappa), axis=1), np.float32)
            self._table = kernel.factors(steps, kernel.embed(basis.landmarks, np.float32))
        self._terms = np.float32(kernel.name != "linear"), np.float32(kernel.name != "joint")

    def fill(self, degrees: Array, out: Array) -> None:
        """Write the features of (n, p) angles in degrees into `out`, of shape (d, n)."""
        basis = self.basis
        if self._table is None:
            for start in range(0, len(degrees), TILE):
                out[:, start : start + TILE] = basis(degrees[start : start + TILE]).T
            return
        degrees = np.array(degrees, dtype=np.float32, order="C")
        rows = np.empty((TILE, len(basis.landmarks)), dtype=np.float32)
        for start in range(0, len(degrees), TILE):
            tile = degrees[start : start + TILE]
            _kernel_rows(tile, self._table, *self._terms, rows)
            np.matmul(basis.projection.T, rows[: len(tile)].T, out=out[:, start : start + TILE])
        out -= basis.mean.astype(np.float32)[:, None]
