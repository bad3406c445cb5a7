"""What the static figures share: their style, their files and their residue axes."""

import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rescca.ensemble.protein.residue import Residue
from rescca.files import atomic
from rescca.report.palette import INK, MUTED

DPI = 300

# Up to this many residues, each has a tick with its name.
NAMED_RESIDUES = 45

_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.linewidth": 0.6,
    "axes.edgecolor": MUTED,
    "text.color": INK,
    "text.parse_math": False,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "rescca",
}


@contextmanager
def figure_files(size: tuple[float, float], *paths: Path) -> Iterator[Figure]:
    """Yield a figure of `size` inches in the house style, then save it to each path."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(size, dpi=DPI)
        figure.set_layout_engine("compressed", h_pad=0.06, w_pad=0.06)
        yield figure
        for path in paths:
            with atomic(path) as draft:
                figure.savefig(draft, metadata={"Date": None} if path.suffix == ".svg" else None)


def heading(figure: Figure, text: str, width: int = 70) -> None:
    """A bold title at the top left, wrapped at `width` characters."""
    figure.suptitle(textwrap.fill(text, width), fontweight="bold", x=0.01, ha="left")


def footnote(figure: Figure, text: str) -> None:
    """A grey line under the figure."""
    figure.supxlabel(text, fontsize=8, color=MUTED)


def chain_spans(labels: Sequence[str]) -> list[tuple[str, int, int]]:
    """Each run of residues of one chain: its name, first position, and last position plus 1."""
    spans, start = [], 0
    for chain, run in groupby(Residue.parse(label).chain for label in labels):
        spans.append((chain, start, start := start + len(list(run))))
    return spans


def residue_ticks(labels: Sequence[str], most: int = 16) -> dict[int, str]:
    """About `most` tick texts by position, at round residue numbers where those were analysed."""
    residues = [Residue.parse(label) for label in labels]
    if len(residues) <= NAMED_RESIDUES:
        return {i: f"{r.name} {r.number}{r.insertion}" for i, r in enumerate(residues)}
    gap = len(residues) / most
    step = next((s for s in (5, 10, 20, 50, 100, 200, 500) if s >= gap), 1000)
    ticks, last = {}, -gap
    stretches = [(residue.chain, residue.number // step) for residue in residues]
    for i, residue in enumerate(residues):
        if (i == 0 or stretches[i] != stretches[i - 1]) and i - last >= 0.6 * gap:
            ticks[i], last = f"{residue.number}{residue.insertion}", i
    return ticks


def residue_axis(axes: Axes, labels: Sequence[str], which: Literal["x", "y"] = "x") -> None:
    """Number an axis whose positions 0, 1, … are residues, and mark and name the chains."""
    ticks, chains = residue_ticks(labels), chain_spans(labels)
    named, across = len(labels) <= NAMED_RESIDUES, which == "x"
    axis = axes.xaxis if across else axes.yaxis
    axis.set_ticks(list(ticks), list(ticks.values()), rotation=90 if named and across else 0)
    axis.set_tick_params(length=2, width=0.6, labelsize=7)
    axis.set_label_text("Residue")
    if len(chains) == 1:
        return
    for _, start, _ in chains[1:]:
        (axes.axvline if across else axes.axhline)(start - 0.5, color=INK, linewidth=0.5)
    second = axes.secondary_xaxis("top") if across else axes.secondary_yaxis("right")
    second.set_ticks(
        [(start + stop - 1) / 2 for _, start, stop in chains],
        [f"Chain {name}" if b - a > len(labels) / 8 else name for name, a, b in chains],
        rotation=0 if across else 270,
        va="bottom" if across else "center",
    )
    second.tick_params(length=0, labelsize=7)
