"""The populations of each side chain's rotamers."""

from itertools import product

import numpy as np
import pandas as pd

from rescca.analysis.dynamics.chi import chi_chunks, chi_count, normalised
from rescca.arrays import Array
from rescca.ensemble.dihedrals import Dihedrals

WELLS = "ptm"
# The chi angles that have three wells, where not all do. Proline's pucker shows in chi1 alone.
STAGGERED = {"GLN": 2, "GLU": 2} | dict.fromkeys(
    ("ASN", "ASP", "HIS", "PHE", "PRO", "TRP", "TYR"), 1
)


def rotamer_table(dihedrals: Dihedrals, probabilities: Array | None) -> pd.DataFrame | None:
    """The `residue`, `rotamer` and `population` of each rotamer seen, or None without chi angles.

    A rotamer has a letter per angle: p from 0° to 120°, t to 240° and m to 360°. The turn of a
    planar end group has no such wells, and no letter. A residue's commonest rotamer is first.

    Examples
    --------
    >>> leucine = Dihedrals([[-60, 175], [180, 60]], ["A:LEU:8:chi1", "A:LEU:8:chi2"])
    >>> rotamer_table(leucine, np.array([3, 1])).values.tolist()
    [['A:LEU:8', 'mt', 0.75], ['A:LEU:8', 'tp', 0.25]]
    """
    weights, rows = normalised(probabilities, dihedrals.n_frames), []
    for label in dihedrals.spans:
        if count := min(chi_count(dihedrals, label), STAGGERED.get(dihedrals.parents[label], 4)):
            shares = sum(_populations(*c) for c in chi_chunks(dihedrals, label, count, weights))
            names = ("".join(wells) for wells in product(WELLS, repeat=count))
            ranked = sorted(zip(names, np.ravel(shares), strict=True), key=lambda row: -row[1])
            rows += [(label, name, share) for name, share in ranked if share > 0]
    return pd.DataFrame(rows, columns=["residue", "rotamer", "population"]) if rows else None


def _populations(chi: Array, weights: Array) -> Array:
    """Shape (3ⁿ,): the weight in each combination of the wells of (n, frames) angles in degrees."""
    wells = np.floor(chi / 120).astype(np.int32)
    wells -= wells // 3 * 3
    return np.bincount(np.ravel_multi_index(wells, (3,) * len(chi)), weights, 3 ** len(chi))
