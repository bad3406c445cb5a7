"""The page that lists the proteins of a run."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from rescca.report.page.markup import write_page
from rescca.report.summary import analysed


def write_index(entries: Sequence[tuple[str, Mapping[str, Any]]], path: str | Path) -> None:
    """Link the reports. Each entry is the name of a folder beside `path`, and its provenance."""
    proteins = [
        {
            "link": f"{quote(folder, safe='')}/report.html",
            "analysed": analysed(record["summary"]),
            **record,
        }
        for folder, record in entries
    ]
    write_page("index.html", path, proteins=proteins)
