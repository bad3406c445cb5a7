"""Bonds, and not the order or the names in a file, decide what a residue is."""

import re

import numpy as np
import pytest

from rescca import InputError, load
from rescca.cli.init import write_config
from rescca.extraction.in_memory import read
from rescca.settings.config import read_protein
from tests.molecules import (
    Atom,
    assert_angles,
    by_column,
    changed,
    largest_turn,
    moved,
    pdb_text,
    ubiquitin,
    without,
    write_gro,
    write_pdb,
    write_prmtop,
    write_psf,
)


@pytest.fixture
def loaded(tmp_path):
    return lambda *models, **keywords: load(write_pdb(tmp_path / "a.pdb", *models), **keywords)


@pytest.mark.parametrize("seed", range(6))
def test_no_way_of_writing_a_model_changes_an_angle(tmp_path, loaded, seed):
    rng, atoms = np.random.default_rng(seed), ubiquitin(1, 20)
    expected, shift = by_column(loaded(atoms, angles="all")), int(rng.integers(-30, 900))
    atoms = moved(atoms, rng.uniform(0, 60, 3).round(3))
    atoms = changed(
        atoms, xyz=lambda a: tuple(np.mod(a.xyz, 40)), number=lambda a: a.number + shift
    )
    places = dict(zip(range(1 + shift, 21 + shift), rng.permutation(20), strict=True))
    atoms.sort(key=lambda a: (places[a.number] if seed % 2 else a.number, rng.random()))
    if seed % 2 or seed == 4:
        path = write_pdb(
            tmp_path / "b.pdb", atoms, head=f"CRYST1{'   40.000' * 3}{'  90.00' * 3} P 1\n"
        )
    else:
        path = write_gro(tmp_path / "b.gro", atoms, "4 4 4")
    renamed = {}
    for column, values in expected.items():
        chain, name, number, angle = column.split(":")
        renamed[f"{chain}:{name}:{int(number) + shift}:{angle}"] = values
    assert_angles(load(path, angles="all"), renamed, 0.02)


