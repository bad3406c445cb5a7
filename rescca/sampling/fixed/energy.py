"""The energy between two groups of heavy atoms, in kT.

With d the distance of two atoms and x = d / (sum of their radii), the energy is the sum of

- repulsion, 12 (1 − x) below x = 1;
- attraction between apolar atoms, −0.05 for x from 1.1 to 1.2, linear to zero at 1.0 and 1.6;
- a bond, −depth × P((d − length) / width) × P(Δθ₁ / 60°) × P(Δθ₂ / 60°), where
  P(u) = max(0, 1 − u²) and Δθ is how far the partner lies from an atom's preferred direction.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from rescca.sampling.kinds import PAIRS, THIOLS, Kind
from rescca.support import Array, jit

# Without fast arithmetic, whose rounding could change the ensemble that a seed gives.
compiled = partial(jit, error_model="numpy")

REPULSION = 12.0
ANGULAR_WIDTH = np.radians(60.0)
CUTOFF = 1.6 * 2 * 1.80


class Cluster(NamedTuple):
    """A group of atoms in one or more conformations.

    Attributes
    ----------
    xyz
        Shape (conformations, atoms, 3), in Å.
    stem
        Like `xyz`: the unit vector from each atom to the centre of the atoms bonded to it.
    angle
        Shape (atoms,): the preferred angle between the stem and a partner in radians, or NaN
        where any will do.
    kind
        Shape (atoms,): values of `Kind`.
    """

    xyz: Array
    stem: Array
    angle: Array
    kind: Array

    def take(self, atoms: Array) -> "Cluster":
        """The atoms at the indices `atoms`."""
        xyz, stem = self.xyz.take(atoms, axis=1), self.stem.take(atoms, axis=1)
        return Cluster(xyz, stem, self.angle[atoms], self.kind[atoms])


def describe(xyz: Array, kind: Array) -> Cluster:
    """Give atoms their directions, from the covalent bonds seen in the first conformation.

    An atom with one neighbour prefers partners at 120° to that bond (104° for sulfur). One with
    more prefers the side that faces away from them, where a ring or backbone N has its hydrogen.
    """
    xyz = np.ascontiguousarray(xyz, dtype=np.float64)
    bonds = KDTree(xyz[0]).query_pairs(1.9, output_type="ndarray")
    bonds = bonds[(kind[bonds] != Kind.METAL).all(axis=1)]
    atom, neighbour = np.concatenate([bonds, bonds[:, ::-1]]).T
    stem = np.zeros_like(xyz)
    np.add.at(stem.swapaxes(0, 1), atom, (xyz[:, neighbour] - xyz[:, atom]).swapaxes(0, 1))
    stem /= np.maximum(np.linalg.norm(stem, axis=-1, keepdims=True), 1e-9)
    count = np.bincount(atom, minlength=len(kind))
    thiol = np.isin(kind, list(THIOLS))
    angle = np.select([count == 0, thiol, count == 1], [np.nan, 104.0, 120.0], 180.0)
    return Cluster(xyz, stem, np.radians(angle), kind)


def interaction(a: Cluster, b: Cluster) -> Array:
    """The energy between two groups, of shape (conformations of a, conformations of b), in kT."""
    energy = np.zeros((len(a.xyz), len(b.xyz)))
    _add_interaction(a, b, PAIRS, energy)
    return energy


@compiled
def _parabola(u: float) -> float:
    return 1.0 - u * u if u * u < 1.0 else 0.0


@compiled
def _alignment(cosine: float, preferred: float) -> float:
    if np.isnan(preferred):
        return 1.0
    return _parabola((np.arccos(cosine * 0.999999) - preferred) / ANGULAR_WIDTH)


@compiled
def _add_interaction(a: Cluster, b: Cluster, parameters: Array, energy: Array) -> None:
    for i in range(len(a.kind)):
        for j in range(len(b.kind)):
            p = parameters[a.kind[i], b.kind[j]]
            contact, depth, length, width, attraction = p[0], p[1], p[2], p[3], p[4]
            for r in range(len(a.xyz)):
                for s in range(len(b.xyz)):
                    dx = b.xyz[s, j, 0] - a.xyz[r, i, 0]
                    dy = b.xyz[s, j, 1] - a.xyz[r, i, 1]
                    dz = b.xyz[s, j, 2] - a.xyz[r, i, 2]
                    squared = dx * dx + dy * dy + dz * dz
                    if squared > CUTOFF * CUTOFF:
                        continue
                    d = np.sqrt(squared)
                    x = d / contact
                    if x < 1.0:
                        energy[r, s] += REPULSION * (1.0 - x)
                    elif x < 1.6:
                        ramp = (x - 1.0) / 0.1 if x < 1.2 else (1.6 - x) / 0.4
                        energy[r, s] -= attraction * (ramp if ramp < 1.0 else 1.0)
                    if length - width < d < length + width:
                        u = a.stem[r, i, 0] * dx + a.stem[r, i, 1] * dy + a.stem[r, i, 2] * dz
                        v = b.stem[s, j, 0] * dx + b.stem[s, j, 1] * dy + b.stem[s, j, 2] * dz
                        aligned = _alignment(u / d, a.angle[i]) * _alignment(-v / d, b.angle[j])
                        energy[r, s] -= depth * aligned * _parabola((d - length) / width)
