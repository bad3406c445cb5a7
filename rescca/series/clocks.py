"""Pairing the rows of a log with the frames of one replica by their times or steps."""

from dataclasses import dataclass, replace

import numpy as np

from rescca.ensemble import Origin
from rescca.formats import Dcd, kind_of
from rescca.series.values import Values
from rescca.settings import Match
from rescca.support import Array, InputError

BY_ORDER = (
    "If the table was computed from these frames, a row each, as `plumed driver` does, "
    "set `match: order`."
)
_ONE_EACH = "keep one row per frame and set `match: order`."


@dataclass(frozen=True, eq=False)
class _Clocks:
    """The moment of each row and of each kept frame, in steps or in ps as `how` says."""

    table: Values
    origin: Origin
    rows: Array
    frames: Array
    how: str

    @property
    def pace(self) -> float:
        """The mean spacing of the file's frames; 0 where only one is kept."""
        return float(np.ptp(self.frames)) / max(self.origin.kept[-1] - self.origin.kept[0], 1)

    @property
    def ends(self) -> tuple[float, float]:
        """The moments of the file's first and last frame, which `frames` may have left out."""
        before, after = self.origin.kept[0], self.origin.total - 1 - self.origin.kept[-1]
        return self.frames.min() - before * self.pace, self.frames.max() + after * self.pace

    def moment(self, value: float) -> str:
        if self.how == "step":
            return f"step {value:.0f}"
        return f"{np.format_float_positional(np.float32(value), trim='-')} ps"

    def refusal(self, cause: str, remedy: str) -> InputError:
        span = f"the rows run from {self.moment(self.rows.min())} to {self.moment(self.rows.max())}"
        counts = self.table.counts([self.origin])
        return InputError(self.table.path, f"{counts}, and {cause}; {span}", remedy)


def by_clock(table: Values, origin: Origin, match: Match) -> tuple[Array, str] | None:
    """Each kept frame's value, and the clock used. None where the files record too little."""
    steps, times = _saved_steps(table, origin), frame_times(origin)
    by_order = len(table.values) == origin.total and match == "auto"
    if steps is not None and table.steps is not None:
        frames = steps.start + steps.step * np.asarray(origin.kept, np.float64)
        clocks = _Clocks(table, origin, table.steps, frames, "step")
    elif table.times is None or times is None or (by_order and counts_frames(origin)):
        return None
    else:
        how = "time" if table.time_unit_stated else "time, read as ps"
        clocks = _Clocks(table, origin, table.times, times, how)

    if match == "elapsed":
        if not _same_length(clocks):
            first, last = map(clocks.moment, clocks.ends)
            cause = f"they last for different times: the frames run from {first} to {last}"
            raise clocks.refusal(cause, f"Check that both come from one run, or {_ONE_EACH}")
        moved = clocks.rows + (clocks.ends[1] - clocks.rows.max())
        return _at(replace(clocks, rows=moved), insist=True), f"elapsed {clocks.how}"
    if match == "auto" and clocks.pace and not by_order:
        _refuse_doubtful(clocks)
    return _at(clocks, insist=match == "time"), clocks.how


def frame_times(origin: Origin) -> Array | None:
    """The times of the kept frames, but not the 1, 2, 3 fs that cpptraj writes to every DCD."""
    if origin.times is None or np.allclose(origin.times, np.add(origin.kept, 1) / 1000, atol=0):
        return None
    return origin.times


def counts_frames(origin: Origin) -> bool:
    """Whether the frames have no times, or those of 0, 1, 2 ps that converters make up."""
    times = frame_times(origin)
    return times is None or np.allclose(times, origin.kept, rtol=1e-6, atol=0)


def tolerance(rows: Array, frames: Array) -> Array:
    """How far a row may be from a frame: single precision, plus a hundredth of a spacing."""
    return np.abs(frames) * 2.0**-23 + _slack(rows, frames)


def _spacing(moments: Array) -> float:
    gaps = np.diff(np.unique(moments))
    return float(np.median(gaps)) if len(gaps) else 0.0


def _slack(rows: Array, frames: Array) -> float:
    return min(_spacing(rows), _spacing(frames) or np.inf) / 100


def _same_length(clocks: _Clocks) -> bool:
    """Whether rows and frames cover a run of one length. Programs may leave out its first step."""
    run = clocks.origin.total * clocks.pace
    spans = np.array([run, run - clocks.pace, run - _spacing(clocks.rows)])
    allowed = 2 * tolerance(clocks.rows, clocks.frames).max()
    return bool((np.abs(spans - np.ptp(clocks.rows)) <= allowed).any())


def _refuse_doubtful(clocks: _Clocks) -> None:
    """Refuse rows that may be on another clock, even if every kept frame would find one."""
    origin, pace, (first, last) = clocks.origin, clocks.pace, clocks.ends
    lead, beyond = (first - clocks.rows.min()) / pace, (clocks.rows.max() - last) / pace
    scaled = beyond > 100 * origin.total or np.ptp(clocks.rows) < (last - first) / 100
    if scaled and clocks.how == "time, read as ps":
        raise clocks.refusal(
            f"its time has no unit, and may not be in ps: the frames end at {clocks.moment(last)}",
            "Look up the unit, and add it to the column's name, as in time_ns or time_ps.",
        )
    shifted = (lead > 1.01 and beyond < -0.01) or (lead < -0.01 and beyond > 0.99)
    # OpenMM's clock starts anew with each file, and puts its first frame one spacing after 0.
    # MDTraj does not say which kind of file it read.
    kind = _kind(origin) or "trajectory's"
    anew = kind == "DCD" or (kind in ("XTC", "trajectory's") and np.isclose(first, pace))
    if anew and beyond > 0.99:
        doubt = f"the {kind} file may leave out the steps before its first frame"
    elif clocks.how != "step" and counts_frames(origin) and beyond > origin.total / 2:
        doubt = "the frames' times may be mere frame numbers"
    elif shifted:
        doubt = "the clocks may be offset, as PLUMED's is from Amber's after a restart"
    else:
        return
    start, end = clocks.moment(first), clocks.moment(last)
    remedy = (
        "Look up in the run's input when it saved the first and last frame. If the table's clock "
        f"read {start} and {end} then, set `match: time`. If not, {_ONE_EACH}"
    )
    if shifted and _same_length(clocks):
        remedy = "Both last equally long. If they come from one run, set `match: elapsed`."
    raise clocks.refusal(f"{doubt}: the frames run from {start} to {end}", remedy)


