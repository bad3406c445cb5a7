"""A user's table of measured methyl order parameters, and the methyls that its rows name."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from rescca.protein import Residue, describe_chains
from rescca.support import InputError
from rescca.tables import cell_numbers, named_columns, named_residue, read_layout, same_place

METHYLS = {
    "ALA": ("CB",),
    "ILE": ("CG2", "CD1"),
    "LEU": ("CD1", "CD2"),
    "MET": ("CE",),
    "THR": ("CG2",),
    "VAL": ("CG1", "CG2"),
}
# Noise takes a fitted S² a little outside 0 to 1.
LOWEST, HIGHEST = -0.2, 1.5

# Headers in lower case, without spaces and signs.
_HEADERS = {
    "methyl": r"methyl(group)?|atom(to|name)?|group",
    "s2": r"([so]2|orderparameters?)(axis)?(exp|measured)?|[so]axis2|measured",
}
_METHYL = re.compile(r"[CHQM]{0,2}([BGDE])([12]?)[123*#%+]?(?:-[CHQM].*)?")
_GREEK = str.maketrans("βγδε", "BGDE")
_FORM = "Give the columns residue, methyl and s2, with rows such as `A:LEU:8, CD1, 0.27`."


class Entry(NamedTuple):
    """A row of the table. `residue` has an empty chain or name where the row gives none."""

    line: int
    residue: Residue
    methyl: str
    s2: float


class Measured(NamedTuple):
    """The rows of the table in `path`."""

    path: Path
    entries: tuple[Entry, ...]


def read_measured(path: str | Path) -> Measured:
    """Read a table with the columns residue, methyl and s2, and perhaps chain and resname.

    A residue is written as ``A:LEU:8``, ``A:8``, ``Leu8``, ``L8`` or ``8``, and a methyl as
    ``CD1``, ``HD1`` or ``δ1``. One cell may hold both, as in ``L8CD1``.
    """
    path = Path(path)
    layout = read_layout(path)
    columns, rows = named_columns(layout, _HEADERS, ["s2"], _FORM), list(layout.rows())
    at = columns["s2"]
    cells = [(line, [row[at]]) for line, row in rows]
    values, entries = cell_numbers(path, cells, [layout.names[at]], layout.separator)[:, 0], []
    for (line, row), s2 in zip(rows, values.tolist(), strict=True):
        if not LOWEST <= s2 <= HIGHEST:
            cause = f"line {line} has an order parameter of {s2:g}"
            raise InputError(path, cause, "Give S² from 0 to 1, and remove rows without a value.")
        entries.append(_entry(path, line, {key: row[i] for key, i in columns.items()}, s2))
    if not entries:
        raise InputError(path, "the table has no rows", _FORM)
    return Measured(path, tuple(entries))


def assign(measured: Measured, parents: Mapping[str, str]) -> dict[tuple[str, str], float]:
    """S² by (label, methyl), given the amino acid of each label in the ensemble.

    A row without a chain holds for every chain with that residue, and a methyl without its number
    for both of a valine or leucine. A residue that the ensemble lacks keeps the table's name.
    """
    path, residues = measured.path, [Residue.parse(label) for label in parents if parents[label]]
    values: dict[tuple[str, str], float] = {}
    lines: dict[tuple[str, str], int] = {}
    for line, named, methyl, s2 in measured.entries:
        here = [r for r in residues if same_place(named, r)]
        keys = [
            (r.label, name)
            for r in here
            if named.name in ("", parents[r.label])
            for name in _methyls(parents[r.label], methyl)
        ]
        if here and not keys:
            own = " and ".join(METHYLS.get(parents[here[0].label], ()))
            raise InputError(
                path,
                f"line {line} names {_text(named)} {methyl or 'without a methyl'}, but the "
                f"ensemble has {here[0].label} there, with {own or 'no methyl group'}",
                "Number the residues as the ensemble does, and name one of their methyl carbons.",
            )
        for key in keys or [(_text(named), methyl)]:
            if lines.setdefault(key, line) != line:
                cause = f"lines {lines[key]} and {line} both give {' '.join(key)}"
                raise InputError(path, cause, "Keep one row for each methyl group.")
            values[key] = s2
    if not any(label in parents for label, _ in values):
        cause = f"no row names a residue of the ensemble, which has {describe_chains(residues)}"
        raise InputError(path, cause, "Use the ensemble's chains and numbers.")
    return values


def _entry(path: Path, line: int, cells: Mapping[str, str], s2: float) -> Entry:
    residue, written = named_residue(path, line, cells, _FORM)
    methyl = _METHYL.fullmatch(written.translate(_GREEK).upper())
    if written and methyl is None:
        raise InputError(path, f"line {line} has {written!r} for a methyl group", _FORM)
    return Entry(line, residue, f"C{methyl[1]}{methyl[2]}" if methyl else "", s2)


def _methyls(parent: str, written: str) -> list[str]:
    """The methyls that a name stands for. No name will do only where there is a single one."""
    own = METHYLS.get(parent, ())
    if not written:
        return list(own) if len(own) == 1 else []
    return [name for name in own if name.startswith(written) or name == written[:2]]


def _text(named: Residue) -> str:
    return ":".join(filter(None, named.label.split(":")))
