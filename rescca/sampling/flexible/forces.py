"""The energy of springs and torsions, compiled. Each function adds its forces to `force`."""

import numpy as np
from numba import njit

from rescca.sampling.flexible.terms import Springs, Torsions
from rescca.support import Array

compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "arcp", "nsz"})

Vector = tuple[float, float, float]


@compiled
def between(xyz: Array, i: int, j: int) -> Vector:
    """The vector from row i to row j."""
    return xyz[j, 0] - xyz[i, 0], xyz[j, 1] - xyz[i, 1], xyz[j, 2] - xyz[i, 2]


@compiled
def dot(a: Vector, b: Vector) -> float:
    """a · b."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled
def cross(a: Vector, b: Vector) -> Vector:
    """a × b."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@compiled
def squared_distance(xyz: Array, i: int, other: Array, j: int) -> float:
    """Between row i of `xyz` and row j of `other`."""
    step = (xyz[i, 0] - other[j, 0], xyz[i, 1] - other[j, 1], xyz[i, 2] - other[j, 2])
    return dot(step, step)


@compiled
def spring_energy(springs: Springs, xyz: Array, force: Array) -> float:
    """The energy of the springs and tethers."""
    atoms, length, stiffness, home, tether = springs
    energy = 0.0
    for n in range(len(atoms)):
        i, j = atoms[n, 0], atoms[n, 1]
        step = between(xyz, i, j)
        d = np.sqrt(dot(step, step))
        tension = stiffness[n] * (d - length[n])
        energy += 0.5 * tension * (d - length[n])
        for k in range(3):
            force[i, k] += tension / d * step[k]
            force[j, k] -= tension / d * step[k]
    for i in range(len(xyz)):
        if tether[i]:
            energy += 0.5 * tether[i] * squared_distance(xyz, i, home, i)
            for k in range(3):
                force[i, k] -= tether[i] * (xyz[i, k] - home[i, k])
    return energy


@compiled
def cos_sin(first: Vector, axis: Vector, last: Vector) -> tuple[float, float]:
    """The cosine and sine of the dihedral of three successive bonds."""
    m, n = cross(first, axis), cross(axis, last)
    scale = 1.0 / np.sqrt(dot(m, m) * dot(n, n))
    return scale * dot(m, n), scale * np.sqrt(dot(axis, axis)) * dot(first, n)


@compiled
def torsion_energy(torsions: Torsions, xyz: Array, force: Array) -> float:
    """The energy of the torsions."""
    atoms, wells = torsions
    energy = 0.0
    for t in range(len(atoms)):
        a, b, c, d = atoms[t, 0], atoms[t, 1], atoms[t, 2], atoms[t, 3]
        first, axis, last = between(xyz, a, b), between(xyz, b, c), between(xyz, c, d)
        cosine, sine = cos_sin(first, axis, last)
        energy += wells[t, 2] - wells[t, 0] * cosine - wells[t, 1] * sine
        m, n, squared = cross(first, axis), cross(axis, last), dot(axis, axis)
        torque = (wells[t, 0] * sine - wells[t, 1] * cosine) * np.sqrt(squared)
        on_first, on_last = torque / dot(m, m), -torque / dot(n, n)
        p, q = dot(first, axis) / squared, dot(last, axis) / squared
        for k in range(3):
            fa, fd = on_first * m[k], on_last * n[k]
            shared = q * fd - p * fa
            force[a, k] += fa
            force[b, k] += shared - fa
            force[c, k] -= shared + fd
            force[d, k] += fd
    return energy
