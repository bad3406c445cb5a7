"""Choosing, searching and saving, by a real pointer in both browsers."""

import time
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import rescca
from benchmarks.shared import ROOT
from tests.report.page.drivers import FIREFOX, Chromium, Firefox
from tests.report.page.reading import (
    ALL_ROWS,
    PIXEL,
    SHOWN_ALPHA_CARBONS,
    assert_shows,
    assert_shows_q,
)

# Of some points of the model: their place in the window, and the colour that is drawn there.
DRAWN = """({ view }, points) => {
    const canvas = view.viewer.container.querySelector("canvas");
    const box = canvas.getBoundingClientRect();
    const pen = new OffscreenCanvas(box.width, box.height).getContext("2d");
    view.viewer.render();
    pen.drawImage(canvas, 0, 0, box.width, box.height);
    return view.viewer.modelToScreen(points.map(([x, y, z]) => ({ x, y, z }))).map(({ x, y }) => {
        const at = [x - scrollX, y - scrollY];
        return [...at, ...pen.getImageData(at[0] - box.x, at[1] - box.y, 1, 1).data.slice(0, 3)];
    });
}"""
LIGAND = "({ view }) => view.atoms.get('G:LIG:1').map(({ x, y, z }) => [x, y, z])"
MIDDLES = """({ view }) => view.scene.rods.map(({ a, b }) =>
    ["x", "y", "z"].map((axis) => (view.anchor(a)[axis] + view.anchor(b)[axis]) / 2))"""
BOXES = """(node) => [...node.querySelectorAll("rect")]
    .map((own) => own.getBBox()).map(({ x, y, width, height }) => [x, y, x + width, y + height])"""


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def driver(request, browser, tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    if request.param == "firefox" and not FIREFOX:
        pytest.skip("needs Firefox")
    is_firefox = request.param == "firefox"
    own = (
        Firefox(downloads, downloads.with_suffix(".log"))
        if is_firefox
        else Chromium(browser, downloads)
    )
    yield own
    own.close()


@pytest.fixture(scope="module")
def pocket(tmp_path_factory):
    files = ROOT / "data/5ht1b-md/5ht1b.xtc", ROOT / "data/5ht1b-md/5ht1b.pdb"
    select = {"residues": ["A:125-140", "A:198-203", "B:348-357"]}
    loaded = rescca.load(*files, select=select, positions="ca", ligands=["LIG"])
    result = rescca.analyze(loaded, sites={"top": ["125-126"], "base": [140]})
    network = {"pathways": {"down": {"from": "top", "to": "base"}}}
    return result.report(tmp_path_factory.mktemp("pocket") / "a.html", network=network)


def structure(driver, figure="#pair-structure"):
    driver.corner(figure)
    driver.until("(node) => node.querySelector('.viewer > *')", figure)
    if not driver.run("({ view }) => Boolean(view.viewer)", figure):
        pytest.skip("needs WebGL")
    return figure


def test_a_linked_view_shows_and_saves_the_numbers_of_the_files(driver, folder, pairs):
    driver.open(folder / "report.html", "#pairs&score=dependence&near=8")
    shown = pd.DataFrame(driver.run(ALL_ROWS, "#pair-table")).set_index([0, 1])
    expected = pairs.query("distance >= 8").set_index(["residue_a", "residue_b"])
    assert sorted(shown.index) == sorted(expected.index)
    expected = expected.loc[shown.index.tolist()]
    assert_shows(shown[2], expected.strength, 2)
    assert_shows(shown[3], expected.dependence)
    assert_shows_q(shown[4], expected.dependence_q)
    rows, columns = (
        pd.read_csv(driver.saved("#pair-table", "CSV")),
        ["strength", "direct", "distance"],
    )
    np.testing.assert_allclose(rows[columns], expected[columns], rtol=1e-6)
    svg = ElementTree.parse(driver.saved("#pair-heatmap", "SVG")).getroot()
    assert svg.get("width") == "89mm"
    for words in ("example: Scores of pairs", "Dependence, q < 0.05", "distance ≥ 8 Å"):
        assert words in " ".join(svg.itertext())
    assert "Drag" not in " ".join(svg.itertext())
    with Image.open(driver.saved("#pair-heatmap", "PNG")) as picture:
        assert (picture.width, round(picture.info["dpi"][0])) == (2102, 600)
        pixels = np.array(picture, int)
    assert (pixels[..., 2] > pixels[..., 0] + 50).mean() > 0.001


def test_a_click_on_the_heatmap_chooses_the_pair_of_its_tooltip(driver, folder):
    driver.open(folder / "report.html")
    plot, seen = "#pair-heatmap .plot", set()
    box, edge = driver.corner(plot), driver.run(PIXEL, plot, [11.5, 3])
    for step in (-0.9, -0.5, -0.1, 0.1, 0.5, 0.9):
        place = box["x"] + edge["x"] + step, box["y"] + edge["y"] + 3 * (len(seen) % 2)
        driver.move(*place)
        seen.add(named := driver.text("#pair-heatmap .tooltip").split("\n")[0])
        driver.click(*place)
        assert named and driver.text("#pair-facts h4").startswith(named)
        # Plotly takes two clicks within 300 ms for a double one.
        time.sleep(0.32)
    assert len(seen) == 2


def test_a_click_on_the_structure_chooses_what_is_seen_there(driver, pocket):
    driver.open(pocket)
    figure = structure(driver)
    atoms = driver.run(DRAWN, figure, driver.run(LIGAND, figure))
    green = [(x, y) for x, y, r, g, b in atoms if g > r + 30 and g > b + 10]
    rods = driver.run(DRAWN, figure, driver.run(MIDDLES, figure))
    blue = [(x, y) for x, y, r, g, b in rods if r < 15 and b > g + 25]
    assert len(green) > 8 and len(blue) > 4
    names = []
    for place in (*green, *blue):
        driver.move(*place)
        names.append(driver.text(f"{figure} .tooltip"))
    assert names[: len(green)].count("G:LIG:1") >= 0.9 * len(green)
    assert "G:LIG:1" not in names[len(green) :]
    rod = next(i for i, name in enumerate(names) if " – " in name and i >= len(green))
    driver.click(*[*green, *blue][rod])
    assert driver.text("#pair-facts h4").startswith(names[rod])
    driver.press("#clear-choice")
    driver.corner(figure)
    driver.click(*green[names.index("G:LIG:1")])
    assert driver.text("#ranking-title") == "Partners of G:LIG:1"


def test_the_view_follows_the_next_choice_and_labels_keep_apart(driver, pocket):
    driver.open(pocket, "#pairs&a=A:SER:136&b=A:ILE:137&search=200")
    figure = structure(driver)
    driver.press(f"{figure} [data-view=selection]")
    driver.press("#pair-table tbody tr")
    box = driver.corner(f"{figure} .viewer")
    carbons = [own[1:] for own in driver.run(SHOWN_ALPHA_CARBONS, figure)]
    places = np.array(driver.run(DRAWN, figure, carbons))[:, :2] - (box["x"], box["y"])
    assert "200" in driver.text(f"{figure} .labels")
    assert ((places > 0) & (places < (box["width"], box["height"]))).all()

    figure = structure(driver, "#network-view")
    driver.press("#pathways .choice")
    assert driver.text(f"{figure} h3") == "down, route 1 from top to base"
    assert "ommunit" not in driver.text(f"{figure} figcaption")
    boxes = driver.run(BOXES, f"{figure} .labels")
    assert len(boxes) == driver.text("#pathways .choice").count("→") + 1
    assert all(
        a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]
        for a, b in combinations(boxes, 2)
    )


