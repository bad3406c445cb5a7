"""The stored ensemble, which the workflow extracts in parts and later stages read on demand.

A folder holds ``angles.npy`` (float32, column-major) and ``header.npz`` (all else). A part is one
``.npz`` with the same header and its angles in blocks of rows. Neither holds a pickle.
"""

import json
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from rescca.config.settings import Source
from rescca.ensemble.dihedrals import Dihedrals, Origin
from rescca.ensemble.extraction.parts import Part, Shape, column_order, join
from rescca.ensemble.limits import check_limit
from rescca.ensemble.protein.residue import Residue
from rescca.ensemble.protein.structure import Structure
from rescca.errors import InputError
from rescca.files import atomic
from rescca.progress import track

FORMAT_VERSION = 1
ANGLES, HEADER = "angles.npy", "header.npz"
_DTYPE = np.dtype("<f4")
_BLOCK_VALUES = 4_000_000
_WINDOW_ROWS = 1 << 18
_STRUCTURE_ARRAYS = ("atom_residue", "atom_names", "elements", "xyz")
_EXTRACT_AGAIN = "Delete it, and run again to extract the angles anew."


@dataclass(frozen=True)
class StoredAngles:
    """A column-major table on disk. Each read opens the file, so threads may share it."""

    path: Path
    shape: tuple[int, ...]
    offset: int
    dtype = _DTYPE

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray:
        return np.asarray(self[:, :], dtype)

    def __getitem__(self, key: Any, /) -> NDArray[np.float32]:
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        chosen = np.arange(self.shape[1])[columns]
        if isinstance(rows, slice):
            span = range(self.shape[0])[rows]
            if span.step == 1:
                return self._rows(span.start, len(span), chosen)
            rows = np.arange(span.start, span.stop, span.step)
        index = np.asarray(rows)
        if index.size and (
            index.dtype.kind not in "iu" or not 0 <= index.min() <= index.max() < len(self)
        ):
            raise IndexError(f"rows must be whole numbers from 0 to {len(self) - 1}")
        flat = index.ravel()
        result, windows = (
            np.empty((len(flat), chosen.size), _DTYPE, order="F"),
            flat // _WINDOW_ROWS,
        )
        for window in np.unique(windows):
            inside = np.flatnonzero(windows == window)
            first, last = int(flat[inside].min()), int(flat[inside].max())
            for i, column in enumerate(chosen.ravel()):
                result[inside, i] = self._rows(first, last - first + 1, column)[
                    flat[inside] - first
                ]
        return result.reshape(index.shape + chosen.shape)

    def _rows(self, first: int, rows: int, columns: Any) -> NDArray[np.float32]:
        result = np.empty((columns.size, rows), _DTYPE)
        with self.path.open("rb") as file:
            for target, column in zip(result, columns.ravel().tolist(), strict=True):
                file.seek(self.offset + (column * self.shape[0] + first) * _DTYPE.itemsize)
                if file.readinto(target.data) != target.nbytes:
                    raise InputError(self.path, "the stored angles are cut short", _EXTRACT_AGAIN)
        return result.T.reshape(rows, *columns.shape)


