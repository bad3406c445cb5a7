"""Energies that an ensemble's own files carry as arrays, in HDF5 or NPZ."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from rescca.formats import reading
from rescca.series.table import Record, Table
from rescca.support import Array, InputError, check_limit
from rescca.tables import array_header, open_npz

NAME_A_FILE = "Name the table that holds them with `file`."


def hdf5_table(path: Path) -> Table:
    """The arrays of one number per frame in an MDTraj HDF5 trajectory."""
    import tables

    with reading(path, "an HDF5 trajectory"), tables.open_file(path) as file:
        nodes = [n for n in file.list_nodes("/", "Array") if _is_column(path, n.shape, n.dtype)]
        arrays = {node.name: node.read() for node in nodes}
        units = {node.name: getattr(node.attrs, "units", "") for node in nodes}
    units = {name: np.asarray(unit).astype(str).item() for name, unit in units.items()}
    return _array_table(path, "HDF5 trajectory", arrays, units=units)


def npz_table(path: Path) -> Table:
    """The arrays of one number per frame in an .npz. Its `energy` is taken to be in kT."""
    with open_npz(path) as archive:
        stored = [name[:-4] for name in archive.zip.namelist() if name.endswith(".npy")]
        keys = [key for key in stored if key not in ("degrees", "columns", "replicas")]
        arrays = {k: archive[k] for k in keys if _is_column(path, *array_header(archive, k))}
    return _array_table(path, "NPZ file", arrays, usual_unit="kT")


def _is_column(path: Path, shape: tuple[int, ...], dtype: np.dtype) -> bool:
    """Whether an array has one number per frame. One that is too long is refused unread."""
    if column := len(shape) == 1 and dtype.kind in "iuf":
        check_limit("lines in a table", shape[0], path)
    return column


def _array_table(path: Path, kind: str, arrays: dict[str, Array], **details: Any) -> Table:
    if not arrays.keys() - {"time"}:
        raise InputError(path, f"this {kind} holds no energies or other columns", NAME_A_FILE)
    names, longest = tuple(arrays), max(map(len, arrays.values()))

    def records() -> Iterator[Record]:
        for row in range(longest):
            cells = [str(float(a[row])) if row < len(a) else "" for a in arrays.values()]
            yield row + 1, names, cells

    return Table(path, kind, names, records, **details)
