"""Masses that let slow, collective motions keep pace with stiff bonds.

Masses do not change the distribution, only how fast a chain explores it. With a mass for each
atom, bonds limit the time step, and a helix then takes hundreds of moves to shift. Here the mass
matrix is M = L + ε I, with L the Laplacian of the springs along bonds and across angles: it is
heavy where bonded atoms move against each other, and light where they move together.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from rescca.support import Array


class Inertia(NamedTuple):
    """The mass matrix M = C Cᵀ, with C = T diag(`scale`)⁻¹ and T unit triangular.

    `entries` has shape (n, 2): the row and column of each of T's other `values`, in the order of
    elimination. `scale` has shape (atoms,), and is 0 for a fixed atom.
    """

    entries: Array
    values: Array
    scale: Array


def make_inertia(pairs: Array, stiffness: Array, mobile: Array, least: float) -> Inertia:
    """The factors of M over the `mobile` atoms, for springs on (n, 2) `pairs` and ε `least`."""
    springs = sparse.csr_array((stiffness, tuple(pairs.T)), shape=(len(mobile), len(mobile)))
    springs += springs.T
    moving = np.flatnonzero(mobile)
    mass = (sparse.diags_array(springs.sum(axis=1) + least) - springs).tocsr()[moving][:, moving]
    factors = sparse.linalg.splu(
        mass.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0.0, options={"SymmetricMode": True}
    )
    atom, scale = moving[factors.perm_c.argsort()], np.zeros(len(mobile))
    scale[atom] = factors.U.diagonal() ** -0.5
    lower = sparse.tril(factors.L, -1, "csc").tocoo()
    entries = atom[np.column_stack([lower.row, lower.col])]
    return Inertia(np.ascontiguousarray(entries, np.uint32), lower.data, scale)
