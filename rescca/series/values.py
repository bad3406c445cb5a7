"""One column of a table, as it is before its rows are paired with frames."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from rescca.ensemble import Origin
from rescca.series.table import FRAME, STEP, Table
from rescca.support import Array, counted, track
from rescca.tables import batches, cell_numbers

_ARRAYS = ("values", "seams", "times", "steps", "numbers")
_PICOSECONDS = {"fs": 1e-3, "ps": 1.0, "ns": 1e3, "us": 1e6, "μs": 1e6, "ms": 1e9}
_PICOSECONDS |= {
    prefix + second: 1e3**power
    for power, prefix in enumerate(("femto", "pico", "nano", "micro"), start=-1)
    for second in ("second", "seconds")
}


@dataclass(frozen=True, eq=False)
class Values:
    """One column of a table, beside what can tie its rows to frames. Arrays have shape (rows,).

    Attributes
    ----------
    seams
        True in the first row under each header.
    times
        In ps; `time_unit_stated` is false where that is an assumption.
    numbers
        The table's own count of frames or models.
    labels
        The columns that may name files.
    saved_steps
        The steps at which the log says that frames were written.
    clock_fault
        Why a column of times is not used, as the end of a sentence.
    """

    path: Path
    values: Array
    seams: Array
    times: Array | None
    steps: Array | None
    numbers: Array | None
    time_unit_stated: bool
    labels: dict[str, list[str]]
    saved_steps: range | None
    clock_fault: str

    def without_seams(self) -> Self:
        """Without the row in which a restart prints the last step again.

        The earlier row is the one that the frame was made under: in metadynamics, the later one
        includes the hill of that step.
        """
        clock = self.steps if self.times is None else self.times
        if clock is None:
            return self
        keep = ~self.seams | (np.diff(clock, prepend=np.nan) != 0)
        changes = {key: a[keep] for key in _ARRAYS if (a := getattr(self, key)) is not None}
        return replace(self, labels={}, **changes)

    def counts(self, origins: Sequence[Origin]) -> str:
        """The numbers of rows and of frames, for a message."""
        one = len(origins) == 1 and len(origins[0].files) == 1
        owner = origins[0].files[0].name if one else "the ensemble"
        frames = counted(sum(origin.total for origin in origins), "frame")
        return f"the table has {counted(len(self.values), 'row')} for the {frames} of {owner}"


def read_values(tables: Sequence[Table], name: str, clock: bool, labels: bool) -> Values:
    """One column of the parts of a log, end to end, and what all of the parts have beside it.

    `clock` asks for the times and steps, and `labels` for the text that may name files.
    """
    parts = [part for table in tables for part in _parts(table, name, clock, labels)]
    joined: dict[str, Any] = {}
    for key in _ARRAYS:
        arrays = [getattr(part, key) for part in parts]
        joined[key] = None if any(array is None for array in arrays) else np.concatenate(arrays)
    shared = [key for key in parts[0].labels if all(key in part.labels for part in parts)]
    text = {key: [label for part in parts for label in part.labels[key]] for key in shared}
    return replace(parts[0], labels=text, **joined)


def _parts(table: Table, name: str, clock: bool, labels: bool) -> Iterator[Values]:
    """The column, a few rows at a time. It and the clock must have a number in every row."""
    numeric = table.numeric()

    def first(columns: list[str]) -> str | None:
        return next((column for column in columns if column in numeric), None)

    # A bare T is a temperature, unless its unit says otherwise.
    timed = table.named("time") or [t for t in table.named("t") if table.unit(t) in _PICOSECONDS]
    time, step = (first(timed), first(table.named(STEP))) if clock else (None, None)
    unit = table.unit(time) if time else None
    scale = _PICOSECONDS.get((unit or "ps").lower())
    time = time if scale else None
    fault = "" if scale else f"; its time is in {unit!r}, not in fs, ps, ns, us or ms"
    number = first(table.named(FRAME))
    named = table.named("description|decoy|file(name)?|name|tag|pdb")
    text = [key for key in table.names if labels and (key in named or key not in numeric)]
    needed = [name, *filter(None, [time or step])]
    wanted = [*needed, step, number, *text]
    for batch in track(batches(_cells(table, wanted), 2_000), f"Reading {table.path.name}"):
        cells = {key: [row[i] for _, row, _ in batch] for i, key in enumerate(wanted)}
        rows = [(line, row[: len(needed)]) for line, row, _ in batch]
        found = cell_numbers(table.path, rows, needed, table.separator)
        times = steps = None
        if time:
            times, steps = found[:, 1] * scale, _counter(cells[step])
        elif step:
            steps = found[:, 1]
            times = steps * table.step_ps if table.step_ps else None
        yield Values(
            table.path,
            values=found[:, 0],
            seams=np.array([seam for _, _, seam in batch]),
            times=times,
            steps=steps,
            numbers=_counter(cells[number]),
            time_unit_stated=time is None or unit is not None,
            labels={key: cells[key] for key in text},
            saved_steps=table.saved_steps,
            clock_fault=fault,
        )


def _cells(table: Table, wanted: Sequence[str | None]) -> Iterator[tuple[int, list[str], bool]]:
    """Each row's line, its `wanted` cells, and whether it is the first under a header.

    A cell is empty where that header lacks the column.
    """
    current: Sequence[str] = ()
    for line, names, cells in table.records():
        seam = names is not current
        if seam:
            current, where = names, [names.index(w) if w in names else None for w in wanted]
        yield line, ["" if index is None else cells[index] for index in where], seam


def _counter(cells: list[str]) -> Array | None:
    """The numbers, or None if one is spoilt, as Amber's count of steps is from 10⁹ on."""
    try:
        numbers = np.array(cells, np.float64)
    except ValueError:
        return None
    return numbers if np.isfinite(numbers).all() else None
