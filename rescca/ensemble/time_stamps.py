"""What time stamps say of a file's frames: where a new run starts, and their order."""

from itertools import pairwise

import numpy as np

from rescca.support import LIMITS, Array

# Shuffled frames rise for two at a time. Stretches of this mean length are runs.
SHORTEST_RUNS = 4

# Time jumps where it advances by more than this many usual steps.
GAP = 2.5


def run_lengths(times: Array) -> list[int]:
    """The frames of each run in one file. A run starts wherever the clock goes back.

    Stretches with gaps, in which no stamp comes twice, are one run that was sorted by a label.
    """
    bounds = np.r_[0, np.flatnonzero(np.diff(times) < 0) + 1, len(times)]
    runs = 1 < len(bounds) - 1 <= min(len(times) / SHORTEST_RUNS, LIMITS["replicas"][0])
    stretches = (times[start:stop] for start, stop in pairwise(bounds))
    if runs and (len(np.unique(times)) < len(times) or not any(map(_has_gap, stretches))):
        return np.diff(bounds).tolist()
    return [len(times)]


def is_shuffled(times: Array) -> bool:
    """Whether one run's frames are out of order, and its stamps can put most of them back."""
    return bool((np.diff(times) < 0).any() and len(np.unique(times)) > len(times) / 2)


def _has_gap(times: Array) -> bool:
    """Whether any of some rising stamps comes long after the one before."""
    steps = np.diff(times)
    return bool(len(steps) and steps.max() > GAP * np.median(steps))


def read_clocks(stamps: list[Array]) -> tuple[tuple[int, ...], Array | None]:
    """`Dihedrals.replicas` and `Dihedrals.times`, from the time stamps of each file."""
    lengths = [length for own in stamps for length in run_lengths(own)]
    times, bounds = np.concatenate(stamps), np.cumsum([0, *lengths])
    shuffled = any(map(is_shuffled, np.split(times, bounds[1:-1])))
    return tuple(lengths), times if shuffled else None
