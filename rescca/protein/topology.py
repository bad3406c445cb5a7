"""From a file's atoms to residues: which are protein, what they derive from, what is bonded."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from rescca.formats import Atoms
from rescca.protein import chemistry
from rescca.protein.bonds import check_copies, mark_beads, mark_peptide_bonds, side_chain_path
from rescca.protein.groups import Group, gather
from rescca.protein.labels import name_residues
from rescca.protein.structure import HeavyAtoms
from rescca.support import Array, InputError

# A kind of molecule with more copies than this is solvent or membrane, whatever its name.
MOST_LIGAND_COPIES = 30


@dataclass(frozen=True, eq=False)
class Topology(HeavyAtoms):
    """The heavy atoms of a file: where they lie in it, and what is bonded.

    Attributes
    ----------
    index
        Shape (atoms,): where each atom lies in the file.
    linked
        Shape (residues,): whether a peptide bond joins it to the residue before it in the file.
    before
        By index: the residue whose C is bonded to this one's N, wherever it stands.
    chi_atoms
        By index, for each amino acid: the names of the atoms of each chi angle.
    charges
        By index, for each amino acid: the charge of its side chain.
    absent
        The names of the ligands that the file declares, and has no atoms of.
    """

    index: Array
    linked: Array
    before: dict[int, int]
    chi_atoms: dict[int, tuple[tuple[str, ...], ...]]
    charges: dict[int, int]
    absent: tuple[str, ...]
    warnings: tuple[str, ...]

    @property
    def protonated(self) -> list[int]:
        """The indices of ASP and GLU residues with an acid hydrogen."""
        return [i for i, q in self.charges.items() if not q and self.parents[i] in ("ASP", "GLU")]

    @cached_property
    def after(self) -> dict[int, int]:
        """The inverse of `before`."""
        return {before: i for i, before in self.before.items()}

    def angle_atoms(self, i: int) -> dict[str, list[tuple[int, str]]]:
        """The four keys of `atom_at` for each angle of residue `i`. An absent neighbour is -1."""
        before, after = self.before.get(i, -1), self.after.get(i, -1)
        backbone = [(before, "C"), (i, "N"), (i, "CA"), (i, "C"), (after, "N")]
        angles = {"phi": backbone[:4], "psi": backbone[1:]}
        for n, names in enumerate(self.chi_atoms.get(i, ()), 1):
            angles[f"chi{n}"] = [(i, name) for name in names]
        return angles

    @cached_property
    def molecule(self) -> Array:
        """Shape (atoms,): the unbroken stretch of chain or strand, or the ligand, of each atom."""
        follows = self.linked.copy()
        for i, (before, residue) in enumerate(pairwise(self.residues), 1):
            strand = (i - 1, "O3'") in self.atom_at and {
                (i, "P"),
                (i, "C1'"),
            } <= self.atom_at.keys()
            follows[i] |= strand and (before.chain, before.number + 1) == residue.place[:2]
        return np.cumsum(~follows, dtype=np.intp)[self.atom_residue]


def find_topology(
    atoms: Atoms,
    xyz: Array,
    box: Array | None,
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
        groups = [g for g in groups if g.residue.name.upper() in keep or not _is_bulk(g, copies)]
    mark_beads(groups, xyz)
    rows, kept = [], list[Group]()
    for group in groups:
        if heavy := _heavy_atoms(group, atoms):
            rows += [(len(kept), *atom) for atom in heavy]
            kept.append(group)
    residues, warnings = name_residues(kept)
    atom_residue, atom_names, elements, index = map(np.array, zip(*rows, strict=True))
    place = {group: i for i, group in enumerate(kept)}

    def chi_atoms(i: int) -> tuple[tuple[str, ...], ...]:
        known = chemistry.CHI_ATOMS[kept[i].parent]
        if chemistry.parent_name(kept[i].residue.name):
            return known
        own = atom_residue == i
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
        {i: chi_atoms(i) for i, group in enumerate(kept) if group.parent},
        {i: group.charge for i, group in enumerate(kept) if group.parent},
        absent_ligands(atoms),
        tuple(warnings),
    )


def absent_ligands(atoms: Atoms) -> tuple[str, ...]:
    """The names of the ligands that a file declares, and has no atoms of."""
    names = sorted(set(atoms.declared) - chemistry.WATER - {""})
    return tuple(a for a in names if not chemistry.parent_name(a) and a not in atoms.residue)


def _heavy_atoms(group: Group, atoms: Atoms) -> list[tuple[str, str, int]]:
    """The name, element and index in the file of each."""
    alone, heavy = len(group.atoms) == 1 and not group.parent and not group.linked, []
    for name, i in group.atoms.items():
        written, stated = str(atoms.name[i]), str(atoms.element[i])
        element = chemistry.heavy_element(written, stated, group.parent, alone)
        if group.beads:
            # Viewers know the chain by its alpha carbons.
            element = "C" if group.parent and name == "CA" else chemistry.BEAD
        if element:
            heavy.append((name.partition(" ")[0], element, i))
    return heavy


def _is_bulk(group: Group, copies: Counter[str]) -> bool:
    name = group.residue.name.upper()
    if group.parent or group.linked or "C1'" in group.atoms or name in chemistry.N_CAPS:
        return False
    many = copies[group.residue.name] > MOST_LIGAND_COPIES
    return many or name in chemistry.LIPIDS or name in chemistry.SALT


def substitutions(first: Topology, other: Topology) -> dict[int, int]:
    """The amino acids of `first` that are others in `other`, each with the index of that one."""
    pairs = zip(*_paired_protein(first, other), strict=False)
    return {i: j for i, j in pairs if first.parents[i] != other.parents[j]}


def _paired_protein(first: Topology, other: Topology) -> tuple[Sequence[int], Sequence[int]]:
    """The amino acids of both, paired by chain and number if they all are, or else in order."""
    ours = {(first.residues[i].place, first.parents[i]): i for i in first.protein}
    theirs = {(other.residues[i].place, other.parents[i]): i for i in other.protein}
    if ours.keys() == theirs.keys():
        return first.protein, [theirs[place] for place in ours]
    return first.protein, other.protein


def match_atoms(first: Topology, other: Topology) -> Array:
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
    found = first.atoms_in(other, partner)
    return np.where(found < 0, -1, other.index[found])
