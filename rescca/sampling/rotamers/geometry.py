"""Side-chain coordinates from chi angles, with standard bond lengths and angles."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rescca.support import Array

# The length of proline's N–CD bond in Å, and its growth per degree added at both CB and CG.
PROLINE_BOND, PROLINE_OPENING = 1.47, 0.047


class Atom(NamedTuple):
    """How to place an atom from three earlier ones.

    `path` ends with the atom itself. `length` (Å) joins the last two atoms of the path and `angle`
    (degrees) the last three. The dihedral of all four is `offset` plus the angle `chi`, counted
    from 1, or `offset` alone where `chi` is 0.
    """

    path: str
    length: float
    angle: float
    chi: int = 0
    offset: float = 0.0

    @property
    def name(self) -> str:
        """The PDB's name for the atom."""
        return self.path.split()[-1]


_CG = Atom("N CA CB CG", 1.52, 113.9, 1)
_PHENYL = (
    Atom("N CA CB CG", 1.51, 113.8, 1),
    Atom("CA CB CG CD1", 1.39, 120.7, 2),
    Atom("CA CB CG CD2", 1.39, 120.7, 2, 180),
    Atom("CB CG CD1 CE1", 1.39, 120.9, 0, 180),
    Atom("CB CG CD2 CE2", 1.39, 120.9, 0, 180),
    Atom("CG CD1 CE1 CZ", 1.39, 119.8),
)

# The atoms beyond CB. As in `Structure`, the selenium of MSE is named SD.
SIDE_CHAINS: dict[str, tuple[Atom, ...]] = {
    "ALA": (),
    "ARG": (
        _CG,
        Atom("CA CB CG CD", 1.52, 111.5, 2),
        Atom("CB CG CD NE", 1.46, 111.8, 3),
        Atom("CG CD NE CZ", 1.33, 124.7, 4),
        Atom("CD NE CZ NH1", 1.33, 120.6),
        Atom("CD NE CZ NH2", 1.33, 119.6, 0, 180),
    ),
    "ASN": (
        Atom("N CA CB CG", 1.52, 112.7, 1),
        Atom("CA CB CG OD1", 1.23, 120.8, 2),
        Atom("CA CB CG ND2", 1.33, 116.5, 2, 180),
    ),
    "ASP": (
        Atom("N CA CB CG", 1.52, 113.0, 1),
        Atom("CA CB CG OD1", 1.25, 118.7, 2),
        Atom("CA CB CG OD2", 1.25, 118.7, 2, 180),
    ),
    "CYS": (Atom("N CA CB SG", 1.81, 113.8, 1),),
    "GLN": (
        _CG,
        Atom("CA CB CG CD", 1.52, 112.7, 2),
        Atom("CB CG CD OE1", 1.23, 120.8, 3),
        Atom("CB CG CD NE2", 1.33, 116.5, 3, 180),
    ),
    "GLU": (
        _CG,
        Atom("CA CB CG CD", 1.52, 113.2, 2),
        Atom("CB CG CD OE1", 1.25, 118.7, 3),
        Atom("CB CG CD OE2", 1.25, 118.7, 3, 180),
    ),
    "HIS": (
        Atom("N CA CB CG", 1.50, 113.7, 1),
        Atom("CA CB CG ND1", 1.38, 122.7, 2),
        Atom("CA CB CG CD2", 1.36, 131.1, 2, 180),
        Atom("CB CG ND1 CE1", 1.32, 109.2, 0, 180),
        Atom("CB CG CD2 NE2", 1.37, 107.1, 0, 180),
    ),
    "ILE": (
        Atom("N CA CB CG1", 1.53, 110.4, 1),
        Atom("N CA CB CG2", 1.53, 110.5, 1, -123),
        Atom("CA CB CG1 CD1", 1.52, 113.9, 2),
    ),
    "LEU": (
        Atom("N CA CB CG", 1.53, 116.2, 1),
        Atom("CA CB CG CD1", 1.52, 110.6, 2),
        Atom("CA CB CG CD2", 1.52, 110.6, 2, 123),
    ),
    "LYS": (
        _CG,
        Atom("CA CB CG CD", 1.52, 111.5, 2),
        Atom("CB CG CD CE", 1.52, 111.5, 3),
        Atom("CG CD CE NZ", 1.49, 111.9, 4),
    ),
    "MET": (_CG, Atom("CA CB CG SD", 1.81, 112.7, 2), Atom("CB CG SD CE", 1.79, 100.8, 3)),
    "MSE": (_CG, Atom("CA CB CG SD", 1.95, 112.7, 2), Atom("CB CG SD CE", 1.95, 98.9, 3)),
    "PHE": _PHENYL,
    "PRO": (Atom("N CA CB CG", 1.50, 104.2, 1), Atom("CA CB CG CD", 1.51, 104.5, 2)),
    "SER": (Atom("N CA CB OG", 1.42, 110.9, 1),),
    "THR": (Atom("N CA CB OG1", 1.43, 109.3, 1), Atom("N CA CB CG2", 1.52, 111.0, 1, -120)),
    "TRP": (
        Atom("N CA CB CG", 1.50, 113.9, 1),
        Atom("CA CB CG CD1", 1.37, 127.0, 2),
        Atom("CA CB CG CD2", 1.43, 126.7, 2, 180),
        Atom("CB CG CD1 NE1", 1.38, 110.2, 0, 180),
        Atom("CB CG CD2 CE2", 1.41, 107.2, 0, 180),
        Atom("CB CG CD2 CE3", 1.40, 133.9),
        Atom("CG CD2 CE2 CZ2", 1.40, 122.4, 0, 180),
        Atom("CG CD2 CE3 CZ3", 1.39, 118.7, 0, 180),
        Atom("CD2 CE2 CZ2 CH2", 1.37, 117.5),
    ),
    "TYR": (*_PHENYL, Atom("CD1 CE1 CZ OH", 1.38, 119.9, 0, 180)),
    "VAL": (Atom("N CA CB CG1", 1.53, 110.6, 1), Atom("N CA CB CG2", 1.53, 110.4, 1, 123)),
}


