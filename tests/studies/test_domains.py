from dataclasses import replace

import mdtraj
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.spatial.distance import pdist, squareform
from scipy.spatial.transform import Rotation

import rescca
from benchmarks.rigid_bodies import labels_for, planted, share_right
from rescca.ensemble.weights import uniform
from rescca.protein.selection import select_members
from rescca.report.figures.domains import draw_domains
from rescca.settings.config import keyword_settings
from rescca.studies.domains.partition import domains_of, find_domains, with_couplings
from rescca.studies.pairs.problem import site_members
from rescca.support.messages import InputError
from tests.molecules import UBIQUITIN, changed, moved, ubiquitin, write_pdb


def of(xyz, weights=None, count=None, labels=None):
    weights = uniform(len(xyz)) if weights is None else weights / weights.sum()
    return domains_of(labels or labels_for(xyz.shape[1]), xyz, weights, count)


def right(found, truth):
    return share_right(found.residues.domain.to_numpy(), truth)


@pytest.fixture(scope="module")
def dimer(tmp_path_factory):
    """Two files, between which chain B turns by 30°."""
    folder, first = tmp_path_factory.mktemp("dimer"), ubiquitin(1, 72)
    centre = np.mean([atom.xyz for atom in first], axis=0)
    for angle in (0, 30):
        turn = Rotation.from_euler("z", angle, degrees=True)
        second = changed(ubiquitin(1, 50), xyz=lambda a, t=turn: tuple(t.apply(a.xyz - centre)))
        second = changed(moved(second, centre + np.array([26, 0, 0])), chain="B")
        write_pdb(folder / f"{angle}.pdb", [*first, "TER", *second])
    return sorted(folder.iterdir())


@pytest.mark.parametrize(
    "case",
    [{}, {"bodies": 5}, {"transition": True}, {"transition": True, "frames": 2}, {"floppy": True}],
    ids=str,
)
def test_planted_bodies_are_found(case):
    runs = [planted(np.random.default_rng(seed), **case) for seed in range(3)]
    assert np.mean([right(of(xyz), truth) for xyz, truth in runs]) > 0.9


def test_a_rigid_protein_has_one_domain_without_its_tail_and_loop():
    xyz, truth = planted(np.random.default_rng(0), bodies=1, floppy=True)
    found = of(xyz)
    assert len(found.table) == 1 and found.pairs.empty and not found.residues.hinge.any()
    assert right(found, truth) > 0.95
    assert (of(xyz[[0, 0]]).residues.domain == 1).all()


def test_a_coil_has_no_domain():
    found = of(np.cumsum(np.random.default_rng(0).normal(0, 2.2, (25, 80, 3)), axis=1))
    assert found.table.empty and found.sites == {}
    draw_domains(Figure().subplots(), found)


def test_hinges_rotation_and_fluctuation_are_those_planted():
    xyz, truth = planted(np.random.default_rng(1), 2, 20, turn=50, jitter=0.1, transition=True)
    found, joint = of(xyz), np.sum(truth == 1)
    assert found.residues.index[found.residues.hinge].tolist() == list(range(joint - 2, joint + 2))
    assert found.pairs.hinges.tolist() == [f"A:{joint - 1}-{joint + 2}"]
    assert found.pairs.rotation[0] == pytest.approx(50, abs=1.5)
    assert found.table["size"].is_monotonic_decreasing
    deviation = squareform(np.std([pdist(frame) for frame in xyz], axis=0))
    np.testing.assert_allclose(found.fluctuation, deviation, atol=1e-5)
    axes = Figure().subplots()
    draw_domains(axes, found)
    assert [text.get_text() for text in axes.get_legend().texts] == [
        "Domain 1",
        "Domain 2",
        "Hinge",
    ]


def test_weights_decide_which_motion_counts():
    xyz, _ = planted(np.random.default_rng(2), 2, 600, turn=60, transition=True)
    assert len(of(xyz).table) == 2
    assert len(of(xyz, np.where(np.arange(600) < 30, 1, 1e-9)).table) == 1


def test_a_count_joins_the_bodies_that_move_most_alike():
    xyz, truth = planted(np.random.default_rng(3), bodies=4, transition=True)
    assert [len(of(xyz, count=count).table) for count in (1, 2, 3, 4)] == [1, 2, 3, 4]
    assert right(of(xyz, count=4), truth) > 0.95


