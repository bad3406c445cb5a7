"""The kernel of the variables that are not a residue's angles: a product of explicit features.

A position is its own three coordinates. A ligand has its place, its axes, and two harmonics of each
torsion, so that a flipped ring looks the same in one of them. All of a ligand's features fade out
as it leaves its pocket, so every unbound frame looks alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rescca.support import Array
from rescca.variables import VARIABLES

# A ligand counts as wholly bound up to the first distance from its usual place, in Å, and as gone
# from the second.
BOUND = (4.0, 8.0)

# Motions below this share of a variable's width are rounding, and are not magnified.
SMALLEST_MOTION = 0.1


def boundness(offsets: Array) -> Array:
    """From 1 to 0 along a cosine, for (..., 3) offsets in Å."""
    return (1 + np.cos(np.interp(np.linalg.norm(offsets, axis=-1), BOUND, [0, np.pi]))) / 2


@dataclass(frozen=True, eq=False)
class Linear:
    """Features `scale` · (raw − `centre`) of the named variables.

    A ligand's last feature is `boundness`, whose mean is `occupancy`.
    """

    names: tuple[str, ...]
    centre: Array
    scale: Array
    occupancy: float = 1.0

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
        features = self.raw(values) - self.centre
        if self.is_ligand:
            bound = boundness(features[:, :3])[:, None]
            features = np.hstack([features * bound, bound])
        return features * self.scale

    def rigid(self) -> Array:
        """Shape (6, features): the mean change for shifts of 1 Å and turns of 0.1 rad."""
        change = np.zeros((6, len(self.scale)))
        change[:3, :3] = np.eye(3)
        for start in range(0, sum(not VARIABLES[name].period for name in self.names), 3):
            change[3:, start : start + 3] = np.cross(np.eye(3), self.centre[start : start + 3]) / 10
        return change * self.scale * self.occupancy


def fit_linear(names: Sequence[str], values: Array, weights: Array) -> Linear:
    """Centre a sample of (n, variables) values, and give each kind a total variance of about 1.

    A ligand's usual place is where most weight lies within reach. Torsions keep one fixed scale,
    as angles do, so that a bond that merely quivers counts for little.
    """
    linear = Linear(tuple(names), np.empty(0), np.empty(0))
    raw = linear.raw(np.asarray(values, float))
    if linear.is_ligand:
        places = raw[:: -(-len(raw) // 256), :3]
        usual = places[(boundness(raw[:, :3] - places[:, None]) @ weights).argmax()]
        for _ in range(20):
            usual = np.average(raw[:, :3], axis=0, weights=weights * boundness(raw[:, :3] - usual))
        bound = boundness(raw[:, :3] - usual)
        linear = replace(linear, occupancy=float(np.average(bound, weights=weights)))
        weights = weights * bound
    centre = np.average(raw, axis=0, weights=weights)
    variance = np.average((raw - centre) ** 2, axis=0, weights=weights)
    scale = np.full(len(centre), 0.7)
    plain = [VARIABLES[name] for name in names if not VARIABLES[name].period]
    for i, variable in enumerate(plain):
        total = sum(variance[j] for j, other in enumerate(plain) if other.kind == variable.kind)
        scale[i] = (total + (SMALLEST_MOTION * variable.width) ** 2) ** -0.5
    return replace(linear, centre=centre, scale=np.append(scale, 2) if linear.is_ligand else scale)
