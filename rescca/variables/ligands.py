"""A ligand's pose: its place, two axes that turn with it, and its rotatable torsions."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

from rescca.protein import Structure, dihedral, find_members
from rescca.settings import Source
from rescca.support import Array, InputError, listing
from rescca.variables.kinds import AXES, PLACE, TORSIONS

# In Å: the longest bond between light atoms, and with one of the larger elements.
BONDS, LARGE = (1.75, 2.15), ("S", "P", "SE", "CL", "BR", "I")


def names_asked(source: Source) -> set[str]:
    """Every word of a source that might be a ligand's name, and is thus not solvent."""
    items: Iterable[str] = (
        item for _, m in source.measures for side in (*m.selections, m.fit) for item in side
    )
    return {
        spelt
        for item in (*source.ligands, *items)
        for word in item.split(":")
        for spelt in (word, word.upper())
    }


def find_ligands(structure: Structure, items: Sequence[str], path: str | Path | None) -> list[int]:
    """The index of each residue that `ligands` names."""
    others = {r.label: i for i, r in enumerate(structure.residues) if not structure.parents[i]}
    found = set()
    for item in items:
        try:
            found.update(find_members(dict.fromkeys(others, ""), [item], "`ligands`", path))
        except InputError:
            remedy = (
                f"Choose from {listing(list(others), 12)}, or their names alone."
                if others
                else (
                    "There is nothing here but protein and solvent: write the trajectory with "
                    "the ligand in it."
                )
            )
            raise InputError(
                path, f"`ligands` names {item!r}, which is no ligand or ion in the file", remedy
            ) from None
    return sorted(others[label] for label in found)


def rotatable(xyz: Array, elements: Array) -> Array:
    """Shape (torsions, 4): the atoms about each bond outside a ring, the most central first."""
    import networkx as nx

    large = np.isin(elements, LARGE)
    graph = nx.from_numpy_array(
        np.triu(cdist(xyz, xyz) < np.take(BONDS, large | large[:, None]), 1)
    )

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
    """From one whole conformation (atoms, 3). The axes start as its two longest principal axes."""

    def __init__(self, xyz: Array, elements: Array) -> None:
        loadings, extents, _ = np.linalg.svd(xyz - xyz.mean(axis=0), full_matrices=False)
        self._loadings = loadings[:, :2][:, extents[:2] > 0.5].T
        quartets = rotatable(xyz, elements)
        self._quartets = quartets[: len(TORSIONS)]
        self.spare_torsions = len(quartets[len(TORSIONS) :])
        self.names = PLACE + AXES[: 3 * len(self._loadings)] + TORSIONS[: len(self._quartets)]

    def __call__(self, xyz: Array) -> Array:
        """Shape (frames, variables), from superposed (frames, atoms, 3) coordinates."""
        axes = self._loadings @ xyz
        axes /= np.linalg.norm(axes, axis=2, keepdims=True) + 1e-9
        torsions = dihedral(*(xyz[:, atoms] for atoms in self._quartets.T))
        return np.hstack([xyz.mean(axis=1), axes.reshape(len(xyz), -1), torsions])
