"""The probability pᵢ = wᵢ² of each conformation, with how it came about."""

from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rescca.ensemble.frames import kish_size
from rescca.support import Array, InputError, counted

MIN_KISH_SIZE = 10
COLLAPSED = (
    "Use flatter weights. Boltzmann factors of total energies usually collapse like this: "
    "equilibrium MD needs uniform weights, and a set of models can take inverse-energy."
)


@dataclass(frozen=True, eq=False)
class Weights:
    """Probabilities, shape (frames,), that sum to 1; their resolved settings; and any doubts."""

    probabilities: Array
    settings: dict[str, Any] = field(default_factory=lambda: {"scheme": "uniform"})
    warnings: tuple[str, ...] = ()

    def changed(self, probabilities: Array, *warnings: str) -> "Weights":
        """With other probabilities, up to a factor, and further warnings."""
        scaled = probabilities / (probabilities.sum() or 1)
        return Weights(scaled, self.settings, self.warnings + warnings)


class Probabilities(np.ndarray):
    """What `rescca.weigh` returns: an array that knows its `weights`. One made from it does not."""

    weights: Weights | None = None

    def __array_wrap__(self, array: Any, context: Any = None, scalar: bool = False) -> Any:
        return array[()] if scalar else np.asarray(array)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def uniform(n_frames: int) -> Array:
    """pᵢ = 1/n."""
    return np.full(n_frames, 1 / n_frames)


def scaled(values: Array) -> Array:
    """pᵢ ∝ the values, shape (frames,), of which none is negative and one is positive."""
    shares = values / values.max()
    return shares / shares.sum()


def normalise(
    probabilities: ArrayLike,
    n_frames: int,
    source: str | PathLike[str] | None = None,
    collapsed: str = COLLAPSED,
) -> Array:
    """Probabilities known up to a factor, scaled to sum to 1. Refuses any that cannot be used.

    `collapsed` is the remedy for weights that leave too few conformations.
    """
    one_each = "Give one number per conformation, none of them negative."
    try:
        p = np.asarray(probabilities, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(source, "the probabilities are not numbers", one_each) from None
    if p.shape != (n_frames,):
        found = counted(p.size, "probability", "probabilities")
        found += f" of shape {p.shape}" * (p.ndim != 1)
        cause = f"the weights give {found} for {counted(n_frames, 'conformation')}"
        raise InputError(source, cause, one_each)
    for frame in np.flatnonzero(~np.isfinite(p) | (p < 0))[:1]:
        cause = f"the probability of conformation {frame} (counted from 0) is {p[frame]:g}"
        raise InputError(source, cause, one_each)
    if not p.any():
        raise InputError(source, "every probability is 0", "Give some a positive value.")
    p = scaled(p)
    size = kish_size(p)
    if round(size, 9) < min(MIN_KISH_SIZE, n_frames / 10):
        raise InputError(
            source,
            f"the weights leave an effective (Kish) size of {size:.1f} of {n_frames} conformations",
            collapsed,
        )
    return p
