"""Ensembles with a planted truth, for benchmarks and tests."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rescca import Dihedrals

WELLS = np.array([-60.0, 60.0, 180.0])
JITTER = 12.0
NAMES = {1: "SER", 2: "LEU", 3: "MET", 4: "LYS"}


def table(residues: Sequence[NDArray], replicas: Sequence[int] = ()) -> Dihedrals:
    """Residues numbered from 1, each an array of shape (n,) or (n, p) in degrees."""
    blocks = [np.reshape(degrees, (len(degrees), -1)) for degrees in residues]
    columns = tuple(
        f"A:{NAMES[block.shape[1]]}:{number}:chi{angle + 1}"
        for number, block in enumerate(blocks, start=1)
        for angle in range(block.shape[1])
    )
    degrees = np.asfortranarray((np.hstack(blocks) + 180) % 360 - 180)
    return Dihedrals(degrees, columns, tuple(replicas))


def in_wells(wells: NDArray, rng: np.random.Generator) -> NDArray:
    """Angles in degrees for well indices 0, 1 and 2."""
    return WELLS[wells] + rng.normal(0, JITTER, wells.shape)


def hopping(frames: int, dwell: float, rng: np.random.Generator, populations=None) -> NDArray:
    """Well indices that are drawn afresh once in `dwell` frames on average."""
    populations = rng.dirichlet([4, 4, 4]) if populations is None else populations
    redrawn = rng.random(frames) < 1 / dwell
    return rng.choice(3, frames + 1, p=populations)[np.cumsum(redrawn)]


def copying(parent: NDArray, share: float, rng: np.random.Generator, dwell: float = 1) -> NDArray:
    """Wells that equal the parent's for `share` of the time, and are otherwise independent."""
    follows = hopping(len(parent), dwell, rng, [share, 1 - share, 0]) == 0
    return np.where(follows, parent, hopping(len(parent), dwell, rng))


def angle_count(rng: np.random.Generator) -> int:
    """One to four, in about the proportions of a protein."""
    return int(rng.choice([1, 2, 3, 4], p=[0.25, 0.5, 0.13, 0.12]))


def independent_residue(lengths: Sequence[int], dwell: float, rng: np.random.Generator) -> NDArray:
    """Shape (Σ lengths, p): one residue in replicas of the given lengths."""
    wells = [
        np.concatenate([hopping(frames, dwell, rng, populations) for frames in lengths])
        for populations in rng.dirichlet([4, 4, 4], angle_count(rng))
    ]
    return in_wells(np.stack(wells, axis=1), rng)


