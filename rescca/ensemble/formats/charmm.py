"""PSF topologies, coordinate cards and DCD trajectories, as CHARMM, NAMD and OpenMM write them."""

import re
import struct
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rescca.ensemble.formats.base import CUT_SHORT, Atoms, Chunk, Trajectory, read_records
from rescca.ensemble.formats.file_kinds import open_text
from rescca.ensemble.formats.periodic import box_vectors
from rescca.ensemble.limits import check_limit

AKMA_PS = 0.04888821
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
    wide = "EXT" in header
    spans = (
        [(102, 110), (112, 120), (22, 30), (32, 40)]
        if wide
        else [(51, 55), (56, 60), (11, 15), (16, 20)]
    )
    start, width = (40, 20) if wide else (20, 10)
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
    digits = [number.rstrip("ABCDEFGHIJKLMNOPQRSTUVWXYZ") for number in numbers]
    codes = [number[len(kept) :] for number, kept in zip(numbers, digits, strict=True)]
    return Atoms.of(name=names, residue=residues, number=digits, insertion=codes, chain=segments)


class Dcd(Trajectory):
    """Frames are counted from the size of the file, as the header's count is often stale."""

    def scan(self, file: Any, size: int) -> None:
        head = file.read(92)
        if head[4:8] != b"CORD":
            raise ValueError("it does not start like a DCD file of coordinates")
        order = self.order = "<" if head[0] == 84 else ">"
        control = struct.unpack(f"{order}20i", head[8:88])
        stated, self.first_step, self.interval = control[:3]
        fixed, self.version = control[8], control[19]
        (self.timestep,) = struct.unpack_from(order + ("f" if self.version else "d"), head, 44)
        self.has_cell = bool(self.version and control[10])
        self.axes = 4 if self.version and control[11] else 3

        def record() -> bytes:
            (length,) = struct.unpack(f"{order}i", file.read(4))
            return file.read(min(max(length, 0), size) + 4)[:-4]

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
        marker = f"{self.order}i4"
        cell = [("open", marker), ("cell", f"{self.order}f8", 6), ("close", marker)]
        axes = ("axes", f"{self.order}f4", (self.axes, atoms + 2))
        return np.dtype([*cell, axes] if self.has_cell else [axes])

    def read(self, file: Any, frames: range) -> Chunk:
        records = read_records(file, self.start + self.shift, self.later, frames)
        # Each axis lies between two counts of its bytes. A crash can leave the rest of a frame as
        # zeros, which flattens the protein without breaking a bond.
        counts = records["axes"][:, :, [0, -1]].view(f"{self.order}i4")
        later = slice(int(self.free is not None and frames[0] == 0), None)
        if (counts[later] != 4 * (self.later["axes"].shape[1] - 2)).any():
            raise ValueError("a frame is incomplete or written over")
        xyz = records["axes"][:, :3, 1:-1].transpose(0, 2, 1)
        cells = records["cell"].copy() if self.has_cell else None
        if self.free is not None:
            first = read_records(file, self.start, self.whole, range(1))
            moving, xyz = (
                xyz,
                np.repeat(first["axes"][:, :3, 1:-1].transpose(0, 2, 1), len(frames), 0),
            )
            xyz[later, self.free] = moving[later]
            if cells is not None and frames[0] == 0:
                cells[0] = first["cell"][0]
        times = None
        # Converters that know no time write a step of 0 or 1.
        if self.interval > 0 and self.timestep > 0 and self.timestep != 1:
            steps = self.first_step + self.interval * np.array(frames, float)
            times = steps * float(f"{self.timestep * AKMA_PS:.5g}")
        return Chunk(xyz, None if cells is None else self._boxes(cells), times)

    def _boxes(self, cells: NDArray) -> NDArray:
        """The six numbers are lengths with angles or cosines, or CHARMM's symmetric matrix."""
        lengths, angles = cells[:, [0, 2, 5]], cells[:, [4, 3, 1]]
        if self.version > 24 and (angles < 45).any():
            return cells[:, [[0, 1, 3], [1, 2, 4], [3, 4, 5]]]
        cosines = (np.abs(angles) <= 1).all(axis=1, keepdims=True)
        return box_vectors(
            lengths, np.where(cosines, np.degrees(np.arccos(angles.clip(-1, 1))), angles)
        )
