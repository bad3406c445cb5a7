"""The stored ensemble, which the workflow extracts in parts and later stages read on demand.

A folder holds its `VALUES` (float32, column-major) and its `HEADER` (all else). So does a part.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from rescca.ensemble import Dihedrals, Joined, Unread
from rescca.extraction.parts import join
from rescca.extraction.source import Extraction, Rereader
from rescca.settings import Source
from rescca.support import Array, InputError, atomic, check_limit, restore, store, track

VALUES, HEADER = "angles.npy", "ensemble.npz"

_DTYPE = np.dtype("<f4")
_BLOCK_VALUES = 4_000_000
_EXTRACT_AGAIN = "Delete it, and run again to extract the angles anew."


class StoredValues(Unread):
    """A column-major table on disk. Each read opens the file, so threads may share it."""

    def __init__(self, path: Path, shape: tuple[int, ...]) -> None:
        try:
            mapped = npy.open_memmap(path, "r")
            if mapped.shape != shape:
                raise ValueError("its size is not that in the header")
        except (OSError, ValueError) as error:
            cause = f"the angles cannot be read ({error})"
            raise InputError(path, cause, _EXTRACT_AGAIN) from error
        self.path, self.shape, self.offset = path.absolute(), shape, mapped.offset

    def __getitem__(self, key: Any, /) -> Array:
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        frames, chosen = self.shape[0], np.arange(self.shape[1])[columns]
        span = range(frames)[rows] if isinstance(rows, slice) else None
        shape = np.shape(rows) if span is None else (len(span),)
        result = np.empty((chosen.size, int(np.prod(shape))), _DTYPE)
        with self.path.open("rb") as file:
            for target, column in zip(result, chosen.ravel().tolist(), strict=True):
                start = self.offset + column * frames * _DTYPE.itemsize
                if span is None or span.step != 1:
                    # One column at a time, since the pages of a map count as memory in use.
                    target[:] = np.memmap(file, _DTYPE, "r", start, frames)[rows].ravel()
                    continue
                file.seek(start + span.start * _DTYPE.itemsize)
                if file.readinto(target.data) != target.nbytes:
                    raise InputError(self.path, "the stored angles are cut short", _EXTRACT_AGAIN)
        return result.T.reshape(shape + chosen.shape)


def extract_part(source: Source, replica: int, part: int, parts: int, folder: Path) -> None:
    """Store part `part` of `parts` contiguous frame ranges of one replica."""
    stream = Extraction(source).part(replica, part, parts)
    check_limit("residues to analyse", len(stream.header.spans), stream.header.source)
    shape = stream.header.degrees.shape
    _write(_regrouped(stream.blocks(), shape[1]), shape, folder)
    store(stream.finish(), folder / HEADER)


def merge_parts(source: Source, folders_in_order: Sequence[Path], folder: Path) -> None:
    """Check that all parts of all replicas agree, and store them as one ensemble."""
    parts = {own: restore(own / HEADER) for own in folders_in_order}
    whole = join(list(parts.values()), Rereader(source))
    tables = [StoredValues(own / VALUES, part.header.degrees.shape) for own, part in parts.items()]
    columns = [part.header.places(whole.columns) for part in parts.values()]
    save_stored(replace(whole, degrees=Joined(tables, columns)), folder)


def save_stored(dihedrals: Dihedrals, folder: Path) -> None:
    """Store an ensemble. The header comes last, so a folder that has one is complete.

    It holds a digest of the values, since later jobs rerun only if the header has changed.
    """
    shape, step = dihedrals.degrees.shape, max(1, _BLOCK_VALUES // len(dihedrals.columns))
    starts = track(range(0, shape[0], step), "Storing angles", -(-shape[0] // step))
    digest = _write(
        (dihedrals.values(slice(start, start + step)) for start in starts), shape, folder
    )
    parts = {own.name: getattr(dihedrals, own.name) for own in fields(Dihedrals)[1:]}
    store([Dihedrals(Unread(shape), **parts), digest], folder / HEADER)


def open_stored(folder: Path) -> Dihedrals:
    """A stored ensemble, whose values are read from disk on demand."""
    header, _ = restore(folder / HEADER)
    return replace(header, degrees=StoredValues(folder / VALUES, header.degrees.shape))


def _regrouped(blocks: Iterable[Array], width: int) -> Iterator[Array]:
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


def _write(blocks: Iterable[Array], shape: tuple[int, ...], folder: Path) -> str:
    (folder / HEADER).unlink(missing_ok=True)
    with atomic(folder / VALUES) as draft, draft.open("wb") as file:
        npy.write_array_header_1_0(
            file, {"descr": _DTYPE.str, "fortran_order": True, "shape": shape}
        )
        offset, done, digest = file.tell(), 0, hashlib.sha256()
        for block in blocks:
            for column, values in enumerate(np.ascontiguousarray(block.T, _DTYPE)):
                file.seek(offset + (column * shape[0] + done) * _DTYPE.itemsize)
                file.write(values.data)
                digest.update(values.data)
            done += len(block)
        if done != shape[0]:
            raise ValueError(f"{done} frames were given, not {shape[0]}")
    return digest.hexdigest()
