"""What ties an ensemble's frames to their coordinates, which it does not hold."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from rescca.ensemble.frames import GOLDEN, kish_size
from rescca.protein import Structure, superpose
from rescca.support import Array, InputError
from rescca.variables import alpha_carbons

# An ensemble keeps up to so many snapshots. Distances are the median over a few, drawn by weight.
SNAPSHOTS, TYPICAL = 200, 25

# Takes a structure and rising frames. Gives its atoms, in Å, a few (frames, atoms, 3) at a time.
Reading = Callable[[Structure, Array], Iterator[Array]]


def _by_weight(weights: Array, count: int) -> Array:
    """Up to `count` indices, evenly spread, each with a chance in proportion to its weight."""
    held, steps = np.flatnonzero(weights), np.arange(count)
    if len(held) <= count and np.allclose(weights[held] / weights.max(), 1):
        return held
    shares = (steps + steps * GOLDEN % 1) / count
    return np.cumsum(weights).searchsorted(shares * weights.sum(), "right")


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

    def drawn(self, structure: Structure, p: Array, count: int, anew: bool) -> Array:
        """Shape (up to `count`, atoms, 3): conformations drawn by the frames' probabilities `p`.

        They are read again if `anew`, or if the snapshots hold too little of the weight. Where that
        fails and they hold none, the closest in time stands in.
        """
        weights = np.bincount(self.frames, p, self.snapshots.max() + 1)[self.snapshots]
        if anew or weights.sum() * kish_size(p) < min(count, kish_size(p)) / 5:
            with suppress(*[] if anew else [InputError]):
                return self.read_again(structure, _by_weight(p, count))
        if not weights.any():
            weights[np.abs(self.snapshots - self.frames[p.argmax()]).argmin()] = 1
        return structure.xyz[_by_weight(weights, count)]

    def read_again(self, structure: Structure, rows: Array) -> Array:
        """Shape (rows, atoms, 3), superposed on the first snapshot."""
        rows, place = np.unique(rows, return_inverse=True)
        found, xyz = map(np.concatenate, zip(*self.stream(structure, rows), strict=True))
        xyz, carbons = xyz[found.argsort()[place]], alpha_carbons(structure)
        return superpose(xyz[:, carbons], structure.xyz[0, carbons])(xyz)

    def stream(self, structure: Structure, rows: Array) -> Iterator[tuple[Array, Array]]:
        """A few of the `rows` at a time, with the `structure`'s atoms in them.

        The snapshots among them show whether the input is still what was loaded.
        """
        remedy = "Load the ensemble again."
        if self.read is None:
            raise InputError(
                None, "this copy of the ensemble holds the coordinates of few frames", remedy
            )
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
