"""Whether several chains can share one frame of reference. Lengths are in Å."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from rescca.protein import Structure, describe_chains, superpose
from rescca.support import Array, InputError, listing

# Two molecules stay together if two of their CA atoms lie this close in this share of the frames,
# or if the distances between them vary by less than the third on average.
CONTACT, LASTING, STEADY = 12.0, 0.9, 3.0

# Of more CA atoms than this, evenly spaced ones stand for the rest.
MOST_ATOMS = 2000

# Chains have traded places if relabelling them divides the RMSD by this.
BETTER = 4.0


def alpha_carbons(structure: Structure) -> Array:
    """The CA atoms of the amino acids."""
    protein = np.array(structure.parents) != ""
    return np.flatnonzero((structure.atom_names == "CA") & protein[structure.atom_residue])


def assemblies(xyz: Array, molecule: Array) -> Array:
    """Shape (atoms,): one number for the molecules that stay together in (frames, atoms, 3)."""
    names, firsts, piece = np.unique(molecule, return_index=True, return_inverse=True)
    if len(names) == 1 or len(xyz) < 2:
        return np.zeros(len(molecule), int)
    kept = np.union1d(firsts, np.arange(0, len(piece), -(-len(piece) // MOST_ATOMS)))
    kept = kept[np.argsort(piece[kept], kind="stable")]
    close, total, squares = np.zeros((3, len(kept), len(kept)))
    for frame in xyz[:, kept]:
        distances = cdist(frame, frame)
        close += distances < CONTACT
        total += distances
        squares += distances**2
    _, starts, sizes = np.unique(piece[kept], return_index=True, return_counts=True)
    spread = np.sqrt(np.maximum(squares / len(xyz) - (total / len(xyz)) ** 2, 0))
    steady = np.add.reduceat(np.add.reduceat(spread, starts), starts, 1) / np.outer(sizes, sizes)
    touching = np.maximum.reduceat(np.maximum.reduceat(close, starts), starts, 1) / len(xyz)
    return connected_components((touching >= LASTING) | (steady < STEADY), directed=False)[1][piece]


def loose_error(structure: Structure, carbons: Array, groups: Array, path: Path) -> InputError:
    """The refusal of positions for `carbons` that lie in several `assemblies`."""
    owners = (structure.atom_residue[carbons[groups == group]] for group in np.unique(groups))
    names = [f"({describe_chains([structure.residues[i] for i in own])})" for own in owners]
    return InputError(
        path,
        f"the molecules {listing(names, 4)} move freely against each other, so their positions "
        "have no common frame, and every pair would look coupled",
        "Analyse each alone with `select`, or all together without `positions`. If they are bound "
        "for a part of the run, choose that part with `frames`.",
    )


class Copies:
    """Finds the frames in which identical chains have traded places.

    `carbons` are some of the structure's CA atoms, and `xyz` (carbons, 3) their usual places.
    """

    def __init__(self, structure: Structure, carbons: Array, xyz: Array) -> None:
        owners = structure.atom_residue[carbons]
        chains = np.array([structure.residues[i].chain for i in owners])
        atoms = {name: np.flatnonzero(chains == name) for name in dict.fromkeys(chains.tolist())}
        self._atoms = {name: own for name, own in atoms.items() if len(own) >= 3}
        sequences = [tuple(structure.parents[i] for i in owners[a]) for a in self._atoms.values()]
        counts, self._xyz = Counter(sequences), xyz
        self._alike = np.array([[a == b for b in sequences] for a in sequences])
        self._possible = len(sequences) > 2 and len(counts) < len(sequences)
        ranks = [(counts[own], -len(own)) for own in sequences]
        self._anchor = list(self._atoms.values())[ranks.index(min(ranks))] if ranks else None

    def _landmarks(self, xyz: Array) -> Array:
        """Shape (frames, chains, 9): the centres of each chain's thirds."""
        thirds = [part for own in self._atoms.values() for part in np.array_split(own, 3)]
        return np.stack([xyz[:, part].mean(axis=1) for part in thirds], 1).reshape(len(xyz), -1, 9)

    def traded(self, xyz: Array) -> tuple[int, list[str]] | None:
        """The first such frame of (frames, carbons, 3), and the chains; or None."""
        if not self._possible:
            return None
        found = self._landmarks(superpose(xyz[:, self._anchor], self._xyz[self._anchor])(xyz))
        usual = self._landmarks(self._xyz[None])[0]
        squares = cdist(found.reshape(-1, 9), usual, "sqeuclidean").reshape(
            len(xyz), len(usual), -1
        )
        squares[:, ~self._alike] = np.inf
        better = BETTER**2 * squares.min(axis=2).sum(axis=1) < np.linalg.trace(squares)
        for frame in np.flatnonzero(better)[:1].tolist():
            moved = squares[frame].argmin(axis=1) != np.arange(len(usual))
            return frame, np.array(list(self._atoms))[moved].tolist()
        return None


def traded_error(chains: list[str], where: str, path: str | Path | None) -> InputError:
    """The refusal of identical `chains` that have traded places."""
    return InputError(
        path,
        f"the identical chains {listing(chains)} trade places in {where}, so a pair of residues is "
        "not the same pair in every conformation",
        "Relabel the chains so that each keeps its place, or `select` one chain.",
    )


def check_chains(structure: Structure | None, labels: Iterable[str], source: str | None) -> None:
    """Refuse to relate the residues of several chains if any trade places among the snapshots."""
    if structure is not None and len({label.partition(":")[0] for label in labels}) > 1:
        xyz = structure.xyz[:, carbons := alpha_carbons(structure)]
        if found := Copies(structure, carbons, xyz[0]).traded(xyz):
            raise traded_error(found[1], "some conformations", source)
