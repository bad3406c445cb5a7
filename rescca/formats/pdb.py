"""PDB files, read by column.

General readers regroup atoms by residue, which breaks the order that a trajectory relies on, and
cut the four-letter residue names of force fields.
"""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from rescca.formats.base import Atoms, Chunk, Columns, title_time
from rescca.formats.file_kinds import open_text
from rescca.formats.periodic import box_vectors
from rescca.support import LIMITS, Array, check_limit

ATOM_RECORDS = ("ATOM", "HETATM")

# The line that stands between two blocks of a PDB file that were joined into one model.
JOINED = "TER joined"

# In Å. The CA atoms of two molecules never come this close.
CLASH = 2.5


def blocks(path: Path) -> Iterator[tuple[list[str], Array | None, tuple[str, ...]]]:
    """Each model's lines, box and declared ligands. Raises EOFError at one that is cut short."""
    box, experimental, expected, declared = None, False, None, dict[str, None]()
    with open_text(path) as file:
        for lines in model_lines(file, path):
            for line in lines:
                if line.startswith(ATOM_RECORDS):
                    break
                experimental |= line.startswith(("EXPDTA", "SCALE1"))
                if line.startswith("CRYST1"):
                    box = _box(line)
                elif line.startswith(("HET ", "HETNAM")):
                    declared[(line[7:10] if line[3] == " " else line[11:14]).strip()] = None
            if expected is None:
                expected = _count(lines)
            elif lines[-1] != "END" and (_count(lines) < expected or _is_cut(lines[-1])):
                raise EOFError
            yield lines, None if experimental else box, tuple(declared)


def parse(block: tuple[list[str], Array | None, tuple[str, ...]]) -> Chunk:
    """One model."""
    lines, box, declared = block
    records, parts, part, time = [], [], 0, None
    for line in lines:
        if line.startswith(ATOM_RECORDS):
            records.append(line)
            parts.append(part)
        elif line.startswith("TER"):
            part += 1
        elif line.startswith("TITLE"):
            time = title_time(line)
    columns = Columns(records, 80)
    number, insertion = columns.text(22, 26), columns.text(26, 27)
    # CHARMM lets a fifth digit run into the column of the insertion code.
    long = np.strings.isdigit(insertion)
    atoms = Atoms.of(
        name=columns.text(12, 16),
        altloc=columns.text(16, 17),
        residue=columns.text(17, 21),
        chain=columns.text(21, 22),
        number=np.where(long, columns.text(22, 27), number),
        insertion=np.where(long, "", insertion),
        segment=columns.text(72, 76),
        element=columns.text(76, 78),
        hetero=columns.text(0, 1) == "H",
        part=parts,
    )
    return Chunk(columns.xyz(30, 8), box, time, replace(atoms, declared=declared))


def _count(lines: list[str]) -> int:
    return sum(line.startswith(ATOM_RECORDS) for line in lines)


def _is_cut(line: str) -> bool:
    return line.startswith(ATOM_RECORDS) and len(line.rstrip()) < 54


def _box(line: str) -> Array | None:
    """A simulation box. A crystal's cell is none: its chains lie where the author put them."""
    if line[55:66].replace(" ", "").strip() not in ("", "P1"):
        return None
    try:
        cell = [float(line[a:b]) for a, b in pairwise((6, 15, 24, 33, 40, 47, 54))]
    except ValueError:
        return None
    return box_vectors(cell[:3], cell[3:])


def overlap(first: Any, second: Any) -> bool:
    """Whether two (atoms, 3) sets of CA atoms lie in one place, as no two molecules can."""
    from scipy.spatial import KDTree

    if not len(first) or not len(second):
        return False
    clashes = (KDTree(first).query(second)[0] < CLASH).sum()
    return clashes >= max(2, 0.02 * min(len(first), len(second)))


def _alpha_carbons(lines: list[str]) -> list[list[float]]:
    own = [x for x in lines if x.startswith("ATOM") and x[12:16].strip() == "CA" and len(x) >= 54]
    return [[float(x[i : i + 8]) for i in (30, 38, 46)] for x in own]


def _continues(model: list[str], block: list[str], assembly: bool) -> bool:
    """Whether a block holds more molecules of the model: other chains after an END, or the copies
    of a biological assembly."""

    def places(lines: list[str]) -> Iterator[str]:
        return (x[20:27] + x[72:76].strip() for x in lines if x.startswith(ATOM_RECORDS))

    if not assembly:
        if next(places(block)) in places(model) or not set(places(block)).isdisjoint(places(model)):
            return False
        if any(line.startswith(("MODEL", "ENDMDL")) for line in block):
            return False
    return not overlap(_alpha_carbons(model), _alpha_carbons(block))


def model_lines(lines: Iterable[str], path: Path) -> Iterator[list[str]]:
    """The lines of each model. A model that is whole ends with the line ``END``."""
    model, assembly = list[str](), ".pdb1" in path.name.lower()
    try:
        for block in _separated(lines, path):
            if model and _continues(model, block, assembly):
                model[-1:] = [JOINED, *block]
                check_limit("atoms", len(model), path)
                continue
            if model:
                yield model
            model = block
    except (EOFError, zlib.error):
        if model:
            yield model
        raise
    if model:
        yield model


def _separated(lines: Iterable[str], path: Path) -> Iterator[list[str]]:
    """The lines up to each ENDMDL or END, or to the next MODEL."""
    block: list[str] = []
    atoms, most = 0, LIMITS["atoms"][0]
    for line in lines:
        if line.startswith(ATOM_RECORDS):
            atoms += 1
            if atoms > most:
                check_limit("atoms", atoms, path)
        elif atoms and line[:6].rstrip() in ("END", "ENDMDL", "MODEL"):
            yield [*block, "END"]
            block, atoms = [], 0
        block.append(line)
    if atoms:
        yield block