def test_sites_name_exactly_the_residues_despite_gaps_and_insertions():
    xyz, truth = planted(np.random.default_rng(1), 2, transition=True)
    joint = np.sum(truth == 1)
    labels = [f"H:ALA:{i - 5 + 10 * (i > 20)}" for i in range(len(truth))]
    labels[joint : joint + 2] = [labels[joint - 1] + code for code in "AB"]
    found = of(xyz, labels=labels)
    for number, items in enumerate(found.sites.values(), start=1):
        members = found.residues.residue[found.residues.domain == number].tolist()
        assert select_members(labels, items, "", None) == members


def test_two_files_of_two_chains_on_disk_or_in_memory(dimer):
    for given in (dimer, mdtraj.load(list(map(str, dimer)))):
        found = find_domains(rescca.load(given))
        assert found.sites == {"domain1": ["A:1-72"], "domain2": ["B:1-50"]}
        assert found.pairs.rotation[0] == pytest.approx(30, abs=0.1)
        assert not found.residues.hinge.any()
    assert len(find_domains(rescca.load(dimer, select={"chains": ["B"]})).residues) == 50


def test_couplings_count_across_the_interface_alone(dimer):
    rows = [
        ("A:ILE:3", "B:LYS:6", 4.0, 0.2, 0.01),
        ("B:THR:7", "A:PHE:4", 5.0, 0.3, 0.01),
        ("A:VAL:5", "B:LYS:6", 4.0, 0.5, 0.5),
        ("A:MET:1", "B:LYS:6", 20.0, 0.5, 0.01),
        ("A:ILE:3", "A:VAL:5", 4.0, 0.5, 0.01),
        ("A:ILE:3", "A:BEN:99", 4.0, 0.5, 0.01),
    ]
    pairs = pd.DataFrame(
        rows, columns=["residue_a", "residue_b", "distance", "strength", "direct_q"]
    )
    (row,) = with_couplings(find_domains(rescca.load(dimer)), pairs).pairs.itertuples()
    assert (row.contacts, row.couplings, row.coupling) == (3, 2, 0.5)
    assert row.strongest.startswith("B:THR:7–A:PHE:4")


def test_a_site_may_name_a_domain(dimer):
    ensemble = rescca.load(dimer, select={"residues": ["1-22"]})
    members = rescca.domains(ensemble).members["Domain 2"]
    config = keyword_settings(sites={"lid": ["Domain 2"], "none": ["domain3"]})
    with pytest.raises(InputError, match="names domain3, and the protein has 2 domains"):
        site_members(ensemble, config)
    del config.sites["none"]
    assert site_members(ensemble, config)["lid"] == [a for a in members if a in ensemble.spans]


def test_what_cannot_have_domains_is_refused(dimer):
    ensemble = rescca.load(dimer)
    for given, count, message in [
        (
            replace(ensemble, structure=None, source="a.csv"),
            None,
            "a.csv: domains need coordinates",
        ),
        (rescca.load(UBIQUITIN), None, "1ubi.pdb: there is only one conformation"),
        (rescca.load(dimer, select={"residues": ["A:3-5"]}), None, "this has 3"),
        (rescca.sample(UBIQUITIN, conformations=5), None, "on a fixed backbone"),
        (ensemble, 0, "`count` is 0"),
        (ensemble, 2.5, "`count` is 2.5"),
        (ensemble, 30, "`count` is 30, but"),
    ]:
        with pytest.raises(InputError, match=message):
            find_domains(given, count)


def test_adenylate_kinase_has_its_nmp_domain_and_lid(shared):
    folder = shared / "reference/adk-charmm"
    found = find_domains(rescca.load(folder / "adk_dims.dcd", folder / "adk.psf")).residues
    parts = [found.domain[a:b] for a, b in ((0, 28), (34, 58), (124, 154), (180, 214))]
    assert [own.nunique() for own in parts] == [1] * 4
    core, nmp, lid, end = (own.iloc[0] for own in parts)
    assert core == end == 1 and len({0, core, nmp, lid}) == 4
    assert all(found.hinge[end - 8 : end + 8].any() for end in (30, 60, 120, 160))


def test_a_rare_conformation_keeps_its_rotation(dimer):
    ensemble = rescca.load(dimer).reweighted(np.array([0.98, 0.02]))
    assert find_domains(ensemble, 2).pairs.rotation[0] == pytest.approx(30, abs=1)
