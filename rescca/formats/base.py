"""What every reader returns."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from typing import Any, Self

import numpy as np

from rescca.formats.file_kinds import kind_of, open_binary, reading
from rescca.support import Array

CHUNK_ATOMS = 200_000
NANOMETRE = 10.0


@dataclass(frozen=True, eq=False)
class Atoms:
    """What a file says of each atom, in file order. All arrays have shape (atoms,).

    The fields are text, empty where the format has none, but for two: `hetero` marks HETATM
    records, and `part` grows wherever the file ends a molecule.

    `amber` says that Amber's numbers from 1 may compete with `number`. An Amber topology adds the
    `box_angle`, in degrees.
    """

    name: Array
    residue: Array
    number: Array
    insertion: Array
    chain: Array
    segment: Array
    altloc: Array
    element: Array
    hetero: Array
    part: Array
    amber: bool = False
    box_angle: float = 90.0
    declared: tuple[str, ...] = ()  # the ligands that the file's header names

    @classmethod
    def of(cls, **columns: Any) -> Self:
        """Atoms from the fields that a format has."""
        count = len(columns["name"])
        blank: dict[str, Any] = {
            field.name: np.full(count, "") for field in fields(cls) if field.type is Array
        }
        blank |= {"hetero": np.zeros(count, bool), "part": np.zeros(count, int)}
        blank |= {key: np.asarray(value) for key, value in columns.items()}
        return cls(**blank)

    def __len__(self) -> int:
        return len(self.name)

    def take(self, index: Any) -> Self:
        """A subset of the atoms."""
        return self.of(
            **{f.name: getattr(self, f.name)[index] for f in fields(self) if f.type is Array}
        )

    def numbered(self) -> Self:
        """Without chains, and with the residues numbered from 1, as Amber's programs count them."""
        places = np.stack([self.chain, self.number, self.insertion, self.residue])
        number = np.cumsum(np.append(True, (places[:, 1:] != places[:, :-1]).any(axis=0)))
        blank = np.full(len(self), "")
        return replace(self, number=number.astype(str), chain=blank, insertion=blank)

    @cached_property
    def digest(self) -> bytes:
        """Equal for models that list the same atoms in the same order."""
        digest = blake2b()
        for column in (self.name, self.residue, self.number, self.insertion, self.chain):
            digest.update(column.tobytes())
        digest.update(self.segment.tobytes() + self.altloc.tobytes())
        return digest.digest()


@dataclass(frozen=True, eq=False)
class Chunk:
    """Successive conformations of one list of atoms.

    Attributes
    ----------
    xyz
        Shape (frames, atoms, 3), in units of `scale` Å.
    boxes
        Shape (frames, 3, 3), in Å, with the box vectors as rows.
    times
        Shape (frames,), in ps.
    atoms
        None where the format needs a topology.
    """

    xyz: Array
    boxes: Array | None = None
    times: Array | None = None
    atoms: Atoms | None = None
    scale: float = 1.0

    def frame(self, index: int) -> tuple[Array, Array | None]:
        """The coordinates and box of one conformation, in Å."""
        return self.xyz[index] * self.scale, None if self.boxes is None else self.boxes[index]

    def some(self, rows: Array) -> Self:
        """The coordinates and boxes of some conformations."""
        boxes = None if self.boxes is None else self.boxes[rows]
        return replace(self, xyz=self.xyz[rows], boxes=boxes, times=None)

    def picked(self, index: Array) -> Array:
        """Shape (frames, atoms, 3), in Å: some of the atoms, with NaN for an index of −1."""
        xyz = self.xyz[:, index].astype(np.float32) * np.float32(self.scale)
        xyz[:, index < 0] = np.nan
        return xyz


