"""Choosing, linking, saving and printing."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from playwright.sync_api import expect

from benchmarks.discoveries import KEYS
from rescca.report.page import data as page_data
from tests.report.page.reading import rows_of, saved, started

RESIDUES = (
    "A:ALA:39 A:HSE:40 A:LYS:49 A:CYS:50 A:TRP:51 A:HIS:81 A:CYS:95 B:SER:82 B:SER:82A "
    "B:SER:82B B:SER:82C B:THR:83 B:BEN:300"
)
READ = """([text, labels]) => {
    const residues = labels.map(parseResidue);
    const known = "ALA A,HIS H,LYS K,CYS C,TRP W,LEU L,SER S,THR T".split(",");
    const acids = Object.fromEntries(known.map((own) => [own.slice(0, 3), own.split(" ")]));
    const sites = [{ name: "the pocket", members: ["A:TRP:51", "B:BEN:300"] }];
    const sets = parseQuery(text, residues, { ...acids, HSE: acids.HIS, BEN: ["", ""] }, sites);
    const places = ({ flags }) => labels.filter((_, i) => flags[i])
        .map((label) => label.split(":")[2]).join(" ");
    return [sets.map(places).join(" | "), describeQuery(sets)];
}"""
QUERIES = {
    "HIS40": "40",
    "HIS": "40 81",
    "hse": "40",
    "K 49": "49",
    "K49": "49",
    "A:LYS:49": "49",
    "A:49": "49",
    "A49": "49",
    "A39": "39",
    "A 39": "39",
    "LYS:49": "49",
    "A:K49": "49",
    "W": "51",
    "B": "82 82A 82B 82C 83 300",
    "A:CYS": "50 95",
    "CYS CYS": "50 95 | 50 95",
    "95 90-100": "95 | 95",
    "85-100 95-110": "95 | 95",
    "A:40-A:50": "40 49 50",
    "K49-W51": "49 | 51",
    "Lys 49-Trp 51": "49 | 51",
    "K49-51": "49 50 51",
    "A40-A50": "40 49 50",
    "A:CYS:50-A:CYS:95": "50 | 95",
    "50 - 40": "40 49 50",
    "B:82A-82C": "82A 82B 82C",
    "82": "82 82A 82B 82C",
    "82b": "82B",
    "CYS 40-60": "50",
    "HIS 49": "40 81 | 49",
    "ben": "300",
    "A:LYS:49 – A:TRP:51": "49 | 51",
    "the pocket, 49": "51 300 | 49",
    "A:40-B:83": "40 | 83",
    "L49": "",
    "(*": "",
}


def test_queries_are_read_as_a_biologist_means_them(page):
    read = {text: page.evaluate(READ, [text, RESIDUES.split()]) for text in QUERIES}
    assert {text: found for text, (found, _) in read.items()} == QUERIES
    assert read["HIS 49"][1] == "Pairs between HIS (2 residues) and 49."
    assert "no analysed residue matches" in read["L49"][1]
    antibody = "H:LEU:24 H:LEU:45 H:LEU:70 L:CYS:24 L:HIS:34 L:LYS:45"
    read = {
        text: page.evaluate(READ, [text, antibody.split()])[1]
        for text in ("L45", "L24-L34", "L70", "H45-L34")
    }
    assert read == {
        "L45": "Pairs of chain L, 45. For the amino acid, type LEU 45.",
        "L24-L34": "Pairs of chain L, 24–34 (2 residues).",
        "L70": "Pairs of LEU 70. Chain L has no analysed 70.",
        "H45-L34": "Pairs between chain H, 45 and chain L, 34.",
    }


def test_the_address_reopens_a_view_and_back_undoes_a_choice(page, visit, folder):
    page.select_option("[name=score]", "dependence")
    page.fill("[name=search]", "H:82A")
    expect(page.locator("#reading")).to_have_text("Pairs of chain H, 82A.")
    page.locator("#pair-table th").get_by_text("Å").click()
    page.locator("#pair-table tbody tr").nth(2).click()
    other = visit(folder / "report.html", address="#" + page.url.partition("#")[2])
    for part in ("#pair-table", "#pair-facts", "#pair-heatmap .legend"):
        assert other.inner_text(part) == page.inner_text(part)
    expect(other.locator("[name=search]")).to_have_value("H:82A")
    page.go_back()
    expect(page.locator("#pair-table [aria-selected=true]")).to_have_count(0)
    page.go_forward()
    page.fill("[name=search]", "83")
    expect(page.locator("#pair-facts")).to_contain_text("Choose a pair")
    page.get_by_label("Zoom in").click()
    page.get_by_role("button", name="Reset").click()
    expect(page.locator("#pair-heatmap .ytick text")).to_have_count(17)
    assert page.url.endswith("#pairs&score=dependence")


def test_a_row_shows_its_effect_on_the_same_screen(page):
    page.get_by_role("link", name="Pairs", exact=True).click()
    page.locator("#pair-table tbody tr").last.click()
    for part in ("#pair-heatmap .plot", "#pair-structure canvas", "#pair-facts strong"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)


def test_a_site_or_a_residue_has_its_partners_ranked_and_coloured(page, folder, pairs):
    page.locator("#sites a").first.click()
    found = pd.read_csv(folder / "sites/heavy chain.csv").query("direct_q < 0.05").residue
    coloured = started(page, "#pair-structure").evaluate(
        "({view}) => [...view.scene.colours.keys()]"
    )
    assert len(found) and {label for label in coloured if ":82" not in label} == set(found)
    page.select_option("[name=focus]", found[0])
    own = pairs[(pairs[KEYS] == found[0]).any(axis=1)]
    assert [row[:2] for row in rows_of(page, "#pair-table")] == own[KEYS].values.tolist()
    page.get_by_role("button", name="Clear choice").click()
    assert len(rows_of(page, "#pair-table")) == len(pairs)


@pytest.mark.parametrize(("most", "error"), [(10**6, 1e-6), (10, 1e-4)])
def test_saved_rows_are_those_of_the_file_that_pass_the_filters(
    visit, hostile, tmp_path, monkeypatch, most, error
):
    monkeypatch.setattr(page_data, "MOST_EXACT", most)
    limit = np.floor(100 * hostile.pairs.distance.median()) / 100
    page = visit(hostile.report(tmp_path / "a.html"), address=f"#pairs&far={limit}")
    found, expected = (
        pd.read_csv(saved(page, "#pair-table", "CSV")),
        hostile.pairs.query(f"distance <= {limit}"),
    )
    assert not found[KEYS].map(lambda label: label.startswith("=")).any(axis=None)
    found[KEYS] = found[KEYS].map(lambda label: label.removeprefix("'"))
    found, expected = (table.set_index(KEYS).sort_index() for table in (found, expected))
    assert found.index.equals(expected.index)
    np.testing.assert_allclose(
        found[["direct", "dependence"]], expected[["direct", "dependence"]], atol=error
    )
    np.testing.assert_allclose(found.direct_q, expected.direct_q, rtol=1e-6)


def test_charts_and_the_structure_are_saved_at_a_column_s_width(page):
    started(page, "#pair-structure")
    with saved(page, "#pair-structure", "PNG").open("rb") as file:
        pixels = imread(file)
    assert pixels.shape[1] == 2102
    assert 0.001 < (pixels[..., 2] > pixels[..., 0] + 0.2).mean() < 0.3
    page.select_option("#figure-width", "183")
    page.locator("#samples").scroll_into_view_if_needed()
    assert ElementTree.parse(saved(page, "#samples", "SVG")).getroot().get("width") == "183mm"


@pytest.mark.slow
def test_print_draws_every_section_and_keeps_headings_and_colour_bars(visit, states):
    page = visit(states / "report.html")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    for part in (
        "#pair-table th button",
        "#pair-heatmap .legend i",
        "#change-heatmap .hm",
        "#samples .point",
        ".choice",
        "#observable-profile .point",
        "#methods dl",
        "#change-structure canvas",
    ):
        expect(page.locator(part).first).to_be_visible()
    assert (
        page.locator(".legend i").first.evaluate("(bar) => getComputedStyle(bar).printColorAdjust")
        == "exact"
    )


def test_the_views_work_inside_a_notebook_s_frame(visit, result, tmp_path):
    (tmp_path / "a.html").write_text(
        f'<meta charset="utf-8">{result.show()._repr_html_()}', "utf-8"
    )
    frame = visit(tmp_path / "a.html").frame_locator("iframe")
    frame.locator("#pair-table tbody tr").first.click()
    expect(frame.locator("#pair-facts h4")).to_contain_text(
        result.pairs.query("direct_q < 0.05").residue_a.iloc[0]
    )
    expect(frame.locator("#pair-structure canvas")).to_be_visible()
