"""Applying the user's choice of angles, residues and frames."""

import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from rescca.protein import ANGLE_NAMES, Topology, select_labels
from rescca.settings import Frames, Source
from rescca.support import InputError, check_limit

WANTED = {"sidechain": ANGLE_NAMES[2:], "backbone": ANGLE_NAMES[:2], "all": ANGLE_NAMES}


def kept_frames(total: int, frames: Frames, path: Path) -> range:
    """The frames to keep of the `total` in `path`. Keeping none is an error."""
    if not total:
        raise InputError(path, "the file holds no frame", "Check the program that wrote it.")
    kept = range(total)[frames.start : frames.stop : frames.stride]
    if not kept:
        stop = "" if frames.stop is None else f", stop: {frames.stop}"
        raise InputError(
            path,
            f"`frames: {{start: {frames.start}{stop}}}` keeps none of the {total:,} frames",
            "Frames count from 0 in each replica, and `stop` is the first one left out.",
        )
    check_limit("frames", len(kept), path)
    return kept


def selected(labels: Sequence[str], source: Source, path: Path) -> set[str]:
    """The labels, of the residues in `path`, that the source selects."""
    try:
        return set(select_labels(labels, source.select))
    except InputError as error:
        raise InputError(path, f"in `select`, {error.cause}", error.remedy) from None


def check_amber_numbers(source: Source, authors: Topology, serial: Topology) -> None:
    """Refuse a `select` that also fits Amber's `serial` numbers, and would mean other residues."""

    def meant(topology: Topology) -> list[int]:
        index = {topology.labels[i]: i for i in topology.protein}
        with suppress(InputError):
            return [index[label] for label in select_labels(list(index), source.select)]
        return []

    def written(chosen: list[int]) -> str:
        """A `select` of these residues that fits no serial numbers, thanks to a full label."""
        residues, others = [authors.residues[i] for i in chosen], set(serial.residues)
        items = [own.label for own in residues if own not in others][:1]
        # Along a stretch of one chain, the index in the file keeps pace with that in the list.
        for _, stretch in groupby(range(len(chosen)), lambda n: (chosen[n] - n, residues[n].chain)):
            run = [residues[n] for n in stretch]
            ends = (f"{end.number}{end.insertion}" for end in (run[0], run[-1]))
            items.append(f"{run[0].chain}:{'-'.join(ends)}")
        return f"`select: {{residues: {json.dumps(items)}}}`"

    old, new = meant(serial), meant(authors)
    if old and old != new:
        raise InputError(
            source.topology,
            "`select` fits Amber's numbers from 1, but residues go by the author's numbers here",
            f"For the residues that Amber numbers so, write {written(old)}."
            + (f" If you mean the author's numbers, write {written(new)}." if new else ""),
        )
