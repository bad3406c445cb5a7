"""The section of each kind of study."""

from collections.abc import Callable
from typing import Any

from rescca.report.sections.scan import scan_section
from rescca.report.sections.section import Section
from rescca.studies import Strains
from rescca.support import InputError

_SECTIONS: dict[type, Callable[[Any], Section]] = {Strains: scan_section}


def section_of(study: Any) -> Section:
    """How to show a study's record."""
    for kind, section in _SECTIONS.items():
        if isinstance(study, kind):
            return section(study)
    cause = f"`studies` holds a {type(study).__name__}"
    raise InputError(None, cause, "List what `scan`, `domains`, `panel` or `Result.states` gave.")
