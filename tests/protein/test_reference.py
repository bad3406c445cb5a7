import mdtraj
import numpy as np
import pytest

from rescca import load
from rescca.protein.distances import side_chain_distances
from tests.molecules import ubiquitin, write_pdb


@pytest.fixture(scope="module")
def pdb(data):
    return data / "ubiquitin-1ubi" / "1ubi.pdb"


@pytest.fixture(scope="module")
def columns(pdb):
    return [column for column in load(pdb).columns if column.endswith("chi1")]


def table(path, columns):
    degrees = np.random.default_rng(len(path.name)).uniform(-180, 180, (4, len(columns)))
    np.savez(path, degrees=degrees, columns=columns)
    return path


def test_a_table_with_other_numbers_takes_the_distances_of_its_reference(tmp_path, pdb, columns):
    parts = (column.split(":") for column in columns)
    shifted = [f"X:{name}:{int(number) + 100}:chi1" for _, name, number, _ in parts]
    files = [table(tmp_path / name, shifted) for name in ("a.npz", "bb.npz")]
    found = load(files, reference=pdb)
    assert (list(found.columns), found.warnings) == (columns, ())
    distance = side_chain_distances(found.structure, ["A:ILE:3", "A:LEU:67"])[0, 1]
    model = mdtraj.load(pdb)
    sides = [model.top.select(f"resSeq {n} and protein and not name N C O") for n in (3, 67)]
    expected = mdtraj.compute_distances(model, model.top.select_pairs(*sides), periodic=False)
    assert distance == pytest.approx(10 * expected.min(), abs=1e-3)


def test_residues_that_the_reference_lacks_or_has_otherwise(tmp_path, pdb, columns):
    changed = [c.replace("ILE:3:", "PHE:3:").replace("HIS:", "HID:") for c in columns]
    found = load(table(tmp_path / "a.npz", ["A:SER:0:chi1", *changed]), reference=pdb)
    structure, warnings = found.structure, " ".join(found.warnings)
    distances = side_chain_distances(structure, ["A:LEU:67", "A:SER:0", "A:PHE:3", "A:HID:68"])
    assert np.isnan(distances[0]).tolist() == [False, True, True, False]
    assert "no distances for A:SER:0, A:PHE:3:" in warnings
    assert found.parents["A:PHE:3"] == "PHE"


def test_a_reference_without_side_chains_is_lent_whole(tmp_path, pdb, columns):
    trace = write_pdb(tmp_path / "a.pdb", [atom for atom in ubiquitin() if atom.name == "CA"])
    found = load(table(tmp_path / "a.npz", columns), reference=trace)
    assert len(found.structure.residues) == 76 and "no side chains" in found.warnings[0]


def test_coordinates_of_another_replica_come_before_the_reference(tmp_path, pdb):
    file = table(tmp_path / "a.npz", load(pdb).columns)
    assert len(load([file, pdb], reference=pdb).structure.xyz) == 1
