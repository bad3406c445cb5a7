"""Trajectories that MDTraj or MDAnalysis holds give what their files give, or are refused."""

import struct

import MDAnalysis
import mdtraj
import numpy as np
import pytest
from MDAnalysis.analysis.align import AlignTraj
from MDAnalysis.topology.tpr import setting

from rescca import InputError, load
from rescca.formats.readers import read_atoms
from tests.molecules import (
    TRP_CAGE,
    Atom,
    as_trajectory,
    assert_angles,
    by_column,
    changed,
    moved,
    trp_cage,
    ubiquitin,
    write_gro,
    write_pdb,
    write_psf,
)

pytestmark = pytest.mark.filterwarnings("ignore")
CAGE = TRP_CAGE / "trp-cage.pdb"
TIMES = 510.0 + 10 * np.arange(23)


def two_chains():
    """Peptides numbered from 11 and from 31, and two waters."""
    atoms = changed(ubiquitin(1, 26), number=lambda atom: atom.number + 10)
    first = changed([atom for atom in atoms if atom.number < 18], segment="PROA")
    first += moved(changed(first[-1:], name="OXT"), (1, 0, 0))
    second = changed([atom for atom in atoms if atom.number > 30], chain="B", segment="PROB")
    water = [Atom("O", "HOH", 37 + i, (5 * i, 0, 0), "W", segment="SOLV") for i in range(2)]
    return [*first, *moved(second, (9, 0, 0)), *water]


def starts_of(atoms):
    return [i for i, atom in enumerate(atoms) if i == 0 or atom.number != atoms[i - 1].number]


def write_full_prmtop(path, atoms, authors=False):
    """With all that the libraries ask for, and perhaps the `authors`' numbers."""
    starts, count = starts_of(atoms), len(atoms)
    sections = {
        "TITLE": ["t"],
        "POINTERS": [count, *[0] * 10, len(starts), *[0] * 19],
        "ATOM_NAME": [atom.name for atom in atoms],
        "ATOM_TYPE_INDEX": [1] * count,
        "RESIDUE_LABEL": [atoms[i].residue for i in starts],
        "RESIDUE_POINTER": [i + 1 for i in starts],
        "BONDS_INC_HYDROGEN": [],
        "BONDS_WITHOUT_HYDROGEN": [],
        "ANGLES_INC_HYDROGEN": [],
        "ANGLES_WITHOUT_HYDROGEN": [],
        "DIHEDRALS_INC_HYDROGEN": [],
        "DIHEDRALS_WITHOUT_HYDROGEN": [],
        "AMBER_ATOM_TYPE": ["C"] * count,
    }
    if authors:
        sections["RESIDUE_NUMBER"] = [atoms[i].number for i in starts]
        sections["RESIDUE_CHAINID"] = [atoms[i].chain for i in starts]
    lines = ["%VERSION  VERSION_STAMP = V0001.000"]
    for flag, items in sections.items():
        layout, each, width = (
            ("20a4", 20, 4) if isinstance([*items, 0][0], str) else ("10I8", 10, 8)
        )
        rows = (items[i : i + each] for i in range(0, len(items) or 1, each))
        lines += [f"%FLAG {flag}", f"%FORMAT({layout})"]
        lines += ["".join(f"{item:{width}}" for item in row) for row in rows]
    path.write_text("\n".join([*lines, ""]))
    return path


def write_full_psf(path, atoms):
    path.write_text(write_psf(path, atoms).read_text() + "\n0 !NBOND: bonds\n\n\n")
    return path


def write_tpr(path, molecules):
    """The start of a GROMACS 4.5 run input, as far as the end of its molecules."""
    symbols = ["Protein", *sorted({x for m in molecules for a in m for x in (a.name, a.residue)})]

    def ints(*values):
        return struct.pack(f">{len(values)}i", *values)

    def text(word):
        return ints(len(word) + 1, len(word)) + word.encode() + bytes(-len(word) % 4)

    later = {kind for version, kind in setting.ftupd if version > 73}
    interactions = len(set(range(setting.F_NRE)) - later)
    total = sum(map(len, molecules))
    data = text("VERSION 4.5.5") + ints(4, 73, 23, total, 0, 0, 0, 1, 0, 0, 0, 0)
    data += ints(len(symbols)) + b"".join(map(text, symbols))
    data += ints(0, 0, 0, 0, 0, 0, len(molecules))
    for atoms in molecules:
        starts = starts_of(atoms)
        data += ints(0, len(atoms), len(starts))
        for i in range(len(atoms)):
            data += ints(*[0] * 7, np.searchsorted(starts, i, "right") - 1, 6)
        data += ints(*(symbols.index(atom.name) for atom in atoms), *[0] * 2 * len(atoms))
        for first in (atoms[i] for i in starts):
            data += ints(symbols.index(first.residue), first.number, ord(first.insertion or " "))
        data += ints(*[0] * (interactions + 5))
    data += ints(len(molecules))
    for i, atoms in enumerate(molecules):
        data += ints(i, 1, len(atoms), 0, 0)
    path.write_bytes(data + ints(total, *[0] * 100))
    return path


