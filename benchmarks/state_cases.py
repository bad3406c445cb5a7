"""Ensembles with planted states, and with none. Each comes with its true state in every frame."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.signal import lfilter

from benchmarks.synthetic import copying, hopping, in_wells, independent_residue, table
from rescca import Dihedrals

Case = tuple[Dihedrals, NDArray]


def agreement(found: NDArray, truth: NDArray) -> float:
    """The share of frames in the right state, under the best one-to-one match of their numbers."""
    joint = np.zeros((np.max(found) + 1, np.max(truth) + 1))
    np.add.at(joint, (found, truth), 1)
    return joint[linear_sum_assignment(joint, maximize=True)].sum() / len(truth)


def bystanders(frames: int, rng: np.random.Generator, slow: int, fast: int) -> list[NDArray]:
    """Lone residues: `slow` ones that are redrawn 5 to 20 times in the run, and `fast` ones."""
    dwells = [*(frames / rng.uniform(5, 20, slow)), *30 ** rng.random(fast)]
    return [independent_residue([frames], dwell, rng) for dwell in dwells]


def hidden_states(
    count: int,
    rng: np.random.Generator,
    frames: int = 10_000,
    dwell: float = 100,
    flicker: float = 1,
    others: tuple[int, int] = (6, 26),
) -> Case:
    """Eight residues follow `count` hidden states for 55% of the time, beside `bystanders`.

    Any two states differ in the wells of at least five. The state is redrawn once in `dwell`
    frames, and whether a residue follows it once in `flicker`.
    """
    while True:
        wells = rng.integers(3, size=(count, 8))
        if (wells != wells[:, None]).sum(axis=2)[np.triu_indices(count, 1)].min() >= 5:
            break
    visit = np.cumsum(rng.random(frames) < 1 / dwell)
    truth = rng.choice(count, frames + 1, p=rng.dirichlet([10] * count))[visit]
    members = [in_wells(copying(own[truth], 0.55, rng, flicker), rng) for own in wells.T]
    return table(members + bystanders(frames, rng, *others)), truth


def uncoupled(rng: np.random.Generator, frames: int = 10_000) -> Case:
    """Forty lone residues, of which six are slow."""
    return table(bystanders(frames, rng, 6, 34)), np.zeros(frames, int)


def lone_jumps(rng: np.random.Generator, frames: int = 10_000, others: int = 20) -> Case:
    """Ten residues that each jump once or twice, at times of their own, beside faster ones."""
    times = (rng.integers(frames, size=(1 + index % 2, 1)) for index in range(10))
    slow = [in_wells((np.arange(frames) >= own).sum(axis=0) % 2, rng) for own in times]
    return table(slow + bystanders(frames, rng, 0, others)), np.zeros(frames, int)


def gaussian(
    rng: np.random.Generator, frames: int = 10_000, time: float = 20, others: int = 12
) -> Case:
    """Eight angles swing by 25° with one Gaussian motion of this correlation `time`."""
    memory = np.exp(-1 / time)
    swing = lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=2 * frames))[frames:]
    members = [180 + 25 * swing + rng.normal(0, 10, frames) for _ in range(8)]
    return table(members + bystanders(frames, rng, 0, others)), np.zeros(frames, int)


def rare_switch(
    jumps: int,
    rng: np.random.Generator,
    frames: int = 10_000,
    others: tuple[int, int] = (6, 20),
) -> Case:
    """Four residues switch `jumps` times, each within 0.2% of the run of the others."""
    times = (np.arange(jumps) + rng.uniform(0.2, 0.8, jumps))[:, None] * frames / jumps
    delays = [0, *rng.uniform(-0.001, 0.001, (3, jumps, 1)) * frames]
    sides = [(np.arange(frames) >= times + delay).sum(axis=0) % 2 for delay in delays]
    return table([in_wells(own, rng) for own in sides] + bystanders(frames, rng, *others)), sides[0]


def in_sequence(
    delays: Sequence[int], rng: np.random.Generator, frames: int = 10_000, others: int = 10
) -> Case:
    """Residues follow a switch, each by its delay in frames, for 70 to 95% of the time."""
    truth = hopping(frames, 100, rng, [0.5, 0, 0.5]) // 2
    late = (np.append(np.full(delay, truth[0]), truth)[:frames] for delay in delays)
    members = [in_wells(copying(own, rng.uniform(0.7, 0.95), rng), rng) for own in late]
    return table(members + bystanders(frames, rng, 0, others)), truth
