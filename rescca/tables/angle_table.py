"""Angle tables, as CSV, TSV or NPZ: a row per conformation and a column per angle, in degrees."""

import csv
import math
import re
import reprlib
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from rescca.ensemble import Dihedrals, Unread
from rescca.protein import ANGLE_NAMES, Residue
from rescca.settings import Frames
from rescca.support import Array, InputError, atomic, check_limit, listing, track
from rescca.tables.delimited import (
    Layout,
    batches,
    cell_numbers,
    count_rows,
    is_value,
    read_layout,
    summary_error,
)
from rescca.variables import VARIABLES, check_values, standard_order

BLOCK_VALUES = 2_000_000
_TEXT_BLOCK_VALUES = 200_000
_SAVING = "Save it with numpy.savez(path, degrees=angles, columns=list_of_names)."
_NOT_ANGLES = VARIABLES.keys() - ANGLE_NAMES
_STATISTIC = re.compile(
    r"(?i)((sub|grand )?totals?|sums?|count|(circular )?means?|averages?|avg|median|mode|sd|sem"
    r"|st(andar)?d?\.? ?(dev(iation)?|err(or)?)|std|var(iance)?|min(imum)?|max(imum)?|range)[.:]?"
)
# A spreadsheet would run a name that starts like this as a formula; an apostrophe keeps it text.
_FORMULA = r"(?=[-+=@])"


def is_npz(path: Path) -> bool:
    """Whether the file's name is that of a NumPy archive."""
    return path.suffix.lower() == ".npz"


def holds_angles(path: Path) -> bool:
    """Whether a table's columns are named like angles, which those of energies are not."""
    try:
        return any(name.count(":") > 1 for name in _names(path))
    except InputError:
        return False


def is_clamp_sample(path: Path) -> bool:
    """Whether a file is the angle table that ``clamp`` sampling wrote."""
    if not (is_npz(path) and path.is_file()):
        return False
    with open_npz(path) as archive:
        return "protocol" in archive and str(archive["protocol"]) == "clamp"


def table_chunks(
    path: str | Path, frames: Frames | None = None
) -> tuple[tuple[str, ...], int, Iterator[Array]]:
    """Stream all rows of an angle table in bounded memory.

    A text table of which `frames` keeps too many rows is refused before they are parsed.

    Returns
    -------
    columns, n_frames, blocks
        A residue's columns are adjacent, in the order phi, psi, chi1 to chi4. Each block is
        float32, of shape (rows, columns).
    """
    path = Path(path)
    if is_npz(path):
        written, n_frames = _npz_head(path)
        names = list(map(_tidy, written))
        order = _angle_order(path, names)
        blocks: Iterator[Array] = (block[:, order] for block in _npz_blocks(path))
    else:
        at_least = count_rows(path)
        layout = read_layout(path)
        names = list(map(_tidy, layout.names))
        order = _angle_order(path, names, layout.header_line if layout.has_header else 0)
        frames = frames or Frames()
        kept = range(at_least - layout.header_line)[frames.start : frames.stop : frames.stride]
        check_limit("frames", len(kept), path)
        n_frames = _count_frames(layout, order)
        blocks = _text_blocks(layout, order)
    if not n_frames:
        raise InputError(path, "the table has no rows", "Give one row per conformation.")
    columns = tuple(names[i] for i in order)
    return columns, n_frames, _checked(path, columns, blocks)


def table_details(path: str | Path, n_frames: int) -> dict[str, Any]:
    """The `replicas`, `protonated` and `warnings` of a table, as `Dihedrals` names them."""
    path = Path(path)
    replicas = protonated = ()
    if is_npz(path):
        with open_npz(path) as archive:
            replicas, protonated = archive.get("replicas", ()), archive.get("protonated", ())
    runs = Dihedrals(Unread((n_frames, 0)), (), replicas, source=str(path)).replicas  # checks them
    others = listing([name or "(unnamed)" for name in _names(path) if not _is_angle(name)], 20)
    left_out = f"{path.name}: left out columns that are not angles: {others}."
    return {
        "replicas": runs or (n_frames,),
        "protonated": frozenset(np.ravel(protonated).astype(str).tolist()),
        "warnings": (left_out,) if others else (),
    }


