"""The sections of studies, in a page of their own."""

import mdtraj
import numpy as np
from playwright.sync_api import expect
from scipy.spatial.distance import pdist

import rescca
from rescca.protein.structure_files import read_structure
from tests.molecules import TRP_CAGE, UBIQUITIN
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


def test_a_state_shows_its_own_frame_and_its_residues(visit, tmp_path):
    run = mdtraj.load(TRP_CAGE / "trp-cage.xtc", top=TRP_CAGE / "trp-cage.pdb", stride=4)
    cage = rescca.load(run, angles="backbone", select={"residues": ["9-14"]})
    found = rescca.analyze(cage).states(2)
    page = visit(found.save(tmp_path) / "states/states.html")
    figure = started(page, "#states-view")
    for state in found.table.itertuples():
        page.locator(f"[data-choice=state_{state.state}]").click()
        assert "A:GLY:11" in figure.evaluate(SHOWN)
        shown = figure.evaluate(
            "f => f.view.model.selectedAtoms({atom: 'CA'}).map(a => [a.x, a.y, a.z])"
        )
        written = read_structure(tmp_path / f"states/state_{state.state}.pdb")
        true = 10 * run.xyz[state.representative, run.topology.select("name CA")]
        for xyz in (shown, written.xyz[0, written.atom_names == "CA"]):
            np.testing.assert_allclose(pdist(xyz), pdist(true), atol=0.01)
