"""Every setting reaches the workflow's jobs as it reaches the Python functions."""

import inspect
import json
from dataclasses import fields

import mdtraj
import numpy as np
import pandas as pd
import pytest

import rescca
from rescca.settings.definitions import Analysis
from rescca.settings.schema import protein_schema
from tests.molecules import TRP_CAGE
from tests.workflow.commands import run

FILES = {"ensemble": ["0.xtc", "1.xtc"], "topology": str(TRP_CAGE / "trp-cage.pdb")}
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
}
WEIGHTS = {"scheme": "bias", "column": "bias", "unit": "kT"}
SITES = {"a/b": ["2-3"], "=end": [8, 9], "<face>": {"near": 12, "within": 5}}
NETWORK = {"q": 0.5, "paths": 2, "pathways": {"across": {"from": "a/b", "to": "=end"}}}
NETWORK["pathways"]["inward"] = {"from": "a/b", "to": "<face>"}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """The same study from `rescca run`, and from trajectories in memory."""
    home, rng = tmp_path_factory.mktemp("settings"), np.random.default_rng(0)
    whole = mdtraj.load(TRP_CAGE / "trp-cage.xtc", top=FILES["topology"])
    replicas, tables = [whole[:2400], whole[2400:]], [str(home / f"{i}.csv") for i in (0, 1)]
    for replica, name, table in zip(replicas, FILES["ensemble"], tables, strict=True):
        replica.save(home / name)
        columns = rng.uniform((0, -179), (4, 179), (len(replica), 2))
        pd.DataFrame(columns, columns=["bias", "work"]).to_csv(table, index=False)
    (home / "s2.csv").write_text("residue,methyl,s2\n2,CD1,0.3\n4,CG2,0.8\n4,CD1,0.4\n")
    observables = {"<gap>": {"distance": [2, 18]}, "work": {"file": tables, "column": "work"}}
    loading = LOADING | {"observables": observables}
    shared = ANALYSIS | {"sites": SITES, "order_parameters": str(home / "s2.csv")}
    blocks = {
        "weights": WEIGHTS | {"file": tables},
        "network": NETWORK,
        "domains": {"count": 1},
        "states": {"around": "a/b"},
        "scan": {"<face>": {"measured": str(home / "s2.csv"), "column": "s2"}},
        "compare": {"close": {"observable": "<gap>", "below": 6}},
    }
    config = FILES | loading | shared | blocks | {"name": "cage <wt>"}
    (home / "cage.yaml").write_text(json.dumps(config))
    run("cage.yaml", cwd=home)

    loaded = rescca.load(replicas, **loading)
    p, close = rescca.weigh(loaded, **blocks["weights"]), loaded.observables["<gap>"] < 6
    result = rescca.analyze(loaded, p, **shared)
    result.save(
        home / "saved",
        network=NETWORK,
        observables={key: rescca.explain(loaded, key, p, **ANALYSIS) for key in observables},
        comparisons={"close": rescca.compare(loaded, None, p, where=close, **ANALYSIS)},
        studies=[
            rescca.scan(
                loaded, SITES["<face>"], measured=home / "s2.csv", probabilities=p, name="<face>"
            ),
            result.states(around="a/b"),
            rescca.domains(result, 1),
        ],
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


def test_both_give_the_same_warnings_and_verdicts_also_when_read_back(folders):
    workflow, saved, _ = folders
    again = rescca.read_result(workflow).save(saved.with_name("again"))
    records = [json.loads((at / "provenance.json").read_bytes()) for at in (workflow, saved, again)]
    assert any("Collapsed weights" in warning for warning in records[0]["warnings"])
    for record in records[1:]:
        assert record["warnings"] == records[0]["warnings"]
        for key in ("findings", "adequacy"):
            assert record["summary"][key] == records[0]["summary"][key]
    assert records[1]["other_findings"] == records[0]["other_findings"]
    for path in ("compare/close/summary.json", "observables/work.json"):
        first, second = (json.loads((at / path).read_bytes()) for at in (workflow, saved))
        assert first["warnings"] == second["warnings"]


def test_a_column_between_minus_and_plus_180_is_not_taken_for_an_angle(folders):
    loaded = folders[2]
    values = loaded.observables["work"]
    by_key, by_value = (rescca.explain(loaded, x, shifts=0).predictions for x in ("work", values))
    pd.testing.assert_frame_equal(by_key, by_value, rtol=1e-4)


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
    renamed |= dict.fromkeys(("scan", "states", "domains"), "studies")
    assert {renamed.get(key, key) for key in keys.keys() - blocks.keys()} <= offered
