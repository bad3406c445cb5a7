"""Whether parts of the ensemble give the same answer as each other, and as the whole."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from rescca.checks.subsets import PREFIXES, Subset, of_kind
from rescca.scores import SCORES
from rescca.support import Array

MEASURES = [f"{score}_{measure}" for measure in ("correlation", "overlap") for score in SCORES]


def top_count(pairs: int) -> int:
    """How many pairs count as the top of a ranking: a tenth, but no more than 50."""
    return max(1, min(50, pairs // 10))


def _correlation(first: Array, second: Array) -> float:
    if np.ptp(first) == 0 or np.ptp(second) == 0:
        return np.nan
    return float(np.corrcoef(first, second)[0, 1])


def _overlap(first: Array, second: Array) -> float:
    if not (first.any() and second.any()):
        return np.nan
    top = top_count(len(first))
    a, b = (np.argpartition(-scores, top - 1)[:top] for scores in (first, second))
    return len(np.intersect1d(a, b)) / top


def measures(first: Array, second: Array) -> list[float]:
    """The `MEASURES` of two `Scores.condensed`: Pearson's r, and the shared top pairs."""
    return [*map(_correlation, first, second), *map(_overlap, first, second)]


def convergence_table(
    frames: int, subsets: Sequence[Subset], resampled: Mapping[str, Array]
) -> pd.DataFrame:
    """The agreement of the first frames of each replica with all `frames`."""
    rows = [
        [sum(map(len, subset.frames)), *measures(resampled[subset.key], resampled["whole0"])]
        for subset in subsets
        if subset.kind == "prefix"
    ]
    if rows:
        rows.append([frames, *measures(resampled["whole0"], resampled["whole0"])])
    table = pd.DataFrame(rows, columns=["frames", *MEASURES], dtype=float)
    return table.astype({"frames": int}).drop_duplicates("frames", ignore_index=True)


def agreement_table(
    replicas: Sequence[int], subsets: Sequence[Subset], resampled: Mapping[str, Array]
) -> pd.DataFrame:
    """The first half against the second, and each replica against the mean of the others.

    `replicas` holds the user's number, from 0, of each.
    """
    rows = []
    halves = [resampled.get(key) for key in (f"prefix{PREFIXES.index(1 / 2)}", "second-half0")]
    if halves[0] is not None and halves[1] is not None:
        rows.append(["first half against second", *measures(halves[0], halves[1])])
    groups = of_kind("replica", subsets, resampled)
    noun, numbers = (
        ("replica", replicas)
        if len(groups) == len(replicas)
        else ("replica group", range(len(groups)))
    )
    order = np.argsort(numbers).tolist()
    for index in order if len(groups) > 2 else order[:-1]:
        others = np.mean(groups[:index] + groups[index + 1 :], axis=0)
        against = "the others" if len(groups) > 2 else numbers[order[1]] + 1
        rows.append(
            [f"{noun} {numbers[index] + 1} against {against}", *measures(groups[index], others)]
        )
    table = pd.DataFrame(rows, columns=["comparison", *MEASURES])
    return table.astype({"comparison": str} | dict.fromkeys(MEASURES, float))
