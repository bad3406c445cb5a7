"""Why two residues are coupled: their canonical functions, and their joint states."""

from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from rescca.kernel import Basis, FeatureMap, subsample
from rescca.report.views import View, residue_views
from rescca.scores import SAMPLE_FRAMES
from rescca.studies import Couplings, frames_of
from rescca.support import Array

CURVE_BINS, MAP_BINS, RANK_BINS = 36, 18, 36

# A bin with less of the ensemble than this is left blank, and a state with less is not listed.
RAREST = 0.002

# A variable that spends less than this outside its commonest state does not change state.
SELDOM = 0.02

# A second variable is shown when it explains this much more of the canonical function's variance.
SECOND_VARIABLE_GAIN = 0.15

# Wells that explain less than this share of what their angles do hide a motion within a well.
TELLING_WELLS = 0.5


class Side(NamedTuple):
    """One residue: its canonical `function` (n,), its variables, and those that carry it."""

    function: Array
    views: list[View]
    chosen: list[View]


def binned(index: Array, size: int, weights: Array, values: Array) -> tuple[Array, Array]:
    """The weight in each of `size` bins, and the weighted mean of `values` there (0 if empty)."""
    share = np.bincount(index, weights, size)
    return share, np.bincount(index, weights * values, size) / np.where(share > 0, share, 1)


def explained(indices: list[Array], weights: Array, function: Array) -> float:
    """The R² of a function of variance 1 on the cells of a grid, adjusted for their number."""
    cell = np.ravel_multi_index(indices, [index.max() + 1 for index in indices])
    share, mean = binned(cell, 0, weights, function)
    free = 1 - np.count_nonzero(share) * (weights @ weights)
    return 1 - (1 - share @ mean**2) / free if free > 0.2 else 0.0


def telling_views(views: list[View], weights: Array, function: Array) -> list[View]:
    """The one variable, or the two, that a canonical function follows most closely, best first."""
    bins = {view: view.bins(RANK_BINS) for view in views}
    alone = {view: explained([bins[view]], weights, function) for view in views}
    ranked = sorted(views, key=lambda view: -alone[view])
    options = [(alone[ranked[0]] + SECOND_VARIABLE_GAIN, ranked[:1])] + [
        (explained([bins[a] // 2, bins[b] // 2], weights, function), [a, b])
        for a, b in combinations(ranked[:6], 2)
    ]
    return max(options, key=lambda option: option[0])[1]


def joint_states(views: list[View]) -> tuple[Array, list[str]]:
    """Shape (n,): each frame's combination of the views' states, and the name of each."""
    names = [view.names for view in views]
    index = np.ravel_multi_index([view.states for view in views], list(map(len, names)))
    return index, ["\n".join(parts) for parts in product(*names)]


class Explainer:
    """Explains pairs from a weighted subsample of at `most` so many frames."""

    def __init__(self, result: Couplings, most: int = SAMPLE_FRAMES) -> None:
        self._result, self._dihedrals = result, frames_of(result)[0]
        self._frames, weights = subsample(self._dihedrals.probabilities, most, seed=0)
        self.weights = weights / weights.sum()

    def own_states(self, label: str) -> tuple[Array, list[str]]:
        """The `joint_states` of a residue's first two variables that change state, for any pair."""
        table = self._dihedrals.values(self._frames, label)
        views = residue_views(self._dihedrals, label, table, self.weights)
        moving = [v for v in views if np.bincount(v.states, self.weights).max() < 1 - SELDOM]
        return joint_states(moving[:2] or views[:1])

    def _side(self, label: str, basis: Basis) -> Side:
        table = self._dihedrals.values(self._frames, label)
        values = np.empty((1, len(table)), dtype=basis.projection.dtype)
        FeatureMap(basis).fill(table, values)
        function = values[0] - self.weights @ values[0]
        function /= np.sqrt(self.weights @ function**2) or 1
        views = residue_views(self._dihedrals, label, table, self.weights, function)
        return Side(function, views, telling_views(views, self.weights, function))

    def sides(self, first: str, second: str) -> tuple[Side, Side]:
        """What carries the dependence in each residue of a pair."""
        canonical = self._result.canonical(first, second)
        return self._side(first, canonical.first), self._side(second, canonical.second)

    def _means(self, index: Array, size: int, values: Array, rarest: float) -> dict[str, list]:
        share, mean = binned(index, size, self.weights, values)
        rounded = zip(mean.round(2).tolist(), share >= rarest, strict=True)
        return {"share": share.round(3).tolist(), "mean": [m if on else None for m, on in rounded]}

    def _plots(self, side: Side) -> dict[str, Any]:
        plots: dict[str, Any] = {
            "curves": [
                {"name": v.symbol, "unit": v.unit, "start": round(v.start, 3)}
                | {"span": round(v.span, 3)}
                | self._means(v.bins(CURVE_BINS), CURVE_BINS, side.function, RAREST)
                for v in side.views
            ],
            "chosen": [side.views.index(view) for view in side.chosen],
        }
        if len(side.chosen) == 2:
            index = side.chosen[1].bins(MAP_BINS) * MAP_BINS + side.chosen[0].bins(MAP_BINS)
            plots["map"] = self._means(index, MAP_BINS**2, side.function, RAREST / 4)["mean"]
        return plots

    def _states(self, side: Side) -> tuple[Array, list[str]]:
        """By wells or, where those miss the canonical function, by thirds."""
        options = side.chosen, [view.in_thirds(self.weights) for view in side.chosen]
        wells, thirds = (
            explained([view.states for view in views], self.weights, side.function)
            for views in options
        )
        return joint_states(options[bool(wells < TELLING_WELLS * thirds)])

    def explain(self, first: str, second: str) -> dict[str, Any]:
        """What the report shows of one pair.

        Returns
        -------
        dict
            ``rows`` and ``columns`` name the states of each residue. ``observed`` holds their
            joint populations, and ``expected`` the products of the two residues' own populations.
            ``sides`` holds, for each residue, its canonical function's mean in bins of each
            variable (``curves``) and, where two act together, of both (``map``).
        """
        sides = self.sides(first, second)
        (a, rows), (b, columns) = map(self._states, sides)
        joint = np.bincount(a * len(columns) + b, self.weights, len(rows) * len(columns))
        joint = joint.reshape(len(rows), len(columns))
        own = joint.sum(axis=1), joint.sum(axis=0)
        kept = [np.flatnonzero(share >= RAREST) for share in own]
        return {
            "rows": [rows[i] for i in kept[0]],
            "columns": [columns[i] for i in kept[1]],
            "observed": joint[np.ix_(*kept)].round(3).tolist(),
            "expected": np.outer(*own)[np.ix_(*kept)].round(3).tolist(),
            "sides": [self._plots(side) for side in sides],
        }
