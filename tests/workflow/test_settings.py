"""Every setting reaches the workflow's jobs as it reaches the Python functions."""

import inspect
import json
from dataclasses import fields

import mdtraj
import pandas as pd
import pytest

import rescca
from rescca.settings.definitions import Analysis
from rescca.settings.schema import protein_schema
from tests.molecules import TRP_CAGE
from tests.workflow.commands import run

FILES = {"ensemble": str(TRP_CAGE / "trp-cage.xtc"), "topology": str(TRP_CAGE / "trp-cage.pdb")}
ANALYSIS = {
    "kernel": "joint",
    "kappa": [4, 3, 2, 1],
    "regularization": 0.03,
    "direct_regularization": 0.2,
    "solver": "dense",
    "shifts": 3,
    "seed": 5,
    "distance_groups": False,
}
LOADING = {
    "angles": "all",
    "positions": "ca",
    "select": {"residues": ["2-9"]},
    "frames": {"start": 10, "stride": 25},
    "observables": {"<gap>": {"distance": [2, 18]}},
}
SITES = {"a/b": ["2-3"], "=end": [8, 9]}
NETWORK = {"q": 0.5, "paths": 2, "pathways": {"across": {"from": "a/b", "to": "=end"}}}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """The same study from `rescca run`, and from a trajectory in memory."""
    home = tmp_path_factory.mktemp("settings")
    (home / "s2.csv").write_text("residue,methyl,s2\n2,CD1,0.3\n4,CG2,0.8\n4,CD1,0.4\n")
    shared = ANALYSIS | {"sites": SITES, "order_parameters": str(home / "s2.csv")}
    compare = {"close": {"observable": "<gap>", "below": 6}}
    config = (
        FILES | LOADING | shared | {"name": "cage <wt>", "network": NETWORK, "compare": compare}
    )
    (home / "cage.yaml").write_text(json.dumps(config))
    run("cage.yaml", cwd=home)
    loaded = rescca.load(mdtraj.load(FILES["ensemble"], top=FILES["topology"]), **LOADING)
    rescca.analyze(loaded, **shared).save(
        home / "saved",
        network=NETWORK,
        observables={"<gap>": rescca.explain(loaded, "<gap>", **ANALYSIS)},
        comparisons={
            "close": rescca.compare(loaded, where=loaded.observables["<gap>"] < 6, **ANALYSIS)
        },
    )
    return home / "results" / "cage _wt_", home / "saved", loaded


def listed(folder):
    found = (path.relative_to(folder) for path in folder.rglob("[!.]*.*"))
    return sorted(path for path in found if path.parts[0] not in ("work", "logs"))


def test_both_write_the_same_files_with_the_same_tables(folders):
    workflow, saved, _ = folders
    assert listed(workflow) == listed(saved)
    for path in listed(saved):
        if path.suffix == ".csv":
            tables = (pd.read_csv(folder / path) for folder in (workflow, saved))
            pd.testing.assert_frame_equal(*tables, rtol=1e-3, atol=1e-5, obj=str(path))


def test_every_analysis_key_is_set_and_changes_the_result(folders):
    assert ANALYSIS.keys() == {field.name for field in fields(Analysis)}
    loaded = folders[2].cut(residues=["2-7"])
    base = rescca.analyze(loaded, **ANALYSIS).pairs
    for key in ANALYSIS:
        other = rescca.analyze(loaded, **ANALYSIS | {key: getattr(Analysis, key)}).pairs
        assert not other.equals(base), key


def test_every_key_has_a_python_route():
    """A block's keys are the keywords of a function, and every other key is a keyword itself."""

    def keywords(*functions):
        return {name for function in functions for name in inspect.signature(function).parameters}

    keys = protein_schema()["properties"]
    blocks = {"weights": rescca.weigh, "sampling": rescca.sample}
    for block, function in blocks.items():
        assert keys[block]["properties"].keys() <= keywords(function)
    offered = keywords(rescca.load, rescca.sample, rescca.analyze, rescca.Result.save)
    renamed = {"ensemble": "path_or_paths", "compare": "comparisons"}
    assert {renamed.get(key, key) for key in keys.keys() - blocks.keys()} <= offered
