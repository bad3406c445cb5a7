"""A ligand that rests at several places, with a planted coupling at the rarer one."""

import mdtraj
import numpy as np
import pytest

import rescca
from benchmarks import synthetic
from rescca.kernel.places import find_places
from rescca.report.summary import terminal_summary
from tests.molecules import Atom, ubiquitin, write_pdb

FRAMES, LIGAND = 1500, "A:LIG:99"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """It is at Lys 11 for half of the time, and at Asp 21 for a fifth, where it turns with it."""
    rng, protein = np.random.default_rng(0), ubiquitin(1, 30)
    rod = [Atom(f"C{i}", "LIG", 99, (1.4 * i, 0, 0), record="HETATM") for i in range(3)]
    model = mdtraj.load(write_pdb(tmp_path_factory.mktemp("places") / "a.pdb", protein + rod))
    xyz = 10 * model.xyz + rng.normal(0, 0.05, (FRAMES, model.n_atoms, 3))
    tips = [
        model.topology.select(f"resSeq {own}")[0] for own in ("11 and name NZ", "21 and name OD1")
    ]
    where = synthetic.hopping(FRAMES, 10, rng, [0.5, 0.2, 0.3])
    centres = np.vstack([xyz[0, tips] + [0, 0, 2], [0, 0, 0]])[where] + rng.normal(
        0, 0.3, (FRAMES, 3)
    )
    centres[where == 2] = xyz[0].mean(axis=0) + rng.uniform(25, 70, (np.sum(where == 2), 3))
    shift = rng.normal(0, 0.3, (FRAMES, 3))
    xyz[:, model.topology.select("resSeq 21")] += shift[:, None]
    centres[where == 1] += 2 * shift[where == 1]
    xyz[:, -3:] += centres[:, None] - xyz[0, -2]
    return mdtraj.Trajectory(xyz / 10, model.topology), np.bincount(where) / FRAMES


def analysed(run, ligands):
    result = rescca.analyze(rescca.load(run[0], angles="none", positions="ca", ligands=ligands))
    partners = result.pairs.query("residue_b == @LIGAND and direct_q < 0.05").residue_a
    return result, list(partners)


def test_every_place_is_described_and_named(run):
    result, partners = analysed(run, ["LIG"])
    first, second = result.summary["places"]
    assert "A:LYS:11" in first["residues"]
    assert "A:ASP:21" in second["residues"]
    np.testing.assert_allclose([first["share"], second["share"]], run[1][:2], atol=0.01)
    assert partners == ["A:ASP:21"]
    assert f"{LIGAND} counts as bound at" in terminal_summary(result, "a")


def test_near_chooses_one_place(run):
    for near, expected in ((21, ["A:ASP:21"]), (11, [])):
        result, partners = analysed(run, {"LIG": {"near": near}})
        (place,) = result.summary["places"]
        assert any(label.endswith(f":{near}") for label in place["residues"])
        assert partners == expected


def test_a_place_that_is_never_visited_has_no_share_and_no_partner(run):
    xyz, (tip,) = run[0].xyz, run[0].topology.select("resSeq 21 and name OD1")
    elsewhere = run[0][np.linalg.norm(xyz[:, -1] - xyz[:, tip], axis=1) > 1.2]
    result, partners = analysed((elsewhere, None), {"LIG": {"near": 21}})
    assert (result.summary["places"][0]["share"], partners) == (0, [])


@pytest.mark.parametrize("spread", [1, 3])
def test_neither_diffusion_nor_the_rim_of_a_wide_place_is_a_place(spread):
    rng = np.random.default_rng(spread)
    xyz = np.vstack([rng.normal(0, spread, (1000, 3)), rng.uniform(-30, 30, (1000, 3))])
    np.testing.assert_allclose(find_places(xyz, np.ones(2000)), [[0, 0, 0]], atol=0.6)
