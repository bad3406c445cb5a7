"""Filling the HTML templates. Every value is escaped unless it is one of the package's files."""

from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from rescca import __version__
from rescca.files import write_text

_FOLDER = Path(__file__).parent


def _asset(pattern: str) -> Markup:
    return Markup("".join(path.read_text("utf-8") for path in sorted(_FOLDER.glob(pattern))))


def write_page(template: str, path: str | Path, **values: Any) -> None:
    """Fill a file of ``templates/``."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {}
    environment.filters["thousands"] = "{:,.0f}".format
    environment.globals |= {"asset": _asset, "version": __version__}
    write_text(path, environment.get_template(template).render(values))
