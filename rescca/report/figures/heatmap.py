"""Heatmaps for a paper."""

import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.colors import LinearSegmentedColormap, Normalize, PowerNorm
from matplotlib.ticker import MaxNLocator

from rescca.report import palette
from rescca.report.figures.style import extent, figure_files, footnote, mark_sites, residue_axis
from rescca.report.matrices import MATRIX_NAMES, SCORE_NAMES, pair_matrix
from rescca.report.pair_details import Explainer
from rescca.significance import SUPPORTED_Q
from rescca.studies import Couplings, Differences
from rescca.support import Array, counted

# Beyond this many residues a cell is too small to see, so supported pairs are drawn as dots.
LARGEST_WITH_CELLS = 100

# More dots than this would make an SVG file slow to open.
MOST_VECTOR_DOTS = 5000


def _scale(ramp: Sequence[str], norm: Normalize) -> dict[str, Any]:
    return {"cmap": LinearSegmentedColormap.from_list("rescca", ramp), "norm": norm}


def _colour_bar(axes: Axes, number: int, scale: dict[str, Any], name: str) -> Colorbar:
    """The first or second to the right of the axes. Its width and its name's room are in points."""
    width, height = extent(axes)
    room = min(4.5 * len("Not significant") / height, 0.55) if name else 0
    box = 1 + (16 + 11 * number) / width, 0.12, 8 / width, min(0.86 - room, 0.6 if name else 1)
    place = axes.inset_axes(box)
    bar = axes.figure.colorbar(
        ScalarMappable(**scale), cax=place, ticks=MaxNLocator(max(int(box[3] * height / 25), 1))
    )
    bar.ax.tick_params(length=2, width=0.6, labelsize=7)
    place.text(0.6, 1.04, name, rotation=90, ha="center", size=7, transform=place.transAxes)
    return bar


def _draw_supported(axes: Axes, values: Array, supported: Array, scale: dict[str, Any]) -> None:
    """Colour the supported cells, and mark those below the diagonal so that each can be seen."""
    size = len(values)
    axes.imshow(np.where(supported, values, np.nan), **scale, interpolation="none")
    rows, columns = np.nonzero(np.tril(supported, -1))
    if not len(rows):
        axes.text(
            0.05, 0.05, "No pair is\nsignificant", color=palette.MUTED, transform=axes.transAxes
        )
    elif size > LARGEST_WITH_CELLS:
        order = np.argsort(np.abs(values[rows, columns]))
        rows, columns = rows[order], columns[order]
        points = np.clip(90 / np.sqrt(len(rows)), 1, 5)
        axes.scatter(
            columns,
            rows,
            points**2,
            values[rows, columns],
            **scale,
            linewidths=0,
            clip_on=False,
            zorder=3,
            rasterized=len(rows) > MOST_VECTOR_DOTS,
        )


def draw_heatmap(
    axes: Axes,
    values: Array,
    labels: Sequence[str],
    supported: Array | None,
    colour_label: str,
    *,
    diverging: bool = False,
) -> None:
    """Draw a symmetric (R, R) matrix with residue axes and a colour bar.

    Pairs where `supported` (R, R) is set are in full colour, in both triangles. The others are
    muted, and only in the upper. With None, both triangles hold every value in one scale. The
    diagonal is blank and does not count for the scale.
    Draw inside `rescca.report.figures.style.house_style`.
    """
    size = len(labels)
    limit = float(np.nanmax(np.abs(np.triu(values, 1)), initial=0.01))
    norm = Normalize(-limit if diverging else 0, limit)
    values = np.where(np.eye(size, dtype=bool), np.nan, values)
    if supported is None:
        scale = _scale(palette.DIVERGING if diverging else palette.SEQUENTIAL, norm)
        axes.imshow(values, **scale, interpolation="none")
        bar = _colour_bar(axes, 0, scale, "")
    else:
        scale = _scale(palette.SUPPORTED_DIVERGING if diverging else palette.SUPPORTED, norm)
        muted = _scale(palette.UNSUPPORTED_DIVERGING if diverging else palette.UNSUPPORTED, norm)
        upper = np.where(np.tri(size, dtype=bool), np.nan, values)
        axes.imshow(upper, **muted, interpolation="none")
        _draw_supported(axes, values, supported, scale)
        _colour_bar(axes, 0, muted, "Not significant").set_ticks([])
        bar = _colour_bar(axes, 1, scale, f"q < {SUPPORTED_Q}")
    bar.set_label(colour_label)
    axes.axline((0, 0), slope=1, color=palette.BLANK, linewidth=0.6, zorder=0.5)
    # The frame keeps clear of the outer rows, of which a ligand's is one.
    margin = 0.5 + size / 150
    axes.set(xlim=(-margin, size - 1 + margin), ylim=(size - 1 + margin, -margin))
    residue_axis(axes, labels, "x")
    residue_axis(axes, labels, "y")


