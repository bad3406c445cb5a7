"""Heavy-atom coordinates of a few conformations, for distances, sampling and display."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rescca.ensemble.protein.residue import Residue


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
