"""``python -m benchmarks.speed [STUDY ...]`` runs the named studies, or all of them, on Linux."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.shared import shared_data
from benchmarks.speed.inputs import FOLDER, angle_table, tiled_trajectory
from benchmarks.speed.runner import THREADS, measure

PAIRS = 146 * 145 // 2
FRAMES = (1000, 5000, 10_000, 30_000, 100_000)
RESIDUES, WIDE_FRAMES = (100, 300, 1000), 20_000


def show(what: str, figures: dict, reference: dict | None = None) -> None:
    line = f"{what:56}{figures['seconds']:9.2f} s{figures['megabytes']:7.0f} MB"
    if reference:
        line += f"   rescca takes {reference['seconds'] / figures['seconds']:.2f} times as long"
    print(line, flush=True)


def show_stages(path: Path) -> None:
    found = measure("own", "stages", path)
    times = ", ".join(f"{stage} {found[stage]:.1f} s" for stage in ("basis", "moments", "solve"))
    print(f"{path.stem}, {found['features']:,} features: {times}")
    print(
        f"  moments: {found['moments flops'] / 1e9:.0f} GFLOP/s, or "
        f"{found['moments flops'] / found['peak flops']:.0%} of a matrix product's "
        f"{found['peak flops'] / 1e9:.0f}; q-values would add about {found['q-values']:.0f} s"
    )


def show_workflow(path: Path, *shifts: int) -> None:
    """Each further number of shifts is a rerun, which keeps the stages before the null."""
    with TemporaryDirectory(dir=FOLDER) as folder:
        for index, count in enumerate(shifts):
            found = measure("own", "workflow", path, count, folder)
            show(f"{'then' if index else f'rescca run, {path.stem},'} {count} shifts", found)
            print(pd.DataFrame(found["rules"]).T.to_string(float_format="{:.0f}".format))


def matrices() -> None:
    """Both matrices beside three-well mutual information, and one pair beside general KCCA."""
    for frames in (5000, 100_000):
        path, own = angle_table(frames), {}
        for threads in (THREADS, 1):
            own[threads] = measure("own", "library", path, threads=threads)
            show(f"rescca, {frames:,} frames, {threads} thread(s)", own[threads])
            peer = measure("peers", "weighted_mi", path, threads=threads)
            show("  enspara weighted_mi", peer, own[threads])
        gain = own[1]["seconds"] / own[THREADS]["seconds"]
        print(f"  {THREADS} threads are {gain:.2f} times faster")
    show_stages(angle_table(100_000))
    own, peer = (
        measure(*tool, angle_table(2000)) for tool in (("own", "library"), ("peers", "kcca"))
    )
    show(f"rescca, 2,000 frames, {PAIRS:,} pairs", own)
    show("  cca-zoo KCCA, one pair", peer)
    print(f"  a pair is {peer['seconds'] * PAIRS / own['seconds']:,.0f} times faster")


def trajectory() -> None:
    """From eight copies of Trp-cage to q-values, beside tools that give none."""
    path = tiled_trajectory()
    own = measure("own", "trajectory", path)
    show("rescca", own)
    show("  CARDS", measure("peers", "cards", path), own)
    show("  MDPath NMI", measure("peers", "mdpath", path), own)
    show("rescca with phi and psi, which CARDS includes", measure("own", "trajectory", path, "all"))


def gibbs() -> None:
    """The 14,000 conformations of H-Ras."""
    path = shared_data() / "known-couplings" / "4q21-gibbs.npz"
    for shifts in (0, 24):
        show(f"analyze, {shifts} shifts", measure("own", "library", path, shifts))
        show_workflow(path, shifts)


def scaling() -> None:
    """Cost against frames and residues, with a plot."""
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    series = {
        "frames (146 residues)": {count: angle_table(count) for count in FRAMES},
        "residues (20,000 frames)": {count: angle_table(WIDE_FRAMES, count) for count in RESIDUES},
    }
    tools = {"rescca": ("own", "library"), "enspara weighted_mi": ("peers", "weighted_mi")}
    for axes, (label, paths) in zip(figure.subplots(1, 2), series.items(), strict=True):
        for (name, tool), style in zip(tools.items(), ("o-", "s--"), strict=True):
            found = {count: measure(*tool, path) for count, path in paths.items()}
            for count, figures in found.items():
                show(f"{name}, {count:,} {label}", figures)
            last = max(found)
            ratio = found[last]["seconds"] / found[last // 10]["seconds"]
            print(f"  ten times as many: {ratio:.1f} times as long, exponent {np.log10(ratio):.2f}")
            axes.loglog(list(found), [f["seconds"] for f in found.values()], style, label=name)
        axes.set(xlabel=label, ylabel=f"seconds on {THREADS} cores")
        axes.set_xticks(list(paths), [f"{count:,}" for count in paths])
        axes.xaxis.minorticks_off()
        axes.yaxis.set_major_formatter("{x:g}")
        axes.legend(frameon=False)
    figure.savefig(FOLDER / "scaling.png", dpi=110)
    print(f"Plot: {FOLDER / 'scaling.png'}")


def wide() -> None:
    """1,000 residues."""
    show_workflow(angle_table(WIDE_FRAMES, 1000), 0)
    show_stages(angle_table(WIDE_FRAMES, 1000))


def long() -> None:
    """A million frames, after a tenth as many."""
    show_workflow(angle_table(100_000), 0)
    show_workflow(angle_table(1_000_000), 0, 24)


STUDIES = {study.__name__: study for study in (matrices, trajectory, gibbs, scaling, wide, long)}

for name in sys.argv[1:] or STUDIES:
    print(f"\n== {name}: {STUDIES[name].__doc__}", flush=True)
    STUDIES[name]()
