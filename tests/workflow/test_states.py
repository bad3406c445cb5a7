"""Comparisons and observables through ``rescca run``, from angle tables with planted answers."""

import json

import numpy as np
import pandas as pd

from benchmarks.synthetic import copying, hopping, in_wells
from tests.workflow.commands import rescca, run

REPEATS = "htt-" + "Q" * 23  # which Snakemake could take for a recursion
SEQUENCE = ["SER", "THR", "CYS", "VAL", "SER", "VAL", "THR", "CYS", "THR", "SER"]


def write_state(path, sequence, start, wells, rng):
    """A config, and its table with the chi1 of each residue."""
    columns = [f"A:{name}:{start + i}:chi1" for i, name in enumerate(sequence)]
    angles = pd.DataFrame(in_wells(np.transpose(wells), rng), columns=columns)
    angles.to_csv(path.with_suffix(".csv"), index=False)
    path.write_text(f"ensemble: {path.stem}.csv\n")


def test_planted_answers_reach_the_files_and_the_terminal(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    wild, mutant = ([hopping(n, 1, rng, [0.6, 0.3, 0.1]) for _ in SEQUENCE] for n in (1500, 600))
    wild[1], mutant[3] = copying(wild[0], 0.8, rng), hopping(600, 1, rng, [0.1, 0.3, 0.6])
    write_state(tmp_path / "wild.yaml", SEQUENCE, 1, wild, rng)
    write_state(tmp_path / "mutant.yaml", [*SEQUENCE[:5], "CYS", *SEQUENCE[6:]], 101, mutant, rng)
    write_state(tmp_path / "again.yaml", SEQUENCE, 1, [own[:300] for own in wild], rng)
    gate = wild[7] + rng.normal(0, 0.3, 1500)
    rows = "".join(f"{frame} {value:.4f} 0\n" for frame, value in enumerate(gate))
    (tmp_path / "COLVAR").write_text(f"#! FIELDS time d1 d2\n{rows}")
    with (tmp_path / "wild.yaml").open("a") as config:
        config.write("compare: {V6C: mutant.yaml, again: again.yaml, second: {state: 2}}\n")
        config.write("states: {}\nobservables: {gate: {file: COLVAR, column: d1}}")
        config.write(f"\nname: {REPEATS}")

    # Not even root can make a folder below a file.
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "COLVAR" / "cache"))
    said, folder = run("wild.yaml", cwd=tmp_path).stdout, tmp_path / "results" / REPEATS
    residues, pairs, carriers = (
        pd.read_csv(folder / f"{name}.csv").query("q < 0.01")
        for name in ("compare/V6C/residues", "compare/V6C/pairs", "observables/gate")
    )
    assert residues[["residue", "other_residue"]].values.tolist() == [["A:VAL:4", "A:VAL:104"]]
    assert pairs[["residue_a", "residue_b"]].values.tolist() == [["A:SER:1", "A:THR:2"]]
    assert pairs.difference[0] < -0.4
    assert carriers.residue.tolist() == ["A:CYS:8"]
    facts = json.loads((folder / "compare/V6C/summary.json").read_bytes())
    assert facts["mutated"] == [["A:VAL:6", "A:CYS:106"]]
    assert (
        f"{REPEATS} → mutant: 9 residues compared, 1 mutated (matched by sequence alignment)."
        in said
    )
    assert "Best alone: A:CYS:8" in said
    page = (folder / "report.html").read_text("utf-8")
    assert "Compared with V6C" in page
    assert "Observable gate" in page
    states, panel = (pd.read_csv(folder / f"{x}.csv") for x in ("states/frames", "compare/panel"))
    assert ((states.state == 2) == (wild[0] == 1)).mean() > 0.9
    differing = pd.read_csv(folder / "compare/second/residues.csv").query("q < 0.01").residue
    assert set(differing) == {"A:SER:1", "A:THR:2"}
    assert panel.query("q > 0.05")[["first", "second"]].values.tolist() == [[REPEATS, "again"]]


def test_each_fault_is_named_with_its_file_and_remedy(tmp_path):
    rng = np.random.default_rng(1)
    wells = rng.integers(3, size=(len(SEQUENCE), 50))
    write_state(tmp_path / "wild.yaml", SEQUENCE, 1, wells, rng)
    write_state(tmp_path / "stranger.yaml", ["LEU", "ASN"] * 5, 1, wells, rng)
    pd.DataFrame({"gate": wells[0], "wall": 2.5}).to_csv(tmp_path / "cv.csv", index=False)
    with (tmp_path / "wild.yaml").open("a") as config:
        config.write("shifts: 0\ncompare: {other: stranger.yaml}\nobservables:\n")
        config.write("  typo: {file: cv.csv, column: gaet}\n  flat: {file: cv.csv, column: wall}\n")

    done = rescca("run", "wild.yaml", "--cores", 1, "--keep-going", cwd=tmp_path)
    messages = done.stderr.partition("Error: ")[2].split("\n\n")
    assert done.returncode == 1
    assert len(messages) == 3
    for expected in (
        ["stranger.csv", "wild.csv", "do not align", "two forms of the same protein"],
        ["cv.csv", "gaet", "gate"],
        ["cv.csv", "wall", "constant (always 2.5)", "Name a `column` that varies"],
    ):
        assert any(all(words in message for words in expected) for message in messages), messages
    assert "Traceback" not in done.stdout + done.stderr
    for section in ("compare", "observables"):
        assert list(tmp_path.glob(f"results/wild/{section}/**/*.csv")) == []
