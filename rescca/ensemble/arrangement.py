"""The frames that count, in an order that does not depend on how the replicas were listed."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from rescca.ensemble.dihedrals import Dihedrals, check_ensemble
from rescca.ensemble.frames import between
from rescca.ensemble.repeats import use_once
from rescca.ensemble.time_stamps import is_shuffled
from rescca.ensemble.weights import Probabilities, Weights, normalise
from rescca.support import Array
from rescca.variables import variable_of

# Frames whose weights are so small that together they hold less than this are left out.
NEGLIGIBLE = 1e-6


@dataclass(frozen=True, eq=False)
class Arranged:
    """An ensemble as every analysis sees it.

    Attributes
    ----------
    dihedrals
        The frames that have weight.
    frames, replicas
        The number, in the ensemble as it was given, of each frame and of each replica.
    """

    dihedrals: Dihedrals
    frames: Array
    replicas: tuple[int, ...]


def arrange(dihedrals: Dihedrals, *series: Array) -> Arranged:
    """Drop frames without weight, order the rest by time, and sort the replicas by content.

    The key is the length, then Σ sin 2x over 16 frames, which the order of the columns, a flipped
    end group and rounding hardly move. Positions count by their squares, which no turn moves.
    The weights and any other (n,) `series` settle ties.
    """
    probabilities, runs = dihedrals.probabilities, {}
    counts = probabilities > NEGLIGIBLE / len(probabilities)
    for number, replica in enumerate(between(dihedrals.replica_bounds)):
        if len(kept := replica.start + np.flatnonzero(counts[replica.start : replica.stop])):
            runs[number] = kept
            if (times := dihedrals.times_of(kept)) is not None and is_shuffled(times):
                runs[number] = kept[np.argsort(times, kind="stable")]

    turning = np.array([variable_of(c).period > 0 for c in dihedrals.columns])

    def key(number: int) -> tuple[float, ...]:
        run = runs[number]
        frames = run[np.unique(np.linspace(0, len(run) - 1, 16).astype(int))]
        values = np.asarray(dihedrals.values(frames), float)
        content = np.sum(np.sin(np.radians(values[:, turning]) * 2) if turning.any() else values**2)
        return -len(run), content, *(own[run].sum() for own in (probabilities, *series))

    order = sorted(runs, key=key) if len(runs) > 1 else list(runs)
    frames = np.concatenate([runs[number] for number in order])
    whole = np.array_equal(frames, np.arange(len(counts)))
    return Arranged(dihedrals if whole else dihedrals.view(frames), frames, tuple(order))


def weighted(
    dihedrals: Dihedrals, probabilities: ArrayLike | None = None, argument: str = "dihedrals"
) -> Dihedrals:
    """A public function's `argument` under these probabilities, or its own; and `use_once`."""
    check_ensemble(dihedrals, argument)
    own = dihedrals.weights or Weights(dihedrals.probabilities)
    given = own.probabilities if probabilities is None else probabilities
    p = normalise(given, dihedrals.n_frames, dihedrals.source)
    if isinstance(given, Probabilities) and given.weights:
        own = given.weights
    if not np.allclose(p, own.probabilities, rtol=1e-9, atol=0):
        own = Weights(p, {"scheme": "given" if np.ptp(p) else "uniform"})
    return use_once(replace(dihedrals, weights=own.changed(p)))
