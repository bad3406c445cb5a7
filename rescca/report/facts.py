"""Lines for the terminal, as comparisons and observables both print them."""

import textwrap
from collections.abc import Sequence

from rescca.report.summary import WIDTH


def indented(heading: str, lines: Sequence[str], warnings: Sequence[str]) -> str:
    """A heading over wrapped lines and warnings, without a final line break."""
    wrapper = textwrap.TextWrapper(WIDTH, initial_indent="  ", subsequent_indent="    ")
    body = [*lines, *(f"Warning: {warning}" for warning in warnings)]
    return "\n".join([heading, *map(wrapper.fill, body)])
