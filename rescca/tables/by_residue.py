"""The columns and residues of a user's table whose rows are residues."""

import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path

import gemmi

from rescca.protein import Residue, parent_name
from rescca.support import InputError
from rescca.tables.delimited import Layout

# Headers in lower case, without spaces and signs.
_HEADERS = {
    "chain": r"chain(id)?",
    "residue": r"res(idue|id|i)?(n[or]|num(ber)?|id)?|number|assignment|pos(ition)?|site",
    "name": r"res(idue)?(name|type)|resn|aa|aminoacid|(wt|wildtype)(aa|res|residue)?",
}
_RESIDUE = re.compile(
    r"(?:(?![A-Za-z]{3}:-?\d)(?P<chain>[^:]+):)?(?:(?P<name>[A-Za-z]|[A-Za-z]{3,4})[: ]?)?"
    r"(?P<number>-?\d+)(?:\.0+)?(?P<insertion>[A-Za-z])??"
    r"(?:[-:_ ]?(?P<methyl>(?:[CHQM][BGDE]|[CH]?[βγδε]).*))?"
)


def named_columns(
    layout: Layout, others: Mapping[str, str], required: list[str], form: str
) -> dict[str, int]:
    """The position of ``chain``, ``residue``, ``name`` and the `others`, which have patterns.

    The first of the `others` stands in for ``residue``. `form` is the remedy if any is lacking.
    """
    names = [re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", x).lower()) for x in layout.names]
    found = {
        key: [i for i, name in enumerate(names) if re.fullmatch(pattern, name)]
        for key, pattern in (_HEADERS | dict(others)).items()
    }
    if len(found["residue"]) == 2 and not found["name"] and "residue" in names:
        found["name"] = [found["residue"].pop(found["residue"].index(names.index("residue")))]
    found["residue"] = found["residue"] or found.pop(next(iter(others)))
    for key, columns in found.items():
        if len(columns) > 1:
            cause = f"the columns {' and '.join(layout.names[i] for i in columns)} both mean {key}"
            raise InputError(layout.path, cause, "Rename or remove one of them.")
        if not columns and key in ("residue", *required):
            header = f"has {', '.join(layout.names)}" if layout.has_header else "has no header"
            raise InputError(layout.path, f"the table lacks the column {key}: it {header}", form)
    return {key: columns[0] for key, columns in found.items() if columns}


def named_residue(
    path: Path, line: int, cells: Mapping[str, str], form: str
) -> tuple[Residue, str]:
    """A row's residue, whose chain and name may be empty, and any methyl that it names."""
    match = _RESIDUE.fullmatch(cells["residue"])
    if match is None:
        raise InputError(path, f"line {line} has {cells['residue']!r} for a residue", form)
    said = match.groupdict("") | {key: cell for key, cell in cells.items() if cell}
    name = said["name"].upper()
    parent = parent_name(
        gemmi.expand_one_letter(name, gemmi.ResidueKind.AA) or "" if len(name) == 1 else name
    )
    if name and not parent:
        raise InputError(path, f"line {line} has {said['name']!r} for an amino acid", form)
    return Residue(said["chain"], parent, int(said["number"]), said["insertion"]), said["methyl"]


def same_place(named: Residue, residue: Residue) -> bool:
    """Whether a row means a residue. One without a chain means it in every chain."""
    same = (named.number, named.insertion) == (residue.number, residue.insertion)
    return same and named.chain in ("", residue.chain)
