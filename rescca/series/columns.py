"""One number per frame, from a table or from the ensemble's own files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rescca.ensemble import Dihedrals, Origin
from rescca.formats import TABLE, input_files, kind_of
from rescca.series.embedded import NAME_A_FILE
from rescca.series.logs import open_table, pose_table
from rescca.series.rows import is_set, match_rows
from rescca.series.table import Role, Table
from rescca.settings import Column, Measure
from rescca.support import Array, InputError
from rescca.tables import is_npz

# Some replicas, and the tables that hold their rows.
Group = tuple[list[Table], list[Origin]]


@dataclass(frozen=True, eq=False)
class Series:
    """A column whose rows have been paired with frames.

    Attributes
    ----------
    values
        Shape (frames,), finite.
    name, unit
        The column's name in the file, and its unit if the file states one.
    matched_by
        How rows were paired with frames: ``name``, ``time``, ``step`` or ``order``.
    files
        Where the values came from; a folder for the pose tables of many files.
    table
        That of the first file.
    """

    values: Array
    name: str
    unit: str | None
    matched_by: str
    files: tuple[Path, ...]
    table: Table


def read_column(spec: Column, dihedrals: Dihedrals, role: Role | None = None) -> Series:
    """The column that `spec` names, with one value for each frame of `dihedrals`.

    Where `spec` names no column, `role` says what to look for.
    """
    if dihedrals.energies is not None and not spec.file:
        own = Table(Path(str(dihedrals.source)), "sampled ensemble", ("energy",), lambda: iter(()))
        return Series(dihedrals.energies, own.choose(spec.column, "energy"), "kT", "order", (), own)
    counts = dihedrals.replicas or (dihedrals.n_frames,)
    origins = dihedrals.origins or tuple(Origin((), n, range(n)) for n in counts)
    if spec.file:
        groups, match = _pair([open_table(file) for file in input_files(spec)], origins), spec.match
    else:
        groups, match, role = _own(origins, dihedrals.source), "order", role or "energy"

    tables = [table for group, _ in groups for table in group]
    names = [table.choose(spec.column, role) for table in tables]
    head, name = tables[0], names[0]
    for table, other in zip(tables, names, strict=True):
        if (other, table.unit(other)) != (name, head.unit(name)):
            raise InputError(
                table.path,
                f"the column is {other!r} ({table.unit(other) or 'no unit'}) here, "
                f"but {name!r} ({head.unit(name) or 'no unit'}) in {head.path.name}",
                "Give every replica the same column, in the same unit.",
            )
    matched = [match_rows(group, name, part, match) for group, part in groups]
    return Series(
        values=np.concatenate([values for values, _ in matched]),
        name=name,
        unit=head.unit(name),
        matched_by=" and ".join(dict.fromkeys(how for _, how in matched)),
        files=tuple(table.path for table in tables),
        table=head,
    )


def own_table(files: Sequence[Path]) -> Table:
    """The energies within a replica's file, or within each of its structure files."""
    kind = kind_of(files[0])
    if kind == "PDB":
        return pose_table(files)
    if kind in ("HDF5", TABLE):
        return open_table(files[0])
    raise InputError(files[0], "this kind of file holds no energies or other columns", NAME_A_FILE)


def _pair(tables: list[Table], origins: Sequence[Origin]) -> list[Group]:
    """Which tables belong to which replicas."""
    if len(tables) == len(origins):
        return [([table], [origin]) for table, origin in zip(tables, origins, strict=True)]
    if 1 in (len(tables), len(origins)):
        return [(tables, list(origins))]
    raise InputError(
        tables[0].path,
        f"there are {len(tables):,} tables for {len(origins):,} replicas",
        "List one table per replica, in the order of `ensemble`, or one table for all.",
    )


def _own(origins: Sequence[Origin], source: str | None) -> list[Group]:
    groups: list[Group] = []
    for origin in origins:
        if not origin.files:
            raise InputError(source, "these angles come with no energies", NAME_A_FILE)
        if is_set(origin):
            files = tuple(origin.files[i] for i in origin.kept)
            groups.append(([own_table(files)], [Origin(files, len(files), range(len(files)))]))
        elif groups and is_npz(origin.files[0]) and groups[-1][1][0].files == origin.files:
            groups[-1][1].append(origin)  # one table that holds several replicas
        else:
            groups.append(([own_table(origin.files)], [origin]))
    return groups


def with_columns(dihedrals: Dihedrals, observables: Mapping[str, Column | Measure]) -> Dihedrals:
    """The ensemble with those of the observables that are columns of tables."""
    columns = {key: own for key, own in observables.items() if isinstance(own, Column)}
    found = {key: read_column(column, dihedrals).values for key, column in columns.items()}
    return replace(dihedrals, observables=dihedrals.observables | found) if found else dihedrals
