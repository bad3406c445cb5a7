"""From a file's atoms to residues: which are protein, what they derive from, what is bonded."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rescca.ensemble.formats.base import Atoms
from rescca.ensemble.formats.periodic import mend
from rescca.ensemble.protein import chemistry
from rescca.ensemble.protein.naming import Group, name_residues
from rescca.ensemble.protein.residue import Residue
from rescca.ensemble.protein.structure import Structure
from rescca.errors import InputError

# In Å. A peptide bond is 1.33 long, and one missing residue leaves a gap of about 3 or more.
LONGEST_PEPTIDE_BOND = 2.5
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
        Shape (residues,): whether a peptide bond joins the residue to the one before it.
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


def describe(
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
    groups = _gather(atoms, path)
    for group in groups:
        _recognise(group)
    _mark_peptide_bonds(groups, xyz, box)
    if not any(group.parent for group in groups):
        raise InputError(
            path,
            f"there is no amino acid, with atoms named N, CA or C, among {len(atoms):,} atoms",
            "Give an all-atom or united-atom model of a protein.",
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
    return Topology(
        tuple(residues),
        tuple(group.parent for group in kept),
        atom_residue,
        atom_names,
        elements,
        index,
        np.array([group.linked for group in kept]),
        tuple(i for i, group in enumerate(kept) if group.protonated),
        tuple(warnings),
    )


def _runs(atoms: Atoms) -> Iterator[range]:
    """The stretches of atoms with one residue name and number, but for water."""
    columns = atoms.residue, atoms.number, atoms.insertion, atoms.chain, atoms.segment, atoms.part
    change = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    bounds = np.array([0, *np.flatnonzero(change) + 1, len(atoms)])
    dry = ~np.isin(atoms.residue[bounds[:-1]], list(chemistry.WATER))
    return map(range, bounds[:-1][dry].tolist(), bounds[1:][dry].tolist())


def _gather(atoms: Atoms, path: Path) -> list[Group]:
    """Atoms by residue, wherever they stand in the file, with the first of alternate locations."""
    groups: list[Group] = []
    latest: dict[tuple[str, str, str, str], Group] = {}
    for run in _runs(atoms):
        first = run[0]
        name, number, insertion, chain, segment = (
            str(column[first])
            for column in (atoms.residue, atoms.number, atoms.insertion, atoms.chain, atoms.segment)
        )
        place = chain, segment, number, insertion
        names = atoms.name[first : run.stop].tolist()
        altlocs = atoms.altloc[first : run.stop].tolist()
        group = latest.get(place)
        if group is not None and group.residue.name != name:
            if all(altlocs) and group is groups[-1]:
                continue
            group = None
        elif group is not None and any(
            atom in group.atoms and not altloc for atom, altloc in zip(names, altlocs, strict=True)
        ):
            group = None
        for i, atom, altloc in zip(run, names, altlocs, strict=True):
            if group is not None and atom in group.atoms:
                if altloc or atoms.altloc[group.atoms[atom]]:
                    continue
                if atom == next(iter(group.atoms)) and {"N", "CA"} <= group.atoms.keys():
                    group = None
                else:
                    # Ligands may repeat a name. The tag keeps their atoms apart.
                    atom = f"{atom} {i - first}"
            if group is None:
                clean = "_".join(name.replace(":", " ").split()) or "UNK"
                code = insertion if insertion.isalpha() else ""
                residue = Residue(chain, clean, _residue_number(number, name, path), code)
                group = Group(residue, segment, int(atoms.part[i]), bool(atoms.hetero[i]))
                groups.append(group)
                latest[place] = group
            group.atoms[atom] = i
    return groups


def _residue_number(text: str, name: str, path: Path) -> int:
    """A decimal number, or the hybrid-36 code that follows 9999."""
    if text.removeprefix("-").isdecimal():
        return int(text)
    if len(text) == 4 and text.isascii() and text.isalnum() and text[0].isalpha():
        return int(text, 36) - 10 * 36**3 + 10_000 + 26 * 36**3 * text[0].islower()
    if not chemistry.parent_name(name):
        return 0
    raise InputError(
        path,
        f"a residue {name} has the number {text!r}",
        "Check that the columns of the file are aligned.",
    )


def _recognise(group: Group) -> None:
    """Set the parent of a residue that may be an amino acid, and give its atoms the PDB's names."""
    backbone = {"N", "CA", "C"} & group.atoms.keys()
    parent = chemistry.parent_name(group.residue.name) if backbone else ""
    if not parent and len(backbone) == 3:
        parent = chemistry.parent_from_atoms(group.atoms)
    if parent:
        group.parent = parent
        group.protonated = chemistry.has_acid_hydrogen(group.residue.name, parent, group.atoms)
        standard = {name: chemistry.standard_atom_name(parent, name) for name in group.atoms}
        group.atoms = {
            name if standard[name] in group.atoms else standard[name]: i
            for name, i in group.atoms.items()
        }


def _mark_peptide_bonds(groups: list[Group], xyz: NDArray, box: NDArray | None) -> None:
    """Mark the bonds, and demote what resembles an amino acid but is bonded to none."""
    pairs = [(a, b) for a, b in pairwise(groups) if "C" in a.atoms and "N" in b.atoms]
    ends = np.array([(a.atoms["C"], b.atoms["N"]) for a, b in pairs], int).reshape(-1, 2)
    bonds = mend(xyz[ends[:, 1]] - xyz[ends[:, 0]], box, LONGEST_PEPTIDE_BOND)
    bonded = set()
    for (a, b), length in zip(pairs, np.linalg.norm(bonds, axis=1), strict=True):
        if length <= LONGEST_PEPTIDE_BOND and (a.parent or b.parent):
            b.linked = True
            bonded |= {a, b}
    chains = {group.residue.chain for group in bonded} - {""}
    for group in set(groups) - bonded:
        name, chain = group.residue.name, group.residue.chain
        ligand = group.hetero and name in chemistry.CHI_ATOMS
        free = "OXT" in group.atoms and chain not in chains
        if (bonded and (ligand or free)) or not chemistry.parent_name(name):
            group.parent, group.protonated = "", False


def _is_bulk(group: Group, copies: int) -> bool:
    name = group.residue.name.upper()
    if group.parent or group.linked or "C1'" in group.atoms or name in chemistry.N_CAPS:
        return False
    return name in chemistry.LIPIDS or name in chemistry.SALT or copies > MOST_LIGAND_COPIES


def sequence_difference(first: Topology, other: Topology) -> str | None:
    """How the protein of `other` differs from that of `first`, in words; None if it does not."""
    ours, theirs = _paired_protein(first, other)
    for i, j in zip(ours, theirs, strict=False):
        if first.parents[i] != other.parents[j]:
            return f"has {other.residues[j].label} where the first has {first.residues[i].label}"
    if len(ours) != len(theirs):
        return f"has {len(theirs):,} amino acids where the first has {len(ours):,}"
    return None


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
