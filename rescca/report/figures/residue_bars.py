"""One value per residue along the sequence, with the supported ones marked."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.transforms import ScaledTranslation

from rescca.analysis.result import SUPPORTED_Q
from rescca.ensemble.protein.residue import Residue
from rescca.report import palette
from rescca.report.figures.style import NAMED_RESIDUES, chain_spans, residue_axis

NAMED_BARS = 6


def short_name(label: str) -> str:
    """Such as ``LYS 16``."""
    residue = Residue.parse(label)
    return f"{residue.name} {residue.number}{residue.insertion}"


def draw_residue_bars(axes: Axes, table: pd.DataFrame, column: str, labels: Sequence[str]) -> None:
    """Draw `column` of a table with `residue` and `q`, in the order of `labels`."""
    rows = table[table.residue.isin(labels)].set_index("residue").loc[list(labels)]
    values, supported = rows[column].to_numpy(), (rows.q < SUPPORTED_Q).to_numpy()
    untested = rows.q.isna().all()
    kinds = (
        (supported, palette.BLUE, f"q < {SUPPORTED_Q}"),
        (~supported, "#b4bcc4", "Not tested" if untested else "Not significant"),
    )
    for chosen, colour, name in kinds:
        if chosen.any():
            axes.bar(np.flatnonzero(chosen), values[chosen], 0.85, color=colour, label=name)
    top = max(values.max(), 0.05)
    if len(labels) > NAMED_RESIDUES:
        named: list[int] = []
        for i in np.argsort(-values)[:NAMED_BARS]:
            if supported[i] and all(abs(i - other) > len(labels) / 55 for other in named):
                named.append(i)
                text, place = f" {short_name(labels[i])}", (i, max(values[i], 0))
                axes.annotate(text, place, rotation=90, ha="center", va="bottom", fontsize=6.5)
    # A few very negative values are cut off, so that they do not flatten the rest.
    bottom = max(min(values.min(), 0), min(-top / 2, 1.5 * np.median(values)))
    axes.set(xlim=(-1, len(labels)), ylim=(1.05 * bottom, 1.3 * top))
    axes.set_yticks([y for y in axes.get_yticks() if 1.05 * bottom <= y <= min(1.3 * top, 1.001)])
    axes.axhline(0, color=palette.MUTED, linewidth=0.6)
    residue_axis(axes, labels)
    clearance = 0.2 if len(chain_spans(labels)) > 1 else 0  # inches, for the chains' names
    lifted = axes.transAxes + ScaledTranslation(0, clearance, axes.figure.dpi_scale_trans)
    axes.legend(
        loc="lower right", bbox_to_anchor=(1, 1), bbox_transform=lifted, ncols=2, borderaxespad=0
    )
