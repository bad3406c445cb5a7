"""Files of several models, and folders, globs and lists of files."""

import subprocess
import sys

import numpy as np
import pytest

from rescca import InputError, load
from rescca.formats.sources import replica_files
from tests.molecules import (
    Atom,
    changed,
    moved,
    pdb_text,
    ubiquitin,
    without,
    write_gro,
    write_pdb,
)

PEPTIDE = ubiquitin(1, 8)


def bent(amount):
    """The peptide, with a chi1 of VAL 5 that tells it from the others."""
    return changed(PEPTIDE, 5, xyz=lambda a: np.add(a.xyz, (a.name == "CG1") * amount / 50))


def test_files_are_one_run_in_natural_order(tmp_path):
    files = [write_pdb(tmp_path / f"m_{n}.pdb", bent(n)) for n in (1, 2, 10)]
    (tmp_path / "scores.csv").write_text("a,b\n")
    (tmp_path / "._m_1.pdb").write_bytes(b"\0")
    expected = np.concatenate([load(path).degrees for path in files])
    for name in (tmp_path, tmp_path / "m_*.pdb", sorted(files)):
        found = load(name)
        assert np.array_equal(found.degrees, expected)
        assert (found.replicas, found.origins[0].files) == ((3,), tuple(files))


def test_replicas_of_folders_and_of_files_with_several_models(tmp_path):
    for name in ("a", "b"):
        (tmp_path / name).mkdir()
        for n in range(3):
            write_pdb(tmp_path / name / f"{n}.pdb", PEPTIDE)
        write_pdb(tmp_path / f"{name}.pdb", PEPTIDE, PEPTIDE)
    assert load([tmp_path / "a", tmp_path / "*.pdb", tmp_path / "b"]).replicas == (3, 2, 2, 3)


def test_several_models_in_a_large_set_are_not_dropped(tmp_path):
    for n in range(20):
        write_pdb(tmp_path / f"{n}.pdb", *[PEPTIDE] * (1 + (n == 9)))
    with pytest.raises(InputError, match=r"9.pdb: the file holds several models"):
        load(tmp_path)


def test_a_model_in_two_formats_is_reported(tmp_path):
    write_pdb(tmp_path / "ranked_0.pdb", PEPTIDE)
    write_pdb(tmp_path / "ranked_1.pdb", PEPTIDE)
    assert not load(tmp_path).warnings
    write_gro(tmp_path / "ranked_1.gro", PEPTIDE)
    assert "count twice: ranked_1." in load(tmp_path).warnings[0]


def test_a_path_that_exists_is_no_pattern(tmp_path):
    for name in ("run[1].xtc", "run1.xtc"):
        (tmp_path / name).touch()
    assert replica_files([tmp_path / "run[1].xtc"]) == [(tmp_path / "run[1].xtc",)]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent.xtc", "does not exist"),
        ("*.dcd", "no file"),
        (".", "no trajectory"),
        ("a.psf", "is a topology"),
        ("a.tpr", "no known format"),
    ],
)
def test_names_that_give_no_ensemble(tmp_path, name, cause):
    (tmp_path / "a.psf").touch()
    (tmp_path / "a.tpr").touch()
    with pytest.raises(InputError, match=cause):
        replica_files([tmp_path / name])


def test_hydrogens_atom_order_and_ligands_may_differ(tmp_path):
    shuffled = sorted(PEPTIDE, key=lambda atom: (atom.number, atom.name))
    hydrogen, zinc = Atom("H", "MET", 1, (1, 1, 1)), Atom("ZN", "ZN", 9, (2, 2, 2))
    found = load(write_pdb(tmp_path / "a.pdb", [*PEPTIDE, zinc], shuffled, [hydrogen, *PEPTIDE]))
    assert (found.degrees == found.degrees[0]).all()
    assert (found.structure.xyz == found.structure.xyz[0]).all()
    assert found.structure.xyz.shape == (3, len(PEPTIDE), 3)


def test_chains_may_come_in_another_order(tmp_path):
    other = changed(moved(bent(9), (40, 0, 0)), chain="B")
    found = load(write_pdb(tmp_path / "a.pdb", PEPTIDE + other, other + PEPTIDE))
    assert np.array_equal(*found.degrees)


def test_frames_that_only_end_records_separate(tmp_path):
    (tmp_path / "a.pdb").write_text("END\n".join(pdb_text(bent(n)) for n in range(3)))
    assert len(np.unique(load(tmp_path / "a.pdb").degrees, axis=0)) == 3


def test_an_angle_that_one_model_lacks_is_left_out_of_all(tmp_path):
    broken = ubiquitin(1, 3) + moved(ubiquitin(4, 8), (9, 0, 0))
    path = write_pdb(tmp_path / "a.pdb", PEPTIDE, without(PEPTIDE, 6, "NZ"), broken)
    found, whole = load(path, angles="all"), load(path, angles="all", frames={"stop": 1})
    lost = {"A:LYS:6:chi4", "A:ILE:3:psi", "A:PHE:4:phi"}
    assert set(whole.columns) - set(found.columns) == lost
    assert np.array_equal(
        found.degrees[0], whole.degrees[0, [c not in lost for c in whole.columns]]
    )
    assert "some models" in found.notes["A:LYS:6"]
    assert "A:LYS:6:chi4" in found.warnings[0]


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (changed(PEPTIDE, 5, residue="THR"), "model 3 has A:THR:5 where the first has A:VAL:5"),
        (ubiquitin(1, 9), "9 amino acids where the first has 8"),
    ],
)
def test_models_of_another_sequence(tmp_path, other, cause):
    path = write_pdb(tmp_path / "a.pdb", PEPTIDE, PEPTIDE, other)
    with pytest.raises(InputError, match=rf"(?s){cause}.*stop: 2"):
        load(path)
    assert load(path, frames={"stop": 2}).n_frames == 2


def test_a_byte_order_mark_and_windows_line_ends(tmp_path):
    plain = write_pdb(tmp_path / "a.pdb", PEPTIDE)
    (tmp_path / "b.pdb").write_text(plain.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert np.array_equal(load(tmp_path / "b.pdb").degrees, load(plain).degrees)


@pytest.mark.parametrize(
    ("module", "heavy"),
    [("cli.run", "scipy mdtraj pandas numba matplotlib"), ("extraction", "numba matplotlib")],
)
def test_light_modules_stay_light(module, heavy):
    command = [sys.executable, "-c", f"import sys, rescca.{module}; print(*sys.modules)"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True)
    assert not set(heavy.split()) & set(loaded.stdout.split())
