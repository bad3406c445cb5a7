"""The flexible model's energy and forces, compiled. Each function adds its forces to `force`."""

from typing import NamedTuple

import numpy as np
from numba import njit

from rescca.arrays import Array
from rescca.sampling.flexible.parameters import BINS, CUTOFF
from rescca.sampling.flexible.terms import Contacts, Springs, Torsions

compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "arcp", "nsz"})

SKIN = 1.4
PER_BIN = BINS / CUTOFF**2
# Close packing puts about 90 heavy atoms within reach of one, and each pair is listed once.
ROOM = 100

Vector = tuple[float, float, float]


class Neighbours(NamedTuple):
    """The pairs within the cutoff plus `SKIN` at the coordinates `built`.

    Atom i has the later partners ``partners[first[i]:first[i + 1]]``. The rest is working space.
    """

    built: Array
    first: Array
    partners: Array
    spheres: Array
    near: Array
    marks: Array

    @classmethod
    def of(cls, contacts: Contacts) -> "Neighbours":
        """An empty list, which the first use fills."""
        n = len(contacts.types)
        first, near, marks = np.zeros((3, n + 1), np.uint32)
        partners, spheres = np.zeros((ROOM + 1) * n, np.uint32), np.zeros((len(contacts.mobile), 4))
        return cls(np.full((n, 3), 1e9), first, partners, spheres, near, marks)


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


@compiled
def contact_energy(contacts: Contacts, neighbours: Neighbours, xyz: Array, force: Array) -> float:
    """The energy of the contacts. The list is made anew whenever a pair could be missing."""
    farthest = second = 0.0
    built, first, partners = neighbours.built, neighbours.first, neighbours.partners
    for i in range(len(xyz)):
        moved = squared_distance(xyz, i, built, i)
        if moved > second:
            farthest, second = max(moved, farthest), min(moved, farthest)
    if np.sqrt(farthest) + np.sqrt(second) > SKIN and not _list_pairs(contacts, neighbours, xyz):
        return np.inf
    types, table = contacts.types, contacts.table
    energy = 0.0
    for i in range(len(xyz)):
        x, y, z, own = xyz[i, 0], xyz[i, 1], xyz[i, 2], types[i]
        fx = fy = fz = 0.0
        for n in range(np.uint64(first[i]), np.uint64(first[i + 1])):
            j = partners[n]
            dx, dy, dz = xyz[j, 0] - x, xyz[j, 1] - y, xyz[j, 2] - z
            at = min(float(BINS), (dx * dx + dy * dy + dz * dz) * PER_BIN)
            k = np.uint32(at)
            low = table[own, types[j], k]
            rise = table[own, types[j], np.uint32(k + 1)] - low
            energy += low + rise * (at - k)
            pull = 2.0 * PER_BIN * rise
            fx, fy, fz = fx + pull * dx, fy + pull * dy, fz + pull * dz
            force[j, 0] -= pull * dx
            force[j, 1] -= pull * dy
            force[j, 2] -= pull * dz
        force[i, 0] += fx
        force[i, 1] += fy
        force[i, 2] += fz
    return energy


@compiled
def enclose(spheres: Array, r: int, xyz: Array, bounds: Array) -> None:
    """Set row r of `spheres` to the centre and radius of a sphere around residue r."""
    for k in range(4):
        spheres[r, k] = 0.0
    for i in range(bounds[r], bounds[r + 1]):
        for k in range(3):
            spheres[r, k] += xyz[i, k] / (bounds[r + 1] - bounds[r])
    for i in range(bounds[r], bounds[r + 1]):
        spheres[r, 3] = max(spheres[r, 3], squared_distance(xyz, i, spheres, r))
    spheres[r, 3] = np.sqrt(spheres[r, 3])


@compiled
def _list_pairs(contacts: Contacts, neighbours: Neighbours, xyz: Array) -> bool:
    """Fill the list, by way of a sphere around each residue. False if it has no room."""
    built, first, partners, spheres, near, marks = neighbours
    _, _, bounds, mobile, first_excluded, excluded = contacts
    for r in range(len(mobile)):
        enclose(spheres, r, xyz, bounds)
    for i in range(len(xyz)):
        marks[i] = i
        for k in range(3):
            built[i, k] = xyz[i, k]
    total = np.uint64(0)
    for r in range(len(mobile)):
        count, reach = np.uint64(0), spheres[r, 3] + CUTOFF + SKIN
        for s in range(r + 1, len(mobile)):
            close = squared_distance(spheres, r, spheres, s) < (reach + spheres[s, 3]) ** 2
            if close and (mobile[r] or mobile[s]):
                for j in range(np.uint64(bounds[s]), np.uint64(bounds[s + 1])):
                    near[count] = j
                    count += np.uint64(squared_distance(xyz, j, spheres, r) < reach * reach)
        for i in range(np.uint64(bounds[r]), np.uint64(bounds[r + 1])):
            if total + count > len(partners):
                built[0, 0] = 1e9
                return False
            for n in range(first_excluded[i], first_excluded[i + 1]):
                marks[excluded[n]] = i
            for n in range(count):
                j = partners[total] = near[n]
                within = squared_distance(xyz, i, xyz, j) < (CUTOFF + SKIN) ** 2
                total += np.uint64(within & (marks[j] != i))
            first[np.int64(i) + 1] = total
    return True
