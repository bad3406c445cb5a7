"""Amber's NetCDF trajectories and restarts.

The header is parsed here because no library gives the sound frames of a run that was killed. SciPy
refuses a file that is cut short, netCDF4 fills it with zeros, and SciPy believes a stale frame
count, so it can lose frames silently. After the header come records of one size.
"""

from math import prod
from typing import Any, NamedTuple

import numpy as np

from rescca.formats.base import Chunk, Trajectory, read_records
from rescca.formats.periodic import box_vectors
from rescca.support import Array

_TYPES = dict(
    enumerate(["i1", "S1", ">i2", ">i4", ">f4", ">f8", "u1", ">u2", ">u4", ">i8", ">u8"], 1)
)


class _Variable(NamedTuple):
    dtype: np.dtype
    shape: tuple[int, ...]
    per_frame: bool
    start: int
    scale: float


class _Header:
    """The frame count and the variables of a CDF-1, CDF-2 or CDF-5 file."""

    def __init__(self, file: Any) -> None:
        magic = file.read(4)
        if magic[:3] != b"CDF":
            raise ValueError("it does not start like a NetCDF file")
        self.file, self.width = file, 8 if magic[3] == 5 else 4
        self.frames = self.integer()
        lengths = []
        for _ in self.items():
            self.name()
            lengths.append(self.integer())
        self.attributes()
        self.variables = {}
        for _ in self.items():
            name = self.name()
            shape = [lengths[self.integer()] for _ in range(self.integer())]
            scale = self.attributes().get("scale_factor", [1.0])[0]
            dtype = np.dtype(_TYPES[self.integer(4)])
            self.integer()
            start = self.integer(4 if magic[3] == 1 else 8)
            per_frame = shape[:1] == [0]
            shape = shape[1:] if per_frame else shape
            self.variables[name] = _Variable(dtype, tuple(shape), per_frame, start, scale)

    def padded(self, size: int) -> bytes:
        if size > 1 << 24 or len(data := self.file.read(size + -size % 4)) < size:
            raise ValueError("its header is damaged")
        return data[:size]

    def integer(self, width: int = 0) -> int:
        return int.from_bytes(self.padded(width or self.width), "big")

    def name(self) -> str:
        return self.padded(self.integer()).decode()

    def items(self) -> range:
        self.integer(4)
        return range(self.integer())

    def attributes(self) -> dict[str, Array]:
        found = {}
        for _ in self.items():
            name, dtype = self.name(), np.dtype(_TYPES[self.integer(4)])
            found[name] = np.frombuffer(self.padded(self.integer() * dtype.itemsize), dtype)
        return found


class NetCdf(Trajectory):
    """A trajectory, or a restart, whose one frame is not stored as a record."""

    def scan(self, file: Any, size: int) -> None:
        header = _Header(file)
        if "coordinates" not in header.variables:
            raise ValueError("it has no variable named coordinates")
        coordinates = header.variables["coordinates"]
        self.n_atoms = coordinates.shape[0]
        self.variables = {
            name: variable
            for name, variable in header.variables.items()
            if variable.per_frame == coordinates.per_frame
        }
        variables = self.variables.values()
        self.start = min(variable.start for variable in variables)
        end = max(v.start + prod(v.shape) * v.dtype.itemsize for v in variables)
        padding = -end % 4 if coordinates.per_frame else 0
        self.record = np.dtype(
            {
                "names": list(self.variables),
                "formats": [(variable.dtype, variable.shape) for variable in variables],
                "offsets": [variable.start - self.start for variable in variables],
                "itemsize": end - self.start + padding,
            }
        )
        if coordinates.per_frame:
            self.count_records(size - self.start, self.record.itemsize)
            self.check_stated(header.frames)
        else:
            self.count_records(min(size, end) - self.start, self.record.itemsize)

    def read(self, file: Any, frames: range) -> Chunk:
        records = read_records(file, self.start, self.record, frames)
        boxes = times = None

        def scaled(name: str) -> Array:
            return records[name] * self.variables[name].scale

        if {"cell_lengths", "cell_angles"} <= self.variables.keys():
            boxes = box_vectors(scaled("cell_lengths"), scaled("cell_angles"))
        if "time" in self.variables:
            times = scaled("time").reshape(-1)
        return Chunk(
            records["coordinates"], boxes, times, None, self.variables["coordinates"].scale
        )
