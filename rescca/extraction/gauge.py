"""Measuring the angles of conformations, and refusing those that cannot be right."""

import numpy as np

from rescca.extraction.replica import Replica
from rescca.formats import Chunk
from rescca.protein import LONGEST_PEPTIDE_BOND, Topology, bond_dihedral
from rescca.support import Array, InputError, listing
from rescca.variables import LONGEST_BOND, MAKE_WHOLE, MOST_MISFIT, TorsionAtoms, bond_vectors

# In Å. Where more than this share of the bonds lies outside, the names do not fit the atoms.
USUAL_BOND = (0.9, 2.3)
MOST_UNUSUAL = 0.25

# In Å. A bond that was mended with the right box is as long as others of its kind. The box is wrong
# if one differs by `MOST_MISFIT`, or if their RMS exceeds this by more than one such bond would.
USUAL_MISFIT = 0.07


class Gauge:
    """Measures the torsions of one protein in the kept frames of one replica."""

    def __init__(self, topology: Topology, torsions: TorsionAtoms, replica: Replica) -> None:
        self.topology, self.replica, self.reader = topology, replica, replica.reader
        self.bonds, self.angle_bonds = torsions.bonds
        self.peptide = np.diff(topology.atom_residue[self.bonds], axis=1) != 0
        self.lacking = np.zeros(len(torsions.columns), bool)
        parents = np.array(topology.parents)[topology.atom_residue[self.bonds[:, 1]]]
        names = np.column_stack([parents, np.sort(topology.atom_names[self.bonds], axis=1)])
        self.kinds = np.unique(names, axis=0, return_inverse=True)[1].ravel()
        # Counts and sums: of whole bonds' lengths by kind, and of mended ones' squared misfits.
        self._whole, self._mended = np.zeros((2, len(self.bonds))), np.zeros(2)

    def measure(self, chunk: Chunk, index: Array, frames: range) -> Array:
        """Shape (frames, angles), in degrees. `index` places the topology's atoms in the chunk.

        An angle that a model lacks, for a missing atom (-1) or a chain break, joins `lacking`.
        """
        with np.errstate(all="ignore"):
            vectors, squared, mended = bond_vectors(chunk, index[self.bonds])
            degrees = bond_dihedral(*(vectors[:, own] for own in self.angle_bonds)).T
        absent: Array = np.min(index[self.bonds], axis=1, keepdims=True) < 0
        usual = _is_usual(squared) | absent
        if not usual.all():
            if chunk.atoms is not None:
                absent = absent | (self.peptide & (squared > LONGEST_PEPTIDE_BOND**2))
            broken = ~(absent | ((squared > 0) & (squared <= LONGEST_BOND**2)))
            misfit = (~usual).sum(axis=0) > max(MOST_UNUSUAL * len(usual), 3)
            for i in np.flatnonzero(broken.any(axis=0) | misfit)[:1]:
                self.replica.check_coordinates(chunk.xyz[i, index[index >= 0]], frames[i])
                raise self._fault(squared[:, i], broken[:, i], misfit[i], frames[i])
        if (mended := mended & ~absent).any():
            self._check_mended(squared, mended, ~(mended | absent), frames)
        self.lacking |= absent.max(axis=1)[self.angle_bonds].max(axis=0)
        return degrees

    def _check_mended(self, squared: Array, mended: Array, whole: Array, frames: range) -> None:
        lengths = np.sqrt(squared)
        for row, values in zip(self._whole, (whole, np.where(whole, lengths, 0)), strict=True):
            row += np.bincount(self.kinds, values.sum(axis=1), len(row))
        frame, bond = np.nonzero(mended.T)
        (count, total), found = self._whole[:, self.kinds[bond]], lengths[bond, frame]
        misfit = found - np.where(count, total / np.maximum(count, 1), found.clip(1.4, 1.8))
        self._mended += np.count_nonzero(count), np.square(misfit[count > 0]).sum()
        uneven = self._mended[1] > self._mended[0] * USUAL_MISFIT**2 + MOST_MISFIT**2
        if abs(misfit[i := np.abs(misfit).argmax()]) > MOST_MISFIT or uneven:
            path, name = self.reader.locate(frames[frame[i]])
            raise InputError(
                path,
                f"the protein is split in {name}, and the box does not fit: once mended, "
                f"{self._bond(bond[i], squared[:, frame[i]])} long",
                "The frames were turned after they were wrapped, or the box is another frame's. "
                + MAKE_WHOLE,
            )

    def unusual_bonds(self, chunk: Chunk, index: Array) -> list[str]:
        """A warning of any bond of the chunk's first frame that is too short or too long."""
        squared = bond_vectors(chunk, index[self.bonds])[1][:, 0]
        bonds = [self._bond(i, squared) for i in np.flatnonzero(~_is_usual(squared)).tolist()]
        text = f"Some bonds have unusual lengths, so check the atom names: {listing(bonds, 3)}."
        return [text] if bonds else []

    def _bond(self, bond: int, squared: Array) -> str:
        atoms = self.bonds[bond]
        label = self.topology.labels[self.topology.atom_residue[atoms[1]]]
        names = "–".join(self.topology.atom_names[atoms])
        return f"{names} of {label} is {np.sqrt(squared[bond]):.1f} Å"

    def _fault(self, squared: Array, broken: Array, misfit: bool, frame: int) -> InputError:
        name = self.reader.locate(frame)[1]
        if not misfit:
            bond = self._bond(int(np.argmax(broken)), squared)
            return self.replica.error(
                frame,
                f"the protein is broken in {name}, and no box mends it: {bond} long",
                f"{MAKE_WHOLE} If only that residue is wrong, leave it out with `select`.",
            )
        unusual = np.flatnonzero(~_is_usual(squared))
        bonds = (
            f"{len(unusual):,} of {len(squared):,} bonds have impossible lengths "
            f"({self._bond(unusual[0], squared)})"
        )
        # A topology that fitted the earlier frames is not at fault.
        if frame != self.replica.kept[0]:
            return self.replica.error(frame, f"{name} is damaged: {bonds}")
        remedy = "Check that the topology lists the atoms in the order of the coordinates."
        return self.replica.error(frame, f"the topology does not fit {name}: {bonds}", remedy)


def _is_usual(squared: Array) -> Array:
    return (squared > USUAL_BOND[0] ** 2) & (squared < USUAL_BOND[1] ** 2)
