"""Observables from the coordinates: a distance, an RMSD or a dihedral in each frame."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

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
from rescca.variables.ligands import BONDS

MOST_ATOM_PAIRS = 4_000_000

# In Å. Atoms that a bond joins in one file lie no further apart than that in another, but for this.
MOST_STRETCH = 0.6


class Meter(NamedTuple):
    """`read` takes the imaged (frames, atoms, 3) coordinates of `atoms`."""

    atoms: Array
    read: Callable[[Array], Array]
    warnings: Sequence[str] = ()


def closest(first: int, xyz: Array) -> Array:
    """Å between the closest of the `first` atoms and of the rest."""
    return np.sqrt([cdist(own[:first], own[first:], "sqeuclidean").min() for own in xyz])


def deviation(first: int, target: Array, xyz: Array) -> Array:
    """The RMSD in Å of the `first` atoms from `target`, once the rest are superposed on it."""
    moved = superpose(xyz[:, first:], target[first:])(xyz[:, :first])
    return np.sqrt(np.square(moved - target[:first]).sum(axis=2).mean(axis=1))


def _counterpart(topology: Topology, first: Array, path: Path) -> Array:
    """Shape (atoms, 3): where each atom lies in the structure file, or NaN.

    Copies of a ligand pair by label. Any others pair by their places, once the proteins are
    superposed in the `first` frame.
    """
    remedy = "Give a `structure` of the same protein."
    other, partner = read_aligned(path, topology.residues, topology.parents, remedy)
    found, theirs = topology.atoms_in(other, partner), other.xyz[0]
    shared = (found >= 0) & np.isfinite(first[:, 0])
    fitted = superpose(other.xyz[:, found[shared]], first[shared])(other.xyz)[0]
    for name in {r.name for i, r in enumerate(topology.residues) if not topology.parents[i]}:
        ours, others = _copies(topology, first, name), _copies(other, fitted, name)
        if others:
            cost = np.nan_to_num(cdist(list(ours.values()), list(others.values())))
            same = np.equal.outer(
                [topology.labels[i] for i in ours], [other.labels[j] for j in others]
            )
            rows, columns = linear_sum_assignment(cost - same * (cost.sum() + 1))
            partner |= {list(ours)[i]: list(others)[j] for i, j in zip(rows, columns, strict=True)}
    found = topology.atoms_in(other, partner)
    target = np.where(found[:, None] < 0, np.nan, theirs[found])
    for i in partner.keys() - topology.protein:
        own = topology.atom_residue == i
        stretch = cdist(target[own], target[own]) - cdist(first[own], first[own])
        if (stretch[cdist(first[own], first[own]) < BONDS[0]] > MOST_STRETCH).any():
            cause = f"the atoms of {topology.labels[i]} are named otherwise than in the ensemble"
            raise InputError(path, cause, "Give them the same names.")
    return target


def _copies(atoms: HeavyAtoms, xyz: Array, ligand: str) -> dict[int, Array]:
    """By residue index, the centre of each copy of a ligand in (atoms, 3) coordinates."""
    named = (i for i, r in enumerate(atoms.residues) if r.name == ligand and not atoms.parents[i])
    return {i: xyz[atoms.atom_residue == i].mean(axis=0) for i in named}


class Meters:
    """Builds the `Meter` of each measure. `first` is the whole first frame, shape (atoms, 3)."""

    def __init__(self, topology: Topology, first: Array, path: Path) -> None:
        self.topology, self.first, self.path = topology, first, path
        self.parents = dict(zip(topology.labels, topology.parents, strict=True))

    def atoms(self, items: Sequence[str], what: str) -> Array:
        """Those of some residues and ligands. `what` asked for them."""
        try:
            found = {label for item in items for label in item_members(self.parents, item)}
        except InputError as error:
            ligands = [label for label, parent in self.parents.items() if not parent]
            remedy = f"{error.remedy} The ligands are: {listing(ligands) or 'none'}."
            raise InputError(self.path, f"in {what}, {error.cause}", remedy) from None
        chosen = np.array([label in found for label in self.parents])
        return np.flatnonzero(chosen[self.topology.atom_residue])

    def distance(self, key: str, measure: Measure) -> Meter:
        """The molecules lie together already, so the box cuts no long distance short."""
        first, second = (self.atoms(side, f"the observable {key!r}") for side in measure.selections)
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
        return Meter(atoms, partial(closest, len(first)))

    def rmsd(self, key: str, measure: Measure) -> Meter:
        """Over the heavy atoms that the frames and the structure both have, ignoring symmetry."""
        topology, path, items = self.topology, measure.structure, measure.selections[0]
        target = self.first if path is None else _counterpart(topology, self.first, path)
        asked = [
            self.atoms(own, f"the observable {key!r}") for own in (items, measure.fit or items)
        ]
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
            own = self.atoms([residue] if residue else [], f"the observable {key!r}")
            if len(found := np.unique(topology.atom_residue[own]).tolist()) != 1:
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
        return Meter(quartet, lambda xyz: dihedral(*xyz.swapaxes(0, 1)))
