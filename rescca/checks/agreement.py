"""Whether parts of the ensemble give the same answer as each other.

The parts share no frame, and each score counts against its level of chance. Both the shared frames
and the shared levels would make parts agree even where they hold nothing but noise.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform

from rescca.checks.subsets import SHARES, Subset, of_kind
from rescca.scores import SCORES
from rescca.significance import UNLINKED_Q, chance_level
from rescca.support import Array

MEASURES = [f"{score}_{measure}" for measure in ("correlation", "overlap") for score in SCORES]

# Where halves correlate less than this, noise orders their pairs more than coupling does.
AGREEING = 0.5


def over_chance(scores: Array, matrices: Mapping[str, Array], residues: int) -> Array:
    """(A part's `Scores.condensed` / their `chance_level`)², from the whole run's `matrices`.

    Fewer frames raise high levels less than low ones, so a parabola maps the whole's to the part's.
    The square keeps the many uncoupled pairs from drowning the few coupled ones.
    """
    found, pairs = [], np.triu_indices(residues, 1)
    for name, values in zip(SCORES, scores, strict=True):
        q, whole = (
            matrices.get(f"{name}_{x}", matrices[name] * np.nan)[pairs] for x in ("q", "null")
        )
        unlinked, whole = ~(q < UNLINKED_Q), np.nan_to_num(whole) + 1e-6
        known = whole.clip(
            whole.min(initial=1, where=unlinked), whole.max(initial=0, where=unlinked)
        )
        powers = np.vander(known**0.5, 3)
        fitted = powers @ np.linalg.lstsq(powers[unlinked], values[unlinked])[0]
        expected = np.maximum(fitted * whole / (known + 1e-6), whole / 2)
        level = chance_level(*map(squareform, (values, expected, unlinked)))[pairs]
        found.append(np.where(values > 0, values / (level + 1e-12), 1) ** 2)
    return np.array(found, np.float32)


def top_count(pairs: int) -> int:
    """How many pairs count as the top of a ranking: a tenth, but no more than 50."""
    return max(1, min(50, pairs // 10))


def _correlation(first: Array, second: Array) -> float:
    if np.ptp(first) == 0 or np.ptp(second) == 0:
        return np.nan
    return float(np.corrcoef(first, second)[0, 1])


def _overlap(first: Array, second: Array) -> float:
    if np.ptp(first) == 0 or np.ptp(second) == 0:
        return np.nan
    top = top_count(len(first))
    a, b = (np.argpartition(-scores, top - 1)[:top] for scores in (first, second))
    return len(np.intersect1d(a, b)) / top


def measures(first: Array, second: Array) -> list[float]:
    """The `MEASURES` of two `Scores.condensed`: Pearson's r, and the shared top pairs."""
    return [*map(_correlation, first, second), *map(_overlap, first, second)]


def convergence_table(subsets: Sequence[Subset], resampled: Mapping[str, Array]) -> pd.DataFrame:
    """The agreement of the first `share` of the ensemble, of so many `frames`, with its last."""
    rows = [
        [
            len(own.frames),
            *measures(resampled[own.key], resampled[end]),
            SHARES[own.number],
        ]
        for own in subsets
        if own.kind == "start" and (end := f"end{own.number}") in resampled
    ]
    table = pd.DataFrame(rows, columns=["frames", *MEASURES, "share"], dtype=float)
    return table.astype({"frames": int}).drop_duplicates("frames", keep="last", ignore_index=True)


def agreement_table(
    replicas: Sequence[int], subsets: Sequence[Subset], resampled: Mapping[str, Array]
) -> pd.DataFrame:
    """The first half against the second, and each replica against the mean of the others.

    `replicas` holds the user's number, from 0, of each.
    """
    rows = []
    halves = [resampled.get(f"{kind}{SHARES.index(1 / 2)}") for kind in ("start", "end")]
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
