"""GRO structures, and XTC and TRR trajectories."""

import struct
from abc import abstractmethod
from array import array
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from rescca.formats.base import (
    CUT_SHORT,
    NANOMETRE,
    Atoms,
    Chunk,
    Columns,
    Trajectory,
    adjacent,
    title_time,
)
from rescca.formats.file_kinds import is_gzip, open_text
from rescca.support import InputError, check_limit


def gro_blocks(path: Path) -> Iterator[list[str]]:
    """The title, atom lines and box line of each frame. Raises EOFError at one cut short."""
    with open_text(path) as file:
        for title in file:
            count = file.readline()
            if not (title + count).strip():
                continue
            if not count.endswith("\n"):
                raise EOFError
            check_limit("atoms", int(count), path)
            lines = list(islice(file, int(count) + 1))
            if len(lines) <= int(count) or len(lines[-1].split()) not in (3, 9):
                raise EOFError
            yield [title, *lines]


def parse_gro(block: list[str]) -> Chunk:
    """One frame, at whatever precision it was written."""
    title, *lines, last = block
    point = lines[0].index(".", 20)
    width = lines[0].index(".", point + 1) - point
    columns = Columns(lines, 20 + 3 * width)
    atoms = Atoms.of(
        number=columns.text(0, 5), residue=columns.text(5, 10), name=columns.text(10, 15)
    )
    cell = np.array([*last.split(), *[0] * 6], float)
    box = cell[[0, 3, 4, 5, 1, 6, 7, 8, 2]].reshape(1, 3, 3) * NANOMETRE
    return Chunk(columns.xyz(20, width), box, title_time(title), atoms, NANOMETRE)


class _Framed(Trajectory):
    """Records of any size, each with a header that tells where it ends."""

    @abstractmethod
    def extent(self, file: Any, offset: int) -> tuple[bool, int]:
        """Whether the record at `offset` holds positions, and its end. ValueError if it is bad."""

    def scan(self, file: Any, size: int) -> None:
        offsets, offset = array("q"), 0
        while offset < size:
            file.seek(offset)
            try:
                is_frame, end = self.extent(file, offset)
            except struct.error:
                end = size + 1
            except ValueError:
                if offset == 0:
                    raise
                # The frame before a bad header may be the one that was cut and written over.
                offsets, self.damage = offsets[:-1], "the file is corrupt"
                break
            if end > size:
                self.damage = CUT_SHORT
                break
            if is_frame:
                offsets.append(offset)
            offset = end
        self.offsets, self.total = np.asarray(offsets), len(offsets)


class Xtc(_Framed):
    """Frames are found from their headers, so MDTraj decompresses only those that are whole."""

    def scan(self, file: Any, size: int) -> None:
        if is_gzip(self.path):
            raise InputError(self.path, "an XTC file cannot be read through gzip", "Unpack it.")
        self.n_atoms = int.from_bytes(file.read(8)[4:], "big")
        super().scan(file, size)

    def extent(self, file: Any, offset: int) -> tuple[bool, int]:
        magic, atoms, length = struct.unpack(">ii80xi", file.read(92))
        if magic != 1995 or atoms != self.n_atoms or atoms < 10 or length <= 0:
            raise ValueError("it does not start like an XTC file of a protein")
        return True, offset + 92 + (length + 3) // 4 * 4

    def open(self) -> Any:
        from mdtraj.formats import XTCTrajectoryFile

        # MDTraj takes only ASCII names, so any other file is named by its descriptor.
        with self.path.open("rb") as opened:
            name = str(self.path)
            file = XTCTrajectoryFile(name if name.isascii() else f"/dev/fd/{opened.fileno()}")
        file.offsets = self.offsets
        return file

    def read(self, file: Any, frames: range) -> Chunk:
        pieces = []
        for run in adjacent(frames):
            file.seek(run[0])
            pieces.append(file.read(len(run)))
        xyz, times, _, boxes = map(_stack, zip(*pieces, strict=True))
        return Chunk(xyz, None if boxes is None else boxes * NANOMETRE, times, None, NANOMETRE)


def _stack(arrays: tuple[Any, ...]) -> Any:
    if len(arrays) == 1:
        return arrays[0]
    return None if any(item is None for item in arrays) else np.concatenate(arrays)


class Trr(_Framed):
    """Single or double precision. A record of only velocities or forces is not a frame."""

    _HEADER = struct.Struct(">i20x13i")

    def extent(self, file: Any, offset: int) -> tuple[bool, int]:
        *_, positions, end = self._layout(file)
        return positions is not None, end

    def _layout(self, file: Any) -> tuple[np.dtype, int, int | None, int | None, int]:
        """The number type of the next record, and where its time, box, positions and end lie."""
        magic, _, _, box, virial, pressure, _, _, x, v, f, atoms, _, _ = self._HEADER.unpack(
            file.read(self._HEADER.size)
        )
        width = box // 9 or max(x, v, f) // max(3 * atoms, 1)
        if magic != 1993 or width not in (4, 8) or min(box, virial, pressure, x, v, f) < 0:
            raise ValueError("it does not start like a TRR file")
        if self.n_atoms not in (0, atoms):
            raise ValueError("the number of atoms changes")
        self.n_atoms = atoms
        time = file.tell()
        data = time + 2 * width
        positions = data + box + virial + pressure
        end = positions + x + v + f
        return np.dtype(f">f{width}"), time, data if box else None, positions if x else None, end

    def read(self, file: Any, frames: range) -> Chunk:
        xyz = np.empty((len(frames), self.n_atoms, 3), np.float32)
        boxes, times = np.zeros((len(frames), 3, 3)), np.empty(len(frames))
        for i, frame in enumerate(frames):
            file.seek(self.offsets[frame])
            real, *starts, _ = self._layout(file)
            for start, target in zip(starts, (times[i : i + 1], boxes[i], xyz[i]), strict=True):
                if start is not None:
                    file.seek(start)
                    values = np.frombuffer(file.read(target.size * real.itemsize), real)
                    target[...] = values.reshape(target.shape)
        return Chunk(xyz, boxes * NANOMETRE, times, None, NANOMETRE)
