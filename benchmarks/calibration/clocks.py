"""Everyday ensembles in which all residues share a clock, although none is coupled by it.

Each takes a `run` of some length, so the same disturbance suits simulated and real frames.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from benchmarks.comparison_cases import slow_series
from rescca import Dihedrals

Case = tuple[Dihedrals, NDArray | None]


def frames_of(run: Dihedrals, rows: NDArray) -> Dihedrals:
    """These frames in this order, as one run that says nothing of where they came from."""
    degrees, observed = run.degrees[rows], {key: x[rows] for key, x in run.observables.items()}
    return replace(run, degrees=degrees, replicas=(), origins=(), observables=observed)


def coldest(frames: int, walkers: int, every: int, rng: np.random.Generator) -> NDArray:
    """The walker at the lowest temperature, when a quarter of neighbours' exchanges succeed."""
    ladder, found = np.arange(walkers), []
    for attempt in range(-(-frames // every)):
        low = np.arange(attempt % 2, walkers - 1, 2)
        low = low[rng.random(len(low)) < 0.25]
        ladder[low], ladder[low + 1] = ladder[low + 1], ladder[low]
        found.append(ladder[0])
    return np.repeat(found, every)[:frames]


def exchange(run: Dihedrals, rng: np.random.Generator, every: int = 1, walkers: int = 8) -> Case:
    """One temperature of replica exchange. Each walker is an eighth of the run."""
    frames = run.n_frames // walkers
    return frames_of(run, coldest(frames, walkers, every, rng) * frames + np.arange(frames)), None


def joined(run: Dihedrals, rng: np.random.Generator, runs: int = 20) -> Case:
    """Short stretches, which lay far apart, end to end."""
    stretches = np.arange(run.n_frames // runs * runs).reshape(runs, -1)
    return frames_of(run, rng.permutation(stretches)[:, : run.n_frames // runs // 8].ravel()), None


def rejections(run: Dihedrals, rng: np.random.Generator, accepted: float = 0.3) -> Case:
    """A Monte Carlo chain that repeats its frame after each rejected move."""
    return frames_of(run, np.cumsum(rng.random(run.n_frames // 8) < accepted)), None


def _mask(run: Dihedrals, rng: np.random.Generator) -> NDArray:
    return slow_series(run.n_frames, 50, rng) > 1.15


def zero_weights(run: Dihedrals, rng: np.random.Generator) -> Case:
    """Weights of 0 and 1, by a slow condition that has nothing to do with the residues."""
    return run, _mask(run, rng).astype(float)


def masked(run: Dihedrals, rng: np.random.Generator) -> Case:
    """The same through `Dihedrals.cut`."""
    return run.cut(_mask(run, rng)), None


def picked(run: Dihedrals, rng: np.random.Generator) -> Case:
    """The same by another program, which leaves no trace of the gaps."""
    return frames_of(run, np.flatnonzero(_mask(run, rng))), None


def plain(run: Dihedrals, rng: np.random.Generator) -> Case:
    """One continuous run, for comparison."""
    return frames_of(run, np.arange(run.n_frames // 8)), None


# Each keeps about an eighth of the frames of its run.
CLOCKS: dict[str, Callable[[Dihedrals, np.random.Generator], Case]] = {
    "one run": plain,
    "exchange at every frame": exchange,
    "exchange every 20 frames": lambda run, rng: exchange(run, rng, 20),
    "20 runs joined": joined,
    "4 runs joined": lambda run, rng: joined(run, rng, 4),
    "30% of moves accepted": rejections,
    "weights of 0": zero_weights,
    "cut(mask)": masked,
    "frames picked elsewhere": picked,
}
