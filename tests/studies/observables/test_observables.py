import json

import numpy as np
import pandas as pd
import pytest

from benchmarks.comparison_cases import CARRIER, Process, planted, slow_series
from benchmarks.synthetic import hopping, in_wells, table
from rescca import InputError, explain
from rescca.report.files.observable import observable_summary, write_observable
from rescca.support.parallel import blas_threads


@pytest.fixture(scope="module")
def carried():
    dihedrals, _, values = planted(np.random.default_rng(0), residues=12)
    return dihedrals, values, explain(dihedrals, values)


def test_the_carrier_ranks_first_with_its_planted_share(carried):
    dihedrals, _, found = carried
    assert found.residues.residue[0] == list(dihedrals.spans)[CARRIER]
    assert found.residues.r2[0] == pytest.approx(0.5, abs=0.04)
    assert found.r2 == pytest.approx(0.5, abs=0.06)
    assert (found.residues.q < 0.05).tolist() == [True] + [False] * 11


def test_predictions_are_those_that_r2_scores(carried):
    _, values, found = carried
    np.testing.assert_allclose(found.predictions.observed, values, atol=1e-9)
    for column, r2 in (("all", found.r2), ("best", found.residues.r2[0])):
        error = np.mean((found.predictions[column] - values) ** 2)
        assert 1 - error / values.var() == pytest.approx(r2, abs=1e-3)


def test_units_and_threads_change_nothing(carried):
    dihedrals, values, found = carried
    with blas_threads(2):
        again = explain(dihedrals, -2e5 + 0.01 * values)
    pd.testing.assert_frame_equal(again.residues, found.residues, atol=1e-4)


def test_two_carriers_add_up():
    rng = np.random.default_rng(1)
    wells = [hopping(3000, 3, rng, [0.5, 0.5, 0]) for _ in range(3)]
    found = explain(table([in_wells(w, rng) for w in wells]), wells[0] + wells[2])
    assert found.residues.r2.tolist() == pytest.approx([0.5, 0.5, 0], abs=0.06)
    assert found.r2 > 0.99


def test_an_unrelated_slow_observable_is_not_explained():
    runs = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        dihedrals = Process(10, 300, rng, most_angles=1).run([4000], rng)
        runs.append(explain(dihedrals, slow_series(4000, 200, rng)))
    assert sum((run.residues.q < 0.05).any() for run in runs) <= 1
    assert np.mean([run.r2 for run in runs]) < 0.02


def test_an_offset_between_replicas_is_no_discovery():
    rng = np.random.default_rng(2)
    replica = np.arange(6).repeat(300) % 2
    dihedrals = table([in_wells(w, rng) for w in (replica, hopping(1800, 1, rng))], [300] * 6)
    found = explain(dihedrals, replica + rng.normal(0, 0.5, 1800))
    assert found.residues.r2[0] > 0.3
    assert found.residues.q.min() > 0.05


def test_one_shared_transition_is_no_discovery():
    rng = np.random.default_rng(3)
    late = (np.arange(2000) > 900).astype(int)
    found = explain(table([in_wells(w, rng) for w in (late, hopping(2000, 1, rng))]), late)
    assert found.residues.q.min() > 0.05
    assert "Slow observable" in found.warnings[0]


def test_weights_choose_which_frames_count():
    rng = np.random.default_rng(4)
    wells, chosen = [hopping(4000, 1, rng) for _ in range(2)], rng.random(4000) < 0.5
    dihedrals, values = table([in_wells(w, rng) for w in wells]), np.where(chosen, *wells)
    for weights, label in ((chosen, "A:SER:1"), (~chosen, "A:SER:2")):
        best = explain(dihedrals, values, weights).residues.iloc[0]
        assert (best.residue, best.r2 > 0.98, best.q < 0.01) == (label, True, True)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (np.full(50, 0.1), "constant"),
        (np.zeros(50), "constant"),
        (np.arange(49), "49 values for 50"),
        (np.r_[np.arange(49), np.nan], "nan in conformation 49"),
        (["open"] * 50, "not numbers"),
    ],
)
def test_unusable_values_name_the_file(values, cause):
    with pytest.raises(InputError, match=f"COLVAR: .*{cause}"):
        explain(table([np.arange(50.0)]), values, source="COLVAR")


def test_files_and_summary(carried, tmp_path):
    found, best = carried[2], carried[2].residues.residue[0]
    write_observable(found, "gate.1", tmp_path)
    tmp_path /= "observables"
    saved = pd.read_csv(tmp_path / "gate.1.csv")
    assert saved.residue[saved.r2.idxmax()] == saved.residue[0] == best
    assert json.loads((tmp_path / "gate.1.json").read_text())["r2_all"] == found.r2
    assert (tmp_path / "gate.1.png").read_bytes().startswith(b"\x89PNG")
    assert f"1 of 12 residues follows it at q < 0.05. Best alone: {best}" in observable_summary(
        found, "gate"
    )


def test_no_shifts_no_p_values(carried):
    found = explain(*carried[:2], shifts=0)
    assert found.residues[["p", "q"]].isna().all(axis=None)
    assert found.residues.r2.tolist() == carried[2].residues.r2.tolist()
    assert "Not tested" in observable_summary(found, "gate")
