"""What ties an ensemble's frames to their coordinates, which it does not hold."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from rescca.ensemble.frames import GOLDEN
from rescca.protein import Structure
from rescca.support import Array, InputError

# An ensemble keeps up to so many snapshots. Distances are the median over a few, drawn by weight.
SNAPSHOTS, TYPICAL = 200, 25

# Takes a structure and rising frames. Gives its atoms, in Å, a few (frames, atoms, 3) at a time.
Reading = Callable[[Structure, Array], Iterator[Array]]


@dataclass(frozen=True, eq=False)
class Footage:
    """The number, as it was loaded, of each of an ensemble's `frames` and `snapshots`."""

    frames: Array
    snapshots: Array
    read: Reading | None = None

    def __reduce__(self) -> tuple[type, tuple[Array, Array]]:
        """A copy for another process leaves behind the trajectory that is open in this one."""
        return Footage, (self.frames, self.snapshots)

    def view(self, rows: Array) -> "Footage":
        """For some of the frames."""
        return replace(self, frames=self.frames[rows])

    def weights(self, probabilities: Array) -> Array:
        """Shape (snapshots,), sum 1. If all were cut out, the closest in time stands in."""
        found = np.bincount(self.frames, probabilities, self.snapshots.max() + 1)[self.snapshots]
        if not found.any():
            found[np.abs(self.snapshots - self.frames[probabilities.argmax()]).argmin()] = 1
        return found / found.sum()

    def typical(self, probabilities: Array) -> Array:
        """Up to `TYPICAL` of the snapshots, each with a chance in proportion to its weight."""
        weights = self.weights(probabilities)
        if np.count_nonzero(weights) <= TYPICAL and np.ptp(weights[weights > 0]) < 1e-9:
            return np.flatnonzero(weights)
        steps = np.arange(TYPICAL)
        return np.cumsum(weights).searchsorted((steps + steps * GOLDEN % 1) / TYPICAL, "right")

    def stream(self, structure: Structure, rows: Array) -> Iterator[tuple[Array, Array]]:
        """A few of the `rows` at a time, with the `structure`'s atoms in them.

        The snapshots among them show whether the input is still what was loaded.
        """
        remedy = "Load the ensemble again."
        if self.read is None:
            raise InputError(None, "this copy of the ensemble has lost its coordinates", remedy)
        left = rows[np.argsort(self.frames[rows])]
        for xyz in self.read(structure, self.frames[left]):
            own, left = left[: len(xyz)], left[len(xyz) :]
            _, new, old = np.intersect1d(self.frames[own], self.snapshots, return_indices=True)
            spans = (np.linalg.norm(x - x[:, :1], axis=2) for x in (xyz[new], structure.xyz[old]))
            if np.abs(np.subtract(*spans)).max(initial=0) > 0.02:
                break
            yield own, xyz
        else:
            if not len(left):
                return
        raise InputError(None, "the coordinates have changed since they were loaded", remedy)
