"""Ensembles that are nothing but frames, and logs whose values tell their times."""

from pathlib import Path

import numpy as np

from rescca.ensemble.dihedrals import Dihedrals, Origin


def trajectory(total, times=None, kept=None, file=Path("run.xtc")):
    kept = range(total) if kept is None else kept
    return Origin((file,), total, kept, None if times is None else np.asarray(times, float)[kept])


def models(*names, kept=None):
    return Origin(tuple(map(Path, names)), len(names), kept or range(len(names)))


def ensemble(*origins):
    counts = tuple(len(origin.kept) for origin in origins)
    return Dihedrals(np.zeros((sum(counts), 1)), ("A:SER:1:chi1",), counts, origins=origins)


def log(times, header="time (ps),energy"):
    return header + "".join(f"\n{time},{time + 0.5}" for time in times)