def test_a_search_reads_a_chain_and_marks_its_residue(driver, folder):
    driver.open(folder / "report.html")
    driver.type("[name=search]", "L-1")
    assert driver.until("(node) => node.textContent", "#reading").startswith(
        "Pairs of chain L, -1."
    )
    shapes = driver.run("(plot) => plot.layout.shapes", "#pair-heatmap .plot")
    assert [own["x0"] for own in shapes if "opacity" in own] == [11.5, 0]
    assert driver.text(f"{structure(driver)} .labels").endswith(":-1")


def test_a_site_s_table_follows_the_choice_the_search_and_the_address(driver, folder):
    driver.open(folder / "report.html", "#pairs&focus=site:heavy chain")
    table = pd.read_csv(folder / "sites/heavy chain.csv")
    shown = np.array(driver.run(ALL_ROWS, "#site-table"))
    assert shown[:, 0].tolist() == table.residue.tolist()
    assert_shows(shown[:, 1], table.strength, 2)
    assert_shows(shown[:, 3], table.direct_null)
    assert driver.text("#site-members").count("H:") == 2
    plot = "#pair-heatmap .plot"
    box, cell = driver.corner(plot), driver.run(PIXEL, plot, [8, 3])
    driver.click(box["x"] + cell["x"], box["y"] + cell["y"])
    assert driver.text("#site-table [aria-selected=true] td").endswith(":1")
    driver.press("#site-table [data-key=column5]")
    driver.type("[name=search]", "A:")
    assert driver.until("(node) => node.textContent", "#reading").startswith(
        "Partners of heavy chain among chain A"
    )
    driver.press("#site-table tbody tr")
    before = driver.text("#site-table tbody"), driver.text("#pair-facts h4")
    assert driver.text("#site-table td") in before[1] and "H:" in before[1]
    driver.open(folder / "report.html", driver.run("() => location.hash", "body"))
    assert (driver.text("#site-table tbody"), driver.text("#pair-facts h4")) == before
    own = table[table.residue.str.startswith("A:")].sort_values("distance", ascending=False)
    assert [row[0] for row in driver.run(ALL_ROWS, "#site-table")] == own.residue.tolist()


def test_a_link_to_an_unknown_pair_says_so(driver, folder):
    driver.open(folder / "report.html", "#pairs&a=A:LYS:999&b=x")
    assert "A:LYS:999 – x, which this page does not hold" in driver.text("#reading")
