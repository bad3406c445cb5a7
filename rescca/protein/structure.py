"""Residues as their author named them, and the heavy atoms of a few conformations."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from rescca.support import Array

ANGLE_NAMES = ("phi", "psi", "chi1", "chi2", "chi3", "chi4")


_LABEL = re.compile(r"([^:]+):([^:]+):(-?\d+)([^\d:][^:]*)?")


@dataclass(frozen=True)
class Residue:
    """Chain, name, number and insertion code, as a viewer shows them."""

    chain: str
    name: str
    number: int
    insertion: str = ""

    @property
    def label(self) -> str:
        """``CHAIN:NAME:NUMBER`` with any insertion code, such as ``H:SER:82A``."""
        return f"{self.chain}:{self.name}:{self.number}{self.insertion}"

    @property
    def place(self) -> tuple[str, int, str]:
        """All but the name. No two residues of a structure have the same."""
        return self.chain, self.number, self.insertion

    @classmethod
    def parse(cls, label: str) -> Self:
        """The inverse of `label`. Raises ValueError for any other text."""
        match = _LABEL.fullmatch(label)
        if match is None:
            raise ValueError(f"{label!r} is not a residue label such as A:LYS:16")
        return cls(match[1], match[2], int(match[3]), match[4] or "")


@dataclass(frozen=True, eq=False)
class HeavyAtoms:
    """The heavy atoms of a model by residue, without water or later alternate locations.

    Attributes
    ----------
    residues
        In file order, with unique labels.
    parents
        For each residue, the standard amino acid that it derives from (``HIS`` for ``HID``,
        ``MET`` for ``MSE``), or an empty string for a ligand, ion, cap or nucleotide.
    atom_residue
        Shape (atoms,). Index into `residues`, never decreasing.
    atom_names, elements
        Shape (atoms,). Amino acids have the PDB's atom names; elements are in upper case.
    """

    residues: tuple[Residue, ...]
    parents: tuple[str, ...]
    atom_residue: Array
    atom_names: Array
    elements: Array

    @cached_property
    def labels(self) -> list[str]:
        """The label of each residue."""
        return [residue.label for residue in self.residues]

    @cached_property
    def protein(self) -> list[int]:
        """The indices of the amino acids."""
        return [i for i, parent in enumerate(self.parents) if parent]

    @cached_property
    def atom_at(self) -> dict[tuple[int, str], int]:
        """The index of each atom, by residue index and name."""
        keys = zip(self.atom_residue.tolist(), self.atom_names.tolist(), strict=True)
        return {key: i for i, key in enumerate(keys)}

    def _keys(self) -> Iterator[tuple[int, str, int]]:
        """Each atom's residue and name, and how many namesakes precede it there."""
        seen = Counter[tuple[int, str]]()
        for key in zip(self.atom_residue.tolist(), self.atom_names.tolist(), strict=True):
            yield *key, seen[key]
            seen[key] += 1

    def atoms_in(self, other: "HeavyAtoms", partner: Mapping[int, int]) -> Array:
        """Shape (atoms,): each atom's namesake in its residue's `partner` in `other`, or -1.

        Atoms that share a name pair in order.
        """
        theirs = {key: i for i, key in enumerate(other._keys())}
        return np.array(
            [theirs.get((partner.get(i, -1), name, n), -1) for i, name, n in self._keys()]
        )

    def at(self, xyz: Array) -> "Structure":
        """These atoms at the (snapshots, atoms, 3) coordinates."""
        return Structure(
            self.residues, self.parents, self.atom_residue, self.atom_names, self.elements, xyz
        )


@dataclass(frozen=True, eq=False)
class Structure(HeavyAtoms):
    """Heavy atoms with coordinates, and with molecules made whole.

    `xyz` has the shape (snapshots, atoms, 3), in Å. The first snapshot is the one to display.
    """

    xyz: Array

    def take(self, keep: Array) -> "Structure":
        """With only the atoms marked in `keep`, and only the residues that have any."""
        kept, atom_residue = np.unique(self.atom_residue[keep], return_inverse=True)
        residues = tuple(self.residues[i] for i in kept)
        parents = tuple(self.parents[i] for i in kept)
        names, elements = self.atom_names[keep], self.elements[keep]
        return Structure(residues, parents, atom_residue, names, elements, self.xyz[:, keep])
