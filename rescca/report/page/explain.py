"""Why two residues are coupled: their joint rotamers, and their canonical functions."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations, product
from typing import Any

import numpy as np

from rescca.analysis.result import Result
from rescca.analysis.scores.canonical import SAMPLE_FRAMES
from rescca.arrays import Array
from rescca.ensemble.protein.chemistry import parent_name
from rescca.ensemble.protein.residue import Residue
from rescca.kernel.basis import Basis, subsample
from rescca.kernel.features import FeatureMap
from rescca.kernel.von_mises import angle_folds

CURVE_BINS, MAP_BINS = 24, 18

# A bin with less of the ensemble than this is left blank, and a rotamer with less is not listed.
RAREST = 0.002

# A second angle is shown when it explains this much more of the canonical function's variance.
SECOND_ANGLE_GAIN = 0.15

# Torsions next to a flat group, which have no three staggered wells.
_PLANAR = dict.fromkeys(("ASN", "ASP", "HIS", "PHE", "TRP", "TYR"), "chi2") | dict.fromkeys(
    ("GLN", "GLU"), "chi3"
)
_BACKBONE_WELLS = {"phi": (-140, -65, 60), "psi": (-35, 140)}


def angle_symbol(name: str) -> str:
    """Such as ``χ1`` for ``chi1``."""
    return {"phi": "φ", "psi": "ψ"}.get(name, name.replace("chi", "χ"))


@dataclass(frozen=True, eq=False)
class Angle:
    """One angle over the sampled frames.

    Attributes
    ----------
    start, period
        The range in which it is plotted, in degrees. A symmetric end group has a period of 180.
    turns
        Shape (n,): its place in that range, from 0 to 1.
    centres, wells
        The degrees at the middle of each well, and shape (n,): the nearest well.
    """

    symbol: str
    start: int
    period: int
    turns: Array
    centres: tuple[int, ...]
    wells: Array

    def bins(self, count: int) -> Array:
        """Shape (n,): the index of each frame among `count` equal bins."""
        return np.minimum((self.turns * count).astype(np.intp), count - 1)


def _angle(label: str, name: str, fold: int, degrees: Array) -> Angle:
    period = 360 // fold
    # Side-chain angles run from 0, so that no staggered well is cut in two.
    start, centres = (-180, _BACKBONE_WELLS[name]) if name in _BACKBONE_WELLS else (0, ())
    if not centres:
        planar = _PLANAR.get(parent_name(Residue.parse(label).name)) == name or fold > 1
        centres = tuple(range(0, period, period // 4)) if planar else (60, 180, 300)
    offsets = (degrees[:, None] - centres + period / 2) % period - period / 2
    turns = ((degrees - start) % period / period).astype(np.float32)
    wells = np.abs(offsets).argmin(axis=1).astype(np.int8)
    return Angle(angle_symbol(name), start, period, turns, centres, wells)


def rotamers(angles: tuple[Angle, ...]) -> tuple[Array, list[str]]:
    """Shape (n,): each frame's combination of the angles' wells, and the name of each."""
    names = [[f"{angle.symbol} {centre}°" for centre in angle.centres] for angle in angles]
    index = np.ravel_multi_index([angle.wells for angle in angles], list(map(len, names)))
    return index, [" ".join(parts) for parts in product(*names)]


def binned(index: Array, size: int, weights: Array, values: Array) -> tuple[Array, Array]:
    """The weight in each of `size` bins, and the weighted mean of `values` there (0 if empty)."""
    share = np.bincount(index, weights, size)
    return share, np.bincount(index, weights * values, size) / np.where(share > 0, share, 1)


def telling_angles(angles: list[Angle], weights: Array, values: Array) -> tuple[Angle, ...]:
    """The one angle, or the two, whose wells best explain a canonical function of variance 1."""

    def explained(chosen: tuple[Angle, ...]) -> float:
        index, names = rotamers(chosen)
        share, mean = binned(index, len(names), weights, values)
        return share @ mean**2 - SECOND_ANGLE_GAIN * len(chosen)

    return max([*combinations(angles, 1), *combinations(angles, 2)], key=explained)


class Explainer:
    """Explains pairs from a weighted subsample of at most `SAMPLE_FRAMES` frames."""

    def __init__(self, result: Result) -> None:
        self._result = result
        self._frames, weights = subsample(result.probabilities, SAMPLE_FRAMES, seed=0)
        self._weights = weights / weights.sum()
        self._residue = cache(self._read)

    def _read(self, label: str) -> tuple[Array, list[Angle]]:
        dihedrals = self._result.dihedrals
        degrees = np.asarray(dihedrals.degrees[self._frames, dihedrals.spans[label]])
        described = zip(
            dihedrals.angle_names(label), angle_folds(dihedrals, label), degrees.T, strict=True
        )
        return degrees, [_angle(label, *angle) for angle in described]

    def _means(self, index: Array, size: int, values: Array, rarest: float) -> dict[str, list]:
        share, mean = binned(index, size, self._weights, values)
        rounded = zip(mean.round(2).tolist(), share >= rarest, strict=True)
        return {"share": share.round(3).tolist(), "mean": [m if on else None for m, on in rounded]}

    def _side(self, label: str, function: Basis) -> tuple[dict[str, Any], Array, list[str]]:
        """One residue's plots, then its `rotamers`."""
        degrees, angles = self._residue(label)
        values = np.empty((1, len(degrees)), dtype=function.projection.dtype)
        FeatureMap(function).fill(degrees, values)
        chosen = telling_angles(angles, self._weights, values[0])
        plots: dict[str, Any] = {
            "curves": [
                {"angle": angle.symbol, "start": angle.start, "period": angle.period}
                | self._means(angle.bins(CURVE_BINS), CURVE_BINS, values[0], RAREST)
                for angle in angles
            ],
            "chosen": [angles.index(angle) for angle in chosen],
        }
        if len(chosen) == 2:
            index = chosen[1].bins(MAP_BINS) * MAP_BINS + chosen[0].bins(MAP_BINS)
            plots["map"] = self._means(index, MAP_BINS**2, values[0], RAREST / 4)["mean"]
        return plots, *rotamers(chosen)

    def explain(self, first: str, second: str) -> dict[str, Any]:
        """What the report shows of one pair.

        Returns
        -------
        dict
            ``rows`` and ``columns`` name the rotamers of each residue. ``observed`` holds their
            joint populations, and ``expected`` the products of the two residues' own populations.
            ``sides`` holds, for each residue, its canonical function's mean in bins of each angle
            (``curves``) and, where two angles act together, of both (``map``).
        """
        canonical = self._result.canonical(first, second)
        plots_a, a, rows = self._side(first, canonical.first)
        plots_b, b, columns = self._side(second, canonical.second)
        joint = np.bincount(a * len(columns) + b, self._weights, len(rows) * len(columns))
        joint = joint.reshape(len(rows), len(columns))
        own = joint.sum(axis=1), joint.sum(axis=0)
        kept = [np.flatnonzero(share >= RAREST) for share in own]
        return {
            "rows": [rows[i] for i in kept[0]],
            "columns": [columns[i] for i in kept[1]],
            "observed": joint[np.ix_(*kept)].round(3).tolist(),
            "expected": np.outer(*own)[np.ix_(*kept)].round(3).tolist(),
            "sides": [plots_a, plots_b],
        }
