"""The section of each kind of study."""

from collections.abc import Callable
from typing import Any

from rescca.report.sections.domains import domains_section
from rescca.report.sections.panel import panel_section
from rescca.report.sections.scan import scan_section
from rescca.report.sections.section import Section
from rescca.report.sections.states import states_section
from rescca.studies import Bodies, Occupancy, Strains, Variants
from rescca.support import InputError

_SECTIONS: dict[type, Callable[[Any], Section]] = {
    Strains: scan_section,
    Occupancy: states_section,
    Bodies: domains_section,
    Variants: panel_section,
}


def section_of(study: Any) -> Section:
    """How to show a study's record."""
    for kind, section in _SECTIONS.items():
        if isinstance(study, kind):
            return section(study)
    cause = f"`studies` holds a {type(study).__name__}"
    raise InputError(None, cause, "List what `scan`, `domains`, `panel` or `Result.states` gave.")
