"""What holds a structure together: its bonds, the torsions about them, and an elastic network."""

import gemmi
import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from rescca.protein import Structure
from rescca.sampling.flexible.parameters import HYDROGEN_BOND_REACH, NETWORK_REACH
from rescca.sampling.rotamers.sites import LONGEST_DISULFIDE
from rescca.support import Array

# A bond is at most this much longer than the sum of the covalent radii, in Å.
SLACK = 0.45
# A CA is tied to the fixed atoms within this distance, in Å.
ANCHOR_REACH = 5.0


def bond_graph(structure: Structure, turning: Array) -> sparse.csr_array:
    """Shape (atoms, atoms): the covalent bonds, from the distances in the first snapshot.

    The atoms marked in `turning`, which change rotamer, bond only to each other and to CB within
    their residue, so that a clash is never taken for a bond. Metals have no bonds.
    """
    xyz, names, owner = structure.xyz[0], structure.atom_names, structure.atom_residue
    elements = [gemmi.Element(name) for name in structure.elements.tolist()]
    radii = np.array([-np.inf if e.is_metal else e.covalent_r for e in elements])
    pairs = KDTree(xyz).query_pairs(LONGEST_DISULFIDE, output_type="ndarray")
    bonded = lengths(xyz, pairs) < radii[pairs].sum(axis=1) + SLACK
    bonded |= (names[pairs] == "SG").all(axis=1)
    within = (np.ptp(owner[pairs], axis=1) == 0) & (turning | (names == "CB"))[pairs].all(axis=1)
    i, j = pairs[bonded & (within | ~turning[pairs].any(axis=1))].T
    graph = sparse.csr_array((np.ones(len(i)), (i, j)), shape=(len(xyz), len(xyz)))
    return graph + graph.T


def pairs_of(graph: sparse.csr_array) -> Array:
    """Shape (pairs, 2): each pair of different atoms with a positive entry, once."""
    return np.column_stack(sparse.triu(graph > 0, 1).nonzero())


def lengths(xyz: Array, pairs: Array) -> Array:
    """Shape (pairs,): the distances."""
    return np.linalg.norm(xyz[pairs[:, 0]] - xyz[pairs[:, 1]], axis=1)


def proper_torsions(graph: sparse.csr_array, names: Array) -> Array:
    """Shape (torsions, 4): one about every inner bond. It follows the main chain where it can."""
    rank = np.select([names == "N", names == "CA", names == "C"], [0, 1, 2], 3)
    around = [sorted(row, key=rank.__getitem__) for row in graph.tolil().rows]
    found = [
        (next(a for a in around[b] if a != c), b, c, next(d for d in around[c] if d != b))
        for b, c in pairs_of(graph).tolist()
        if len(around[b]) > 1 and len(around[c]) > 1
    ]
    return np.array([row for row in found if row[0] != row[3]], np.intp).reshape(-1, 4)


def improper_torsions(graph: sparse.csr_array) -> Array:
    """Shape (torsions, 4): one for each atom with three neighbours, to keep it flat or handed."""
    centres = np.flatnonzero(np.diff(graph.indptr) == 3)
    return np.insert(graph.indices[graph.indptr[centres, None] + np.arange(3)], 2, centres, axis=1)


def network(structure: Structure, mobile: Array) -> tuple[Array, Array]:
    """The pairs of atoms of the elastic network, and of the backbone's hydrogen bonds.

    The network joins CA atoms, and ties them to fixed atoms. Neither joins residues that are
    fewer than three apart, which leaves the ends of a chain and its open loops free to swing.
    """
    xyz, names, owner = structure.xyz[0], structure.atom_names, structure.atom_residue
    parents = np.array(structure.parents)[owner]
    alpha = (names == "CA") & (parents != "")
    donor = (names == "N") & ~np.isin(parents, ("", "PRO"))
    nodes = np.flatnonzero(alpha | donor | (names == "O") | ~mobile)
    pairs = nodes[KDTree(xyz[nodes]).query_pairs(NETWORK_REACH, output_type="ndarray")]
    pairs = pairs[np.lexsort(pairs.T[::-1])]
    pairs = pairs[(np.ptp(owner[pairs], axis=1) > 2) | ~mobile[pairs].all(axis=1)]
    apart = lengths(xyz, pairs)
    anchored = (alpha & mobile)[pairs].any(axis=1) & ~mobile[pairs].all(axis=1)
    elastic = alpha[pairs].all(axis=1) | (anchored & (apart < ANCHOR_REACH))
    paired = donor[pairs].any(axis=1) & (names[pairs] == "O").any(axis=1)
    return pairs[elastic], pairs[paired & (apart < HYDROGEN_BOND_REACH)]
