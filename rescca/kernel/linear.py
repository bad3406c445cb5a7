"""The kernel of the variables that are not a residue's angles: a product of explicit features.

A position is its own three coordinates. A ligand has its place, its axes, and two harmonics of each
torsion, so that a flipped ring looks the same in one of them. It has these once for each
place where it rests. They fade out as it leaves that place, so every unbound frame looks alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rescca.kernel.places import presence
from rescca.support import Array
from rescca.variables import VARIABLES

# Motions below this share of a variable's width are rounding, and are not magnified.
SMALLEST_MOTION = 0.1


@dataclass(frozen=True, eq=False)
class Linear:
    """Features `scale` · (raw − centre) of the named variables, for each row of `centres`.

    Only a ligand has several: one for each place. The last feature of each is the ligand's
    `presence` there, whose mean is `occupancy`.
    """

    names: tuple[str, ...]
    centres: Array
    scale: Array
    occupancy: Array

    @property
    def is_ligand(self) -> bool:
        """Whether the features fade with distance."""
        return VARIABLES[self.names[0]].kind == "place"

    def raw(self, values: Array) -> Array:
        """The (n, variables) values, with four cosines and sines in place of each torsion."""
        plain = sum(not VARIABLES[name].period for name in self.names)
        if plain == len(self.names):
            return values
        turns = np.radians(values[:, plain:])
        waves = (wave(harmonic * turns) for harmonic in (1, 2) for wave in (np.cos, np.sin))
        return np.hstack([values[:, :plain], *waves])

    def __call__(self, values: Array) -> Array:
        """Shape (n, features)."""
        features = self.raw(values)[:, None] - self.centres
        if self.is_ligand:
            bound = presence(values[:, :3], self.centres[:, :3])[:, :, None]
            features = np.concatenate([features * bound, bound], axis=2)
        return features.reshape(len(values), -1) * self.scale

    def rigid(self) -> Array:
        """Shape (6, features): the mean change for shifts of 1 Å and turns of 0.1 rad."""
        change = np.zeros((6, len(self.centres), len(self.scale) // len(self.centres)))
        change[:3, :, :3] = np.eye(3)[:, None]
        for start in range(0, sum(not VARIABLES[name].period for name in self.names), 3):
            own = slice(start, start + 3)
            change[3:, :, own] = np.cross(np.eye(3)[:, None], self.centres[:, own]) / 10
        return (change * self.occupancy[:, None]).reshape(6, -1) * self.scale


def fit_linear(names: Sequence[str], values: Array, weights: Array, places: Array | None) -> Linear:
    """Centre a sample of (n, variables) values, and give each kind a total variance of about 1.

    For a ligand, that holds at each of its (places, 3) `places`. Torsions keep one fixed scale, as
    angles do, so that a bond that merely quivers counts for little.
    """
    linear = Linear(tuple(names), *[np.empty(0)] * 3)
    raw = linear.raw(np.asarray(values, float))
    shares = weights[None] if places is None else weights * presence(raw[:, :3], places).T
    occupancy = shares.sum(axis=1, keepdims=True)
    shares = shares / np.maximum(occupancy, 1e-30)
    centres = shares @ raw
    if places is not None:
        centres[:, :3] = np.where(occupancy > 1e-30, centres[:, :3], places)
    variance = np.einsum("kn,nkv->kv", shares, (raw[:, None] - centres) ** 2)
    scale = np.full(centres.shape, 0.7)
    plain = [VARIABLES[name] for name in names if not VARIABLES[name].period]
    for i, variable in enumerate(plain):
        total = sum(variance[:, j] for j, other in enumerate(plain) if other.kind == variable.kind)
        scale[:, i] = (total + (SMALLEST_MOTION * variable.width) ** 2) ** -0.5
    scale = np.pad(scale, [(0, 0), (0, int(linear.is_ligand))], constant_values=2)
    return Linear(linear.names, centres, scale.ravel(), occupancy[:, 0] / weights.sum())