class Reader(ABC):
    """The conformations of one replica.

    Attributes
    ----------
    total
        The number of complete frames before any damage.
    damage
        What is wrong with the file after those frames, if anything.
    n_atoms
        The number in every frame; 0 where each model has its own atoms, and is a chunk by itself.
    """

    total = 0
    n_atoms = 0
    damage: str | None = None
    warnings: tuple[str, ...] = ()

    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def chunk_frames(self) -> int:
        """The number of frames in a chunk."""
        return max(1, CHUNK_ATOMS // self.n_atoms) if self.n_atoms else 1

    @abstractmethod
    def chunks(self, frames: range) -> Iterator[Chunk]:
        """These frames in order, a bounded number at a time."""

    def locate(self, frame: int) -> tuple[Path, str]:
        """The file that holds a frame, and what to call the frame in a message."""
        return self.path, f"frame {frame}"


class Trajectory(Reader):
    """A file whose frames all hold `n_atoms` atoms, and can be sought."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with reading(path, kind_of(path)), open_binary(path) as file:
            size = file.seek(0, 2)
            file.seek(0)
            if size == 0:
                raise ValueError("it is empty")
            self.scan(file, size)

    @abstractmethod
    def scan(self, file: Any, size: int) -> None:
        """Set `n_atoms`, `total` and `damage`, and whatever `read` needs."""

    @abstractmethod
    def read(self, file: Any, frames: range) -> Chunk:
        """A few frames from the file that `open` gave."""

    def open(self) -> Any:
        """A context manager for the handle that `read` takes."""
        return open_binary(self.path)

    def chunks(self, frames: range) -> Iterator[Chunk]:
        if not frames:
            return
        size = self.chunk_frames
        with reading(self.path, kind_of(self.path)), self.open() as file:
            for start in range(0, len(frames), size):
                batch = frames[start : start + size]
                try:
                    chunks: Iterable[Chunk] = [self.read(file, batch)]
                except (ValueError, RuntimeError):
                    # One at a time, so that the error arises at the frame that is damaged.
                    chunks = (self.read(file, range(frame, frame + 1)) for frame in batch)
                yield from chunks

    def count_records(self, size: int, record: int) -> None:
        """Set `total` and `damage` where `size` bytes hold frames of `record` bytes each."""
        self.total, rest = divmod(max(size, 0), record)
        self.damage = CUT_SHORT if rest else None

    def check_stated(self, stated: int) -> None:
        """Warn of a header whose frame count is not that of the file."""
        if stated != self.total and not self.damage:
            self.warnings = (
                f"{self.path.name}: the header says {stated:,} frames, but the file holds "
                f"{self.total:,}; the header is ignored.",
            )


CUT_SHORT = "the file ends in mid-frame"


def adjacent(frames: range) -> list[range]:
    """The frames in runs that each take one read."""
    return [frames] if frames.step == 1 else [range(frame, frame + 1) for frame in frames]


def read_records(file: Any, start: int, record: np.dtype, frames: range) -> Array:
    """Shape (frames,): records of one size, of which the first lies at byte `start`."""
    pieces = []
    for run in adjacent(frames):
        file.seek(start + run[0] * record.itemsize)
        pieces.append(file.read(len(run) * record.itemsize))
    return np.frombuffer(b"".join(pieces), record, len(frames))


class Columns:
    """Lines of text whose fields lie in fixed columns."""

    def __init__(self, lines: Sequence[str], width: int) -> None:
        self.lines = lines
        self._characters = np.array(lines, f"U{width}").view("U1").reshape(len(lines), width)

    def text(self, start: int, stop: int) -> Array:
        """Shape (lines,): one field, stripped."""
        field = np.ascontiguousarray(self._characters[:, start:stop]).view(f"U{stop - start}")
        return np.strings.strip(field[:, 0])

    def xyz(self, start: int, width: int) -> Array:
        """Shape (1, lines, 3): three adjacent numbers."""
        field = np.ascontiguousarray(self._characters[:, start : start + 3 * width])
        rows = field.view(f"U{width}").tolist()
        for line, row in zip(self.lines, rows, strict=True):
            if len(row[2].rstrip("\n")) < width:
                raise ValueError(f"this line is cut short: {line.strip()!r}")
        return np.array([rows], np.float32)


def title_time(title: str) -> Array | None:
    """Shape (1,): the time that GROMACS writes into a title as ``t= 10.0``."""
    match = re.search(r"\bt=\s*(-?\d+\.?\d*(?:[eE][-+]?\d+)?)", title)
    return np.array([float(match[1])]) if match else None
