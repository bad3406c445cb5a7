"""Energies that an ensemble's own files carry: HDF5 arrays, NPZ arrays and Rosetta pose tables."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rescca.series.table import Record, Table
from rescca.support import InputError, check_limit, track
from rescca.tables import array_header, open_npz, ragged_error, text_lines

NAME_A_FILE = "Name the table that holds them with `file`."


def hdf5_table(path: Path) -> Table:
    """The arrays of one number per frame in an MDTraj HDF5 trajectory."""
    import tables

    try:
        with tables.open_file(path) as file:
            nodes = [n for n in file.list_nodes("/", "Array") if _is_column(path, n.shape, n.dtype)]
            arrays = {node.name: node.read() for node in nodes}
            units = {node.name: getattr(node.attrs, "units", "") for node in nodes}
    except (OSError, tables.HDF5ExtError) as error:
        cause = "this cannot be read as an HDF5 trajectory"
        raise InputError(path, cause, "Check the path, and that the file is whole.") from error
    units = {name: np.asarray(unit).astype(str).item() for name, unit in units.items()}
    return _array_table(path, "HDF5 trajectory", arrays, units)


def npz_table(path: Path) -> Table:
    """The arrays of one number per frame in an .npz. Its `energy` is taken to be in kT."""
    with open_npz(path) as archive:
        stored = [name[:-4] for name in archive.zip.namelist() if name.endswith(".npy")]
        keys = [key for key in stored if key not in ("degrees", "columns", "replicas")]
        arrays = {k: archive[k] for k in keys if _is_column(path, *array_header(archive, k))}
    return _array_table(path, "NPZ file", arrays, {}, usual_unit="kT")


def pose_table(files: Sequence[Path]) -> Table:
    """The whole-pose row of each Rosetta energy table at the end of these PDB files."""

    def records() -> Iterator[Record]:
        for path in track(files, "Reading pose energies", len(files)):
            yield from _poses(path)

    names = tuple(_poses(files[0])[0][1])
    where = files[0] if len(files) == 1 else files[0].parent
    return Table(where, "Rosetta pose table", names, records, dict.fromkeys(names, "REU"))


def _poses(path: Path) -> list[Record]:
    found: list[Record] = []
    names: list[str] = []
    for number, line in text_lines(path):
        if line.startswith("label "):
            names = line.split()[1:]
        elif line.startswith("pose ") and names:
            cells = line.split()[1:]
            if len(cells) != len(names):
                raise ragged_error(path, number, cells, len(names))
            found.append((number, names, cells))
    if not found:
        raise InputError(path, "this holds no energies (no Rosetta pose table)", NAME_A_FILE)
    return found


def _is_column(path: Path, shape: tuple[int, ...], dtype: np.dtype) -> bool:
    """Whether an array has one number per frame. One that is too long is refused unread."""
    if column := len(shape) == 1 and dtype.kind in "iuf":
        check_limit("lines in a table", shape[0], path)
    return column


def _array_table(
    path: Path,
    kind: str,
    arrays: dict[str, NDArray[np.generic]],
    units: dict[str, str],
    usual_unit: str | None = None,
) -> Table:
    if not arrays.keys() - {"time"}:
        raise InputError(path, f"this {kind} holds no energies or other columns", NAME_A_FILE)
    names, longest = tuple(arrays), max(map(len, arrays.values()))

    def records() -> Iterator[Record]:
        for row in range(longest):
            cells = [str(float(a[row])) if row < len(a) else "" for a in arrays.values()]
            yield row + 1, names, cells

    return Table(path, kind, names, records, units, usual_unit)
