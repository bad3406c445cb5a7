"""Residue and atom names across force fields, and the atoms that define each chi angle."""

import re
from collections.abc import Collection

# The atoms that follow N, CA and CB along the side chain. Each ends one chi angle.
_CHI_PATHS = {
    "ALA": "",
    "ARG": "CG CD NE CZ",
    "ASN": "CG OD1",
    "ASP": "CG OD1",
    "CYS": "SG",
    "GLN": "CG CD OE1",
    "GLU": "CG CD OE1",
    "GLY": "",
    "HIS": "CG ND1",
    "ILE": "CG1 CD1",
    "LEU": "CG CD1",
    "LYS": "CG CD CE NZ",
    "MET": "CG SD CE",
    "PHE": "CG CD1",
    "PRO": "CG CD",
    "SER": "OG",
    "THR": "OG1",
    "TRP": "CG CD1",
    "TYR": "CG CD1",
    "VAL": "CG1",
}
_OFF_PATH = {
    "ARG": "NH1 NH2",
    "ASN": "ND2",
    "ASP": "OD2",
    "GLN": "NE2",
    "GLU": "OE2",
    "HIS": "CD2 CE1 NE2",
    "ILE": "CG2",
    "LEU": "CD2",
    "PHE": "CD2 CE1 CE2 CZ",
    "THR": "CG2",
    "TRP": "CD2 NE1 CE2 CE3 CZ2 CZ3 CH2",
    "TYR": "CD2 CE1 CE2 CZ OH",
    "VAL": "CG2",
}
# Protonation states of Amber, CHARMM, GROMOS, OPLS and Martini, then common modifications.
_VARIANTS = {
    "ARG": "ARN ARGN AR0 ARG0",
    "ASN": "ASN1 NLN",
    "ASP": "ASH ASPH ASPP ASP0 ASP1 ASP2 AS4 ASPT",
    "CYS": "CYX CYM CYN CYD CYS1 CYS2 CYSH CYSD CYSP CSO CSD CME OCS CSX SEC",
    "GLN": "QLN",
    "GLU": "GLH GLUH GLUP GLU0 GLU1 GLU2 GL4 GLUT PCA PGLU",
    "HIS": "HID HIE HIP HSD HSE HSP HSH HIH HISA HISB HISD HISE HISH HISP HIS1 HIS2 HSPT HIC NEP",
    "LYS": "LYN LYP LSN LYSH LYSN LYS0 ALY MLY MLZ M3L KCX LLP",
    "MET": "MSE FME",
    "PRO": "HYP",
    "SER": "SEP S1P S2P SP1 SP2 OLS",
    "THR": "TPO T1P T2P THP THP1 THP2 OLT",
    "TYR": "TYM PTR Y1P Y2P TP1 TP2 TYS",
}
_PARENTS = {name: name for name in _CHI_PATHS} | {
    name: parent for parent, names in _VARIANTS.items() for name in names.split()
}
# The hydrogens of a titrating group, then their number and its charge when it is protonated.
_TITRATING = {
    "ARG": (("HE", "HH"), 5, 1),
    "ASP": (("HD",), 1, 0),
    "GLU": (("HE",), 1, 0),
    "HIS": (("HD1", "HE2"), 2, 1),
    "LYS": (("HZ",), 3, 1),
}
_BY_CHARGE = {
    -1: "ASP GLU CYM TYM",
    0: "ARN ARGN AR0 ARG0 ASH ASPH ASPP ASP0 GLH GLUH GLUP GLU0 LYN LSN LYSN LYS0 ALY KCX LLP",
    1: "ARG LYS HIP HSP HSH HIH HISH HISP",
}
_CHARGES = {name: charge for charge, names in _BY_CHARGE.items() for name in names.split()}
_TERMINAL_OXYGENS = dict.fromkeys(("O1", "OT1", "OC1", "OCT1"), "O") | dict.fromkeys(
    ("O2", "OT2", "OC2", "OCT2", "OT"), "OXT"
)
_ALIASES = {
    "CYS": {"SE": "SG"},
    "ILE": {"CD": "CD1"},
    "MET": {"SE": "SD"},
    "SER": {"OG1": "OG"},
    "THR": {"OG": "OG1", "CG": "CG2"},
}
_SIDE_CHAINS = {
    name: frozenset(f"CB {path} {_OFF_PATH.get(name, '')}".split())
    for name, path in _CHI_PATHS.items()
    if name != "GLY"
}
_ION_ELEMENTS = {"SOD": "NA", "POT": "K", "CLA": "CL", "CAL": "CA", "CES": "CS", "LIT": "LI"}


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _chi_atoms(side: str) -> tuple[tuple[str, str, str, str], ...]:
    path = ["N", "CA", "CB", *side.split()]
    return tuple(zip(path, path[1:], path[2:], path[3:], strict=False))


