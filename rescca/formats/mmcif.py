"""mmCIF files, with the author's chains and numbers."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from gemmi import cif

from rescca.formats.base import Atoms, Chunk
from rescca.formats.file_kinds import open_text
from rescca.formats.periodic import box_vectors
from rescca.support import Array, InputError, check_limit

_TAGS = {
    "name": ("auth_atom_id", "label_atom_id"),
    "residue": ("auth_comp_id", "label_comp_id"),
    "number": ("auth_seq_id", "label_seq_id"),
    "chain": ("auth_asym_id", "label_asym_id"),
    "insertion": ("pdbx_PDB_ins_code",),
    "altloc": ("label_alt_id",),
    "element": ("type_symbol",),
}
_LIGANDS = ("_pdbx_entity_nonpoly.comp_id", "_pdbx_branch_scheme.mon_id")


def blocks(path: Path) -> Iterator[Chunk]:
    """Each model, of each data block that has atoms. Raises EOFError at one that is cut short."""
    lines: list[str] = []
    with open_text(path) as file:
        try:
            lines.extend(file)
            document = cif.read_string("".join(lines))
        except (EOFError, ValueError, RuntimeError) as error:
            whole = not lines or lines[-1].endswith("\n") or isinstance(error, InputError)
            if whole and not isinstance(error, EOFError):
                raise
            yield from list(_models(cif.read_string("".join(lines[:-1])), path))[:-1]
            raise EOFError from None
    del lines
    yield from _models(document, path)


def _models(document: Any, path: Path) -> Iterator[Chunk]:
    for block in document:
        if not (count := len(block.find_values("_atom_site.Cartn_x"))):
            continue
        axes = [np.array(list(block.find_values(f"_atom_site.Cartn_{axis}"))) for axis in "xyz"]
        xyz = np.stack(
            [np.where(np.isin(a, ("?", ".")), "nan", a).astype(np.float32) for a in axes], 1
        )
        atoms = Atoms.of(
            **{field: _column(block, tags, count) for field, tags in _TAGS.items()},
            hetero=_column(block, ("group_PDB",), count) == "HETATM",
        )
        _, first, model = np.unique(
            _column(block, ("pdbx_PDB_model_num",), count), return_index=True, return_inverse=True
        )
        order, box = np.argsort(first[model], kind="stable"), _box(block)
        declared = tuple(cif.as_string(a) for tag in _LIGANDS for a in block.find_values(tag))
        for rows in np.split(order, np.flatnonzero(np.diff(model[order])) + 1):
            check_limit("atoms", len(rows), path)
            yield Chunk(xyz[None, rows], box, None, replace(atoms.take(rows), declared=declared))


def _column(block: Any, tags: tuple[str, ...], count: int) -> Array:
    """The first of these columns that has a value, row by row."""
    column = np.full(count, "")
    for tag in tags:
        if (column == "").any() and len(values := block.find_values(f"_atom_site.{tag}")):
            column = np.where(column == "", [cif.as_string(value) for value in values], column)
    return column


def _box(block: Any) -> Array | None:
    """A simulation box. An experimental entry has none."""
    group = cif.as_string(block.find_value("_symmetry.space_group_name_H-M") or "?")
    tags = ("length_a", "length_b", "length_c", "angle_alpha", "angle_beta", "angle_gamma")
    cell = [cif.as_number(block.find_value(f"_cell.{tag}") or "?") for tag in tags]
    if len(block.find_values("_exptl.method")) or group.replace(" ", "") not in ("", "P1"):
        return None
    return box_vectors(cell[:3], cell[3:])


def lists_several_models(lines: Iterable[str]) -> bool:
    """Whether the first table of atoms has two model numbers. This is far quicker than a parse."""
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
