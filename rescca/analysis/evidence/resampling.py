"""Scores of shifted and of partial ensembles: the null, the jackknife and the sampling checks.

Each `Task` is independent of the others, so threads and cluster jobs can share them out.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from rescca.analysis.scores.solving import solve
from rescca.arrays import Array
from rescca.config.settings import Analysis
from rescca.ensemble.blocks import (
    between,
    cuts,
    equal_blocks,
    replica_groups,
    weight_of,
)
from rescca.ensemble.dihedrals import Dihedrals
from rescca.kernel.basis import label_rng
from rescca.kernel.moments import Moments, Stream, chunks_of
from rescca.parallel import ordered_map
from rescca.progress import track

JACKKNIFE_BLOCKS = 10

# From this many replicas, the jackknife leaves out replicas and not blocks of time.
JACKKNIFE_REPLICAS = 5

# More replicas than this are compared in as many groups.
REPLICA_GROUPS = 8

# Shares of each replica, from its start, at which the ranking is compared with the final one.
PREFIXES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4)

# Tasks run side by side while their matrices fit in this; otherwise threads share one task.
SIDE_BY_SIDE_BYTES = 2 * 2**30

Kind = Literal["shift", "jackknife", "prefix", "second-half", "replica"]


class Task(NamedTuple):
    """Scores from the `frames`, or for a jackknife from all but them."""

    kind: Kind
    number: int
    frames: tuple[range, ...]

    @property
    def key(self) -> str:
        """The name under which its scores are stored."""
        return f"{self.kind}{self.number}"


def shift_turns(labels: Sequence[str], seed: int, shift: int) -> Array:
    """Shape (R,): the share of a replica, in [0, 1), by which each residue is rotated in time."""
    return np.array([label_rng(seed, label, 1 + shift).random() for label in labels])


def plan(dihedrals: Dihedrals, probabilities: Array, shifts: int) -> list[Task]:
    """Every task of an analysis. With no shifts there is no resampling at all."""
    if shifts == 0:
        return []
    everything, bounds = range(dihedrals.n_frames), dihedrals.replica_bounds
    replicas = between(bounds)
    if len(replicas) >= JACKKNIFE_REPLICAS:
        blocks = replica_groups(bounds, JACKKNIFE_BLOCKS)
    else:
        blocks = equal_blocks(probabilities, everything, JACKKNIFE_BLOCKS, down=True)
    parts = [Task("jackknife", i, (block,)) for i, block in enumerate(blocks)]
    edges = [cuts(probabilities, replica, PREFIXES, down=True) for replica in replicas]
    for i in range(len(PREFIXES)):
        starts = tuple(range(r.start, cut[i]) for r, cut in zip(replicas, edges, strict=True))
        parts.append(Task("prefix", i, starts))
    middle = PREFIXES.index(1 / 2)
    ends = tuple(range(cut[middle], r.stop) for r, cut in zip(replicas, edges, strict=True))
    parts.append(Task("second-half", 0, ends))
    groups = replica_groups(bounds, REPLICA_GROUPS)
    parts += [Task("replica", i, (group,)) for i, group in enumerate(groups)]
    parts = [task for task in parts if 1e-9 < weight_of(probabilities, *task.frames) < 1 - 1e-9]
    return [Task("shift", i, (everything,)) for i in range(shifts)] + parts


def run_tasks(
    tasks: Sequence[Task], stream: Stream, total: Moments, settings: Analysis, threads: int = 1
) -> dict[str, Array]:
    """`Scores.condensed` of each task, by key. `total` holds the moments of all frames."""
    labels = list(stream.dihedrals.spans)
    side_by_side = len(tasks) >= threads and 4 * total.second.nbytes < SIDE_BY_SIDE_BYTES
    outer, inner = (threads, 1) if side_by_side else (1, threads)
    if tasks:
        stream.keep_features(threads)

    def run(task: Task) -> Array:
        turns = shift_turns(labels, settings.seed, task.number) if task.kind == "shift" else None
        chunks = [chunk for frames in task.frames for chunk in chunks_of(frames)]
        moments = stream.moments(chunks, turns, inner, quiet=True)
        if task.kind == "jackknife":
            moments = total - moments
        scores = solve(moments, stream.model, settings.direct_regularization, inner)
        return scores.condensed().astype(np.float32)

    results = track(ordered_map(run, tasks, outer), "shifts and subsets", len(tasks))
    return {task.key: scores for task, scores in zip(tasks, results, strict=True)}


def of_kind(kind: Kind, tasks: Sequence[Task], scores: Mapping[str, Array]) -> list[Array]:
    """The `Scores.condensed` of the tasks of one kind, in order."""
    return [scores[task.key] for task in tasks if task.kind == kind]
