from pathlib import Path

import mdtraj
import numpy as np
import pytest

from rescca.ensemble.dihedrals import Dihedrals
from rescca.extraction.in_memory import load
from rescca.extraction.store import open_stored, save_stored
from rescca.sampling.rotamers import geometry
from rescca.studies.nmr import rotamers
from rescca.studies.nmr.measured import read_measured
from rescca.studies.nmr.methyls import order_table
from rescca.studies.nmr.rotamers import rotamer_table
from rescca.support.messages import InputError

DATA = Path(__file__).parents[3] / "data"
STEMS = {"ALA": "CA", "VAL": "CB", "THR": "CB", "LEU": "CG", "MET": "SD"}
COLUMNS = ["A:LEU:8:chi1", "A:LEU:8:chi2", "A:THR:9:chi1", "A:SER:10:chi1", "B:THR:9:chi1"]
SMALL = Dihedrals(np.random.default_rng(0).uniform(-180, 180, (30, 5)), COLUMNS)


def definition(bonds, weights=None):
    u = bonds / np.linalg.norm(bonds, axis=1, keepdims=True)
    moment = np.average(u[:, :, None] * u[:, None], axis=0, weights=weights)
    return 1.5 * np.square(moment).sum() - 0.5


def measured(tmp_path, text):
    (path := tmp_path / "s2.csv").write_text(text, "utf-8")
    table = order_table(SMALL, read_measured(path)).dropna(subset="measured")
    return {(row.residue, row.methyl): row.measured for row in table.itertuples()}


@pytest.mark.parametrize(("kind", "angles"), [("VAL", 1), ("ILE", 2), ("LEU", 2), ("MET", 3)])
def test_weighted_angles_give_the_order_of_built_atoms(kind, angles, monkeypatch):
    monkeypatch.setattr(rotamers, "CHUNK", 7)
    rng = np.random.default_rng(1)
    degrees, weights = rng.normal(-60, 50, (40, angles)), rng.random(40)
    known = {"N": np.array([1.4, 0, -0.5]), "CA": np.zeros(3), "CB": np.array([0, 0, 1.5])}
    atoms = geometry.SIDE_CHAINS[kind]
    built = geometry.build(kind, known, degrees).swapaxes(0, 1)
    at = known | dict(zip((atom.name for atom in atoms), built, strict=True))
    stems = {atom.name: atom.path.split()[2] for atom in atoms}
    ensemble = Dihedrals(degrees, [f"A:{kind}:1:chi{k + 1}" for k in range(angles)])
    table = order_table(ensemble.reweighted(weights))
    expected = [definition(at[name] - at[stems[name]], weights) for name in table.methyl]
    assert len(table) == (1 if kind == "MET" else 2)
    assert table.s2.tolist() == pytest.approx(expected, abs=1e-5)


def test_md_agrees_with_the_definition_on_its_coordinates():
    top, xtc = DATA / "5ht1b-md/5ht1b.pdb", DATA / "5ht1b-md/5ht1b.xtc"
    run = mdtraj.load(xtc, top=top)
    run.superpose(run, atom_indices=run.top.select("name CA"))
    expected = []
    table = order_table(load(xtc, top))
    residues = {(r.name, r.resSeq): r for r in run.top.residues}
    for label, methyl in zip(table.residue, table.methyl, strict=True):
        _, name, number = label.split(":")
        stem = STEMS.get(name) or {"CG2": "CB", "CD1": "CG1"}[methyl]
        a, b = (residues[name, int(number)].atom(atom).index for atom in (stem, methyl))
        expected.append(definition(run.xyz[:, b] - run.xyz[:, a]))
    assert len(table) > 200
    assert np.sqrt(np.mean(np.square(table.s2 - expected))) < 0.05


def test_rotamers_are_counted_from_disk_without_other_columns(tmp_path):
    names = ["phi", "chi1", "chi2", "chi3", "x", "y", "z"]
    rows = [[-70, -60, 180, 10, 1, 2, 3], [-70, 300, -170, 99, 1, 2, 3], [-70, 60, -60, 0, 1, 2, 3]]
    save_stored(Dihedrals(rows, [f"A:GLN:2:{name}" for name in names]), tmp_path)
    table = rotamer_table(open_stored(tmp_path).reweighted(np.array([1, 2, 1])))
    assert table.values.tolist() == [["A:GLN:2", "mt", 0.75], ["A:GLN:2", "pm", 0.25]]


def test_no_chi_angles_give_no_tables():
    backbone = Dihedrals([[-60, 40], [-70, 50]], ["A:ALA:1:phi", "X:LIG:2:tor1"])
    assert order_table(backbone) is None
    assert rotamer_table(backbone) is None


@pytest.mark.parametrize(
    "text",
    [
        "residue,atom_from,atom_to,s2,s2_error\nA:LEU:8,CG,CD2,0.4,0.1\n",
        "Methyl order\n\nResidue;Methyl;S² axis\nLeu8;δ2;0,4\n",
        "chain resid resname atom S2\nA 8 L HD2* 0.4\n",
        "Residue,Number,Atom,O2\nLEU,8,QD2,0.4\n",
        "Assignment\tS2\nL8CD2-HD2\t0.4\n",
        "methyl,s2\nL8δ2,0.4\n",
        "residue,methyl,s2\nA:8,cd2,0.4\n",
    ],
)
def test_tables_are_read_as_people_write_them(tmp_path, text):
    assert measured(tmp_path, text) == {("A:LEU:8", "CD2"): 0.4}


def test_every_measurement_keeps_a_row(tmp_path):
    assert measured(tmp_path, "residue,methyl,s2\n8,CD*,0.4\nT9,,0.7\nV70,CG1,0.3\n") == {
        ("A:LEU:8", "CD1"): 0.4,
        ("A:LEU:8", "CD2"): 0.4,
        ("A:THR:9", "CG2"): 0.7,
        ("B:THR:9", "CG2"): 0.7,
        ("VAL:70", "CG1"): 0.3,
    }


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("V8,CG1,0.4", "ensemble has A:LEU:8 there"),
        ("10,CB,0.4", "no methyl group"),
        ("8,,0.4", "with CD1 and CD2"),
        ("8,CD1,40", "order parameter of 40"),
        ("8,CD1,0.4\n8,CD1,0.5", "lines 2 and 3"),
        ("8,CD1,0.4\n8,CD2,n/a", "line 3"),
        ("108,CD1,0.4", "no row names a residue"),
        ("eight,CD1,0.4", "'eight' for a residue"),
        ("8,N,0.4", "'N' for a methyl"),
    ],
)
def test_bad_rows_are_named(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        measured(tmp_path, f"residue,methyl,s2\n{rows}\n")
