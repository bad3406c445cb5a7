"""A table of any format, and the choice of a column in it."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Literal

from rescca.series.biases import usual_bias
from rescca.settings import suggestion
from rescca.support import InputError, listing
from rescca.tables import is_number

Record = tuple[int, Sequence[str], Sequence[str]]
"""A row's line number, the names of the columns at that point of the file, and its cells.

Rows under one header share one list of names, so that a new list marks a restart.
"""

Role = Literal["energy", "bias", "probability"]

_FIRST_ROWS = 5

_USUAL = {
    "energy": ("potential|potentialenergy|eptot|epot", "totalscore", "score", "energy", "total"),
    "probability": ("weights?|probability|p",),
}
STEP = "step|nstep|ts"
FRAME = "frame|index|model|"  # pandas leaves its index unnamed
_COUNTER = f"time|t|{STEP}|progress|{FRAME}"
_UNIT = re.compile(
    r"(.+?)\s*(?:[(\[]([^()\[\]]*)[)\]]|[_ /]([fpnuμ]s|kT|(?:kJ|kcal)[_/]mole?))", re.I
)
_ENERGY_UNITS = {
    "kJ/mol": "(kj|kilojoules?)(per)?mole?1?",
    "kcal/mol": "(kcal|kilocalories?)(per)?mole?1?",
    "kT": "kb?t",
    "REU": "reu",
}


@dataclass(frozen=True, eq=False)
class Table:
    """A table whose rows are read on demand.

    Attributes
    ----------
    kind
        The format, for messages.
    units
        By column, where the format gives a unit that the column's name does not.
    usual_unit
        The energy unit of the program, where a file does not state one and the user may change it.
    step_ps
        The length of a step, for a log without a time column.
    saved_steps
        The steps at which the program wrote frames, where the log says so.
    """

    path: Path
    kind: str
    names: tuple[str, ...]
    records: Callable[[], Iterator[Record]]
    units: dict[str, str] = field(default_factory=dict)
    usual_unit: str | None = None
    step_ps: float | None = None
    saved_steps: range | None = None
    separator: str = " "
    header_line: int = 0

    @property
    def bare_names(self) -> list[str]:
        """The `names` without their units."""
        return [split_unit(name)[0] for name in self.names]

    def unit(self, name: str) -> str | None:
        """The unit that the file states for a column; an energy unit is spelt as in a config."""
        stated = self.units.get(name, split_unit(name)[1])
        known = (unit for unit, text in _ENERGY_UNITS.items() if re.fullmatch(text, _key(stated)))
        return next(known, stated or None)

    def data_columns(self) -> list[str]:
        """The columns of numbers, without those that count time, steps or frames."""
        counters = self.named(_COUNTER)
        return [name for name in self.numeric() if name not in counters]

    def usual_column(self, role: Role | None) -> str | None:
        """The column that `role` means in this table, if there is no doubt about it."""
        if role == "bias":
            usual = usual_bias(self.bare_names)
            return self.names[self.bare_names.index(usual)] if usual else None
        for pattern in _USUAL[role] if role else ():
            if found := self.named(pattern):
                return found[0] if len(found) == 1 else None
        return None

    def choose(self, wanted: str | None, role: Role | None) -> str:
        """The name of the column that the user asked for by name or number, or else the usual."""
        if wanted is None:
            usual = self.usual_column(role)
            found = [usual] if usual else self.data_columns()
        else:
            found = (
                [name for name in self.names if name == wanted]
                or [name for name in self.names if _key(name) == _key(wanted) != ""]
                or [name for name in self.names if _key(split_unit(name)[0]) == _key(wanted) != ""]
                or [name for i, name in enumerate(self.names, start=1) if str(i) == wanted]
            )
        if len(found) == 1 and self.names.count(found[0]) == 1:
            return found[0]
        choices = found if wanted is None and found else self.names
        offer = f"Set `column` to one of: {listing(choices, 40)}."
        if wanted is None:
            if role == "bias":
                offer += " Check in the run's input which one is the bias to undo, and not a wall."
            raise InputError(self.path, "it is not clear which column to use", offer)
        if found:
            cause = f"several columns are named {wanted!r}"
            raise InputError(self.path, cause, "Give them different names.")
        hint = suggestion(wanted, self.bare_names)
        header = f" in the header, line {self.header_line}" if self.header_line else ""
        raise InputError(self.path, f"there is no column {wanted!r}{header}", hint + offer)

    def named(self, pattern: str) -> list[str]:
        """The columns whose name is `pattern`, but for its unit, case, spaces and punctuation."""
        return [name for name in self.names if re.fullmatch(pattern, _key(split_unit(name)[0]))]

    def numeric(self) -> list[str]:
        """The columns that have a number in one of the first rows."""
        rows = list(islice(self.records(), _FIRST_ROWS))
        if not rows:
            raise InputError(self.path, f"this {self.kind} has no rows", "Check the run's output.")
        numeric = {
            name
            for _, names, cells in rows
            for name, cell in zip(names, cells, strict=True)
            if is_number(cell)
        }
        return [name for name in self.names if name in numeric]


def split_unit(name: str) -> tuple[str, str]:
    """``Potential Energy (kJ/mole)`` as its name and its unit, which may be empty."""
    match = _UNIT.fullmatch(unicodedata.normalize("NFKC", name))
    return (match[1], match[2] or match[3] or "") if match else (name, "")


def _key(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())
