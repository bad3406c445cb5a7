"""The frames that count, in an order that does not depend on how the replicas were listed."""

from dataclasses import dataclass

import numpy as np

from rescca.arrays import Array
from rescca.ensemble.blocks import between
from rescca.ensemble.dihedrals import Dihedrals
from rescca.ensemble.excerpts import Run, excerpt
from rescca.ensemble.time_stamps import is_shuffled
from rescca.ensemble.variables import VARIABLES

# Frames whose weights are so small that together they hold less than this are left out.
NEGLIGIBLE = 1e-6


@dataclass(frozen=True, eq=False)
class Arranged:
    """An ensemble as every analysis sees it.

    Attributes
    ----------
    dihedrals, probabilities
        The frames that have weight, and their weights, which sum to 1.
    frames, replicas
        The number, in the ensemble as it was given, of each frame and of each replica.
    """

    dihedrals: Dihedrals
    probabilities: Array
    frames: Array
    replicas: tuple[int, ...]


def arrange(dihedrals: Dihedrals, probabilities: Array, *series: Array) -> Arranged:
    """Drop frames without weight, order the rest by time, and sort the replicas by content.

    The key is the length, then Σ sin 2x over 16 frames, which the order of the columns, a flipped
    end group and rounding hardly move. Positions count by their squares, which no turn moves.
    The weights and any other (n,) `series` settle ties.
    """
    counts = probabilities > NEGLIGIBLE / len(probabilities)
    runs: dict[int, Run] = {}
    for number, replica in enumerate(between(dihedrals.replica_bounds)):
        if len(kept := replica.start + np.flatnonzero(counts[replica.start : replica.stop])):
            whole = range(kept[0], kept[-1] + 1)
            runs[number] = whole if len(whole) == len(kept) else kept
            if (times := dihedrals.times_of(kept)) is not None and is_shuffled(times):
                runs[number] = kept[np.argsort(times, kind="stable")]

    turning = np.array([VARIABLES[c.rpartition(":")[2]].period > 0 for c in dihedrals.columns])

    def key(number: int) -> tuple[float, ...]:
        run = np.asarray(runs[number])
        frames = run[np.unique(np.linspace(0, len(run) - 1, 16).astype(int))]
        values = np.asarray(dihedrals.degrees[frames, :], float)
        content = np.sum(np.sin(np.radians(values[:, turning]) * 2) if turning.any() else values**2)
        return -len(run), content, *(own[run].sum() for own in (probabilities, *series))

    order = sorted(runs, key=key) if len(runs) > 1 else list(runs)
    frames = np.concatenate([np.asarray(runs[number]) for number in order])
    if np.array_equal(frames, np.arange(len(counts))):
        return Arranged(dihedrals, probabilities, frames, tuple(order))
    p = probabilities[frames]
    return Arranged(excerpt(dihedrals, [runs[n] for n in order]), p / p.sum(), frames, tuple(order))
