"""The backbone-dependent rotamer library of Shapovalov and Dunbrack (see SOURCES.md)."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from rescca.support import Array
from rescca.variables import staggered_well

TABLE = Path(__file__).parent / "bbdep2010.csv.gz"
GRID = 10
# The probability of the rotamers that the table leaves out of a bin.
PRUNED = 0.01


@dataclass(frozen=True, eq=False)
class Rotamers:
    """The conformations open to one side chain.

    Attributes
    ----------
    chi, deviation
        Shape (rotamers, angles): means and standard deviations in degrees.
    prior
        Shape (rotamers,): −ln(p / p_max), in kT.
    """

    chi: Array
    deviation: Array
    prior: Array

    def take(self, rows: Array) -> "Rotamers":
        """The rotamers at the indices `rows`."""
        return Rotamers(self.chi[rows], self.deviation[rows], self.prior[rows])


def rotamers(amino_acid: str, phi: float, psi: float) -> Rotamers:
    """The rotamers of a standard amino acid at the grid point nearest to phi and psi (degrees)."""
    values, bins = _read()
    row, column = ((round(angle / GRID) * GRID + 180) % 360 - 180 for angle in (phi, psi))
    rows = values[bins[amino_acid, row, column]]
    probability, chi, deviation = rows[:, 0], rows[:, 1:5], rows[:, 5:9]
    defined = np.isfinite(chi[0])
    prior = np.log(probability.max() / probability)
    return Rotamers(chi[:, defined], deviation[:, defined], prior)


def well_slopes(amino_acid: str, phi: float, psi: float) -> Array:
    """How −ln P(chi1 well | phi, psi) changes with phi and psi, in kT per radian.

    The slopes are those of a plane fitted over ±20°. Returns shape (3, 2), for the wells that
    begin at chi1 = 0°, 120° and 240°.
    """
    steps = GRID * (np.indices((5, 5)).reshape(2, -1).T - 2.0)
    shares = np.empty((len(steps), 3))
    for row, (across, up) in zip(shares, steps.tolist(), strict=True):
        there = rotamers(amino_acid, phi + across, psi + up)
        row[:] = np.bincount(staggered_well(there.chi[:, 0]), np.exp(-there.prior), 3)
    energies = -np.log(shares / shares.sum(axis=1, keepdims=True) + PRUNED)
    return np.linalg.lstsq(np.radians(steps), energies)[0].T


@cache
def _read() -> tuple[Array, dict[tuple[str, int, int], Array]]:
    """The numbers of every row, and the rows of each (amino acid, phi, psi)."""
    table = pd.read_csv(TABLE, dtype={"residue": "category"})
    bins = table.groupby(["residue", "phi", "psi"], observed=True).indices
    return table.loc[:, "probability":].to_numpy(np.float64), bins
