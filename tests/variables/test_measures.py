"""Positions, ligands and measured observables, against MDTraj."""

import mdtraj
import numpy as np
import pytest

from benchmarks.shared import ROOT
from rescca import InputError, load
from rescca.studies.comparisons.correspondence import correspond
from rescca.variables.ligands import Pose
from tests.molecules import (
    TRP_CAGE,
    Atom,
    by_column,
    changed,
    largest_turn,
    trp_cage,
    ubiquitin,
    write_pdb,
)

RECEPTOR = ROOT / "data" / "5ht1b-md"


@pytest.fixture(scope="module")
def receptor():
    return mdtraj.load(RECEPTOR / "5ht1b.xtc", top=RECEPTOR / "5ht1b.pdb", stride=25)


def heavy(run, selection):
    return run.topology.select(f"({selection}) and not element H")


def test_a_distance_an_rmsd_and_a_dihedral(receptor):
    observables = {
        "gap": {"distance": ["LIG", 212]},
        "helix": {"rmsd": ["120-140"]},
        "chi": {"dihedral": "129:chi1"},
        "twist": {"dihedral": [f"{n}:CA" for n in (120, 130, 140, 210)]},
    }
    found = load(receptor, observables=observables).observables
    pairs = [(a, b) for a in heavy(receptor, "resname LIG") for b in heavy(receptor, "resSeq 212")]
    np.testing.assert_allclose(
        found["gap"], 10 * mdtraj.compute_distances(receptor, pairs).min(1), atol=1e-3
    )
    helix = receptor.atom_slice(heavy(receptor, "resSeq 120 to 140"))
    np.testing.assert_allclose(found["helix"][1:], 10 * mdtraj.rmsd(helix, helix)[1:], atol=2e-3)
    quartets = [
        [
            receptor.topology.select(f"resSeq 129 and name {name}")[0]
            for name in ("N", "CA", "CB", "CG")
        ],
        receptor.topology.select("name CA and resSeq 120 130 140 210"),
    ]
    expected = np.degrees(mdtraj.compute_dihedrals(receptor, quartets, periodic=False)).T
    assert largest_turn([found["chi"], found["twist"]], expected) < 0.01


def test_an_rmsd_from_a_structure_after_fitting_another_part(tmp_path):
    run = trp_cage()
    run[7].save(str(tmp_path / "other.pdb"))
    measure = {"rmsd": ["15-20"], "fit": ["2-8"], "structure": tmp_path / "other.pdb"}
    found = load(run, observables={"tail": measure}).observables["tail"]
    fitted = run[:].superpose(run, 7, heavy(run, "resSeq 2 to 8"))
    tail = heavy(run, "resSeq 15 to 20")
    squares = np.square(fitted.xyz[:, tail] - run.xyz[7, tail]).sum(axis=2)
    np.testing.assert_allclose(found, 10 * np.sqrt(squares.mean(axis=1)), atol=0.01)


def test_wrapping_two_chains_and_a_ligand_changes_no_variable(receptor):
    wrapped, rng = receptor[:], np.random.default_rng(0)
    wrapped.xyz = (
        wrapped.xyz + rng.uniform(0, 9, (len(wrapped), 1, 3))
    ) % wrapped.unitcell_lengths[:, None]
    whole, split = (
        load(run, positions="sidechain", ligands=["LIG"]) for run in (receptor, wrapped)
    )
    assert whole.angle_names("G:LIG:1")[:10] == (
        "lx",
        "ly",
        "lz",
        "ux",
        "uy",
        "uz",
        "vx",
        "vy",
        "vz",
        "tor1",
    )
    ours, theirs = by_column(whole), by_column(split)
    for name in ours:
        if name.endswith(("x", "y", "z")):
            np.testing.assert_allclose(
                *(own[name] - own[name][0] for own in (ours, theirs)), atol=0.01
            )
        else:
            assert largest_turn(ours[name], theirs[name]) < 0.1


