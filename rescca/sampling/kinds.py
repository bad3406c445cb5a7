"""The kinds of heavy atom, and what each pair of kinds does on contact. Energies are in kT."""

from enum import IntEnum
from itertools import product
from typing import NamedTuple

import gemmi
import numpy as np

from rescca.protein import Structure
from rescca.support import Array

ATTRACTION = 0.05


class Kind(IntEnum):
    """What the energy knows of an atom. A `NEW_THIOL` was missing, so it may be a disulfide's."""

    CARBON = 0
    PLANAR_CARBON = 1
    SULFUR = 2
    THIOL = 3
    NEW_THIOL = 4
    DONOR = 5
    ACCEPTOR = 6
    HYDROXYL = 7
    RING_NITROGEN = 8
    INERT_NITROGEN = 9
    METAL = 10
    OTHER = 11


class Bond(NamedTuple):
    """A favourable contact. `contact` replaces the sum of radii; all but `depth` are in Å."""

    contact: float
    depth: float
    length: float
    width: float


HYDROGEN_BOND = Bond(contact=2.5, depth=1.0, length=2.85, width=0.75)
DISULFIDE = Bond(contact=1.9, depth=4.0, length=2.04, width=0.9)
COORDINATION = Bond(contact=1.9, depth=3.0, length=2.2, width=0.9)

THIOLS = {Kind.THIOL, Kind.NEW_THIOL}
_APOLAR = {Kind.CARBON, Kind.PLANAR_CARBON, Kind.SULFUR, *THIOLS}
_DONORS = {Kind.DONOR, Kind.HYDROXYL, Kind.RING_NITROGEN}
_ACCEPTORS = {Kind.ACCEPTOR, Kind.HYDROXYL, Kind.RING_NITROGEN}
_RADII = {
    **dict.fromkeys((Kind.CARBON, Kind.OTHER), 1.80),
    **dict.fromkeys((Kind.SULFUR, *THIOLS), 1.75),
    **dict.fromkeys((Kind.DONOR, Kind.RING_NITROGEN, Kind.INERT_NITROGEN), 1.45),
    **dict.fromkeys((Kind.ACCEPTOR, Kind.HYDROXYL), 1.40),
    Kind.PLANAR_CARBON: 1.65,
    Kind.METAL: 1.00,
}
_PLANAR = {"ARG": "CZ", "ASN": "CG", "ASP": "CG", "GLN": "CD", "GLU": "CD"}
_AROMATIC = {"HIS", "PHE", "TRP", "TYR"}


def kind_of(parent: str, name: str, element: str) -> Kind:
    """The kind of an atom of the amino acid `parent`, or of a ligand where that is empty.

    A ligand's protonation is unknown, so its N and O atoms both give and take hydrogen bonds.
    """
    if element == "C":
        in_ring = parent in _AROMATIC and name not in ("CA", "CB")
        planar = in_ring or (parent and name in ("C", _PLANAR.get(parent)))
        return Kind.PLANAR_CARBON if planar else Kind.CARBON
    if element == "N":
        if not parent or (parent == "HIS" and name != "N"):
            return Kind.RING_NITROGEN
        return Kind.INERT_NITROGEN if parent == "PRO" else Kind.DONOR
    if element == "O":
        return Kind.HYDROXYL if not parent or name in ("OG", "OG1", "OH") else Kind.ACCEPTOR
    if element in ("S", "SE"):
        return Kind.THIOL if parent == "CYS" else Kind.SULFUR
    return Kind.METAL if gemmi.Element(element).is_metal else Kind.OTHER


def atom_kinds(structure: Structure) -> Array:
    """Shape (atoms,): the `Kind` of every atom."""
    parents = np.array(structure.parents)[structure.atom_residue]
    columns = (parents.tolist(), structure.atom_names.tolist(), structure.elements.tolist())
    kinds = np.array(list(map(kind_of, *columns)), dtype=np.intp)
    kinds[(kinds == Kind.THIOL) & np.isnan(structure.xyz[0, :, 0])] = Kind.NEW_THIOL
    return kinds


def _parameters(a: Kind, b: Kind) -> tuple[float, ...]:
    """The fields of `Bond` for two kinds of atom, then the depth of their attraction."""
    both = {a, b}
    if (a in _DONORS and b in _ACCEPTORS) or (b in _DONORS and a in _ACCEPTORS):
        return (*HYDROGEN_BOND, 0.0)
    if Kind.NEW_THIOL in both and both <= THIOLS:
        return (*DISULFIDE, 0.0)
    if Kind.METAL in both and both & (_ACCEPTORS | THIOLS | {Kind.SULFUR}):
        return (*COORDINATION, 0.0)
    return (*Bond(_RADII[a] + _RADII[b], 0.0, 0.0, 0.0), ATTRACTION if both <= _APOLAR else 0.0)


# Shape (kinds, kinds, 5).
PAIRS = np.reshape([_parameters(*p) for p in product(Kind, Kind)], (len(Kind), len(Kind), -1))
