"""PSF topologies, coordinate cards and DCD trajectories, as CHARMM, NAMD and OpenMM write them."""

import re
import struct
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from string import ascii_letters
from typing import Any

import numpy as np

from rescca.formats.base import CUT_SHORT, Atoms, Chunk, Trajectory, read_records
from rescca.formats.file_kinds import open_text
from rescca.formats.periodic import box_vectors
from rescca.support import Array, check_limit

AKMA_PS = 0.04888821
_USUAL_ANGLES = (60, 70.529, 90, 109.471, 120)
_NUMBER = re.compile(r"(-?\d+)([A-Za-z]?)")


def read_psf(path: Path) -> Atoms:
    """The atoms of a PSF file, with the segment name as the chain."""
    with open_text(path) as file:
        header = next((line for line in file if "!NATOM" in line), None)
        if header is None:
            raise ValueError("it has no !NATOM section")
        rows = [line.split(None, 5) for line in _atom_lines(file, header, path)]
    # A blank segment name leaves the residue number second and the residue name third.
    rows = [row if _NUMBER.fullmatch(row[2]) else [row[0], "", *row[1:]] for row in rows]
    return _atoms(*([row[i] for row in rows] for i in (1, 2, 3, 4)))


def card_blocks(path: Path) -> Iterator[Chunk]:
    """The one conformation of a CHARMM coordinate card, in the standard or the wide layout."""
    with open_text(path) as file:
        header = next((line for line in file if not line.startswith("*")), "0")
        lines = _atom_lines(file, header, path)
    if "EXT" in header:
        start, width, spans = 40, 20, [(102, 110), (112, 120), (22, 30), (32, 40)]
    else:
        start, width, spans = 20, 10, [(51, 55), (56, 60), (11, 15), (16, 20)]
    xyz = [[line[start + i * width :][:width] for i in range(3)] for line in lines]
    atoms = _atoms(*([line[a:b].strip() for line in lines] for a, b in spans))
    yield Chunk(np.array([xyz], np.float32), atoms=atoms)


def _atom_lines(file: Any, header: str, path: Path) -> list[str]:
    count = int(header.split()[0])
    check_limit("atoms", count, path)
    lines = list(islice(file, count))
    if len(lines) < count or not count:
        raise ValueError(f"it lists {len(lines):,} of {count:,} atoms")
    return lines


def _atoms(
    segments: Sequence[str], numbers: Sequence[str], residues: Sequence[str], names: Sequence[str]
) -> Atoms:
    digits = [number.rstrip(ascii_letters) for number in numbers]
    codes = [number[len(kept) :] for number, kept in zip(numbers, digits, strict=True)]
    return Atoms.of(name=names, residue=residues, number=digits, insertion=codes, chain=segments)


class Dcd(Trajectory):
    """Frames are counted from the size of the file, as the header's count is often stale."""

    def scan(self, file: Any, size: int) -> None:
        # Each record lies between two counts of its bytes, which CHARMM may write in 64 bits.
        width = self.width = file.read(12).find(b"CORD")
        if width not in (4, 8):
            raise ValueError("it does not start like a DCD file of coordinates")
        file.seek(0)
        head = file.read(84 + 2 * width)
        order = self.order = "<" if head[0] == 84 else ">"
        control = struct.unpack_from(f"{order}20i", head, width + 4)
        stated, self.first_step, self.interval = control[:3]
        fixed, self.version = control[8], control[19]
        real = "f" if self.version else "d"
        (self.timestep,) = struct.unpack_from(order + real, head, width + 40)
        self.has_cell = bool(self.version and control[10])
        self.axes = 4 if self.version and control[11] else 3

        def record() -> bytes:
            (length,) = struct.unpack(order + ("q" if width == 8 else "i"), file.read(width))
            return file.read(min(max(length, 0), size) + width)[:-width]

        record()
        (self.n_atoms,) = struct.unpack(f"{order}i", record())
        self.free = np.frombuffer(record(), f"{order}i4") - 1 if fixed else None
        # With fixed atoms, only the first frame holds them all.
        self.start, self.whole = file.tell(), self._record(self.n_atoms)
        self.later = self._record(self.n_atoms - fixed)
        self.shift = self.whole.itemsize - self.later.itemsize
        self.count_records(size - self.start - self.shift, self.later.itemsize)
        if not self.total and size > self.start:
            self.damage = CUT_SHORT
        self.check_stated(stated)

    def _record(self, atoms: int) -> np.dtype:
        marker = f"{self.order}i{self.width}"
        cell = [("open", marker), ("cell", f"{self.order}f8", 6), ("close", marker)]
        axis = [("open", marker), ("values", f"{self.order}f4", (atoms,)), ("close", marker)]
        axes = ("axes", axis, (self.axes,))
        return np.dtype([*cell, axes] if self.has_cell else [axes])

    def read(self, file: Any, frames: range) -> Chunk:
        records = read_records(file, self.start + self.shift, self.later, frames)
        # A crash can leave the rest of a frame as zeros, which flattens the protein without
        # breaking a bond. The counts of bytes show it.
        axes = records["axes"]
        counts = np.hstack([axes["open"], axes["close"]])
        later = slice(int(self.free is not None and frames[0] == 0), None)
        if (counts[later] != 4 * axes["values"].shape[2]).any():
            raise ValueError("a frame is incomplete or written over")
        xyz = axes["values"][:, :3].transpose(0, 2, 1)
        cells = records["cell"].copy() if self.has_cell else None
        if self.free is not None:
            first = read_records(file, self.start, self.whole, range(1))
            moving = xyz
            xyz = np.repeat(first["axes"]["values"][:, :3].transpose(0, 2, 1), len(frames), 0)
            xyz[later, self.free] = moving[later]
            if cells is not None and frames[0] == 0:
                cells[0] = first["cell"][0]
        times = None
        # Converters that know no time write a step of 0 or 1.
        if self.interval > 0 and self.timestep > 0 and self.timestep != 1:
            steps = self.first_step + self.interval * np.array(frames, float)
            times = steps * float(f"{self.timestep * AKMA_PS:.5g}")
        return Chunk(xyz, None if cells is None else self._boxes(cells), times)

    def _boxes(self, cells: Array) -> Array:
        """The six numbers are lengths with angles or cosines, or CHARMM's symmetric matrix."""
        lengths, angles = cells[:, [0, 2, 5]], cells[:, [4, 3, 1]]
        # A matrix has such large entries beside its diagonal only in a very large box.
        usual = np.isclose(angles[..., None], _USUAL_ANGLES, atol=0.01).any(axis=2).all()
        large = lengths.min() > 3.5 * angles.max() and not usual
        if self.version > 24 and (large or (angles < 45).any()):
            return cells[:, [[0, 1, 3], [1, 2, 4], [3, 4, 5]]]
        cosines = (np.abs(angles) <= 1).all(axis=1, keepdims=True)
        return box_vectors(
            lengths, np.where(cosines, np.degrees(np.arccos(angles.clip(-1, 1))), angles)
        )
