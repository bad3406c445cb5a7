"""Amber's text formats: prmtop topologies, restarts and mdcrd trajectories."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import gemmi
import numpy as np

from rescca.formats.base import Atoms, Chunk, Trajectory, read_records
from rescca.formats.file_kinds import open_binary, open_text
from rescca.formats.netcdf import NetCdf
from rescca.formats.periodic import box_vectors
from rescca.support import Array, InputError, check_limit

_FLAGS = ("POINTERS", "ATOM_NAME", "RESIDUE_LABEL", "RESIDUE_POINTER")
_AUTHORS = ("RESIDUE_NUMBER", "RESIDUE_CHAINID", "RESIDUE_ICODE")
_EXTRAS = ("ATOMIC_NUMBER", "BOX_DIMENSIONS", *_AUTHORS)


def read_prmtop(path: Path) -> Atoms:
    """The atoms of a topology, with the author's chains and numbers if it keeps them."""
    sections: dict[str, list[str]] = {}
    flag, width = "", 80
    with open_text(path) as file:
        for line in file:
            if line.startswith("%FLAG"):
                flag = line.split()[1]
                if flag == "ATOM_NAME" and "POINTERS" in sections:
                    check_limit("atoms", int(sections["POINTERS"][0]), path)
            elif match := line.startswith("%FORMAT") and re.search(r"[aAiIeE](\d+)", line[7:]):
                width = int(match[1])
            elif flag in _FLAGS + _EXTRAS and not line.startswith("%"):
                found = _fields(line, width)
                # A blank chain or insertion code is a value too.
                if flag in ("RESIDUE_CHAINID", "RESIDUE_ICODE"):
                    found += [""] * (80 // width - len(found))
                sections.setdefault(flag, []).extend(found)
    if not flag:
        raise InputError(
            path,
            "this is not an Amber topology: it has no %FLAG line",
            "For GROMACS, give the trajectory as the ensemble, and a .gro, .pdb or .tpr file with "
            "its atoms as the topology.",
        )
    if missing := [name for name in _FLAGS if name not in sections]:
        raise ValueError(f"it has no {missing[0]} section")
    names = sections["ATOM_NAME"]
    sizes = np.diff([*map(int, sections["RESIDUE_POINTER"]), len(names) + 1])
    numbers = sections.get("ATOMIC_NUMBER", ["0"] * len(names))
    symbols = {n: gemmi.Element(int(n)).name if int(n) > 0 else "" for n in set(numbers)}
    serial = Atoms.of(
        name=names,
        residue=np.repeat(sections["RESIDUE_LABEL"], sizes),
        number=np.repeat(np.arange(1, len(sizes) + 1).astype(str), sizes),
        element=[symbols[number] for number in numbers],
    )
    serial = replace(serial, amber=True, box_angle=float(sections.get("BOX_DIMENSIONS", [90])[0]))
    if "RESIDUE_NUMBER" not in sections:
        return serial

    def by_atom(flag: str) -> Array:
        """Solvent that was added later has no entry."""
        return np.repeat([*sections.get(flag, []), *[""] * len(sizes)][: len(sizes)], sizes)

    number, chain, code = map(by_atom, _AUTHORS)
    number = np.where(number == "", serial.number, number)
    return replace(serial, number=number, chain=chain, insertion=code)


def _fields(line: str, width: int) -> list[str]:
    return [line[start : start + width].strip() for start in range(0, len(line.rstrip()), width)]


def restart_blocks(path: Path) -> Iterator[Chunk]:
    """The one conformation of an inpcrd or restart file, as text or NetCDF."""
    with open_binary(path) as file:
        binary = file.read(3) == b"CDF"
    if binary:
        restart = NetCdf(path)
        yield from restart.chunks(range(restart.total))
        return
    with open_text(path) as file:
        file.readline()
        count, *time = file.readline().split()
        check_limit("atoms", int(count), path)
        values = np.array([field for line in file for field in _fields(line, 12)], float)
    size = 3 * int(count)
    if len(values) < size:
        raise EOFError
    # Velocities may lie between the coordinates and the box.
    cell = [*values[len(values) // size * size :], 90, 90, 90]
    box = box_vectors(cell[:3], cell[3:6]) if len(cell) >= 6 else None
    yield Chunk(values[:size].reshape(1, -1, 3), box, np.array(time[:1], float) if time else None)


class Mdcrd(Trajectory):
    """Ten numbers a line, and perhaps a box line a frame. Only the topology has the atom count.

    Replica exchange adds a line before each frame. A box of three numbers has the topology's angle.
    """

    def __init__(self, path: Path, topology: Atoms) -> None:
        self.n_atoms, self.angle = len(topology), topology.box_angle
        super().__init__(path)

    def scan(self, file: Any, size: int) -> None:
        self.start = len(file.readline())
        values, heading = 3 * self.n_atoms, file.readline()
        skipped = len(heading) if heading[:1].isalpha() else 0
        file.seek(self.start + skipped)
        lines = [file.readline().rstrip(b"\n") for _ in range(-(-values // 10) + 1)]
        widths = [len(line.rstrip()) // 8 for line in lines]
        if sum(widths[:-1]) != values or set(widths[:-2]) - {10}:
            raise InputError(
                self.path,
                f"the first frame does not hold the topology's {self.n_atoms:,} atoms",
                "Give the topology that the trajectory was written with.",
            )
        count = len(lines[-1].split())
        self.cell = count in (3, 6) and widths[-1] < 10 and not lines[-1][:1].isalpha()
        starts = np.cumsum([skipped, *(len(line) + 1 for line in lines)])
        spans = zip(starts, widths[:-1], strict=False)
        self.digits = np.concatenate([start + np.arange(8 * width) for start, width in spans])
        self.cell_start = starts[-2]
        self.record = np.dtype([("text", "u1", (int(starts[-1 if self.cell else -2]),))])
        self.count_records(size - self.start, self.record.itemsize)
        file.seek(self.start + self.total * self.record.itemsize)
        if not file.read().strip():
            self.damage = None

    def read(self, file: Any, frames: range) -> Chunk:
        text = read_records(file, self.start, self.record, frames)["text"]
        fields = np.ascontiguousarray(text[:, self.digits]).view("S8")
        xyz = np.where(fields == b"********", b"nan", fields).astype(np.float32)
        boxes = None
        if self.cell:
            # As in cpptraj, a topology's 60° is that of a rhombic dodecahedron.
            known: dict[int, list[float]] = {60: [60, 90, 60], 109: [self.angle] * 3}
            angles = known.get(round(self.angle), [90, self.angle, 90])
            cells = np.array(
                [[*row.tobytes().split(), *angles] for row in text[:, self.cell_start :]], float
            )
            boxes = box_vectors(cells[:, :3], cells[:, 3:6])
        return Chunk(xyz.reshape(len(frames), -1, 3), boxes)
