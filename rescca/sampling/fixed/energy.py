"""The energy between two groups of heavy atoms, in kT.

With d the distance of two atoms and x = d / (sum of their radii), the energy is the sum of

- repulsion, 12 (1 − x) below x = 1;
- attraction between apolar atoms, −0.05 for x from 1.1 to 1.2, linear to zero at 1.0 and 1.6;
- a bond, −depth × P((d − length) / width) × P(Δθ₁ / 60°) × P(Δθ₂ / 60°), where
  P(u) = max(0, 1 − u²) and Δθ is how far the partner lies from an atom's preferred direction.
"""

from enum import IntEnum
from itertools import product
from typing import NamedTuple

import gemmi
import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.spatial import KDTree

REPULSION = 12.0
ATTRACTION = 0.05
ANGULAR_WIDTH = np.radians(60.0)
CUTOFF = 1.6 * 2 * 1.80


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

_THIOLS = {Kind.THIOL, Kind.NEW_THIOL}
_APOLAR = {Kind.CARBON, Kind.PLANAR_CARBON, Kind.SULFUR, *_THIOLS}
_DONORS = {Kind.DONOR, Kind.HYDROXYL, Kind.RING_NITROGEN}
_ACCEPTORS = {Kind.ACCEPTOR, Kind.HYDROXYL, Kind.RING_NITROGEN}
_RADII = {
    **dict.fromkeys((Kind.CARBON, Kind.OTHER), 1.80),
    **dict.fromkeys((Kind.SULFUR, *_THIOLS), 1.75),
    **dict.fromkeys((Kind.DONOR, Kind.RING_NITROGEN, Kind.INERT_NITROGEN), 1.45),
    **dict.fromkeys((Kind.ACCEPTOR, Kind.HYDROXYL), 1.40),
    Kind.PLANAR_CARBON: 1.65,
    Kind.METAL: 1.00,
}
_PLANAR = {"ARG": "CZ", "ASN": "CG", "ASP": "CG", "GLN": "CD", "GLU": "CD"}
_AROMATIC = {"HIS", "PHE", "TRP", "TYR"}


class Atoms(NamedTuple):
    """A group of atoms in one or more conformations.

    Attributes
    ----------
    xyz
        Shape (conformations, atoms, 3), in Å.
    stem
        Like `xyz`: the unit vector from each atom to the centre of the atoms bonded to it.
    angle
        Shape (atoms,): the preferred angle between the stem and a partner in radians, or NaN
        where any will do.
    kind
        Shape (atoms,): values of `Kind`.
    """

    xyz: NDArray[np.float64]
    stem: NDArray[np.float64]
    angle: NDArray[np.float64]
    kind: NDArray[np.intp]

    def take(self, atoms: NDArray[np.intp]) -> "Atoms":
        """The atoms at the indices `atoms`."""
        xyz, stem = self.xyz.take(atoms, axis=1), self.stem.take(atoms, axis=1)
        return Atoms(xyz, stem, self.angle[atoms], self.kind[atoms])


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


def describe(xyz: NDArray[np.floating], kind: NDArray[np.intp]) -> Atoms:
    """Give atoms their directions, from the covalent bonds seen in the first conformation.

    An atom with one neighbour prefers partners at 120° to that bond (104° for sulfur). One with
    more prefers the side that faces away from them, where a ring or backbone N has its hydrogen.
    """
    xyz = np.ascontiguousarray(xyz, dtype=np.float64)
    bonds = KDTree(xyz[0]).query_pairs(1.9, output_type="ndarray")
    bonds = bonds[(kind[bonds] != Kind.METAL).all(axis=1)]
    atom, neighbour = np.concatenate([bonds, bonds[:, ::-1]]).T
    stem = np.zeros_like(xyz)
    np.add.at(stem.swapaxes(0, 1), atom, (xyz[:, neighbour] - xyz[:, atom]).swapaxes(0, 1))
    stem /= np.maximum(np.linalg.norm(stem, axis=-1, keepdims=True), 1e-9)
    count = np.bincount(atom, minlength=len(kind))
    thiol = np.isin(kind, list(_THIOLS))
    angle = np.select([count == 0, thiol, count == 1], [np.nan, 104.0, 120.0], 180.0)
    return Atoms(xyz, stem, np.radians(angle), kind)


def interaction(a: Atoms, b: Atoms) -> NDArray[np.float64]:
    """The energy between two groups, of shape (conformations of a, conformations of b), in kT."""
    energy = np.zeros((len(a.xyz), len(b.xyz)))
    _add_interaction(a, b, _PARAMETERS, energy)
    return energy


def _parameters(a: Kind, b: Kind) -> tuple[float, ...]:
    """The fields of `Bond` for two kinds of atom, then the depth of their attraction."""
    both = {a, b}
    if (a in _DONORS and b in _ACCEPTORS) or (b in _DONORS and a in _ACCEPTORS):
        return (*HYDROGEN_BOND, 0.0)
    if Kind.NEW_THIOL in both and both <= _THIOLS:
        return (*DISULFIDE, 0.0)
    if Kind.METAL in both and both & (_ACCEPTORS | _THIOLS | {Kind.SULFUR}):
        return (*COORDINATION, 0.0)
    return (*Bond(_RADII[a] + _RADII[b], 0.0, 0.0, 0.0), ATTRACTION if both <= _APOLAR else 0.0)


_PARAMETERS = np.reshape([_parameters(*p) for p in product(Kind, Kind)], (len(Kind), len(Kind), -1))


@njit(cache=True, nogil=True, error_model="numpy")
def _parabola(u: float) -> float:
    return 1.0 - u * u if u * u < 1.0 else 0.0


@njit(cache=True, nogil=True, error_model="numpy")
def _alignment(cosine: float, preferred: float) -> float:
    if np.isnan(preferred):
        return 1.0
    return _parabola((np.arccos(cosine * 0.999999) - preferred) / ANGULAR_WIDTH)


@njit(cache=True, nogil=True, error_model="numpy")
def _add_interaction(
    a: Atoms, b: Atoms, parameters: NDArray[np.float64], energy: NDArray[np.float64]
) -> None:
    for i in range(len(a.kind)):
        for j in range(len(b.kind)):
            p = parameters[a.kind[i], b.kind[j]]
            contact, depth, length, width, attraction = p[0], p[1], p[2], p[3], p[4]
            for r in range(len(a.xyz)):
                for s in range(len(b.xyz)):
                    dx = b.xyz[s, j, 0] - a.xyz[r, i, 0]
                    dy = b.xyz[s, j, 1] - a.xyz[r, i, 1]
                    dz = b.xyz[s, j, 2] - a.xyz[r, i, 2]
                    squared = dx * dx + dy * dy + dz * dz
                    if squared > CUTOFF * CUTOFF:
                        continue
                    d = np.sqrt(squared)
                    x = d / contact
                    if x < 1.0:
                        energy[r, s] += REPULSION * (1.0 - x)
                    elif x < 1.6:
                        ramp = (x - 1.0) / 0.1 if x < 1.2 else (1.6 - x) / 0.4
                        energy[r, s] -= attraction * (ramp if ramp < 1.0 else 1.0)
                    if length - width < d < length + width:
                        u = a.stem[r, i, 0] * dx + a.stem[r, i, 1] * dy + a.stem[r, i, 2] * dz
                        v = b.stem[s, j, 0] * dx + b.stem[s, j, 1] * dy + b.stem[s, j, 2] * dz
                        aligned = _alignment(u / d, a.angle[i]) * _alignment(-v / d, b.angle[j])
                        energy[r, s] -= depth * aligned * _parabola((d - length) / width)
