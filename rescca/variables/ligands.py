"""A ligand's pose: its place, two axes that turn with it, and its rotatable torsions."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from rescca.protein import BEAD, Topology, dihedral, item_members
from rescca.settings import Source
from rescca.support import Array, InputError, listing
from rescca.variables.kinds import AXES, PLACE, TORSIONS

# In Å: the longest bond between light atoms, and with one of the larger elements.
BONDS, LARGE = (1.75, 2.15), ("S", "P", "SE", "CL", "BR", "I")


def names_asked(source: Source) -> set[str]:
    """In capitals, every word of a source that might be a ligand's name, and so is not solvent."""
    items = [item for _, m in source.measures for side in (*m.selections, m.fit) for item in side]
    return {word.upper() for item in (*source.ligands, *items) for word in item.split(":")}


def find_ligands(topology: Topology, items: Sequence[str], path: Path) -> dict[str, Array]:
    """By label, the atoms of each residue that `ligands` names."""
    others = {label: i for i, label in enumerate(topology.labels) if not topology.parents[i]}
    found = set()
    for item in items:
        try:
            found.update(item_members(dict.fromkeys(others, ""), item))
        except InputError:
            cause = f"`ligands` names {item!r}, which is no ligand or ion in the file"
            remedy = (
                f"Choose from {listing(list(others), 12)}, or their names alone."
                if others
                else "There is nothing here but protein and solvent: write the trajectory with "
                "the ligand in it."
            )
            if absent := set(item.upper().split(":")) & set(topology.absent):
                cause = f"the structure declares the ligand {absent.pop()}, but lacks its atoms"
                remedy = "Give coordinates that include it, such as the whole PDB entry."
            raise InputError(path, cause, remedy) from None
    return {a: np.flatnonzero(topology.atom_residue == i) for a, i in others.items() if a in found}


def bonds(xyz: Array, elements: Array) -> Array:
    """Shape (atoms, atoms). Beads follow the file, as bonded ones lie no closer than others."""
    if BEAD in elements:
        return np.abs(np.subtract.outer(*[np.arange(len(xyz))] * 2)) == 1
    large, apart = np.isin(elements, LARGE), cdist(xyz, xyz)
    return (apart > 0) & (apart < np.take(BONDS, large | large[:, None]))


def rotatable(xyz: Array, bonded: Array) -> Array:
    """Shape (torsions, 4): the atoms about each bond outside a ring, the most central first."""
    import networkx as nx

    graph = nx.from_numpy_array(bonded)

    def lever(end: int, other: int) -> int | None:
        """A neighbour that does not lie on the bond's axis."""
        arms = {i: np.cross(xyz[i] - xyz[end], xyz[other] - xyz[end]) for i in graph[end]}
        return next((i for i in sorted(arms) if np.linalg.norm(arms[i]) > 0.7), None)

    found = []
    for a, b in list(nx.bridges(graph)):
        if None not in (quartet := (lever(a, b), a, b, lever(b, a))):
            side = len(nx.node_connected_component(nx.restricted_view(graph, [], [(a, b)]), a))
            found.append((-min(side, len(xyz) - side), quartet))
    return np.array([quartet for _, quartet in sorted(found)], int).reshape(-1, 4)


class Pose:
    """From one whole conformation (atoms, 3), of which only the bonds count.

    So every run with the same atom names has the same variables.
    The axes weigh the atoms by the two leading
    coordinates of a classical scaling of their separations in bonds.
    """

    def __init__(self, xyz: Array, elements: Array, names: Array) -> None:
        bonded = bonds(xyz, elements)
        steps = shortest_path(bonded).clip(max=len(xyz))
        order = np.lexsort((names, elements, steps.sum(axis=1)))
        centring, mesh = np.eye(len(xyz)) - 1 / len(xyz), np.ix_(order, order)
        extents, loadings = np.linalg.eigh(centring @ steps[mesh] ** 2 @ centring)
        self._loadings = loadings[order.argsort(), :2][:, extents[:2] < -0.5].T
        quartets = order[rotatable(xyz[order], bonded[mesh])][: 0 if BEAD in elements else None]
        self._quartets = quartets[: len(TORSIONS)]
        self.spare_torsions = len(quartets[len(TORSIONS) :])
        self.names = PLACE + AXES[: 3 * len(self._loadings)] + TORSIONS[: len(self._quartets)]

    def __call__(self, xyz: Array) -> Array:
        """Shape (frames, variables), from superposed (frames, atoms, 3) coordinates."""
        axes = self._loadings @ xyz
        axes /= np.linalg.norm(axes, axis=2, keepdims=True) + 1e-9
        torsions = dihedral(*(xyz[:, atoms] for atoms in self._quartets.T))
        return np.hstack([xyz.mean(axis=1), axes.reshape(len(xyz), -1), torsions])
