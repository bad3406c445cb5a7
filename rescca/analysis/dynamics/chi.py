"""The chi angles of a residue, a chunk of frames at a time."""

from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from rescca.arrays import Array
from rescca.ensemble.dihedrals import Dihedrals
from rescca.ensemble.protein.residue import ANGLE_NAMES

CHUNK = 65_536


def chi_count(dihedrals: Dihedrals, label: str) -> int:
    """How many chi angles of an amino acid the ensemble has, from chi1 on without a gap."""
    if label not in dihedrals.spans or not dihedrals.parents[label]:
        return 0
    return len(list(takewhile(dihedrals.angle_names(label).__contains__, ANGLE_NAMES[2:])))


def normalised(probabilities: Array | None, frames: int) -> Array:
    """Shape (frames,): weights that sum to 1, and are equal where none are given."""
    weights = np.ones(frames) if probabilities is None else np.asarray(probabilities, float)
    return weights / weights.sum()


def chi_chunks(
    dihedrals: Dihedrals, label: str, count: int, weights: Array
) -> Iterator[tuple[Array, Array]]:
    """The first `count` chi angles in degrees, of shape (count, frames), with their weights."""
    first = dihedrals.spans[label].start + dihedrals.angle_names(label).index("chi1")
    for start in range(0, dihedrals.n_frames, CHUNK):
        rows = slice(start, start + CHUNK)
        chi = dihedrals.degrees[rows, first : first + count]
        yield np.ascontiguousarray(chi.T, np.float32), weights[rows]
