"""Which column of a log is the bias, and whether exp(V/kT) can undo it."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from rescca.support import Array, File, InputError, listing

# PLUMED writes LABEL.bias, and LABEL.rbias for V − c(t). A label may itself end in r.
_CORRECTED = re.compile(r"(?i)(?:(.*)[\W_])?rbias")
_PLAIN = re.compile(r"(?i)(.*?)[\W_]?bias")
_STRETCHES = 10
# Ten stretches in random order reach this rank correlation with time 4 times in 1,000.
_STEADY = 0.8

GROWING = (
    "For metadynamics, use the column `rbias` that CALC_RCT prints, or the final bias, "
    "recomputed for each frame with `plumed driver`. For OPES, skip the early rise with "
    "`frames.start`."
)


def _source(name: str) -> str | None:
    """The label of the action whose bias a column holds, or None for any other column."""
    match = _CORRECTED.fullmatch(name) or _PLAIN.fullmatch(name)
    return match and (match[1] or "")


def usual_bias(names: Sequence[str]) -> str | None:
    """The only corrected bias, or else the only bias."""
    corrected = [name for name in names if _CORRECTED.fullmatch(name)]
    found = corrected or [n for n in names if _source(n) is not None]
    return found[0] if len(found) == 1 else None


def bias_warnings(name: str, unconfirmed: Sequence[str]) -> Iterator[str]:
    """Of biases among the `unconfirmed` columns that stay in."""
    others = [other for other in unconfirmed if _source(other) not in (None, _source(name))]
    if others:
        yield (
            f"The weights undo {name}, but not {listing(others)}. That suits a wall that is to "
            "stay. Set `weights.column` to confirm it, or name a column with the sum of the biases."
        )


def check_static(name: str, runs: Sequence[Array], source: File | None) -> None:
    """Refuse the bias `name` if it grows in any replica's run of values, in kT."""
    if (rise := max(map(_growth, runs))) > 1 and not _CORRECTED.fullmatch(name):
        cause = f"{name} grows by {rise:.1f} kT over the run, but exp(V/kT) undoes a static bias"
        remedy = f"{GROWING} If it is static, give a column of exp(V/kT) with `scheme: given`."
        raise InputError(source, cause, remedy)


def _growth(potentials: Array) -> float:
    """How far a bias, shape (frames,), rises steadily over a run after its first tenth; else 0.

    Each tenth is represented by its upper decile, since the highest values carry the weight.
    """
    if len(potentials) < 2 * _STRETCHES:
        return 0.0
    tops = np.array([np.quantile(part, 0.9) for part in np.array_split(potentials, _STRETCHES)])
    steady = np.corrcoef(tops.argsort().argsort(), np.arange(_STRETCHES))[0, 1] >= _STEADY
    return float(np.median(tops[-3:]) - np.median(tops[1:4])) if steady else 0.0
