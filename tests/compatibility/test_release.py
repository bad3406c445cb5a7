"""What release 0.1.0 read, wrote and offered to scripts. Its files are in ``study/``."""

import json
import runpy
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rescca
from tests.workflow.commands import run

STUDY = Path(__file__).parent / "study"


@pytest.fixture
def home(data, tmp_path, monkeypatch):
    for folder in (STUDY, data / "trp-cage-md"):
        shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    for place in (tmp_path, tmp_path / "old"):
        shutil.unpack_archive(STUDY / "results.zip", place)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_its_script_gives_the_same_numbers_and_names(home, capsys):
    runpy.run_path("script.py")
    found = json.loads(capsys.readouterr().out)
    stored = json.loads(Path("script.json").read_bytes())
    for key, names in stored["names"].items():
        assert set(names) <= set(found["names"][key]), key
    for key, numbers in stored["numbers"].items():
        np.testing.assert_allclose(found["numbers"][key], numbers, atol=2e-3, err_msg=key)


def test_its_results_open_whole_without_work_or_inputs(home):
    folder = home / "old/results/cage"
    shutil.rmtree(folder / "work")
    result = rescca.read_result(folder)
    for name in ("pairs", "residues", "convergence", "agreement"):
        stored = pd.read_csv(folder / f"{name}.csv").dropna(axis=1)
        pd.testing.assert_frame_equal(
            getattr(result, name)[list(stored)], stored, check_dtype=False
        )
    assert result.settings["kappa"] == [2, 2, 1, 1]
    assert result.network(q=0.9).number_of_edges() == (result.pairs.direct_q < 0.9).sum()
    again = rescca.read_result(result.save(home / "again"))
    pd.testing.assert_frame_equal(again.pairs, result.pairs)
    assert "rescca 0.1.0" in (home / "again/report.html").read_text("utf-8")


def test_its_config_runs_over_its_own_folder_and_keeps_every_column(home):
    run("cage.yaml", cwd=home)
    old, new = home / "old/results/cage", home / "results/cage"
    for path in old.rglob("*.csv"):
        before, now = (list(pd.read_csv(at / path.relative_to(old))) for at in (old, new))
        assert set(before) <= set(now), path.name
    for name in ("dependence.csv", "direct.csv"):
        pd.testing.assert_frame_equal(*(pd.read_csv(at / name) for at in (old, new)), atol=2e-4)
    before, now = (json.loads((at / "provenance.json").read_bytes()) for at in (old, new))
    for part in (None, "settings", "summary"):
        assert before.get(part, before).keys() <= now.get(part, now).keys()
