"""Pairing a table's rows with frames, by file name, by time or by order, and never by a guess."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path, PureWindowsPath

import numpy as np
from numpy.typing import NDArray

from rescca.config.settings import Match
from rescca.ensemble.dihedrals import Origin
from rescca.ensemble.formats.charmm import Dcd
from rescca.ensemble.formats.file_kinds import kind_of
from rescca.ensemble.series.table import Values
from rescca.errors import InputError
from rescca.wording import listing

Floats = NDArray[np.float64]

_BY_ORDER = "If the rows are the frames in order, set `match: order`."


def is_set(origin: Origin) -> bool:
    """Whether each conformation has a file of its own."""
    return len(origin.files) == origin.total and origin.total > 1


def match_rows(table: Values, origins: Sequence[Origin], match: Match) -> tuple[Floats, str]:
    """The table's value for each kept frame of `origins`, and in words how they were paired."""
    named = all(map(is_set, origins))
    if match == "name" or (match == "auto" and named and table.labels):
        if not (named and table.labels):
            lack = (
                "the table has no column of names" if named else "the frames are not one per file"
            )
            cause = f"rows cannot be matched by name: {lack}"
            raise InputError(table.path, cause, "Set `match` to auto, time or order.")
        return _by_name(table, origins), "name"
    if match != "order" and len(origins) == 1:
        timed = _by_clock(table, origins[0], insist=match == "time")
        if timed is not None:
            return timed
    if match == "time":
        raise InputError(
            table.path,
            "rows cannot be matched by time: that needs a time in both the table and the "
            "trajectory, and a table for each replica",
            _BY_ORDER,
        )
    if match == "auto" and len(origins) > 1:
        _check_shared_times(table, origins)
    return _by_order(table, origins), "order"


def _by_order(table: Values, origins: Sequence[Origin]) -> Floats:
    totals = [origin.total for origin in origins]
    if len(table.values) != sum(totals):
        remedy = (
            "Give one row per frame, counted before `frames` selects any. A table written more "
            "often than the frames is matched by time, if both record it, one table per replica."
        )
        raise InputError(table.path, _counts(table, origins), remedy)
    starts = np.cumsum([0, *totals])
    rows = [start + np.asarray(o.kept, np.intp) for start, o in zip(starts, origins, strict=False)]
    return table.values[np.concatenate(rows)]


def _check_shared_times(table: Values, origins: Sequence[Origin]) -> None:
    """Refuse one table for several replicas if its times show that it is the log of one run."""
    if table.times is None or len(table.times) != sum(origin.total for origin in origins):
        return
    start = 0
    for origin in origins:
        if origin.times is not None and not _counts_frames(origin):
            elapsed = table.times[start + np.asarray(origin.kept, np.intp)] - origin.times
            if np.ptp(elapsed) > 2 * _tolerance(table.times, origin.times).max():
                cause = "the times of the rows are not those of the replicas, one after another"
                raise InputError(table.path, cause, f"Give a table per replica. {_BY_ORDER}")
        start += origin.total