def test_a_ring_has_no_ends(loaded):
    turns = np.radians(np.arange(12) * 30)
    xyz = np.column_stack([2.4 * np.cos(turns), 2.4 * np.sin(turns), 0.3 * (-1) ** np.arange(12)])
    atoms = [
        Atom(("N", "CA", "C")[i % 3], "GLY", i // 3 + 1, tuple(own)) for i, own in enumerate(xyz)
    ]
    found = by_column(loaded(atoms, angles="backbone"))
    assert len(found) == 8
    assert largest_turn(found["A:GLY:1:phi"], found["A:GLY:3:phi"]) < 0.1
    assert largest_turn(found["A:GLY:4:psi"], found["A:GLY:2:psi"]) < 0.1
    closing = loaded(atoms, angles="backbone", observables={"phi": {"dihedral": "1:phi"}})
    assert largest_turn(closing.observables["phi"], found["A:GLY:1:phi"]) < 0.01


@pytest.mark.parametrize("renamed", [("CD", "OE1", "OE2"), None])
def test_an_acid_whose_long_name_starts_a_column_early(loaded, renamed):
    atoms = ubiquitin(15, 18)
    split = [
        changed([a], residue="LUP", altloc="G")[0]
        if a.number == 16 and a.name in (renamed or [a.name])
        else a
        for a in atoms
    ]
    expected = {c.replace("GLU:16", "GLUP:16"): v for c, v in by_column(loaded(atoms)).items()}
    assert_angles(loaded(split), expected)


def test_an_unlisted_side_chain_is_followed_along_its_bonds(loaded):
    atoms = ubiquitin(26, 30)
    lysines = by_column(loaded(atoms))
    atoms = changed(without(atoms, 27, "NZ"), 27, residue="NLE")
    atoms = changed(
        without(atoms, 29, "NZ"), 29, residue="ORN", name=lambda a: a.name.replace("CE", "NE")
    )
    expected = {
        c.replace("LYS:27", "NLE:27").replace("LYS:29", "ORN:29"): v
        for c, v in lysines.items()
        if "chi4" not in c
    }
    assert_angles(loaded(atoms), expected)


def test_cyanide_is_no_cysteine_and_nucleotides_are_listed(loaded, tmp_path):
    cyanide = [
        Atom(name, "CYN", 201, (i * 1.15, 0, 0), record="HETATM") for i, name in enumerate("CN")
    ]
    base = [Atom(name, "DT", 1, (5 + i * 1.5, 0, 0), "B") for i, name in enumerate(("C1'", "N1"))]
    found = loaded([*ubiquitin(1, 4), *cyanide, *base], [*ubiquitin(1, 4), *base])
    assert (len(found.residues), found.n_frames) == (4, 2)
    assert found.notes == {"B:DT:1": "nucleic acids are not analysed"}
    said = write_config([tmp_path / "a.pdb"], None, tmp_path / "a.yaml")
    assert "Ligands:  A:CYN:201" in said and "Left out: B:DT:1" in said
    assert "# ligands: [CYN]" in (tmp_path / "a.yaml").read_text()


@pytest.mark.parametrize(
    "numbers",
    [
        [f"{n + 0xA000 - 10_000:X}" for n in range(10_000, 10_022)],
        [f"{n:x}" for n in range(10_000, 10_022)],
        [f"A00{'0123456789ABCDEFGHIJKL'[n]}" for n in range(22)],
    ],
    ids=["OpenMM", "VMD", "hybrid-36"],
)
def test_numbers_past_9999(loaded, numbers):
    found = loaded(changed(ubiquitin(1, 24), number=lambda a: [9998, 9999, *numbers][a.number - 1]))
    assert [int(label.split(":")[2]) for label in found.residues] == list(range(9998, 10_022))


def test_chains_of_two_letters(loaded):
    atoms = ubiquitin(1, 5)
    first, second = (changed(atoms, residue=lambda a, c=c: a.residue + c) for c in "AB")
    found = loaded([*first, *moved(second, (30, 0, 0))], select={"chains": ["BA"]})
    assert_angles(found, {f"B{c}": v for c, v in by_column(loaded(atoms)).items()})
    assert not found.warnings


@pytest.mark.parametrize(
    ("item", "first", "last"), [("1C-3", 0, 6), ("1B-3", 1, 6), ("1C-1A", 0, 3), ("1-2", 0, 5)]
)
def test_a_range_takes_insertions_in_the_order_of_the_file(loaded, item, first, last):
    codes = dict(enumerate("CBA", start=1))
    atoms = changed(
        ubiquitin(1, 8),
        number=lambda a: max(a.number - 3, 1),
        insertion=lambda a: codes.get(a.number, ""),
    )
    found = loaded(atoms, select={"residues": [item]})
    assert tuple(found.spans) == found.residues[first:last]


def test_a_small_insertion_code_in_a_psf(tmp_path):
    atoms = changed(changed(ubiquitin(1, 3), segment="PROA"), 2, number=1, insertion="a")
    found = load(write_pdb(tmp_path / "a.pdb", atoms), write_psf(tmp_path / "a.psf", atoms))
    assert found.residues == ("PROA:MET:1", "PROA:GLN:1a", "PROA:ILE:3")


@pytest.fixture
def amber(tmp_path):
    """Reads a config whose prmtop numbers four residues from H:3."""
    atoms = ubiquitin(1, 4)
    write_pdb(tmp_path / "a.pdb", atoms)
    with write_prmtop(tmp_path / "a.prmtop", atoms).open("a") as file:
        file.write("%FLAG RESIDUE_NUMBER\n%FORMAT(20I4)\n   3   4   5   6\n")
        file.write("%FLAG RESIDUE_CHAINID\n%FORMAT(20a4)\nH   H   H   H\n")

    def labels(setting):
        (tmp_path / "a.yaml").write_text(f"ensemble: a.pdb\ntopology: a.prmtop\n{setting}")
        return " ".join(read(read_protein(tmp_path / "a.yaml").source).spans)

    return labels


def test_a_prmtop_gives_the_author_s_numbers_whatever_else_is_asked(amber):
    assert amber("") == "H:MET:3 H:GLN:4 H:ILE:5 H:PHE:6"
    assert amber("network: {pathways: {a: {from: [3], to: [4]}}}") == amber("")
    assert amber("select: {residues: [5-6]}") == "H:ILE:5 H:PHE:6"


@pytest.mark.parametrize(
    ("items", "meanings"),
    [("3-4", ["H:ILE:5 H:PHE:6", "H:MET:3 H:GLN:4"]), ("1, 'A:ILE:3'", ["H:MET:3 H:ILE:5"])],
)
def test_a_selection_in_amber_s_numbers_is_refused_with_what_to_write(amber, items, meanings):
    with pytest.raises(InputError, match="Amber's numbers") as error:
        amber(f"select: {{residues: [{items}]}}")
    assert list(map(amber, re.findall(r"`(select: .*?)`", error.value.remedy))) == meanings


def test_an_end_between_chains_separates_no_frames(tmp_path):
    first = ubiquitin(1, 6)
    beside = changed(moved(first, (30, 0, 0)), chain="B")
    (tmp_path / "a.pdb").write_text(pdb_text([*first, "END", *beside, "END"] * 3))
    found = load(tmp_path / "a.pdb")
    assert (found.n_frames, len(found.residues), len(found.warnings)) == (3, 12, 1)
    (tmp_path / "a.pdb").write_text(pdb_text([*first, "END", *changed(first, chain="B"), "END"]))
    assert load(tmp_path / "a.pdb").n_frames == 2


@pytest.mark.parametrize(("shift", "frames"), [(30, 1), (0.3, 2)])
def test_the_models_of_an_assembly_are_copies_unless_they_overlap(tmp_path, shift, frames):
    atoms = ubiquitin(1, 6)
    found = load(write_pdb(tmp_path / "1abc.pdb1", atoms, moved(atoms, (shift, 0, 0))))
    assert (found.n_frames, len(found.residues)) == (frames, 12 // frames)


def test_frames_without_model_lines_are_named_and_the_remedy_reads_them(tmp_path):
    atoms, path = ubiquitin(1, 6), tmp_path / "a.pdb"
    path.write_text(pdb_text([*atoms, "TER", *moved(atoms, (0.3, 0, 0))]))
    with pytest.raises(InputError, match="frames without MODEL lines"):
        load(path)
    path.write_text(pdb_text([*atoms, "TER", *moved(atoms, (30, 0, 0))]))
    assert "frames without MODEL lines" in load(path).warnings[0]
    assert "frames without MODEL lines" in write_config([path], None, tmp_path / "a.yaml")
    path.write_text(path.read_text().replace("TER", "END"))
    assert load(path).n_frames == 2


def test_designs_of_other_sequences_follow_each_remedy(loaded):
    atoms = ubiquitin(1, 6)
    models = atoms, changed(without(atoms, 5, "CG1", "CG2"), 5, residue="ALA"), atoms
    with pytest.raises(
        InputError, match=r"A:ALA:5 where the first has A:VAL:5.\n.*select.*backbone"
    ):
        loaded(*models)
    for keywords in ({"select": {"residues": ["1-4"]}}, {"angles": "backbone"}):
        alone = by_column(loaded(atoms, **keywords))
        assert_angles(loaded(*models, **keywords), {c: v.repeat(3) for c, v in alone.items()})
