"""Heatmaps for a paper, and the plot of the sampling."""

import textwrap
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.colors import LinearSegmentedColormap, Normalize
from numpy.typing import NDArray

from rescca.analysis.diagnostics.advice import FEW_INDEPENDENT
from rescca.analysis.diagnostics.agreement import top_count
from rescca.analysis.result import SUPPORTED_Q, Result
from rescca.report import palette
from rescca.report.figures.style import figure_files, footnote, heading, residue_axis
from rescca.report.matrices import SCORE_NAMES, colour_limit, pair_matrix
from rescca.report.summary import counted

# Beyond this many residues a cell is too small to see, so supported pairs are drawn as dots.
LARGEST_WITH_CELLS = 100

# More dots than this would make an SVG file slow to open.
MOST_VECTOR_DOTS = 5000


def _scale(ramp: Sequence[str], norm: Normalize) -> dict[str, Any]:
    return {"cmap": LinearSegmentedColormap.from_list("rescca", ramp), "norm": norm}


def _colour_bar(axes: Axes, left: float, scale: dict[str, Any], name: str) -> Colorbar:
    place = axes.inset_axes((left, 0.15, 0.025, 0.55))
    bar = axes.figure.colorbar(ScalarMappable(**scale), cax=place)
    bar.ax.tick_params(length=2, width=0.6, labelsize=7)
    place.text(0.6, 1.02, name, rotation=90, ha="center", size=7, transform=place.transAxes)
    return bar


def _draw_supported(axes: Axes, values: NDArray, supported: NDArray, scale: dict[str, Any]) -> None:
    """Colour the supported cells, and mark those below the diagonal so that each can be seen."""
    size = len(values)
    axes.imshow(np.where(supported, values, np.nan), **scale, interpolation="none")
    rows, columns = np.nonzero(np.tril(supported, -1))
    if not len(rows):
        message = "No pair is significant"
        axes.text(0.3, 0.2, message, ha="center", color=palette.MUTED, transform=axes.transAxes)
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
    values: NDArray,
    labels: Sequence[str],
    supported: NDArray[np.bool_] | None,
    colour_label: str,
    *,
    diverging: bool = False,
) -> None:
    """Draw a symmetric (R, R) matrix with residue axes and a colour bar.

    Pairs where `supported` (R, R) is set are in full colour, in both triangles. The others are
    muted, and only in the upper. With None, both triangles hold every value in one scale. The
    diagonal is blank and does not count for the scale.
    Draw inside `rescca.report.figures.style.figure_files` for the house style.
    """
    size, limit = len(labels), colour_limit(values)
    norm = Normalize(-limit if diverging else 0, limit)
    values = np.where(np.eye(size, dtype=bool), np.nan, values)
    if supported is None:
        scale = _scale(palette.DIVERGING if diverging else palette.SEQUENTIAL, norm)
        axes.imshow(values, **scale, interpolation="none")
        bar = _colour_bar(axes, 1.06, scale, "")
    else:
        scale = _scale(palette.DIVERGING if diverging else palette.SUPPORTED, norm)
        muted = _scale(palette.UNSUPPORTED_DIVERGING if diverging else palette.UNSUPPORTED, norm)
        upper = np.where(np.tri(size, dtype=bool), np.nan, values)
        axes.imshow(upper, **muted, interpolation="none")
        _draw_supported(axes, values, supported, scale)
        _colour_bar(axes, 1.06, muted, "Not significant").set_ticks([])
        bar = _colour_bar(axes, 1.095, scale, f"q < {SUPPORTED_Q}")
    bar.set_label(colour_label)
    axes.axline((0, 0), slope=1, color=palette.BLANK, linewidth=0.6, zorder=0.5)
    residue_axis(axes, labels, "x")
    residue_axis(axes, labels, "y")
    axes.set(xlim=(-0.5, size - 0.5), ylim=(size - 0.5, -0.5))


def evidence_caption(supported: NDArray[np.bool_] | None) -> str:
    """How to read the two triangles of `draw_heatmap`."""
    if supported is None:
        return "Significance was not tested (shifts: 0): a high score may be chance."
    if count := int(np.tril(supported, -1).sum()):
        pairs = counted(count, "pair")
        return f"Upper triangle: all pairs. Lower triangle: the {pairs} with q < {SUPPORTED_Q}."
    return f"No pair has q < {SUPPORTED_Q}: chance can explain every value shown."


