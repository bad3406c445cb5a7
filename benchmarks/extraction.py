"""Time and memory of extracting dihedrals, on the Trp-cage example repeated to any length.

python -m benchmarks.extraction [FRAMES]
"""

import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.shared import OUTPUT, ROOT
from rescca.extraction.in_memory import load
from rescca.extraction.store import extract_part, merge_parts
from rescca.settings.definitions import Source

TOPOLOGY = ROOT / "data" / "trp-cage-md" / "trp-cage.pdb"
EXAMPLE_FRAMES, ANGLES, REPEATS = 4999, 36, 5


def repeat_example(path: Path, frames: int) -> int:
    """XTC files join end to end. Returns the number of frames written."""
    copies, data = max(1, round(frames / EXAMPLE_FRAMES)), TOPOLOGY.with_suffix(".xtc").read_bytes()
    with path.open("wb") as file:
        for _ in range(copies):
            file.write(data)
    return copies * EXAMPLE_FRAMES


def with_mdtraj(path: Path, periodic: bool = True) -> None:
    import mdtraj

    trajectory, first = mdtraj.load(path, top=TOPOLOGY), mdtraj.load(TOPOLOGY)
    quartets = [getattr(mdtraj, f"compute_chi{n}")(first)[0] for n in (1, 2, 3, 4)]
    mdtraj.compute_dihedrals(trajectory, np.concatenate(quartets), periodic=periodic)


def in_memory(path: Path) -> None:
    load(path, TOPOLOGY)


def stored(path: Path) -> None:
    extract_part(Source((path,), TOPOLOGY), 0, 0, 1, path.with_suffix(".part"))
    merge_parts(Source(), [path.with_suffix(".part")], path.parent / "stored")


def cpu_seconds(method: Callable[[Path], None], path: Path) -> float:
    start = time.process_time()
    method(path)
    return time.process_time() - start


def peak_megabytes(method: Callable[[Path], None], path: Path) -> float:
    method(path)
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def main(frames: int = 100_000) -> None:
    OUTPUT.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=OUTPUT) as folder:
        short, long = Path(folder) / "short.xtc", Path(folder) / "long.xtc"
        counts = repeat_example(short, frames), repeat_example(long, 10 * frames)
        # Memory comes first: a child's peak starts from that of its parent.
        more = (counts[1] - counts[0]) * ANGLES * 4 / 1e6
        print(f"Peak MB at {counts[0]:,} and {counts[1]:,} frames; the angles grow by {more:.0f}")
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
            for name, method in (("rescca.load", in_memory), ("workflow", stored)):
                a, b = (pool.submit(peak_megabytes, method, p).result() for p in (short, long))
                print(f"  {name:24}{a:6.0f}{b:6.0f}{b - a:+6.0f}")
        methods: dict[str, Callable[[Path], None]] = {
            "MDTraj": with_mdtraj,
            "MDTraj, periodic=False": lambda path: with_mdtraj(path, periodic=False),
            "rescca.load": in_memory,
            "workflow": stored,
        }
        rounds = [[cpu_seconds(m, short) for m in methods.values()] for _ in range(REPEATS)]
        best = np.min(rounds, axis=0)
        print(f"CPU seconds at {counts[0]:,} frames, least of {REPEATS}, and ratios to both MDTraj")
        for name, seconds in zip(methods, best, strict=True):
            print(f"  {name:24}{seconds:6.2f}{seconds / best[0]:6.2f}{seconds / best[1]:6.2f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
