"""The manual names every output column, links only to what exists, and its examples run."""

import re
import subprocess
import sys

import pytest

import rescca
from benchmarks.discoveries import real
from benchmarks.shared import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/[!i]*.md")), ROOT / "docs" / "inputs.md"]


def test_every_column_is_described():
    cage = real("trp-cage", positions="ca").cut(slice(200))
    result = rescca.analyze(cage, sites={"a": [2], "b": [3]})
    text = (ROOT / "docs" / "outputs.md").read_text("utf-8")
    tables = (result.pairs, result.residues, result.convergence, result.agreement)
    tables += (result.sites["a"], result.site_pairs, result.order_parameters, result.rotamers)
    assert [name for table in tables for name in table if f"`{name}`" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    text = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text] == []


def test_the_site_builds_with_its_reference_and_no_broken_link(tmp_path):
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "-d", tmp_path], cwd=ROOT, check=True)
    assert "plot_profile" in (tmp_path / "api" / "results.html").read_text("utf-8")


def test_the_python_example_runs(monkeypatch, capsys, tmp_path):
    (tmp_path / "data").symlink_to(ROOT / "data")
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / "python.md").read_text("utf-8")
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], {})
    assert "residue_a" in capsys.readouterr().out
