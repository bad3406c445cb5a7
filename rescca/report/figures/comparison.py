"""The figures of a comparison."""

import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rescca.report import palette
from rescca.report.figures.heatmap import (
    draw_heatmap,
    evidence_caption,
    supported_pairs,
    write_heatmap,
)
from rescca.report.figures.residue_bars import draw_separation
from rescca.report.figures.style import figure_files, footnote, heading
from rescca.report.matrices import pair_matrix
from rescca.report.summary import q_text
from rescca.significance import SUPPORTED_Q
from rescca.studies import BIN_DEGREES, CENTRES, Differences
from rescca.variables import VARIABLES

SHOWN_RESIDUES = 5
EDGES = np.append(CENTRES, CENTRES[-1] + BIN_DEGREES) - BIN_DEGREES / 2


def _difference(comparison: Differences, names: tuple[str, str], folder: Path) -> None:
    def draw(axes: Axes) -> str:
        pairs, labels = comparison.pairs, comparison.labels
        scale = textwrap.fill(f"Stronger in {names[0]}  ←  0  →  stronger in {names[1]}", 70)
        values = pair_matrix(pairs, "difference", labels)
        found = supported_pairs(pairs, "q", labels)
        draw_heatmap(axes, values, labels, found, scale, diverging=True)
        return evidence_caption(found)

    write_heatmap(folder / "difference", f"{' → '.join(names)}: change in direct coupling", draw)


def _separation(comparison: Differences, names: tuple[str, str], folder: Path) -> None:
    with figure_files((6.8, 3.2), folder / "separation") as figure:
        draw_separation(figure.subplots(), comparison)
        heading(figure, f"{' → '.join(names)}: how well each residue tells them apart")


def _distributions(comparison: Differences, names: tuple[str, str], folder: Path) -> None:
    residues, table = comparison.residues.dropna(subset="separation"), comparison.distributions
    residues = residues[residues.residue.isin(table.residue)]
    if residues.empty:
        with figure_files((6.8, 1), folder / "distributions") as figure:
            heading(figure, f"{' → '.join(names)}: only positions were compared, and no angles")
        return
    shown = residues.iloc[np.argsort(~(residues.q < SUPPORTED_Q).to_numpy(), kind="stable")]
    shown = shown.head(SHOWN_RESIDUES)
    table = table[table.residue.isin(shown.residue)]
    angles = [name for name in VARIABLES if name in set(table.angle)][:6]
    with figure_files((6.8, 1 + 1.15 * len(shown)), folder / "distributions") as figure:
        grid = figure.subplots(len(shown), len(angles), squeeze=False)
        for panels, row in zip(grid, shown.itertuples(), strict=True):
            for axes, angle in zip(panels, angles, strict=True):
                found = table[(table.residue == row.residue) & (table.angle == angle)]
                # Chi angles run from 0 to 360°, so that no edge cuts the well at 180°.
                offset = 180 if angle.startswith("chi") else 0
                curves = np.roll(found.iloc[:, 3:].to_numpy(), offset // BIN_DEGREES, axis=1)
                edges = EDGES + offset
                for state, shares in zip(found.state, curves, strict=True):
                    colour = (palette.BLUE, palette.ORANGE)[state]
                    axes.stairs(shares, edges, fill=True, color=colour, alpha=0.2)
                    axes.stairs(shares, edges, color=colour, linestyle=("-", "--")[state])
                axes.set(xlim=edges[[0, -1]], xticks=edges[0] + [60, 180, 300], yticks=[])
                axes.tick_params(length=2, labelsize=7)
                axes.text(0.03, 0.95, angle, va="top", transform=axes.transAxes)
                axes.margins(y=0.3)
                axes.set_visible(len(found) > 0)
            evidence = "" if pd.isna(row.q) else f"\n{q_text(row.q)}"
            text = f"{row.residue}\nseparation {row.separation:.2f}{evidence}"
            first = next((axes for axes in panels if axes.get_visible()), panels[0])
            first.set_ylabel(text, rotation=0, ha="right", va="center")
        lines = [
            first.plot([], [], style, color=colour)[0]
            for style, colour in (("-", palette.BLUE), ("--", palette.ORANGE))
        ]
        figure.legend(lines, names, loc="outside lower center", ncols=2)
        heading(
            figure, f"{' → '.join(names)}: angles, in degrees, of the residues that differ most"
        )


def _tsybakov(comparison: Differences, names: tuple[str, str], folder: Path) -> None:
    curve, right = comparison.tsybakov, comparison.summary["accuracy"]
    with figure_files((5.2, 3.6), folder / "tsybakov") as figure:
        axes = figure.subplots()
        axes.plot(curve.level, curve.share, color=palette.BLUE)
        axes.set(xlim=(0, curve.level.max()), ylim=(0, 1.02), xlabel="Level L")
        axes.set_ylabel("Share of conformations with |f| ≤ L")
        axes.set_title(f"All residues together place {right:.1%} of held-out frames rightly")
        heading(figure, f"{' → '.join(names)}: what lies between the states", 55)
        note = "f is fitted to −1 and +1. A curve that rises early means that the states overlap."
        footnote(figure, note)


def write_comparison_figures(comparison: Differences, folder: Path) -> None:
    """Write ``difference``, ``separation``, ``distributions`` and ``tsybakov``."""
    for draw in (_difference, _separation, _distributions, _tsybakov):
        draw(comparison, comparison.names, folder)
