"""The manual names every output column, links only to what exists, and its examples run."""

import re

import numpy as np
import pytest

import rescca
from benchmarks import synthetic
from benchmarks.shared import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_every_column_is_described():
    result = rescca.analyze(synthetic.independent(3, 200, np.random.default_rng(0)), shifts=4)
    text = (ROOT / "docs" / "outputs.md").read_text("utf-8")
    tables = (result.pairs, result.residues, result.convergence, result.agreement)
    assert [name for table in tables for name in table if f"`{name}`" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    text = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text] == []


def test_the_python_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    text = (ROOT / "docs" / "outputs.md").read_text("utf-8")
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], {})
    assert "residue_a" in capsys.readouterr().out
