"""Extraction in parts gives exactly what reading at once does."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields

import mdtraj
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from rescca import Dihedrals, InputError, load
from rescca.extraction import store
from rescca.extraction.in_memory import read
from rescca.extraction.store import HEADER, extract_part, merge_parts, open_stored, save_stored
from rescca.formats.sources import replica_files
from rescca.settings.definitions import Frames, Selection, Source
from tests.molecules import TRP_CAGE, UBIQUITIN, changed, ubiquitin, without, write_pdb

COLUMNS = ["A:MET:1:psi", "A:MET:1:chi1", "A:GLN:2:chi1", "A:GLN:2:chi2", "A:GLY:3:phi"]
DEGREES = np.random.default_rng(0).uniform(-180, 180, (50, 5)).astype(np.float32)
RUN = Source((TRP_CAGE / "trp-cage.xtc",), TRP_CAGE / "trp-cage.pdb")


def extracted(source, folder, parts):
    paths = []
    for replica in range(len(replica_files(source.ensemble))):
        for part in range(parts):
            paths.append(folder / f"{replica}-{part}.part")
            extract_part(source, replica, part, parts, paths[-1])
    return paths


def assert_same(a, b):
    assert np.array_equal(a.degrees[:, :], b.degrees[:, :])
    for name in ("columns", "replicas", "residues", "notes", "protonated", "warnings", "source"):
        assert getattr(a, name) == getattr(b, name)
    for x, y in zip((a.structure, *a.origins), (b.structure, *b.origins), strict=True):
        for field in fields(x) if x or y else ():
            assert np.array_equal(getattr(x, field.name), getattr(y, field.name))


def table(path, degrees=DEGREES, columns=COLUMNS, **more):
    np.savez(path, degrees=degrees, columns=columns, **more)
    return path


@pytest.mark.parametrize("parts", [1, 3, 7])
@pytest.mark.parametrize("kind", ["trajectories", "models", "tables"])
def test_parts_equal_the_whole(tmp_path, monkeypatch, kind, parts):
    monkeypatch.setattr(store, "_BLOCK_VALUES", 100)
    if kind == "trajectories":
        source = Source(RUN.ensemble * 2, RUN.topology, None, "all", frames=Frames(7, 900, 11))
    elif kind == "models":
        atoms = changed(ubiquitin(1, 20), 16, residue="GLH")
        path = write_pdb(tmp_path / "a.pdb", atoms, atoms, atoms, without(atoms, 6, "NZ"))
        source = Source((path,), select=Selection(residues=("2-18",)))
    else:
        first = table(tmp_path / "a.npz", replicas=[20, 30])
        second = table(tmp_path / "b.npz", DEGREES[:, ::-1], COLUMNS[::-1])
        source = Source((first, second), frames=Frames(2, None, 3))
    merge_parts(source, extracted(source, tmp_path, parts), tmp_path / "stored")
    assert_same(open_stored(tmp_path / "stored"), read(source))


def test_snapshots_span_the_run():
    found = read(RUN).typical.xyz
    run = mdtraj.load(RUN.ensemble[0], top=RUN.topology, atom_indices=[0]).xyz[:, 0]
    frames = cdist(found[:, 0], 10 * run).argmin(axis=1)
    assert list(frames * 25 // len(run)) == list(range(25))


def test_a_table_obeys_angles_selection_and_frames(tmp_path):
    path = table(tmp_path / "a.npz", replicas=[20, 30])
    found = load(path, select={"residues": "2-3"}, frames={"start": 15, "stride": 2})
    assert np.array_equal(found.degrees, DEGREES[np.r_[15:20:2, 35:50:2], 2:4])
    assert found.replicas == (3, 8)
    assert set(found.notes) == {"A:MET:1", "A:GLY:3"}
    assert "`angles: all`" in found.warnings[0]
    assert np.array_equal(load(path, angles="all").degrees, DEGREES)
    with pytest.raises(InputError, match="angles: sidechain"):
        load(path, select={"residues": 3})


def test_a_table_takes_the_numbers_of_a_reference(tmp_path):
    whole = load(UBIQUITIN)
    path = table(tmp_path / "a.npz", whole.degrees, [f"X{name[1:]}" for name in whole.columns])
    assert load(path, reference=UBIQUITIN).columns == whole.columns


def test_replicas_must_agree(tmp_path):
    paths = table(tmp_path / "a.npz"), table(tmp_path / "b.npz", DEGREES[:, :3], COLUMNS[:3])
    with pytest.raises(InputError, match=r"b.npz: this replica has 2 angles.*has 3"):
        load(paths)
    with pytest.raises(InputError, match="only one has A:GLN:2:chi2"):
        merge_parts(Source(), extracted(Source(paths), tmp_path, 1), tmp_path / "stored")
    assert not (tmp_path / "stored").exists()


def test_a_missing_part_is_noticed(tmp_path):
    paths = extracted(Source((table(tmp_path / "a.npz"),)), tmp_path, 3)
    for wrong in (paths[:2], paths[::-1]):
        with pytest.raises(ValueError, match="incomplete or out of order"):
            merge_parts(Source(), wrong, tmp_path / "stored")


def test_a_failed_part_leaves_no_file(tmp_path):
    path = write_pdb(tmp_path / "a.pdb", ubiquitin(1, 5), ubiquitin(1, 6))
    with pytest.raises(InputError):
        extract_part(Source((path,)), 0, 0, 1, tmp_path / "out")
    assert not list((tmp_path / "out").iterdir())


def test_stored_angles_read_like_an_array_from_many_threads(tmp_path):
    save_stored(Dihedrals(DEGREES, tuple(COLUMNS)), tmp_path)
    stored = open_stored(tmp_path).degrees
    rows = [np.s_[:], np.s_[3:17], np.s_[40:99], np.s_[5:5], np.s_[1::7], np.r_[0, 9, 9, 10, 49], 4]
    keys = [(row, columns) for row in rows for columns in (np.s_[:], np.s_[2:4], 1)] * 5
    with ThreadPoolExecutor(4) as pool:
        for key, found in zip(keys, pool.map(stored.__getitem__, keys), strict=True):
            assert np.array_equal(found, DEGREES[key])
    assert np.array_equal(np.load(tmp_path / "angles.npy"), DEGREES)


def test_a_damaged_or_foreign_store_is_refused(tmp_path):
    save_stored(Dihedrals(DEGREES, tuple(COLUMNS)), tmp_path)
    (tmp_path / "angles.npy").write_bytes((tmp_path / "angles.npy").read_bytes()[:-4])
    with pytest.raises(InputError, match="size"):
        open_stored(tmp_path)
    np.savez(
        tmp_path / store.HEADER, content=np.array(b'["subprocess:Popen", ["list", "args", "x"]]')
    )
    with pytest.raises(InputError, match="no record of rescca"):
        open_stored(tmp_path)


def test_memory_does_not_follow_the_frames(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "_BLOCK_VALUES", 20_000)
    peaks = []
    for copies in (1, 1, 5):
        path = tmp_path / "long.xtc"
        path.write_bytes(RUN.ensemble[0].read_bytes() * copies)
        tracemalloc.start()
        merge_parts(
            Source(), extracted(Source((path,), RUN.topology), tmp_path, 1), tmp_path / "stored"
        )
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    more_angles = 4 * 4999 * 36 * 4
    assert peaks[2] - peaks[1] < more_angles / 4


def test_too_many_residues_are_refused_before_their_frames_are_read(tmp_path):
    columns = [f"A:SER:{number}:chi1" for number in range(3001)]
    np.savez(tmp_path / "wide.npz", degrees=np.full((2, 3001), 60.0), columns=columns)
    with pytest.raises(InputError, match="3,001 residues to analyse"):
        extract_part(Source((tmp_path / "wide.npz",)), 0, 0, 1, tmp_path / "part.npz")


def test_the_header_changes_with_any_value(tmp_path):
    degrees = np.random.default_rng(0).uniform(-180, 180, (50, 2))
    for name, change in (("a", 0), ("again", 0), ("b", 1)):
        degrees[7, 1] += change
        save_stored(Dihedrals(degrees, ["A:SER:1:chi1", "A:SER:2:chi1"]), tmp_path / name)
    a, again, b = ((tmp_path / name / HEADER).read_bytes() for name in ("a", "again", "b"))
    assert a == again != b


def test_a_mark_for_a_missing_angle_is_refused_and_an_unwrapped_angle_is_not():
    table = pd.DataFrame({"A:SER:1:chi1": [60.0, 200, 340, 480], "A:SER:2:chi1": [60.0] * 4})
    assert load(table).degrees[-1, 0] == 480
    table.iloc[2, 1] = 999
    with pytest.raises(InputError, match="999 in frame 2"):
        load(table)