def saved_run(path, atoms):
    run = as_trajectory(*[atoms] * 5)
    run.xyz += np.random.default_rng(0).normal(0, 0.003, run.xyz.shape)
    run.save(path)
    return path


def assert_same(found, expected):
    assert (found.columns, found.replicas) == (expected.columns, expected.replicas)
    np.testing.assert_allclose(found.degrees, expected.degrees, atol=0.01)
    for key, values in expected.observables.items():
        np.testing.assert_allclose(found.observables[key], values, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "write", "ends"),
    [
        ("a.pdb", write_pdb, ["A:MET:11", "B:VAL:36"]),
        ("a.gro", lambda path, atoms: write_gro(path, atoms, "9 9 9"), ["A:MET:11", "B:VAL:36"]),
        ("a.psf", write_full_psf, ["PROA:MET:11", "PROB:VAL:36"]),
        ("a.prmtop", write_full_prmtop, ["A:MET:1", "B:VAL:13"]),
    ],
)
def test_files_and_both_libraries_give_the_same_labels_and_values(tmp_path, name, write, ends):
    run, topology = (
        saved_run(tmp_path / "a.dcd", two_chains()),
        write(tmp_path / name, two_chains()),
    )
    asked = {"angles": "all", "positions": "ca", "observables": {"gap": {"distance": ends}}}
    expected = load(run, topology, **asked)
    assert list(expected.spans)[::12] == ends
    trajectory, universe = mdtraj.load(run, top=topology), MDAnalysis.Universe(topology, run)
    for held in (
        trajectory,
        trajectory.atom_slice(trajectory.topology.select("protein")),
        universe,
        universe.select_atoms("protein"),
        MDAnalysis.Universe(topology, run, in_memory=True),
    ):
        assert_same(load(held, **asked), expected)


def test_part_of_a_prmtop_in_mdtraj_needs_its_numbers_confirmed(tmp_path):
    atoms = ubiquitin(1, 12)
    run, topology = (
        saved_run(tmp_path / "a.dcd", atoms),
        write_full_prmtop(tmp_path / "a.prmtop", atoms),
    )
    expected = load(run, topology, select={"residues": ["2-12"]})
    whole = mdtraj.load(run, top=topology)
    part = whole.atom_slice(whole.topology.select("resid 1 to 11"))
    with pytest.raises(InputError, match="starts at GLN1, which is one too low"):
        load(part)
    assert_same(load(part, reference=write_pdb(tmp_path / "a.pdb", atoms)), expected)
    assert_same(load(whole, select={"residues": ["2-12"]}), expected)
    for residue in part.topology.residues:
        residue.resSeq += 1
    part.topology.chain(0).chain_id = "A"
    assert_same(load(part), expected)


@pytest.mark.parametrize("kind", ["prmtop", "tpr"])
def test_the_numbers_that_mdanalysis_drops_are_those_of_the_file(tmp_path, kind):
    atoms = two_chains()
    run = saved_run(tmp_path / "a.dcd", atoms)
    if kind == "tpr":
        atoms = changed(atoms, 14, insertion="A")
        waters = [changed([atom], number=1) for atom in atoms[-2:]]
        chains = [[atom for atom in atoms if atom.chain == chain] for chain in "AB"]
        topology = write_tpr(tmp_path / "a.tpr", chains + waters)
        assert read_atoms(topology).number.tolist() == [str(atom.number) for atom in atoms]
    else:
        topology = write_full_prmtop(tmp_path / "a.prmtop", atoms, authors=True)
    expected = load(run, write_pdb(tmp_path / "a.pdb", atoms))
    universe = MDAnalysis.Universe(topology, run)
    assert_same(load(run, topology), expected)
    assert_same(load(universe), expected)
    assert list(load(universe.residues[2:5]).spans) == list(expected.spans)[2:5]
    if kind == "prmtop":
        with pytest.raises(InputError, match="fits Amber's numbers"):
            load(universe, select={"residues": ["11-12"]})
    topology.unlink()
    with pytest.raises(InputError, match="no longer there"):
        load(universe)
    assert_same(load(universe, reference=tmp_path / "a.pdb"), expected)
    universe.residues.resids += 100
    assert next(iter(load(universe).spans)) == "A:MET:101"


@pytest.fixture
def clock(tmp_path):
    """An observable that equals the time, in a table that is longer and denser than the run."""
    rows = "".join(f"{time} {time}\n" for time in range(1001))
    (tmp_path / "COLVAR").write_text(f"#! FIELDS time cv\n{rows}")

    def read(held, frames=None, **more):
        column = {"file": str(tmp_path / "COLVAR"), "column": "cv", **more}
        return load(held, frames=frames, observables={"cv": column}).observables["cv"].tolist()

    return read


