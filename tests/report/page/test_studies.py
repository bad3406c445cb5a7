"""The sections of studies, in a page of their own."""

from playwright.sync_api import expect

import rescca
from tests.molecules import UBIQUITIN
from tests.report.page.reading import started
from tests.report.planted import MARKUP

SHOWN = """(figure) => figure.view.sideChains.selectedAtoms({ atom: "CA" })
    .map(({ resi }) => figure.view.structure.labels[resi - 1])"""


def test_a_scan_links_its_table_and_groups_to_the_structure(visit, tmp_path):
    found = rescca.scan(UBIQUITIN, [8, 44, 68, 70], name=MARKUP)
    page = visit(next(found.save(tmp_path).glob("scan/*.html")))
    expect(page.locator(".finding")).to_contain_text(f"Scan of {MARKUP}.")
    figure, rows = started(page, "#scan-view"), page.locator("#scan-table tbody tr")
    assert page.locator(".picture img").evaluate("image => image.naturalWidth") > 0
    rows.nth(1).click()
    assert figure.evaluate(SHOWN) == [found.residues.residue[1]]
    page.locator("[data-choice=site]").click()
    page.reload()
    assert started(page, "#scan-view").evaluate(SHOWN) == found.site