def _at(clocks: _Clocks, insist: bool) -> Array:
    """The value of the row that is nearest to each frame, which must be within the tolerance."""
    wanted, kept, values = clocks.frames, np.asarray(clocks.origin.kept), clocks.table.values
    exact = clocks.how == "step"
    allowed = np.zeros(len(wanted)) if exact else tolerance(clocks.rows, wanted)
    one_each = len(values) == clocks.origin.total
    if one_each and (np.abs(clocks.rows[kept] - wanted) <= allowed).all():
        return values[kept]
    order = np.argsort(clocks.rows, kind="stable")
    rows, values = clocks.rows[order], values[order]
    nearest = rows[np.searchsorted((rows[1:] + rows[:-1]) / 2, wanted)]
    if not (found := np.abs(nearest - wanted) <= allowed).all():
        raise _no_row(clocks, found)
    if one_each and not insist and (other := np.abs(rows[kept] - wanted) > allowed).any():
        frame = np.argmax(other)
        cause = f"frame {kept[frame]} is at {clocks.moment(wanted[frame])}, unlike its row"
        in_step = np.isclose(_spacing(rows), clocks.pace, rtol=0.01)
        own = " If the run itself wrote it, set `match: time`." if in_step else ""
        raise clocks.refusal(cause, BY_ORDER + own)
    return _nearest_values(clocks, rows, values, nearest)


def _nearest_values(clocks: _Clocks, rows: Array, values: Array, nearest: Array) -> Array:
    """The values at the moments `nearest` among the sorted `rows`, if each has only one."""
    wanted, exact = clocks.frames, clocks.how == "step"
    slack = 0 if exact else _slack(rows, wanted)
    first, end = rows.searchsorted(nearest - slack), rows.searchsorted(nearest + slack, "right")
    single = wanted.astype(np.float32)
    neighbours = np.r_[np.inf, rows, np.inf][[first, end + 1]].astype(np.float32)
    inexact = np.abs(np.r_[nearest - wanted, np.diff(wanted, 2)]).max() > slack
    if inexact and not exact and (single == wanted).all() and (neighbours == single).any():
        cause = "the frames' times are rounded too coarsely to tell the rows apart"
        raise clocks.refusal(cause, f"Thin the table: {_ONE_EACH}")
    # Rows that were printed twice agree up to rounding.
    rounding = 1e-3 * values.std()
    repeats = np.flatnonzero(end - first > 1)
    differ = next((i for i in repeats if np.ptp(values[first[i] : end[i]]) > rounding), None)
    if differ is not None or (np.diff(wanted) < 0).any():
        at = "" if differ is None else clocks.moment(wanted[differ])
        raise clocks.refusal(
            f"rows differ at {at}" if at else "time restarts",
            "Remove the rows that a restart replaced, and give each run its own files.",
        )
    return values[end - 1]


def _no_row(clocks: _Clocks, found: Array) -> InputError:
    """Fewer frames are proposed only where both clocks agree at the other end of the run."""
    kept, miss, hit = clocks.origin.kept, int(np.argmin(found)), int(np.argmax(found))
    (first, last), near = clocks.ends, 1.01 * clocks.pace
    early, late = clocks.rows.min(), clocks.rows.max()
    remedy = "Check that both come from one run."
    if len(clocks.rows) == clocks.origin.total:
        remedy += f" {BY_ORDER}"
    elif miss > 1 and (clocks.frames[miss:] > late).all() and abs(first - early) <= near:
        remedy += f" If the table was cut short, set `frames: {{stop: {kept[miss]}}}`."
    elif found[hit:].all() and abs(last - late) < 0.99 * clocks.pace:
        remedy += f" If the table starts late, set `frames: {{start: {kept[hit]}}}`."
    cause = f"no row is at {clocks.moment(clocks.frames[miss])} (frame {kept[miss]})"
    return clocks.refusal(cause, remedy)


def _kind(origin: Origin) -> str:
    return kind_of(origin.files[0]) if origin.files else ""


def _saved_steps(table: Values, origin: Origin) -> range | None:
    """The step of every frame: from a DCD's header or, for frames without a time, from the log."""
    if table.steps is None:
        return None
    if _kind(origin) == "DCD" and origin.files[0].is_file():
        dcd = Dcd(origin.files[0])
        # Converters write an interval of 1, whatever the run had.
        if dcd.interval > 1 and dcd.total == origin.total:
            return range(dcd.first_step, dcd.first_step + dcd.interval * origin.total, dcd.interval)
    saved = table.saved_steps
    if saved is None or not counts_frames(origin):
        return None
    saved = range(saved.start, int(table.steps.max()) + 1, saved.step)
    return saved if len(saved) == origin.total else None
