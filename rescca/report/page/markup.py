"""Filling the HTML templates. Every value is escaped unless it is one of the package's files."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

_FOLDER = Path(__file__).parent


def _asset(pattern: str) -> Markup:
    return Markup("".join(path.read_text("utf-8") for path in sorted(_FOLDER.glob(pattern))))


def render(template: str, **values: Any) -> str:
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
    environment.globals |= {"asset": _asset, "version": version("rescca")}
    return environment.get_template(template).render(values)
