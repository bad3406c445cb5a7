"""A residue's variables as a reader sees them: each with a range to plot, and a few states."""

from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from rescca.ensemble import Dihedrals
from rescca.studies import STAGGERED
from rescca.support import Array
from rescca.variables import Variable

_BACKBONE_WELLS = {"phi": (-140, -65, 60), "psi": (-35, 140)}
_PUCKERS = {"chi1": (-26, 26), "chi2": (-35, 35)}


def angle_symbol(name: str) -> str:
    """Such as ``χ1`` for ``chi1``."""
    return {"phi": "φ", "psi": "ψ"}.get(name, name.replace("chi", "χ").replace("tor", "τ"))


def angle_start(name: str, parent: str) -> int:
    """Where an angle's axis starts, so that no well is cut in two."""
    return -180 if name in _BACKBONE_WELLS or parent == "PRO" else 0


@dataclass(frozen=True, eq=False)
class View:
    """One variable over the sampled frames.

    Attributes
    ----------
    start, span, values
        The range in which it is plotted, and shape (n,): its values within that range.
    centres, states
        The middle of each state, and shape (n,): each frame's state.
    wells
        Whether the states are rotamer wells. Otherwise they are thirds of the ensemble.
    """

    symbol: str
    unit: str
    start: float
    span: float
    values: Array
    centres: tuple[float, ...]
    states: Array
    wells: bool = True

    def bins(self, count: int) -> Array:
        """Shape (n,): the index of each frame among `count` equal bins."""
        return np.minimum((self.values - self.start) * (count / self.span), count - 1).astype(int)

    @property
    def axis(self) -> dict[str, str | float]:
        """As the page draws it."""
        limits = {"start": round(self.start, 3), "span": round(self.span, 3)}
        return {"name": self.symbol, "unit": self.unit, **limits}

    @property
    def names(self) -> list[str]:
        """Each state, such as ``χ1 60°``."""
        digits = 0 if self.unit == "°" else 2
        texts = (f"{self.symbol} {centre:z.{digits}f}{self.unit}" for centre in self.centres)
        return [text.replace("-", "−") for text in texts]

    def in_thirds(self, weights: Array) -> "View":
        """The same with the lower, middle and upper third of the ensemble for states."""
        values = self.values
        if self.wells:
            # An angle is unwrapped about its mean, as a well may lie across the ends of the axis.
            period = self.span
            mean = np.angle(weights @ np.exp(2j * np.pi * values / period)) * period / (2 * np.pi)
            mean = (mean - self.start) % period + self.start
            values = (values - mean + period / 2) % period - period / 2 + mean
        marks = np.quantile(values, np.arange(1, 6) / 6, weights=weights, method="inverted_cdf")
        states = np.searchsorted(marks[1::2], values).astype(np.int8)
        return replace(self, centres=tuple(marks[::2].tolist()), states=states, wells=False)


def _wells(variable: Variable, parent: str, period: int) -> tuple[int, ...]:
    if known := (_BACKBONE_WELLS | (_PUCKERS if parent == "PRO" else {})).get(variable.name):
        return known
    # The torsion after the staggered ones turns a flat group.
    if variable.name == f"chi{STAGGERED.get(parent, 4) + 1}" or variable.fold > 1:
        return tuple(range(0, period, period // 4))
    return (60, 180, 300)


def _angle(variable: Variable, parent: str, degrees: Array) -> View:
    period = int(variable.period) // variable.fold
    centres = _wells(variable, parent, period)
    offsets = (degrees[:, None] - centres + period / 2) % period - period / 2
    start, states = angle_start(variable.name, parent), np.abs(offsets).argmin(axis=1)
    values = ((degrees - start) % period + start).astype(np.float32)
    symbol = angle_symbol(variable.name)
    return View(symbol, variable.unit, start, period, values, centres, states.astype(np.int8))


def _vector(unit: str, table: Array, weights: Array, function: Array | None) -> list[View]:
    """The deviation along the direction that follows `function` best, or along each principal axis.

    Variables without a `unit` are unit vectors, whose deviation is a turn in radians.
    """
    symbol, unit, factor = ("shift", f" {unit}", 1.0) if unit else ("turn", "°", 180 / np.pi)
    table = table - weights @ table
    covariance = (table.T * weights) @ table
    axes = np.linalg.eigh(covariance)[1].T[::-1][:3]
    directions = {symbol + number: own for number, own in zip("₁₂₃", axes, strict=False)}
    if function is not None:
        ridge = (1e-3 * np.trace(covariance) + 1e-12) * np.eye(len(covariance))
        fitted = np.linalg.solve(covariance + ridge, (weights * function) @ table)
        directions = {symbol: fitted / np.linalg.norm(fitted) if fitted.any() else axes[0]}
    views = []
    for name, direction in directions.items():
        values = factor * table @ direction
        low, high = np.quantile(values, [0.001, 0.999]).tolist()
        view = View(
            name, unit, low, max(high - low, 1e-3), values.clip(low, high), (), values, False
        )
        views.append(view.in_thirds(weights))
    return views


def residue_views(
    dihedrals: Dihedrals, label: str, table: Array, weights: Array, function: Array | None = None
) -> list[View]:
    """Those of each angle, position and orientation, from (n, variables) values."""
    views, parent, variables = [], dihedrals.parents[label], dihedrals.variables(label)
    for _, group in groupby(range(len(variables)), lambda i: variables[i].kind):
        columns = list(group)
        if variables[columns[0]].period:
            views += [_angle(variables[i], parent, table[:, i]) for i in columns]
        else:
            views += _vector(variables[columns[0]].unit, table[:, columns], weights, function)
    return views
