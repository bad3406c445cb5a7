"""The plot of the sampling."""

from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from rescca.checks import FEW_INDEPENDENT, top_count
from rescca.report import palette
from rescca.report.figures.style import figure_files, footnote, heading, residue_axis
from rescca.report.matrices import SCORE_NAMES
from rescca.studies import Couplings
from rescca.support import counted


def _draw_convergence(axes: Axes, result: Couplings, measure: str, label: str) -> None:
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
    settles = len(result.convergence) > 0
    layout: list = [["correlation", "overlap"]] * settles + [["samples", "samples"]]
    with figure_files((6.8, 5.4 if settles else 3.2), Path(folder, "sampling")) as figure:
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
