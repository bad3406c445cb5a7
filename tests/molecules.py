"""Small files for tests, cut from the shipped structures, and angles computed by MDTraj."""

import re
from dataclasses import dataclass, replace
from functools import cache

import mdtraj
import numpy as np

from benchmarks.shared import ROOT

TRP_CAGE = ROOT / "data" / "trp-cage-md"
UBIQUITIN = ROOT / "data" / "ubiquitin-1ubi" / "1ubi.pdb"


@dataclass(frozen=True)
class Atom:
    name: str
    residue: str
    number: int | str
    xyz: tuple
    chain: str = "A"
    insertion: str = ""
    altloc: str = ""
    segment: str = ""
    record: str = "ATOM"


def ubiquitin(first=1, last=76):
    """Heavy atoms of MQIFVKTLTG KTITLEVEPS DTIENVKAKI QDKEGIPPDQ QRLIFAGKQL EDGRTLSDYN ..."""
    return [
        Atom(
            line[12:16].strip(),
            line[17:20],
            int(line[22:26]),
            tuple(map(float, line[30:54].split())),
        )
        for line in UBIQUITIN.read_text().splitlines()
        if line.startswith("ATOM") and first <= int(line[22:26]) <= last
    ]


def martini(atoms):
    """A bead BB at each CA, and a bead SC1 at each CB."""
    names = {"CA": "BB", "CB": "SC1"}
    return [replace(atom, name=names[atom.name]) for atom in atoms if atom.name in names]


def changed(atoms, where=None, **values):
    """With new fields, in all residues or in number `where`. A value may be a function."""
    return [
        replace(atom, **{key: new(atom) if callable(new) else new for key, new in values.items()})
        if where in (None, atom.number)
        else atom
        for atom in atoms
    ]


def moved(atoms, shift):
    return changed(atoms, xyz=lambda atom: tuple(np.add(atom.xyz, shift)))


def without(atoms, number, *names):
    return [a for a in atoms if a.number != number or (names and a.name not in names)]


def pdb_text(atoms):
    return "".join(
        f"{a}\n"
        if isinstance(a, str)
        else f"{a.record:6}{i + 1:5} {a.name if len(a.name) > 3 else ' ' + a.name:4}{a.altloc:1}"
        f"{a.residue:4}{a.chain:1}{a.number:>4}{a.insertion:1}   "
        f"{a.xyz[0]:8.3f}{a.xyz[1]:8.3f}{a.xyz[2]:8.3f}  1.00  0.00      {a.segment:4}\n"
        for i, a in enumerate(atoms)
    )


def write_pdb(path, *models, head=""):
    texts = [pdb_text(atoms) for atoms in models]
    if len(texts) > 1:
        texts = [f"MODEL {i + 1:8}\n{text}ENDMDL\n" for i, text in enumerate(texts)]
    path.write_text(head + "".join(texts) + "END\n")
    return path


def write_gro(path, atoms, box="0 0 0"):
    lines = [
        f"{a.number:5}{a.residue:5}{a.name:>5}{i + 1:5}" + "".join(f"{x / 10:10.5f}" for x in a.xyz)
        for i, a in enumerate(atoms)
    ]
    path.write_text("\n".join(["title", str(len(atoms)), *lines, box, ""]))
    return path


def write_psf(path, atoms):
    lines = [
        f"{i + 1:8} {a.segment:4} {f'{a.number}{a.insertion}':4} {a.residue:4} {a.name:4} C 0 12 0"
        for i, a in enumerate(atoms)
    ]
    path.write_text(
        "\n".join(["PSF", "", "1 !NTITLE", "* t", "", f"{len(atoms)} !NATOM", *lines, ""])
    )
    return path


def write_prmtop(path, atoms):
    starts = [i for i, a in enumerate(atoms) if i == 0 or a.number != atoms[i - 1].number]
    sections = {
        "POINTERS": ("10I8", [f"{len(atoms):8}"]),
        "ATOM_NAME": ("20a4", [f"{a.name:4}" for a in atoms]),
        "RESIDUE_LABEL": ("20a4", [f"{atoms[i].residue:4}" for i in starts]),
        "RESIDUE_POINTER": ("10I8", [f"{i + 1:8}" for i in starts]),
    }
    text = "%VERSION\n"
    for flag, (layout, items) in sections.items():
        text += f"%FLAG {flag}\n%FORMAT({layout})\n" + re.sub("(.{1,80})", "\\1\n", "".join(items))
    path.write_text(text)
    return path


def as_trajectory(*frames):
    """Lists of atoms as an MDTraj trajectory that only knows their number."""
    topology = mdtraj.Topology()
    residue = topology.add_residue("X", topology.add_chain())
    for _ in frames[0]:
        topology.add_atom("C", mdtraj.element.carbon, residue)
    return mdtraj.Trajectory(np.array([[a.xyz for a in atoms] for atoms in frames]) / 10, topology)


@cache
def _trp_cage():
    return mdtraj.load(TRP_CAGE / "trp-cage.xtc", top=TRP_CAGE / "trp-cage.pdb")[:2300:100]


def trp_cage():
    """23 frames, 2 ps apart."""
    trajectory = _trp_cage()[:]
    trajectory.time = 2.0 * np.arange(len(trajectory))
    return trajectory


def mdtraj_angles(trajectory, names=("chi1", "chi2", "chi3", "chi4")):
    found = {}
    for name in names:
        atoms, radians = getattr(mdtraj, f"compute_{name}")(trajectory, periodic=False)
        for quartet, values in zip(atoms, radians.T, strict=True):
            residue = trajectory.topology.atom(quartet[1]).residue
            found[f"A:{residue.name}:{residue.resSeq}:{name}"] = np.degrees(values)
    return found


def by_column(dihedrals):
    return dict(zip(dihedrals.columns, np.asarray(dihedrals.degrees).T, strict=True))


def largest_turn(a, b):
    assert np.shape(a) == np.shape(b)
    return np.abs((np.subtract(a, b) + 180) % 360 - 180).max()


def assert_angles(dihedrals, expected, tolerance=0.01):
    assert set(dihedrals.columns) == set(expected)
    wanted = np.stack([expected[column] for column in dihedrals.columns], axis=1)
    assert largest_turn(dihedrals.degrees, wanted) < tolerance
