"""Residues come out as their author named them, whatever wrote the file."""

import gemmi
import mdtraj
import numpy as np
import pytest

from rescca import InputError, load
from rescca.kernel.von_mises import angle_folds
from rescca.protein.chemistry import parent_name
from rescca.protein.structure_files import read_structure
from rescca.studies.comparisons.correspondence import correspond
from tests.molecules import (
    UBIQUITIN,
    Atom,
    as_trajectory,
    assert_angles,
    by_column,
    changed,
    largest_turn,
    mdtraj_angles,
    moved,
    ubiquitin,
    without,
    write_gro,
    write_pdb,
    write_prmtop,
    write_psf,
)

FAR = (40, 0, 0)


@pytest.fixture
def read(tmp_path):
    return lambda *models, **options: load(write_pdb(tmp_path / "a.pdb", *models), **options)


def chains(dihedrals):
    return list(dict.fromkeys(label.split(":")[0] for label in dihedrals.residues))


def test_all_angles_agree_with_mdtraj_and_are_in_order():
    found = load(UBIQUITIN, angles="all")
    names = ("phi", "psi", "chi1", "chi2", "chi3", "chi4")
    assert_angles(found, mdtraj_angles(mdtraj.load(UBIQUITIN), names))
    assert found.angle_names("A:LYS:6") == names
    assert [int(label.split(":")[2]) for label in found.spans] == list(range(1, 77))


def test_every_residue_without_an_angle_has_a_reason():
    found = load(UBIQUITIN)
    assert set(found.notes) == set(found.residues) - set(found.spans)
    assert "glycine" in found.notes["A:GLY:10"]
    assert "alanine" in found.notes["A:ALA:28"]


@pytest.mark.parametrize(
    ("number", "name", "atom_names"),
    [
        (68, "HID", {}),
        (68, "HSP", {}),
        (68, "HISE", {}),
        (6, "LYSH", {}),
        (3, "ILE", {"CD1": "CD"}),
        (1, "NMET", {}),
        (1, "NME", {}),
        (1, "MSE", {"SD": "SE"}),
        (4, "NPH", {}),
        (20, "SEP", {}),
        (7, "TPO", {}),
        (59, "PTR", {}),
        (6, "XYZ", {}),
    ],
)
def test_variants_keep_their_name_and_their_angles(read, number, name, atom_names):
    plain = read(ubiquitin(), angles="all")
    variant = changed(
        ubiquitin(), number, residue=name, name=lambda a: atom_names.get(a.name, a.name)
    )
    found = read(variant, angles="all")
    assert np.array_equal(found.degrees, plain.degrees)
    assert found.residues[number - 1] == f"A:{name}:{number}"
    assert found.parents[f"A:{name}:{number}"] == plain.residues[number - 1].split(":")[1]
    labels = found.residues[number - 1], plain.residues[number - 1]
    assert angle_folds(found.view(), labels[0]) == angle_folds(plain, labels[1])
    assert {pair.status for pair in correspond(found, plain).residues} == {"matched"}


def test_parent_names():
    names = ("CHIE", "NALA", "CYX", "NME", "HOH", "CA")
    assert [parent_name(name) for name in names] == ["HIS", "ALA", "CYS", "", "", ""]


def test_acid_hydrogens_are_found_by_atom_or_by_name(read):
    atoms = changed(ubiquitin(), 16, residue="GLH")
    atoms += [Atom("HD2", "ASP", 21, (0, 0, 0)), Atom("HD2", "PRO", 19, (0, 0, 0))]
    assert read(atoms).protonated == {"A:GLH:16", "A:ASP:21"}


def test_caps_give_phi_and_psi_but_are_no_residues(read):
    ace = changed(without(ubiquitin(1, 1), 1, "N", "CB", "CG", "SD", "CE"), residue="ACE")
    nme = changed([a for a in ubiquitin(6, 6) if a.name in ("N", "CA")], residue="NME")
    whole = by_column(load(UBIQUITIN, angles="all", select={"residues": "2-5"}))
    found = read(changed([*ace, *ubiquitin(2, 5), *nme], chain=""), angles="all")
    assert_angles(found, whole)
    assert len(found.residues) == 4


