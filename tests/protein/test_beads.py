"""Coarse-grained models keep every bead, and no virtual site."""

import mdtraj
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from rescca import load
from tests.molecules import Atom, changed, martini, moved, ubiquitin, write_gro, write_pdb

PROTEIN = martini(ubiquitin(1, 9))
TRACE = [atom for atom in ubiquitin(1, 9) if atom.name == "CA"]


def ligand(names, step):
    """A zigzag whose first particle touches the protein."""
    zigzag = np.array([(0.1 * i**2, 0.6 * (i % 2), -0.8 * i) for i in range(len(names))])
    xyz = np.add(PROTEIN[0].xyz, (0, 0, -4)) + step * zigzag
    return [Atom(name, "LIG", 50, tuple(at), "B") for name, at in zip(names, xyz, strict=True)]


def read(path, **keywords):
    return load(path, **{"angles": "none", "positions": "sidechain"} | keywords)


@pytest.mark.parametrize("protein", [PROTEIN, TRACE])
@pytest.mark.parametrize("route", ["gro", "guessed elements"])
def test_a_ligand_keeps_its_beads_and_has_no_torsions(tmp_path, protein, route):
    beads = ligand(["ROH", "R1", "H1", "S1", "S2", "S3", "S4", "C1"], 2.0)
    path = write_gro(tmp_path / "a.gro", protein + beads)
    if route != "gro":
        mdtraj.load(path).save(path := tmp_path / "a.pdb")
    found = read(path, ligands=["LIG"], observables={"gap": {"distance": ["LIG", "1-9"]}})
    gap = cdist([atom.xyz for atom in beads], [atom.xyz for atom in protein]).min()
    assert found.observables["gap"] == pytest.approx([gap], abs=0.01)
    assert len(found.structure.elements) == len(protein + beads)
    assert found.columns[-1].endswith(":uz")


def test_a_ligand_of_atoms_beside_a_trace_keeps_its_torsions(tmp_path):
    path = write_pdb(tmp_path / "a.pdb", TRACE + ligand(["C1", "C2", "C3", "O4", "H4"], 1.4))
    found = read(path, ligands=["LIG"])
    assert found.structure.elements[9:].tolist() == list("CCCO")
    assert not found.columns[-1].endswith(":vz")


def test_every_residue_with_a_backbone_bead_is_in_the_chain(tmp_path):
    names = dict(enumerate(["GLYM", "ASP0", "GLU0", "CYSF", "ORN"], start=1))
    atoms = changed(PROTEIN, residue=lambda atom: names.get(atom.number, atom.residue))
    found = read(write_pdb(tmp_path / "a.pdb", atoms))
    assert found.residues[:5] == tuple(f"A:{name}:{n}" for n, name in names.items())
    assert found.structure.parents[:4] == ("GLY", "ASP", "GLU", "CYS")


@pytest.mark.parametrize("offset", [0, 100])
def test_virtual_sites_change_nothing(tmp_path, offset):
    dimer = PROTEIN + moved(PROTEIN, (0, 0, 6))
    sites = changed(TRACE + moved(TRACE, (0, 0, 6)), number=lambda atom: atom.number + offset)
    polarised = [*dimer[:2], Atom("SCP", "MET", 1, np.add(dimer[1].xyz, 1)), *dimer[2:]]
    plain = read(write_gro(tmp_path / "a.gro", dimer))
    found = read(write_gro(tmp_path / "b.gro", polarised + sites))
    assert found.residues == plain.residues and len(found.residues) == 18
    np.testing.assert_array_equal(found.degrees, plain.degrees)
