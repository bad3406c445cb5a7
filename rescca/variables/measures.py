"""Observables from the coordinates: a distance, an RMSD or a dihedral in each frame."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rescca.formats import is_real
from rescca.protein import (
    LONGEST_PEPTIDE_BOND,
    HeavyAtoms,
    Topology,
    dihedral,
    item_members,
    read_aligned,
    superpose,
)
from rescca.settings import Measure
from rescca.support import Array, InputError, counted, listing

MOST_ATOM_PAIRS = 4_000_000


class Meter(NamedTuple):
    """`read` takes the whole (frames, atoms, 3) coordinates of `atoms`, and the boxes."""

    atoms: Array
    read: Callable[[Array, Array | None], Array]
    warnings: Sequence[str] = ()


def closest(first: int, periodic: bool, xyz: Array, boxes: Array | None) -> Array:
    """Å between the closest of the `first` atoms and of the rest; if `periodic`, in any image."""
    from mdtraj.geometry.distance import compute_distances_core

    pairs = np.mgrid[:first, first : xyz.shape[1]].reshape(2, -1).T.astype(np.int32)
    if not periodic or boxes is None or not is_real(boxes).all():
        boxes = None
    step, found = MOST_ATOM_PAIRS // len(pairs), []
    for rows in (slice(start, start + step) for start in range(0, len(xyz), step)):
        cells = None if boxes is None else np.ascontiguousarray(boxes[rows], np.float32)
        frames = np.ascontiguousarray(xyz[rows], np.float32)
        found.append(compute_distances_core(frames, pairs, cells).min(axis=1))
    return np.concatenate(found)


def deviation(first: int, target: Array, xyz: Array, _: Array | None) -> Array:
    """The RMSD in Å of the `first` atoms from `target`, once the rest are superposed on it."""
    moved = superpose(xyz[:, first:], target[first:])(xyz[:, :first])
    return np.sqrt(np.square(moved - target[:first]).sum(axis=2).mean(axis=1))


def _counterpart(topology: Topology, path: Path) -> Array:
    """Shape (atoms, 3): where each atom lies in the structure file, or NaN."""
    remedy = "Give a `structure` of the same protein."
    other, partner = read_aligned(path, topology.residues, topology.parents, remedy)
    # The copies of a ligand pair in order.
    for name in {residue.name for residue in topology.residues}:
        partner |= dict(zip(_copies(topology, name), _copies(other, name), strict=False))
    found = topology.atoms_in(other, partner)
    return np.where(found[:, None] < 0, np.nan, other.xyz[0, found])


def _copies(atoms: HeavyAtoms, ligand: str) -> list[int]:
    return [i for i, r in enumerate(atoms.residues) if r.name == ligand and not atoms.parents[i]]


class Meters:
    """Builds the `Meter` of each measure. `first` is the whole first frame, shape (atoms, 3)."""

    def __init__(self, topology: Topology, first: Array, path: Path) -> None:
        self.topology, self.first, self.path = topology, first, path
        self.parents = dict(zip(topology.labels, topology.parents, strict=True))

    def _residues(self, items: Sequence[str], key: str) -> list[int]:
        try:
            found = {label for item in items for label in item_members(self.parents, item)}
        except InputError as error:
            ligands = [label for label, parent in self.parents.items() if not parent]
            remedy = f"{error.remedy} The ligands are: {listing(ligands) or 'none'}."
            cause = f"in the observable {key!r}, {error.cause}"
            raise InputError(self.path, cause, remedy) from None
        return [i for i, label in enumerate(self.parents) if label in found]

    def _atoms(self, items: Sequence[str], key: str) -> Array:
        return np.flatnonzero(np.isin(self.topology.atom_residue, self._residues(items, key)))

    def distance(self, key: str, measure: Measure) -> Meter:
        """Within the protein the box plays no part, so a long distance is not cut short."""
        first, second = (self._atoms(side, key) for side in measure.selections)
        if np.isin(first, second).any():
            cause = (
                f"the two selections of the observable {key!r} overlap, so its distance is always 0"
            )
            raise InputError(self.path, cause, "Let each residue stand in only one of them.")
        if (pairs := len(first) * len(second)) > MOST_ATOM_PAIRS:
            cause = (
                f"the observable {key!r} needs {pairs:,} distances a frame; the limit is "
                f"{MOST_ATOM_PAIRS:,}"
            )
            raise InputError(self.path, cause, "Name only the residues that can come close.")
        atoms = np.append(first, second)
        periodic = not all(self.topology.parents[i] for i in self.topology.atom_residue[atoms])
        return Meter(atoms, partial(closest, len(first), periodic))

    def rmsd(self, key: str, measure: Measure) -> Meter:
        """Over the heavy atoms that the frames and the structure both have."""
        topology, path, items = self.topology, measure.structure, measure.selections[0]
        target = self.first if path is None else _counterpart(topology, path)
        asked = self._atoms(items, key), self._atoms(measure.fit or items, key)
        present = np.isfinite(target[:, 0])
        measured, fitted = (atoms[present[atoms]] for atoms in asked)
        if not len(measured) or len(fitted) < 3:
            cause = (
                f"the observable {key!r} has {counted(len(measured), 'atom')} to measure and "
                f"{len(fitted)} to superpose"
            )
            remedy = "Name residues that the structure has, and three atoms or more to `fit`."
            raise InputError(path or self.path, cause, remedy)
        lost, warnings = np.setdiff1d(np.concatenate(asked), np.flatnonzero(present)), []
        if len(lost) and path:
            labels = [topology.labels[i] for i in np.unique(topology.atom_residue[lost])]
            warnings.append(
                f"{key}: {path.name} lacks {counted(len(lost), 'atom')} of {listing(labels)}, "
                "which the RMSD leaves out."
            )
        atoms = np.append(measured, fitted)
        return Meter(atoms, partial(deviation, len(measured), target[atoms]), warnings)

    def dihedral(self, key: str, measure: Measure) -> Meter:
        """Of a named angle or of four atoms, in degrees from −180 to 180."""
        remedy = (
            "Name one angle of one residue, such as A:16:chi1, or four of its heavy atoms, such "
            "as A:16:CA."
        )
        topology, items, wanted = self.topology, [item for (item,) in measure.selections], []
        for item in items:
            residue, _, name = item.rpartition(":")
            if not residue or len(found := self._residues([residue], key)) != 1:
                cause = f"in the observable {key!r}, {item!r} does not name one residue"
                raise InputError(self.path, cause, remedy)
            wanted.append((found[0], name))
        if len(items) == 1:
            ((i, name),) = wanted
            wanted = topology.angle_atoms(i).get(name.lower(), [])
        atoms = [
            np.flatnonzero((topology.atom_residue == i) & (topology.atom_names == name.upper()))
            for i, name in wanted
        ]
        quartet = np.concatenate([np.empty(0, int), *atoms])
        bonds = np.linalg.norm(np.diff(self.first[quartet], axis=0), axis=1)
        broken = len(items) == 1 and (bonds > LONGEST_PEPTIDE_BOND).any()
        if len(quartet) != 4 or len(set(quartet)) < 4 or broken:
            cause = f"in the observable {key!r}, there is no such dihedral as {', '.join(items)}"
            raise InputError(self.path, cause, remedy)
        return Meter(quartet, lambda xyz, _: dihedral(*xyz.swapaxes(0, 1)))
