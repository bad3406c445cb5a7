"""``python -m benchmarks.speed [STUDY ...]`` runs the named studies, on Linux.

Without a name, it runs those that make the table of ``docs/performance.md``.
"""

import sys

import pandas as pd

from benchmarks.shared import run_studies
from benchmarks.speed.inputs import angle_table, tiled_trajectory
from benchmarks.speed.runner import measure
from rescca.settings.definitions import Analysis

PAIRS = 146 * 145 // 2
SHIFTS = Analysis.shifts


def ratio(what: str, top: dict, bottom: dict) -> None:
    times = (
        f"{top['seconds']:8.2f} s ÷{bottom['seconds']:8.2f} s "
        f"={top['seconds'] / bottom['seconds']:7.2f}"
    )
    print(f"{what:58}{times}   ({top['megabytes']:,.0f} MB)", flush=True)


def jobs(run: dict) -> None:
    print(
        f"{run['seconds']:.0f} s, {run['megabytes']:,.0f} MB, silent for up to "
        f"{run['silence']:.0f} s"
    )
    print(
        pd.DataFrame(run["rules"]).T.to_string(float_format="{:.0f}".format, na_rep=""), flush=True
    )


def matrices() -> None:
    """`analyze` beside enspara's three-well mutual information, on 146 residues."""
    for frames, shifts in ((50_000, SHIFTS), (100_000, SHIFTS), (100_000, 0), (5000, 0)):
        path, what = angle_table(frames), "With q-values" if shifts else "Scores alone"
        own, peer = measure("own", "library", path, shifts), measure("peers", "weighted_mi", path)
        ratio(f"{what} ÷ weighted_mi, {frames:,} frames", own, peer)
    found = measure("own", "stages", angle_table(100_000))
    print(
        f"Moments of {found['features']:,} features: {found['seconds']:.2f} s, "
        f"{found['moments flops'] / 1e9:.0f} GFLOP/s, or "
        f"{found['moments flops'] / found['peak flops']:.0%} of a matrix product's speed"
    )


def trajectory() -> None:
    """From eight copies of Trp-cage to q-values, beside tools that give none."""
    path = tiled_trajectory()
    own = measure("own", "trajectory", path, "all")
    ratio("All angles ÷ CARDS", own, measure("peers", "cards", path))


def tiny() -> None:
    """A run of 20 residues and 200 frames."""
    runs = [measure.__wrapped__("own", "workflow", angle_table(200, 20), SHIFTS) for _ in range(3)]
    ratio(
        "A tiny run ÷ the imports",
        min(runs, key=lambda run: run["seconds"]),
        measure("own", "imports"),
    )


def large() -> None:
    """Whole runs of a million frames, and of 1,000 residues."""
    for frames, residues in ((1_000_000, 146), (20_000, 1000)):
        own, bare = (
            measure("own", "workflow", angle_table(frames, residues), n) for n in (SHIFTS, 0)
        )
        ratio(f"With q-values ÷ scores alone, {frames:,} × {residues:,}", own, bare)
        jobs(own)
    runs = (measure("own", "workflow", angle_table(n, 146), SHIFTS) for n in (1_000_000, 100_000))
    ratio("A million frames ÷ a tenth as many", *runs)


def others() -> None:
    """Beside MDPath, and one pair beside a general kernel CCA."""
    path = tiled_trajectory()
    ratio(
        "Trajectory to q-values ÷ MDPath",
        measure("own", "trajectory", path),
        measure("peers", "mdpath", path),
    )
    own, peer = (
        measure(*tool, angle_table(2000)) for tool in (("own", "library"), ("peers", "kcca"))
    )
    ratio(f"{PAIRS:,} pairs ÷ one pair of cca-zoo, 2,000 frames", own, peer)


def limit() -> None:
    """About the most residues that are accepted at the default settings, in 2,000 frames."""
    for shifts in (0, SHIFTS):
        print(f"shifts: {shifts}")
        jobs(measure("own", "workflow", angle_table(2000, 2800), shifts))


sys.argv[1:] = sys.argv[1:] or ["matrices", "trajectory", "tiny", "large"]
run_studies(matrices, trajectory, tiny, large, others, limit)
