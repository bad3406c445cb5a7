"""Real files against angles that gemmi and MDAnalysis computed."""

import csv

import numpy as np
import pytest

from rescca import load
from tests.molecules import assert_angles, by_column

CASES = [
    ("adk-charmm", "adk_dims.dcd", "adk.psf"),
    ("adk-gromacs-pbc", "adk_oplsaa.xtc", "adk_oplsaa.gro"),
    ("antibody-1igy", "1igy.pdb.gz", None),
    ("antibody-1igy", "1igy.cif.gz", None),
    ("capsid-1a8o", "1a8o.pdb", None),
    ("capsid-1a8o", "1a8o.cif", None),
    ("fabi-amber", "fabi.nc", "fabi.parm7"),
    ("fkbp51-3o5r", "3o5r.pdb", None),
    ("nudt5-5qk8", "5qk8.pdb.gz", None),
    ("pka-1atp", "1atp.pdb", None),
    ("psi-domain-md", "psi_md_traj_1.xtc", "psi_md_traj_1.gro"),
    ("thioredoxin-amber", "trx.inpcrd", "trx.prmtop"),
]


@pytest.mark.parametrize(("folder", "name", "topology"), CASES)
def test_chi_references(shared, folder, name, topology):
    folder, expected = shared / "reference" / folder, {}
    with (folder / f"{name.split('.')[0]}.chi-reference.csv").open() as file:
        for row in csv.DictReader(file):
            label = f"{row['chain'] or 'A'}:{row['resname']}:{row['resseq']}{row['icode']}"
            expected.setdefault(f"{label}:{row['angle']}", []).append(float(row["degrees"]))
    found = load(folder / name, topology and folder / topology, frames={"stop": 2})
    assert_angles(found, expected, 0.1)


@pytest.mark.parametrize(
    "entry", ["ubiquitin-2k39/2k39", "trp-cage-1l2y/1l2y", "antibody-1igy/1igy"]
)
def test_pdb_and_mmcif_forms_agree(shared, entry):
    pdb, cif = (
        load(shared / "reference" / f"{entry}.{s}.gz", angles="all") for s in ("pdb", "cif")
    )
    assert pdb.columns == cif.columns
    assert_angles(pdb, by_column(cif), 1e-6)


def test_no_backbone_angle_spans_the_breaks_of_a_crystal_structure(shared):
    found = load(shared / "reference/nudt5-5qk8/5qk8.pdb.gz", angles="backbone")
    angles = [column.rpartition(":")[2] for column in found.columns]
    assert angles.count("phi") == angles.count("psi") == len(found.residues) - 4 - 3


def test_snapshots_of_a_split_protein_are_whole(shared):
    folder = shared / "reference" / "adk-gromacs-pbc"
    structure = load(folder / "adk_oplsaa.xtc", folder / "adk_oplsaa.gro").structure
    trace = structure.xyz[:, structure.atom_names == "CA"]
    assert np.linalg.norm(np.diff(trace, axis=1), axis=2).max() < 4.1
