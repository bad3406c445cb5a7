"""Which dihedral angles a protein has, and their values."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rescca.formats import Chunk, shortest_image
from rescca.protein import Topology, dot, is_nucleotide, parent_name
from rescca.support import Array

# In Å. No distortion stretches a bond this far, and no real box is thin enough to hide below it.
LONGEST_BOND = 4.5
NOT_SELECTED = "not selected"


@dataclass(frozen=True, eq=False)
class TorsionAtoms:
    """The angles to measure: their names, their (angles, 4) atoms, and notes on those absent."""

    columns: tuple[str, ...]
    quartets: Array
    notes: dict[str, str]

    @cached_property
    def bonds(self) -> tuple[Array, Array]:
        """The (bonds, 2) atoms of each distinct bond, and the (3, angles) bonds of each angle."""
        pairs = np.stack([self.quartets[:, :3].T, self.quartets[:, 1:].T], axis=2)
        bonds, inverse = np.unique(pairs.reshape(-1, 2), axis=0, return_inverse=True)
        return bonds, inverse.reshape(3, -1)


def find_torsions(
    topology: Topology, wanted: Collection[str], labels: Collection[str]
) -> TorsionAtoms:
    """The `wanted` angles of the residues in `labels` that have all their atoms."""
    columns, quartets = [], []
    notes = {
        r.label: "nucleic acids are not analysed"
        for i, r in enumerate(topology.residues)
        if is_nucleotide(r.name) and {(i, "C1'"), (i, "C1*")} & topology.atom_at.keys()
    }
    for i in topology.protein:
        residue, parent = topology.residues[i], topology.parents[i]
        if residue.label not in labels:
            notes[residue.label] = NOT_SELECTED
            continue
        reasons, incomplete, missing = [], [], dict[str, None]()
        for angle, members in topology.angle_atoms(i).items():
            if angle not in wanted:
                continue
            atoms = [topology.atom_at.get(member, -1) for member in members]
            absent = [name for j, name in members if j == i and (j, name) not in topology.atom_at]
            if absent:
                incomplete.append(angle)
                missing |= dict.fromkeys(absent)
            elif min(atoms) < 0:
                reasons.append(f"no {angle} at a chain end or break")
            else:
                columns.append(f"{residue.label}:{angle}")
                quartets.append(atoms)
        if incomplete:
            reasons.append(f"no {', '.join(incomplete)}: missing atoms {', '.join(missing)}")
        if not topology.chi_atoms[i] and "chi1" in wanted:
            if not parent_name(residue.name):
                reasons.append(f"no side-chain angle is known for {residue.name}")
            elif "phi" not in wanted:
                reasons.append(f"{'glycine' if parent == 'GLY' else 'alanine'} has no chi angle")
        if reasons:
            notes[residue.label] = "; ".join(reasons)
    return TorsionAtoms(tuple(columns), np.array(quartets, np.intp).reshape(-1, 4), notes)


def bond_vectors(chunk: Chunk, bonds: Array) -> tuple[Array, Array, Array]:
    """Vectors (3, bonds, frames) and squared lengths (bonds, frames) in Å, and which were too long.

    Only a bond that is too long is taken across the box. So a placeholder cell, or a box that
    was not turned with a fitted trajectory, changes nothing.
    """
    xyz = chunk.xyz.transpose(2, 1, 0)
    ends = [np.ascontiguousarray(xyz[:, atoms], np.float32) for atoms in bonds.T]
    vectors = (ends[1] - ends[0]) * np.float32(chunk.scale)
    squared = dot(vectors, vectors)
    long = squared > LONGEST_BOND**2
    if chunk.boxes is not None and long.any():
        bond, frame = np.nonzero(long)
        images = shortest_image(vectors[:, bond, frame].T, frame, chunk.boxes).T
        vectors[:, bond, frame], squared[bond, frame] = images, dot(images, images)
    return vectors, squared, long
