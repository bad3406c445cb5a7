"""Pairing a table's rows with frames, by file name, by time or by order, and never by a guess."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

import numpy as np
from natsort import natsorted

from rescca.ensemble import Origin
from rescca.series.clocks import BY_ORDER, by_clock, counts_frames, tolerance
from rescca.series.table import Table
from rescca.series.values import Values, read_values
from rescca.settings import Match
from rescca.support import Array, InputError, listing

# What Rosetta adds to the name of a model that it has only scored.
_RESCORED = "_0001"


def is_set(origin: Origin) -> bool:
    """Whether each conformation has a file of its own."""
    return len(origin.files) == origin.total and origin.total > 1


def match_rows(
    tables: Sequence[Table], name: str, origins: Sequence[Origin], match: Match
) -> tuple[Array, str]:
    """A column's value for each kept frame of `origins`, and in words how they were paired."""
    named = all(map(is_set, origins))
    clock, labels = match != "order" and not named, match in ("auto", "name") and named
    table = read_values(tables, name, clock, labels)
    if table.labels:
        return _by_name(table, origins), "name"
    if match == "name":
        lack = "the table has no column of names" if named else "the frames are not one per file"
        raise InputError(table.path, f"rows cannot be matched by name: {lack}", "Remove `match`.")
    if len(table.values) != sum(origin.total for origin in origins):
        table = table.without_seams()
    if match != "order" and len(origins) == 1 and (timed := by_clock(table, origins[0], match)):
        return timed
    counts_differ = len(table.values) != sum(origin.total for origin in origins)
    if counts_differ and table.times is not None and all(o.times is None for o in origins):
        raise InputError(
            table.path,
            f"{table.counts(origins)}, and the frames have no times, or mere frame numbers",
            "Give one row per frame, counted before `frames` selects any, and remove `match`. In "
            "Python, you can give the times in ps instead: as floats in MDTraj's `time`, or with "
            "MDAnalysis's `load_new(array, dt=..., time_offset=...)`.",
        )
    if match not in ("auto", "order"):
        raise InputError(
            table.path,
            "rows cannot be matched by time: that needs a time in both the table and the "
            f"trajectory, and a table for each replica{table.clock_fault}",
            "Remove `match`.",
        )
    starts = np.cumsum([0, *(origin.total for origin in origins)])
    if counts_differ:
        raise InputError(
            table.path,
            table.counts(origins) + ("" if origins[0].times is None else table.clock_fault),
            "Give one row per frame, counted before `frames` selects any. A table written more "
            "often than the frames is matched by time, if both record it, one table per replica.",
        )
    rows = [start + np.asarray(o.kept, np.intp) for start, o in zip(starts, origins, strict=False)]
    if match == "auto" and table.path not in origins[0].files:
        _check_order(table, starts[1:-1].tolist())
        for origin, own in zip(origins, rows, strict=True):
            _check_shared_times(table, origin, own)
    return table.values[np.concatenate(rows)], "order"


def _check_order(table: Values, bounds: list[int]) -> None:
    """Refuse rows that were sorted or shuffled. A count that starts anew now and then is sound."""
    counters = {"time": table.times, "step": table.steps, "number": table.numbers}
    for name, counter in counters.items():
        for part in () if counter is None else np.split(counter, bounds):
            back = np.flatnonzero(np.diff(part) < 0)
            if len(back) > (0 if len(np.unique(part)) == len(part) else max(1, len(part) / 10)):
                raise InputError(
                    table.path,
                    f"the rows are out of order: {name} {part[back[0] + 1]:.10g} follows "
                    f"{part[back[0]]:.10g}",
                    f"Sort them by their {name}. Only if the frames were rearranged in the same "
                    "way, set `match: order`.",
                )


def _check_shared_times(table: Values, origin: Origin, rows: Array) -> None:
    """Refuse one table for several replicas if its times show that it is the log of one run."""
    if table.times is None or origin.times is None or counts_frames(origin):
        return
    if np.ptp(table.times[rows] - origin.times) > 2 * tolerance(table.times, origin.times).max():
        cause = "the times of the rows are not those of the replicas, one after another"
        raise InputError(table.path, cause, f"Give a table per replica. {BY_ORDER}")


def _by_name(table: Values, origins: Sequence[Origin]) -> Array:
    files = [origin.files[i] for origin in origins for i in origin.kept]
    stems = {_parts(str(file))[-1] for file in files}
    columns = [_as_files(column, stems) for column in table.labels.values()]
    labels = max(columns, key=lambda column: sum(_parts(x)[-1] in stems for x in column))
    rows = defaultdict(list)
    for row, label in enumerate(labels):
        rows[_parts(label)].append(row)
    keys = []
    for file in files:
        parts = _parts(str(file))
        tails = (parts[-length:] for length in range(len(parts), 0, -1))
        keys.append(next((tail for tail in tails if tail in rows), parts[-1:]))
    # A table may give the files a folder that they have since left.
    by_stem: dict[str, list[int]] = defaultdict(list)
    for key, found in rows.items():
        by_stem[key[-1]] += found
    matches = [rows.get(key) or by_stem[key[-1]] for key in keys]
    if missing := [file.name for file, found in zip(files, matches, strict=True) if not found]:
        # Names that show another order than the files' rule out a match by order.
        in_order = len(labels) == sum(o.total for o in origins) and labels == natsorted(labels)
        remedy = "Give each file a row with its name, or leave it out."
        if in_order and len(missing) == len(files):
            remedy += " If they are these files in natural order (2 before 10), set `match: order`."
        raise InputError(
            table.path,
            f"{table.counts(origins)}, and no row names {listing(missing, 3)}; "
            f"the first row names {labels[0]!r}",
            remedy,
        )
    owners: dict[int, Path] = {}
    for file, found in zip(files, matches, strict=True):
        if owners.setdefault(found[0], file) != file or np.ptp(table.values[found]) > 0:
            raise InputError(
                table.path,
                f"the name of {file.name} does not pair one file with one value",
                "Give each file one row, with its folder where files share a name.",
            )
    return table.values[[found[0] for found in matches]]


def _as_files(labels: list[str], stems: set[str]) -> list[str]:
    """The labels without Rosetta's suffix, where a file's only rows are those of a rescoring.

    A second suffix shows that the rows are those of new models that were made from the file.
    """
    named = {_parts(label)[-1] for label in labels}
    rescored = {stem + _RESCORED for stem in stems - named if f"{stem}_0002" not in named} - stems
    return [x.removesuffix(_RESCORED) if _parts(x)[-1] in rescored else x for x in labels]


def _parts(name: str) -> tuple[str, ...]:
    """A file's folders and its name, without the suffix of a structure."""
    bare = re.sub(r"(?i)(\.(pdb|ent|cif|mmcif|gro))?(\.gz)?$", "", name)
    return PureWindowsPath(bare).parts or ("",)
