"""Periodic boxes, real or not, and the distances that depend on them."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.spatial.transform import Rotation

from rescca import InputError, load
from rescca.protein.distances import side_chain_distances
from rescca.protein.structure_files import read_structure
from tests.molecules import (
    TRP_CAGE,
    Atom,
    as_trajectory,
    assert_angles,
    changed,
    mdtraj_angles,
    moved,
    trp_cage,
    ubiquitin,
    write_pdb,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*netCDF4")
TOPOLOGY = TRP_CAGE / "trp-cage.pdb"
SHAPES = {"cube": (90, 90, 90), "dodecahedron": (60, 60, 90), "octahedron": (109.47,) * 3}


def boxed(trajectory, length, angles=SHAPES["cube"]):
    trajectory.unitcell_lengths = np.full((len(trajectory), 3), length)
    trajectory.unitcell_angles = np.tile(angles, (len(trajectory), 1))
    return trajectory


def wrapped(trajectory):
    """With its centre on a corner of the box, and every atom put back inside."""
    box = trajectory.unitcell_vectors[0]
    centred = trajectory.xyz - trajectory.xyz.mean(axis=1, keepdims=True)
    trajectory.xyz = (centred @ np.linalg.inv(box)) % 1 @ box
    return trajectory


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("suffix", ["trr", "dcd", "nc", "h5", "pdb", "gro"])
def test_a_protein_split_across_the_box(tmp_path, shape, suffix):
    whole, path = trp_cage()[:4], tmp_path / f"a.{suffix}"
    wrapped(boxed(whole[:], 4.5, SHAPES[shape])).save(
        path, **{"precision": 5} if suffix == "gro" else {}
    )
    found = load(path, TOPOLOGY, "all")
    assert_angles(found, mdtraj_angles(whole, ("phi", "psi", "chi1", "chi2", "chi3", "chi4")), 0.2)
    for snapshot, xyz in zip(found.structure.xyz, whole.xyz, strict=True):
        assert np.allclose(pdist(snapshot), pdist(xyz * 10), atol=0.01)


@pytest.mark.parametrize("length", [0.1, 0.5, 1.5])
def test_a_dummy_or_stale_box_changes_nothing(tmp_path, length):
    boxed(trp_cage(), length).save(tmp_path / "a.trr")
    found = load(tmp_path / "a.trr", TOPOLOGY)
    assert_angles(found, mdtraj_angles(trp_cage()))
    assert np.allclose(found.structure.xyz, trp_cage().xyz * 10)


def test_a_protein_that_was_fitted_while_split_is_refused(tmp_path):
    trajectory = boxed(trp_cage(), 4.5)
    trajectory.xyz[5:] = wrapped(trajectory[5:]).xyz @ Rotation.from_rotvec([1, 1, 0]).as_matrix()
    trajectory.save(tmp_path / "a.trr")
    with pytest.raises(InputError, match=r"(?s)frame 5.*stop: 5.*image it before any fitting"):
        load(tmp_path / "a.trr", TOPOLOGY)


@pytest.mark.parametrize("shape", SHAPES)
def test_chains_and_ligands_come_into_one_image(tmp_path, shape):
    atoms = [*ubiquitin(1, 40), *changed(ubiquitin(43, 76), chain="B")]
    atoms.append(Atom("ZN", "ZN", 99, np.add(atoms[0].xyz, (0, 0, -2))))
    wrapped(boxed(as_trajectory(atoms), 7, SHAPES[shape])).save(tmp_path / "a.trr")
    found = load(tmp_path / "a.trr", write_pdb(tmp_path / "a.pdb", atoms)).structure
    assert np.allclose(pdist(found.xyz[0]), pdist([atom.xyz for atom in atoms]), atol=0.01)


def test_the_chains_of_a_crystal_stay_where_they_are(tmp_path):
    atoms = ubiquitin(1, 9) + changed(moved(ubiquitin(1, 9), (55, 0, 0)), chain="B")
    cell = "CRYST1   50.000   50.000   50.000  90.00  90.00  90.00 P 21 21 21\n"
    found = read_structure(write_pdb(tmp_path / "a.pdb", atoms, head=cell))
    assert np.allclose(found.xyz[0], [atom.xyz for atom in atoms])


def test_side_chain_distances_against_the_definition(data):
    folder = data / "5ht1b-md"
    found = load(folder / "5ht1b.xtc", folder / "5ht1b.pdb", frames={"stop": 4})
    structure, labels = found.structure, found.residues[-2:0:-7]
    owner = np.array([structure.residues[i].label for i in structure.atom_residue])
    side = ~np.isin(structure.atom_names, ["N", "C", "O"])
    atoms = [structure.xyz[:, side & (owner == label)] for label in labels]
    expected = [
        [np.median([cdist(*pair).min() for pair in zip(a, b, strict=True)]) for b in atoms]
        for a in atoms
    ]
    distances = side_chain_distances(structure, [*labels, "Z:ALA:1"])
    assert np.allclose(distances[:-1, :-1], expected)
    assert np.isnan(distances[-1]).all()
