"""Where one conformation ends and the next begins, in a file of structures."""

import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from rescca.formats.file_kinds import kind_of, open_text, reading
from rescca.support import LIMITS, check_limit

ATOM_RECORDS = ("ATOM", "HETATM")

# The line that stands between two blocks of a PDB file that were joined into one model.
JOINED = "TER joined"

# In Å. The CA atoms of two molecules never come this close.
CLASH = 2.5


def overlap(first: Any, second: Any) -> bool:
    """Whether two (atoms, 3) sets of CA atoms lie in one place, as no two molecules can."""
    from scipy.spatial import KDTree

    clashes = len(first) * len(second) and (KDTree(first).query(second)[0] < CLASH).sum()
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


def pdb_blocks(lines: Iterable[str], path: Path) -> Iterator[list[str]]:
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
        yield from [model] * bool(model)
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


def has_several_models(path: Path) -> bool:
    """Whether a structure file holds more than one conformation, without parsing its atoms."""
    kind = kind_of(path)
    with reading(path, kind), open_text(path) as file:
        if kind == "PDB":
            blocks = pdb_blocks(file, path)
            return next(blocks, None) is not None and next(blocks, None) is not None
        if kind == "GRO":
            file.readline()
            atoms = int(file.readline())
            return any(number > atoms and line.strip() for number, line in enumerate(file))
        return kind == "mmCIF" and _several_cif_models(file)


def _several_cif_models(lines: Iterable[str]) -> bool:
    tags: list[str] = []
    models = set()
    for line in lines:
        words = line.split()
        if line.startswith("_atom_site."):
            tags.append(words[0].lower())
        elif tags and line.startswith(("_", "loop_")):
            break
        elif len(words) == len(tags) and "_atom_site.pdbx_pdb_model_num" in tags:
            models.add(words[tags.index("_atom_site.pdbx_pdb_model_num")])
            if len(models) > 1:
                return True
    return False
