"""Whether several chains can share one frame of reference. Lengths are in Å."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from rescca.protein import HeavyAtoms, Structure, Topology, describe_chains, superpose
from rescca.support import Array, File, InputError, listing

# Two molecules stay together if two of their CA atoms lie this close in this share of the frames,
# or if the distances between them vary by less than the third on average.
NEAR_CARBONS, LASTING, STEADY = 12.0, 0.9, 3.0

# Of more CA atoms than this, evenly spaced ones stand for the rest.
MOST_ATOMS = 2000

# Chains have traded places if relabelling them divides the RMSD by this.
BETTER = 4.0


def alpha_carbons(structure: HeavyAtoms) -> Array:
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
        close += distances < NEAR_CARBONS
        total += distances
        squares += distances**2
    _, starts, sizes = np.unique(piece[kept], return_index=True, return_counts=True)
    spread = np.sqrt(np.maximum(squares / len(xyz) - (total / len(xyz)) ** 2, 0))
    steady = np.add.reduceat(np.add.reduceat(spread, starts), starts, 1) / np.outer(sizes, sizes)
    touching = np.maximum.reduceat(np.maximum.reduceat(close, starts), starts, 1) / len(xyz)
    return connected_components((touching >= LASTING) | (steady < STEADY), directed=False)[1][piece]


def common_frame(
    topology: Topology, carbons: Array, xyz: Array, chosen: Array, placed: bool, path: Path
) -> Array:
    """Which `carbons` to superpose on: the assembly that holds the `chosen` ones.

    `xyz` has the shape (frames, carbons, 3). Where chains trade places, only one may be
    chosen. Residues that are `placed` must all lie in one assembly.
    """
    frame, copies = np.ones(len(carbons), bool), Copies(topology, carbons, xyz[0])
    if found := copies.traded(xyz):
        if len(set(copies.chains[chosen])) > 1:
            raise traded_error(found[1], "some conformations", path)
        frame = np.isin(copies.chains, copies.chains[chosen])
    groups = assemblies(xyz, topology.molecule[carbons])
    if placed and len(loose := np.unique(groups[chosen])) > 1:
        owners = (topology.atom_residue[carbons[chosen & (groups == group)]] for group in loose)
        names = [f"({describe_chains([topology.residues[i] for i in own])})" for own in owners]
        raise InputError(
            path,
            f"the molecules {listing(names, 4)} move freely against each other, so their positions "
            "have no common frame, and every pair would look coupled",
            "Analyse each alone with `select`, or all together without `positions`. If they are "
            "bound for a part of the run, choose that part with `frames`.",
        )
    frame &= groups == np.bincount(groups, chosen).argmax()
    return frame if frame.sum() >= 3 else np.ones_like(frame)


class Copies:
    """Finds the frames in which identical chains have traded places.

    `carbons` are some of the structure's CA atoms, and `xyz` (carbons, 3) their usual places.
    """

    def __init__(self, structure: HeavyAtoms, carbons: Array, xyz: Array) -> None:
        owners = structure.atom_residue[carbons]
        chains = self.chains = np.array([structure.residues[i].chain for i in owners])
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
        squares = cdist(found.reshape(-1, 9), usual, "sqeuclidean")
        squares = squares.reshape(len(xyz), len(usual), -1)
        squares[:, ~self._alike] = np.inf
        better = BETTER**2 * squares.min(axis=2).sum(axis=1) < np.linalg.trace(squares)
        for frame in np.flatnonzero(better)[:1].tolist():
            moved = squares[frame].argmin(axis=1) != np.arange(len(usual))
            return frame, np.array(list(self._atoms))[moved].tolist()
        return None


def traded_error(chains: list[str], where: str, path: File | None) -> InputError:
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
        carbons = alpha_carbons(structure)
        xyz = structure.xyz[:, carbons]
        if found := Copies(structure, carbons, xyz[0]).traded(xyz):
            raise traded_error(found[1], "some conformations", source)
