"""Vectors as tuples, which compiled code keeps in registers."""

from functools import partial

from rescca.support import Array, jit

compiled = partial(jit, error_model="numpy", fastmath={"contract", "arcp", "nsz"})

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
