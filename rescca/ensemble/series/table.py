"""A table of any format, and the choice of a column in it."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from rescca.config.schema import suggestion
from rescca.ensemble.tables import delimited
from rescca.errors import InputError
from rescca.progress import track
from rescca.wording import listing

Record = tuple[int, Sequence[str], Sequence[str]]
"""A row's line number, the names of the columns at that point of the file, and its cells."""

Role = Literal["energy", "bias", "probability"]

MAX_ROWS = 100_000_000
_FIRST_ROWS = 5

_USUAL = {
    "energy": ("potential|potentialenergy|eptot|epot", "totalscore", "score", "energy", "total"),
    "bias": (".*rbias", ".*bias"),
    "probability": ("weights?|probability|p",),
}
_STEP = "step|nstep|ts"
_COUNTER = f"time|t|{_STEP}|frame|index|model|progress|"
_UNIT = re.compile(
    r"(.+?)\s*(?:[(\[]([^()\[\]]*)[)\]]|[_ /](ps|ns|fs|kT|(?:kJ|kcal)[_/]mole?))", re.I
)
_ENERGY_UNITS = {
    "kJ/mol": "(kj|kilojoules?)(per)?mole?1?",
    "kcal/mol": "(kcal|kilocalories?)(per)?mole?1?",
    "kT": "kb?t",
    "REU": "reu",
}
_PICOSECONDS = {"fs": 1e-3, "ps": 1.0, "picoseconds": 1.0, "ns": 1e3, "us": 1e6, "μs": 1e6}


@dataclass(frozen=True, eq=False)
class Values:
    """One column of a table, beside what can tie its rows to frames. Arrays have shape (rows,).

    `times` are in ps; `time_unit_stated` is false where that is an assumption. `labels` holds the
    columns that may name files. `saved_steps` are the steps at which the log says that frames
    were written.
    """

    path: Path
    values: NDArray[np.float64]
    times: NDArray[np.float64] | None = None
    time_unit_stated: bool = True
    steps: NDArray[np.float64] | None = None
    labels: dict[str, list[str]] = field(default_factory=dict)
    saved_steps: range | None = None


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

    def unit(self, name: str) -> str | None:
        """The unit that the file states for a column; an energy unit is spelt as in a config."""
        stated = self.units.get(name, split_unit(name)[1])
        known = (unit for unit, text in _ENERGY_UNITS.items() if re.fullmatch(text, _key(stated)))
        return next(known, stated or None)

    def data_columns(self) -> list[str]:
        """The columns of numbers, without those that count time, steps or frames."""
        counters = self._named(_COUNTER)
        return [name for name in self._numeric() if name not in counters]

    def usual_column(self, role: Role | None) -> str | None:
        """The column that `role` means in this table, if there is no doubt about it."""
        if role == "bias" and len(self._named(".*(?<!r)bias")) > 1:
            return None
        for pattern in _USUAL[role] if role else ():
            if found := self._named(pattern):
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
        offer = f"Set `column` to one of: {listing(self.names, 40)}."
        if wanted is None:
            raise InputError(self.path, "it is not clear which column to use", offer)
        if found:
            cause = f"several columns are named {wanted!r}"
            raise InputError(self.path, cause, "Give them different names.")
        hint = suggestion(wanted, [split_unit(name)[0] for name in self.names])
        raise InputError(self.path, f"there is no column {wanted!r}", hint + offer)

    def read(self, name: str, *, clock: bool = False, labels: bool = False) -> Values:
        """One column; on request with the times and steps, or with the text that may name files."""
        numeric = self._numeric() if clock else []
        # A bare T is a temperature, unless its unit says otherwise.
        clocks = self._named("time") or [
            t for t in self._named("t") if self.unit(t) in _PICOSECONDS
        ]
        time = next((column for column in clocks if column in numeric), None)
        step = next((column for column in self._named(_STEP) if column in numeric), None)
        scale = _PICOSECONDS.get((self.unit(time) or "ps").lower()) if time else None
        wanted = [name, *([time] if time and scale else []), *([step] if step else [])]
        text: dict[str, list[str]] = {key: [] for key in (self._label_columns() if labels else ())}
        blocks, count = [np.empty((0, len(wanted)))], 0
        batches = delimited.batches(self._cells([*wanted, *text]), 2_000)
        for batch in track(batches, f"Reading {self.path.name}"):
            rows = [(line, cells[: len(wanted)]) for line, cells in batch]
            blocks.append(delimited.numbers(self.path, rows, wanted, self.separator))
            for index, column in enumerate(text.values(), start=len(wanted)):
                column.extend(cells[index] for _, cells in batch)
            count += len(batch)
            if count > MAX_ROWS:
                cause = f"there are more than {MAX_ROWS:,} rows"
                raise InputError(self.path, cause, "Keep only the rows of saved frames.")
        columns = np.concatenate(blocks).T
        steps = columns[-1] if step else None
        times = columns[1] * scale if scale else None
        if times is None and steps is not None and self.step_ps:
            times = steps * self.step_ps
        stated = time is None or self.unit(time) is not None
        return Values(self.path, columns[0], times, stated, steps, text, self.saved_steps)

    def _named(self, pattern: str) -> list[str]:
        return [name for name in self.names if re.fullmatch(pattern, _key(split_unit(name)[0]))]

    def _numeric(self) -> list[str]:
        """The columns that have a number in one of the first rows."""
        rows = list(islice(self.records(), _FIRST_ROWS))
        if not rows:
            raise InputError(self.path, f"this {self.kind} has no rows", "Check the run's output.")
        numeric = {
            name
            for _, names, cells in rows
            for name, cell in zip(names, cells, strict=True)
            if delimited.is_number(cell)
        }
        return [name for name in self.names if name in numeric]

    def _label_columns(self) -> list[str]:
        numeric, usual = self._numeric(), self._named("description|decoy|file(name)?|name|tag|pdb")
        return [name for name in self.names if name in usual or name not in numeric]

    def _cells(self, wanted: list[str]) -> Iterator[delimited.Row]:
        """The wanted cells of each row; empty where a later header has dropped the column."""
        current: Sequence[str] = ()
        where: list[int | None] = []
        for line, names, cells in self.records():
            if names is not current:
                current, where = names, [names.index(w) if w in names else None for w in wanted]
            yield line, ["" if index is None else cells[index] for index in where]


def split_unit(name: str) -> tuple[str, str]:
    """``Potential Energy (kJ/mole)`` as its name and its unit, which may be empty."""
    match = _UNIT.fullmatch(unicodedata.normalize("NFKC", name))
    return (match[1], match[2] or match[3] or "") if match else (name, "")


def _key(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())
