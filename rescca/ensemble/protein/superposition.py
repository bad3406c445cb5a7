"""Least-squares superposition, and the part of a molecule to do it on. Lengths are in Å."""

from typing import NamedTuple

import numpy as np

from rescca.arrays import Array


class Motion(NamedTuple):
    """For each frame, x → x · `rotation` (frames, 3, 3) + `shift` (frames, 1, 3)."""

    rotation: Array
    shift: Array

    def __call__(self, xyz: Array) -> Array:
        """Move (frames, atoms, 3) coordinates."""
        return xyz @ self.rotation + self.shift


def fit(xyz: Array, target: Array) -> Motion:
    """The rigid motion that brings (frames, atoms, 3) closest to (atoms, 3) (Kabsch, 1976)."""
    centres, middle = xyz.mean(axis=1, keepdims=True), target.mean(axis=0)
    left, _, right = np.linalg.svd(
        ((xyz - centres).mT @ (target - middle).astype(xyz.dtype)).astype(float)
    )
    left[:, :, 2] *= np.sign(np.linalg.det(left @ right))[:, None]
    rotation = left @ right
    return Motion(rotation.astype(xyz.dtype), (middle - centres @ rotation).astype(xyz.dtype))


def rigid_core(xyz: Array) -> tuple[Array, Array]:
    """A mask of the atoms that move least in (frames, atoms, 3), and the mean of all, fitted on it.

    The core is the stillest half, and whatever moves less than twice as far as that half typically
    does. So neither a floppy tail nor the smaller of two domains drags the fit.
    """
    core, mean = np.ones(xyz.shape[1], bool), xyz[0]
    for _ in range(12):
        moved = fit(xyz[:, core], mean[core])(xyz)
        mean = moved.mean(axis=0)
        spread = np.sqrt(np.square(moved - mean).sum(axis=2).mean(axis=0))
        if len(core) >= 8:
            core = spread <= max(np.median(spread), 2 * np.quantile(spread, 0.25)) + 1e-4
    return core, mean - mean[core].mean(axis=0)
