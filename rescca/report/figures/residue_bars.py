"""One value per residue along the sequence, with the supported ones marked."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.transforms import ScaledTranslation

from rescca.report import palette
from rescca.report.figures.style import (
    NAME_ROOM,
    chain_spans,
    extent,
    mark_sites,
    residue_axis,
    short_name,
)
from rescca.report.matrices import SCORE_NAMES
from rescca.significance import SUPPORTED_Q
from rescca.studies import Attribution, Couplings, Differences

NAMED_BARS = 6


def draw_residue_bars(
    axes: Axes,
    table: pd.DataFrame,
    column: str,
    labels: Sequence[str],
    sites: Mapping[str, Sequence[str]] | None = None,
) -> None:
    """Draw `column` of a table with `residue` and `q`, in the order of `labels`."""
    rows = table[table.residue.isin(labels)].set_index("residue").reindex(labels)
    values, supported = rows[column].fillna(0).to_numpy(), (rows.q < SUPPORTED_Q).to_numpy()
    untested = rows.q.isna().all()
    kinds = (
        (supported, palette.BLUE, f"q < {SUPPORTED_Q}"),
        (~supported, "#b4bcc4", "Not tested" if untested else "Not significant"),
    )
    # One outline of steps with gaps draws much faster than a patch for each residue.
    edges = np.add.outer(np.arange(len(labels)), [-0.425, 0.425]).ravel()
    handles: dict[str, Artist] = {}
    for chosen, colour, name in kinds:
        if values[chosen].any():
            heights = np.column_stack([values * chosen, 0 * values]).ravel()[:-1]
            handles[name] = axes.stairs(heights, edges, fill=True, color=colour, linewidth=0)
    top = max(values.max(), 0.05)
    # A name stands upright above its bar, which takes about 35 points.
    width, height = extent(axes)
    if len(labels) * NAME_ROOM > width and height > 120:
        named: list[int] = []
        for i in np.argsort(-values)[:NAMED_BARS]:
            if supported[i] and all(
                abs(i - other) * width > NAME_ROOM * len(labels) for other in named
            ):
                named.append(i)
                text, place = f" {short_name(labels[i])}", (i, max(values[i], 0))
                axes.annotate(text, place, rotation=90, ha="center", va="bottom", fontsize=6.5)
    # A few very negative values are cut off, so that they do not flatten the rest.
    bottom = max(min(values.min(), 0), min(-top / 2, 1.5 * np.median(values)))
    axes.set(xlim=(-1, len(labels)), ylim=(1.05 * bottom, 1.3 * top))
    axes.set_yticks([y for y in axes.get_yticks() if 1.05 * bottom <= y <= min(1.3 * top, 1.001)])
    axes.axhline(0, color=palette.MUTED, linewidth=0.6)
    residue_axis(axes, labels)
    handles |= mark_sites(axes, labels, sites or {})
    clearance = 0.2 if len(chain_spans(labels)) > 1 else 0  # inches, for the chains' names
    lifted = axes.transAxes + ScaledTranslation(0, clearance, axes.figure.dpi_scale_trans)
    above: Any = {"bbox_to_anchor": (1, 1), "bbox_transform": lifted, "borderaxespad": 0}
    axes.legend(
        handles.values(),
        handles,
        loc="lower right",
        ncols=max(int(width / 75), 1),
        handlelength=1.2,
        columnspacing=1,
        **above,
    )


def draw_profile(axes: Axes, result: Couplings, subject: str, score: str) -> None:
    """Draw the score of every residue with one residue or site."""
    table = result.sites.get(subject)
    if table is None:
        own = result.pairs[result.pairs.residue_a.eq(subject) | result.pairs.residue_b.eq(subject)]
        table = own.assign(residue=own.residue_a.where(own.residue_a != subject, own.residue_b))
    table = table.rename(columns={f"{score}_q": "q"})
    members = result.site_members.get(subject, [subject])
    draw_residue_bars(axes, table, score, list(result.direct.index), {subject: members})
    axes.set_ylabel(SCORE_NAMES[score])


def draw_separation(axes: Axes, comparison: Differences) -> None:
    """Draw how well each residue tells two states apart."""
    tested = set(comparison.residues.dropna(subset="separation").residue)
    labels = [label for label in comparison.labels if label in tested]
    draw_residue_bars(axes, comparison.residues, "separation", labels)
    axes.set_ylabel("Separation (held-out R²)")


def draw_prediction(axes: Axes, explanation: Attribution) -> None:
    """Draw how well each residue predicts an observable."""
    draw_residue_bars(axes, explanation.residues, "r2", explanation.labels)
    axes.set_ylabel("Held-out R² of one residue")
