"""A new ensemble from some of the frames and residues of another."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rescca.arrays import Array
from rescca.config.reading import block_settings, source_settings
from rescca.ensemble.blocks import between, replica_of
from rescca.ensemble.dihedrals import Dihedrals, Origin
from rescca.ensemble.excerpts import column_order
from rescca.ensemble.members import find_members
from rescca.errors import InputError


def _rows(dihedrals: Dihedrals, frames: Any) -> Array:
    """The rising indices of the frames to keep."""
    count = dihedrals.n_frames
    remedy = "Give a slice, one True or False per frame, or rising indices."
    if isinstance(frames, Mapping):
        own = source_settings(frames=dict(frames))["frames"]
        frames = [
            i
            for run in between(dihedrals.replica_bounds)
            for i in run[own.start : own.stop : own.stride]
        ]
    try:
        rows = np.arange(count)[
            frames if isinstance(frames, slice) or not np.size(frames) else np.asarray(frames)
        ]
    except (IndexError, TypeError, ValueError):
        raise InputError(
            dihedrals.source, f"`frames` does not index these {count:,} frames", remedy
        ) from None
    if rows.ndim != 1 or not len(rows) or (np.diff(rows) <= 0).any():
        cause = "`frames` must keep some frames, each once, in their order in time"
        raise InputError(dihedrals.source, cause, remedy)
    return rows


def _origin(origin: Origin, rows: Array) -> Origin | None:
    """Where some of an origin's frames came from, if they are evenly spaced."""
    if len(steps := np.unique(np.diff(rows))) > 1:
        return None
    kept = slice(int(rows[0]), int(rows[-1]) + 1, int(steps.max(initial=1)))
    return replace(
        origin, kept=origin.kept[kept], times=None if origin.times is None else origin.times[kept]
    )


def cut(dihedrals: Dihedrals, frames: Any, residues: Any) -> Dihedrals:
    """See `Dihedrals.cut`."""
    rows = _rows(dihedrals, slice(None) if frames is None else frames)
    bounds = dihedrals.replica_bounds
    labels = list(dihedrals.spans)
    if residues is not None:
        items = block_settings("sites", {"residues": residues})["residues"]
        labels = find_members(dihedrals.parents, items, "`residues`", dihedrals.source)
    if not (
        columns := [
            c for a in labels if a in dihedrals.spans for c in dihedrals.columns[dihedrals.spans[a]]
        ]
    ):
        raise InputError(
            dihedrals.source, "none of `residues` has an angle or a position", "Name others."
        )
    replica = replica_of(bounds, rows)
    lengths = np.unique(replica, return_counts=True)[1]
    starts = dihedrals.origin_bounds
    parts = zip(
        dihedrals.origins, starts, np.split(rows, rows.searchsorted(starts[1:])), strict=False
    )
    origins = [_origin(origin, own - start) for origin, start, own in parts if len(own)]
    return replace(
        dihedrals,
        degrees=np.asfortranarray(dihedrals.degrees[rows, :][:, column_order(dihedrals, columns)]),
        columns=tuple(columns),
        replicas=tuple(lengths.tolist()),
        notes=dihedrals.notes | dict.fromkeys(dihedrals.spans.keys() - set(labels), "not selected"),
        origins=tuple(filter(None, origins)) if all(origins) else (),
        observables={key: values[rows] for key, values in dihedrals.observables.items()},
        times=dihedrals.times_of(rows),
    )
