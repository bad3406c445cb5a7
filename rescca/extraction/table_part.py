"""An angle table as a replica, under the same choices as a trajectory."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np

from rescca.ensemble import Dihedrals, Origin, Unread
from rescca.extraction.choices import WANTED, kept_frames, selected
from rescca.extraction.parts import Part, Place
from rescca.protein import Residue, lent_structure, parent_name, renumber
from rescca.settings import Source
from rescca.support import Array, InputError, check_limit, track
from rescca.tables import table_chunks, table_details
from rescca.variables import NOT_SELECTED


class TablePart:
    """`header` describes the part. A table that records replicas has an origin for each.

    A part that `borrows` has the structure of the source's reference, if there is one.
    """

    def __init__(
        self,
        source: Source,
        path: Path,
        name: str,
        place: Place,
        source_warnings: Sequence[str],
        borrows: bool,
    ) -> None:
        self.path, self.place = path, place
        names, self.total, self._blocks = table_chunks(path, source.frames)
        details = table_details(path, self.total)
        written = [name.rpartition(":") for name in names]
        residues = {label: Residue.parse(label) for label, _, _ in written}
        parents = [parent_name(residue.name) or residue.name for residue in residues.values()]
        renamed, warnings = renumber(list(residues.values()), parents, source.reference)
        structure = None
        if source.reference is not None and borrows:
            structure, lacks = lent_structure(list(residues.values()), renamed, source.reference)
            warnings += lacks
        labels = {old: new.label for old, new in zip(residues, renamed, strict=True)}
        chosen = selected(list(labels.values()), source, path)
        angles = {
            i: (labels[label], angle)
            for i, (label, _, angle) in enumerate(written)
            if labels[label] in chosen
        }
        wanted, setting = WANTED[source.angles], f"`angles: {source.angles}`"
        self.order = [i for i, (_, angle) in angles.items() if angle in wanted]
        unused = ", ".join(sorted({angle for _, angle in angles.values() if angle not in wanted}))
        if not self.order:
            cause = f"the table has only {unused}, none of which counts under {setting}"
            raise InputError(path, cause, "Set `angles: all`.")
        if unused and source.angles == "sidechain":
            warnings.append(
                f"{path.name}: the {unused} columns are not used under {setting}; "
                "`angles: all` uses them."
            )
        used = {angles[i][0] for i in self.order}
        check_limit("residues with angles", len(used), path)
        origins = tuple(
            Origin((path,), count, kept_frames(count, source.frames, path))
            for count in details["replicas"]
        )
        self.rows = _rows(origins, place)
        self.header = Dihedrals(
            Unread((sum(map(len, self.rows)), len(self.order))),
            tuple(":".join(angles[i]) for i in self.order),
            residues=tuple(labels.values()),
            notes={
                label: f"the table has no angle under {setting}"
                if label in chosen
                else NOT_SELECTED
                for label in labels.values()
                if label not in used
            },
            protonated=frozenset(labels[label] for label in details["protonated"] & labels.keys()),
            structure=structure,
            warnings=(*details["warnings"], *warnings, *source_warnings),
            source=name,
            origins=origins,
            settings=source,
        )

    def blocks(self) -> Iterator[Array]:
        """The angles in degrees, a few (frames, angles) at a time."""
        if not self.rows:
            return
        start = 0
        for block in track(self._blocks, f"Reading {self.path.name}"):
            for rows in self.rows:
                inside = _between(rows, start, start + len(block))
                if inside:
                    picked = block[inside[0] - start : inside[-1] - start + 1 : inside.step]
                    angles = picked[:, self.order]
                    self._check_turns(angles, inside)
                    yield angles
            start += len(block)
            if self.rows[-1][-1] < start < self.total:
                return

    def finish(self) -> Part:
        """The part."""
        return Part(self.header, self.place)

    def _check_turns(self, angles: Array, rows: range) -> None:
        """Refuse a value beyond ±360°, unless small steps lead to it, as in unwrapped angles."""
        if -360 <= angles.min() <= angles.max() <= 360:
            return
        steps = np.pad(np.abs(np.diff(angles, axis=0)), [(1, 1), (0, 0)])
        abrupt = np.maximum(steps[1:], steps[:-1]) > 180
        marks = (np.abs(angles) > 360) & (abrupt | ~steps.any(axis=0))
        for row, column in np.argwhere(marks)[:1]:
            raise InputError(
                self.path,
                f"{self.header.columns[column]} is {angles[row, column]:g} in frame {rows[row]} "
                "(counted from 0), which looks like a mark for a missing value",
                "Remove those frames or that column. If they are angles, wrap them into ±180°.",
            )


def _rows(origins: tuple[Origin, ...], place: Place) -> list[range]:
    """The rows of the table that fall to a part."""
    ours = place.share(sum(len(origin.kept) for origin in origins))
    offsets = accumulate((origin.total for origin in origins), initial=0)
    counts = accumulate((len(origin.kept) for origin in origins), initial=0)
    found = []
    for origin, offset, before in zip(origins, offsets, counts, strict=False):
        kept = origin.kept[max(ours.start - before, 0) : max(ours.stop - before, 0)]
        if kept:
            found.append(range(kept.start + offset, kept.stop + offset, kept.step))
    return found


def _between(rows: range, start: int, stop: int) -> range:
    return rows[len(range(rows.start, start, rows.step)) : len(range(rows.start, stop, rows.step))]
