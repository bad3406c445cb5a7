from dataclasses import replace

import numpy as np
import pytest

import rescca
from benchmarks import synthetic
from benchmarks.discoveries import real
from rescca.report.adequacy import adequacy, disjoint_parts
from rescca.report.files.observable import observable_summary
from rescca.report.pair_details import Explainer
from rescca.report.summary import terminal_summary
from tests.molecules import TRP_CAGE
from tests.report import planted
from tests.report.planted import labels_at


def test_the_summary_lists_supported_pairs_and_not_a_higher_excursion(result):
    text = terminal_summary(replace(result, warnings=["Do this."]), "example")
    assert text.startswith("example: 17 residues in 1,500 conformations.")
    assert " – ".join(labels_at(result, planted.ROUTE[:2])) in text
    excursion = " – ".join(labels_at(result, planted.EXCURSION))
    assert text.count(excursion) == 1 and f"real or chance: {excursion}" in text
    assert text.endswith("Warning: Do this.")


def test_where_nothing_is_significant_no_pair_is_listed(result):
    pairs = result.pairs.assign(direct_q=0.06, dependence_q=0.06, evidence="not significant")
    result = replace(result, pairs=pairs, warnings=[])
    text = terminal_summary(result, "example")
    assert "No pair is significant" in text and " – " not in text
    assert adequacy(result).level != "good"


def test_untested_scores_come_with_a_caution(untested):
    assert "may be chance" in terminal_summary(untested, "example")


def test_enough_data_needs_samples_correlation_and_shared_top_pairs(result):
    def level(samples=500.0, correlation=0.9, overlap=0.9):
        residues = result.residues.assign(effective_samples=samples)
        agreement = result.agreement.assign(direct_correlation=correlation, direct_overlap=overlap)
        return adequacy(replace(result, residues=residues, agreement=agreement, warnings=[])).level

    assert level() == "good"
    assert {level(samples=5.0), level(correlation=0.3), level(overlap=0.0)} == {"limited"}


def test_rotamer_populations_are_weighted_counts():
    rng = np.random.default_rng(0)
    first = rng.integers(0, 3, 900)
    second, weights = synthetic.copying(first, 0.5, rng), rng.lognormal(0, 0.5, 900) * (1 + first)
    dihedrals = synthetic.table([synthetic.in_wells(wells, rng) for wells in (first, second)])
    shown = Explainer(rescca.analyze(dihedrals, weights, shifts=0)).explain(*dihedrals.spans)
    joint = np.zeros((3, 3))
    # The wells at −60°, 60° and 180° are shown last, first and second.
    np.add.at(joint, ((first - 1) % 3, (second - 1) % 3), weights / weights.sum())
    assert shown["rows"] == shown["columns"] == ["χ1 60°", "χ1 180°", "χ1 300°"]
    np.testing.assert_allclose(shown["observed"], joint, atol=1e-3)
    np.testing.assert_allclose(shown["expected"], np.outer(joint.sum(1), joint.sum(0)), atol=1e-3)


def test_the_angles_that_carry_a_coupling_are_the_ones_shown():
    def carriers(angles, *pair):
        sides = Explainer(rescca.analyze(real("trp-cage", angles=angles), shifts=0)).sides(*pair)
        return [[view.symbol for view in side.chosen] for side in sides]

    assert "χ1" in carriers("sidechain", "A:TYR:3", "A:TRP:6")[1]
    assert [own[0] for own in carriers("backbone", "A:ASP:9", "A:GLY:10")] == ["ψ", "φ"]


def test_proline_has_its_two_puckers():
    names = Explainer(rescca.analyze(real("trp-cage"), shifts=0)).views("A:PRO:12")[0].names
    assert names == ["χ1 −26°", "χ1 26°"]


def test_thin_data_and_noise_cannot_flatter_the_curve(result):
    rng = np.random.default_rng(0)
    short = synthetic.table(
        [synthetic.independent_residue([20] * 60, 300, rng) for _ in range(16)], [20] * 60
    )
    for thin in (
        real("trp-cage").cut(slice(0, None, 400)),
        synthetic.independent(30, 2000, rng),
        short,
    ):
        found = rescca.analyze(thin)
        assert disjoint_parts(found).agreement.max() < 0.5 and adequacy(found).level != "good"
    assert disjoint_parts(result).frames.max() <= planted.FRAMES / 2
    assert disjoint_parts(result).agreement.iloc[-1] > 0.8


def test_a_pair_is_explained_by_what_carries_it():
    found = rescca.analyze(real("trp-cage", positions="ca").cut(slice(500)), shifts=0)
    explain = Explainer(found).explain
    shown = explain("A:TYR:3", "A:ILE:4", "positions")
    assert all("shift" in name for name in (*shown["rows"], *shown["columns"]))
    assert np.sum(shown["density"]) == pytest.approx(1, abs=0.01)
    shown = explain("A:TYR:3", "A:ILE:4", "angles-position")
    assert "χ" in shown["rows"][0] and "shift" in shown["columns"][0]


def test_an_observable_says_what_it_is_and_only_skill_follows_it():
    files = TRP_CAGE / "trp-cage.xtc", TRP_CAGE / "trp-cage.pdb"
    cage = rescca.load(
        *files, select={"residues": [9, 16]}, observables={"gap": {"distance": [9, 16]}}
    )
    found = rescca.explain(cage, "gap")
    assert (found.residues.q < 0.05).all() and found.residues.r2.min() < 0
    text = " ".join(observable_summary(found, "gap").split())
    assert "heavy atoms of 9 and 16, in Å" in text and "1 of 2 residues follows" in text