def test_other_molecules_are_ignored(read):
    lysine, glutamate = moved(ubiquitin(6, 6), FAR), moved(ubiquitin(16, 16), FAR)
    others = [
        *changed(lysine, residue="LIG", number=100),
        *changed(glutamate, number=101, record="HETATM"),
        Atom("CA", "CA", 102, (1, 1, 1)),
        Atom("OH2", "TIP3", 103, (2, 2, 2)),
        Atom("N", "POPC", 104, (3, 3, 3)),
        Atom("C1'", "DA", 105, (4, 4, 4)),
        Atom("SOD", "SOD", 106, (5, 5, 5)),
    ]
    found = read(ubiquitin() + others)
    assert found.residues == load(UBIQUITIN).residues
    assert [r.name for r in found.structure.residues[76:]] == ["LIG", "GLU", "CA", "DA"]
    assert set(found.structure.parents[76:]) == {""}


def test_a_structure_has_heavy_atoms_ligands_and_ions(tmp_path):
    atoms = changed(ubiquitin(1, 5), 3, name=lambda a: {"CD1": "CD"}.get(a.name, a.name))
    atoms += [Atom("1HG2", "VAL", 5, (0, 0, 1)), Atom("MCB1", "VAL", 5, (0, 1, 0))]
    atoms += [Atom("CA", "CA", 9, (1, 1, 1)), Atom("CLA", "CLA", 10, (2, 2, 2))]
    found = read_structure(write_pdb(tmp_path / "a.pdb", [*atoms, Atom("O", "HOH", 11, (3, 3, 3))]))
    assert found.atom_names[:-2].tolist() == [atom.name for atom in ubiquitin(1, 5)]
    assert found.elements.tolist() == [a.name[0] for a in ubiquitin(1, 5)] + ["CA", "CL"]
    assert np.allclose(found.xyz[0, :-2], [atom.xyz for atom in ubiquitin(1, 5)])


def test_the_first_alternate_location_counts(read):
    first = changed(ubiquitin(), 6, altloc="B")
    second = moved(changed(ubiquitin(6, 6)[5:], altloc="A"), (0.5, 0, 0))
    other_residue = changed(ubiquitin(6, 6), altloc="C", residue="ARG")
    cut = len(ubiquitin(1, 6))
    found = read([*first[:cut], *second, *other_residue, *first[cut:]], angles="all")
    assert_angles(found, by_column(load(UBIQUITIN, angles="all")))


def test_an_incomplete_side_chain_loses_only_the_angles_it_lacks(read):
    found = read(without(without(ubiquitin(), 6, "CE", "NZ"), 7, "OG1"))
    assert found.angle_names("A:LYS:6") == ("chi1", "chi2")
    assert found.notes["A:LYS:6"] == "no chi3, chi4: missing atoms CE, NZ"
    assert "A:THR:7" in set(found.residues) - set(found.spans)


@pytest.mark.parametrize("renumber", [False, True])
def test_no_backbone_angle_spans_a_break(read, renumber):
    atoms = without(ubiquitin(1, 12), 6)
    if renumber:
        atoms = changed(atoms, number=lambda a: a.number - (a.number > 6))
    found = read(atoms, angles="backbone")
    assert found.angle_names("A:VAL:5") == ("phi",)
    assert found.angle_names(f"A:THR:{7 - renumber}") == ("psi",)
    assert "break" in found.notes["A:VAL:5"]


def test_atoms_of_a_residue_may_lie_apart(tmp_path):
    atoms = sorted(ubiquitin(), key=lambda atom: atom.name not in ("N", "CA", "C", "O"))
    as_trajectory(atoms).save(tmp_path / "a.dcd")
    found = load(tmp_path / "a.dcd", write_pdb(tmp_path / "a.pdb", atoms), "all")
    assert_angles(found, by_column(load(UBIQUITIN, angles="all")))


