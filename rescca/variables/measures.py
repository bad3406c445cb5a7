"""Observables from the coordinates: a distance, an RMSD or a dihedral in each frame."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rescca.formats import is_real
from rescca.protein import (
    CHI_ATOMS,
    Structure,
    align_residues,
    dihedral,
    find_members,
    read_structure,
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
        found.append(
            compute_distances_core(np.ascontiguousarray(xyz[rows], np.float32), pairs, cells).min(
                axis=1
            )
        )
    return np.concatenate(found)


def deviation(first: int, target: Array, xyz: Array, _: Array | None) -> Array:
    """The RMSD in Å of the `first` atoms from `target`, once the rest are superposed on it."""
    moved = superpose(xyz[:, first:], target[first:])(xyz[:, :first])
    return np.sqrt(np.square(moved - target[:first]).sum(axis=2).mean(axis=1))


def _counterpart(structure: Structure, path: Path) -> Array:
    """Shape (atoms, 3): where each atom lies in the structure file, or NaN."""
    other = read_structure(path)
    ours, theirs = ([i for i, parent in enumerate(s.parents) if parent] for s in (structure, other))
    try:
        pairs = align_residues(
            *(
                [replace(s.residues[i], name=s.parents[i]) for i in own]
                for s, own in ((structure, ours), (other, theirs))
            )
        )
    except InputError as error:
        raise InputError(path, error.cause, "Give a `structure` of the same protein.") from None
    partner = {ours[i]: theirs[j] for i, j in pairs}
    for name in {
        r.name
        for r, parent in zip(structure.residues, structure.parents, strict=True)
        if not parent
    }:
        copies = (
            [i for i, r in enumerate(s.residues) if r.name == name and not s.parents[i]]
            for s in (structure, other)
        )
        partner |= dict(zip(*copies, strict=False))
    at = dict(
        zip(
            zip(other.atom_residue.tolist(), other.atom_names.tolist(), strict=True),
            other.xyz[0],
            strict=True,
        )
    )
    keys = zip(structure.atom_residue.tolist(), structure.atom_names.tolist(), strict=True)
    return np.array([at.get((partner.get(i, -1), name), [np.nan] * 3) for i, name in keys])


class Meters:
    """Builds the `Meter` of each measure on a structure that holds the first frame."""

    def __init__(self, structure: Structure, path: str | Path | None) -> None:
        self.structure, self.path = structure, path
        self.parents = {
            r.label: parent for r, parent in zip(structure.residues, structure.parents, strict=True)
        }
        self.index = {label: i for i, label in enumerate(self.parents)}

    def _residues(self, items: Sequence[str], key: str) -> list[int]:
        try:
            return [
                self.index[a]
                for a in find_members(self.parents, items, f"the observable {key!r}", self.path)
            ]
        except InputError as error:
            ligands = [label for label, parent in self.parents.items() if not parent]
            remedy = (
                error.remedy.partition(" A ligand must")[0]
                + f" The ligands are: {listing(ligands) or 'none'}."
            )
            raise InputError(self.path, error.cause, remedy) from None

    def _atoms(self, items: Sequence[str], key: str) -> Array:
        return np.flatnonzero(np.isin(self.structure.atom_residue, self._residues(items, key)))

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
        periodic = not all(self.structure.parents[i] for i in self.structure.atom_residue[atoms])
        return Meter(atoms, partial(closest, len(first), periodic))

    def rmsd(self, key: str, measure: Measure) -> Meter:
        """Over the heavy atoms that the frames and the structure both have."""
        path = measure.structure
        target = self.structure.xyz[0] if path is None else _counterpart(self.structure, path)
        asked = [
            self._atoms(items, key)
            for items in (measure.selections[0], measure.fit or measure.selections[0])
        ]
        present = np.isfinite(target[:, 0])
        measured, fitted = (atoms[present[atoms]] for atoms in asked)
        if not len(measured) or len(fitted) < 3:
            cause = (
                f"the observable {key!r} has {counted(len(measured), 'atom')} to measure and "
                f"{len(fitted)} to superpose"
            )
            raise InputError(
                path or self.path,
                cause,
                "Name residues that the structure has, and three atoms or more to `fit`.",
            )
        lost, warnings = np.setdiff1d(np.concatenate(asked), np.flatnonzero(present)), []
        if len(lost) and path:
            labels = [
                self.structure.residues[i].label
                for i in np.unique(self.structure.atom_residue[lost])
            ]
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
        wanted, structure = [], self.structure
        for (item,) in measure.selections:
            residue, _, name = item.rpartition(":")
            if not residue or len(found := self._residues([residue], key)) != 1:
                raise InputError(
                    self.path,
                    f"in the observable {key!r}, {item!r} does not name one residue",
                    remedy,
                )
            wanted.append((found[0], name))
        if len(wanted) == 1:
            ((i, name),) = wanted
            chis = CHI_ATOMS.get(structure.parents[i], ())
            known = {f"chi{n}": [(i, atom) for atom in atoms] for n, atoms in enumerate(chis, 1)}
            backbone = [(i - 1, "C"), (i, "N"), (i, "CA"), (i, "C"), (i + 1, "N")]
            wanted = (known | {"phi": backbone[:4], "psi": backbone[1:]}).get(name.lower(), [])
        atoms = [
            np.flatnonzero((structure.atom_residue == i) & (structure.atom_names == name.upper()))
            for i, name in wanted
        ]
        quartet = np.concatenate([np.empty(0, int), *atoms])
        broken = (
            len(measure.selections) == 1
            and (np.linalg.norm(np.diff(structure.xyz[0, quartet], axis=0), axis=1) > 2.5).any()
        )
        if len(quartet) != 4 or len(set(quartet)) < 4 or broken:
            named = ", ".join(item for (item,) in measure.selections)
            raise InputError(
                self.path,
                f"in the observable {key!r}, there is no such dihedral as {named}",
                remedy,
            )
        return Meter(quartet, lambda xyz, _: dihedral(*xyz.swapaxes(0, 1)))