def place(
    a: Array, b: Array, c: Array, length: float, angle: Array | float, torsion: Array | float
) -> Array:
    """The point d with |cd| = `length` (Å), angle bcd = `angle` and dihedral abcd = `torsion`.

    Points have shape (..., 3) and angles, in degrees, shape (...).
    """
    axis = _unit(c - b)
    normal = _unit(np.cross(b - a, axis))
    bend, turn = np.radians(angle)[..., None], np.radians(torsion)[..., None]
    outward = np.cos(turn) * np.cross(normal, axis) + np.sin(turn) * normal
    return c + length * (np.sin(bend) * outward - np.cos(bend) * axis)


def beta_carbon(kind: str, backbone: Mapping[str, Array]) -> Array:
    """Where the CB of an L-amino acid lies, given its N, CA and C."""
    angle, torsion = (103.2, -118.5) if kind == "PRO" else (110.5, -122.5)
    return place(backbone["C"], backbone["N"], backbone["CA"], 1.53, angle, torsion)


def build(kind: str, known: Mapping[str, Array], chi: Array) -> Array:
    """The atoms of ``SIDE_CHAINS[kind]`` for many sets of angles.

    Parameters
    ----------
    known
        Positions of shape (3,) by atom name: N, CA and CB, and any later atom that is to stay.
    chi
        Shape (conformations, angles), in degrees.

    Returns
    -------
    Shape (conformations, atoms, 3), in Å.
    """
    xyz = _build(kind, known, chi, 0.0)
    if kind == "PRO":
        # The ring closes by opening or narrowing its two bond angles, which leaves chi alone.
        short = PROLINE_BOND - np.linalg.norm(xyz[:, -1] - known["N"], axis=-1)
        xyz = _build(kind, known, chi, np.clip(short / PROLINE_OPENING, -8.0, 8.0))
    return xyz


def _build(kind: str, known: Mapping[str, Array], chi: Array, widening: Array | float) -> Array:
    at = {name: np.broadcast_to(point, (len(chi), 3)) for name, point in known.items()}
    for atom in SIDE_CHAINS[kind]:
        if atom.name not in at:
            a, b, c = (at[name] for name in atom.path.split()[:3])
            torsion = atom.offset + (chi[:, atom.chi - 1] if atom.chi else 0.0)
            at[atom.name] = place(a, b, c, atom.length, atom.angle + widening, torsion)
    return np.stack([at[atom.name] for atom in SIDE_CHAINS[kind]], axis=1)


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
