"""Each frame gets its own row, or there is a refusal whose advice leads to that row."""

import re

import numpy as np
import pytest
from ruamel.yaml import YAML

from rescca.series.columns import read_column
from rescca.settings.definitions import Column
from rescca.support.messages import InputError
from tests.series.frames import ensemble, log, models, trajectory

NUMBERS = np.arange(200.0)


def colvar(times, values, time="time"):
    rows = "".join(f" {t:f} {v:f}\n" for t, v in zip(times, values, strict=True))
    return f"#! FIELDS {time} energy\n{rows}"


def proposals(call):
    """The settings in the remedy of the refusal that `call` ends in."""
    with pytest.raises(InputError) as refusal:
        call()
    found = re.findall(r"`(\w+: [^`]+)`", refusal.value.remedy)
    return [YAML(typ="safe").load(text) for text in found]


@pytest.mark.parametrize("kept", [range(200), range(100), range(10, 50, 5)])
def test_the_clock_of_plumed_driver_is_refused_whichever_frames_are_kept(read, kept):
    text, frames = colvar(NUMBERS, NUMBERS), trajectory(200, 2 * NUMBERS, kept)
    (only,) = proposals(lambda: read(text, frames))
    assert read(text, frames, **only).values.tolist() == list(kept)


def test_a_run_s_own_log_that_happens_to_have_as_many_rows(read):
    text, frames = colvar(10 * NUMBERS, NUMBERS - 1), trajectory(200, 10 * NUMBERS + 10, range(199))
    _, own = proposals(lambda: read(text, frames))
    assert read(text, frames, **own).values.tolist() == list(range(199))


@pytest.mark.parametrize("kept", [range(200), range(150), range(20, 100, 7)])
@pytest.mark.parametrize("start", [10, 500, 1_000_000])
@pytest.mark.parametrize("first_row", [0, 2])
def test_amber_s_clock_goes_on_where_plumed_s_starts_anew(read, kept, start, first_row):
    times = np.arange(first_row, 2001, 2)
    text, frames = colvar(times, times / 10 - 1), trajectory(200, start + 10 + 10 * NUMBERS, kept)
    (only,) = proposals(lambda: read(text, frames))
    assert read(text, frames, **only).values.tolist() == list(kept)


def test_offset_clocks_of_different_lengths_say_what_to_look_up(read):
    times = np.arange(0, 1801, 2)
    text, frames = colvar(times, times), trajectory(200, 510 + 10 * NUMBERS, range(100))
    with pytest.raises(InputError, match=r"(?s)may be offset.*Look up"):
        read(text, frames)
    with pytest.raises(InputError, match="last for different times"):
        read(text, frames, match="elapsed")
    assert read(text, frames, match="time").values[0] == 510
    assert read(colvar(10 * NUMBERS, NUMBERS), frames, match="order").values[-1] == 99


@pytest.mark.parametrize(("rows", "kept"), [((0, 1495), range(150)), ((495, 1991), range(50, 200))])
def test_a_table_that_lacks_one_end_of_the_run(read, rows, kept):
    times = np.arange(*rows, 5)
    text = colvar(times, times / 10)
    (only,) = proposals(lambda: read(text, trajectory(200, 10 * NUMBERS)))
    proposed = range(200)[only["frames"].get("start") : only["frames"].get("stop")]
    assert read(text, trajectory(200, 10 * NUMBERS, proposed)).values.tolist() == list(kept)


@pytest.mark.parametrize(("unit", "ps"), [("ns", 1e3), ("fs", 1e-3)])
def test_a_time_in_another_unit_is_named_in_the_header(read, unit, ps):
    times = np.arange(0, 9000, 0.5)
    frames = trajectory(9000, np.arange(9000) + 1.0, range(3))
    with pytest.raises(InputError, match=r"(?s)may not be in ps.*time_ns"):
        read(colvar(times / ps, times), frames)
    assert read(colvar(times / ps, times, f"time_{unit}"), frames).values.tolist() == [1, 2, 3]


