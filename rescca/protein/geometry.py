"""Dihedral angles, and least-squares superposition on a molecule's rigid part. Lengths are in Å."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rescca.support import Array


class RigidMotion(NamedTuple):
    """For each frame, x → x · `rotation` (frames, 3, 3) + `shift` (frames, 1, 3)."""

    rotation: Array
    shift: Array

    def __call__(self, xyz: Array) -> Array:
        """Move (frames, atoms, 3) coordinates."""
        return xyz @ self.rotation + self.shift


def superpose(xyz: Array, target: Array) -> RigidMotion:
    """The rigid motion that brings (frames, atoms, 3) closest to (atoms, 3) (Kabsch, 1976)."""
    centres, middle = xyz.mean(axis=1, keepdims=True), target.mean(axis=0)
    left, _, right = np.linalg.svd(
        ((xyz - centres).mT @ (target - middle).astype(xyz.dtype)).astype(float)
    )
    left[:, :, 2] *= np.sign(np.linalg.det(left @ right))[:, None]
    rotation = left @ right
    return RigidMotion(rotation.astype(xyz.dtype), (middle - centres @ rotation).astype(xyz.dtype))


def rigid_core(xyz: Array) -> tuple[Array, Array]:
    """A mask of the atoms that move least in (frames, atoms, 3), and the mean of all, fitted on it.

    The core is the stillest half, and whatever moves less than twice as far as that half typically
    does. So neither a floppy tail nor the smaller of two domains drags the fit.
    """
    core, mean = np.ones(xyz.shape[1], bool), xyz[0]
    for _ in range(12):
        moved = superpose(xyz[:, core], mean[core])(xyz)
        mean = moved.mean(axis=0)
        spread = np.sqrt(np.square(moved - mean).sum(axis=2).mean(axis=0))
        if len(core) >= 8:
            core = spread <= max(np.median(spread), 2 * np.quantile(spread, 0.25)) + 1e-4
    return core, mean - mean[core].mean(axis=0)


# Written out, as this is faster than NumPy's general routines and rounds alike for any chunk size.
def dot(a: Array | tuple, b: Array | tuple) -> Array:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def _cross(a: Array, b: Array) -> tuple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def bond_dihedral(first: Array, middle: Array, last: Array) -> Array:
    """From −180 to 180 degrees, for successive bonds b₁, b₂, b₃ of shape (3, ...).

    The angle is atan2(|b₂| b₁·(b₂ × b₃), (b₁ × b₂)·(b₂ × b₃)), which has the IUPAC sign.
    """
    normal = _cross(middle, last)
    sine = np.sqrt(dot(middle, middle)) * dot(first, normal)
    return np.arctan2(sine, dot(_cross(first, middle), normal)) * (180 / np.pi)


def dihedral(*points: Array) -> Array:
    """The `bond_dihedral` of four points of shape (..., 3)."""
    return bond_dihedral(*(np.moveaxis(b - a, -1, 0) for a, b in pairwise(points)))
