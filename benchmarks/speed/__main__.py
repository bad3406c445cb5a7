"""``python -m benchmarks.speed [STUDY ...]`` runs the named studies, on Linux.

Without a name, it runs those that make the table of ``docs/performance.md``.
"""

import sys

import pandas as pd

from benchmarks import report_size
from benchmarks.shared import run_studies
from benchmarks.speed.inputs import TOGETHER, angle_table, moving_protein, tiled_trajectory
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
        f"{run['silence']:.0f} s, foretold to take {[round(x) for x in run['foretold']]} s"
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


def studies(frames: int = 2000) -> None:
    """An observable and a comparison beside the analysis: 212 residues, angles and positions."""
    paths = [moving_protein(frames, seed) for seed in (0, 1)]
    analysis = measure("own", "study", "analyze", *paths)
    for kind in ("explain", "compare"):
        ratio(
            f"{kind} ÷ analyze, {frames:,} frames", measure("own", "study", kind, *paths), analysis
        )


def page() -> None:
    """Choosing a pair in the report of 1,020 residues, beside opening it."""
    report_size.main()


def tiny(frames: int = 200) -> None:
    """A run of 20 residues and 200 frames."""
    path = angle_table(frames, 20)
    runs = [measure.__wrapped__("own", "workflow", path, SHIFTS) for _ in range(3)]
    ratio(
        f"A tiny run of {frames:,} frames ÷ the imports",
        min(runs, key=lambda run: run["seconds"]),
        measure("own", "imports"),
    )


def whole_runs(frames: int, residues: int, together: int = TOGETHER) -> None:
    path = angle_table(frames, residues, together)
    own, bare = (measure("own", "workflow", path, n) for n in (SHIFTS, 0))
    ratio(f"With q-values ÷ scores alone, {frames:,} × {residues:,}", own, bare)
    jobs(own)


def long() -> None:
    """Whole runs of a million frames."""
    whole_runs(1_000_000, 146)


def wide() -> None:
    """Whole runs of 1,000 residues."""
    whole_runs(20_000, 1000)


def crowded() -> None:
    """The same, where most pairs within each chain of 146 residues are findings."""
    whole_runs(20_000, 1000, 146)


def tenfold() -> None:
    """All ratios but that of `wide`, at ten times the frames."""
    tiny(2000)
    path = angle_table(500_000)
    own, peer = measure("own", "library", path, SHIFTS), measure("peers", "weighted_mi", path)
    ratio("With q-values ÷ weighted_mi, 500,000 frames", own, peer)
    studies(20_000)
    report_size.main(10 * report_size.FRAMES)


def wide_tenfold() -> None:
    """Whole runs of 1,000 residues, at ten times the frames of `wide`."""
    whole_runs(200_000, 1000)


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
    jobs(measure("own", "workflow", angle_table(2000, 2800), SHIFTS))


USUAL = studies, matrices, trajectory, tiny, wide, page
sys.argv[1:] = sys.argv[1:] or [study.__name__ for study in USUAL]
run_studies(*USUAL, long, crowded, tenfold, wide_tenfold, others, limit)
