"""Complexes in periodic boxes, against the distances of the unwrapped original."""

import pickle
from contextlib import suppress
from itertools import product

import mdtraj
import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.spatial.transform import Rotation

import rescca
from rescca.protein.distances import side_chain_distances
from tests.molecules import TRP_CAGE, Atom, changed, moved, ubiquitin, write_pdb

FRAMES = 24
BOXES = {
    "cube": np.eye(3) * 76,
    "dodecahedron": np.array([[1, 0, 0], [0, 1, 0], [0.5, 0.5, 0.5**0.5]]) * 80,
    "octahedron": np.array([[3, 0, 0], [1, 8**0.5, 0], [-1, 2**0.5, 6**0.5]]) * 26,
}
MEASURES = {"chains": {"distance": ["A:1-30", "B:1-10"]}, "ligand": {"distance": ["LIG", "A:1-30"]}}


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    """The topology of two chains and a ligand, and the centred coordinates of each."""
    rod = [
        Atom(f"C{i}", "LIG", 99, (1.3 * i, 0.7 * (i % 2), 0), "C", record="HETATM")
        for i in range(6)
    ]
    parts = [ubiquitin(1, 30), changed(moved(ubiquitin(1, 10), (40, 0, 0)), chain="B"), rod]
    path = write_pdb(tmp_path_factory.mktemp("images") / "a.pdb", [*parts[0], *parts[1], *rod])
    pieces = [np.array([atom.xyz for atom in part]) for part in parts]
    return mdtraj.load(path).topology, [piece - piece.mean(axis=0) for piece in pieces]


def docked(host, guest, rng):
    """The guest, turned at random and brought in from any side until it touches."""
    guest, direction = (
        Rotation.random(rng=rng).apply(guest),
        Rotation.random(rng=rng).apply([1, 0, 0]),
    )
    placed = (guest + step * direction for step in np.arange(40, 0, -0.5))
    return next(own for own in placed if cdist(own, host).min() < 3.6)


def nearest(host, guest, box):
    guest = guest + np.rint((host.mean(axis=0) - guest.mean(axis=0)) @ np.linalg.inv(box)) @ box
    images = (guest + shift for shift in np.array(list(product(range(-1, 2), repeat=3))) @ box)
    return min(images, key=lambda own: cdist(own, host).min())


def simulate(system, box, rng, tumbling=True, hopping=False, free=True):
    """Whole frames as [A, B, ligand], each molecule in the image that is closest to the chains."""
    a, b, rod = system[1]
    partner, frames, centre = docked(a, b, rng), [], rng.random(3) @ box
    pocket = docked(np.vstack([a, partner]), rod, rng)
    for frame in range(FRAMES):
        partner = docked(a, b, rng) if hopping else partner
        turn = Rotation.random(rng=rng) if tumbling else Rotation.identity()
        centre = rng.random(3) @ box if tumbling else centre
        pieces = [turn.apply(own) + centre for own in (a, partner, pocket)]
        chains = np.vstack(pieces[:2])
        leaves = free and frame > 5
        while leaves or cdist(pieces[2], chains).min() < 3:
            pieces[2], leaves = nearest(chains, rod + rng.random(3) @ box, box), False
        frames.append(pieces)
    return frames


def wrapped(piece, box, by):
    if by == "none":
        return piece
    return (
        piece - np.floor((piece if by == "atom" else piece.mean(axis=0)) @ np.linalg.inv(box)) @ box
    )


def as_run(system, frames, box, by, fitted):
    xyz = np.array([np.vstack([wrapped(own, box, by) for own in frame]) for frame in frames])
    run = mdtraj.Trajectory(xyz / 10, system[0])
    run.unitcell_vectors = np.tile(box / 10, (len(run), 1, 1))
    return run.superpose(run, 0, run.topology.select("chainid 0")) if fitted else run


def errors(run, frames):
    found = rescca.load(run, observables=MEASURES).observables
    true = [[cdist(a, own).min() for own in others] for a, *others in frames]
    return np.abs(np.column_stack([found["chains"], found["ligand"]]) - true).max()


@pytest.mark.parametrize("seed", range(6))
def test_a_wrapped_complex_has_its_true_distances_or_is_refused(system, seed):
    rng, box = np.random.default_rng(seed), list(BOXES.values())[seed % 3]
    tumbling, hopping, free = seed % 4 > 0, seed % 4 == 1, seed % 4 != 2
    frames = simulate(system, box, rng, tumbling, hopping, free)
    for by, fitted in product(("none", "molecule", "atom"), (False, True)):
        try:
            assert errors(as_run(system, frames, box, by, fitted), frames) < 0.01, (by, fitted)
        except rescca.InputError as error:
            # Only a fit of wrapped frames loses what the box knew.
            assert (fitted, by == "none") == (True, False), error
            assert "before any fitting" in error.remedy


def test_side_chain_distances_skip_the_frames_in_which_a_chain_is_astray(system):
    box = BOXES["cube"]
    frames = simulate(system, box, np.random.default_rng(1), free=False)
    astray = [[a, b + box[0] * (i % 3 > 0), rod] for i, (a, b, rod) in enumerate(frames)]
    whole, apart = (rescca.load(as_run(system, own, box, "none", True)) for own in (frames, astray))
    true, found = (side_chain_distances(own.typical, list(own.spans)) for own in (whole, apart))
    np.testing.assert_allclose(found, true, atol=0.05)
    with pytest.raises(rescca.InputError, match="another periodic image in frame 1"):
        rescca.load(as_run(system, astray, box, "none", True), positions="ca")


