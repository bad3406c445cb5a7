"""A file's atoms by residue, under the names and numbers that its writer meant."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from rescca.formats import Atoms
from rescca.protein import chemistry
from rescca.protein.structure import Residue
from rescca.support import InputError

# What coarse-grained models call the bead of the backbone, and Martini's massless charges.
_BEADS, _DUMMIES = {"BB", "BAS"}, {"SCP", "SCN"}
_FOUR_DIGITS = re.compile(r"[0-9A-Za-z]{4}")


@dataclass(eq=False)
class Group:
    """The atoms of one residue, and what its file calls it.

    `atoms` maps each atom's name to its index in the file. A peptide bond joins it to the
    residue `before` it; `linked` says that this is also the one before it in the file.
    `beads` says that its particles are those of a coarse-grained model.
    """

    residue: Residue
    segment: str
    part: int
    hetero: bool
    atoms: dict[str, int] = field(default_factory=dict)
    parent: str = ""
    linked: bool = False
    charge: int = 0
    beads: bool = False
    before: "Group | None" = field(default=None, repr=False)


def _respelt(atoms: Atoms) -> Atoms:
    """Give two columns of a PDB file to the fields that use them.

    A four-letter residue name may start in that of the alternate location, and a two-letter
    chain in that of the name's fourth letter.
    """
    residue, chain, altloc = atoms.residue, atoms.chain, atoms.altloc
    marked = altloc != ""
    for code, name in set(zip(altloc[marked].tolist(), residue[marked].tolist(), strict=True)):
        if chemistry.parent_name(code + name) not in ("", chemistry.parent_name(name)):
            own = (altloc == code) & (residue == name)
            residue, altloc = np.where(own, code + name, residue), np.where(own, "", altloc)
    long = (np.strings.str_len(residue) == 4) & (np.strings.str_len(chain) == 1)
    spilt: dict[str, set[str]] = {}
    for name, letter in set(zip(residue[long].tolist(), chain[long].tolist(), strict=True)):
        spilt.setdefault(name[3] + letter, set()).add(name)
    for pair, names in spilt.items():
        if sum(not chemistry.parent_name(n) and n[:3] in chemistry.CHI_ATOMS for n in names) > 1:
            own = np.isin(residue, list(names)) & (chain == pair[1])
            residue = np.where(own, residue.astype("U3"), residue)
            chain = np.where(own, pair, chain)
    return replace(atoms, residue=residue, chain=chain, altloc=altloc)


class _Numbers:
    """Reads residue numbers in file order.

    Programs go on after 9999 in hybrid-36, in hexadecimal from A000 (OpenMM) or in hexadecimal
    from 2710 (VMD). Whichever follows on from the last number is the file's way.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._last, self._way = path, 0, "hybrid"

    def __call__(self, text: str, name: str) -> int:
        found = {"decimal": int(text)} if text.removeprefix("-").isdecimal() else {}
        if _FOUR_DIGITS.fullmatch(text) and (self._last > 9998 or not found):
            if text[0].isalpha():
                # The numbers in lower case follow all those in capitals.
                start = 10_000 + 26 * 36**3 if text[0].islower() else 10_000
                found["hybrid"] = start + int(text, 36) - int("A000", 36)
            if set(text.upper()) <= set("0123456789ABCDEF"):
                found |= {"OpenMM": int(text, 16) - 0xA000 + 10_000, "VMD": int(text, 16)}
        if not found:
            if not chemistry.parent_name(name):
                return 0
            cause = f"a residue {name} has the number {text!r}"
            raise InputError(self._path, cause, "Check that the columns of the file are aligned.")
        ways = sorted(found, key=lambda way: (way != "decimal", way != self._way))
        way = next((way for way in ways if found[way] - self._last in (0, 1)), ways[0])
        self._last, self._way = found[way], self._way if way == "decimal" else way
        return self._last


def _runs(atoms: Atoms) -> Iterator[range]:
    """The stretches of atoms with one residue name and number, but for water."""
    columns = atoms.residue, atoms.number, atoms.insertion, atoms.chain, atoms.segment, atoms.part
    change = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    bounds = np.array([0, *np.flatnonzero(change) + 1, len(atoms)])
    dry = ~np.isin(atoms.residue[bounds[:-1]], list(chemistry.WATER))
    return map(range, bounds[:-1][dry].tolist(), bounds[1:][dry].tolist())


def gather(atoms: Atoms, path: Path) -> list[Group]:
    """Atoms by residue, wherever they stand in the file, with the first of alternate locations."""
    atoms, numbers, groups = _respelt(atoms), _Numbers(path), list[Group]()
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
            # Some programs give a protonated acid's name to the atoms of its end group alone.
            parents = {chemistry.parent_name(own) for own in (name, group.residue.name)}
            if len(parents) > 1 or "" in parents or not group.atoms.keys().isdisjoint(names):
                group = None
            elif chemistry.is_variant(name):
                group.residue = replace(group.residue, name=name)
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
                residue = Residue(chain, clean, numbers(number, name), code)
                group = Group(residue, segment, int(atoms.part[i]), bool(atoms.hetero[i]))
                groups.append(group)
                latest[place] = group
            group.atoms[atom] = i
    named = [group for group in groups if chemistry.parent_name(group.residue.name[:3])]
    if any(_BEADS & group.atoms.keys() for group in named):
        # Gō sites are named CA. They follow the beads, and may lie in residues of their own.
        sites = {group for group in named if group.atoms.keys() == {"CA"}}
        groups = [group for group in groups if group not in sites]
    for group in groups:
        _recognise(group)
    return groups


def _recognise(group: Group) -> None:
    """Set the parent of a residue that may be an amino acid, and give its atoms the PDB's names."""
    backbone = {"N", "CA", "C"} & group.atoms.keys()
    parent = chemistry.parent_name(group.residue.name)
    if _BEADS & group.atoms.keys() and backbone <= {"CA"}:
        beads = {a: i for a, i in group.atoms.items() if a not in {"CA", *_DUMMIES}}
        group.atoms = {"CA" if name in _BEADS else name: i for name, i in beads.items()}
        group.parent = parent or chemistry.parent_name(group.residue.name[:3]) or "GLY"
        group.beads = True
    elif backbone and (parent or len(backbone) == 3):
        group.parent = parent or chemistry.parent_from_atoms(group.atoms)
    if parent := group.parent:
        group.charge = chemistry.side_chain_charge(group.residue.name, parent, group.atoms)
        standard = {name: chemistry.standard_atom_name(parent, name) for name in group.atoms}
        group.atoms = {
            name if standard[name] in group.atoms else standard[name]: i
            for name, i in group.atoms.items()
        }
