"""Which side chains of a structure can move, and the rotamers open to each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import gemmi
import numpy as np
from scipy.spatial import KDTree

from rescca.protein import MAIN_CHAIN, Structure, dihedral
from rescca.sampling.rotamers import geometry
from rescca.sampling.rotamers.geometry import SIDE_CHAINS
from rescca.sampling.rotamers.library import Rotamers, rotamers
from rescca.support import Array

BACKBONE = ("N", "CA", "C")
LONGEST_PEPTIDE_BOND = 2.0
LONGEST_DISULFIDE = 3.0
# Where a chain begins or ends, the library is read in the well-populated polyproline region.
TERMINAL_PHI, TERMINAL_PSI = -70.0, 140.0


@dataclass(frozen=True, eq=False)
class Site:
    """A side chain that moves.

    Attributes
    ----------
    residue
        Its index in the structure.
    kind
        A key of `SIDE_CHAINS`.
    index
        The structure's index of each of the residue's atoms, by name.
    known
        The positions that it is built from, by atom name.
    phi_psi
        Where the library was read, in degrees.
    """

    residue: int
    kind: str
    index: dict[str, int]
    known: dict[str, Array]
    rotamers: Rotamers
    phi_psi: tuple[float, float]

    @cached_property
    def atoms(self) -> Array:
        """The atoms beyond CB, in the order of ``SIDE_CHAINS[kind]``."""
        return np.array([self.index[atom.name] for atom in SIDE_CHAINS[self.kind]])

    @property
    def chi_atoms(self) -> Array:
        """Shape (angles, 4): the atoms of each chi angle."""
        paths = [atom.path for atom in SIDE_CHAINS[self.kind] if atom.chi and not atom.offset]
        return np.array([[self.index[name] for name in path.split()] for path in paths])

    def build(self, chi: Array) -> Array:
        """Coordinates of shape (conformations, atoms, 3) for `chi` in degrees."""
        return geometry.build(self.kind, self.known, chi)


def positions(structure: Structure) -> list[dict[str, Array]]:
    """For each residue, its atoms' positions in the first snapshot, by name. NaN is absent."""
    found: list[dict[str, Array]] = [{} for _ in structure.residues]
    xyz = structure.xyz[0].astype(np.float64)
    for atom in np.flatnonzero(np.isfinite(xyz[:, 0])):
        found[structure.atom_residue[atom]][str(structure.atom_names[atom])] = xyz[atom]
    return found


def kind_of_residue(structure: Structure, residue: int) -> str:
    """The key of `SIDE_CHAINS` to build with. Selenomethionine has methionine's rotamers."""
    return "MSE" if structure.residues[residue].name == "MSE" else structure.parents[residue]


def unbuildable(structure: Structure) -> dict[int, str]:
    """The amino acids that cannot be built from the library, by index, with the reason."""
    reasons = {}
    for index, at in enumerate(positions(structure)):
        kind, name = kind_of_residue(structure, index), structure.residues[index].name
        if not kind:
            continue
        expected = {*MAIN_CHAIN, "CA", "CB", *(atom.name for atom in SIDE_CHAINS.get(kind, ()))}
        # Force fields' names for protonation states are not in the PDB's table of amino acids.
        is_modified = name != kind and gemmi.find_tabulated_residue(name).is_amino_acid()
        if missing := [atom for atom in BACKBONE if atom not in at]:
            reasons[index] = f"its backbone lacks {' and '.join(missing)}"
        elif _is_distorted(at):
            reasons[index] = "its N, CA and C do not have the shape of a backbone"
        elif is_modified:
            reasons[index] = f"the rotamer library lacks {name}"
        elif extra := sorted(at.keys() - expected):
            reasons[index] = f"the rotamer library lacks {name} with {', '.join(extra)}"
        elif "CB" in at and np.linalg.norm(at["CB"] - geometry.beta_carbon(kind, at)) > 1.0:
            reasons[index] = "its CB is not where an L-amino acid has it"
    return reasons


