"""Distances between side chains."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from rescca.protein.chemistry import MAIN_CHAIN
from rescca.protein.structure import Structure
from rescca.support import Array

_BLOCK = 32


def side_chain_distances(structure: Structure | None, labels: Sequence[str]) -> Array:
    """Shape (R, R): Å between the closest side-chain heavy atoms, CA included.

    The value is the median over the snapshots. It is NaN for a label without such atoms, and
    without a structure.
    """
    distances = np.full((len(labels), len(labels)), np.nan)
    if structure is None:
        return distances
    position = {label: i for i, label in enumerate(structure.labels)}
    side = np.flatnonzero(~np.isin(structure.atom_names, list(MAIN_CHAIN)))
    bounds = np.searchsorted(structure.atom_residue[side], np.arange(len(position) + 1))
    atoms = {
        row: side[bounds[i] : bounds[i + 1]]
        for row, label in enumerate(labels)
        if (i := position.get(label)) is not None and bounds[i] < bounds[i + 1]
    }
    if not atoms:
        return distances
    rows = np.array(list(atoms))
    starts = np.cumsum([0, *map(len, atoms.values())])
    snapshots = structure.xyz[:, np.concatenate(list(atoms.values()))].astype(float)
    for first in range(0, len(rows), _BLOCK):
        last = min(first + _BLOCK, len(rows))
        local = starts[first:] - starts[first]
        squared = []
        for xyz in snapshots[:, starts[first] :]:
            table = cdist(xyz[: local[last - first]], xyz, "sqeuclidean")
            nearest = [table[local[i] : local[i + 1]].min(axis=0) for i in range(last - first)]
            squared.append(np.minimum.reduceat(nearest, local[:-1], axis=1))
        block = np.median(np.sqrt(squared), axis=0)
        distances[np.ix_(rows[first:last], rows[first:])] = block
        distances[np.ix_(rows[first:], rows[first:last])] = block.T
    return distances