def timed(path, times=TIMES):
    run = trp_cage()
    run.time = times
    run.save(path)
    return path


def test_a_universe_in_memory_keeps_the_clock_of_its_file(tmp_path, clock):
    path = timed(tmp_path / "a.xtc")
    fitted, thinned = MDAnalysis.Universe(CAGE, path), MDAnalysis.Universe(CAGE, path)
    AlignTraj(fitted, MDAnalysis.Universe(CAGE), select="name CA", in_memory=True).run()
    thinned.transfer_to_memory(stop=20, step=3)
    assert clock(fitted) == clock(MDAnalysis.Universe(CAGE, path)) == TIMES.tolist()
    assert clock(thinned) == TIMES[:20:3].tolist()
    assert clock(MDAnalysis.Universe(CAGE, path, time_offset=-10)) == (TIMES - 10).tolist()
    joined = timed(tmp_path / "joined.xtc", np.arange(23) % 12 * 5.0)
    assert load(MDAnalysis.Universe(CAGE, joined, in_memory=True)).replicas == (12, 11)


def test_a_universe_whose_clock_is_lost_is_refused_until_it_gets_one(tmp_path, clock):
    late = MDAnalysis.Universe(CAGE, timed(tmp_path / "a.xtc"))
    late.transfer_to_memory(start=3)
    counted = MDAnalysis.Universe(CAGE, timed(tmp_path / "b.xtc", np.arange(23)))
    counted.transfer_to_memory(step=2)
    array = late.trajectory.timeseries(order="fac")
    converted = MDAnalysis.Universe(CAGE, timed(tmp_path / "a.dcd"))
    for universe in late, counted, converted, MDAnalysis.Universe(CAGE, array, dt=10):
        with pytest.raises(InputError, match="no times, or mere frame numbers"):
            clock(universe)
    array.flags.writeable = False
    assert clock(late.load_new(array, dt=10, time_offset=540)) == TIMES[3:].tolist()


def test_mdtraj_s_frame_numbers_neither_pair_nor_reorder_nor_split(tmp_path, clock):
    whole = mdtraj.load(timed(tmp_path / "a.dcd"), top=CAGE)
    for part in whole, whole[::2], whole[10:], mdtraj.load(tmp_path / "a.dcd", top=CAGE, stride=3):
        for match in "auto", "time":
            with pytest.raises(InputError, match="no times, or mere frame numbers"):
                clock(part, match=match)
    for part in whole[::-1], whole + whole:
        assert ((found := load(part)).replicas, found.times) == ((len(part),), None)
    whole.time = TIMES
    assert clock(whole[10::2]) == TIMES[10::2].tolist()


def test_a_clock_that_may_leave_out_an_equilibration_is_doubted_by_every_route(tmp_path, clock):
    path = timed(tmp_path / "a.xtc", TIMES - 500)
    for held in mdtraj.load(path, top=CAGE), MDAnalysis.Universe(CAGE, path, in_memory=True):
        with pytest.raises(InputError, match="may leave out the steps before"):
            clock(held)
        assert clock(held, match="time") == (TIMES - 500).tolist()


@pytest.mark.parametrize("files", [[], ["a.xtc"], ["a.dcd"], ["a.xtc", "b.xtc"]])
def test_an_edit_of_the_current_frame_is_read_and_kept(tmp_path, files):
    universe = MDAnalysis.Universe(CAGE, *(str(timed(tmp_path / file)) for file in files))
    expected, current = by_column(load(universe)), len(universe.trajectory) * 2 // 3
    universe.trajectory[current]
    universe.atoms.positions *= -1
    universe.dimensions = [70, 80, 90, 90, 90, 90]
    edited = universe.atoms.positions
    for values in expected.values():
        values[current] *= -1
    assert_angles(load(universe), expected)
    np.testing.assert_array_equal(universe.atoms.positions, edited)
    assert (universe.trajectory.frame, universe.dimensions[0]) == (current, 70)


def test_a_reader_or_its_slice_gets_a_remedy_that_works(tmp_path):
    universe = MDAnalysis.Universe(CAGE, path := timed(tmp_path / "a.xtc"))
    universe.trajectory[7]
    for frames in universe.trajectory, universe.trajectory[5::2], universe.trajectory[[1, 2]]:
        with pytest.raises(InputError, match=r"Give the Universe.*`frames="):
            load(frames)
    assert universe.trajectory.frame == 7
    assert_same(
        load(universe, frames={"start": 5, "stride": 2}), load(mdtraj.load(path, top=CAGE)[5::2])
    )


def test_a_gromacs_top_is_not_recommended_as_a_topology(tmp_path):
    (top := tmp_path / "topol.top").write_text('#include "oplsaa.ff/forcefield.itp"\n[ system ]\n')
    for arguments in [top], [timed(tmp_path / "a.xtc"), top]:
        with pytest.raises(InputError, match=r"not an Amber topology.*\n.*\.gro, \.pdb or \.tpr"):
            load(*arguments)
