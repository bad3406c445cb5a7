"""The figures of a comparison."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rescca.report import palette
from rescca.report.figures.heatmap import draw_changes, write_heatmap
from rescca.report.figures.residue_bars import draw_separation
from rescca.report.figures.style import figure_files, footnote
from rescca.report.summary import q_text
from rescca.significance import SUPPORTED_Q
from rescca.studies import BIN_DEGREES, CENTRES, Differences
from rescca.variables import VARIABLES

SHOWN_RESIDUES = 5
_STATES: Any = ({"color": palette.BLUE, "ls": "-"}, {"color": palette.ORANGE, "ls": "--"})
EDGES = np.append(CENTRES, CENTRES[-1] + BIN_DEGREES) - BIN_DEGREES / 2


def _distributions(comparison: Differences, title: str, stem: Path) -> None:
    residues, table = comparison.residues.dropna(subset="separation"), comparison.distributions
    residues = residues[residues.residue.isin(table.residue)]
    if residues.empty:
        with figure_files((6.8, 1), stem, f"{title}: only positions were compared, and no angles"):
            return
    shown = residues.iloc[np.argsort(~(residues.q < SUPPORTED_Q).to_numpy(), kind="stable")]
    shown = shown.head(SHOWN_RESIDUES)
    table = table[table.residue.isin(shown.residue)]
    angles = [name for name in VARIABLES if name in set(table.angle)][:6]
    title += ": angles, in degrees, of the residues that differ most"
    with figure_files((6.8, 1 + 1.15 * len(shown)), stem, title) as figure:
        grid = figure.subplots(len(shown), len(angles), squeeze=False)
        for panels, row in zip(grid, shown.itertuples(), strict=True):
            for axes, angle in zip(panels, angles, strict=True):
                found = table[(table.residue == row.residue) & (table.angle == angle)]
                # Chi angles run from 0 to 360°, so that no edge cuts the well at 180°.
                offset = 180 if angle.startswith("chi") else 0
                curves = np.roll(found.iloc[:, 3:].to_numpy(), offset // BIN_DEGREES, axis=1)
                edges = EDGES + offset
                for state, shares in zip(found.state, curves, strict=True):
                    axes.stairs(shares, edges, fill=True, color=_STATES[state]["color"], alpha=0.2)
                    axes.stairs(shares, edges, **_STATES[state])
                axes.set(xlim=edges[[0, -1]], xticks=edges[0] + [60, 180, 300], yticks=[])
                axes.tick_params(length=2, labelsize=7)
                axes.text(0.03, 0.95, angle, va="top", transform=axes.transAxes)
                axes.margins(y=0.3)
                axes.set_visible(len(found) > 0)
            evidence = "" if pd.isna(row.q) else f"\n{q_text(row.q)}"
            text = f"{row.residue}\nseparation {row.separation:.2f}{evidence}"
            first = next((axes for axes in panels if axes.get_visible()), panels[0])
            first.set_ylabel(text, rotation=0, ha="right", va="center")
        lines = [first.plot([], [], **look)[0] for look in _STATES]
        figure.legend(lines, comparison.names, loc="outside lower center", ncols=2)


def _tsybakov(comparison: Differences, title: str, stem: Path) -> None:
    curve, right = comparison.tsybakov, comparison.summary["accuracy"]
    with figure_files((5.2, 3.6), stem, f"{title}: what lies between the states", 55) as figure:
        axes = figure.subplots()
        axes.plot(curve.level, curve.share, color=palette.BLUE)
        axes.set(xlim=(0, curve.level.max()), ylim=(0, 1.02), xlabel="Level L")
        axes.set_ylabel("Share of conformations with |f| ≤ L")
        axes.set_title(f"All residues together place {right:.1%} of held-out frames rightly")
        note = "f is fitted to −1 and +1. A curve that rises early means that the states overlap."
        footnote(figure, note)


def write_comparison_figures(comparison: Differences, folder: Path) -> None:
    """Write ``difference``, ``separation``, ``distributions`` and ``tsybakov``."""
    title, draw = " → ".join(comparison.names), partial(draw_changes, comparison=comparison)
    write_heatmap(folder / "difference", f"{title}: change in direct coupling", draw)
    apart = f"{title}: how well each residue tells them apart"
    with figure_files((6.8, 3.2), folder / "separation", apart) as figure:
        draw_separation(figure.subplots(), comparison)
    _distributions(comparison, title, folder / "distributions")
    _tsybakov(comparison, title, folder / "tsybakov")
