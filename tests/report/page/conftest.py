"""Reports in a real browser. Every test also fails on a request, an error or a dialog."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import rescca
from tests.report import planted
from tests.report.browser import launch
from tests.report.planted import FORMULA, MARKUP, QUOTES, labels_at

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def visit(browser):
    context, faults = browser.new_context(viewport={"width": 1280, "height": 800}), []

    def opened(path, width=None, address=""):
        page = context.new_page()
        if width:
            page.set_viewport_size({"width": width, "height": 800})
        page.on(
            "request",
            lambda r: r.url.startswith((path.as_uri(), "blob:", "data:")) or faults.append(r.url),
        )
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        page.goto(path.as_uri() + address)
        expect(page.locator("#loading")).to_have_count(0)
        return page

    yield opened
    context.close()
    assert faults == []


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    result = rescca.analyze(planted.ensemble(), sites=planted.SITES)
    return result.save(tmp_path_factory.mktemp("report"), name="example", network=planted.NETWORK)


@pytest.fixture(scope="module")
def pairs(folder):
    return pd.read_csv(folder / "pairs.csv")


@pytest.fixture
def page(visit, folder):
    return visit(folder / "report.html")


@pytest.fixture(scope="session")
def states(hostile, tmp_path_factory):
    """A report with a comparison and two observables, in which every name is hostile."""
    first = hostile.dihedrals
    second = planted.ensemble(planted.HOSTILE_CHAINS, seed=1, changed=True)
    observables = {
        key: rescca.explain(first, np.sin(np.radians(first.degrees[:, first.spans[label].start])))
        for key, label in zip((FORMULA, MARKUP), labels_at(hostile, (3, 5)), strict=True)
    }
    return replace(hostile, warnings=[MARKUP]).save(
        tmp_path_factory.mktemp("states"),
        name=MARKUP + QUOTES,
        network={"pathways": {MARKUP: {"from": -2, "to": 83}}},
        observables=observables,
        comparisons={FORMULA: rescca.compare(first, second)},
    )