def evidence_caption(supported: Array | None) -> str:
    """How to read the two triangles of `draw_heatmap`."""
    if supported is None:
        return "Significance was not tested: a high score may be chance."
    if count := int(np.tril(supported, -1).sum()):
        pairs = counted(count, "pair")
        return f"Upper triangle: all pairs. Lower triangle: the {pairs} with q < {SUPPORTED_Q}."
    return f"No pair has q < {SUPPORTED_Q}: chance can explain every value shown."


def supported_pairs(pairs: pd.DataFrame, column: str, labels: Sequence[str]) -> Array | None:
    """Shape (R, R): where a column of q-values is significant. None if nothing was tested."""
    if pairs[column].isna().all():
        return None
    return pair_matrix(pairs, column, labels) < SUPPORTED_Q


def draw_matrix(axes: Axes, result: Couplings, score: str) -> str:
    """Draw one of a result's matrices with its sites, and return the caption."""
    matrix, signed = getattr(result, score), score not in SCORE_NAMES
    labels = list(matrix.index)
    supported = None if signed else supported_pairs(result.pairs, f"{score}_q", labels)
    draw_heatmap(axes, matrix.to_numpy(), labels, supported, MATRIX_NAMES[score], diverging=signed)
    if marks := mark_sites(axes, labels, result.domain_members | result.site_members, "xy"):
        place: Any = {"loc": "upper left", "bbox_to_anchor": (1.04, 0.08), "borderaxespad": 0}
        axes.legend(marks.values(), marks, handlelength=1, fontsize=7, **place)
    if signed:
        return "Linear correlation of displacements: orange is along, and blue against each other."
    return evidence_caption(supported)


def draw_changes(axes: Axes, comparison: Differences) -> str:
    """Draw the change in each direct coupling, and return the caption."""
    pairs, labels, names = comparison.pairs, comparison.labels, comparison.names
    scale = textwrap.fill(f"Stronger in {names[0]}  ←  0  →  stronger in {names[1]}", 70)
    values, found = pair_matrix(pairs, "difference", labels), supported_pairs(pairs, "q", labels)
    draw_heatmap(axes, values, labels, found, scale, diverging=True)
    return evidence_caption(found)


def draw_pair(axes: Axes, explainer: Explainer, labels: Sequence[str], carrier: str) -> None:
    """Draw the joint distribution of the two variables that carry most of a pair's evidence."""
    x, y = (side.chosen[0] for side in explainer.sides(labels[0], labels[1], carrier))
    edges = [np.linspace(view.start, view.start + view.span, 49) for view in (x, y)]
    shares = explainer.shares(x, y, 48)
    scale = _scale(palette.SEQUENTIAL, PowerNorm(0.5, 0, 100 * shares.max()))
    axes.pcolormesh(*edges, 100 * shares.T, **scale)
    _colour_bar(axes, 0, scale, "").set_label("Share of the ensemble (%)")
    for axis, label, view, length in zip(
        (axes.xaxis, axes.yaxis), labels, (x, y), extent(axes), strict=True
    ):
        axis.set_label_text(f"{label}, {view.symbol} ({view.unit.strip()})")
        if view.span >= 180:
            axis.set_ticks(
                np.arange(
                    view.start, view.start + view.span + 1, 60 if length > view.span / 2 else 180
                )
            )


def write_heatmap(stem: Path, title: str, draw: Callable[[Axes], str]) -> None:
    """Write a titled figure. `draw` fills its axes and returns the caption."""
    with figure_files((6.8, 6.2), stem) as figure:
        axes = figure.subplots()
        footnote(figure, draw(axes))
        axes.set_title(textwrap.fill(title, 70), fontsize=11, pad=8)
