"""What comparisons and observables report alike: a JSON summary, and lines for the terminal."""

import json
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rescca.files import atomic
from rescca.report.summary import WIDTH


def write_json(facts: Mapping[str, Any], path: Path) -> None:
    """Write strict JSON in UTF-8."""
    with atomic(path) as draft:
        text = json.dumps(facts, indent=2, ensure_ascii=False, allow_nan=False)
        draft.write_text(text + "\n", encoding="utf-8")


def indented(heading: str, lines: Sequence[str], warnings: Sequence[str]) -> str:
    """A heading over wrapped lines and warnings, without a final line break."""
    wrapper = textwrap.TextWrapper(WIDTH, initial_indent="  ", subsequent_indent="    ")
    body = [*lines, *(f"Warning: {warning}" for warning in warnings)]
    return "\n".join([heading, *map(wrapper.fill, body)])
