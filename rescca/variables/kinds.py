"""The variables that describe a residue. A column of an ensemble is ``LABEL:VARIABLE``."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rescca.protein import ANGLE_NAMES, Residue, is_variant
from rescca.support import Array, File, InputError

# End groups that a turn of 180° maps onto themselves. An acid is so only while it is charged.
SYMMETRIC_RINGS = {"PHE": "chi2", "TYR": "chi2"}
SYMMETRIC_ACIDS = {"ASP": "chi2", "GLU": "chi3"}


class Variable(NamedTuple):
    """One column. `kind` chooses its kernel, whose default `width` is in the variable's `unit`.

    Values that differ by `period` / `fold` are the same conformation. A period of 0 is none.
    """

    name: str
    kind: str
    unit: str
    width: float
    period: float = 0.0
    fold: int = 1


# Every variable, in the order of a residue's columns. An angle's width is κ^(-1/2) radians.
VARIABLES = {
    name: Variable(name, "angle", "°", float(np.degrees(kappa**-0.5)), 360.0)
    for name, kappa in zip(ANGLE_NAMES, (8, 8, 8, 8, 4, 2), strict=True)
}
POSITION, PLACE = ("x", "y", "z"), ("lx", "ly", "lz")
AXES = ("ux", "uy", "uz", "vx", "vy", "vz")
TORSIONS = tuple(f"tor{number}" for number in range(1, 17))
# A residue has a position. A ligand has a place, two axes as unit vectors, and torsions.
VARIABLES |= {name: Variable(name, "position", "Å", 1.3) for name in POSITION}
VARIABLES |= {name: Variable(name, "place", "Å", 1.3) for name in PLACE}
VARIABLES |= {name: Variable(name, "axis", "", 0.3) for name in AXES}
VARIABLES |= {name: Variable(name, "torsion", "°", 20.0, 360.0) for name in TORSIONS}


def kinds_among(names: Iterable[str]) -> set[str]:
    """The kinds of some variables, or of the columns that hold them."""
    return {variable_of(name).kind for name in names}


def variable_of(column: str) -> Variable:
    """What a column holds, whichever residue it belongs to."""
    return VARIABLES[column.rpartition(":")[2]]


def staggered_well(degrees: Array) -> Array:
    """The well of each angle: 0 for plus, from 0° to 120°; 1 for trans; and 2 for minus."""
    return np.floor(degrees / 120).astype(np.intp) % 3


def as_degrees(variables: Sequence[Variable]) -> Array:
    """The factor that lets each variable pass for an angle: without a period, its width is 20°."""
    return np.array([1 if v.period else 20 / v.width for v in variables], np.float32)


def variables_of(label: str, names: Sequence[str], parent: str, acid: bool) -> tuple[Variable, ...]:
    """The named variables of a residue that derives from `parent`, and may be a neutral `acid`."""
    symmetric = SYMMETRIC_RINGS.get(parent)
    if not acid and not is_variant(Residue.parse(label).name):
        symmetric = symmetric or SYMMETRIC_ACIDS.get(parent)
    return tuple(VARIABLES[n]._replace(fold=2) if n == symmetric else VARIABLES[n] for n in names)


def standard_order(
    columns: Sequence[str], source: File | None, labels: Sequence[str] = ()
) -> list[int]:
    """Indices that sort columns by residue, as in `labels` or as first met, then by variable."""
    residues = {Residue.parse(label): i for i, label in enumerate(labels)}
    keys, rank = [], {name: i for i, name in enumerate(VARIABLES)}
    for column in columns:
        label, _, name = str(column).rpartition(":")
        try:
            keys.append((residues.setdefault(Residue.parse(label), len(residues)), rank[name]))
        except (ValueError, KeyError):
            raise InputError(
                source,
                f"a column is named {column!r}, which is not the name of an angle",
                "Name each angle CHAIN:NAME:NUMBER:ANGLE, such as A:LYS:16:chi1, with chi1 to "
                "chi4, phi or psi. A position has the three columns x, y and z.",
            ) from None
    for key, count in Counter(keys).most_common(1):
        if count > 1:
            cause = f"{count} columns are named {columns[keys.index(key)]}"
            raise InputError(source, cause, "Keep one of them.")
    for triple in (POSITION, PLACE, AXES[:3], AXES[3:]):
        counts = Counter(residue for residue, name in keys if 0 <= name - rank[triple[0]] < 3)
        if short := [r.label for r, number in residues.items() if counts[number] % 3]:
            cause = f"{short[0]} has only some of the columns {', '.join(triple)}"
            raise InputError(source, cause, "Give all three, or none.")
    return sorted(range(len(keys)), key=keys.__getitem__)


def check_values(
    values: Array, columns: Sequence[str], source: File | None, first: int = 0
) -> None:
    """Refuse (frames, columns) values, from frame `first` on, that are missing or in radians."""
    low, high = values.min(axis=0), values.max(axis=0)
    if not np.isfinite([low, high]).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise InputError(
            source,
            f"{columns[column]} is {values[row, column]} in frame {first + row} (counted from 0)",
            "Every angle needs a value in every frame: remove that frame or that column.",
        )
    angles = np.array([variable_of(column).period > 0 for column in columns])
    largest = np.abs([low, high])[:, angles].max(initial=0)
    varied = angles.any() and low[angles].min() < high[angles].max()
    if not first and varied and largest < 2 * np.pi + 0.01:
        cause = f"the angles reach only {largest:.2f}, so they look like radians"
        raise InputError(source, cause, "Convert them to degrees.")