@pytest.mark.parametrize(("parts", "as_one"), [(25, False), (24, True), (60, False)])
def test_distances_do_not_come_from_the_start_that_runs_share(parts, as_one):
    run = mdtraj.load(TRP_CAGE / "trp-cage.xtc", top=TRP_CAGE / "trp-cage.pdb", stride=4)[:1200]
    plain = rescca.load(run)
    run.xyz[:: 1200 // parts] = run.xyz[0]
    runs = [run[rows] for rows in np.split(np.arange(1200), parts)]
    found = rescca.load(run if as_one else runs)
    true, first, sampled = (
        side_chain_distances(own.typical, list(plain.spans))
        for own in (plain, rescca.load(run[0]), found)
    )
    assert np.abs(sampled - true).mean() < np.abs(first - true).mean() / 2


@pytest.mark.parametrize("box", ["cube", "octahedron"])
def test_a_restrained_run_is_right_or_refused_until_it_is_imaged(system, box):
    (a, b, rod), rng, box = system[1], np.random.default_rng(3), BOXES[box] * 0.8
    a, b = (own + box.sum(axis=0) / 2 for own in (a, docked(a, b, rng)))
    chains, path = np.vstack([a, b]), [rod + box.sum(axis=0) / 2 + [20, 0, 0]]
    while len(path) < 60:
        step = path[-1] + rng.normal([0.5, 0, 0], 2)
        path += [step] * (cdist(nearest(chains, step, box), chains).min() > 3).item()
    true = [[a, b, nearest(chains, own, box)] for own in path]
    assert np.abs(np.array(path) - [own for *_, own in true]).max() > 40
    with suppress(rescca.InputError):
        written = as_run(system, [[a, b, own] for own in path], box, "none", False)
        assert errors(written, true) < 0.01
    for by in ("none", "molecule"):
        assert errors(as_run(system, true, box, by, False), true) < 0.01


def test_fitted_runs_that_were_joined_keep_their_places(system):
    box = BOXES["octahedron"]
    frames = simulate(system, box, np.random.default_rng(7))
    first, second = (as_run(system, own, box, "none", True) for own in (frames[:16], frames[16:]))
    assert errors(first + second, frames) < 0.01


def test_distances_follow_the_frames_that_are_kept_and_their_weights(system):
    (a, b, rod), rng = system[1], np.random.default_rng(0)
    places, late = [docked(a, b, rng) for _ in range(2)], np.arange(900) % 9 > 6
    xyz = np.array([np.vstack([a, places[int(own)], rod + 40]) for own in late])
    run = mdtraj.Trajectory((xyz + rng.normal(0, 0.02, xyz.shape)) / 10, system[0])
    whole, alone = rescca.load(run), rescca.load(run[late])
    usual, true, *found = (
        side_chain_distances(own.typical, list(whole.spans))
        for own in (whole, alone, whole.cut(late), whole.reweighted(0.01 + late))
    )
    assert np.abs(usual - true).max() > 10
    np.testing.assert_allclose(found, [true, true], atol=0.1)
    unseen = whole.cut(np.setdiff1d(np.flatnonzero(late), whole.footage.snapshots))
    np.testing.assert_allclose(
        side_chain_distances(unseen.typical, list(whole.spans)), true, atol=0.1
    )


def test_frames_are_read_again_whole_unless_they_have_changed(system):
    box = BOXES["dodecahedron"]
    frames = simulate(system, box, np.random.default_rng(2))
    run = as_run(system, frames, box, "atom", False)
    some = rescca.load([run[:9], run], frames={"stride": 2}).cut([1, 6, 7, 16])
    rows, xyz = map(
        np.concatenate, zip(*some.footage.stream(some.structure, np.arange(4)), strict=True)
    )
    true = [pdist(np.vstack(frames[i])) for i in np.array([2, 2, 4, 22])[rows]]
    np.testing.assert_allclose(list(map(pdist, xyz)), true, atol=0.01)
    assert pickle.loads(pickle.dumps(some)).n_frames == 4
    run.xyz[:, 5] += 0.03
    with pytest.raises(rescca.InputError, match="have changed"):
        list(some.footage.stream(some.structure, np.arange(4)))


@pytest.mark.parametrize("seed", range(3))
def test_a_slow_ligand_is_right_if_it_was_imaged_around_the_protein_before_the_fit(system, seed):
    (a, b, rod), rng, box = system[1], np.random.default_rng(seed), BOXES["cube"]
    b, path = docked(a, b, rng), rng.normal(0, 1, (60, 3)) + np.array([38, 0, 0])
    turns = Rotation.from_rotvec(rng.normal(0, 0.05, (60, 3)).cumsum(axis=0))
    middle = np.vstack([a, b]).mean(axis=0)
    a, b = a - middle, b - middle

    frames = [[a, b, rod + place] for place in turns.apply((path + 38) % 76 - 38)]
    assert errors(as_run(system, frames, box, "none", False), frames) < 0.01
    aside = [[a, b, rod + place] for place in turns.apply((path + [10, 0, 0] + 28) % 76 - 28)]
    with pytest.raises(rescca.InputError, match="another periodic image"):
        errors(as_run(system, aside, box, "none", False), aside)
