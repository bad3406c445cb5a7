"""The strain against a finite difference, frames drawn from its network, and a planted path."""

import mdtraj
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime

import rescca
from rescca.protein.structure import Residue, Structure
from rescca.protein.structure_files import read_structure
from rescca.studies.scan.ranking import distance, packing, scored
from rescca.studies.scan.springs import Springs, lengths, network_strain
from tests.molecules import UBIQUITIN, ubiquitin, write_pdb

SITE = [3, 4, 13, 15]


@pytest.fixture(scope="module")
def hairpin(tmp_path_factory):
    return write_pdb(tmp_path_factory.mktemp("scan") / "hairpin.pdb", ubiquitin(1, 17))


def slopes(springs, pairs):
    return approx_fprime(springs.beads.ravel(), lambda x: lengths(x.reshape(-1, 3), pairs), 1e-7)


def covariance(stretch, k):
    return np.linalg.pinv(stretch.T @ (stretch * k[:, None]), 1e-9, hermitian=True)


def test_the_strain_is_what_softening_a_side_chain_adds_to_the_variance_of_the_site(hairpin):
    springs = Springs.of(read_structure(hairpin))
    shape = springs.shape(np.isin(np.arange(1, 18), SITE))
    stretch, distances = slopes(springs, springs.pairs), slopes(springs, shape)
    owners, changes = springs.owner[springs.pairs], []
    for residue in range(17):
        bead = np.flatnonzero(springs.owner == residue)[-1]
        own = (springs.pairs == bead).any(axis=1) & (owners[:, 0] != owners[:, 1])
        softer, stiffer = (
            np.trace(distances @ covariance(stretch, springs.k * (1 + step * own)) @ distances.T)
            for step in (-1e-3, 1e-3)
        )
        changes.append((softer - stiffer) / 2e-3)
    np.testing.assert_allclose(network_strain(springs, shape), changes, rtol=2e-3)


def drawn(path, frames, rng):
    """A run whose beads have the network's covariance, turned at random."""
    structure = read_structure(path)
    springs = Springs.of(structure)
    spread = covariance(slopes(springs, springs.pairs), springs.k)
    moves = rng.multivariate_normal(np.zeros(len(spread)), spread, frames, method="eigh")
    xyz = structure.xyz + 0.01 * moves.reshape(frames, -1, 3)[:, springs.centring.argmax(axis=0)]
    turns = np.linalg.qr(rng.normal(size=(frames, 3, 3)))[0]
    return mdtraj.Trajectory(
        xyz @ (turns * np.linalg.det(turns)[:, None, None]) / 10, mdtraj.load(path).topology
    )


def test_an_ensemble_from_the_network_converges_to_it_within_its_intervals(hairpin):
    true = rescca.scan(hairpin, SITE).residues.set_index("residue")
    run, errors = rescca.load(drawn(hairpin, 24_000, np.random.default_rng(0))), []
    for frames in (1500, 24_000):
        found = rescca.scan(run.cut(slice(frames)), SITE).residues.set_index("residue")
        found = found.loc[true.index]
        errors.append(np.abs(found.strain - true.strain).mean())
        assert true.strain.between(found.strain_low, found.strain_high).mean() > 0.8
    assert errors[1] < min(0.05, errors[0] / 2)
    assert found.score.corr(true.score) > 0.98


def test_noise_has_no_excess_and_makes_no_candidate_site():
    whole = mdtraj.load(UBIQUITIN)
    noise = np.random.default_rng(0).normal(0, 0.01, (200, whole.n_atoms, 3))
    run = mdtraj.Trajectory(whole.xyz + noise, whole.topology)
    found = rescca.scan(rescca.load(run), [8, 44, 68, 70])
    assert not found.clusters and found.residues.query("distance > 10").excess.isna().all()


def test_frames_without_weight_do_not_count(hairpin):
    run = drawn(hairpin, 400, np.random.default_rng(1))
    kept = np.arange(400) % 4 > 0
    clean = rescca.scan(rescca.load(run[kept]), SITE).residues.set_index("residue")
    run.xyz[~kept] *= np.linspace(1, 1.02, 100)[:, None, None]
    found = rescca.scan(rescca.load(run), SITE, probabilities=kept).residues.set_index("residue")
    np.testing.assert_allclose(found.strain[clean.index], clean.strain, atol=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_a_stiff_path_is_found_where_distance_and_packing_miss_it(seed):
    """In a block of alanines, a straight row that starts in the site has springs 1,000 as stiff."""
    rng, cells = np.random.default_rng(seed), np.array(list(np.ndindex(8, 5, 5)))
    path, count = (cells[:, 0] > 0) & (cells[:, 1] == 1) & (cells[:, 2] == 2), len(cells)
    arms = np.where(path[:, None], [1, 0, 0], rng.normal(size=cells.shape))
    arms *= 0.75 / np.linalg.norm(arms, axis=1, keepdims=True)
    centres = 6 * cells + rng.normal(0, 0.4, cells.shape) * ~path[:, None]
    block = Structure(
        tuple(Residue("A", "ALA", i) for i in range(count)),
        ("ALA",) * count,
        *(np.arange(count).repeat(2), np.tile(["CA", "CB"], count), np.full(2 * count, "C")),
        np.stack([centres - arms, centres + arms], 1).reshape(1, -1, 3),
    )
    springs, site = Springs.of(block), (cells[:, 0] < 2) & (cells[:, 1] < 2) & (cells[:, 2] == 2)
    stiff = springs._replace(k=springs.k * 1000 ** path[springs.owner[springs.pairs]].all(axis=1))
    table = pd.DataFrame({"packing": packing(block), "distance": distance(block, site), "on": path})
    plain, planted = (
        scored(table.assign(strain=network_strain(own, own.shape(site)))[~site], None)
        .query("distance > 25")
        .reset_index()
        for own in (springs, stiff)
    )
    end = planted.distance[planted.on].idxmax()
    ranks = planted[["strain", "excess", "score", "baseline"]].rank(ascending=False).loc[end]
    assert planted.on[0] and planted.distance[end] > 30
    assert max(ranks.strain, ranks.excess) <= 3 and ranks.score < ranks.baseline / 2
    assert planted.excess[planted.on].min() > 2 * plain.excess[plain.on].max()
