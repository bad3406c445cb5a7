"""The page that lists the proteins of a run."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

from rescca.report.page.markup import render
from rescca.report.summary import analysed
from rescca.support import read_json, write_text


def _entry(path: Path) -> dict[str, Any]:
    record = {"other_findings": []} | read_json(path)
    link = f"{quote(path.parent.name, safe='')}/report.html"
    return record | {"link": link, "analysed": analysed(record["summary"])}


def write_index(results_folder: str | Path) -> None:
    """Write ``index.html``, which links the report of each result in the folder."""
    proteins = list(map(_entry, sorted(Path(results_folder).glob("*/provenance.json"))))
    write_text(Path(results_folder, "index.html"), render("index.html", proteins=proteins))