CHI_ATOMS = {name: _chi_atoms(side) for name, side in _CHI_PATHS.items()}
# With the atoms of the caps that CHARMM writes inside the terminal residues.
MAIN_CHAIN = _words("N C O OXT CAY CY OY NT CAT")
# What stands for the element of a coarse-grained bead, which has none.
BEAD = "X"
N_CAPS = _words("ACE FOR")
C_CAPS = _words("NME NMA NAC NH2 NHE CT3")
WATER = _words("HOH WAT SOL H2O DOD TIP TIP2 TIP3 TIP4 TIP5 TP3 T3P T4P T4E T5P SPC SPCE OPC SWM4")
SALT = _words("NA K CL NA+ K+ CL- SOD POT CLA")
LIPIDS = _words(
    "POP POPC POPE POPG POPS POPI POPA DOP DOPC DOPE DOPG DOPS DPP DPPC DPPE DMP DMPC DLPC DSPC "
    "PSM CHL CHL1 CHOL PC PE PS PGR PA OL MY ST LAL"
)


_NUCLEOTIDE = re.compile(r"[DR]?[ACGTUI][35N]?|ADE|CYT|GUA|THY|URA")


def is_nucleotide(name: str) -> bool:
    """Whether a residue name is one of DNA or RNA, in the PDB or a force field."""
    return bool(_NUCLEOTIDE.fullmatch(name.upper()))


def _inner_name(name: str) -> str:
    """In capitals, and without the N or C that marks the end of a chain."""
    name = name.upper()
    return name[1:] if name not in _PARENTS and len(name) >= 4 and name[0] in "NC" else name


def parent_name(name: str) -> str:
    """The standard amino acid behind a residue name (``HIS`` for ``HID`` or ``NHIE``), or ""."""
    return _PARENTS.get(_inner_name(name), "")


def is_variant(name: str) -> bool:
    """Whether a name is that of a protonation state or a modification, such as ``ASH``."""
    return parent_name(name) not in ("", _inner_name(name))


def parent_from_atoms(names: Collection[str]) -> str:
    """The largest standard amino acid whose side chain is among these atom names."""
    fits = [
        parent
        for parent, side in _SIDE_CHAINS.items()
        if side <= {standard_atom_name(parent, name) for name in names}
    ]
    # Proline's names are also the start of every longer unbranched side chain.
    if "PRO" in fits and any(name[1:2] == "E" for name in names):
        fits.remove("PRO")
    return max(fits, key=lambda parent: len(_SIDE_CHAINS[parent]), default="GLY")


def standard_atom_name(parent: str, name: str) -> str:
    """The name that the PDB gives this atom in the standard amino acid `parent`."""
    return _ALIASES.get(parent, {}).get(name) or _TERMINAL_OXYGENS.get(name, name)


def side_chain_charge(name: str, parent: str, atom_names: Collection[str]) -> int:
    """By the hydrogens of its titrating group, or else by the residue's name, or its parent's."""
    prefixes, full, charge = _TITRATING.get(parent, ((), 0, 0))
    count = sum(atom.lstrip("0123456789").startswith(prefixes) for atom in atom_names)
    if count and count >= full - 1:
        return charge - (count < full)
    return _CHARGES.get(_inner_name(name), _CHARGES.get(parent, 0))


def heavy_element(name: str, stated: str, parent: str, alone: bool) -> str:
    """An atom's element in upper case, or "" for a hydrogen, a virtual site or a Drude particle.

    `stated` is the element in the file, if any; `alone` says that the atom is a whole residue.
    In an amino acid the name counts first, as writers that guess take HG for mercury.
    """
    letters = "".join(filter(str.isalpha, name)).upper()
    if stated.isalpha() and not (parent and letters.startswith(tuple("HCNO"))):
        return "" if stated.upper() in ("H", "D", "X", "VS", "EP", "LP") else stated.upper()
    if alone:
        return _ION_ELEMENTS.get(letters, letters[:2])
    if letters in ("SE", "CL", "BR", "FE", "MG", "ZN"):
        return letters
    return letters[:1] if letters.startswith(tuple("CNOSPFIB")) else ""
