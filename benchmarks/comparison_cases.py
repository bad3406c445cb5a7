"""Pairs of ensembles with planted differences, or with none."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter

from benchmarks.synthetic import angle_count, hopping, in_wells, table
from rescca import Dihedrals

SHIFTED, LOST, CARRIER = 4, (6, 7), 10


class Process:
    """Residues that hop between wells, with dwell times log-uniform from 1 to `slowest` frames.

    In the first half, every second residue's chi1 copies that of the one before it at times.
    """

    def __init__(
        self, residues: int, slowest: float, rng: np.random.Generator, evenness=4.0, most_angles=4
    ):
        self.dwells = slowest ** rng.random(residues)
        self.populations = [
            rng.dirichlet([evenness] * 3, min(angle_count(rng), most_angles)) for _ in self.dwells
        ]
        self.copies = {i: rng.uniform(0.3, 0.8) for i in range(1, residues // 2, 2)}

    def _replica(self, frames: int, rng: np.random.Generator) -> list[NDArray]:
        wells = [
            np.stack([hopping(frames, dwell, rng, shares) for shares in populations], axis=1)
            for dwell, populations in zip(self.dwells, self.populations, strict=True)
        ]
        for child, share in self.copies.items():
            follows = hopping(frames, self.dwells[child], rng, [share, 1 - share, 0]) == 0
            wells[child][follows, 0] = wells[child - 1][follows, 0]
        return [in_wells(own, rng) for own in wells]

    def run(self, lengths: Sequence[int], rng: np.random.Generator, stride: int = 1) -> Dihedrals:
        """Replicas of the given lengths, keeping one frame in `stride`."""
        replicas = [self._replica(frames * stride, rng) for frames in lengths]
        residues = zip(*replicas, strict=True)
        return table([np.concatenate([r[::stride] for r in parts]) for parts in residues], lengths)


def planted(
    rng: np.random.Generator, residues: int = 20, slowest: float = 20
) -> tuple[Dihedrals, Dihedrals, NDArray]:
    """States of 6,000 and 2,000 frames, and an observable of the first.

    Residue `SHIFTED` changes its populations, the pair `LOST` loses its coupling but keeps its
    populations, and the chi1 of `CARRIER` explains about half of the observable.
    """
    process = Process(residues, slowest, rng)
    process.copies.pop(SHIFTED + 1)
    process.copies[LOST[1]] = 0.7
    process.populations[LOST[1]][0] = process.populations[LOST[0]][0]
    process.populations[SHIFTED][0] = 0.6, 0.3, 0.1
    first = process.run([6000], rng)
    del process.copies[LOST[1]]
    process.populations[SHIFTED][0] = 0.2, 0.3, 0.5
    signal = np.sin(np.radians(first.degrees[:, list(first.spans.values())[CARRIER].start]))
    return first, process.run([2000], rng), signal + rng.normal(0, signal.std(), len(signal))


def slow_series(frames: int, time: float, rng: np.random.Generator) -> NDArray:
    """A stationary Gaussian series of variance 1, with this correlation time in frames."""
    memory = np.exp(-1 / time)
    noise = rng.normal(0, np.sqrt(1 - memory**2), frames)
    noise[0] = rng.normal()
    return lfilter([1], [1, -memory], noise)
