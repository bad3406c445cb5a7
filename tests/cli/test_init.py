import re
import shlex
import shutil
from pathlib import Path

import gemmi
import mdtraj
import numpy as np
import pytest

import rescca
from rescca.cli.init import write_config
from rescca.extraction.in_memory import read
from rescca.series.columns import read_column
from rescca.series.schemes import frame_weights
from rescca.settings.config import read_protein
from rescca.settings.definitions import Weighting
from rescca.support.messages import InputError


@pytest.fixture(scope="module")
def run(data):
    folder = data / "trp-cage-md"
    run = mdtraj.load(str(folder / "trp-cage.xtc"), top=str(folder / "trp-cage.pdb"))[:12]
    run.time = 10.0 * np.arange(12)
    return run


@pytest.fixture
def md(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("md").mkdir()
    run.save("md/run.xtc")
    run[0].save("md/start.pdb")
    return Path("md")


def init(*files, topology=None, output="p.yaml"):
    text = write_config([Path(file) for file in files], topology, Path(output))
    return text, read_protein(output)


def uncommented(path="p.yaml"):
    text = Path(path).read_text(encoding="utf-8")
    Path("all.yaml").write_text(re.sub(r"(?m)^( *)# (?=\s*[a-z]+:)", r"\1", text), encoding="utf-8")
    return read_protein("all.yaml")


@pytest.mark.parametrize(
    "files", [["md/start.pdb", "md/run.xtc"], ["md/run.xtc"], ["md"], ["md/*.xtc"]]
)
def test_a_trajectory_finds_its_topology(md, files):
    text, protein = init(*files)
    assert protein.source.topology == (md / "start.pdb").resolve()
    assert read(protein.source).n_frames == 12
    assert re.search(r"Chains: +A:1-20\nResidues: 20, of which 17 .*\nFrames: +12\n", text)
    assert ("lies beside" in text) == (files[0].endswith(".xtc"))
    assert "ensemble: md/run.xtc\n" in Path("p.yaml").read_text(encoding="utf-8")


def test_a_topology_that_does_not_fit_is_passed_over_or_refused(md, run):
    run[0].atom_slice(range(50)).save("md/run.gro")
    assert init("md/run.xtc")[1].source.topology.name == "start.pdb"
    with pytest.raises(InputError, match=f"{run.n_atoms} atoms.*50"):
        init("md/run.xtc", "md/run.gro", output="q.yaml")
    assert not Path("q.yaml").exists()


def test_topologies_that_disagree_are_not_chosen_between(md):
    (md / "other.pdb").write_text((md / "start.pdb").read_text().replace(" OG ", " SG "))
    with pytest.raises(InputError, match="--topology"):
        init("md/run.xtc")
    assert init("md/run.xtc", topology=md / "other.pdb")[1].source.topology.name == "other.pdb"


def test_energies_are_offered_and_every_comment_can_be_switched_on(md, run):
    run.save("md/second.xtc")
    for name in "run", "second":
        rows = "".join(f"{time} {-time}\n" for time in range(0, 120, 2))
        (md / f"{name}.xvg").write_text(
            '@ xaxis label "Time (ps)"\n@ s0 legend "Potential"\n' + rows
        )
    text, protein = init(md)
    assert "run.xvg: Potential" in text and "24 in 2 replicas" in text
    assert protein.weights == Weighting()
    protein = uncommented()
    weighting = frame_weights(protein.weights, read(protein.source))
    assert weighting.settings["matched_by"] == "time"
    assert weighting.probabilities[:12].argmax() == 11


@pytest.mark.parametrize("name", ["run{}.xvg", "energy-0{}.xvg"])
def test_each_replica_is_offered_its_own_table(md, run, name):
    (md / "run.xtc").unlink()
    for number in (1, 2, 10):
        run.save(f"md/run{number}.xtc")
        (md / name.format(number)).write_text('@ s0 legend "Potential"\n0 -1\n2 -2\n')
    init("md/run10.xtc", "md/run1.xtc", "md/run2.xtc")
    assert [path.name for path in uncommented().weights.file] == [*map(name.format, (10, 1, 2))]
    (md / name.format(2)).rename(md / "other.xvg")
    assert "which table belongs to which replica" in init(md, output="q.yaml")[0]
    assert "other.xvg" not in Path("q.yaml").read_text().partition("ensemble:")[2]


def test_one_structure_is_sampled(md):
    assert init("md/start.pdb")[1].sampling is not None
    assert uncommented().sampling.trajectory


def test_a_backbone_is_enough_to_sample_from_but_a_trace_is_not(md, run):
    for name, atoms in {"backbone": "backbone", "trace": "name CA"}.items():
        run[0].atom_slice(run.topology.select(atoms)).save(f"{name}.pdb")
    text, protein = init("backbone.pdb")
    assert protein.sampling is not None
    assert "20, of which 17 have angles" in text and "rebuilt" in text
    with pytest.raises(InputError, match="only CA atoms"):
        init("trace.pdb", output="q.yaml")


@pytest.mark.parametrize("order", [1, -1])
def test_a_structure_beside_restarts_is_their_topology(md, run, order):
    for i in range(3):
        run[i].save(f"{i}.rst7")
    source = init(*["md/start.pdb", "0.rst7", "1.rst7", "2.rst7"][::order])[1].source
    assert (source.topology.name, read(source).n_frames) == ("start.pdb", 3)


@pytest.mark.parametrize("name", ["one.rst7", "one.xtc"])
def test_one_frame_that_needs_a_topology_gives_no_config(md, run, name):
    run[0].save(name)
    with pytest.raises(InputError, match=r"(?s)one conformation.*\.pdb"):
        init(name, topology=md / "start.pdb")
    assert not Path("p.yaml").exists()


def test_many_models_are_written_as_a_glob_of_exactly_them(md, run):
    for i in range(11):
        run[i].save(f"md/model_{i}.pdb")
    _, protein = init(*md.glob("model_*"))
    assert [path.name for path in protein.source.ensemble] == ["model_*.pdb"]
    assert read(init(*md.glob("model_?.pdb"), output="q.yaml")[1].source).n_frames == 10


def test_an_entry_in_two_formats_counts_once(md, run):
    run.save("md/nmr.pdb")
    run.save("md/nmr.gro")
    text, protein = init("md/nmr.pdb", "md/nmr.gro")
    assert read(protein.source).n_frames == 12 and "Not used: nmr.gro" in text


def test_a_run_in_two_formats_is_one_replica(md, run):
    run[::4].save("md/run.trr")
    text, protein = init("md")
    assert [file.name for file in protein.source.ensemble] == ["run.xtc"]
    assert "Not used: run.trr." in text


def test_angle_tables_are_told_from_energy_tables(md):
    Path("e.csv").write_text("energy\n1\n2\n")
    Path("a.csv").write_text("A:SER:1:chi1\n60\n-60\n")
    Path("e.edr").write_bytes(b"\0")
    text, protein = init("e.csv", "md/start.pdb", "a.csv", "e.edr")
    assert [path.name for path in protein.source.ensemble] == ["a.csv"]
    assert uncommented().weights.file[0].name == "e.csv"
    assert "Not used: start.pdb, e.edr (GROMACS" in text
    with pytest.raises(InputError, match="no column is named as an angle"):
        init("e.csv", output="q.yaml")


def test_a_table_of_backbone_angles_is_used_whole(md):
    Path("a.tsv").write_text("A:SER:1:psi A:GLY:2:phi\n60 70\n-60 80\n")
    assert read(init("a.tsv")[1].source).degrees.tolist() == [[60, 70], [-60, 80]]


def test_a_trajectory_that_is_cut_short(md):
    (md / "run.xtc").write_bytes((md / "run.xtc").read_bytes()[:-40])
    text, protein = init(md)
    assert "mid-frame" in text and read(protein.source).n_frames == 11


@pytest.mark.parametrize("name", ['it\'s "my" {rün} [1] #2: x', "~", "-a, b"])
def test_odd_paths(md, name):
    shutil.copytree(md, name)
    Path(name, "run.xtc").rename(Path(name, f"{name}.xtc"))
    text = write_config([Path(name)], None, None)
    command = shlex.split(text.splitlines()[-1])
    assert command[:2] == ["rescca", "run"] and not command[2].startswith("-")
    assert read(read_protein(command[2]).source).n_frames == 12


def test_nothing_is_overwritten_and_a_missing_file_is_named(md):
    Path("p.yaml").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        init(md)
    assert Path("p.yaml").read_text() == "mine"
    with pytest.raises(InputError, match=r"absent\.xtc"):
        init("absent.xtc", output="q.yaml")


@pytest.mark.parametrize(
    ("folder", "column", "first"),
    [
        ("erbin-pdz-backrub", "total_score", -19.259),
        ("hyaluronidase-rosetta", "total_score", -635.020),
        ("villin-openmm", "potentialEnergy", -52101.574),
    ],
)
def test_real_ensembles_are_weighted_by_their_own_energies(md, shared, folder, column, first):
    init(shared / "reference" / folder)
    protein = uncommented()
    series = read_column(protein.weights, read(protein.source))
    assert (protein.weights.scheme, series.name) == ("inverse-energy", column)
    assert series.values[0] == pytest.approx(first, abs=1e-3)


def test_an_ensemble_is_offered_the_angles_that_it_has(md, run):
    for angles, atoms in {"backbone": "N CA C O CB", "none": "CA"}.items():
        run.atom_slice(run.topology.select(f"name {atoms}")).save(f"{angles}.pdb")
        text, protein = init(f"{angles}.pdb", output=f"{angles}.yaml")
        assert protein.source.angles == angles
        assert len(read(protein.source).columns) == {"backbone": 38, "none": 60}[angles]
        assert f"of which {20 * (angles == 'backbone')} have angles" in text


@pytest.mark.parametrize("suffix", ["pdb", "cif"])
def test_a_ligand_that_is_declared_but_absent_is_named(md, run, suffix):
    path, whole = Path(f"a.{suffix}"), (md / "start.pdb").read_text()
    text = "HET    GDP  A 274      28\nHET    MSE  A   1       8\nHETNAM      MG ION\n" + whole
    if suffix == "cif":
        text = gemmi.read_pdb_string(whole).make_mmcif_document().as_string()
        text += "loop_\n_pdbx_entity_nonpoly.comp_id\nGDP\nMG\nHOH\n"
    path.write_text(text)
    assert f"{path} declares GDP, MG, but lacks" in init(path)[0]
    assert f"{path} declares GDP, MG, but lacks" in init(path, "md/run.xtc", output="q.yaml")[0]
    with pytest.raises(InputError, match="declares the ligand GDP, but lacks its atoms"):
        rescca.load("md/run.xtc", path, ligands=["GDP"])
