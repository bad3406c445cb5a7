"""Why two residues are coupled: the motion that holds their evidence, and their joint states."""

from functools import lru_cache
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from rescca.ensemble import arrange
from rescca.kernel import Stream
from rescca.report.views import View, residue_views
from rescca.scores import SAMPLE_FRAMES
from rescca.significance import FEWEST_WITNESSES, Course, Frames, motion
from rescca.studies import Couplings, frames_of
from rescca.support import Array

CURVE_BINS, MAP_BINS, RANK_BINS = 36, 18, 36

# A bin with less of the ensemble than this is left blank, and a state with less is not listed.
RAREST = 0.002

# A second variable is shown when it explains this much more of the function's variance.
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
    """The one variable, or the two, that a function follows most closely, best first."""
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
    """Explains pairs from a weighted sample of about `most` frames."""

    def __init__(self, result: Couplings, most: int = SAMPLE_FRAMES) -> None:
        dihedrals, model = frames_of(result)
        self._dihedrals, self._result = arrange(dihedrals).dihedrals, result
        witnesses = len(self._dihedrals.replicas) >= FEWEST_WITNESSES
        self._frames = Frames.of(Stream(self._dihedrals, model.leading()), most, witnesses)
        self.weights = self._frames.sample.p / self._frames.sample.p.sum()
        self._course = lru_cache(128)(self._functions)

    def views(self, label: str, function: Array | None = None) -> list[View]:
        """The `residue_views` in these frames."""
        table = self._dihedrals.values(self._frames.sample.frames, label)
        return residue_views(self._dihedrals, label, table, self.weights, function)

    def _functions(self, label: str, kind: str) -> tuple[Array, Course]:
        """Those of a residue's ``position`` or ``angles``; or of all its variables."""
        index = self._result.direct.index.get_loc(label)
        cut = self._frames.stream.model.bases[index].explicit
        unit = self._frames.part_of(
            index, {"position": slice(cut), "angles": slice(cut, None)}.get(kind, slice(None))
        )
        values, say = self._frames.functions(unit, kind != "position")
        return values, self._frames.course(values, say)

    def _kind(self, label: str, carrier: str) -> str:
        basis = self._frames.stream.model.bases[self._result.direct.index.get_loc(label)]
        return carrier.replace("positions", "position") if 0 < basis.explicit < basis.size else ""

    def _side(self, label: str, kind: str, function: Array) -> Side:
        function = function / (np.sqrt(self.weights @ function**2) or 1)
        views = [
            v
            for v in self.views(label, function)
            if kind in ("", "none", "angles" if v.wells else "position")
        ]
        return Side(function, views, telling_views(views, self.weights, function))

    def sides(self, first: str, second: str, carrier: str = "none") -> list[Side]:
        """The `motion` in each residue of a pair, among the variables that its `carrier` names."""
        labels = first, second
        kinds = list(map(self._kind, labels, (carrier.split("-") * 2)[:2]))
        values, courses = zip(*map(self._course, labels, kinds), strict=True)
        return list(map(self._side, labels, kinds, map(np.dot, motion(*courses), values)))

    def shares(self, first: View, second: View, bins: int) -> Array:
        """Shape (bins, bins): the weight at each two values."""
        edges = [range(bins + 1)] * 2
        return np.histogram2d(first.bins(bins), second.bins(bins), edges, weights=self.weights)[0]

    def _means(self, index: Array, size: int, values: Array, rarest: float) -> dict[str, list]:
        share, mean = binned(index, size, self.weights, values)
        rounded = zip(mean.round(2).tolist(), share >= rarest, strict=True)
        return {"share": share.round(3).tolist(), "mean": [m if on else None for m, on in rounded]}

    def _plots(self, side: Side) -> dict[str, Any]:
        plots: dict[str, Any] = {
            "curves": [
                v.axis | self._means(v.bins(CURVE_BINS), CURVE_BINS, side.function, RAREST)
                for v in side.views
            ],
            "chosen": [side.views.index(view) for view in side.chosen],
        }
        if len(side.chosen) == 2:
            index = side.chosen[1].bins(MAP_BINS) * MAP_BINS + side.chosen[0].bins(MAP_BINS)
            plots["map"] = self._means(index, MAP_BINS**2, side.function, RAREST / 4)["mean"]
        return plots

    def _states(self, side: Side) -> tuple[Array, list[str]]:
        """By wells or, where those miss the function, by thirds."""
        options = side.chosen, [view.in_thirds(self.weights) for view in side.chosen]
        wells, thirds = (
            explained([view.states for view in views], self.weights, side.function)
            for views in options
        )
        return joint_states(options[bool(wells < TELLING_WELLS * thirds)])

    def explain(self, first: str, second: str, carrier: str = "none") -> dict[str, Any]:
        """What the report shows of one pair.

        Returns
        -------
        dict
            ``rows`` and ``columns`` name the states of each residue. ``observed`` holds their
            joint populations, and ``expected`` the products of the two residues' own populations.
            ``sides`` holds, for each residue, its function's mean in bins of each
            variable (``curves``) and, where two act together, of both (``map``). Between positions
            those are straight lines, so the ``density`` of the two ``variables`` takes their place.
        """
        sides = self.sides(first, second, carrier)
        (a, rows), (b, columns) = map(self._states, sides)
        joint = np.bincount(a * len(columns) + b, self.weights, len(rows) * len(columns))
        joint = joint.reshape(len(rows), len(columns))
        own = joint.sum(axis=1), joint.sum(axis=0)
        kept = [np.flatnonzero(share >= RAREST) for share in own]
        plots: dict[str, Any] = {"sides": [self._plots(side) for side in sides]}
        if not any(view.wells for side in sides for view in side.chosen):
            views = [side.chosen[0] for side in sides]
            shares = self.shares(views[0], views[1], MAP_BINS).round(4).tolist()
            plots = {"variables": [view.axis for view in views], "density": shares}
        return plots | {
            "rows": [rows[i] for i in kept[0]],
            "columns": [columns[i] for i in kept[1]],
            "observed": joint[np.ix_(*kept)].round(3).tolist(),
            "expected": np.outer(*own)[np.ix_(*kept)].round(3).tolist(),
        }
