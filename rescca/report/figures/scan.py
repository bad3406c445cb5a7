"""A scan's score against distance, and against measured effects."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure

from rescca.report import palette
from rescca.report.figures.style import chain_spans, name_points, short_name
from rescca.studies import Strains, trend

NAMED = 8
TITLES = {
    "score": "Score",
    "baseline": "Baseline: packed and close",
    "distance": "Distance to the site (Å)",
}


def draw_scan(axes: Axes, scan: Strains) -> None:
    """Draw the score against distance. The residues furthest above the trend have their names.

    Those without an excess are grey.
    """
    table = scan.residues.dropna(subset="score").sort_values("distance", ignore_index=True)
    line = trend(table.score.to_numpy(), table.distance.to_numpy())
    axes.plot(table.distance, line, color=palette.MUTED, linewidth=0.8, linestyle="--")
    if "score_low" in table:
        axes.vlines(
            table.distance, table.score_low, table.score_high, palette.FAINT, lw=0.4, zorder=0
        )
    ramp = LinearSegmentedColormap.from_list("excess", palette.DIVERGING).with_extremes(
        bad=palette.FAINT
    )
    look: Any = {
        "cmap": ramp,
        "norm": LogNorm(1 / 8, 8),
        "edgecolors": palette.MUTED,
        "linewidths": 0.4,
        "plotnonfinite": True,
    }
    points = axes.scatter(
        table.distance, table.score, 22 if len(table) < 500 else 8, table.excess, **look
    )
    bar = axes.figure.colorbar(
        points,
        axes.inset_axes((1.02, 0, 0.025, 1)),
        label="Strain ÷ that expected from distance and packing",
    )
    bar.set_ticks([1 / 8, 1 / 2, 1, 2, 8], labels=["⅛", "½", "1", "2", "8"])
    bar.minorticks_off()
    axes.set(xlabel=TITLES["distance"], ylabel=TITLES["score"], xlim=(0, None))
    axes.margins(y=0.12)
    best = table.loc[(table.score - line)[table.excess.notna()].nlargest(NAMED).index]
    several = len(chain_spans(sorted(table.residue))) > 1
    names = best.residue if several else best.residue.map(short_name)
    name_points(axes, table[["distance", "score"]].to_numpy(), names.to_dict())


def draw_measured(figure: Figure, scan: Strains) -> None:
    """Draw the measured effects against the score, the baseline and distance."""
    table = scan.residues.dropna(subset=["score", "measured"])
    panels = figure.subplot_mosaic([list(TITLES)], sharey=True)
    for column, axes in panels.items():
        colour = palette.BLUE if column == "score" else palette.MUTED
        axes.scatter(table[column], table.measured, 9, colour, alpha=0.7, linewidths=0)
        rho = table[[column, "measured"]].corr("spearman").iat[0, 1]
        axes.set(xlabel=TITLES[column], title=f"Spearman {rho:z.2f}")
    panels["score"].set_ylabel("Measured effect")
