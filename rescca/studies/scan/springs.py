"""Beads and springs, and how their contacts move with a site's shape. Lengths are in Å."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from rescca.protein import MAIN_CHAIN, Structure
from rescca.support import Array

ATOM_REACH, BEAD_REACH, SHAPE_REACH = 6.0, 10.0, 12.0

# It makes the Hessian invertible. No spring changes its length along a free motion, to feel it.
RIDGE = 1e-9
_BATCH = 256


def side_chain_atoms(structure: Structure) -> Array:
    """Shape (atoms,): which belong to an amino acid's side chain, beyond its CA."""
    in_protein = (np.array(structure.parents) != "")[structure.atom_residue]
    return in_protein & ~np.isin(structure.atom_names, [*MAIN_CHAIN, "CA"])


def averaging(group: Array) -> sparse.csr_array:
    """Shape (groups, atoms): takes the mean of each group, given that of each atom, or −1."""
    atoms = np.flatnonzero(group >= 0)
    shares = 1 / np.bincount(group[atoms])[group[atoms]]
    return sparse.csr_array((shares, (group[atoms], atoms)), (group.max() + 1, len(group)))


def lengths(beads: Array, pairs: Array) -> Array:
    """Shape (..., pairs), from (..., beads, 3) coordinates and (pairs, 2) indices."""
    steps = beads[..., pairs[:, 0], :] - beads[..., pairs[:, 1], :]
    return np.sqrt(np.einsum("...i,...i->...", steps, steps))


def gradient(beads: Array, pairs: Array) -> sparse.csr_array:
    """Shape (pairs, 3 · beads): the derivative of their `lengths`."""
    units = (beads[pairs[:, 0]] - beads[pairs[:, 1]]) / lengths(beads, pairs)[:, None].clip(1e-6)
    places = np.repeat(np.arange(len(pairs)), 6), (3 * pairs[:, :, None] + np.arange(3)).ravel()
    return sparse.csr_array((np.hstack([units, -units]).ravel(), places), (len(pairs), beads.size))


def _stiffness(xyz: Array, bead: Array, beads: Array) -> sparse.csr_array:
    """Shape (beads, beads), upper: k = Σ min((3.8/d)⁶, 30) over atoms, + 0.09 (6/max(D, 4))⁶."""
    atoms = KDTree(xyz).query_pairs(ATOM_REACH, output_type="ndarray")
    near = KDTree(beads).query_pairs(BEAD_REACH, output_type="ndarray")
    k = np.append(
        np.minimum((3.8 / lengths(xyz, atoms).clip(1)) ** 6, 30),
        0.09 * (6 / lengths(beads, near).clip(4)) ** 6,
    )
    ends = np.sort(np.vstack([bead[atoms], near]), axis=1)
    return sparse.triu(sparse.coo_array((k, tuple(ends.T)), (len(beads),) * 2), 1).tocsr()


class Springs(NamedTuple):
    """An amino acid has a bead for its backbone and one for its side chain. All else has one.

    Attributes
    ----------
    centring, owner
        Shape (beads, atoms): from atoms to beads. Shape (beads,): the residue of each.
    beads
        Shape (snapshots, beads, 3).
    pairs, k
        Shapes (springs, 2) and (springs,): their beads, and their mean stiffness in the snapshots.
    """

    centring: sparse.csr_array
    owner: Array
    beads: Array
    pairs: Array
    k: Array

    @classmethod
    def of(cls, structure: Structure) -> Self:
        """From all of a structure's atoms and snapshots."""
        kinds = 2 * structure.atom_residue + side_chain_atoms(structure)
        kinds, bead = np.unique(kinds, return_inverse=True)
        centring, xyz = averaging(bead), structure.xyz.astype(float)
        beads = np.array([centring @ own for own in xyz])
        parts = [_stiffness(own, bead, centres) for own, centres in zip(xyz, beads, strict=True)]
        k = sum(parts[1:], parts[0]).tocoo()
        return cls(centring, kinds // 2, beads, np.column_stack(k.coords), k.data / len(xyz))

    def contacts(self) -> tuple[Array, sparse.csr_array]:
        """The springs that a mutation changes, and the (residues, springs) k of each residue's.

        They join its last bead, which is the side chain if it has one, to other residues.
        """
        owners, last = self.owner[self.pairs], np.diff(self.owner, append=-1) != 0
        spring, end = np.nonzero(last[self.pairs] & (owners[:, :1] != owners[:, 1:]))
        used, column = np.unique(spring, return_inverse=True)
        shape = self.owner[-1] + 1, len(used)
        return self.pairs[used], sparse.csr_array(
            (self.k[spring], (owners[spring, end], column)), shape
        )

    def shape(self, site: Array) -> Array:
        """Shape (distances, 2): the pairs of beads within `SHAPE_REACH` in the `site`, a mask."""
        own = np.flatnonzero(site[self.owner])
        apart = np.mean([cdist(beads, beads) for beads in self.beads[:, own]], axis=0)
        return own[np.argwhere(np.triu(apart < SHAPE_REACH, 1))]


def strain(weights: sparse.csr_array, first: Array, second: Array) -> Array:
    """Shape (residues,): Σ k Cov(length, distance)², over its contacts and the site's distances.

    `first` and `second` are two estimates of the (contacts, distances) covariance. Softening a
    residue's contacts by a small share ε adds ε times this to the summed variance of the distances.
    """
    return weights @ np.einsum("ed,ed->e", first, second, dtype=float)


def network_strain(springs: Springs, shape: Array) -> Array:
    """The `strain` where the covariance of the beads is the inverse of the springs' Hessian."""
    (contacts, weights), beads = springs.contacts(), springs.beads[0]
    stretch = gradient(beads, springs.pairs)
    hessian = stretch.T @ (stretch * springs.k[:, None]) + RIDGE * sparse.eye_array(beads.size)
    factor = splu(hessian.tocsc(), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
    stretch, forces = gradient(beads, contacts), gradient(beads, shape)
    batches = (forces[i : i + _BATCH].T.toarray() for i in range(0, len(shape), _BATCH))
    return np.sum([strain(weights, *[stretch @ factor.solve(own)] * 2) for own in batches], axis=0)
