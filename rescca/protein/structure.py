"""Residues as their author named them, and the heavy atoms of a few conformations."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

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

    @classmethod
    def parse(cls, label: str) -> Self:
        """The inverse of `label`. Raises ValueError for any other text."""
        match = _LABEL.fullmatch(label)
        if match is None:
            raise ValueError(f"{label!r} is not a residue label such as A:LYS:16")
        return cls(match[1], match[2], int(match[3]), match[4] or "")


@dataclass(frozen=True, eq=False)
class Structure:
    """Heavy atoms, without water, with molecules made whole.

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
    xyz
        Shape (snapshots, atoms, 3), in Å. The first snapshot is the one to display.
    """

    residues: tuple[Residue, ...]
    parents: tuple[str, ...]
    atom_residue: NDArray[np.intp]
    atom_names: NDArray[np.str_]
    elements: NDArray[np.str_]
    xyz: NDArray[np.float32]

    def take(self, keep: NDArray[np.bool_]) -> "Structure":
        """With only the atoms marked in `keep`, and only the residues that have any."""
        kept, atom_residue = np.unique(self.atom_residue[keep], return_inverse=True)
        residues, parents = (tuple(own[i] for i in kept) for own in (self.residues, self.parents))
        names, elements = self.atom_names[keep], self.elements[keep]
        return Structure(residues, parents, atom_residue, names, elements, self.xyz[:, keep])
