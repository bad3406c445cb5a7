"""Selections, sequence alignment, and numbering from a reference."""

from dataclasses import replace

import numpy as np
import pytest
from Bio.SeqUtils import seq3

from rescca import InputError, load
from rescca.protein.alignment import align_residues
from rescca.protein.selection import select_labels
from rescca.protein.structure import Residue
from rescca.settings.definitions import Selection
from tests.molecules import (
    TRP_CAGE,
    UBIQUITIN,
    changed,
    moved,
    ubiquitin,
    write_gro,
    write_pdb,
)

LABELS = ["A:MET:-3", "A:GLY:0", "A:LYS:16", "H:SER:82", "H:SER:82A", "H:THR:82B", "H:LEU:16"]
UBQ = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"
RAS = "MTEYKLVVVGAGGVGKSALTIQLIQNHFVDEYDPTIEDSYRKQVVIDGETCLLDILDTAGQEEYSAMRDQYMRTGEGF"


@pytest.mark.parametrize(
    ("chains", "items", "expected"),
    [
        ((), (), range(7)),
        (("H",), (), [3, 4, 5, 6]),
        ((), ("16",), [2, 6]),
        (("A",), (16,), [2]),
        ((), ("A:-3-0",), [0, 1]),
        ((), ("-5--1",), [0]),
        ((), ("H:82A", "A:LYS:16"), [2, 4]),
        ((), ("82",), [3]),
        ((), ("80 - 82",), [3, 4, 5]),
        ((), ("H:82A-82B",), [4, 5]),
    ],
)
def test_selections(chains, items, expected):
    assert select_labels(LABELS, Selection(chains, items)) == [LABELS[i] for i in expected]


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        (Selection(("B",)), r"(?s)no chain B.*A:-3-16, H:16-82"),
        (Selection((), ("16", "200-300")), "no residue matches 200-300"),
        (Selection(("A",), ("H:82",)), "no residue matches H:82"),
        (Selection((), ("A:ARG:16",)), "holds A:LYS:16"),
        (Selection((), ("1,2",)), "not a residue"),
    ],
)
def test_a_selection_that_matches_nothing(selection, message):
    with pytest.raises(InputError, match=message):
        select_labels(LABELS, selection)


def test_selected_residues_keep_their_angles_and_the_rest_are_listed():
    whole = load(UBIQUITIN, angles="all")
    found = load(UBIQUITIN, angles="all", select={"chains": "A", "residues": [6]})
    assert np.array_equal(found.degrees, whole.degrees[:, whole.spans["A:LYS:6"]])
    assert found.residues == whole.residues
    assert found.notes["A:THR:7"] == "not selected"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"select": {"residues": [10]}}, "glycine"),
        ({"select": {"chains": ["Z"]}}, "1ubi.pdb: in `select`"),
        ({"select": {"chain": "A"}}, "chains, residues"),
        ({"select": "A"}, "block of keys"),
        ({"frames": {"stride": 0}}, "stride"),
        ({"frames": {"start": 1.5}}, "a whole number"),
        ({"frames": {"start": -1}}, "at least 0"),
        ({"frames": {"start": 1}}, "none of the 1 frames"),
        ({"angles": "chi"}, "sidechain"),
        ({"topology": 3}, "not a path"),
        ({"topology": "absent.psf"}, "does not exist"),
        ({"reference": "absent.pdb"}, "does not exist"),
        ({"reference": TRP_CAGE / "trp-cage.pdb"}, "trp-cage.pdb: the sequences do not align"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        load(UBIQUITIN, **options)


def chain(name, sequence, first=1):
    return [Residue(name, seq3(letter).upper(), first + i) for i, letter in enumerate(sequence)]


def test_chains_pair_by_sequence_whatever_their_names():
    mutant = RAS[:11] + "V" + RAS[12:]
    pairs = align_residues(chain("A", UBQ) + chain("B", RAS), chain("A", mutant) + chain("B", UBQ))
    assert pairs == [(i, 78 + i) for i in range(76)] + [(76 + i, i) for i in range(78)]


def test_copies_pair_by_name_or_else_in_order():
    dimer = chain("A", UBQ) + chain("B", UBQ)
    assert align_residues(dimer, chain("B", UBQ)) == [(76 + i, i) for i in range(76)]
    pairs = align_residues(dimer, chain("X", UBQ[9:]) + chain("Y", UBQ))
    assert pairs == [(9 + i, i) for i in range(67 + 76)]


def test_a_chain_may_be_split_on_either_side():
    pieces = [UBQ[:30], UBQ[30:]] * 2
    split = [r for name, piece in zip("ABCD", pieces, strict=True) for r in chain(name, piece)]
    dimer = chain("A", UBQ) + chain("B", UBQ)
    assert (
        align_residues(split, dimer) == align_residues(dimer, split) == [(i, i) for i in range(152)]
    )


def test_the_numbering_places_a_gap_between_like_residues():
    full = chain("A", RAS)
    for missing in (6, 7, 8):
        pairs = align_residues(full, [r for i, r in enumerate(full) if i != missing])
        assert [i for i, _ in pairs] == [i for i in range(78) if i != missing]


def test_numbers_may_skip_where_no_residue_is_missing():
    numbers = np.cumsum([1] * 30 + [3, 2, 5, 2] + [1] * 44).tolist()
    skipping = [replace(r, number=n) for r, n in zip(chain("A", RAS), numbers, strict=True)]
    assert align_residues(chain("B", RAS), skipping) == [(i, i) for i in range(78)]


def test_unrelated_sequences_do_not_align():
    rng = np.random.default_rng(0)
    for size in (12, 20, 40, 76) * 5:
        with pytest.raises(InputError, match="do not align"):
            align_residues(chain("A", UBQ), chain("A", rng.permutation(list(UBQ))[:size]))


def test_a_reference_restores_chains_and_numbers_before_selection(tmp_path):
    second = changed(moved(ubiquitin(40, 70), (40, 0, 0)), chain="L")
    first = changed(ubiquitin(1, 30), chain="H", number=lambda atom: atom.number + 100)
    original = second + changed(first, 115, number=114, insertion="A")
    places = list(dict.fromkeys((a.chain, a.number, a.insertion) for a in original))
    lost = changed(original, number=lambda a: places.index((a.chain, a.number, a.insertion)) + 1)
    gro, reference = write_gro(tmp_path / "a.gro", lost), write_pdb(tmp_path / "a.pdb", original)
    found = load(gro, reference=reference)
    assert (found.columns, found.warnings) == (load(reference).columns, ())
    assert found.structure.residues == load(reference).structure.residues
    assert list(load(gro, reference=reference, select={"residues": "H:114A"}).spans) == [
        "H:LEU:114A"
    ]


def test_residues_that_the_reference_lacks_are_numbered_on(tmp_path):
    kept = [replace(a, number=a.number + 100) for a in ubiquitin(4, 70) if not 30 <= a.number <= 34]
    reference = write_pdb(tmp_path / "a.pdb", changed(kept, 105, residue="THR"))
    found = load(UBIQUITIN, reference=reference)
    assert [Residue.parse(label).number for label in found.residues] == list(range(101, 177))
    assert "lacks 14" in found.warnings[0]
    assert "A:VAL:105" in found.warnings[1]
