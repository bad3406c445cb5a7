"""What the static figures share: their style, their files and their residue axes."""

import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import BytesIO
from itertools import groupby
from math import nan
from pathlib import Path
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation
from scipy.spatial.distance import cdist

from rescca.protein import Residue
from rescca.report.palette import CATEGORICAL, INK, MUTED
from rescca.support import Array, atomic

# A figure's width and height, in inches.
Size = tuple[float, float]

DPI = 300

# In points: with this much room each residue has a tick with its name. A number needs so much.
NAME_ROOM, NUMBER_ROOM = 7.5, 22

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

# The size of a residue's name in points, and its places beside a point, in that size.
_NAME = 38, 9
_SIDES = [(x, y) for y in (1.2, 0, 2.3, 3.4, 4.5, -1.2) for x in (0.7, -0.7, 1.4)]


@contextmanager
def house_style() -> Iterator[None]:
    """Matplotlib's settings for what is drawn inside the block, and for nothing after it."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


@contextmanager
def figure_files(
    size: Size, stem: Path | BytesIO, title: str = "", wrap: int = 70
) -> Iterator[Figure]:
    """Yield a figure in the house style, then save it as PNG, SVG and PDF, or as SVG in memory.

    Any `title` stands at the top left, in lines of `wrap` characters.
    """
    with house_style():
        figure = Figure(size, dpi=DPI)
        if title:
            # A second face, such as bold, would add a third to the time that a PDF takes.
            figure.suptitle(textwrap.fill(title, wrap), fontsize=11, x=0.01, ha="left")
        yield figure
        # Laid out once here, and not again for each format.
        ConstrainedLayoutEngine(h_pad=0.06, w_pad=0.06, compress=True).execute(figure)
        if isinstance(stem, BytesIO):
            figure.savefig(stem, format="svg", dpi=DPI / 2, **_FORMATS[".svg"])
            return
        for suffix, options in _FORMATS.items():
            with atomic(stem.with_name(stem.name + suffix)) as draft:
                figure.savefig(draft, **options)


@contextmanager
def styled(ax: Axes | None, size: Size = (6.8, 3.2)) -> Iterator[Axes]:
    """The given axes, or those of a new figure of this `size`, in the house style."""
    if ax is None:
        # Made outside the style's block, which would undo what a notebook's backend sets up.
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=size, layout="compressed")[1]
    with house_style():
        yield ax


def extent(axes: Axes) -> Array:
    """The width and the height, in points, as they stand."""
    return np.multiply(axes.get_position().size, axes.figure.bbox.size) * 72 / axes.figure.dpi


def footnote(figure: Figure, text: str) -> None:
    """A grey line under the figure."""
    figure.supxlabel(text, fontsize=8, color=MUTED)


def name_points(axes: Axes, points: Array, names: Mapping[int, str]) -> None:
    """Name some of the (n, 2) points by their index, each on the side with the most room."""
    axes.autoscale_view()
    # In widths of a name, and lines of text.
    scale = extent(axes) / _NAME
    places, sides = axes.transLimits.transform(points) * scale, np.array(_SIDES)
    written = [-scale]
    for i, name in names.items():
        spots = places[i] + sides
        cost = (cdist(spots, places, "chebyshev") < 0.6).sum(axis=1) + 0.01 * np.arange(len(sides))
        cost += 20 * (cdist(spots, written, "chebyshev") < 1).any(axis=1)
        cost += 20 * ((spots < 0.5) | (spots > scale - 0.5)).any(axis=1)
        written.append(spots[best := cost.argmin()])
        line = {"arrowstyle": "-", "lw": 0.4, "color": MUTED, "shrinkA": 0, "shrinkB": 2}
        look: Any = {"ha": "center", "va": "center", "fontsize": 7, "arrowprops": line}
        axes.annotate(name, points[i], sides[best] * _NAME, textcoords="offset points", **look)


def captioned(draw: Callable[[Axes, Any], str | None], subject: Any) -> Callable[[Figure], None]:
    """What fills a figure with one drawing of a `subject`, over any caption that it returns."""

    def fill(figure: Figure) -> None:
        if caption := draw(figure.subplots(), subject):
            footnote(figure, caption)

    return fill


def chain_spans(labels: Sequence[str]) -> list[tuple[str, int, int]]:
    """Each run of residues of one chain: its name, first position, and last position plus 1."""
    spans, start = [], 0
    for chain, run in groupby(Residue.parse(label).chain for label in labels):
        stop = start + len(list(run))
        spans.append((chain, start, stop))
        start = stop
    return spans


def short_name(label: str) -> str:
    """Such as ``LYS 16``."""
    residue = Residue.parse(label)
    return f"{residue.name} {residue.number}{residue.insertion}"


def residue_ticks(labels: Sequence[str], length: float) -> dict[int, str]:
    """Evenly spaced tick texts by position, on round numbers, for an axis of `length` points."""
    if len(labels) * NAME_ROOM <= length:
        return dict(enumerate(map(short_name, labels)))
    residues = [Residue.parse(label) for label in labels]
    gap = len(residues) * NUMBER_ROOM / length
    step = next((s for s in (2, 5, 10, 20, 25, 50, 100, 200, 500) if s >= gap), 1000)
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
            across, edge = side == "x", [0] * len(along)
            base = axes.get_xaxis_transform() if across else axes.get_yaxis_transform()
            right, up = (0, away) if across else (away, 0)
            out = ScaledTranslation(right, up, axes.figure.dpi_scale_trans)
            points = (along, edge) if across else (edge, along)
            line = Line2D(*points, transform=base + out, clip_on=False, in_layout=False, **look)
            handles[name[:40]] = axes.add_artist(line)
            (axes.xaxis if across else axes.yaxis).set_tick_params(pad=3.5 + _LANE * len(shown))
    return handles


def residue_axis(axes: Axes, labels: Sequence[str], which: Literal["x", "y"] = "x") -> None:
    """Number an axis whose positions 0, 1, … are residues, and mark and name the chains."""
    length, across = extent(axes)[int(which == "y")], which == "x"
    ticks, chains = residue_ticks(labels, length), chain_spans(labels)
    named = len(labels) * NAME_ROOM <= length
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
        [f"Chain {name}" if (b - a) * length > 36 * len(labels) else name for name, a, b in chains],
        rotation=0 if across else 270,
        va="bottom" if across else "center",
    )
    second.tick_params(length=0, labelsize=7)
