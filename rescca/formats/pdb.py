"""PDB files, read by column.

General readers regroup atoms by residue, which breaks the order that a trajectory relies on, and
cut the four-letter residue names of force fields.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rescca.formats.base import Atoms, Chunk, Columns, title_time
from rescca.formats.file_kinds import open_text
from rescca.formats.models import ATOM_RECORDS, pdb_blocks
from rescca.formats.periodic import box_vectors


def blocks(path: Path) -> Iterator[tuple[list[str], NDArray | None]]:
    """The lines and the box of each model. Raises EOFError at a last model that is cut short."""
    box, experimental, expected = None, False, None
    with open_text(path) as file:
        for lines in pdb_blocks(file, path):
            for line in lines:
                if line.startswith(ATOM_RECORDS):
                    break
                experimental |= line.startswith(("EXPDTA", "SCALE1"))
                if line.startswith("CRYST1"):
                    box = _box(line)
            if expected is None:
                expected = _count(lines)
            elif lines[-1] != "END" and (_count(lines) < expected or _is_cut(lines[-1])):
                raise EOFError
            yield lines, None if experimental else box


def parse(block: tuple[list[str], NDArray | None]) -> Chunk:
    """One model."""
    lines, box = block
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
    return Chunk(columns.xyz(30, 8), box, time, atoms)


def _count(lines: list[str]) -> int:
    return sum(line.startswith(ATOM_RECORDS) for line in lines)


def _is_cut(line: str) -> bool:
    return line.startswith(ATOM_RECORDS) and len(line.rstrip()) < 54


def _box(line: str) -> NDArray | None:
    """A simulation box. A crystal's cell is none: its chains lie where the author put them."""
    if line[55:66].replace(" ", "").strip() not in ("", "P1"):
        return None
    try:
        cell = [
            float(line[a:b]) for a, b in ((6, 15), (15, 24), (24, 33), (33, 40), (40, 47), (47, 54))
        ]
    except ValueError:
        return None
    return box_vectors(cell[:3], cell[3:])
