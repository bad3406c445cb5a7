"""Every format gives the same angles, in any slice, and says so when it is damaged."""

import gzip
import struct

import numpy as np
import pytest

from rescca import InputError, load
from rescca.formats import base
from rescca.support import limits
from tests.molecules import (
    TRP_CAGE,
    UBIQUITIN,
    as_trajectory,
    assert_angles,
    by_column,
    changed,
    largest_turn,
    mdtraj_angles,
    trp_cage,
    ubiquitin,
    write_pdb,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*netCDF4")
TOPOLOGY = TRP_CAGE / "trp-cage.pdb"
FORMATS = ["xtc", "trr", "dcd", "nc", "h5", "mdcrd", "pdb", "gro", "cif", "pdb.gz", "dcd.gz"]


def save(trajectory, folder, suffix):
    path = folder / f"run.{suffix.removesuffix('.gz')}"
    trajectory.save(str(path), **{"precision": 5} if suffix == "gro" else {})
    if suffix.endswith(".gz"):
        (folder / f"run.{suffix}").write_bytes(gzip.compress(path.read_bytes()))
    return folder / f"run.{suffix}"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    return {suffix: save(trp_cage(), folder, suffix) for suffix in FORMATS}


@pytest.mark.parametrize("suffix", FORMATS)
def test_angles_agree_with_mdtraj(runs, suffix):
    found = load(runs[suffix], TOPOLOGY)
    assert_angles(found, mdtraj_angles(trp_cage()))
    assert found.degrees.flags.f_contiguous
    times = found.origins[0].times
    if suffix in ("xtc", "trr", "nc", "h5", "gro"):
        assert np.array_equal(times, trp_cage().time)
    else:
        assert times is None


@pytest.mark.parametrize("suffix", FORMATS)
def test_strided_skipped_and_chunked_reads_equal_slices(runs, suffix, monkeypatch):
    whole = load(runs[suffix], TOPOLOGY)
    monkeypatch.setattr(base, "CHUNK_ATOMS", 4 * 154)
    for start, stop, stride in [(0, None, 1), (5, None, 3), (2, 17, 1), (1, 99, 7), (17, 22, 2)]:
        frames = {"start": start, "stop": stop, "stride": stride}
        found = load(runs[suffix], TOPOLOGY, frames=frames)
        assert np.array_equal(found.degrees, whole.degrees[start:stop:stride])
        origin = found.origins[0]
        assert (origin.total, origin.kept) == (23, range(23)[start:stop:stride])
        if origin.times is not None:
            assert np.array_equal(origin.times, whole.origins[0].times[start:stop:stride])


@pytest.mark.parametrize("suffix", FORMATS)
def test_any_path_and_any_case_of_suffix(runs, tmp_path, suffix):
    path = tmp_path / 'Zoë\'s "run" {1} [a] 蛋白' / f"é *.{suffix.upper()}"
    path.parent.mkdir()
    path.write_bytes(runs[suffix].read_bytes())
    for name in (path, path.parent, path.parent / "é*"):
        assert load(name, TOPOLOGY).n_frames == 23


@pytest.mark.parametrize("suffix", [name for name in FORMATS if name not in ("h5", "dcd.gz")])
def test_a_cut_file_is_refused_and_the_remedy_works(runs, tmp_path, suffix):
    data = runs[suffix].read_bytes()
    path = tmp_path / f"cut.{suffix}"
    path.write_bytes(data[: int(len(data) * 10.5 / 23)])
    with pytest.raises(InputError, match="mid-frame") as caught:
        load(path, TOPOLOGY)
    stop = int(caught.value.remedy.split("stop: ")[1].split("}")[0])
    assert stop == 10 or (suffix == "pdb.gz" and 0 < stop <= 10)
    found = load(path, TOPOLOGY, frames={"stop": stop})
    assert np.array_equal(found.degrees, load(runs[suffix], TOPOLOGY).degrees[:stop])
    with pytest.raises(InputError, match="mid-frame"):
        load(path, TOPOLOGY, frames={"stop": stop + 1})


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("content", ["empty", "text", "head", "noise"])
def test_a_file_that_is_not_what_it_claims(runs, tmp_path, suffix, content):
    path = tmp_path / f"bad.{suffix}"
    noise = np.random.default_rng(0).bytes(5000)
    head = runs[suffix].read_bytes()[:130]
    path.write_bytes(
        {"empty": b"", "text": b"<html>\n" * 99, "head": head, "noise": noise}[content]
    )
    with pytest.raises(InputError, match=r"bad\."):
        load(path, TOPOLOGY)


@pytest.mark.parametrize("suffix", ["xtc", "trr"])
def test_a_run_appended_to_a_cut_frame(runs, tmp_path, suffix):
    data = runs[suffix].read_bytes()
    path = tmp_path / f"joined.{suffix}"
    path.write_bytes(data[: int(len(data) * 10.5 / 23)] + data)
    with pytest.raises(InputError, match=r"(?s)corrupt.*stop: 10\b"):
        load(path, TOPOLOGY)


@pytest.mark.parametrize("suffix", ["xtc", "trr", "dcd", "nc"])
@pytest.mark.parametrize("written", [0.3, 0.6, 0.8, 0.9])
def test_a_crash_that_leaves_zeros_from_mid_frame(runs, tmp_path, suffix, written):
    data = runs[suffix].read_bytes()
    start, end = (save(trp_cage()[:n], tmp_path, suffix).stat().st_size for n in (10, 11))
    path = tmp_path / f"zeros.{suffix}"
    path.write_bytes(data[: start + int(written * (end - start))].ljust(len(data), b"\0"))
    with pytest.raises(InputError, match=r"stop: 10\b"):
        load(path, TOPOLOGY)
    found = load(path, TOPOLOGY, frames={"stop": 10})
    assert np.array_equal(found.degrees, load(runs[suffix], TOPOLOGY).degrees[:10])


@pytest.mark.parametrize("suffix", ["trr", "dcd", "nc", "h5", "pdb"])
@pytest.mark.parametrize(("value", "cause"), [(np.nan, "NaN"), (0, "all zero")])
def test_bad_coordinates(tmp_path, suffix, value, cause):
    trajectory = trp_cage()
    trajectory.xyz[7] = value
    if suffix == "pdb":
        path = save(trp_cage(), tmp_path, suffix)
        models = path.read_text().split("ENDMDL")
        lines = models[7].splitlines()
        bad = [x[:30] + f"{value:8.3f}" * 3 + x[54:] if x[:4] == "ATOM" else x for x in lines]
        path.write_text("ENDMDL".join([*models[:7], "\n".join([*bad, ""]), *models[8:]]))
    else:
        path = save(trajectory, tmp_path, suffix)
    with pytest.raises(InputError, match=rf"(?s){cause}.*stop: 7\b.*start: 8\b"):
        load(path, TOPOLOGY)
    assert load(path, TOPOLOGY, frames={"stop": 7}).n_frames == 7
    assert load(path, TOPOLOGY, frames={"start": 8}).n_frames == 15
    with pytest.raises(InputError, match=cause):
        load(path, TOPOLOGY, frames={"start": 7})


@pytest.mark.parametrize("suffix", ["xtc", "trr", "dcd", "nc"])
def test_a_topology_of_another_size_gives_both_counts(runs, suffix):
    with pytest.raises(InputError, match=r"154 atoms.*1ubi.pdb has 683"):
        load(runs[suffix], UBIQUITIN)
    with pytest.raises(InputError, match="no topology"):
        load(runs[suffix])


@pytest.mark.parametrize("suffix", ["xtc", "mdcrd", "pdb", "gro", "dcd"])
def test_a_garbled_frame_is_named(runs, tmp_path, suffix):
    data = bytearray(runs[suffix].read_bytes())
    start = int(len(data) * 10.3 / 23)
    for i in range(start, start + len(data) // 100):
        if suffix in ("xtc", "dcd") or (data[i - 1] == ord(".") and data[i] != ord("\n")):
            data[i] = 0xFE
    (path := tmp_path / f"garbled.{suffix}").write_bytes(data)
    with pytest.raises(InputError, match=r"(?s)(frame 10|model 11).*stop: 10\b"):
        load(path, TOPOLOGY)
    assert load(path, TOPOLOGY, frames={"stop": 10}).n_frames == 10


def test_a_wrong_topology_of_the_right_size(runs, tmp_path):
    with pytest.raises(InputError, match="topology does not fit"):
        load(runs["xtc"], write_pdb(tmp_path / "other.pdb", ubiquitin()[:154]))
    with pytest.raises(InputError, match="683 atoms"):
        load(runs["mdcrd"], UBIQUITIN)


def test_a_topology_with_alternate_locations_fits_a_trajectory_without(tmp_path):
    atoms = ubiquitin(1, 6)
    as_trajectory(atoms).save(tmp_path / "a.dcd")
    both = changed(atoms, 6, altloc="A") + changed(ubiquitin(6, 6), altloc="B")
    found = load(tmp_path / "a.dcd", write_pdb(tmp_path / "a.pdb", both))
    assert_angles(found, by_column(load(UBIQUITIN, select={"residues": ["1-6"]})))


@pytest.mark.parametrize(("suffix", "offset", "layout"), [("dcd", 8, "<i"), ("nc", 4, ">i")])
@pytest.mark.parametrize("stated", [0, 500])
def test_a_stale_frame_count_is_a_warning(runs, tmp_path, suffix, offset, layout, stated):
    data = bytearray(runs[suffix].read_bytes())
    struct.pack_into(layout, data, offset, stated)
    (path := tmp_path / f"stale.{suffix}").write_bytes(data)
    found = load(path, TOPOLOGY)
    assert found.n_frames == 23
    assert f"says {stated} frames" in found.warnings[0]


@pytest.mark.parametrize("order", "<>")
def test_a_dcd_with_fixed_atoms_and_a_time_step(tmp_path, order):
    def record(data):
        return (size := struct.pack(f"{order}i", len(data))) + data + size

    trajectory = trp_cage()[:4]
    xyz, free = trajectory.xyz * 10, np.arange(2, 154)
    xyz += xyz[0, 1] - xyz[:, 1:2]
    xyz[:, :2] = xyz[0, :2]
    control = struct.pack(
        f"{order}9if10i", 4, 500, 500, *[0] * 5, 2, 0.002 / 0.04888821, *[0] * 9, 24
    )
    data = record(b"CORD" + control) + record(bytes(4)) + record(struct.pack(f"{order}i", 154))
    data += record((free + 1).astype(f"{order}i4").tobytes())
    for i, frame in enumerate(xyz):
        data += b"".join(
            record(x.astype(f"{order}f4").tobytes()) for x in (frame[free] if i else frame).T
        )
    (tmp_path / "a.dcd").write_bytes(data)
    trajectory.xyz = xyz / 10
    found = load(tmp_path / "a.dcd", TOPOLOGY)
    assert_angles(found, mdtraj_angles(trajectory))
    assert np.allclose(found.origins[0].times, [1, 2, 3, 4])


def test_a_double_precision_trr_with_records_of_velocities_alone(tmp_path):
    trajectory, data = trp_cage()[:3], b""
    for time, frame in enumerate(trajectory.xyz.astype(">f8")):
        for sizes in ((frame.nbytes, 0, 0), (0, frame.nbytes, 0)):
            head = (1993, 13, 12, b"GMX_trn_file", *[0] * 7, *sizes, 154, 0, 0, time, 0)
            data += struct.pack(">3i12s13i2d", *head) + frame.tobytes()
    (tmp_path / "a.trr").write_bytes(data)
    assert_angles(load(tmp_path / "a.trr", TOPOLOGY), mdtraj_angles(trajectory))


@pytest.mark.parametrize("suffix", ["rst7", "ncrst"])
def test_restart_files_form_one_run(tmp_path, suffix):
    for i, frame in enumerate(trp_cage()[:3]):
        frame.save(tmp_path / f"{i}.{suffix}")
    assert_angles(load(tmp_path, TOPOLOGY), mdtraj_angles(trp_cage()[:3]))


@pytest.mark.parametrize("wide", [False, True])
def test_a_charmm_card(tmp_path, wide):
    layout = "{:5}{:5} {:4} {:4}" + "{:10.5f}" * 3 + " A    {:<4}   0.00000\n"
    if wide:
        layout = "{:10}{:10}  {:8}  {:8}" + "{:20.10f}" * 3 + "  A         {:<8}   0.0\n"
    atoms = ubiquitin(5, 9)
    lines = [layout.format(i, 1, a.residue, a.name, *a.xyz, a.number) for i, a in enumerate(atoms)]
    (tmp_path / "a.crd").write_text(f"* title\n*\n{len(atoms)} {'EXT' * wide}\n" + "".join(lines))
    assert_angles(load(tmp_path / "a.crd"), by_column(load(UBIQUITIN, select={"residues": "5-9"})))


def test_each_trajectory_is_a_replica(runs):
    found = load([runs["xtc"], runs["dcd"], runs["h5"]], TOPOLOGY, frames={"start": 3})
    assert found.replicas == (20, 20, 20)
    assert largest_turn(found.degrees[:20], found.degrees[40:]) < 0.01
    assert "more than once" in load([runs["xtc"]] * 2, TOPOLOGY).warnings[0]


@pytest.mark.parametrize(
    "what", ["atoms", "residues with angles", "frames", "replicas", "angles in memory"]
)
def test_input_past_a_limit_is_refused(runs, monkeypatch, what):
    monkeypatch.setitem(limits.LIMITS, what, (1, "Less."))
    with pytest.raises(InputError, match=f"{what} are more than the limit of 1"):
        load([runs["xtc"], runs["dcd"]], TOPOLOGY)
