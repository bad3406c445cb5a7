"""One column of a table, as it is before its rows are paired with frames."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rescca.ensemble import Origin
from rescca.support import counted

_ARRAYS = ("values", "seams", "times", "steps", "numbers")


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
    values: NDArray[np.float64]
    seams: NDArray[np.bool_]
    times: NDArray[np.float64] | None = None
    steps: NDArray[np.float64] | None = None
    numbers: NDArray[np.float64] | None = None
    time_unit_stated: bool = True
    labels: dict[str, list[str]] = field(default_factory=dict)
    saved_steps: range | None = None
    clock_fault: str = ""

    def joined(self, later: Sequence[Self]) -> Self:
        """This part of a log and the `later` ones, with the columns that all of them have."""
        parts = [self, *later]
        arrays = {key: [getattr(part, key) for part in parts] for key in _ARRAYS}
        shared = [key for key in self.labels if all(key in part.labels for part in later)]
        changes: dict[str, Any] = {
            key: None if any(array is None for array in found) else np.concatenate(found)
            for key, found in arrays.items()
        }
        labels = {key: [label for part in parts for label in part.labels[key]] for key in shared}
        return replace(self, labels=labels, **changes)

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
