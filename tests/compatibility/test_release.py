"""What each release read, wrote and offered to scripts, in a folder that bears its number.

``results.zip`` is what the release wrote for its configs, less figures, pages and large caches.
``script.json`` is what it printed for ``script.py``.
"""

import json
import runpy
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rescca
from rescca.report.adequacy import adequacy
from tests.workflow.commands import run

HERE = Path(__file__).parent


@pytest.fixture(params=["0.1.0", "0.2.0"])
def release(request, data, tmp_path, monkeypatch):
    """Work in a copy of the release's study, with a second copy of its results in ``old/``."""
    for folder in (HERE / request.param, data / "trp-cage-md"):
        shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for place in (".", "old"):
        shutil.unpack_archive("results.zip", place)
    return request.param


def test_its_script_gives_the_same_numbers_and_names(release, capsys):
    runpy.run_path("script.py")
    found = json.loads(capsys.readouterr().out)
    stored = json.loads(Path("script.json").read_bytes())
    for key, names in stored["names"].items():
        assert set(names) <= set(found["names"][key]), key
    for key, numbers in stored["numbers"].items():
        # A distance is the median over 25 frames, and later releases take other ones.
        tolerance = {"rtol": 0.1} if key == "distance" else {"atol": 2e-3}
        np.testing.assert_allclose(found["numbers"][key], numbers, err_msg=key, **tolerance)


def test_its_results_open_whole_without_work_or_inputs(release):
    folder = Path("old/results/cage")
    shutil.rmtree(folder / "work")
    result = rescca.read_result(folder)
    for name in ("pairs", "residues", "convergence", "agreement", "order_parameters", "rotamers"):
        if (folder / f"{name}.csv").exists():
            stored = pd.read_csv(folder / f"{name}.csv").dropna(axis=1)
            found = getattr(result, name)[list(stored)]
            pd.testing.assert_frame_equal(found, stored, check_dtype=False)
    provenance = json.loads((folder / "provenance.json").read_bytes())
    assert result.settings["kappa"] == provenance["settings"]["kappa"]
    assert result.sites.keys() == {path.stem for path in folder.glob("sites/*.csv")}
    assert result.warnings == provenance["warnings"]
    assert result.network(q=0.9).number_of_edges() == (result.pairs.direct_q < 0.9).sum()
    assert adequacy(result).level != "good"
    again = rescca.read_result(result.save("again"))
    pd.testing.assert_frame_equal(again.pairs, result.pairs)
    assert f"rescca {release}" in Path("again/report.html").read_text("utf-8")


def test_its_config_runs_over_its_own_folder_and_keeps_every_column(release):
    run("cage.yaml", cwd=Path.cwd())
    old, new = Path("old/results/cage"), Path("results/cage")
    for path in old.rglob("*.csv"):
        before, now = (list(pd.read_csv(at / path.relative_to(old))) for at in (old, new))
        assert set(before) <= set(now), path.name
    for name in ("dependence.csv", "direct.csv"):
        pd.testing.assert_frame_equal(*(pd.read_csv(at / name) for at in (old, new)), atol=2e-4)
    before, now = (json.loads((at / "provenance.json").read_bytes()) for at in (old, new))
    for part in (None, "settings", "summary"):
        # The ends of pathways stand under "network". 0.2.0 also listed them for its reader.
        assert before.get(part, before).keys() - {"pathway_ends"} <= now.get(part, now).keys()
