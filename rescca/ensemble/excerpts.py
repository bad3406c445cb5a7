"""Frames and angles of one or more ensembles, seen as a new one without copying them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rescca.arrays import Array
from rescca.ensemble.dihedrals import Dihedrals, Unread

# Some frames of one replica, in the order of their times.
Run = range | Array


class _Piece(NamedTuple):
    dihedrals: Dihedrals
    frames: Run
    columns: Array

    def read(self, rows: slice | Array, columns: Any) -> Array:
        wanted = self.columns[columns]
        span, degrees = slice(int(wanted.min()), int(wanted.max()) + 1), self.dihedrals.degrees
        if isinstance(self.frames, range) and not isinstance(rows, slice):
            block = degrees[self.frames.start + rows * self.frames.step, span]
        elif isinstance(frames := self.frames[rows], range):
            block = degrees[frames.start : frames.stop : frames.step, span]
        else:
            block = degrees[frames, span]
        whole = np.array_equal(wanted, np.arange(span.start, span.stop))
        return block if whole else block[:, wanted - span.start]


class _Joined(Unread):
    """A table that reads from its pieces, end to end."""

    def __init__(self, pieces: Sequence[_Piece]) -> None:
        self._pieces = pieces
        self._bounds = np.cumsum([0, *(len(piece.frames) for piece in pieces)])
        self.shape = (int(self._bounds[-1]), len(pieces[0].columns))

    def __getitem__(self, key: Any, /) -> Array:
        rows, columns = key
        if isinstance(rows, slice):
            cuts = np.clip(self._bounds, *rows.indices(self.shape[0])[:2])
        else:
            cuts = np.searchsorted(rows, self._bounds)
        parts = []
        for number in np.flatnonzero(np.diff(cuts)).tolist():
            (low, high), start = cuts[number : number + 2].tolist(), int(self._bounds[number])
            own = (
                slice(low - start, high - start)
                if isinstance(rows, slice)
                else rows[low:high] - start
            )
            parts.append(self._pieces[number].read(own, columns))
        return parts[0] if len(parts) == 1 else np.concatenate(parts)


def by_replica(dihedrals: Dihedrals, frames: range) -> list[range]:
    """Cut a range of frames wherever a replica ends."""
    edges = np.unique(np.clip(dihedrals.replica_bounds, frames.start, frames.stop)).tolist()
    return list(map(range, edges, edges[1:]))


def column_order(dihedrals: Dihedrals, columns: Sequence[str]) -> Array:
    """Where each of `columns` lies among those of an ensemble."""
    position = {column: index for index, column in enumerate(dihedrals.columns)}
    return np.array([position[column] for column in columns])


def excerpt(
    dihedrals: Dihedrals, runs: Sequence[Run] = (), columns: Sequence[str] = ()
) -> Dihedrals:
    """Some runs of frames, each as a replica, and some columns. Empty keeps all."""
    runs = runs or by_replica(dihedrals, range(dihedrals.n_frames))
    positions = column_order(dihedrals, columns or dihedrals.columns)
    return Dihedrals(
        _Joined([_Piece(dihedrals, run, positions) for run in runs]),
        tuple(columns or dihedrals.columns),
        tuple(map(len, runs)),
        dihedrals.residues,
        dihedrals.notes,
        protonated=dihedrals.protonated,
        structure=dihedrals.structure,
        source=dihedrals.source,
        times=None if dihedrals.times is None else dihedrals.times_of(np.concatenate(runs)),
    )


def stacked(
    ensembles: Sequence[Dihedrals],
    columns: Sequence[Sequence[str]],
    names: Sequence[str],
    protonated: frozenset[str],
) -> Dihedrals:
    """The replicas of several ensembles in turn; each one's `columns` take the same `names`."""
    pieces = [
        _Piece(dihedrals, range(dihedrals.n_frames), column_order(dihedrals, own))
        for dihedrals, own in zip(ensembles, columns, strict=True)
    ]
    lengths = np.concatenate([np.diff(dihedrals.replica_bounds) for dihedrals in ensembles])
    return Dihedrals(
        _Joined(pieces),
        tuple(names),
        tuple(lengths.tolist()),
        protonated=protonated,
        structure=ensembles[0].structure,
        source=ensembles[0].source,
    )
