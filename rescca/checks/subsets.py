"""Scores of parts of the ensemble, for the error bars, the convergence and the agreement.

Each `Subset` is independent of the others, so threads and cluster jobs can share them out.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from rescca.ensemble import Dihedrals, between, cuts, replica_groups, weight_of
from rescca.kernel import CHUNK_FRAMES, Moments, Stream
from rescca.scores import score_pairs
from rescca.settings import Analysis
from rescca.significance import BLOCKS, Blocks
from rescca.support import Array, ordered_map, track

# More replicas than this are compared in as many groups.
REPLICA_GROUPS = 8

# These shares at either end of the replicas, laid end to end, are compared with each other. The two
# ends of each replica would agree on whatever is too slow to change within it.
SHARES = (1 / 8, 1 / 4, 1 / 2)

# One pass over the frames serves as many subsets as have their moments fit in this.
BATCH_BYTES = 2**29

Kind = Literal["jackknife", "start", "end", "replica"]


class Subset(NamedTuple):
    """Scores from the `frames`, or for a jackknife from all but them."""

    kind: Kind
    number: int
    frames: range

    @property
    def key(self) -> str:
        """The name under which its scores are stored."""
        return f"{self.kind}{self.number}"

    def scored(self, everything: range) -> tuple[range, ...]:
        """The runs of frames that its scores come from."""
        if self.kind != "jackknife":
            return (self.frames,)
        return everything[: self.frames.start], everything[self.frames.stop :]


def jackknife_blocks(dihedrals: Dihedrals) -> Blocks:
    """The blocks of time that the error bars leave out in turn."""
    return Blocks.of(dihedrals.probabilities, dihedrals.replica_bounds, BLOCKS // 2)


def left_out(blocks: Blocks) -> list[Subset]:
    """The subsets of a jackknife; none if one block holds all the weight."""
    enough = blocks.weights.max() < 1 - 1e-9
    return [Subset("jackknife", i, block) for i, block in enumerate(blocks.frames) if enough]


def all_subsets(dihedrals: Dihedrals) -> list[Subset]:
    """Every subset of an analysis."""
    bounds, probabilities = dihedrals.replica_bounds, dihedrals.probabilities
    everything = range(dihedrals.n_frames)
    starts, ends = (
        cuts(probabilities, everything, x, down=True) for x in (SHARES, 1 - np.array(SHARES))
    )
    parts = [Subset("start", i, everything[:cut]) for i, cut in enumerate(starts)]
    parts += [Subset("end", i, everything[cut:]) for i, cut in enumerate(ends)]
    groups = replica_groups(bounds, REPLICA_GROUPS)
    parts += [Subset("replica", i, group) for i, group in enumerate(groups)]
    parts = [part for part in parts if 1e-9 < weight_of(probabilities, part.frames) < 1 - 1e-9]
    return [*parts, *left_out(jackknife_blocks(dihedrals))]


def subset_moments(stream: Stream, runs: Sequence[range], threads: int) -> list[Moments]:
    """The moments of each run of frames. A frame is read once, however many hold it."""
    starts, stops = np.array([(run.start, run.stop) for run in runs]).T
    edges = np.unique([starts, stops])
    holds = (starts <= edges[:-1, None]) & (edges[1:, None] <= stops)
    cells, (patterns, kind) = between(edges), np.unique(holds, axis=0, return_inverse=True)
    totals = [stream.zero() for _ in runs]
    for number, pattern in track(enumerate(patterns), "parts of the run", len(patterns)):
        if pattern.any():
            own = [cells[i] for i in np.flatnonzero(kind == number).tolist()]
            step = min(CHUNK_FRAMES, max(sum(map(len, own)) // threads + 1, 1024))
            chunks = [cell[i : i + step] for cell in own for i in range(0, len(cell), step)]
            part = stream.moments(chunks, threads, quiet=True)
            for index in np.flatnonzero(pattern).tolist():
                totals[index] += part
    return totals


def score_subsets(
    subsets: Sequence[Subset], stream: Stream, settings: Analysis, threads: int = 1
) -> dict[str, Array]:
    """`Scores.condensed` of each subset, by key."""
    size = max(BATCH_BYTES // (stream.zero().second.nbytes + 1), 1)
    outer, inner = (threads, 1) if size > 2 * threads else (1, threads)
    whole, found, everything = None, dict[str, Array](), range(stream.dihedrals.n_frames)

    def score(item: tuple[Subset, Moments]) -> Array:
        (subset, moments), gamma = item, settings.direct_regularization
        if subset.kind == "jackknife" and whole is not None:
            moments = whole - moments
        factor = stream.factor(subset.scored(everything), inner)
        scores = score_pairs(moments, stream.model, gamma, inner, overwrite=True, factor=factor)
        return scores.condensed().astype(np.float32)

    for start in track(range(0, len(subsets), size), "error bars", -(-len(subsets) // size)):
        batch = subsets[start : start + size]
        runs = [subset.frames for subset in batch]
        wanted = whole is None and any(subset.kind == "jackknife" for subset in batch)
        moments = subset_moments(stream, runs + [everything] * wanted, threads)
        whole = moments.pop() if wanted else whole
        scores = ordered_map(score, zip(batch, moments, strict=True), outer)
        found |= {subset.key: values for subset, values in zip(batch, scores, strict=True)}
        del moments, scores
    return found


def of_kind(kind: Kind, subsets: Sequence[Subset], scores: Mapping[str, Array]) -> list[Array]:
    """The `Scores.condensed` of the subsets of one kind, in order."""
    return [scores[subset.key] for subset in subsets if subset.kind == kind]
