"""The search for each molecule's closest periodic image, in plain loops that compile quickly."""

import math
from functools import partial

import numpy as np

from rescca.support import Array, jit

compiled = partial(jit, fastmath={"reassoc", "nnan", "nsz", "contract"})

Vector = tuple[float, float, float]
_STILL = (0.0, 0.0, 0.0)


@compiled
def _apart(points: Array, i: int, j: int, shift: Vector) -> float:
    """The squared distance of two of the (n, 3) points, once the first is shifted."""
    x = points[i, 0] + shift[0] - points[j, 0]
    y = points[i, 1] + shift[1] - points[j, 1]
    z = points[i, 2] + shift[2] - points[j, 2]
    return x * x + y * y + z * z


@compiled
def _gap(xyz: Array, own: Array, other: Array, shift: Vector, limit: float, enough: float) -> float:
    """The least distance of two molecules by their ends, or `limit`. It stops below `enough`."""
    last, nearest = own[0], 0.0
    for i in range(own[0], own[1]):
        # No atom is nearer than the last one was, less the way between them.
        if nearest - math.sqrt(_apart(xyz, i, last, _STILL)) < limit:
            squared = math.inf
            for j in range(other[0], other[1]):
                squared = min(squared, _apart(xyz, i, j, shift))
            last, nearest = i, math.sqrt(squared)
            limit = min(limit, nearest)
            if limit < enough:
                break
    return limit


@compiled
def _image(box: Array, cells: Array, m: int, host: int, number: int) -> Vector:
    """The shift to one of the 27 images of molecule `m` around `host`. The first is the nearest."""
    x = y = z = 0.0
    for axis in range(3):
        count = round(cells[host, axis] - cells[m, axis]) + (number // 3**axis + 1) % 3 - 1
        x, y, z = x + count * box[axis, 0], y + count * box[axis, 1], z + count * box[axis, 2]
    return x, y, z


@compiled
def grow_cluster(
    xyz: Array,
    box: Array,
    ends: Array,
    hosts: Array,
    spheres: tuple[Array, Array, Array],
    newest: int,
    contact: float,
) -> Array:
    """Shape (molecules, 4): the shift and gap of each, as Prim's algorithm adds them to `newest`.

    `spheres` holds their centres, the same in box vectors, and their radii.
    """
    (centres, cells, radii), found = spheres, np.zeros((len(ends), 4))
    waiting = np.zeros(len(ends))
    for m in range(len(ends)):
        waiting[m], found[m, 3] = m != newest, 0.0 if m == newest else math.inf
    for _ in range(len(ends) - 1):
        waiting[newest], host, newest = 0, newest, -1
        for m in range(len(ends)):
            if not waiting[m]:
                continue
            # First as the molecule lies, where any contact will do.
            for number in range(-1, 27 if found[m, 3] else -1):
                shift = _STILL if number < 0 else _image(box, cells, m, host, number)
                limit = min(found[m, 3], math.inf if hosts[host] else contact)
                limit, enough = (contact, contact) if number < 0 else (limit, 0.0)
                if math.sqrt(_apart(centres, m, host, shift)) - radii[m] - radii[host] >= limit:
                    continue
                gap = _gap(xyz, ends[m], ends[host], shift, limit, enough)
                if gap < limit:
                    for axis in range(3):
                        found[m, axis] = found[host, axis] + shift[axis]
                    found[m, 3] = 0.0 if number < 0 else gap
                    if number < 0:
                        break
            if newest < 0 or found[m, 3] < found[newest, 3]:
                newest = m
    return found
