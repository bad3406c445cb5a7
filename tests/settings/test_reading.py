import re
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from rescca.settings.config import analysis_settings, keyword_settings, read_protein
from rescca.settings.definitions import (
    Analysis,
    Column,
    Condition,
    Frames,
    Measure,
    Pathway,
    Sampling,
    Selection,
    Weighting,
)
from rescca.settings.schema import protein_schema
from rescca.support.files import workflow_folder
from rescca.support.messages import InputError

FULL = """\
name: ras
ensemble: [run1.xtc, ../run2.xtc]
topology: ras.pdb
reference: 4q21.pdb
angles: all
select: {chains: [A, N], residues: [A:10-50, 12, A:-3-20]}
frames: {start: 5, stop: 1e4, stride: 2}
weights: {scheme: inverse-energy, file: energy.xvg, column: Potential, zero: -1.5, match: time}
kernel: joint
kappa: [8, 6, 4, 2]
regularization: 1e-3
direct_regularization: 0.5
solver: dense
shifts: 12
seed: 7
network: {q: 0.1, paths: 2, pathways: {switch: {from: 12, to: [60-64]}}}
observables: {gate: {file: COLVAR, column: d1}}
compare: {mutant: g12v.yaml}
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        path = tmp_path / "protein.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_protein(path)

    return read


def test_every_key_reaches_its_setting(read, tmp_path):
    protein = read(FULL)
    source = protein.source
    assert (protein.name, source.angles, protein.sampling) == ("ras", "all", None)
    assert source.ensemble == (tmp_path / "run1.xtc", tmp_path.parent / "run2.xtc")
    assert (source.topology, source.reference) == (tmp_path / "ras.pdb", tmp_path / "4q21.pdb")
    assert source.select == Selection(("A", "N"), ("A:10-50", "12", "A:-3-20"))
    assert source.frames == Frames(5, 10_000, 2)
    assert protein.weights == Weighting(
        (tmp_path / "energy.xvg",), "Potential", "time", "inverse-energy", -1.5
    )
    assert protein.analysis == Analysis("joint", (8, 6, 4, 2), 1e-3, 0.5, "dense", 12, 7)
    assert (protein.network.q, protein.network.paths) == (0.1, 2)
    assert protein.network.pathways == {"switch": Pathway(("12",), ("60-64",))}
    assert protein.observables == {"gate": Column((tmp_path / "COLVAR",), "d1")}
    assert protein.compare == {"mutant": tmp_path / "g12v.yaml"}


def test_sites_lend_their_names_to_selections(read, tmp_path):
    protein = read("""
        ensemble: a.pdb
        angles: none
        positions: ca
        ligands: BEN
        sites: {pocket: [189-195, BEN], loop: 70}
        network: {pathways: {gate: {from: pocket, to: [loop, 5]}}}
        observables:
          gap: {distance: [[1, 2], loop]}
          open: {rmsd: pocket, structure: open.pdb}
          turn: {dihedral: A:16:chi1}
          own: {dihedral: [16:N, 16:CA, 16:CB, 16:CG]}
        compare: {bound: {observable: gap, below: 5}}
    """)
    assert (protein.source.positions, protein.source.ligands) == ("ca", ("BEN",))
    assert protein.sites == {"pocket": ("189-195", "BEN"), "loop": ("70",)}
    assert protein.network.pathways == {"gate": Pathway(("pocket",), ("loop", "5"))}
    assert dict(protein.source.measures) == protein.observables
    assert protein.observables == {
        "gap": Measure("distance", (("1", "2"), ("70",))),
        "open": Measure("rmsd", (("189-195", "BEN"),), tmp_path / "open.pdb"),
        "turn": Measure("dihedral", (("A:16:chi1",),)),
        "own": Measure("dihedral", (("16:N",), ("16:CA",), ("16:CB",), ("16:CG",))),
    }
    assert protein.compare == {"bound": Condition("gap", below=5)}


@pytest.mark.parametrize("written", ["12000", "1.2e4", "12000.0"])
def test_a_whole_number_may_be_written_in_several_ways(read, written):
    assert read(f"ensemble: a.pdb\nframes: {{stop: {written}}}").source.frames.stop == 12000


def test_absent_and_empty_keys_keep_their_defaults(read):
    protein = read("ensemble: a.pdb\n")
    assert (protein.name, protein.analysis, protein.weights) == ("protein", Analysis(), Weighting())
    assert read("ensemble: a.pdb\nweights:\ntopology: null\nframes: {stop: ~}\n") == protein


@pytest.mark.parametrize("name", ["1E10", "007", "2024-01-31", "no", "1.10"])
def test_text_that_looks_like_something_else_stays_text(read, name):
    protein = read(f"name: {name}\nensemble: {name}\ncompare: {{{name}: b.yaml}}")
    assert [protein.name, protein.source.ensemble[0].name, *protein.compare] == [name] * 3


def test_a_config_saved_on_windows_reads_the_same(read):
    assert read(b"\xef\xbb\xbf" + FULL.replace("\n", "\r\n\r\n").encode()) == read(FULL)


def test_a_zero_alone_belongs_to_the_weights_of_clamp(read, tmp_path):
    protein = read("structure: a.pdb\nweights: {zero: -5}")
    assert protein.source.ensemble == (tmp_path / "a.pdb",)
    assert protein.weights.scheme == "inverse-energy"
    with pytest.raises(InputError, match="no effect with uniform weights"):
        read("structure: a.pdb\nweights: {zero: -5}\nsampling: {protocol: gibbs}")


def test_sampling_settings(read):
    protein = read("structure: a.pdb\nsampling: {drop: chain B, trajectory: true}")
    assert protein.sampling == Sampling(drop=("chain B",), trajectory=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("regularisation: 0.1", "Did you mean `regularization`"),
        ("weights: {shceme: bias}", "'shceme' under `weights`.*Did you mean `scheme`"),
        ("stride: 2", "belongs under `frames`"),
        ("frames: {seed: 2}", "top level"),
        ("regularization: 0", "`regularization` is 0.*above 0"),
        ("regularization: nan", "must be auto or a number"),
        ("weights: {scheme: inverse-energy, zero: .inf}", "`weights.zero`"),
        ("regularization: 0,001", "'0,001'"),
        ("kernel: Joint", "Did you mean `joint`"),
        ("kappa: [8, 8]", "one number or four"),
        ("shifts: 2.5", "whole number"),
        ("shifts: 1000000", "at most 10,000"),
        ("select: {chains: 'A, B'}", r"\[A, B\]"),
        ("topology: [a.gro, b.gro]", "one path"),
        ("weights: boltzmann", "block of keys"),
        ("seed: 1\nseed: 2", 'line 3.*duplicate key "seed"'),
        ("topology: *.gro", "line 2 is not valid YAML"),
        ("select:\n\tchains: A", "line 3"),
        ("topology = a.gro\nseed: 1", "line 3 is not valid YAML"),
        ("network: {pathways: {a: {from: 1}}}", "lacks `to`"),
        ("structure: b.pdb", "both"),
        ("sampling: {protocol: gibbs}", "without `structure`"),
        ("weights: {file: e.xvg}", "no effect with uniform"),
        ("weights: {scheme: bias, zero: 0}", "`weights.zero` has no effect"),
        ("kernel: linear\nkappa: 3", "`kappa` has no effect"),
        ("frames: {start: 9, stop: 9}", "keeps none"),
        ("compare: {me: protein.yaml}", "same config"),
        ("frames: {stop: 12.000}", "'12.000'.*digits alone"),
        ("angles: none", "nothing to analyse.*`positions: ca`"),
        ("sites: {pocket: []}", "`sites.pocket`.*at least one"),
        ("observables: {gap: {distance: [1, 2, 3]}}", "two selections"),
        ("observables: {gap: {distance: [1, 2], file: a}}", "mixes `distance` and `file`"),
        ("observables: {gap: {structure: a.pdb}}", "lacks `rmsd`"),
        ("observables: {turn: {dihedral: [1:N, 1:CA]}}", "one angle or four atoms"),
        ("compare: {bound: {below: 5}}", "lacks `observable`"),
        ("compare: {bound: [a, b]}", "one path or a condition"),
        ("compare: {bound: {observable: gap, under: 5}}", "unknown key 'under'"),
        ("compare: {bound: {observable: gap}}", "no threshold"),
        ("compare: {bound: {observable: gap, below: 1, above: 2}}", "`below` the larger"),
        ("observables: {gap: {}}\ncompare: {a: {observable: Gap, below: 1}}", "mean `gap`"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(InputError, match="(?s)protein.yaml.*" + message):
        read("ensemble: a.pdb\n" + text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sampling: {chains: 8}", "no effect with the clamp"),
        ("sampling: {protocol: gibbs, fixed_fraction: 0.5}", "no effect with the gibbs"),
        ("sampling: {protocol: gibbs, temperature: 300}", "not in kelvin"),
        ("weights: {file: e.csv}", "`weights.file` has no effect"),
        ("angles: all", "backbone fixed"),
        ("reference: r.pdb", "`reference` has no effect"),
        ("frames: {stride: 2}", "`frames.stride` has no effect"),
        ("sampling: {protocol: gibbs, temperature: 0}", "temperature"),
        ("sampling: {fixed_fraction: 20}", "fixed_fraction"),
        ("sampling: {protocol: gibbs, conformations: 3}", "cannot share"),
    ],
)
def test_faults_of_sampling_are_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read("structure: a.pdb\n" + text)


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "not a config"), (b"name: a", "neither"), (b"name: \xe9\n", "UTF-8"), (b"\0\1", "YAML")],
)
def test_what_is_no_config(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_title_must_be_a_comment(read):
    with pytest.raises(InputError, match=r"(?s)line 3.*start a title"):
        read("Ras with GDP\n\nensemble: a.pdb\n")
    assert read("# Ras with\xa0GDP\n\nensemble: a.pdb\n") == read("ensemble: a.pdb\n")


def test_a_missing_config(tmp_path):
    with pytest.raises(InputError, match="rescca init"):
        read_protein(tmp_path / "absent.yaml")


def test_keywords_follow_the_rules_of_the_config():
    assert analysis_settings() == analysis_settings(**asdict(Analysis())) == Analysis()
    settings = analysis_settings(kappa=np.array([1, 2, 3, 4]), seed=np.int64(3))
    assert settings == Analysis(kappa=(1, 2, 3, 4), seed=3)
    assert analysis_settings(kappa=np.float32(2)).kappa == (2, 2, 2, 2)
    for bad in {"regularization": np.nan}, {"shifts": True}, {"kernal": "joint"}, {"name": "a"}:
        with pytest.raises(InputError, match=next(iter(bad))) as error:
            analysis_settings(**bad)
        assert error.value.source is None


def test_keywords_that_contradict_each_other_are_refused():
    with pytest.raises(InputError, match="`kappa` has no effect with the linear kernel"):
        analysis_settings(kernel="linear", kappa=3)
    with pytest.raises(InputError, match="keeps none"):
        keyword_settings(frames={"start": 9, "stop": 9})
    with pytest.raises(InputError, match="no effect with the clamp"):
        keyword_settings(sampling={"chains": 8})
    with pytest.raises(InputError, match="no effect with uniform"):
        keyword_settings(weights={"file": "COLVAR"})


def test_a_block_of_keywords_takes_paths_from_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    weights = keyword_settings(weights={"scheme": "given", "file": Path("w.csv")}).weights
    assert weights == Weighting((tmp_path / "w.csv",), scheme="given")


def schema_keys(schema, prefix=""):
    children = dict(schema.get("properties", {}))
    if schema.get("additionalProperties"):
        children["KEY"] = schema["additionalProperties"]
    for key, child in children.items():
        assert key == "KEY" or child["description"]
        if isinstance(child.get("type"), list):
            yield prefix + key
        yield from list(schema_keys(child, f"{prefix}{key}.")) or [prefix + key]


def test_the_manual_lists_every_key_with_its_default(read):
    workflow = YAML(typ="safe").load(workflow_folder() / "schemas" / "config.schema.yaml")
    for schema in workflow, protein_schema():
        Draft202012Validator.check_schema(schema)
    manual = (workflow_folder().parent / "docs" / "configuration.md").read_text(encoding="utf-8")
    rows = dict(re.findall(r"^\| `([\w.]+)` \|([^|]*)\|", manual, re.MULTILINE))
    assert rows.keys() == {*schema_keys(protein_schema()), *schema_keys(workflow)}

    for key, default in rows.items():
        if "`" in default and "KEY" not in key and key not in workflow["properties"]:
            block, _, name = key.rpartition(".")
            line = f"{name}: {default.strip(' `')}"
            start = "structure: a.pdb\n" if block == "sampling" else "ensemble: a.pdb\n"
            assert read(start + (f"{block}: {{{line}}}" if block else line)) == read(start), key
