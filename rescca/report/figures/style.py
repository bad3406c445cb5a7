"""What the static figures share: their style, their files and their residue axes."""

import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby
from math import nan
from pathlib import Path
from typing import Any, Literal

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from rescca.protein import Residue
from rescca.report.palette import CATEGORICAL, INK, MUTED
from rescca.support import atomic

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
    "pdf.fonttype": 42,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "savefig.bbox": None,
}

# Without dates, the same result gives the same bytes.
_FORMATS: dict[str, dict[str, Any]] = {
    ".png": {"pil_kwargs": {"compress_level": 3}},
    ".svg": {"metadata": {"Date": None}},
    ".pdf": {"metadata": {"CreationDate": None}},
}

# In points: the width of the strip that marks a site along an axis.
_LANE = 3.0


@contextmanager
def house_style() -> Iterator[None]:
    """Matplotlib's settings for what is drawn inside the block, and for nothing after it."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


@contextmanager
def figure_files(size: tuple[float, float], stem: Path) -> Iterator[Figure]:
    """Yield a figure of `size` inches in the house style, then save it as PNG, SVG and PDF."""
    with house_style():
        figure = Figure(size, dpi=DPI)
        yield figure
        # Laid out once here, and not again for each format.
        ConstrainedLayoutEngine(h_pad=0.06, w_pad=0.06, compress=True).execute(figure)
        for suffix, options in _FORMATS.items():
            with atomic(stem.with_name(stem.name + suffix)) as draft:
                figure.savefig(draft, **options)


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
    """At most `most` evenly spaced tick texts by position, on as many round numbers as can be."""
    residues = [Residue.parse(label) for label in labels]
    if len(residues) <= NAMED_RESIDUES:
        return {i: f"{r.name} {r.number}{r.insertion}" for i, r in enumerate(residues)}
    gap = len(residues) / most
    step = next((s for s in (5, 10, 20, 25, 50, 100, 200, 500) if s >= gap), 1000)
    first = max(range(step), key=lambda i: sum(r.number % step == 0 for r in residues[i::step]))
    return {i: f"{r.number}{r.insertion}" for i, r in list(enumerate(residues))[first::step]}


def mark_sites(
    axes: Axes, labels: Sequence[str], sites: Mapping[str, Sequence[str]], which: str = "x"
) -> dict[str, Artist]:
    """A coloured strip for each site outside the axes named in `which`, and its legend handle."""
    shown, handles = list(zip(sites.items(), CATEGORICAL[1:], strict=False)), {}
    for lane, ((name, members), colour) in enumerate(shown):
        away = -(lane + 1.3) * _LANE / 72
        along = [i + d for i, a in enumerate(labels) if a in members for d in (-0.5, 0.5, nan)]
        look: Any = {"color": colour, "lw": 0.85 * _LANE, "solid_capstyle": "butt", "snap": True}
        for side in which:
            step = 1 if side == "x" else -1
            base = axes.get_xaxis_transform() if side == "x" else axes.get_yaxis_transform()
            right, up = (0, away)[::step]
            out = ScaledTranslation(right, up, axes.figure.dpi_scale_trans)
            points = (along, [0] * len(along))[::step]
            line = Line2D(*points, transform=base + out, clip_on=False, in_layout=False, **look)
            handles[name[:40]] = axes.add_artist(line)
    for side in which if shown else "":
        (axes.xaxis if side == "x" else axes.yaxis).set_tick_params(pad=3.5 + _LANE * len(shown))
    return handles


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
