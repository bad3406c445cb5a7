"""The figure of a protein's domains."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from rescca.report import palette
from rescca.report.figures.heatmap import draw_heatmap
from rescca.report.figures.style import mark_sites
from rescca.studies import Bodies


def draw_domains(axes: Axes, domains: Bodies) -> str:
    """Draw the fluctuation of distances with the domains and hinges, and return the caption."""
    residues, labels = domains.residues, list(domains.fluctuation.index)
    draw_heatmap(axes, domains.fluctuation.to_numpy(), labels, None, "Fluctuation of distance (Å)")
    marks = mark_sites(axes, labels, domains.members, "xy")
    if len(hinges := np.flatnonzero(residues.hinge)):
        (marks["Hinge"],) = axes.plot(hinges, hinges, "o", ms=2.5, color=palette.INK)
    if marks:
        place: Any = {"loc": "lower left", "bbox_to_anchor": (1.04, -0.1), "borderaxespad": 0}
        axes.legend(marks.values(), marks, handlelength=1, fontsize=7, **place)
    return "Pale blocks keep their shape. Dark ones move against each other."
