"""Tables of values that are read when they are asked for, and never copied whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rescca.ensemble.frames import between, replica_of, stretches
from rescca.support import Array


@dataclass(eq=False)
class Unread:
    """A (frames, variables) table that is kept elsewhere, and was checked there.

    In a subclass, ``table[rows, columns]`` takes a slice or an index array for the rows and a slice
    for the columns, and returns an array. Reading is safe from several threads.
    """

    shape: tuple[int, ...]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[:, :], dtype)

    def __getitem__(self, key: Any, /) -> Any:
        raise TypeError("these values are not at hand")


class Joined(Unread):
    """Some `columns` of each of several `tables`, end to end; and of that whole, some `rows`."""

    def __init__(
        self, tables: Sequence[Array | Unread], columns: Sequence[Array], rows: Array | None = None
    ) -> None:
        self._tables, self._columns = tables, columns
        self._bounds = np.cumsum([0, *(table.shape[0] for table in tables)])
        self._rows = np.arange(self._bounds[-1]) if rows is None else rows
        self.shape = len(self._rows), len(columns[0])

    def __getitem__(self, key: Any, /) -> Array:
        rows, parts = self._rows[key[0]], []
        for run in between(stretches(self._bounds, rows)):
            number = int(replica_of(self._bounds, rows[run.start]))
            own, wanted = rows[run.start : run.stop] - self._bounds[number], self._columns[number]
            if (np.diff(own) == 1).all():
                own = slice(own[0], own[-1] + 1)
            span = slice(wanted[key[1]].min(), wanted[key[1]].max() + 1)
            parts.append(self._tables[number][own, span][:, wanted[key[1]] - span.start])
        return parts[0] if len(parts) == 1 else np.concatenate(parts)
