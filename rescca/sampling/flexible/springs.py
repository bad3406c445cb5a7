"""What holds a structure together: springs for bonds and angles, and an elastic network."""

from typing import NamedTuple

import gemmi
import numpy as np
from scipy.sparse import csr_array, triu
from scipy.spatial import KDTree

from rescca.protein import Structure
from rescca.sampling.flexible.vectors import between, compiled, dot, squared_distance
from rescca.sampling.rotamers.sites import LONGEST_DISULFIDE
from rescca.support import Array

# In kT/Å²: between bonded atoms, across a bond angle, and from a CA to where it began.
BOND, ANGLE, TETHER = 1100.0, 400.0, 0.02
# The stiffness in kT/Å² and the reach in Å of the network, and of a backbone hydrogen bond.
NETWORK, NETWORK_REACH = 0.5, 8.0
BACKBONE_BOND, BACKBONE_BOND_REACH = 4.0, 3.3
# A bond is at most this much longer than the sum of the covalent radii, in Å.
SLACK = 0.45
# A CA is tied to the fixed atoms within this distance, in Å.
ANCHOR_REACH = 5.0


class Springs(NamedTuple):
    """½ k (d − length)² between two atoms, and ½ k |x − home|² for each atom.

    `atoms` has shape (springs, 2), `length` and `stiffness` (springs,), `home` (atoms, 3) and
    `tether` (atoms,).
    """

    atoms: Array
    length: Array
    stiffness: Array
    home: Array
    tether: Array


def bond_graph(structure: Structure, turning: Array) -> csr_array:
    """Shape (atoms, atoms): the covalent bonds, from the distances in the first snapshot.

    The atoms marked in `turning`, which change rotamer, bond only to each other and to CB within
    their residue, so that a clash is never taken for a bond. Metals have no bonds.
    """
    xyz, names, owner = structure.xyz[0], structure.atom_names, structure.atom_residue
    elements = [gemmi.Element(name) for name in structure.elements.tolist()]
    radii = np.array([-np.inf if e.is_metal else e.covalent_r for e in elements])
    pairs = KDTree(xyz).query_pairs(LONGEST_DISULFIDE, output_type="ndarray")
    bonded = _lengths(xyz, pairs) < radii[pairs].sum(axis=1) + SLACK
    bonded |= (names[pairs] == "SG").all(axis=1)
    within = (np.ptp(owner[pairs], axis=1) == 0) & (turning | (names == "CB"))[pairs].all(axis=1)
    i, j = pairs[bonded & (within | ~turning[pairs].any(axis=1))].T
    graph = csr_array((np.ones(len(i)), (i, j)), shape=(len(xyz), len(xyz)))
    return graph + graph.T


def pairs_of(graph: csr_array) -> Array:
    """Shape (pairs, 2): each pair of different atoms with a positive entry, once."""
    return np.column_stack(triu(graph > 0, 1).nonzero())


def _lengths(xyz: Array, pairs: Array) -> Array:
    """Shape (pairs,): the distances."""
    return np.linalg.norm(xyz[pairs[:, 0]] - xyz[pairs[:, 1]], axis=1)


def _network(structure: Structure, mobile: Array) -> tuple[Array, Array]:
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
    apart = _lengths(xyz, pairs)
    anchored = (alpha & mobile)[pairs].any(axis=1) & ~mobile[pairs].all(axis=1)
    elastic = alpha[pairs].all(axis=1) | (anchored & (apart < ANCHOR_REACH))
    paired = donor[pairs].any(axis=1) & (names[pairs] == "O").any(axis=1)
    return pairs[elastic], pairs[paired & (apart < BACKBONE_BOND_REACH)]


def make_springs(
    structure: Structure, graph: csr_array, mobile: Array, temperature: float
) -> Springs:
    """At rest in the first snapshot. The temperature softens all but bonds and angles."""
    xyz = structure.xyz[0]
    groups = (pairs_of(graph), pairs_of(graph @ graph - 4 * graph), *_network(structure, mobile))
    by_group = [BOND, ANGLE, NETWORK / temperature, BACKBONE_BOND / temperature]
    pairs, stiffness = np.concatenate(groups), np.repeat(by_group, [len(g) for g in groups])
    keep = mobile[pairs].any(axis=1)
    atoms = np.ascontiguousarray(pairs[keep], np.uint32)
    tether = np.where(mobile & (structure.atom_names == "CA"), TETHER / temperature, 0.0)
    return Springs(atoms, _lengths(xyz, atoms), stiffness[keep], xyz, tether)


@compiled
def spring_energy(springs: Springs, xyz: Array, force: Array) -> float:
    """The energy of the springs and tethers. Their forces are added to `force`."""
    atoms, length, stiffness, home, tether = springs
    energy = 0.0
    for n in range(len(atoms)):
        i, j = atoms[n, 0], atoms[n, 1]
        step = between(xyz, i, j)
        d = np.sqrt(dot(step, step))
        tension = stiffness[n] * (d - length[n])
        energy += 0.5 * tension * (d - length[n])
        for k in range(3):
            force[i, k] += tension / d * step[k]
            force[j, k] -= tension / d * step[k]
    for i in range(len(xyz)):
        if tether[i]:
            energy += 0.5 * tether[i] * squared_distance(xyz, i, home, i)
            for k in range(3):
                force[i, k] -= tether[i] * (xyz[i, k] - home[i, k])
    return energy
