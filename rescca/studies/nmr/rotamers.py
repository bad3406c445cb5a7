"""The chi angles of each side chain, and the populations of its rotamers."""

from collections.abc import Iterator
from itertools import product, takewhile

import numpy as np
import pandas as pd

from rescca.ensemble import Dihedrals
from rescca.protein import ANGLE_NAMES
from rescca.support import Array
from rescca.variables import staggered_well

CHUNK = 65_536
WELLS = "ptm"
# The chi angles that have three wells, where not all do. Proline's pucker shows in chi1 alone.
STAGGERED = {"GLN": 2, "GLU": 2} | dict.fromkeys(
    ("ASN", "ASP", "HIS", "PHE", "PRO", "TRP", "TYR"), 1
)


def rotamer_table(dihedrals: Dihedrals) -> pd.DataFrame | None:
    """The `residue`, `rotamer` and `population` of each rotamer seen, or None without chi angles.

    A rotamer has a letter per angle: p from 0° to 120°, t to 240° and m to 360°. The turn of a
    planar end group has no such wells, and no letter. A residue's commonest rotamer is first.

    Examples
    --------
    >>> leucine = Dihedrals([[-60, 175], [180, 60]], ["A:LEU:8:chi1", "A:LEU:8:chi2"])
    >>> rotamer_table(leucine.reweighted(np.array([3, 1]))).values.tolist()
    [['A:LEU:8', 'mt', 0.75], ['A:LEU:8', 'tp', 0.25]]
    """
    rows = []
    for label in dihedrals.spans:
        if count := min(chi_count(dihedrals, label), STAGGERED.get(dihedrals.parents[label], 4)):
            shares = sum(_populations(*c) for c in chi_chunks(dihedrals, label, count))
            names = ("".join(wells) for wells in product(WELLS, repeat=count))
            ranked = sorted(zip(names, np.ravel(shares), strict=True), key=lambda row: -row[1])
            rows += [(label, name, share) for name, share in ranked if share > 0]
    return pd.DataFrame(rows, columns=["residue", "rotamer", "population"]) if rows else None


def _populations(chi: Array, weights: Array) -> Array:
    """Shape (3ⁿ,): the weight in each combination of the wells of (n, frames) angles in degrees."""
    cells = np.ravel_multi_index(tuple(staggered_well(chi)), (3,) * len(chi))
    return np.bincount(cells, weights, 3 ** len(chi))


def chi_count(dihedrals: Dihedrals, label: str) -> int:
    """How many chi angles of an amino acid the ensemble has, from chi1 on without a gap."""
    if label not in dihedrals.spans or not dihedrals.parents[label]:
        return 0
    return len(list(takewhile(dihedrals.angle_names(label).__contains__, ANGLE_NAMES[2:])))


def chi_chunks(dihedrals: Dihedrals, label: str, count: int) -> Iterator[tuple[Array, Array]]:
    """The first `count` chi angles in degrees, of shape (count, frames), with their weights."""
    first = dihedrals.spans[label].start + dihedrals.angle_names(label).index("chi1")
    for start in range(0, dihedrals.n_frames, CHUNK):
        rows = slice(start, start + CHUNK)
        chi = dihedrals.degrees[rows, first : first + count]
        yield np.ascontiguousarray(chi.T, np.float32), dihedrals.probabilities[rows]