def independent(
    residues: int, frames: int, rng: np.random.Generator, replicas: int = 1, slowest: float = 300
) -> Dihedrals:
    """Uncoupled residues, with dwell times log-uniform from 1 to `slowest` frames."""
    lengths = [frames // replicas] * replicas
    dwells = slowest ** rng.random(residues)
    return table([independent_residue(lengths, dwell, rng) for dwell in dwells], lengths)


def planted_tree(
    frames: int, rng: np.random.Generator, residues: int = 60
) -> tuple[Dihedrals, set[frozenset[str]]]:
    """Independent frames in which each chi1 copies that of one of the three residues before it.

    Returns the ensemble and the tree's edges, as pairs of labels.
    """
    wells: list[NDArray] = []
    parents = {}
    for index in range(residues):
        own = np.stack([hopping(frames, 1, rng) for _ in range(angle_count(rng))], axis=1)
        if index:
            parents[index] = int(rng.integers(max(0, index - 3), index))
            follows = rng.random(frames) < rng.uniform(0.15, 0.9)
            own[follows, 0] = wells[parents[index]][follows, 0]
        wells.append(own)
    dihedrals = table([in_wells(own, rng) for own in wells])
    labels = list(dihedrals.spans)
    return dihedrals, {frozenset((labels[a], labels[b])) for a, b in parents.items()}


def relaxing(residues: int, frames: int, time: float, rng: np.random.Generator) -> Dihedrals:
    """Independent residues that start in one well, and forget it with the given time constant."""
    memory = np.exp(-np.arange(frames) / time)
    angles = []
    for dwell in 30 ** rng.random(residues):
        visit = np.cumsum(rng.random(frames) < 1 / dwell)
        held = rng.random(frames + 1)[visit] < memory
        angles.append(in_wells(np.where(held, rng.integers(3), hopping(frames, dwell, rng)), rng))
    return table(angles)


def stuck(residues: int, frames: int, rng: np.random.Generator) -> Dihedrals:
    """Four replicas. The first two residues never move, and differ between the replicas."""
    lengths = [frames // 4] * 4
    frozen = [in_wells(np.repeat([0, 1, 0, 2], lengths), rng) for _ in range(2)]
    others = [independent_residue(lengths, 30 ** rng.random(), rng) for _ in range(residues - 2)]
    return table(frozen + others, lengths)


def slow_chain(frames: int, dwell: float, rng: np.random.Generator) -> Dihedrals:
    """Time-correlated residues 1 → 2 → 3, and an independent fourth, with fixed populations."""
    first, second, third, free = (hopping(frames, dwell, rng, [0.5, 0.3, 0.2]) for _ in range(4))
    second = np.where(hopping(frames, dwell, rng, [0.7, 0.3, 0]) == 0, first, second)
    third = np.where(hopping(frames, dwell, rng, [0.4, 0.6, 0]) == 0, second, third)
    return table([in_wells(wells, rng) for wells in (first, second, third, free)])


def spread(frames: int, rng: np.random.Generator) -> Dihedrals:
    """Twenty residues, of which 2 to 9 each follow residue 1 too faintly to be found alone."""
    wells = [hopping(frames, 1, rng, [0.5, 0.5, 0]) for _ in range(20)]
    wells[1:9] = [np.where(rng.random(frames) < 0.06, wells[0], own) for own in wells[1:9]]
    return table([in_wells(own, rng) for own in wells])


def rotamer_tree(
    frames: int, rng: np.random.Generator, residues: int = 40, dwell: float = 1
) -> tuple[Dihedrals, set[frozenset[str]]]:
    """A tree in which each chi1 follows a random function of its parent's whole rotamer."""
    wells: list[NDArray] = []
    parents = {}
    for index in range(residues):
        own = np.stack([hopping(frames, dwell, rng) for _ in range(angle_count(rng))], axis=1)
        if index:
            parents[index] = int(rng.integers(max(0, index - 3), index))
            above = wells[parents[index]]
            preferred = rng.permutation(np.arange(3 ** above.shape[1]) % 3)
            share = rng.uniform(0.5, 0.9)
            follows = hopping(frames, dwell, rng, [share, 1 - share, 0]) == 0
            own[follows, 0] = preferred[above[follows] @ 3 ** np.arange(above.shape[1])]
        wells.append(own)
    dihedrals = table([in_wells(own, rng) for own in wells])
    labels = list(dihedrals.spans)
    return dihedrals, {frozenset((labels[a], labels[b])) for a, b in parents.items()}


def potts_chains(
    frames: int, rng: np.random.Generator, rate: float = 0.5, chains: int = 3, length: int = 4
) -> tuple[Dihedrals, set[frozenset[str]]]:
    """Chains whose neighbours gain 1.5 to 2.5 kT by sharing a well, beside four free residues.

    Each residue is redrawn `rate` times a frame on average, given its neighbours at that moment.
    """
    wells, coupling = rng.integers(3, size=(chains, length + 2)), rng.uniform(1.5, 2.5, (chains, 1))
    wells[:, [0, -1]], rows, history = -1, np.arange(chains), []
    for count in rng.poisson(rate * length, frames + 1000):
        for place in rng.integers(1, length + 1, (count, chains)):
            shared = sum(wells[rows, place + side, None] == np.arange(3) for side in (-1, 1))
            wells[rows, place] = (coupling * shared + rng.gumbel(size=shared.shape)).argmax(axis=1)
        history.append(wells[:, 1:-1].flatten())
    series = [*np.transpose(history[1000:]), *(hopping(frames, 10, rng) for _ in range(4))]
    dihedrals = table([in_wells(own, rng) for own in series])
    labels = list(dihedrals.spans)
    linked = (i for i in range(chains * length) if (i + 1) % length)
    return dihedrals, {frozenset(labels[i : i + 2]) for i in linked}


def from_one_start(
    dwells: NDArray, replicas: int, frames: int, rng: np.random.Generator, populations=None
) -> Dihedrals:
    """Independent residues, whose angles have the (residues, p) `dwells`, all from one frame.

    `populations` gives those of some residues' chi1, by index. All others are even.
    """
    residues = []
    for index, own in enumerate(dwells):
        angles = []
        for angle, dwell in enumerate(own):
            shares = None if angle else (populations or {}).get(index)
            visit = np.cumsum(rng.random((replicas, frames)) < 1 / dwell, axis=1)
            wells = rng.choice(3, (replicas, frames + 1), p=shares)
            wells[:, 0] = wells[0, 0]
            angles.append(np.take_along_axis(wells, visit, axis=1).ravel())
        residues.append(in_wells(np.stack(angles, axis=1), rng))
    return table(residues, [frames] * replicas)


def concerted(
    members: int, residues: int, frames: int, share: float, rng: np.random.Generator
) -> Dihedrals:
    """The first `members` follow one hidden switch for a `share` of the time. The rest are free."""
    switch = hopping(frames, 10, rng)
    wells = [copying(switch, share, rng, 10) for _ in range(members)]
    wells += [hopping(frames, 10, rng) for _ in range(residues - members)]
    return table([in_wells(own, rng) for own in wells])


def between_replicas(replicas: int, frames: int, rng: np.random.Generator) -> Dihedrals:
    """Residues 1 and 2 share one well throughout each replica. Six others hop by themselves."""
    frozen = np.repeat(rng.integers(3, size=replicas), frames)
    others = (hopping(len(frozen), 1, rng) for _ in range(6))
    return table([in_wells(own, rng) for own in (frozen, frozen, *others)], [frames] * replicas)
