"""Molecules that move freely, and identical chains that trade places."""

import mdtraj
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import rescca
from benchmarks import motions
from tests.molecules import TRP_CAGE

POSITIONS = {"angles": "none", "positions": "ca"}


def copies(xyz):
    """Trp-cages in chains A, B and so on, from a (frames, atoms, 3) array in Å for each."""
    cage = motions.protein(TRP_CAGE / "trp-cage.pdb")
    topology = cage.topology
    for _ in xyz[1:]:
        topology = topology.join(cage.topology)
    for chain, name in zip(topology.chains, "ABC", strict=False):
        chain.chain_id = name
    return mdtraj.Trajectory(np.concatenate(xyz, axis=1) / 10, topology)


@pytest.fixture
def ring():
    """Three jittering copies about an axis."""
    rng, home = np.random.default_rng(0), motions.protein(TRP_CAGE / "trp-cage.pdb").xyz[0] * 10
    home += np.array([12, 0, 0]) - home.mean(axis=0)
    turns = Rotation.from_euler("z", [[0], [120], [240]], degrees=True).as_matrix()
    return [home @ turn + rng.normal(0, 0.05, (300, *home.shape)) for turn in turns]


def traded(ring, frames):
    ring[1][frames], ring[2][frames] = ring[2][frames], ring[1][frames]
    return copies(ring)


def test_a_ring_in_order_couples_nothing(ring):
    assert rescca.analyze(rescca.load(copies(ring), **POSITIONS)).pairs.dependence_q.min() > 0.05


@pytest.mark.parametrize("frames", [[7], list(range(1, 300, 2))], ids=["once", "half"])
def test_chains_that_trade_places_are_named(ring, frames):
    with pytest.raises(rescca.InputError, match="identical chains B, C trade places"):
        rescca.load(traded(ring, frames), **POSITIONS)


def test_they_are_named_with_angles_alone_and_one_chain_can_be_analysed(ring):
    run = traded(ring, np.flatnonzero(np.random.default_rng(1).random(300) < 0.5))
    with pytest.raises(rescca.InputError, match="identical chains B, C trade places"):
        rescca.analyze(rescca.load(run))
    one = rescca.load(run, select={"chains": ["B"]}, **POSITIONS)
    assert one.degrees.std(axis=0).max() < 0.1


def test_molecules_that_move_freely_are_named_and_each_can_be_analysed(ring):
    rng = np.random.default_rng(2)
    turns = Rotation.random(300, rng).as_matrix()
    run = copies([ring[0], ring[1] @ turns + rng.normal(30, 15, (300, 1, 3))])
    with pytest.raises(rescca.InputError, match=r"\(A:1-20\), \(B:1-20\) move freely"):
        rescca.load(run, **POSITIONS)
    for chain in "AB":
        one = rescca.load(run, select={"chains": [chain]}, **POSITIONS)
        assert one.degrees.std(axis=0).max() < 0.1
    assert len(rescca.analyze(rescca.load(run), shifts=0).direct) == 34


def test_too_few_positions_for_a_fit_are_refused():
    run = motions.jitter(TRP_CAGE / "trp-cage.pdb", 4, 50, np.random.default_rng(3))
    with pytest.raises(rescca.InputError, match="mostly fixed by their superposition"):
        rescca.load(run, **POSITIONS)
