"""Reading a page as a user would."""

import numpy as np
import pytest
from playwright.sync_api import expect

# The cells of all pages of a table.
ALL_ROWS = """(node) => {
    const rows = [];
    node.view.turnTo(0);
    for (;;) {
        for (const row of node.querySelectorAll("tbody tr")) {
            rows.push([...row.cells].map((cell) => cell.textContent));
        }
        const next = node.querySelector("[data-key=Next]:enabled");
        if (!next) return rows;
        next.click();
    }
}"""

# Where Plotly has put a point of a chart, in the page's pixels.
PIXEL = """(plot, [x, y]) => {
    const { xaxis, yaxis } = plot._fullLayout;
    return { x: xaxis._offset + xaxis.d2p(x), y: yaxis._offset + yaxis.d2p(y) };
}"""

SHOWN_ALPHA_CARBONS = """(figure) => figure.view.sideChains.selectedAtoms({ atom: "CA" })
    .map(({ x, y, z, resn }) => [resn, x, y, z])"""


def rows_of(page, table):
    return page.locator(table).evaluate(ALL_ROWS)


def named_pairs(table):
    return set(zip(table.residue_a, table.residue_b, strict=True))


def started(page, figure):
    """The figure of a structure, once it has been drawn."""
    found = page.locator(figure)
    found.scroll_into_view_if_needed()
    expect(found.locator("canvas")).to_have_count(1)
    return found


def click_at(page, figure, x, y):
    plot = page.locator(f"{figure} .plot")
    plot.click(position=plot.evaluate(PIXEL, [x, y]), force=True)


def scroll_through(page):
    for figure in page.locator("section, figure").all():
        figure.evaluate("(node) => node.scrollIntoView()")
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")


def assert_shows(texts, values, decimals=3):
    shown = [float(text.replace(",", "")) for text in texts]
    np.testing.assert_allclose(shown, values, rtol=0, atol=0.5001 * 10**-decimals)


def assert_shows_q(texts, values):
    for text, q in zip(texts, values, strict=True):
        assert float(text) == pytest.approx(q, rel=0.05, abs=0)


def saved(page, place, kind):
    """The path of what a view's first button for this kind of file saves."""
    with page.expect_download() as download:
        page.locator(place).get_by_title(f"Save as {kind}").first.click()
    return download.value.path()