@pytest.mark.parametrize("apart", [False, True])
@pytest.mark.parametrize("times", [10 * NUMBERS, None])
def test_a_restart_prints_its_first_step_again_with_one_more_hill(read, apart, times):
    parts = [
        colvar(10 * NUMBERS[:51], NUMBERS[:51]),
        colvar(10 * NUMBERS[50:], NUMBERS[50:] + 0.3 * (NUMBERS[50:] == 50)),
    ]
    series = read(parts if apart else "".join(parts), trajectory(200, times))
    assert series.values.tolist() == list(range(200))


def test_a_restart_from_an_earlier_checkpoint_is_refused(read):
    text = colvar([0, 10, 20], [0, 1, 9]) + colvar([10, 20, 30], [1, 2, 3])
    with pytest.raises(InputError, match="rows differ at 20 ps"):
        read(text, trajectory(4, [0, 10, 20, 30]))


@pytest.mark.parametrize("start", [0, 2_000_000, 10_000_000])
def test_late_frames_find_their_row_in_a_fine_log(read, start):
    rows = np.arange(29 * 50 + 1)
    series = read(colvar(start + 0.2 * rows, rows), trajectory(30, start + 10 * NUMBERS[:30]))
    assert series.values.tolist() == list(range(0, 1451, 50))


def test_times_that_single_precision_has_rounded_past_a_row(read):
    rows = np.arange(29 * 12 + 1)
    times = 1e7 + 0.2 * rows
    frames = trajectory(30, times[::12].astype("f4"))
    (only,) = proposals(lambda: read(colvar(times, rows), frames))
    thinned = read(colvar(times[::12], rows[::12]), frames, **only)
    assert thinned.values.tolist() == list(range(0, 349, 12))


def test_cpptraj_s_placeholder_clock_is_not_believed(read):
    text, frames = colvar(10 * NUMBERS, NUMBERS), trajectory(200, (NUMBERS + 1) / 1000)
    series = read(text, frames)
    assert (series.values.tolist(), series.matched_by) == (list(range(200)), "order")
    for match in "time", "elapsed", "name":
        with pytest.raises(InputError, match="Remove `match`"):
            read(text, frames, match=match)


def test_frames_that_are_closer_than_the_rows_never_share_one(read):
    with pytest.raises(InputError, match="no row is at"):
        read(colvar(10 * NUMBERS, NUMBERS), trajectory(20, NUMBERS[:20] / 500), match="time")


@pytest.mark.parametrize("label", [r"\xm\f{}s", r"\8m\4s", r"\mus", "us", "µs"])
def test_an_xvg_in_microseconds(read, label):
    text = f'@ xaxis label "Time ({label})"\n' + "".join(f"{i / 2e3} {i / 2}\n" for i in range(7))
    assert read(text, trajectory(4, 1000 * NUMBERS[:4])).values.tolist() == [0, 1, 2, 3]


def test_an_unknown_unit_of_time_is_named(read):
    with pytest.raises(InputError, match="its time is in 'AKMA'"):
        read(log(range(7), "time (AKMA),energy"), trajectory(3, [2, 4, 6]))


def test_amber_s_count_of_steps_overflows(read):
    steps = 999_990_000 + 5_000 * np.arange(5)
    text = "".join(
        f" NSTEP ={step if step < 1e9 else '*' * 9}   TIME(PS) = {step * 0.004:.3f}\n"
        f" EPtot = {number}\n ------\n"
        for number, step in enumerate(steps)
    )
    assert read(text, trajectory(3, steps[::2] * 0.004)).values.tolist() == [0, 2, 4]


