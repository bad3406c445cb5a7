"""Clocks that restart, frames out of order, chained files and gaps."""

import MDAnalysis
import mdtraj
import numpy as np
import pandas as pd
import pytest

import rescca
from rescca.cli.init import write_config
from rescca.ensemble.arrangement import arrange
from rescca.extraction.store import open_stored, save_stored
from tests.molecules import TRP_CAGE

TOPOLOGY = TRP_CAGE / "trp-cage.pdb"


@pytest.fixture(scope="module")
def run():
    return mdtraj.load(TRP_CAGE / "trp-cage.xtc", top=TOPOLOGY, stride=10)[:480]


def saved(run, path, times=None):
    times = run.time if times is None else times
    mdtraj.Trajectory(run.xyz, run.topology, times).save(path)
    return path


def assert_same_pairs(first, second):
    tables = (rescca.analyze(own, distance_groups=False).pairs for own in (first, second))
    pd.testing.assert_frame_equal(
        *(t.drop(columns="distance") for t in tables), rtol=1e-3, atol=1e-5
    )


def test_a_clock_that_restarts_starts_a_replica(run, tmp_path):
    path = saved(run, tmp_path / "joined.xtc", np.arange(480) % 120 * 5.0)
    joined = rescca.load(path, TOPOLOGY)
    assert joined.replicas == (120,) * 4
    assert_same_pairs(joined, rescca.load([run[i : i + 120] for i in range(0, 480, 120)]))
    assert joined.cut(slice(100, None)).replicas == (20, 120, 120, 120)
    assert "counts as 4 replicas" in write_config([path], TOPOLOGY, tmp_path / "joined.yaml")


def test_the_joined_runs_of_the_receptor_are_found_although_no_stamp_repeats(data):
    folder = data / "5ht1b-md"
    assert rescca.load(folder / "5ht1b.xtc", folder / "5ht1b.pdb").replicas == (84, 83, 83)


def test_a_table_still_has_a_row_for_each_frame_of_a_joined_file(run, tmp_path):
    path = saved(run, tmp_path / "joined.xtc", np.arange(480) % 120 * 5.0)
    pd.DataFrame({"gap": np.arange(480.0)}).to_csv(tmp_path / "gap.csv", index=False)
    column = {"gap": {"file": str(tmp_path / "gap.csv"), "column": "gap"}}
    found = rescca.load(path, TOPOLOGY, frames={"stride": 7}, observables=column)
    np.testing.assert_array_equal(found.observables["gap"], np.arange(0, 480, 7))


def test_time_stamps_put_frames_in_order(run, tmp_path):
    order = np.random.default_rng(0).permutation(480)
    path = saved(run[order], tmp_path / "shuffled.xtc")
    shuffled, ordered = rescca.load(path, TOPOLOGY), rescca.load(run)
    np.testing.assert_allclose(shuffled.degrees, ordered.degrees[order], atol=0.01)
    save_stored(shuffled, tmp_path / "stored")
    assert_same_pairs(open_stored(tmp_path / "stored"), ordered)
    assert "order of their time stamps" in write_config([path], TOPOLOGY, tmp_path / "a.yaml")


@pytest.mark.parametrize("kind", ["grouped", "one twice"])
def test_frames_grouped_by_a_label_or_with_a_repeat_are_one_run_in_order(run, kind):
    rng = np.random.default_rng(1)
    grouped = np.argsort(rng.integers(10, size=480), kind="stable")
    found = rescca.load(run[grouped if kind == "grouped" else np.append(rng.permutation(480), 7)])
    ordered = arrange(found).dihedrals
    assert len(found.replicas) == 1
    assert (np.diff(ordered.times) >= 0).all()


def test_an_ordinary_clock_draws_no_note(run, tmp_path):
    said = write_config([saved(run, tmp_path / "plain.xtc")], TOPOLOGY, tmp_path / "a.yaml")
    assert "clock" not in said.replace(str(tmp_path), "") and "stamps" not in said


@pytest.mark.filterwarnings("ignore")
def test_each_file_of_a_chained_universe_is_a_replica(run, tmp_path):
    files = [str(saved(run[i : i + 160], tmp_path / f"{i}.xtc")) for i in (0, 160, 320)]
    frames = {"start": 10, "stride": 3}
    chained = rescca.load(MDAnalysis.Universe(TOPOLOGY, files), frames=frames)
    listed = rescca.load(files, TOPOLOGY, frames=frames)
    assert chained.replicas == listed.replicas == (50, 50, 50)
    np.testing.assert_allclose(chained.degrees, listed.degrees, atol=0.01)