def write_table(dihedrals: Dihedrals, path: str | Path, **more: Any) -> None:
    """Write a .csv or .tsv; or an .npz, which keeps replicas, protonation, energies and `more`."""
    path = Path(path)
    if path.suffix.lower() not in (".csv", ".tsv", ".npz"):
        raise InputError(path, "this is no name for a table", "End it in .csv, .tsv or .npz.")
    step = max(1, BLOCK_VALUES // max(1, len(dihedrals.columns)))
    starts = range(0, dihedrals.n_frames, step)
    blocks = (
        dihedrals.values(slice(i, i + step)) for i in track(starts, "Writing angles", len(starts))
    )
    try:
        with atomic(path) as draft:
            if is_npz(path):
                _write_npz(draft, dihedrals, blocks, **more)
            else:
                _write_text(draft, dihedrals.columns, blocks)
    except OSError as error:
        cause = f"the table cannot be written ({error.strerror})"
        raise InputError(path, cause, "Choose another place for it.") from error


@contextmanager
def open_npz(path: Path) -> Iterator[Any]:
    """Open an .npz, without pickles. A fault in reading it becomes an InputError."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            yield archive
    except InputError:
        raise
    except OSError as error:
        cause = f"the file cannot be read ({error.strerror})"
        raise InputError(path, cause, "Check the path.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError) as error:
        pickled = "allow_pickle" in str(error)
        cause = "an array holds Python objects" if pickled else "this is not a whole .npz file"
        raise InputError(path, cause, _SAVING) from error


def array_header(archive: Any, key: str) -> tuple[tuple[int, ...], np.dtype]:
    """The shape and type of an array in an open .npz, without reading it."""
    with archive.zip.open(f"{key}.npy") as member:
        shape, _, dtype = _npy_header(member)
    return shape, dtype


def _names(path: Path) -> Sequence[str]:
    return _npz_head(path)[0] if is_npz(path) else read_layout(path).names


def _tidy(name: str) -> str:
    """A column's name as rescca writes it: no unit, leading apostrophe or leading zeros."""
    bare = re.sub(rf"(?i)^'{_FORMULA}|\s*[(\[](deg(rees?)?|°)[)\]]$", "", name)
    label, colon, angle = bare.rpartition(":")
    with suppress(ValueError):
        label = Residue.parse(label).label
    return label + colon + (angle.lower() if colon else angle)


def _is_angle(name: str) -> bool:
    """Whether a column is meant as an angle, be it well named or not."""
    if name.count(":") > 1:
        return name.rpartition(":")[2] not in _NOT_ANGLES
    return re.search(r"(?i)chi\d|(?<![a-z])p[hs]i(?![a-z])", name) is not None


def _angle_order(path: Path, names: Sequence[str], line: int = 0) -> list[int]:
    """The indices of the angle columns, by residue as first met, then phi, psi, chi1 to chi4."""
    angles = [index for index, name in enumerate(names) if _is_angle(name)]
    if not angles:
        first = reprlib.repr(names[:1])[1:-1] + (f", in line {line}" if line else "")
        raise InputError(
            path,
            f"no column is named as an angle; the first is {first}",
            "Name each angle CHAIN:NAME:NUMBER:ANGLE, such as A:LYS:16:chi1, with chi1 to chi4, "
            "phi or psi.",
        )
    return [angles[i] for i in standard_order([names[index] for index in angles], path)]


def _count_frames(layout: Layout, angles: list[int]) -> int:
    """The number of rows. None may be labelled as a statistic, or break the others' numbering."""
    labels = min(set(range(len(layout.names))) - set(angles), default=None)
    count = numbered = 0
    for line, cells in track(layout.rows(), f"Checking {layout.path.name}"):
        if labels is not None:
            label = cells[labels]
            if label.isdecimal():
                numbered += 1
            elif _STATISTIC.fullmatch(label) or (
                labels == 0 and numbered == count > 1 and not is_value(label)
            ):
                raise summary_error(layout.path, line, label)
        count += 1
    return count


def _checked(path: Path, columns: tuple[str, ...], blocks: Iterator[Array]) -> Iterator[Array]:
    done = 0
    for block in (block.astype(np.float32, copy=False) for block in blocks):
        check_values(block, columns, path, done)
        done += len(block)
        yield block


def _text_blocks(layout: Layout, order: list[int]) -> Iterator[Array]:
    names = [layout.names[i] for i in order]
    rows = ((line, [cells[i] for i in order]) for line, cells in layout.rows())
    for batch in batches(rows, max(1, _TEXT_BLOCK_VALUES // len(order))):
        yield cell_numbers(layout.path, batch, names, layout.separator)


def _npy_header(member: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    old = npy.read_magic(member) == (1, 0)
    return npy.read_array_header_1_0(member) if old else npy.read_array_header_2_0(member)


def _npz_head(path: Path) -> tuple[list[str], int]:
    with open_npz(path) as archive:
        for key in ("degrees", "columns"):
            if f"{key}.npy" not in archive.zip.namelist():
                held = ", ".join(archive.files) or "nothing"
                raise InputError(path, f"there is no array `{key}`; it holds {held}", _SAVING)
        for key in (key for key in ("columns", "protonated", "replicas") if key in archive):
            shape, dtype = array_header(archive, key)
            check_limit(
                "replicas" if key == "replicas" else "columns in a table", math.prod(shape), path
            )
            check_limit("bytes of names", math.prod(shape) * dtype.itemsize, path)
        names = archive["columns"].astype(str).ravel().tolist()
        shape, dtype = array_header(archive, "degrees")
    if dtype.kind not in "iuf":
        raise InputError(path, f"`degrees` holds {dtype.name}, not real numbers", _SAVING)
    if shape[1:] != (len(names),):
        raise InputError(
            path,
            f"`degrees` has the shape {shape}, but `columns` has {len(names)} names",
            "Give `degrees` a row per conformation and a column per name.",
        )
    return names, shape[0]


def _npz_blocks(path: Path) -> Iterator[Array]:
    with open_npz(path) as archive, archive.zip.open("degrees.npy") as member:
        (n_frames, width), by_column, dtype = _npy_header(member)
        step = max(1, BLOCK_VALUES // width)
        with tempfile.TemporaryFile() as unpacked:
            if by_column:  # pandas stores arrays so, and a zip member cannot seek quickly
                shutil.copyfileobj(member, unpacked)
            for start in range(0, n_frames, step):
                rows = min(step, n_frames - start)
                if by_column:
                    block = np.empty((rows, width), dtype)
                    for column in range(width):
                        unpacked.seek((column * n_frames + start) * dtype.itemsize)
                        block[:, column] = np.fromfile(unpacked, dtype, rows)
                else:
                    block = np.frombuffer(member.read(rows * width * dtype.itemsize), dtype)
                yield block.reshape(rows, width)


def _write_text(path: Path, columns: tuple[str, ...], blocks: Iterator[Array]) -> None:
    separator = "\t" if path.suffix.lower() == ".tsv" else ","
    with path.open("w", encoding="utf-8", newline="") as file:
        header = csv.writer(file, delimiter=separator, lineterminator="\n")
        header.writerow(re.sub("^" + _FORMULA, "'", name) for name in columns)
        for block in blocks:
            np.savetxt(file, block, fmt="%.5f", delimiter=separator)


def _write_npz(path: Path, dihedrals: Dihedrals, blocks: Iterator[Array], **arrays: Any) -> None:
    arrays["columns"] = dihedrals.columns
    if len(dihedrals.replicas) > 1:
        arrays["replicas"] = dihedrals.replicas
    if dihedrals.protonated:
        arrays["protonated"] = sorted(dihedrals.protonated)
    if dihedrals.energies is not None:
        arrays |= {"energy": dihedrals.energies, "replicas": np.diff(dihedrals.replica_bounds)}
    np.savez(path, **arrays)
    descr = npy.dtype_to_descr(np.asarray(dihedrals.degrees[0:1, :]).dtype)
    header = {"descr": descr, "fortran_order": False, "shape": tuple(dihedrals.degrees.shape)}
    with (
        zipfile.ZipFile(path, "a") as archive,
        archive.open("degrees.npy", "w", force_zip64=True) as member,
    ):
        npy.write_array_header_1_0(member, header)
        for block in blocks:
            member.write(block.tobytes())