def write_heatmap(
    path: Path, title: str, label: str, matrix: pd.DataFrame, q: NDArray, diverging: bool = False
) -> None:
    """Write a matrix as PNG and SVG. `q` (R, R) holds its q-values, or only NaN."""
    supported = None if np.isnan(q).all() else q < SUPPORTED_Q
    paths = map(path.with_suffix, (".png", ".svg"))
    with figure_files((6.8, 6.3 if diverging else 6.1), *paths) as figure:
        axes, labels = figure.subplots(), list(matrix.index)
        draw_heatmap(axes, matrix.to_numpy(), labels, supported, label, diverging=diverging)
        axes.set_title(textwrap.fill(title, 70), fontweight="bold", fontsize=10, pad=8)
        footnote(figure, evidence_caption(supported))


def write_heatmaps(result: Result, name: str, folder: str | Path) -> None:
    """Write a heatmap of each score."""
    labels = list(result.direct.index)
    for score, title in SCORE_NAMES.items():
        q = pair_matrix(result.pairs, f"{score}_q", labels)
        matrix = getattr(result, score)
        write_heatmap(Path(folder, score), f"{name}: {title.lower()}", title, matrix, q)


def _draw_convergence(axes: Axes, result: Result, measure: str, label: str) -> None:
    table = result.convergence
    looks = zip(("o-", "s--", "^:"), palette.SCORES, strict=True)
    for (score, title), (style, colour) in zip(SCORE_NAMES.items(), cycle(looks)):
        values = table[f"{score}_{measure}"]
        axes.plot(table.frames, values, style, color=colour, markersize=3, lw=1.2, label=title)
    axes.set(xlabel="Conformations used", ylabel=label, xlim=(0, None))
    axes.locator_params(axis="x", nbins=4, integer=True)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set_ylim(min(axes.get_ylim()[0], 0), 1.04)
    axes.legend(loc="best")


def _draw_samples(axes: Axes, result: Result) -> None:
    samples = result.residues.set_index("residue").effective_samples.loc[result.direct.index]
    few, position = (samples < FEW_INDEPENDENT).to_numpy(), np.arange(len(samples))
    size = 14 if len(samples) < 200 else 5
    axes.scatter(position[~few], samples[~few], size, palette.BLUE, linewidths=0)
    axes.scatter(position[few], samples[few], size * 1.4, palette.ORANGE, marker="v", linewidths=0)
    axes.axhline(FEW_INDEPENDENT, color=palette.MUTED, linewidth=0.6, linestyle=":")
    axes.set(yscale="log", ylim=(0.8, max(100, 1.6 * samples.max())), ylabel="Independent samples")
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_minor_formatter("")
    residue_axis(axes, list(samples.index))
    axes.set_title(f"Samples per residue: {few.sum():,} of {len(few):,} below {FEW_INDEPENDENT}")


def write_sampling_plot(result: Result, name: str, folder: str | Path) -> None:
    """Write ``sampling.png``: how the ranking settles, and each residue's effective sample size."""
    settles = len(result.convergence) > 0
    layout: list = [["correlation", "overlap"]] * settles + [["samples", "samples"]]
    with figure_files((6.8, 5.4 if settles else 3.2), Path(folder, "sampling.png")) as figure:
        panels = figure.subplot_mosaic(layout)
        heading(figure, f"{name}: sampling")
        _draw_samples(panels["samples"], result)
        if settles:
            top = counted(top_count(len(result.pairs)), "pair")
            _draw_convergence(
                panels["correlation"], result, "correlation", "Correlation with final scores"
            )
            _draw_convergence(panels["overlap"], result, "overlap", f"Share of the final top {top}")
            panels["correlation"].set_title("How the scores settle")
            panels["overlap"].set_title("How the ranking settles")
        else:
            reason = "shifts: 0" if not result.settings["shifts"] else "too few conformations"
            footnote(figure, f"How the ranking settles was not measured ({reason}).")
