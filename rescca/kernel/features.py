"""Evaluating a basis on many frames, from look-up tables in place of exponentials."""

from functools import cached_property

import numpy as np

from rescca.kernel.basis import Basis
from rescca.kernel.von_mises import compiled
from rescca.support import Array

# Interpolating over steps of h = 2° is off by at most κh²/8, which is 0.001 at κ = 8.
TABLE_STEPS = 180

# Frames per pass, few enough for their kernel values to stay in the processor's cache.
TILE = 256


@compiled
def _kernel_rows(degrees: Array, table: Array, shares: Array, out: Array, total: Array) -> None:
    """out[i, l] = shares[0] ∏ₜ kₜ + shares[1] Σₜ kₜ, with kₜ interpolated from table[t, :, l]."""
    product, single = shares[0], shares[1]
    angles, _, landmarks = table.shape
    for i in range(len(degrees)):
        for t in range(angles):
            position = degrees[i, t] * np.float32(TABLE_STEPS / 360)
            above = position - np.floor(position)
            below = np.float32(1) - above
            step = np.uint32(int(np.floor(position)) % TABLE_STEPS)
            after = np.uint32(step + 1)
            if t == 0:
                for j in range(landmarks):
                    value = below * table[0, step, j] + above * table[0, after, j]
                    out[i, j], total[j] = product * value, value
            else:
                for j in range(landmarks):
                    value = below * table[t, step, j] + above * table[t, after, j]
                    out[i, j] *= value
                    total[j] += value
        for j in range(landmarks):
            out[i, j] += single * total[j]


@compiled
def _fill(
    degrees: Array, table: Array, shares: Array, projection: Array, mean: Array, out: Array
) -> None:
    """out[:, i] = (row i of `_kernel_rows`) · projection − mean."""
    landmarks, size = projection.shape
    total = np.empty(landmarks, dtype=np.float32)
    values = np.empty((TILE, landmarks), dtype=np.float32)
    features = np.empty((TILE, size), dtype=np.float32)
    for start in range(0, len(degrees), TILE):
        count = min(TILE, len(degrees) - start)
        _kernel_rows(degrees[start : start + count], table, shares, values, total)
        np.dot(values[:count], projection, features[:count])
        for k in range(size):
            for i in range(count):
                out[k, start + i] = features[i, k] - mean[k]


class FeatureMap:
    """One residue's basis, prepared for streaming.

    Each single-angle kernel is tabulated against the landmarks, so that a frame costs 2p rows of
    look-ups and one matrix product. A double-precision basis is evaluated exactly instead.
    A `twin` with the same landmarks lends its tables.
    """

    def __init__(self, basis: Basis, twin: "FeatureMap | None" = None) -> None:
        self.basis, self._twin = basis, twin

    @cached_property
    def _table(self) -> Array | None:
        basis = self.basis
        if self._twin:
            return self._twin._table
        if basis.projection.dtype != np.float32 or not len(basis.landmarks):
            return None
        grid, columns = np.linspace(0, 360, TABLE_STEPS + 1)[:, None], basis.landmarks.T
        tables = [basis.kernel.factor(t)(grid, column[:, None]) for t, column in enumerate(columns)]
        return np.array(tables, np.float32)

    def fill(self, degrees: Array, out: Array) -> None:
        """Write the features of (n, variables) values into `out`, of shape (d, n)."""
        basis, angles = self.basis, len(self.basis.kernel.kappa)
        if not angles:
            out[:] = -basis.mean[:, None]
        elif self._table is None:
            for start in range(0, len(degrees), TILE):
                out[:, start : start + TILE] = basis(degrees[start : start + TILE]).T
            return
        elif basis.size:
            # The linear kernel's table holds its cosines, so they are summed like single terms.
            product, single, linear = basis.kernel.shares
            _fill(
                np.array(degrees[:, :angles], dtype=np.float32, order="C"),
                self._table,
                np.array([product, single + linear], np.float32),
                np.ascontiguousarray(basis.projection[: len(basis.landmarks)]),
                basis.mean.astype(np.float32),
                out,
            )
        if basis.linear:
            mixing = basis.projection[len(basis.landmarks) :].T
            used = np.flatnonzero(mixing.any(axis=1)).max(initial=-1) + 1
            out[:used] += mixing[:used] @ basis.linear(degrees[:, angles:]).T
