"""Writing a report as the workflow does, and opening it in Chromium."""

import os
import shutil

from rescca.config.settings import Network, Protein, Source
from rescca.report.files.provenance import provenance, read_json, write_json
from rescca.report.page.build import write_report


def launch(playwright):
    """The browser in RESCCA_CHROMIUM, or chromium on PATH, or else Playwright's own."""
    found = os.environ.get("RESCCA_CHROMIUM") or shutil.which("chromium")
    return playwright.chromium.launch(executable_path=found)


def write_example(result, folder, name="example", network=None, comparisons=(), observables=()):
    source = Source((folder / "run.xtc",))
    protein = Protein(folder / "protein.yaml", name, source, network=network or Network())
    write_json(provenance(result, protein, {"scheme": "uniform"}, []), folder / "provenance.json")
    record, path = read_json(folder / "provenance.json"), folder / "report.html"
    write_report(result, protein, record, path, dict(comparisons), dict(observables))
    return path