@pytest.mark.parametrize("bead", ["CA", "BB"])
def test_a_trace_gives_the_positions_of_the_whole_model(tmp_path, bead):
    rng = np.random.default_rng(0)
    models = [
        changed(ubiquitin(1, 20), xyz=lambda a: a.xyz + rng.normal(0, 0.05, 3)) for _ in range(4)
    ]
    traces = [changed([a for a in atoms if a.name == "CA"], name=bead) for atoms in models]
    whole, trace = (
        load(write_pdb(tmp_path / "a.pdb", *own), angles="none", positions="ca")
        for own in (models, traces)
    )
    assert trace.columns == whole.columns
    np.testing.assert_allclose(trace.degrees, whole.degrees, atol=1e-3)
    with pytest.raises(InputError, match="positions: ca"):
        load(tmp_path / "a.pdb")


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"ligands": ["BEN"]}, "'BEN', which is no ligand"),
        ({"observables": {"a": {"distance": ["2-4", 4]}}}, "overlap"),
        ({"observables": {"a": {"dihedral": "10:chi1"}}}, "no such dihedral"),
        ({"observables": {"a": {"rmsd": [77]}}}, "no residue matches 77"),
    ],
)
def test_what_cannot_be_measured_is_refused(keywords, message):
    with pytest.raises(InputError, match=message):
        load(TRP_CAGE / "trp-cage.pdb", **keywords)


def test_an_angle_table_has_no_positions(tmp_path):
    (tmp_path / "a.csv").write_text("A:SER:1:chi1\n60\n180\n")
    with pytest.raises(InputError, match="no coordinates"):
        load(tmp_path / "a.csv", positions="ca")


def test_nor_has_a_table_that_follows_a_replica_with_coordinates(tmp_path):
    (tmp_path / "a.csv").write_text("A:SER:1:chi1\n60\n180\n")
    with pytest.raises(InputError, match=r"a\.csv: an angle table has no coordinates"):
        load([TRP_CAGE / "trp-cage.pdb", tmp_path / "a.csv"], positions="ca")


@pytest.mark.parametrize("numbers", [(98, 99), (8, 9)])
def test_copies_of_a_ligand_pair_by_label_or_place_and_repeated_names_in_order(tmp_path, numbers):
    def copy(number, y):
        return [Atom("C", "LIG", number, (1.4 * i, y, 0), "X", record="HETATM") for i in range(4)]

    protein, (first, second) = ubiquitin(1, 7), numbers
    run = write_pdb(tmp_path / "run.pdb", *[protein + copy(98, 0) + copy(99, 20)] * 2)
    other = write_pdb(tmp_path / "other.pdb", protein + copy(second, 20) + copy(first, 0))
    measure = {"rmsd": "X:LIG:98", "fit": "1-7", "structure": other}
    assert load(run, observables={"x": measure}).observables["x"].max() < 1e-3


def test_two_loads_of_one_run_agree_on_the_ligand_however_they_are_turned(receptor):
    run, turned = receptor[:], receptor[2:]
    run.unitcell_vectors = turned.unitcell_vectors = None
    turned.xyz = turned.xyz[:, :, [1, 2, 0]] + 1
    states = correspond(*(load(own, ligands=["LIG"]) for own in (run, turned))).states
    first, second = (own.values(slice(None), "G:LIG:1") for own in states)
    np.testing.assert_allclose(first[2:], second, atol=0.3)


def test_a_ligand_s_variables_do_not_follow_the_order_of_its_atoms(receptor):
    structure = load(receptor[:1], angles="backbone").structure
    atoms = np.flatnonzero(structure.atom_residue == structure.labels.index("G:LIG:1"))
    first, second = (
        Pose(structure.xyz[0, own], structure.elements[own], structure.atom_names[own])(
            structure.xyz[:, own]
        )
        for own in (atoms, atoms[::-1])
    )
    np.testing.assert_allclose(first, second, atol=1e-3)


def test_an_rmsd_refuses_a_ligand_whose_atoms_have_traded_names(receptor, tmp_path):
    other = receptor[0]
    carbons = other.topology.select("resname LIG and element C")
    other.xyz[0, carbons] = other.xyz[0, np.roll(carbons, 3)]
    other.save(str(tmp_path / "other.pdb"))
    with pytest.raises(InputError, match="G:LIG:1 are named otherwise"):
        load(receptor, observables={"pose": {"rmsd": "LIG", "structure": tmp_path / "other.pdb"}})
