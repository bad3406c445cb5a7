"""The figures of a result: its heatmaps, its sites and its sampling."""

from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from rescca.checks import FEW_INDEPENDENT, top_count
from rescca.report import palette
from rescca.report.figures.heatmap import draw_matrix, write_heatmap
from rescca.report.figures.residue_bars import draw_profile
from rescca.report.figures.style import figure_files, footnote, residue_axis
from rescca.report.matrices import MATRIX_NAMES, SCORE_NAMES
from rescca.settings import Protein
from rescca.studies import Couplings
from rescca.support import counted, file_name


def _draw_convergence(axes: Axes, result: Couplings, measure: str, label: str) -> None:
    table = result.convergence
    for score, style, colour in zip(SCORE_NAMES, ("o-", "s--"), palette.SCORES, strict=False):
        values, title = table[f"{score}_{measure}"], SCORE_NAMES[score]
        axes.plot(table.frames, values, style, color=colour, markersize=3, lw=1.2, label=title)
    axes.set(xlabel="Conformations used", ylabel=label, xlim=(0, None))
    axes.locator_params(axis="x", nbins=4, integer=True)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set_ylim(min(axes.get_ylim()[0], 0), 1.04)
    axes.legend(loc="best")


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
    """Write ``sampling``: how the ranking settles, and each residue's effective sample size."""
    stem, title = Path(folder, "sampling"), f"{name}: sampling"
    if result.convergence.empty:
        reason = "too few conformations" if result.settings["shifts"] else "shifts: 0"
        with figure_files((6.8, 3.2), stem, title) as figure:
            _draw_samples(figure.subplot_mosaic([["samples", "samples"]])["samples"], result)
            footnote(figure, f"How the ranking settles was not measured ({reason}).")
        return
    top = counted(top_count(len(result.pairs)), "pair")
    with figure_files((6.8, 5.4), stem, title) as figure:
        panels = figure.subplot_mosaic([["scores", "ranking"], ["samples", "samples"]])
        _draw_samples(panels["samples"], result)
        _draw_convergence(panels["scores"], result, "correlation", "Correlation with final scores")
        _draw_convergence(panels["ranking"], result, "overlap", f"Share of the final top {top}")
        panels["scores"].set_title("How the scores settle")
        panels["ranking"].set_title("How the ranking settles")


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
