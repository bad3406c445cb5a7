"""One run of two proteins, in a folder with an awkward name, and what follows from it."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import rescca
from benchmarks.shared import ROOT
from rescca.project import leftovers
from rescca.settings.config import read_protein
from tests.workflow.commands import assert_same_numbers, rules_in, run

ENERGIES = np.random.default_rng(0).normal(-500, 20, 4999).round(3)
CONFIG = """
ensemble: trp-cage.xtc
topology: trp-cage.pdb
frames: {stride: 10}
weights: {scheme: inverse-energy, file: energy.csv, column: Potential}
shifts: 8
observables: {energy: {file: energy.csv, column: Potential}}
compare: {packed: packed.yaml}
"""
PACKED = """
structure: trp-cage.pdb
sampling: {conformations: 300, trajectory: true}
shifts: 0
observables: {strain: {column: energy}}
"""
ARGUMENTS = ("l'été {1}.yaml", "packed.yaml", "--out", 'out "a" {b}')


@pytest.fixture(scope="module")
def home(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run") / 'Zoë\'s "runs" {x} $HOME'
    shutil.copytree(data / "trp-cage-md", folder)
    pd.DataFrame({"Potential": ENERGIES}).to_csv(folder / "energy.csv", index=False)
    (folder / ARGUMENTS[0]).write_text(CONFIG)
    (folder / "packed.yaml").write_text(PACKED)
    return folder


@pytest.fixture(scope="module")
def done(home):
    return run(*ARGUMENTS, cwd=home)


@pytest.fixture(scope="module")
def results(home, done):
    return home / ARGUMENTS[-1] / "l'été _1_"


def test_the_files_hold_the_numbers_of_the_library(home, results):
    dihedrals = rescca.load(home / "trp-cage.xtc", home / "trp-cage.pdb", frames={"stride": 10})
    kept = ENERGIES[::10]
    p = (kept - kept.min() + kept.std()) ** -2
    assert_same_numbers(results, rescca.analyze(dihedrals, p, shifts=8))


def test_a_clamp_ensemble_has_its_published_weights_by_every_route(home, results):
    folder = results.parent / "packed"
    sampled = rescca.sample(home / "trp-cage.pdb", conformations=300)
    energies = sampled.energies
    by_hand = rescca.analyze(sampled, (energies - energies.min() + energies.std()) ** -2, shifts=0)
    for ensemble in (sampled, sampled.cut(slice(None)), rescca.load(folder / "sampled.npz")):
        result = rescca.analyze(ensemble, shifts=0)
        pd.testing.assert_frame_equal(result.dependence, by_hand.dependence, atol=1e-5)
        assert result.warnings == rescca.read_result(folder).warnings
    assert_same_numbers(folder, rescca.analyze(sampled, shifts=0))
    uniform = rescca.analyze(sampled, rescca.weigh(sampled, "uniform"), shifts=0)
    saved = rescca.load(uniform.save(home / "uniform") / "sampled.npz")
    np.testing.assert_allclose(saved.probabilities, sampled.probabilities)
    assert (uniform.dependence - by_hand.dependence).abs().max(axis=None) > 0.02


def test_every_promised_file_is_written(results):
    names = "residues.csv dependence.png dependence.svg direct.png direct.svg report.html "
    names += "observables/energy.csv compare/packed/residues.csv compare/packed/pairs.csv "
    names += "../index.html ../packed/sampled.npz ../packed/sampled.dcd ../packed/report.html "
    names += "../packed/observables/strain.csv"
    assert [name for name in names.split() if not (results / name).stat().st_size] == []
    assert list(results.parent.rglob(".partial-*")) == []
    residues = pd.read_csv(results / "residues.csv").set_index("residue")
    assert len(residues) == 20
    assert residues.reason[~residues.analysed].str.len().min() > 0
    assert pd.read_csv(results / "../packed/pairs.csv").direct_q.isna().all()


def test_provenance_has_checksums_and_resolved_settings(home, results):
    record = json.loads((results / "provenance.json").read_text())
    assert record["name"] == "l'été {1}"
    assert record["settings"]["regularization"] == 0.01
    digests = {entry["path"]: entry["sha256"] for entry in record["inputs"]}
    files = [home / name for name in ("trp-cage.xtc", "trp-cage.pdb", "energy.csv", "packed.yaml")]
    assert digests == {str(f): hashlib.sha256(f.read_bytes()).hexdigest() for f in files}


def test_the_terminal_gets_a_summary_and_the_log_gets_the_chatter(done, results):
    assert "500 conformations" in done.stdout
    assert "report.html" in done.stdout
    assert "fitting kernels" in done.stderr
    assert "Finished jobid" not in done.stdout + done.stderr
    assert "Finished jobid" in (results.parent / "logs/snakemake.log").read_text()


@pytest.mark.slow
def test_snakemake_builds_its_own_report(home, done):
    run(*ARGUMENTS, "--report", "snakemake.html", cwd=home)
    assert "Heatmaps" in (home / "snakemake.html").read_text()


@pytest.mark.parametrize(
    ("setting", "rerun", "kept"),
    [
        ("", "", "dihedrals weights basis moments solve resample tables page"),
        ("network: {q: 0.1}", "network page", "dihedrals basis moments solve resample tables"),
        ("direct_regularization: 0.5", "solve resample tables", "dihedrals weights basis moments"),
        ("kernel: joint", "basis", "dihedrals weights"),
    ],
)
def test_a_changed_setting_reruns_only_the_later_stages(home, done, setting, rerun, kept):
    (home / ARGUMENTS[0]).write_text(CONFIG + setting)
    rules = planned_rules(home)
    assert rules >= set(rerun.split())
    assert not rules & set(kept.split())


def planned_rules(home):
    planned = run(*ARGUMENTS, "--dry-run", cwd=home)
    return set(rules_in(planned.stdout + planned.stderr))


def test_sizes_that_other_code_stored_do_not_stop_a_run(home, results):
    (home / ARGUMENTS[0]).write_text(CONFIG + "kernel: joint")
    path = results / "work/size.npz"
    times, content = path.stat(), path.read_bytes()
    record = ["rescca.pipeline.sizes:Size", ["tuple", "no_such_field", 1]]
    np.savez(path, content=np.array(json.dumps(record).encode()))
    try:
        assert "basis" in planned_rules(home)
    finally:
        path.write_bytes(content)
        os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))


def test_an_input_replaced_by_an_older_file_is_read_again(home, done):
    (home / ARGUMENTS[0]).write_text(CONFIG)
    table = (home / "energy.csv").rename(home / "kept.csv")
    pd.DataFrame({"Potential": ENERGIES[::-1]}).to_csv(home / "energy.csv", index=False)
    os.utime(home / "energy.csv", (1e9, 1e9))
    rules = planned_rules(home)
    table.replace(home / "energy.csv")
    assert rules >= {"weights", "observable", "checksums"}
    assert "dihedrals" not in rules


@pytest.mark.parametrize(
    ("name", "rule"), [("residues.csv", "tables"), ("compare/packed/pairs.csv", "compare")]
)
def test_a_deleted_result_is_made_again(home, results, name, rule):
    (home / ARGUMENTS[0]).write_text(CONFIG)
    aside = (results / name).rename(home / "aside")
    rules = planned_rules(home)
    aside.rename(results / name)
    assert rule in rules
    assert "basis" not in rules


def test_a_trajectory_is_sampled_once_and_again_if_it_is_asked_for_later(home, results):
    folder = results.with_name("packed")
    first = (folder / "sampled.dcd").read_bytes()[300:]
    assert "sampling" not in (folder / "logs/sampled_trajectory.log").read_text()
    (folder / "sampled.dcd").unlink()
    (home / ARGUMENTS[0]).write_text(CONFIG)
    told = run(*ARGUMENTS, cwd=home).stderr
    assert "sampling again" in told and "kernels" not in told
    assert (folder / "sampled.dcd").read_bytes()[300:] == first


def test_the_index_forgets_a_result_that_was_deleted(home, results):
    (home / ARGUMENTS[0]).write_text(CONFIG)
    index = results.with_name("index.html")
    index.write_text(index.read_text("utf-8") + "gone/report.html", "utf-8")
    run(*ARGUMENTS, cwd=home)
    assert "gone/" not in (text := index.read_text("utf-8")) and "packed/report.html" in text


def test_results_that_the_config_no_longer_asks_for_are_named(home, results):
    (home / ARGUMENTS[0]).write_text(CONFIG)
    protein = read_protein(home / ARGUMENTS[0])
    assert leftovers(protein, results) == []
    assert leftovers(replace(protein, compare={}), results) == ["compare/packed"]


def test_snakemake_alone_finds_the_examples(tmp_path):
    (tmp_path / "config").symlink_to(ROOT / "config")
    (tmp_path / "data").symlink_to(ROOT / "data")
    (tmp_path / "workflow").symlink_to(ROOT / "workflow")
    command = [sys.executable, "-m", "snakemake", "--cores", "2", "--dry-run"]
    planned = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    for name in ("trp-cage-md", "5ht1b-md"):
        assert f"results/{name}/report.html" in planned.stdout
