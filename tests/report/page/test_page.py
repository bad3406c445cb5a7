"""What the report shows, against the files beside it."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from rescca.report.page import data as page_data
from rescca.report.page.build import write_index
from rescca.support.files import file_name
from tests.report import planted
from tests.report.page.reading import (
    SHOWN_ALPHA_CARBONS,
    assert_shows,
    assert_shows_q,
    click_at,
    named_pairs,
    rows_of,
    saved,
    scroll_through,
    started,
)
from tests.report.planted import FORMULA, MARKUP, QUOTES, labels_at


def test_numbers_equal_those_of_the_csv_files(page, folder, pairs):
    shown = pd.DataFrame(rows_of(page, "#pair-table")).set_index([0, 1])
    assert shown.index.tolist() == list(zip(pairs.residue_a, pairs.residue_b, strict=True))
    assert_shows(shown[2], pairs.strength, 2)
    assert_shows(shown[3], pairs.direct)
    assert_shows_q(shown[4], pairs.direct_q)
    assert_shows(shown[5], pairs.distance, 1)
    assert shown[6].tolist() == pairs.evidence.tolist()

    page.locator("#findings td a").first.click()
    top, stated = pairs.iloc[0], page.locator("#pair-facts p").first.inner_text()
    assert_shows(
        re.findall(r"\d\.\d\d", stated),
        top[["strength", "strength_low", "strength_high"]].tolist(),
        2,
    )
    for row, score in enumerate(("direct", "dependence")):
        cells = page.locator("#pair-facts tbody tr").nth(row).locator("td").all_inner_texts()
        assert_shows(cells[1:3], [top[score], top[f"{score}_null"]])
    assert "0.000" not in page.inner_text("#sites")

    hubs, shown = pd.read_csv(folder / "network/hubs.csv"), rows_of(page, "#hub-table")
    assert [row[0] for row in shown] == hubs.residue.tolist()
    assert_shows(np.array(shown)[:, 1:].ravel(), hubs.iloc[:, 1:].to_numpy().ravel())

    residues, shown = pd.read_csv(folder / "residues.csv"), rows_of(page, "#residue-table")
    assert_shows([row[1] for row in shown], residues.effective_samples, 0)


@pytest.mark.parametrize("score", ["direct", "dependence"])
def test_heatmap_holds_every_pair_and_colours_only_the_significant(page, folder, pairs, score):
    page.select_option("[name=score]", score)
    expect(page.locator("#pair-heatmap .legend")).to_contain_text(score.capitalize())
    layers = page.locator("#pair-heatmap .plot").evaluate("(plot) => plot.data.map(({z}) => z)")
    muted, coloured = (np.array(layer, float) for layer in layers[:2])
    matrix = pd.read_csv(folder / f"{score}.csv", index_col=0)
    upper = np.triu_indices(len(matrix), 1)
    assert_shows(map(str, np.fmax(muted, coloured)[upper]), matrix.to_numpy()[upper])
    found = {tuple(matrix.index[np.sort(cell)]) for cell in np.argwhere(np.isfinite(coloured))}
    assert found == named_pairs(pairs[pairs[f"{score}_q"] < 0.05])


def test_a_pair_chosen_in_one_view_is_chosen_in_all(page, result):
    structure, selected = (
        started(page, "#pair-structure"),
        page.locator("#pair-table [aria-selected=true]"),
    )
    built = result.dihedrals.structure
    alpha = built.xyz[0, built.atom_names == "CA"]

    def assert_chosen(a, b):
        names = labels_at(result, (a, b))
        expect(selected).to_contain_text("".join(names))
        expect(page.locator("#pair-facts h4")).to_contain_text(" – ".join(names))
        boxes = page.locator("#pair-heatmap .plot").evaluate(
            "(plot) => plot.layout.shapes.filter((s) => s.name).map((s) => [s.x0, s.y0])"
        )
        assert [b - 0.5, a - 0.5] in boxes
        first, second = structure.evaluate(SHOWN_ALPHA_CARBONS)
        assert [first[0], second[0]] == [built.residues[i].name for i in (a, b)]
        apart = np.linalg.norm(np.subtract(first[1:], second[1:]))
        assert apart == pytest.approx(np.linalg.norm(alpha[a] - alpha[b]), abs=0.01)

    click_at(page, "#pair-heatmap", 12, 3)
    assert_chosen(3, 12)
    click_at(page, "#pair-heatmap", 8, 14)
    assert_chosen(8, 14)
    page.locator("#pair-table tbody tr", has_text="".join(labels_at(result, (0, 8)))).click()
    assert_chosen(0, 8)

    page.get_by_label("Zoom in").click()
    expect(page.locator("#pair-heatmap .ytick text")).to_have_count(9)
    assert page.locator("#pair-heatmap").evaluate("({view}) => view.view") == {
        "x": 4,
        "y": 4,
        "size": 9,
    }
    click_at(page, "#pair-heatmap", 9, 5)
    assert_chosen(5, 9)


def test_filters_search_and_sorting(page, pairs):
    def assert_left(wanted):
        expect(page.locator("#pair-table [role=status]")).to_have_text(
            re.compile(rf"\b{len(wanted)} pairs?$")
        )
        assert {tuple(row[:2]) for row in rows_of(page, "#pair-table")} == named_pairs(wanted)

    def touching(pattern):
        return pairs.residue_a.str.fullmatch(pattern) | pairs.residue_b.str.fullmatch(pattern)

    page.select_option("[name=q]", "0.05")
    found = pairs[pairs.direct_q < 0.05]
    assert_left(found)
    structure = started(page, "#pair-structure")
    assert structure.evaluate("({view}) => view.rods.length") == len(found)
    page.fill("[name=near]", "12")
    far = found[found.distance >= 12]
    assert 0 < len(far) < len(found)
    assert_left(far)
    assert structure.evaluate("({view}) => view.rods.length") == len(far)
    page.get_by_role("button", name="Reset").click()
    page.fill("[name=far]", "5")
    assert_left(pairs[pairs.distance <= 5])
    page.fill("[name=far]", "")
    for text, wanted in {
        "82a": touching(r"H:\w+:82A"),
        "-2": touching(r".*:-2"),
        "H:81-82": touching(r"H:\w+:8[12][AB]?"),
        "met -2": touching(r"A:MET:-2"),
        "A, L": touching("A:.*") & touching("L:.*"),
    }.items():
        page.fill("[name=search]", text)
        assert_left(pairs[wanted])
    page.fill("[name=search]", "999")
    expect(page.locator("#pair-table [role=status]")).to_have_text("No pair matches.")
    page.get_by_role("button", name="Reset").click()
    assert_left(pairs)
    page.locator("#pair-table th").get_by_text("Å").click()
    assert_shows([row[5] for row in rows_of(page, "#pair-table")], sorted(pairs.distance)[::-1], 1)


def test_one_shared_excursion_does_not_look_like_a_finding(page, result):
    names = labels_at(result, planted.EXCURSION)
    assert result.dependence.loc[*names] > 0.9
    expect(page.locator("#findings")).to_contain_text(f"real or chance: {' – '.join(names)}")
    expect(page.locator("#findings table")).not_to_contain_text(" – ".join(names))
    assert not result.network().has_edge(*names)
    click_at(page, "#pair-heatmap", *planted.EXCURSION[::-1])
    expect(page.locator("#pair-table [aria-selected=true]")).to_have_class("faint")
    expect(page.locator("#pair-question")).to_have_text("Is this pair coupled?")
    expect(page.locator("#pair-facts .verdict")).to_contain_text("chance")


def test_a_pair_is_explained_by_both_angles_that_act_together(page):
    click_at(page, "#pair-heatmap", *planted.TWO_ANGLES[::-1])
    observed, expected = (
        np.array([float(text[:-1]) for text in table.locator("td").all_inner_texts()])
        for table in page.locator("#pair-rotamers table").all()
    )
    np.testing.assert_allclose(np.sort(observed), [0] * 4 + [25] * 4, atol=3)
    np.testing.assert_allclose(expected, 12.5, atol=2)
    page.locator("#pair-functions").scroll_into_view_if_needed()
    expect(page.locator("#pair-functions .side").first.locator(".hm")).to_have_count(1)
    expect(page.locator("#pair-rotamers")).not_to_contain_text("small part")


def test_rotamers_that_explain_little_of_the_dependence_say_so(page):
    # Rotamers of 50% each that meet in 30% of the frames correlate at 0.2.
    sentence = """(dependence) => {
        const [rows, observed] = [["a", "b"], [[0.3, 0.2], [0.2, 0.3]]];
        const expected = observed.map((line) => line.map(() => 0.25));
        const table = { rows, columns: rows, observed, expected };
        return rotamerPanel(table, rows, dependence)[0].textContent;
    }"""
    assert "small part" not in page.evaluate(sentence, 0.39)
    assert "small part" in page.evaluate(sentence, 0.41)


def test_pathways_are_listed_and_drawn(page, result):
    route, structure = labels_at(result, planted.ROUTE), started(page, "#network-view")
    expect(page.locator("#pathways")).to_contain_text("No supported path")
    page.get_by_role("button", name=" → ".join(route)).click()
    assert len(structure.evaluate(SHOWN_ALPHA_CARBONS)) == len(route)
    assert structure.evaluate("({view}) => [view.selectedRods.length, view.rods.length]") == [
        len(route) - 1,
        0,
    ]
    page.get_by_role("button", name=" → ".join(route)).click()
    assert structure.evaluate("({view}) => [view.selectedRods.length, view.rods.length > 0]") == [
        0,
        True,
    ]


def test_an_angle_table_gets_a_diagram_and_no_3d_view(visit, result, tmp_path):
    path = planted.without_structure(result).report(tmp_path / "a.html")
    page = visit(path)
    scroll_through(page)
    assert page.evaluate("typeof $3Dmol") == "undefined"
    expect(page.locator("canvas")).to_have_count(0)
    expect(page.locator("[name=near]")).to_be_hidden()
    label = result.direct.index[planted.ROUTE[1]]
    click_at(page, "#network-view", *page.evaluate("(label) => data.places[label]", label))
    expect(page.locator("#hub-table [aria-selected=true]")).to_contain_text(label)


def test_without_shifts_nothing_is_called_significant(visit, untested, tmp_path):
    page = visit(untested.report(tmp_path / "a.html", network=planted.NETWORK))
    page.locator("#findings td a").first.click()
    scroll_through(page)
    for part in ("#findings", "#pair-facts", "#pair-heatmap", "#pathways", "#methods-text"):
        expect(page.locator(part)).to_contain_text("not tested")
    expect(page.locator(".tag.strong")).to_have_count(0)
    assert not re.findall(r".*(?:\bq\b|[Qq]-value).*", page.inner_text("main"))


def test_any_pair_has_its_rotamers_and_a_plot(visit, result, tmp_path, monkeypatch):
    monkeypatch.setattr(page_data, "MOST_EXPLAINED", 3)
    page = visit(result.report(tmp_path / "a.html"))
    click_at(page, "#pair-heatmap", 12, 3)
    page.locator("#pair-density").scroll_into_view_if_needed()
    expect(page.locator("#pair-density .hm")).to_be_visible()
    expect(page.locator("#pair-functions")).to_be_hidden()
    first, second = labels_at(result, (3, 12))
    expect(page.locator("#pair-density .xtitle")).to_have_text(f"{second}, χ1")
    spans, degrees = result.dihedrals.spans, result.dihedrals.degrees
    wells = (degrees[:, spans[label].start] % 360 // 120 for label in (first, second))
    cells = page.locator("#pair-rotamers table").first.locator("td").all_inner_texts()
    assert_shows(
        [text[:-1] for text in cells],
        100 * pd.crosstab(*wells, normalize=True).to_numpy().ravel(),
        1,
    )


def test_comparisons_and_observables_show_their_files(visit, states, hostile):
    page = visit(states / "report.html")
    started(page, "#change-structure")
    changes, shown = (
        pd.read_csv(states / "compare" / FORMULA / "pairs.csv"),
        rows_of(page, "#change-table"),
    )
    expect(page.locator("#change-table th").nth(3)).to_have_text(FORMULA)
    assert f"direct in {FORMULA}" in pd.read_csv(saved(page, "#change-table", "CSV"))
    assert shown[0][:2] == labels_at(hostile, planted.ROUTE[:2])
    assert_shows([row[4] for row in shown], changes.difference)
    assert_shows_q([row[5] for row in shown], changes.q)
    expect(page.locator("#separation-table [aria-selected=true]")).to_contain_text(
        hostile.direct.index[2]
    )
    expect(page.locator("#distributions .legendtext")).to_have_text([MARKUP + QUOTES, FORMULA])
    page.locator("#change-table").evaluate("({view}) => view.turnTo(0)")
    page.locator("#change-table tbody tr").first.click()
    expect(page.locator("#distributions h4")).to_have_text(shown[0][:2])
    expect(page.locator("#separation-table [aria-selected=true]")).to_have_count(0)

    for link, (position, key) in enumerate(((3, FORMULA), (5, MARKUP))):
        page.locator("#other-findings [href^='#observables']").nth(link).click()
        expect(page.locator("#observable-table tbody tr").first).to_contain_text(
            hostile.direct.index[position]
        )
        table = pd.read_csv(states / "observables" / f"{file_name(key)}.csv")
        expect(page.locator("#observables .finding:visible")).to_contain_text(
            f"{table.r2_all[0]:.3f}"
        )
        shown = sorted(float(row[1]) for row in rows_of(page, "#observable-table"))
        assert_shows(map(str, shown), sorted(table.r2))


def test_hostile_names_stay_text(visit, states, hostile):
    page = visit(states / "report.html")
    scroll_through(page)
    expect(page.locator("img")).to_have_count(0)
    expect(page.locator("h1")).to_have_text(MARKUP + QUOTES)
    expect(page.locator("#adequacy .warnings")).to_have_text(MARKUP)
    expect(page.locator("#pathways h4")).to_contain_text(MARKUP)
    shown = {label for row in rows_of(page, "#pair-table") for label in row[:2]}
    assert shown == set(hostile.direct.index)
    chains = page.locator("#pair-heatmap .annotation-text").all_text_contents()
    assert set(chains) == {f"Chain {name}" for name in (MARKUP, FORMULA, QUOTES)}


def test_nothing_sticks_out_on_a_phone(visit, folder):
    page = visit(folder / "report.html", width=360)
    scroll_through(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    hidden = "(nodes) => nodes.filter((node) => node.scrollWidth > node.clientWidth + 1).length"
    assert page.locator(".scroll").evaluate_all(hidden) == 0


def test_the_index_links_each_report(visit, folder, states, tmp_path):
    entries = {"a #1?": folder, "b%20": states}
    for name, target in entries.items():
        (tmp_path / name).symlink_to(target)
    (tmp_path / "deleted").mkdir()
    (tmp_path / "deleted/provenance.json").symlink_to(folder / "provenance.json")
    write_index(tmp_path)
    page = visit(tmp_path / "index.html")
    expect(page.locator("h2")).to_have_text(["example", MARKUP + QUOTES])
    differing = (pd.read_csv(states / "compare" / FORMULA / "residues.csv").q < 0.05).sum()
    compared = f"Compared with {FORMULA}. {differing} of 17 residues differ at q < 0.05"
    for words in (compared, f"Observable {MARKUP}"):
        expect(page.locator("article").last).to_contain_text(words)
    report = visit(folder / "report.html")
    for part in ("#findings > p", "#adequacy .verdict"):
        expect(page.locator("article").first).to_contain_text(
            report.locator(part).first.inner_text()
        )
    links = page.locator("h2 a").evaluate_all("(links) => links.map((link) => link.href)")
    assert links == [(tmp_path / name / "report.html").as_uri() for name in entries]


def test_the_chain_of_beads_is_drawn_as_a_trace(visit, beads, tmp_path):
    figure = started(visit(beads.report(tmp_path / "a.html")), "#network-view")
    styles = "({view}) => view.model.selectedAtoms({atom: 'CA'}).map((a) => a.style.cartoon.style)"
    assert figure.evaluate(styles) == ["trace"] * len(planted.PLACES)
