"""Plots on Matplotlib axes: the caller's, or those of a new pyplot figure."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm

from rescca.protein import select_members
from rescca.report import palette
from rescca.report.figures.heatmap import draw_matrix
from rescca.report.figures.residue_bars import draw_profile
from rescca.report.figures.style import house_style
from rescca.report.matrices import MATRIX_NAMES, SCORE_NAMES
from rescca.report.pair_details import Explainer
from rescca.studies import Couplings
from rescca.support import InputError, listing


@contextmanager
def styled(ax: Axes | None, size: tuple[float, float] = (6.8, 3.2)) -> Iterator[Axes]:
    """The given axes, or those of a new figure of `size` inches, in the house style."""
    if ax is None:
        # Made outside the style's block, which would undo what a notebook's backend sets up.
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=size, layout="compressed")[1]
    with house_style():
        yield ax


def _check_score(score: str, known: Collection[str]) -> None:
    if score not in known:
        raise InputError(None, f"{score!r} cannot be plotted", f"Choose from {', '.join(known)}.")


def _residue(result: Couplings, item: str | int) -> str:
    """The label of the one analysed residue that a label, a number or a ligand's name means."""
    if item in result.direct.index:
        return str(item)
    try:
        found = select_members(list(result.direct.index), [str(item)], "the plot", None)
    except InputError:
        sites = f" The sites are {listing(list(result.sites))}." if result.sites else ""
        remedy = f"Use a label of `direct.index`, such as {result.direct.index[0]}.{sites}"
        raise InputError(None, f"{item!r} is no residue that was analysed", remedy) from None
    if len(found) > 1:
        raise InputError(None, f"{item!r} means {listing(found)}", "Give one of these labels.")
    return found[0]


def plot_matrix(result: Couplings, score: str = "direct", ax: Axes | None = None) -> Axes:
    """The heatmap of ``dependence``, ``direct`` or ``cross_correlation``."""
    _check_score(score, MATRIX_NAMES)
    if getattr(result, score) is None:
        cause = "the cross-correlation map needs positions, and this result has none"
        raise InputError(None, cause, 'Load the ensemble with `positions="ca"`.')
    with styled(ax, (6.8, 5.8)) as axes:
        draw_matrix(axes, result, score)
    return axes


def plot_pair(result: Couplings, a: str | int, b: str | int, ax: Axes | None = None) -> Axes:
    """The joint distribution of the two variables that carry most of a pair's dependence."""
    labels = _residue(result, a), _residue(result, b)
    if labels[0] == labels[1]:
        raise InputError(None, f"both residues are {labels[0]}", "Name two different ones.")
    explainer = Explainer(result)
    x, y = (side.chosen[0] for side in explainer.sides(*labels))
    edges = [np.linspace(view.start, view.start + view.span, 49) for view in (x, y)]
    shares = np.histogram2d(x.bins(48), y.bins(48), [range(49)] * 2, weights=explainer.weights)[0]
    ramp = LinearSegmentedColormap.from_list("rescca", palette.SEQUENTIAL)
    with styled(ax, (4.6, 3.8)) as axes:
        mesh = axes.pcolormesh(*edges, 100 * shares.T, cmap=ramp, norm=PowerNorm(0.5, 0))
        axes.figure.colorbar(mesh, ax=axes, label="Share of the ensemble (%)")
        for axis, label, view in zip((axes.xaxis, axes.yaxis), labels, (x, y), strict=True):
            axis.set_label_text(f"{label}, {view.symbol} ({view.unit.strip()})")
            if view.span >= 180:
                axis.set_ticks(np.arange(view.start, view.start + view.span + 1, 60))
    return axes


def plot_profile(
    result: Couplings, residue_or_site: str | int, score: str = "direct", ax: Axes | None = None
) -> Axes:
    """The score of every residue with one residue or site, along the sequence."""
    _check_score(score, SCORE_NAMES)
    is_site = residue_or_site in result.sites
    subject = str(residue_or_site) if is_site else _residue(result, residue_or_site)
    with styled(ax) as axes:
        draw_profile(axes, result, subject, score)
    return axes
