"""What the page shows and saves in Firefox, which Mozilla's Marionette drives."""

import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from marionette_driver import Wait
from marionette_driver.marionette import Marionette
from matplotlib.image import imread

from tests.report.page.reading import ALL_ROWS, assert_shows, assert_shows_q

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = pytest.mark.skipif(not FIREFOX, reason="needs Firefox")


@pytest.fixture
def firefox(tmp_path):
    downloads = {"folderList": 2, "dir": str(tmp_path), "alwaysOpenPanel": False}
    prefs = {f"browser.download.{key}": value for key, value in downloads.items()}
    browser = Marionette(bin=FIREFOX, headless=True, prefs=prefs, gecko_log=str(tmp_path / "log"))
    browser.start_session()
    yield browser
    browser.cleanup()


def test_a_linked_view_shows_and_saves_the_numbers_of_the_files(firefox, folder, pairs, tmp_path):
    def run(script, selector):
        text = f"return ({script})(document.querySelector(arguments[0]))"
        return firefox.execute_script(text, [selector], sandbox=None)

    def saved(place, kind):
        run("(button) => button.click()", f"{place} [data-key={kind}]")
        files = lambda _: [p for p in tmp_path.glob(f"*.{kind.lower()}") if p.stat().st_size]  # noqa: E731
        return Wait(firefox, 30).until(lambda _: not any(tmp_path.glob("*.part")) and files(_))[0]

    firefox.navigate(f"{(folder / 'report.html').as_uri()}#pairs&score=dependence&near=8")
    Wait(firefox, 30).until(lambda _: run("(body) => body.matches('.ready')", "body"))
    shown = pd.DataFrame(run(ALL_ROWS, "#pair-table")).set_index([0, 1])
    expected = pairs.query("distance >= 8").set_index(["residue_a", "residue_b"])
    assert sorted(shown.index) == sorted(expected.index)
    expected = expected.loc[shown.index.tolist()]
    assert_shows(shown[2], expected.dependence)
    assert_shows_q(shown[3], expected.dependence_q)
    rows = pd.read_csv(saved("#pair-table", "CSV"))
    np.testing.assert_allclose(
        rows[["direct", "distance"]], expected[["direct", "distance"]], rtol=1e-6
    )
    assert ElementTree.parse(saved("#pair-heatmap", "SVG")).getroot().get("width") == "89mm"
    pixels = imread(saved("#pair-heatmap", "PNG"))
    assert pixels.shape[1] == 2102
    assert (pixels[..., 2] > pixels[..., 0] + 0.2).mean() > 0.001
    run("(row) => row.click()", "#pair-table tbody tr")
    assert run("(cell) => cell.textContent", "#pair-table [aria-selected=true] td") in run(
        "(node) => node.textContent", "#pair-facts"
    )