@pytest.mark.parametrize("counter", ["frame", "", "Model", "step", "time"])
def test_rows_that_were_sorted_by_their_value(read, counter):
    header, rows = f"{counter},energy\n", ["0,5\n", "1,7\n", "2,6.5\n", "3,4\n"]
    shuffled = header + "".join(rows[i] for i in (3, 0, 2, 1))
    with pytest.raises(InputError, match=r"(?s)out of order.*0 follows 3.*Sort them"):
        read(shuffled, trajectory(4))
    assert read(header + "".join(rows), trajectory(4)).values.tolist() == [5, 7, 6.5, 4]
    assert read(shuffled, trajectory(4), match="order").values.tolist() == [4, 5, 6.5, 7]


def test_a_count_may_start_anew_and_an_angle_table_keeps_its_own_order(read, tmp_path):
    text = log([0, 1, 2, 0, 1, 2], "frame,energy")
    for origins in [trajectory(6)], [trajectory(3), trajectory(3)]:
        assert read(text, *origins).values.tolist() == [0.5, 1.5, 2.5] * 2
    own = trajectory(3, file=tmp_path / "table0")
    assert read(log([2, 0, 1], "frame,energy"), own).values.tolist() == [2.5, 0.5, 1.5]


def test_one_table_for_replicas_whose_times_it_does_not_share(read):
    text, runs = log([0, 1, 2, 3]), [trajectory(2, [10, 20])] * 2
    (only,) = proposals(lambda: read(text, *runs))
    assert read(text, *runs, **only).values.tolist() == [0.5, 1.5, 2.5, 3.5]


def scores(names):
    rows = (f"SCORE: {re.search(r'[0-9]+', name)[0]} {name}\n" for name in names)
    return "SCORE: total_score description\n" + "".join(rows)


def test_rosetta_adds_a_suffix_to_the_models_that_it_rescores(read):
    files = models(*(f"m{i}.pdb" for i in range(1, 13)))
    shell_order = sorted(f"m{i}_0001" for i in range(1, 13))
    assert read(scores(shell_order), files).values.tolist() == list(range(1, 13))
    # New models that were made from the files are not the files.
    made = scores([*shell_order, *(name[:-1] + "2" for name in shell_order)])
    assert proposals(lambda: read(made, files)) == []


def test_order_is_proposed_only_where_the_names_allow_it(read):
    files, names = models(*(f"m{i}.pdb" for i in range(1, 13))), [f"s_{i}" for i in range(1, 13)]
    assert proposals(lambda: read(scores(sorted(names)), files)) == []
    (only,) = proposals(lambda: read(scores(names), files))
    assert read(scores(names), files, **only).values.tolist() == list(range(1, 13))


def test_a_file_and_a_column_as_the_refusals_propose(read):
    with pytest.raises(InputError, match="with `file`"):
        read_column(Column(), ensemble(trajectory(2)))
    with pytest.raises(InputError, match=r"Set `column` to one of: a, b\."):
        read("frame,a,b\n0,1,2\n1,3,4\n", trajectory(2))
    assert read("frame,a,b\n0,1,2\n1,3,4\n", trajectory(2), column="b").values.tolist() == [2, 4]


@pytest.mark.parametrize("seed", range(40))
def test_a_frame_gets_its_own_row_or_none(read, seed):
    """Over logs of any pace, offset and length, and any choice of frames."""
    rng = np.random.default_rng(seed)
    total, pace, finer = rng.integers(20, 60), rng.choice([0.2, 2, 50]), rng.choice([1, 2, 5])
    first, offset = rng.integers(2), pace * rng.choice([0, 0, 3, 1000])
    rows = np.arange((total - 1 + first) * finer + 1 - rng.choice([0, 0, 7]))
    kept = range(rng.integers(5), rng.integers(12, total + 1), rng.integers(1, 4))
    times = (offset + pace * (first + np.arange(total))).astype("f4")
    text = colvar(rows * pace / finer, rows / finer - first)
    try:
        assert read(text, trajectory(total, times, kept)).values.tolist() == list(kept)
    except InputError as error:
        assert offset or rows[-1] / finer - first < total - 1
        if "elapsed" in error.remedy:
            series = read(text, trajectory(total, times, kept), match="elapsed")
            assert series.values.tolist() == list(kept)
