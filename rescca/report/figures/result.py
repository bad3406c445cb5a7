"""The figures of a result: its heatmaps, its sites and its sampling."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rescca.checks import AGREEING, FEW_INDEPENDENT
from rescca.report import palette
from rescca.report.adequacy import adequacy, disjoint_parts
from rescca.report.figures.heatmap import draw_matrix, write_heatmap
from rescca.report.figures.residue_bars import draw_profile
from rescca.report.figures.style import figure_files, residue_axis
from rescca.report.matrices import MATRIX_NAMES, SCORE_NAMES
from rescca.settings import Protein
from rescca.studies import Couplings
from rescca.support import file_name


def _draw_agreement(axes: Axes, parts: pd.DataFrame) -> None:
    axes.plot(parts.frames, parts.agreement, "o-", color=palette.BLUE, markersize=3, lw=1.2)
    axes.axhline(AGREEING, color=palette.MUTED, linewidth=0.6, linestyle=":")
    axes.set(xlabel="Conformations in each part", ylabel="Agreement of the scores")
    axes.set(xlim=(0, 1.08 * parts.frames.max()), ylim=(min(parts.agreement.min(), 0) - 0.05, 1))
    axes.locator_params(axis="x", nbins=4, integer=True)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set_title(f"The start against the end: noise gives 0, and {AGREEING} is enough")


def _draw_samples(axes: Axes, result: Couplings) -> None:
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


def write_sampling_plot(result: Couplings, name: str, folder: str | Path) -> None:
    """Write ``sampling``: the verdict, how disjoint parts agree, and each residue's samples."""
    parts, title = disjoint_parts(result), f"{name}: {adequacy(result).verdict}"
    with figure_files((6.8, 5.4 if len(parts) else 3.2), Path(folder, "sampling"), title) as figure:
        panels = figure.subplots(1 + bool(len(parts)), squeeze=False)[:, 0]
        _draw_samples(panels[-1], result)
        if len(parts):
            _draw_agreement(panels[0], parts)


def write_figures(result: Couplings, config: Protein, folder: Path) -> None:
    """Write a heatmap of each matrix, ``sampling`` and ``sites/KEY``, as PNG, SVG and PDF."""
    for score, title in MATRIX_NAMES.items():
        if getattr(result, score) is not None:
            draw = partial(draw_matrix, result=result, score=score)
            write_heatmap(Path(folder, score), f"{config.name}: {title.lower()}", draw)
        else:
            for ending in ("png", "svg", "pdf"):
                Path(folder, f"{score}.{ending}").unlink(missing_ok=True)
    write_sampling_plot(result, config.name, folder)
    for site in result.sites:
        title = f"{config.name}: what is coupled to {site}"
        with figure_files((6.8, 5.2), Path(folder, "sites", file_name(site)), title) as figure:
            for axes, score in zip(figure.subplots(len(SCORE_NAMES)), SCORE_NAMES, strict=True):
                draw_profile(axes, result, site, score)
