"""Positions, ligands and sites, against planted truths."""

from dataclasses import replace

import mdtraj
import numpy as np
import pytest
from sklearn.metrics import average_precision_score

import rescca
from benchmarks import motions, synthetic
from benchmarks.discoveries import KEYS, halves, real
from benchmarks.shared import ROOT
from rescca import InputError
from rescca.scores import direct
from rescca.scores.inversion import invert_factored
from tests.molecules import UBIQUITIN

TRP_CAGE = ROOT / "data/trp-cage-md/trp-cage.xtc"


@pytest.fixture(scope="module")
def network():
    return motions.gaussian_network(UBIQUITIN, 3000, np.random.default_rng(0))


def test_the_springs_of_a_tumbling_network_are_the_direct_pairs(network):
    run, springs = network
    result = rescca.analyze(rescca.load(run, angles="none", positions="ca"))
    upper = np.triu_indices(len(springs), 1)
    assert average_precision_score(springs[upper], result.direct.to_numpy()[upper]) > 0.95
    found = result.pairs.query("direct_q < 0.05")
    true = springs[*(result.direct.index.get_indexer(found[end]) for end in KEYS)]
    assert true.mean() > 0.85
    assert true.sum() > 0.9 * springs[upper].sum()


def test_the_cross_correlation_map_is_that_of_frames_that_mdtraj_superposes():
    run = motions.hinge(UBIQUITIN, 76 - 1, 300, np.random.default_rng(1))
    result = rescca.analyze(rescca.load(run, angles="none", positions="ca"), shifts=0)
    alpha = run.atom_slice(run.topology.select("name CA"))
    moved = alpha.superpose(alpha).xyz - alpha.xyz.mean(axis=0)
    products = np.einsum("fai,fbi->ab", moved, moved)
    size = np.sqrt(products.diagonal())
    np.testing.assert_allclose(result.cross_correlation, products / size / size[:, None], atol=0.02)


def test_a_hinge_is_seen_by_positions_and_missed_by_angles():
    run = motions.hinge(UBIQUITIN, 46, 500, np.random.default_rng(2))
    select, sites = {"residues": ["3-7", "54-72"]}, {"one": ["54-60"], "other": ["65-72"]}
    without, placed = (
        rescca.analyze(rescca.load(run, positions=kind, select=select), sites=sites)
        for kind in ("none", "ca")
    )
    assert without.site_pairs.dependence_q[0] > 0.05 > 1e-4 >= placed.site_pairs.dependence_q[0]
    assert not (without.pairs.direct_q < 0.05).any()
    assert (placed.pairs.query("dependence_q < 0.01").carrier == "positions").mean() > 0.9


def test_the_direct_score_of_a_salt_bridge_is_carried_by_angles():
    folder = ROOT / "data" / "trp-cage-md"
    run = rescca.load(folder / "trp-cage.xtc", folder / "trp-cage.pdb", positions="ca")
    pairs = rescca.analyze(run, shifts=0).pairs.set_index(KEYS)
    assert pairs.carrier["A:ASP:9", "A:ARG:16"] == "angles"


def test_a_ligand_that_leaves_and_crosses_the_box_stays_coupled_to_its_pocket(network):
    rng, frames = np.random.default_rng(3), 1500
    run = network[0][:frames].superpose(network[0])
    topology = run.topology.copy()
    residue = topology.add_residue("LIG", topology.add_chain("L"), 1)
    for name in ("C1", "C2", "C3"):
        topology.add_atom(name, mdtraj.element.carbon, residue)
    shape = np.array([[0, 0, 0], [0.15, 0, 0], [0.2, 0.14, 0]])
    centre = run.xyz[:, 30] + [0.4, 0, 0] + rng.normal(0, 0.02, (frames, 3))
    centre[1000:] += np.cumsum(rng.normal(0, 0.5, (500, 3)), axis=0)
    xyz = np.hstack([run.xyz, centre[:, None] + shape + rng.normal(0, 0.02, (frames, 3, 3))]) % 6.0
    wrapped = mdtraj.Trajectory(
        xyz, topology, None, np.full((frames, 3), 6.0), np.full((frames, 3), 90)
    )
    alone = rescca.analyze(rescca.load(run, angles="none", positions="ca"), shifts=0)
    result = rescca.analyze(rescca.load(wrapped, angles="none", positions="ca", ligands=["LIG"]))
    partners = result.pairs.query("residue_b == 'L:LIG:1' and direct_q < 0.05")
    assert partners.residue_a.iloc[0] == alone.direct.index[30]
    assert len(partners) <= 4
    np.testing.assert_allclose(result.dependence.iloc[:-1, :-1], alone.dependence, atol=0.02)


