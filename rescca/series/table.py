"""A table of any format, and the choice of a column in it."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import numpy as np

from rescca.series.biases import usual_bias
from rescca.series.values import Values
from rescca.settings import suggestion
from rescca.support import InputError, listing, track
from rescca.tables import Row, batches, cell_numbers, is_number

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
_STEP = "step|nstep|ts"
_FRAME = "frame|index|model|"  # pandas leaves its index unnamed
_COUNTER = f"time|t|{_STEP}|progress|{_FRAME}"
_UNIT = re.compile(
    r"(.+?)\s*(?:[(\[]([^()\[\]]*)[)\]]|[_ /]([fpnuμ]s|kT|(?:kJ|kcal)[_/]mole?))", re.I
)
_ENERGY_UNITS = {
    "kJ/mol": "(kj|kilojoules?)(per)?mole?1?",
    "kcal/mol": "(kcal|kilocalories?)(per)?mole?1?",
    "kT": "kb?t",
    "REU": "reu",
}
_PICOSECONDS = {"fs": 1e-3, "ps": 1.0, "ns": 1e3, "us": 1e6, "μs": 1e6, "ms": 1e9}
_PICOSECONDS |= {
    prefix + second: 1e3**power
    for power, prefix in enumerate(("femto", "pico", "nano", "micro"), start=-1)
    for second in ("second", "seconds")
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
        if role == "bias":
            bare = [split_unit(name)[0] for name in self.names]
            return self.names[bare.index(usual)] if (usual := usual_bias(bare)) else None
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
        choices = found if wanted is None and found else self.names
        offer = f"Set `column` to one of: {listing(choices, 40)}."
        if wanted is None:
            if role == "bias":
                offer += " Check in the run's input which one is the bias to undo, and not a wall."
            raise InputError(self.path, "it is not clear which column to use", offer)
        if found:
            cause = f"several columns are named {wanted!r}"
            raise InputError(self.path, cause, "Give them different names.")
        hint = suggestion(wanted, [split_unit(name)[0] for name in self.names])
        header = f" in the header, line {self.header_line}" if self.header_line else ""
        raise InputError(self.path, f"there is no column {wanted!r}{header}", hint + offer)

    def read(self, name: str, *, clock: bool = False, labels: bool = False) -> Values:
        """One column; on request with the times and steps, or with the text that may name files."""
        numeric = self._numeric()
        # A bare T is a temperature, unless its unit says otherwise.
        timed = self._named("time") or [t for t in self._named("t") if self.unit(t) in _PICOSECONDS]
        time, step, number = (
            next((column for column in found if column in numeric), None)
            for found in (timed * clock, self._named(_STEP) * clock, self._named(_FRAME))
        )
        unit = None if time is None else self.unit(time)
        scale = _PICOSECONDS.get((unit or "ps").lower())
        time = time if scale else None
        needed = {"values": name, "times": time, "steps": step if time is None else None}
        spare = {"numbers": number, "steps": None if time is None else step}
        named = self._named("description|decoy|file(name)?|name|tag|pdb")
        text = [key for key in self.names if labels and (key in named or key not in numeric)]
        columns = self._columns(_present(needed), _present(spare), text)
        if time is not None:
            columns["times"] *= scale
        elif step and self.step_ps:
            columns["times"] = columns["steps"] * self.step_ps
        return Values(
            self.path,
            **columns,
            time_unit_stated=time is None or unit is not None,
            saved_steps=self.saved_steps,
            clock_fault="" if scale else f"; its time is in {unit!r}, not in fs, ps, ns, us or ms",
        )

    def _columns(
        self, needed: dict[str, str], spare: dict[str, str], text: list[str]
    ) -> dict[str, Any]:
        """Arrays under the keys of `needed` and `spare`, the `seams`, and `text` as `labels`.

        A spare column is left out if it is spoilt, as Amber's count is from step 10⁹ on.
        """
        blocks: dict[str, list[Any]] = {key: [] for key in needed | spare}
        labels: dict[str, list[str]] = {name: [] for name in text}
        seams, names = list[int](), [*needed.values()]
        rows = self._cells([*names, *spare.values(), *text], seams)
        for batch in track(batches(rows, 2_000), f"Reading {self.path.name}"):
            cut = [(line, cells[: len(names)]) for line, cells in batch]
            found = cell_numbers(self.path, cut, names, self.separator)
            for key, column in zip(needed, found.T, strict=True):
                blocks[key].append(column)
            for index, key in enumerate(spare, start=len(needed)):
                try:
                    blocks[key].append(np.array([cells[index] for _, cells in batch], np.float64))
                except (ValueError, KeyError):
                    blocks.pop(key, None)
            for index, column in enumerate(labels.values(), start=len(needed) + len(spare)):
                column.extend(cells[index] for _, cells in batch)
        arrays = {key: np.concatenate(found) for key, found in blocks.items()}
        arrays = {key: array for key, array in arrays.items() if np.isfinite(array).all()}
        return arrays | {
            "seams": np.isin(np.arange(len(arrays["values"])), seams),
            "labels": labels,
        }

    def _cells(self, wanted: list[str], seams: list[int]) -> Iterator[Row]:
        """The wanted cells of each row; empty where a later header has dropped the column.

        The index of the first row under each header is added to `seams`.
        """
        current: Sequence[str] = ()
        where: list[int | None] = []
        for row, (line, names, cells) in enumerate(self.records()):
            if names is not current:
                current, where = names, [names.index(w) if w in names else None for w in wanted]
                seams.append(row)
            yield line, ["" if index is None else cells[index] for index in where]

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
            if is_number(cell)
        }
        return [name for name in self.names if name in numeric]


def _present(columns: dict[str, str | None]) -> dict[str, str]:
    return {key: name for key, name in columns.items() if name is not None}


def split_unit(name: str) -> tuple[str, str]:
    """``Potential Energy (kJ/mole)`` as its name and its unit, which may be empty."""
    match = _UNIT.fullmatch(unicodedata.normalize("NFKC", name))
    return (match[1], match[2] or match[3] or "") if match else (name, "")


def _key(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())