def linked(structure: Structure) -> dict[int, str]:
    """The residues whose side chain is bonded to another residue, by index, with the reason.

    A bond joins an N, O or S of the side chain to a non-metal within the sum of their covalent
    radii plus 0.3 Å, or two S within 3 Å. Shorter contacts of carbons are taken for clashes.
    """
    xyz, owner, elements = structure.xyz[0], structure.atom_residue, structure.elements
    pairs = KDTree(xyz).query_pairs(LONGEST_DISULFIDE, output_type="ndarray")
    pairs = np.concatenate([pairs, pairs[:, ::-1]])
    reactive = (elements != "C") & ~np.isin(structure.atom_names, ("N", "O", "OXT"))
    reasons = {}
    for a, b in pairs[reactive[pairs[:, 0]] & (owner[pairs[:, 0]] != owner[pairs[:, 1]])]:
        own, other = gemmi.Element(elements[a]), gemmi.Element(elements[b])
        distance, partner = np.linalg.norm(xyz[a] - xyz[b]), structure.residues[owner[b]].label
        if structure.parents[owner[a]] == structure.parents[owner[b]] == "CYS" and reactive[b]:
            reasons[int(owner[a])] = f"disulfide with {partner}"
        elif not other.is_metal and distance < own.covalent_r + other.covalent_r + 0.3:
            reasons[int(owner[a])] = f"covalent bond to {partner}"
    return {index: reason for index, reason in reasons.items() if structure.parents[index]}


def make_sites(structure: Structure, residues: Sequence[int]) -> list[Site]:
    """A site for each of `residues`, which must have a slot for every atom of their side chain."""
    found, sites = positions(structure), []
    for r in residues:
        atoms = range(*np.searchsorted(structure.atom_residue, [r, r + 1]))
        index = {str(structure.atom_names[atom]): atom for atom in atoms}
        known = {name: found[r][name] for name in ("N", "CA", "CB")}
        phi_psi = _phi_psi(found, r)
        options = rotamers(structure.parents[r], *phi_psi)
        sites.append(Site(r, kind_of_residue(structure, r), index, known, options, phi_psi))
    return sites


def _is_distorted(at: dict[str, Array]) -> bool:
    """Whether a bond is far from 1.5 Å, or the angle N–CA–C far from 111°."""
    n, c = at["N"] - at["CA"], at["C"] - at["CA"]
    lengths = np.linalg.norm([n, c], axis=1)
    return bool(np.abs(lengths - 1.5).max() > 0.5 or not -0.8 < n @ c / lengths.prod() < 0.2)


def oxygen(found: list[dict[str, Array]], r: int) -> Array:
    """Where the carbonyl O of residue `r` lies among the `positions`: opposite the next N."""
    n, ca, c = (found[r][name] for name in BACKBONE)
    return geometry.place(n, ca, c, 1.23, 120.5, _phi_psi(found, r)[1] + 180.0)


def _phi_psi(found: list[dict[str, Array]], r: int) -> tuple[float, float]:
    before, at, after = (found[i] if 0 <= i < len(found) else {} for i in (r - 1, r, r + 1))
    n, ca, c = (at[name] for name in BACKBONE)
    phi, psi = TERMINAL_PHI, TERMINAL_PSI
    if "C" in before and np.linalg.norm(before["C"] - n) < LONGEST_PEPTIDE_BOND:
        phi = float(dihedral(before["C"], n, ca, c))
    if "N" in after and np.linalg.norm(after["N"] - c) < LONGEST_PEPTIDE_BOND:
        psi = float(dihedral(n, ca, c, after["N"]))
    elif "O" in at:
        psi = float(dihedral(n, ca, c, at["O"])) + 180.0
    elif "OXT" in at:
        psi = float(dihedral(n, ca, c, at["OXT"]))
    return phi, psi