def _by_name(table: Values, origins: Sequence[Origin]) -> Floats:
    files = [origin.files[i] for origin in origins for i in origin.kept]
    stems = {_parts(str(file))[-1] for file in files}
    labels = max(table.labels.values(), key=lambda c: sum(_parts(x)[-1] in stems for x in c))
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
        raise InputError(
            table.path,
            f"{_counts(table, origins)}, and no row names {listing(missing, 3)}; "
            f"the first row names {labels[0]!r}",
            f"Add the missing rows, or leave those files out. {_BY_ORDER}",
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


def _parts(name: str) -> tuple[str, ...]:
    """A file's folders and its name, without the suffix of a structure."""
    bare = re.sub(r"(?i)(\.(pdb|ent|cif|mmcif|gro))?(\.gz)?$", "", name)
    return PureWindowsPath(bare).parts or ("",)


def _by_clock(table: Values, origin: Origin, insist: bool) -> tuple[Floats, str] | None:
    """Match by step or by time; None where the files do not record enough for either."""
    steps = _saved_steps(table, origin)
    moment: Callable[[float], str]
    if steps is not None and table.steps is not None:
        clock, wanted = table.steps, steps.start + steps.step * np.asarray(origin.kept, np.float64)
        tolerance, moment, how = np.zeros(len(wanted)), _step, "step"
    elif (
        table.times is None
        or origin.times is None
        or (len(table.values) == origin.total and _counts_frames(origin) and not insist)
    ):
        return None
    else:
        clock, wanted = table.times, origin.times
        tolerance, moment = _tolerance(clock, wanted), _time
        how = "time" if table.time_unit_stated else "time, read as ps"
    if not insist and (doubt := _doubt(origin, clock, wanted, how)):
        raise InputError(
            table.path,
            f"{_counts(table, [origin])}, and runs on to {moment(clock.max())}, "
            f"past the last frame; {doubt}",
            "If both count from the same moment, in the same unit, set `match: time`. If not, "
            "keep one row per frame and set `match: order`.",
        )
    return _at(table, origin, clock, wanted, tolerance, moment), how


def _step(step: float) -> str:
    return f"step {step:.0f}"


def _time(time: float) -> str:
    return f"{np.format_float_positional(np.float32(time), trim='-')} ps"


def _doubt(origin: Origin, clock: Floats, wanted: Floats, how: str) -> str | None:
    """Why rows that outlast the frames may be on another clock, though every frame finds a row."""
    if len(wanted) < 2:
        return None
    pace = np.ptp(wanted) / (origin.kept[-1] - origin.kept[0])
    beyond = clock.max() - wanted[-1] - pace * (origin.total - 1 - origin.kept[-1])
    if how == "time, read as ps" and beyond > 100 * origin.total * pace:
        return "its time column has no unit, and may not be in ps"
    # OpenMM's clock starts anew with each file, and puts its first frame one spacing after 0.
    anew = np.isclose(wanted[0] / pace, origin.kept[0] + 1) if pace else False
    kind = _kind(origin)
    if (kind == "DCD" or (kind == "XTC" and anew)) and beyond > 0.99 * pace:
        return f"the {kind} file may leave out the steps before its first frame"
    if how != "step" and _counts_frames(origin) and beyond > origin.total * pace / 2:
        return "the frames' times of 0, 1, 2 ps may be mere frame numbers"
    return None


def _kind(origin: Origin) -> str:
    return kind_of(origin.files[0]) if origin.files else ""


def _counts_frames(origin: Origin) -> bool:
    """Whether the times are 0, 1, 2 ps and so on, as programs write when they know no time."""
    return origin.times is not None and np.array_equal(origin.times, origin.kept)


def _tolerance(row_times: Floats, frame_times: Floats) -> Floats:
    """How far a row may be from a frame: single precision, plus a hundredth of the row spacing."""
    gaps = np.diff(np.unique(row_times))
    return np.abs(frame_times) * 2.0**-23 + (np.median(gaps) / 100 if len(gaps) else 0.0)


def _at(
    table: Values,
    origin: Origin,
    clock: Floats,
    wanted: Floats,
    tolerance: Floats,
    moment: Callable[[float], str],
) -> Floats:
    """The value of the row at which `clock` reads each of `wanted`."""
    kept = np.asarray(origin.kept, np.intp)
    if len(clock) == origin.total and (np.abs(clock[kept] - wanted) <= tolerance).all():
        return table.values[kept]
    order = np.argsort(clock, kind="stable")
    clock, values = clock[order], table.values[order]
    first = np.searchsorted(clock, wanted - tolerance, side="left")
    end = np.searchsorted(clock, wanted + tolerance, side="right")
    counts = _counts(table, [origin])
    for miss in np.flatnonzero(end == first)[:1]:
        remedy = "Check that both come from one run."
        if len(clock) == origin.total:
            remedy += f" {_BY_ORDER}"
        elif miss > 1 and (wanted[miss:] > clock[-1]).all():
            remedy += f" To use the frames that have a row, set `frames: {{stop: {kept[miss]}}}`."
        elif miss == 0 and (end > first).any() and (end > first)[np.argmax(end > first) :].all():
            start = kept[np.argmax(end > first)]
            remedy += f" To use the frames that have a row, set `frames: {{start: {start}}}`."
        span = f"{moment(clock[0])} to {moment(clock[-1])}"
        cause = f"{counts}, and no row is at {moment(wanted[miss])} (frame {kept[miss]})"
        raise InputError(table.path, f"{cause}; the rows run from {span}", remedy)
    # A restart prints its first step again, with the same value up to rounding.
    slack = 1e-3 * values.std()
    repeats = [
        i for i in np.flatnonzero(end - first > 1) if np.ptp(values[first[i] : end[i]]) > slack
    ]
    if repeats or (np.diff(wanted) < 0).any():
        what = f"rows differ at {moment(wanted[repeats[0]])}" if repeats else "time restarts"
        raise InputError(
            table.path,
            f"{counts}, and {what}",
            "Remove the rows that a restart replaced, and give each run its own files.",
        )
    return values[end - 1]


def _saved_steps(table: Values, origin: Origin) -> range | None:
    """The step of every frame: from a DCD's header or, for frames without a time, from the log."""
    if table.steps is None:
        return None
    if _kind(origin) == "DCD":
        dcd = Dcd(origin.files[0])
        if dcd.interval > 1:  # converters write 1, whatever the run had
            return range(dcd.first_step, dcd.first_step + dcd.interval * origin.total, dcd.interval)
    saved = table.saved_steps
    if saved is None or not (origin.times is None or _counts_frames(origin)):
        return None
    saved = range(saved.start, int(table.steps.max()) + 1, saved.step)
    return saved if len(saved) == origin.total else None


def _counts(table: Values, origins: Sequence[Origin]) -> str:
    one = len(origins) == 1 and len(origins[0].files) == 1
    owner = origins[0].files[0].name if one else "the ensemble"
    frames = sum(origin.total for origin in origins)
    return f"the table has {len(table.values)} rows for the {frames} frames of {owner}"
