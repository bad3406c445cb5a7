"""Bad input ends in a few lines that name the file, the cause and the remedy."""

import re

import pytest

from tests.workflow.commands import rescca

CAGE = "ensemble: data/trp-cage-md/trp-cage.xtc\ntopology: data/trp-cage-md/trp-cage.pdb\n"
CASES = {
    "missing file": ("ensemble: absent.xtc", ["absent.xtc", "does not exist"]),
    "zero lambda": (CAGE + "regularization: 0", ["bad.yaml", "regularization", "0.001"]),
    "unknown key": (CAGE + "kernal: joint", ["bad.yaml", "kernal", "kernel"]),
    "wrong topology": (
        "ensemble: data/trp-cage-md/trp-cage.xtc\ntopology: data/ubiquitin-1ubi/1ubi.pdb",
        ["trp-cage.xtc", "1ubi.pdb", "154", "683"],
    ),
    "one conformation": (
        "ensemble: data/ubiquitin-1ubi/1ubi.pdb",
        ["1ubi.pdb", "one conformation", "structure:"],
    ),
    "short energy table": (
        CAGE + "weights: {scheme: inverse-energy, file: energy.csv}",
        ["energy.csv", "37", "4999"],
    ),
    "unknown pathway end": (
        CAGE + "network: {pathways: {gate: {from: [999], to: [5]}}}",
        ["bad.yaml", "gate", "999"],
    ),
    "dense too large": (CAGE + "solver: dense", ["trp-cage.xtc", "4999", "low-rank"]),
}


@pytest.mark.parametrize("case", CASES)
def test_bad_input(data, tmp_path, case):
    config, expected = CASES[case]
    (tmp_path / "data").symlink_to(data)
    (tmp_path / "energy.csv").write_text("energy\n" + "".join(f"-{i}.5\n" for i in range(37)))
    (tmp_path / "bad.yaml").write_text(config)
    done = rescca("run", "bad.yaml", "--cores", 1, cwd=tmp_path)
    message = done.stderr.partition("Error: ")[2]
    message = re.sub(r"(?<=\d),(?=\d)", "", message)
    assert done.returncode == 1
    assert [words for words in expected if words not in message] == []
    assert 2 <= len(message.splitlines()) <= 5
    assert "Traceback" not in done.stdout + done.stderr
    assert [path for path in tmp_path.glob("results/bad/*") if path.is_file()] == []


def test_a_bad_file_is_named_when_its_frames_are_counted_for_scattering(data, tmp_path):
    (tmp_path / "data").symlink_to(data)
    (tmp_path / "bad.yaml").write_text(CASES["wrong topology"][0])
    done = rescca("run", "bad.yaml", "--scatter-frames", 1000, cwd=tmp_path)
    assert done.returncode == 1
    assert "683" in done.stderr
    assert "Snakemake" not in done.stderr


def test_two_proteins_cannot_share_a_folder(data, tmp_path):
    (tmp_path / "data").symlink_to(data)
    for stem, name in (("a", "Cage"), ("b", "cage")):
        (tmp_path / f"{stem}.yaml").write_text(f"{CAGE}name: {name}")
    done = rescca("run", "a.yaml", "b.yaml", cwd=tmp_path)
    assert done.returncode == 1
    assert "same folder" in done.stderr
