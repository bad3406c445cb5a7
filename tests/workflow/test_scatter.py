"""A scattered run, killed midway and started again."""

import os
import signal
import subprocess

import rescca
from tests.workflow.commands import RESCCA, assert_same_numbers, rules_in, run


def test_scattered_jobs_resume_and_merge_to_the_numbers_of_one(data, tmp_path):
    trajectory, topology = (data / "trp-cage-md" / f"trp-cage.{end}" for end in ("xtc", "pdb"))
    (tmp_path / "cage.yaml").write_text(f"ensemble: {trajectory}\ntopology: {topology}\nshifts: 6")
    arguments = ["cage.yaml", "--scatter-frames", "2500"]
    with subprocess.Popen(
        [*RESCCA, "run", *arguments, "--cores", "1"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as first:
        started = (line for line in first.stderr if "testing significance" in line)
        next(started), next(started)
        os.killpg(first.pid, signal.SIGKILL)
    folder = tmp_path / "results" / "cage"
    before = rules_in((folder / "logs/snakemake.log").read_text())
    assert [before.count(rule) for rule in ("extract", "resample")] == [2, 2]
    assert list(folder.glob("*.csv")) == []

    run(*arguments, cwd=tmp_path)
    after = rules_in((folder / "logs/snakemake.log").read_text())
    assert not {"extract", "basis", "components"} & set(after)
    assert len(list(folder.glob("work/moments/*-of-2.npz"))) == 2
    assert after.count("resample") == 1
    assert_same_numbers(folder, rescca.analyze(rescca.load(trajectory, topology), shifts=6))
