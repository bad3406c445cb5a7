from dataclasses import replace
from itertools import combinations, pairwise
from unittest.mock import patch
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.image import imread
from matplotlib.text import Text

from rescca.report import palette
from rescca.report.figures.heatmap import draw_heatmap
from rescca.report.figures.result import write_figures, write_sampling_plot
from rescca.report.figures.style import DPI, house_style
from rescca.settings.definitions import Protein
from tests.report import planted
from tests.report.planted import MARKUP, labels_at

# Projections of linear RGB, for a missing long or middle cone.
DICHROMATS = {
    "protanope": [[0.11238, 0.88762, 0], [0.11238, 0.88762, 0], [0.00401, -0.00401, 1]],
    "deuteranope": [[0.29275, 0.70725, 0], [0.29275, 0.70725, 0], [-0.02234, 0.02234, 1]],
}


def chains(size, count):
    return [f"{'ABCD'[i * count // size]}:LEU:{i % (size // count) + 1}" for i in range(size)]


def drawn(size, count=1):
    """The pair (2, size − 3) is weak but supported, and (5, 9) is high by chance."""
    values, supported = np.eye(size), np.zeros((size, size), bool)
    values[5, 9] = values[9, 5] = 0.4
    values[2, -3] = values[-3, 2] = 0.05
    supported[2, -3] = supported[-3, 2] = True
    with house_style():
        figure = Figure((6.8, 6.1), dpi=DPI, layout="compressed")
        axes, canvas = figure.subplots(), FigureCanvasAgg(figure)
        draw_heatmap(axes, values, chains(size, count), supported, "Score")
        canvas.draw()
    return axes, np.asarray(canvas.buffer_rgba())[::-1, :, :3].astype(int)


def colour_at(axes, pixels, row, column, offset=0):
    x, y = axes.transData.transform((column, row)).astype(int)
    return pixels[y, x + offset]


def test_a_high_score_without_support_is_grey_and_a_supported_one_is_not():
    axes, pixels = drawn(20)
    chance = colour_at(axes, pixels, 5, 9)
    assert np.ptp(chance) == 0 and chance[0] < 150
    assert colour_at(axes, pixels, 9, 5).tolist() == [255] * 3
    for cell in ((2, 17), (17, 2)):
        assert np.ptp(colour_at(axes, pixels, *cell)) > 100
    assert axes.images[0].get_clim() == (0, 0.4)


@pytest.mark.parametrize(("size", "count"), [(20, 1), (45, 1), (300, 2), (1000, 4)])
def test_readable_at_any_size(size, count):
    axes, pixels = drawn(size, count)
    for axis in (axes.xaxis, axes.yaxis):
        boxes = [text.get_window_extent() for text in axis.get_ticklabels()]
        assert len(boxes) >= 9 and not any(a.overlaps(b) for a, b in pairwise(boxes))
        for position, text in zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=True):
            assert chains(size, count)[position].endswith(":" + text.get_text().split()[-1])
    for offset in (-4, 4):
        assert np.ptp(colour_at(axes, pixels, size - 3, 2, offset)) > 100
    steps = np.diff([int(text.get_text().split()[-1]) for text in axes.get_xticklabels()])
    assert len(set(steps[steps > 0])) == 1
    borders = [line.get_xdata()[0] for line in axes.lines[1:count]]
    assert borders == [size * i / count - 0.5 for i in range(1, count)]


def test_figures_keep_names_as_text(hostile, untested, tmp_path):
    name = MARKUP + r" $\frac{$"
    write_figures(hostile, Protein(name=name), tmp_path)
    text = " ".join(ElementTree.parse(tmp_path / "direct.svg").getroot().itertext())
    assert name in text
    assert f"the {(hostile.pairs.direct_q < 0.05).sum()} pairs with q < 0.05" in text
    assert (tmp_path / "direct.pdf").read_bytes().startswith(b"%PDF")
    write_figures(untested, Protein(name="example"), tmp_path)
    assert "not tested" in (tmp_path / "direct.svg").read_text("utf-8")


def test_the_sampling_plot_drops_panels_that_were_not_measured(result, tmp_path):
    heights = []
    for shown in (result, replace(result, convergence=result.convergence.head(0))):
        write_sampling_plot(shown, "example", tmp_path)
        heights.append(len(imread(tmp_path / "sampling.png")))
    assert heights[0] > heights[1]


@pytest.mark.parametrize("eye", DICHROMATS)
def test_colours_differ_for_colour_blind_readers(eye):
    def seen(colours):
        linear = np.array([to_rgb(colour) for colour in colours]) ** 2.2
        return np.clip(linear @ np.transpose(DICHROMATS[eye]), 0, 1) ** (1 / 2.2)

    for ramp in (palette.SEQUENTIAL, palette.SUPPORTED, palette.STRUCTURE):
        assert (np.diff(seen(ramp) @ [0.21, 0.72, 0.07]) < -0.05).all()
    # Grey has no blueness, so this holds between every supported colour and every muted one.
    assert (seen(palette.SUPPORTED) @ [-1, 0, 1] > 0.2).all()
    blueness = seen(palette.DIVERGING) @ [-1, 0, 1]
    assert (blueness[:3] > 0.1).all() and (blueness[-3:] < -0.1).all()


@pytest.mark.parametrize("size", [(2.2, 1.8), (3.4, 2.6)])
def test_no_text_covers_another_on_small_axes(result, size):
    marked = replace(result, site_members={"gate": labels_at(result, (3, 4))})
    first, second = labels_at(result, planted.ROUTE[:2])
    for plot, arguments in [
        (marked.plot, ["direct"]),
        (result.plot_profile, [first]),
        (result.plot_pair, [first, second]),
    ]:
        figure = Figure(size, layout="constrained")
        plot(*arguments, ax=figure.subplots())
        boxes, canvas = [], FigureCanvasAgg(figure)
        canvas.draw()
        with patch.object(Text, "draw", lambda text, _, boxes=boxes: boxes.append(text)):
            canvas.draw()
        boxes = [own for own in boxes if own.get_visible() and own.get_text()]
        covered = [
            (a, b)
            for a, b in combinations(boxes, 2)
            if a.get_window_extent().padded(-1).overlaps(b.get_window_extent())
        ]
        assert len(boxes) > 5 and not covered
