"""From a file's atoms to residues: which are protein, what they derive from, what is bonded."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rescca.formats import Atoms
from rescca.protein import chemistry
from rescca.protein.bonds import check_copies, mark_peptide_bonds, side_chain_path
from rescca.protein.groups import gather
from rescca.protein.labels import Group, name_residues
from rescca.protein.structure import Residue, Structure
from rescca.support import InputError

# A kind of molecule with more copies than this is solvent or membrane, whatever its name.
MOST_LIGAND_COPIES = 30


@dataclass(frozen=True, eq=False)
class Topology:
    """The heavy atoms of a file by residue, without water or later alternate locations.

    Attributes
    ----------
    residues, parents, atom_residue, atom_names, elements
        As in `Structure`.
    index
        Shape (atoms,): where each atom lies in the file.
    linked
        Shape (residues,): whether a peptide bond joins it to the residue before it in the file.
    before
        By index: the residue whose C is bonded to this one's N, wherever it stands.
    chi_atoms
        By index, for an amino acid of an unlisted name: the atoms of each chi angle.
    protonated
        The indices of ASP and GLU residues with an acid hydrogen.
    """

    residues: tuple[Residue, ...]
    parents: tuple[str, ...]
    atom_residue: NDArray[np.intp]
    atom_names: NDArray[np.str_]
    elements: NDArray[np.str_]
    index: NDArray[np.intp]
    linked: NDArray[np.bool_]
    before: dict[int, int]
    chi_atoms: dict[int, tuple[tuple[str, ...], ...]]
    protonated: tuple[int, ...]
    warnings: tuple[str, ...]

    @cached_property
    def protein(self) -> list[int]:
        """The indices of the amino acids."""
        return [i for i, parent in enumerate(self.parents) if parent]

    @cached_property
    def atom_at(self) -> dict[tuple[int, str], int]:
        """The index of each atom, by residue index and name."""
        keys = zip(self.atom_residue.tolist(), self.atom_names.tolist(), strict=True)
        return {key: i for i, key in enumerate(keys)}

    @property
    def molecule(self) -> NDArray[np.intp]:
        """Shape (atoms,): the unbroken stretch of chain, or the ligand, of each atom."""
        return np.cumsum(~self.linked, dtype=np.intp)[self.atom_residue]

    def structure(self, xyz: NDArray[np.float32]) -> Structure:
        """These atoms at the (snapshots, atoms, 3) coordinates."""
        return Structure(
            self.residues, self.parents, self.atom_residue, self.atom_names, self.elements, xyz
        )


def find_topology(
    atoms: Atoms,
    xyz: NDArray,
    box: NDArray | None,
    path: Path,
    *,
    bulk: bool = False,
    keep: Collection[str] = (),
) -> Topology:
    """Interpret the atoms of `path`, with one conformation in Å to show the peptide bonds.

    Lipids, salt and other solvent are left out unless `bulk` is set, or `keep` has their residue
    name in capitals. Water always is.
    """
    groups = gather(atoms, path)
    mark_peptide_bonds(groups, xyz, box)
    check_copies(groups, xyz, path)
    if not any(group.parent for group in groups):
        raise InputError(
            path,
            f"there is no amino acid, with atoms named N, CA or C, among {len(atoms):,} atoms",
            "Give a model of a protein, with its atoms or with a bead named CA or BB in each "
            "residue.",
        )
    if not bulk:
        copies = Counter(group.residue.name for group in groups)
        groups = [
            group
            for group in groups
            if group.residue.name.upper() in keep or not _is_bulk(group, copies[group.residue.name])
        ]
    rows, kept = [], list[Group]()
    names, stated = atoms.name, atoms.element
    for group in groups:
        alone = len(group.atoms) == 1 and not group.parent and not group.linked
        heavy = [
            (len(kept), name.partition(" ")[0], element, i)
            for name, i in group.atoms.items()
            if (
                element := chemistry.heavy_element(
                    str(names[i]), str(stated[i]), group.parent, alone
                )
            )
        ]
        if heavy:
            rows += heavy
            kept.append(group)
    residues, warnings = name_residues(kept)
    atom_residue, atom_names, elements, index = map(np.array, zip(*rows, strict=True))
    place = {group: i for i, group in enumerate(kept)}

    def chi_atoms(i: int) -> tuple[tuple[str, ...], ...]:
        own, known = atom_residue == i, chemistry.CHI_ATOMS[kept[i].parent]
        start = ["N", "CA", "CB", *(quartet[3] for quartet in known)]
        walked = side_chain_path(
            start, dict(zip(atom_names[own].tolist(), xyz[index[own]], strict=True)), box
        )
        return tuple(tuple(walked[n : n + 4]) for n in range(len(walked) - 3))

    return Topology(
        tuple(residues),
        tuple(group.parent for group in kept),
        atom_residue,
        atom_names,
        elements,
        index,
        np.array([group.linked for group in kept]),
        {i: place[group.before] for i, group in enumerate(kept) if group.before in place},
        {
            i: chi_atoms(i)
            for i, g in enumerate(kept)
            if g.parent and not chemistry.parent_name(g.residue.name)
        },
        tuple(i for i, group in enumerate(kept) if group.protonated),
        tuple(warnings),
    )


def _is_bulk(group: Group, copies: int) -> bool:
    name = group.residue.name.upper()
    if group.parent or group.linked or "C1'" in group.atoms or name in chemistry.N_CAPS:
        return False
    return name in chemistry.LIPIDS or name in chemistry.SALT or copies > MOST_LIGAND_COPIES


def substitutions(first: Topology, other: Topology) -> dict[int, int]:
    """The amino acids of `first` that are others in `other`, each with the index of that one."""
    pairs = zip(*_paired_protein(first, other), strict=False)
    return {i: j for i, j in pairs if first.parents[i] != other.parents[j]}


def _paired_protein(first: Topology, other: Topology) -> tuple[Sequence[int], Sequence[int]]:
    """The amino acids of both, paired by chain and number if they all are, or else in order."""
    ours, theirs = (
        {
            (t.residues[i].chain, t.residues[i].number, t.residues[i].insertion, t.parents[i]): i
            for i in t.protein
        }
        for t in (first, other)
    )
    if ours.keys() == theirs.keys():
        return first.protein, [theirs[place] for place in ours]
    return first.protein, other.protein


def match_atoms(first: Topology, other: Topology) -> NDArray[np.intp]:
    """Shape (atoms,): where each atom of `first` lies in the file of `other`, or -1."""
    partner = dict(zip(*_paired_protein(first, other), strict=True))
    ligands = {r: j for j, r in enumerate(other.residues) if not other.parents[j]}
    partner |= {
        i: ligands[r] for i, r in enumerate(first.residues) if r in ligands and i not in partner
    }
    for i, j in list(partner.items()):
        # A cap goes with the residue that it is bonded to, whatever its number.
        if first.linked[i] and other.linked[j]:
            partner.setdefault(i - 1, j - 1)
        if first.linked[i + 1 : i + 2].any() and other.linked[j + 1 : j + 2].any():
            partner.setdefault(i + 1, j + 1)
    keys = zip(first.atom_residue.tolist(), first.atom_names.tolist(), strict=True)
    found = np.array([other.atom_at.get((partner.get(i, -1), name), -1) for i, name in keys])
    return np.where(found < 0, -1, other.index[found])
