"""Parts of an ensemble, each a range of one replica's frames, and how they join."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from rescca.ensemble import (
    SNAPSHOTS,
    Dihedrals,
    Footage,
    Origin,
    Reading,
    Unread,
    read_clocks,
    spread,
)
from rescca.protein import Structure
from rescca.support import Array, InputError, check_limit, listing


class Place(NamedTuple):
    """Part number `part` of `parts`, of replica number `replica` of `replicas`.

    `rank` is the replica's place in an order that does not depend on how they were listed.
    """

    replica: int
    replicas: int
    part: int
    parts: int
    rank: int

    def share(self, count: int) -> slice:
        """Which of the replica's `count` frames fall to this part."""
        return slice(count * self.part // self.parts, count * (self.part + 1) // self.parts)

    def snapshots(self, count: int) -> Array:
        """Which of the replica's `count` frames may become snapshots."""
        most = min(SNAPSHOTS, -(-2 * SNAPSHOTS // self.replicas))
        return spread(count, most, self.rank * most)


@dataclass(frozen=True, eq=False)
class Part:
    """All that is known of a part, but for its angles.

    Attributes
    ----------
    header
        The frame count, times and snapshots are the part's. The rest is that of the replica.
    lacking
        Columns that could not be measured in some of the part's models.
    snapshots
        The place of each snapshot among the replica's frames.
    """

    header: Dihedrals
    place: Place
    lacking: frozenset[str] = frozenset()
    snapshots: tuple[int, ...] = ()


def check_replicas(headers: Sequence[Dihedrals]) -> None:
    """Refuse replicas whose angles differ, or that are too long together."""
    first = headers[0]
    for header in headers:
        if different := sorted(set(header.columns) ^ set(first.columns)):
            raise InputError(
                header.origins[0].files[0],
                f"this replica has {len(header.columns):,} angles and {first.origins[0].files[0]} "
                f"has {len(first.columns):,}; only one has {listing(different, 3)}",
                "Replicas must hold the same residues. Keep the common ones with `select`, or "
                "give each protein its own config.",
            )
    check_limit("frames", sum(header.n_frames for header in headers), first.source)


def join(parts: Sequence[Part], read: Reading) -> Dihedrals:
    """The header of the whole ensemble, without the columns that any part lacks."""
    replicas = [list(group) for _, group in groupby(parts, lambda part: part.place.replica)]
    places = [(r, len(replicas), p, len(g)) for r, g in enumerate(replicas) for p in range(len(g))]
    if not parts or places != [part.place[:4] for part in parts]:
        raise ValueError("the parts are incomplete or out of order")
    headers = [part.header for part in parts]
    check_replicas(headers)
    first = headers[0]
    lacking = frozenset[str]().union(*(part.lacking for part in parts))
    columns = tuple(column for column in first.columns if column not in lacking)
    lost = [column for column in first.columns if column in lacking]
    if not columns:
        cause = "no angle has all its atoms in every model"
        raise InputError(first.source, cause, "Leave out the incomplete models.")
    notes = dict(first.notes)
    for label, group in groupby(lost, lambda column: column.rpartition(":")[0]):
        names = ", ".join(column.rpartition(":")[2] for column in group)
        reason = f"no {names}: missing atoms or a chain break in some models"
        notes[label] = f"{notes[label]}; {reason}" if label in notes else reason
    warnings = [warning for header in headers for warning in header.warnings]
    if lost:
        warnings.append(f"Angles that some models lack are left out of all: {listing(lost)}.")
    origins = tuple(origin for group in replicas for origin in _origins(group))
    lengths, times = tuple(len(origin.kept) for origin in origins), None
    if any(origin.times is not None for origin in origins):
        stamps = [np.arange(len(o.kept)) if o.times is None else o.times for o in origins]
        lengths, times = read_clocks(stamps)
    structure, snapshots = _snapshots(replicas)
    footage = Footage(np.arange(sum(lengths)), snapshots, read) if len(snapshots) else None
    return replace(
        first,
        degrees=Unread((sum(header.n_frames for header in headers), len(columns))),
        columns=columns,
        replicas=lengths,
        times=times,
        notes=notes,
        structure=structure,
        footage=footage,
        warnings=tuple(dict.fromkeys(warnings)),
        origins=origins,
        observables={
            key: np.concatenate([h.observables[key] for h in headers]) for key in first.observables
        },
    )


def _origins(replica: Sequence[Part]) -> tuple[Origin, ...]:
    """One origin with the times of all parts, or the several that an angle table may hold."""
    origins = replica[0].header.origins
    found = [times for part in replica if (times := part.header.origins[0].times) is not None]
    times = found[0] if len(found) == 1 else np.concatenate([np.empty(0), *found])
    complete = len(times) == len(origins[0].kept) and np.isfinite(times).all()
    # A writer that knows no time stamps every frame alike.
    real = complete and (len(times) == 1 or np.ptp(times) > 0)
    return (replace(origins[0], times=times if real else None), *origins[1:])


def _snapshots(replicas: Sequence[Sequence[Part]]) -> tuple[Structure | None, Array]:
    """Snapshots of the atoms that all have, and their frames. Replicas share them by length."""
    lengths = [sum(part.header.n_frames for part in replica) for replica in replicas]
    structures, frames, weights = [], [], []
    for i in np.argsort([replica[0].place.rank for replica in replicas]):
        structures += [part.header.structure for part in replicas[i] if part.header.structure]
        frames += (own := [sum(lengths[:i]) + at for p in replicas[i] for at in p.snapshots])
        weights += [lengths[i] / len(own) for _ in own]
    if not frames:
        return next((own for own in structures if len(own.xyz)), None), np.empty(0, int)
    rows = np.cumsum(weights).searchsorted(spread(round(sum(weights)), SNAPSHOTS) + 1e-6, "right")
    rows = np.arange(len(frames)) if np.ptp(weights) == 0 and len(frames) <= SNAPSHOTS else rows
    xyz = np.concatenate([structure.xyz for structure in structures])[rows]
    found = replace(structures[0], xyz=xyz).take(np.isfinite(xyz).all(axis=(0, 2)))
    return found, np.array(frames)[rows]
