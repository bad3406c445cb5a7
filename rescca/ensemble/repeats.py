"""Frames that several replicas share, as a run does with its own first part or a fitted copy."""

import numpy as np

from rescca.ensemble.dihedrals import Dihedrals
from rescca.ensemble.frames import replica_of
from rescca.support import Array, Concern, counted, listing
from rescca.variables import as_degrees

# Frames are told apart by this many variables, and are twins if none differs by more degrees.
PROBES, TOLERANCE = 12, 3.0

# Twins count only in evenly spaced rows of this many, which chance does not give.
FEWEST = 6


def _twins(dihedrals: Dihedrals, frames: Array, replica: Array) -> Array:
    """Shape (pairs, 2): indices into `frames` of near twins in different replicas."""
    from scipy.spatial import KDTree

    factor = np.concatenate([as_degrees(dihedrals.variables(label)) for label in dihedrals.spans])
    columns = np.unique(np.linspace(0, len(factor) - 1, PROBES).astype(int)).tolist()
    points = np.hstack([dihedrals.degrees[:, c : c + 1][frames] * factor[c] for c in columns])
    points = points.astype(float) % 360 % 360  # the first gives 360 for a tiny negative value
    points = points[:, np.ptp(points, axis=0) > 0]
    # Where a replica itself repeats a conformation exactly, meeting it in another says nothing.
    _, own, counts = np.unique(
        points @ np.sqrt(np.arange(2, 2 + points.shape[1])) + 1e4 * replica,
        return_inverse=True,
        return_counts=True,
    )
    if len(kept := np.flatnonzero(counts[own] <= 2)) < FEWEST or not points.size:
        return np.empty((0, 2), int)
    tree = KDTree(points[kept], boxsize=360, balanced_tree=False)
    near = tree.query(tree.data, 4, p=np.inf, distance_upper_bound=TOLERANCE)[1]
    pairs = np.column_stack([np.repeat(kept, 4), np.append(kept, -1)[near.ravel()]])
    return pairs[(pairs[:, 1] >= 0) & (replica[pairs[:, 0]] != replica[pairs[:, 1]])]


def _in_step(ours: Array, theirs: Array) -> Array:
    """Which twins lie in a row of `FEWEST` that advances evenly in both replicas."""
    steps = np.column_stack([np.diff(ours), np.diff(theirs)])
    row = np.cumsum(np.append(True, np.diff(steps, axis=0).any(axis=1)))[: len(steps)]
    long = (np.bincount(row)[row] >= FEWEST - 1) & (steps > 0).all(axis=1)
    return np.append(long, False) | np.append(False, long)


def use_once(dihedrals: Dihedrals) -> Dihedrals:
    """With no weight on the shorter replica's copy of each shared frame, and a warning."""
    bounds, frames = dihedrals.replica_bounds, np.flatnonzero(dihedrals.probabilities)
    if len(bounds) < 3:
        return dihedrals
    replica = replica_of(bounds, frames)
    rank = np.argsort(np.argsort(-np.diff(bounds), kind="stable"))
    twins = _twins(dihedrals, frames, replica)
    twins = twins[rank[replica[twins[:, 0]]] > rank[replica[twins[:, 1]]]]
    order = np.lexsort(replica[twins].T)
    couples, starts = np.unique(replica[twins[order]] @ [1, len(bounds)], return_index=True)
    p, named = dihedrals.probabilities.copy(), []

    def name(number: int) -> str:
        files = dihedrals.origin_of(bounds[number])[0].files if dihedrals.origins else ()
        return f"replica {number + 1}" + (f" ({files[0].name})" if len(files) == 1 else "")

    for couple, found in zip(
        couples.tolist(), np.split(frames[twins[order]], starts[1:]), strict=False
    ):
        found = found[np.unique(found[:, 0], return_index=True)[1]]
        copies, (original, copy) = found[_in_step(*found.T), 0], divmod(couple, len(bounds))
        if len(copies):
            first, last = copies[[0, -1]] - bounds[copy]
            if dihedrals.origins:
                first, last = (dihedrals.origin_of(frame)[1] for frame in copies[[0, -1]])
            # A stretch with a few twins lost to rounding is one copy all the same.
            dense = len(copies) > 0.6 * (copies[-1] - copies[0])
            copies = np.arange(copies[0], copies[-1] + 1) if dense else copies
            p[copies] = 0
            named.append(
                f"{counted(len(copies), 'frame')} of {name(copy)}, {first} to {last}, are also "
                f"in {name(original)}"
            )
    note = Concern.SHARED.note(f"{listing(named, 3)}. Each is used once.")
    return dihedrals.reweighted(p, note) if named else dihedrals