def extract_part(source: Source, replica: int, part: int, parts: int, path: str | Path) -> None:
    """Write part `part` of `parts` contiguous frame ranges of one replica to a file."""
    from rescca.ensemble.extraction.streaming import Extraction

    stream = Extraction(source).part(replica, part, parts)
    check_limit("residues to analyse", len(stream.header.spans), stream.header.source)
    with atomic(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for number, block in enumerate(_regrouped(stream.blocks(), len(stream.header.columns))):
            _add(archive, f"block{number}", block)
        done = stream.finish()
        _write_header(archive, done.header, place=done.place, lacking=sorted(done.lacking))


def merge_parts(paths_in_order: Sequence[str | Path], folder: str | Path) -> None:
    """Check that all parts of all replicas agree, and store them as one ensemble."""
    paths, parts = [Path(path) for path in paths_in_order], []
    for path in paths:
        header, extra = _read_header(path)
        parts.append(Part(header, tuple(extra["place"]), frozenset(extra["lacking"])))
    whole = join(parts)

    def blocks() -> Iterator[NDArray]:
        for path, part in track(zip(paths, parts, strict=True), "Storing angles", len(paths)):
            order = column_order(part.header, whole.columns)
            with _opened(path) as archive:
                for number in count():
                    if f"block{number}" not in archive:
                        break
                    yield archive[f"block{number}"][:, order]

    _write(whole, blocks(), Path(folder))


def save_stored(dihedrals: Dihedrals, folder: str | Path) -> None:
    """Store an ensemble that is already at hand."""
    step = max(1, _BLOCK_VALUES // len(dihedrals.columns))
    starts = range(0, dihedrals.n_frames, step)
    _write(
        dihedrals, (dihedrals.degrees[start : start + step, :] for start in starts), Path(folder)
    )


def open_stored(folder: str | Path) -> Dihedrals:
    """A stored ensemble, whose `degrees` reads from disk on demand."""
    header, _ = _read_header(Path(folder) / HEADER)
    path = (Path(folder) / ANGLES).absolute()
    with _stored(path), path.open("rb") as file:
        npy.read_magic(file)
        shape, _, _ = npy.read_array_header_1_0(file)
        offset = file.tell()
        if shape != header.degrees.shape or file.seek(0, 2) != offset + 4 * shape[0] * shape[1]:
            raise ValueError("its size is not that in the header")
    return replace(header, degrees=StoredAngles(path, shape, offset))


def _regrouped(blocks: Iterable[NDArray], width: int) -> Iterator[NDArray]:
    """The same rows in column-major blocks that are long enough to write a column at a time."""
    buffer, filled = np.empty((max(1, _BLOCK_VALUES // width), width), _DTYPE, order="F"), 0
    for block in blocks:
        while len(block):
            rows = min(len(block), len(buffer) - filled)
            buffer[filled : filled + rows], block = block[:rows], block[rows:]
            filled += rows
            if filled == len(buffer):
                yield buffer
                filled = 0
    if filled:
        yield buffer[:filled]


def _write(header: Dihedrals, blocks: Iterable[NDArray], folder: Path) -> None:
    """The header comes last, so a folder that has one is complete."""
    shape = header.n_frames, len(header.columns)
    with atomic(folder / ANGLES) as draft, draft.open("wb") as file:
        npy.write_array_header_1_0(
            file, {"descr": _DTYPE.str, "fortran_order": True, "shape": shape}
        )
        offset, done = file.tell(), 0
        for block in blocks:
            for column, values in enumerate(np.ascontiguousarray(block.T, _DTYPE)):
                file.seek(offset + (column * shape[0] + done) * _DTYPE.itemsize)
                file.write(values.data)
            done += len(block)
        if done != shape[0]:
            raise ValueError(f"{done} frames were given, not {shape[0]}")
        (folder / HEADER).unlink(missing_ok=True)
    with atomic(folder / HEADER) as draft, zipfile.ZipFile(draft, "w") as archive:
        _write_header(archive, header)


def _add(archive: zipfile.ZipFile, name: str, array: NDArray) -> None:
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        npy.write_array(member, array, allow_pickle=False)


def _write_header(archive: zipfile.ZipFile, header: Dihedrals, **extra: Any) -> None:
    facts = extra | {
        "format_version": FORMAT_VERSION,
        "frames": header.n_frames,
        "columns": header.columns,
        "replicas": [int(frames) for frames in header.replicas],
        "residues": header.residues,
        "notes": header.notes,
        "protonated": sorted(header.protonated),
        "warnings": header.warnings,
        "source": header.source,
        "origins": [
            [list(map(str, o.files)), o.total, [o.kept.start, o.kept.stop, o.kept.step]]
            for o in header.origins
        ],
    }
    for number, origin in enumerate(header.origins):
        if origin.times is not None:
            _add(archive, f"times{number}", origin.times)
    if structure := header.structure:
        facts["structure"] = [[r.label for r in structure.residues], structure.parents]
        for name in _STRUCTURE_ARRAYS:
            _add(archive, name, getattr(structure, name))
    with archive.open("header.json", "w") as member:
        member.write(json.dumps(facts).encode())


def _read_header(path: Path) -> tuple[Dihedrals, dict[str, Any]]:
    with _opened(path) as archive:
        facts = json.loads(archive["header.json"])
        if facts["format_version"] != FORMAT_VERSION:
            raise ValueError(f"its format is {facts['format_version']}, not {FORMAT_VERSION}")
        structure = None
        if "structure" in facts:
            labels, parents = facts["structure"]
            arrays = (archive[name] for name in _STRUCTURE_ARRAYS)
            structure = Structure(tuple(map(Residue.parse, labels)), tuple(parents), *arrays)
        origins = tuple(
            Origin(tuple(map(Path, files)), total, range(*kept), archive.get(f"times{number}"))
            for number, (files, total, kept) in enumerate(facts["origins"])
        )
        header = Dihedrals(
            Shape((facts["frames"], len(facts["columns"]))),
            **{key: tuple(facts[key]) for key in ("columns", "replicas", "residues", "warnings")},
            notes=facts["notes"],
            protonated=frozenset(facts["protonated"]),
            structure=structure,
            source=facts["source"],
            origins=origins,
        )
    return header, facts


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    with _stored(path), path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
        yield archive


@contextmanager
def _stored(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        cause = f"the stored ensemble cannot be read ({error})"
        raise InputError(path, cause, _EXTRACT_AGAIN) from error
