"""The constants of the flexible model, and its energy between two atoms. Units are kT and Å."""

from dataclasses import dataclass

import numpy as np

from rescca.sampling.kinds import PAIRS
from rescca.support import Array

CUTOFF = 5.6
BINS = 128
# The distance at which two unit charges in water have an energy of 1 kT.
BJERRUM = 7.0
# Repulsion begins this far outside the sum of the radii.
CUSHION = 0.4
CHARGES = {
    ("LYS", "NZ"): 1.0,
    **{("ARG", name): 1 / 3 for name in ("NE", "NH1", "NH2")},
    **{("ASP", name): -0.5 for name in ("OD1", "OD2")},
    **{("GLU", name): -0.5 for name in ("OE1", "OE2")},
}

# Springs, in kT/Å²: between bonded atoms, across a bond angle, and from a CA to where it began.
BOND, ANGLE, TETHER = 1100.0, 400.0, 0.02
# The reach of the elastic network between CA atoms, and of a backbone hydrogen bond.
NETWORK_REACH, HYDROGEN_BOND_REACH = 8.0, 3.3
# Standard deviations, in degrees, of a planar group and of a side chain that keeps its rotamer.
PLANAR, HELD = 7.0, 15.0


@dataclass(frozen=True)
class Parameters:
    """The strengths of the soft terms. `prior`, `memory` and `attraction` were fitted to NMR.

    Attributes
    ----------
    prior
        The weight of the library's −ln p. It is below 1, as the library already holds the mean
        effect of packing.
    memory
        What a buried side chain gains by keeping the chi1 of the structure, and again by also
        keeping its chi2. At the surface, a structure says little of the rotamer.
    repulsion
        In kT/Å³.
    attraction, polar
        Factors on the attraction of apolar atoms, and on hydrogen bonds and charges.
    network, hydrogen_bond
        The backbone's springs, in kT/Å².
    phi_psi
        The standard deviation of phi and psi under their restraint alone, in degrees.
    widening
        A factor on the library's deviations, which come from cooled crystals.
    """

    prior: float = 0.25
    memory: float = 2.1
    repulsion: float = 1.2
    attraction: float = 2.5
    polar: float = 1.0
    network: float = 0.5
    hydrogen_bond: float = 4.0
    phi_psi: float = 30.0
    widening: float = 1.25


def pair_energy(distance: Array, kinds: Array, charges: Array, parameters: Parameters) -> Array:
    """The energy of each pair of atom types at each distance, of shape (types, types, distances).

    With R the sum of the radii plus `CUSHION`, and B(u) = max(0, 1 − u²)², it is the sum of

    - repulsion × (R − d)³ below R;
    - for two apolar atoms, −depth below R, which fades as B((d − R) / (cutoff − R));
    - for a hydrogen bond or a metal's ligand, −depth × B((d − length) / width);
    - for charges, q q′ × `BJERRUM` × (1/d − 1/cutoff), level below 2.5 Å.
    """
    contact, depth, length, width, apolar = PAIRS[np.ix_(kinds, kinds)].transpose(2, 0, 1)[
        ..., None
    ]
    reach = contact + CUSHION
    repulsion = np.maximum(reach - distance, 0.0) ** 3
    attraction = apolar * _bump(np.maximum(distance - reach, 0.0) / (CUTOFF - reach))
    bond = depth * _bump((distance - length) / np.where(depth > 0, width, 1.0))
    coulomb = BJERRUM * (1 / np.clip(distance, 2.5, CUTOFF) - 1 / CUTOFF)
    polar = np.outer(charges, charges)[..., None] * coulomb - bond
    return (
        parameters.repulsion * repulsion
        - parameters.attraction * attraction
        + parameters.polar * polar
    )


def pair_table(kinds: Array, charges: Array, parameters: Parameters) -> Array:
    """`pair_energy` at even steps of d², the last two at the cutoff: (types, types, BINS + 2)."""
    distance = CUTOFF * np.sqrt(np.minimum(np.arange(BINS + 2) / BINS, 1.0))
    return pair_energy(distance, kinds, charges, parameters)


def _bump(u: Array) -> Array:
    return np.maximum(1.0 - u**2, 0.0) ** 2