@pytest.mark.parametrize(
    ("numbers", "labels"),
    [
        ([-2, -1, 0, 1], "-2 -1 0 1"),
        ([9998, 9999, 0, 1], "9998 9999 0 1"),
        ([9998, 9999, "A000", "A001"], "9998 9999 10000 10001"),
        ([82, 82, 82, 83], "82 82_2 82_3 83"),
    ],
)
def test_odd_numbers(read, numbers, labels):
    found = read(changed(ubiquitin(37, 40), number=lambda atom: numbers[atom.number - 37]))
    names = ("PRO", "PRO", "ASP", "GLN")
    assert list(found.spans) == [f"A:{a}:{b}" for a, b in zip(names, labels.split(), strict=True)]
    assert bool(found.warnings) == ("_" in labels)


def test_mmcif_and_pdb_agree_on_author_chains_and_insertion_codes(tmp_path):
    atoms = changed(changed(ubiquitin(1, 8), chain="H"), 4, number=3, insertion="A")
    pdb = write_pdb(tmp_path / "a.pdb", atoms, moved(atoms, (1, 2, 3)))
    structure = gemmi.read_structure(str(pdb))
    structure.setup_entities()
    structure.make_mmcif_document().write_file(str(tmp_path / "a.cif"))
    found = load(tmp_path / "a.cif", angles="all")
    assert "H:PHE:3A" in found.spans
    assert_angles(found, by_column(load(pdb, angles="all")), 1e-6)
    assert load([pdb, tmp_path / "a.cif"]).replicas == (2, 2)


def test_molecules_without_a_chain_get_letters_but_a_gap_does_not(tmp_path):
    atoms = without(ubiquitin(1, 12), 6) + moved(ubiquitin(1, 12), FAR)
    found = load(write_gro(tmp_path / "a.gro", atoms))
    assert chains(found) == ["A", "B"]
    assert {"A:THR:12", "B:MET:1"} <= set(found.spans)


def test_amber_numbers_run_from_one_through_all_molecules(tmp_path):
    atoms = ubiquitin(11, 15) + moved(ubiquitin(1, 5), FAR)
    as_trajectory(atoms).save(tmp_path / "a.rst7")
    found = load(tmp_path / "a.rst7", write_prmtop(tmp_path / "a.prmtop", atoms))
    assert (found.residues[0], found.residues[5]) == ("A:LYS:1", "B:MET:6")
    assert largest_turn(found.degrees, load(write_pdb(tmp_path / "a.pdb", atoms)).degrees) < 0.01


def test_segments_are_the_chains_of_a_psf(tmp_path):
    atoms = changed(ubiquitin(1, 5), segment="PROA")
    atoms += changed(
        changed(moved(ubiquitin(1, 5), FAR), segment="PROB"), 4, number=3, insertion="A"
    )
    as_trajectory(atoms).save(tmp_path / "a.dcd")
    found = load(tmp_path / "a.dcd", write_psf(tmp_path / "a.psf", atoms))
    assert chains(found) == ["PROA", "PROB"]
    assert "PROB:PHE:3A" in found.spans


@pytest.mark.parametrize(
    ("chain", "segments", "expected"),
    [
        ("", ("PROA", "PROB"), ["PROA", "PROB"]),
        ("P", ("PROA", "PROB"), ["PROA", "PROB"]),
        ("", ("", ""), ["A", "B"]),
        ("X", ("", ""), ["X", "X2"]),
    ],
)
def test_two_molecules_with_the_same_numbers(read, chain, segments, expected):
    one, two = (changed(ubiquitin(1, 5), chain=chain, segment=segment) for segment in segments)
    found = read([*one, "TER", *moved(two, FAR)])
    assert chains(found) == expected
    assert len(found.spans) == 10


def test_a_model_without_side_chains_or_protein_is_refused(read):
    with pytest.raises(InputError, match=r"no selected residue has an angle.*missing atoms"):
        read([atom for atom in ubiquitin() if atom.name == "CA"])
    with pytest.raises(InputError, match="no amino acid"):
        read([Atom("O", "HOH", 1, (1, 1, 1))])
