"""The Methods paragraph, read as a referee would."""

import html
import re

import numpy as np
import pytest
from scipy.stats import false_discovery_control

import rescca
from benchmarks.discoveries import real
from tests.molecules import UBIQUITIN
from tests.report import planted

RATE = r"over ([\d,]+) pairs, after .*? of the ([\d,]+) .*? by ([\d.]+) and the others by ([\d.]+)"


def methods(result, tmp_path, **keywords):
    page = result.report(tmp_path / "a.html", **keywords).read_text("utf-8")
    return html.unescape(re.search(r'id="methods-text">(.*?)</p>', page)[1])


def stated_findings(numbers, p, favoured):
    total, count, more, less = (float(own.replace(",", "")) for own in numbers)
    assert (total, count) == (len(p), favoured.sum())
    q = false_discovery_control(np.minimum(p / np.where(favoured, more, less), 1))
    return np.maximum(q, p) < 0.05


def test_the_stated_procedure_gives_the_findings(tmp_path):
    result = rescca.analyze(real("trp-cage"))
    pairs, (numbers,) = result.pairs, re.findall(RATE, methods(result, tmp_path))
    for score in ("direct", "dependence"):
        found = stated_findings(numbers, pairs[f"{score}_p"], pairs.distance < 6)
        assert found.equals(pairs[f"{score}_q"] < 0.05)
        assert found.sum() != (false_discovery_control(pairs[f"{score}_p"]) < 0.05).sum()


@pytest.mark.parametrize("interleaved", [False, True])
def test_a_comparison_names_the_test_that_ran(result, tmp_path, interleaved):
    first, second = result.dihedrals, planted.ensemble(seed=1, changed=True)
    where = first.degrees[:, first.spans[result.direct.index[planted.ROUTE[1]]].start] % 360 < 240
    found = rescca.compare(first, where=where) if interleaved else rescca.compare(first, second)
    text, pairs = methods(result, tmp_path, comparisons={"b": found}), found.pairs
    assert ("against the condition" in text, "by F" in text) == (interleaved, not interleaved)
    stated = stated_findings(
        re.findall(RATE, text)[1], pairs.p.where(pairs.eligible, 1), pairs.favoured
    )
    assert stated.any() and stated.equals(pairs.q < 0.05)


def test_it_holds_what_took_effect_and_nothing_else(tmp_path):
    sampled = rescca.sample(
        UBIQUITIN, conformations=60, fixed_fraction=0.3, seed=7, select={"residues": ["1-9"]}
    )
    found = rescca.compare(sampled, sampled.cut(slice(30)), shifts=0, direct_regularization=0.833)
    text = methods(
        rescca.analyze(sampled, sites={"tip": [1, 2]}), tmp_path, comparisons={"b": found}
    )
    for words in (
        *("(selection: A:1-9)", "from 1ubi.pdb", "fraction 0.3", "inverse-energy", "tip (A:1-2)"),
        *(
            "γ = 0.833, without tests",
            "the seed 7",
            "for χ1 to χ4",
            "each replica’s own slow course",
        ),
    ):
        assert words in text
    assert "kT" not in text and "Welch" not in text
    backbone = real("trp-cage", angles="backbone", positions="ca").cut(slice(200))
    text = methods(rescca.analyze(backbone, shifts=0), tmp_path)
    assert "8 for φ and ψ" in text and "Cα positions" in text and "stop: 200" in text
    assert not re.search("χ|180°|q-value|selection|Strength", text)