def test_a_site_finds_what_no_member_shows():
    result = rescca.analyze(
        synthetic.spread(2500, np.random.default_rng(0)), sites={"site": ["2-9"]}
    )
    best = result.sites["site"].iloc[0]
    assert (best.residue, best.evidence) == ("A:SER:1", "direct")
    assert best.direct_p < result.pairs.query("residue_a == 'A:SER:1'").direct_p.min()
    assert (result.sites["site"].direct_q < 0.01).sum() == 1


def test_a_site_of_one_residue_scores_as_that_residue():
    result = rescca.analyze(real("trp-cage"), sites={"trp": [6]}, shifts=0)
    table = result.sites["trp"].set_index("residue")
    for score in ("dependence", "direct"):
        np.testing.assert_allclose(
            table[score], getattr(result, score)["A:TRP:6"][table.index], atol=2e-3
        )


def test_a_large_site_from_another_run_is_coupled_to_nothing():
    first, second = halves(real("trp-cage"))
    degrees, cut = np.array(first.degrees), first.spans["A:ASP:9"].stop
    degrees[:, :cut] = second.degrees[: first.n_frames, :cut]
    table = rescca.analyze(replace(first, degrees=degrees), sites={"half": ["1-9"]}).sites["half"]
    assert table.dependence_q.min() > 0.05


def test_sites_that_overlap_are_not_scored_against_each_other():
    sites = {"one": ["2-6"], "two": ["6-9"]}
    (row,) = rescca.analyze(real("trp-cage").cut(slice(500)), sites=sites).site_pairs.itertuples()
    assert row.evidence == "overlap"
    assert np.isnan([row.direct, row.dependence, row.direct_q]).all()


@pytest.mark.parametrize(
    ("members", "message"),
    [
        (["10-11"], "no residue of the site"),
        (["1-20"], "every residue"),
        ([99], "no residue matches"),
        ([], "sites"),
    ],
)
def test_a_site_that_cannot_be_scored_is_refused(members, message):
    with pytest.raises(InputError, match=message):
        rescca.analyze(real("trp-cage"), sites={"site": members})


@pytest.mark.parametrize("gamma", ["auto", 0.02])
def test_few_frames_give_the_same_scores_by_either_inversion(monkeypatch, gamma):
    frames = rescca.load(TRP_CAGE, TRP_CAGE.with_suffix(".pdb"), "all", positions="ca").cut(
        slice(0, 4800, 60)
    )
    weights = np.exp(np.random.default_rng(0).standard_normal(frames.n_frames))
    weighed, shapes = replace(frames, weights=weights / weights.sum()), []

    def counted(factor, *rest):
        shapes.append(factor.shape)
        return invert_factored(factor, *rest)

    def analysed():
        return rescca.analyze(weighed, sites={"end": ["1-3"]}, direct_regularization=gamma)

    monkeypatch.setattr(direct, "invert_factored", counted)
    monkeypatch.setattr(direct, "CHEAP_INVERSION", 0)  # with pruning and single precision
    monkeypatch.setattr("rescca.kernel.moments.CHEAP_INVERSION", 0)
    dual = analysed()
    assert len(shapes) == 18  # all frames, their carriers, and 16 parts
    monkeypatch.setattr("rescca.kernel.moments.CHEAP_INVERSION", np.inf)
    plain = analysed()
    assert len(shapes) == 18
    for key, tables in (
        (["residue_a", "residue_b"], (plain.pairs, dual.pairs)),
        ("residue", (plain.sites["end"], dual.sites["end"])),
    ):
        a, b = (own.set_index(key).sort_index().filter(["direct", "direct_se"]) for own in tables)
        np.testing.assert_allclose(a, b, atol=1e-4)
