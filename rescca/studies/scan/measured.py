"""A user's measured effects, by residue."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from rescca.protein import Residue, Structure, describe_chains
from rescca.support import InputError, listing
from rescca.tables import (
    cell_numbers,
    is_missing,
    is_number,
    named_columns,
    named_residue,
    read_layout,
    same_place,
)

# Where more rows than this share have another amino acid, the numbering differs.
MOST_MISMATCHED = 0.1
_FORM = "Give the columns residue and effect, with rows such as `A:12, 0.8` or `G12, 0.8`."
_MUTATION = re.compile(r"(?:p\.)?(.*?[A-Za-z]-?\d+[A-Za-z]??)([A-Z][A-Za-z]{2}|[A-Z*=])")
# The wild type, stops and synonymous codons are no substitutions.
_NO_SUBSTITUTION = re.compile(r"(?i)_?wt|wild.?type|_sy|[*=x]|ter|stop")


def _effects(path: Path, column: str | None) -> tuple[str, list[tuple[int, dict[str, str], float]]]:
    """The column's name, and for each row with a value its line, its residue's cells and that."""
    layout = read_layout(path)
    columns = named_columns(
        layout, {"mutation": r"mut(ant|ation)?s?(aa)?|variant|hgvspro"}, [], _FORM
    )
    rows, names = list(layout.rows()), layout.names
    free = [i for i, name in enumerate(names) if name and i not in columns.values()]
    offered = [i for i in free if any(is_number(row[i]) for _, row in rows)]
    named = [i for i in free if names[i].casefold() == (column or "effect").casefold()]
    if len(found := named or offered * (not column)) != 1:
        cause = f"the table has no single column {column or 'of effects'}"
        remedy = f"Set `column` to one of: {listing([names[i] for i in offered], 12)}."
        raise InputError(path, cause, remedy if offered else _FORM)
    rows = [(line, row) for line, row in rows if not is_missing(row[found[0]])]
    if not rows:
        raise InputError(path, f"the column {names[found[0]]} is empty", _FORM)
    cells = [(line, [row[found[0]]]) for line, row in rows]
    values = cell_numbers(path, cells, [names[found[0]]], layout.separator)[:, 0].tolist()
    return names[found[0]], [
        (line, {key: row[i] for key, i in columns.items()}, value)
        for (line, row), value in zip(rows, values, strict=True)
    ]


def _readings(path: Path, line: int, cells: dict[str, str]) -> list[Residue]:
    """What a row may mean, if anything: S82A is a mutation of Ser 82, or else Ser 82A."""
    own, other = (_MUTATION.fullmatch(cells.get(key, "")) for key in ("residue", "mutation"))
    marks = cells["residue"], cells.get("mutation", ""), *(x[2] for x in (own, other) if x)
    if any(map(_NO_SUBSTITUTION.fullmatch, marks)):
        return []
    found = [named_residue(path, line, cells | {"residue": own[1]}, _FORM)[0]] if own else []
    with suppress(*[InputError] * bool(own)):
        found.append(named_residue(path, line, cells, _FORM)[0])
    if other and not found[0].name:
        return [
            replace(found[0], name=named_residue(path, line, {"residue": other[1]}, _FORM)[0].name)
        ]
    return found


def read_effects(path: Path, column: str | None, model: Structure) -> tuple[pd.Series, list[str]]:
    """By label, the mean of its rows; and warnings. A row without a chain means all that fit."""
    (name, rows), numbered, hits, absent = _effects(path, column), defaultdict(list), [], []
    for i in model.protein:
        numbered[model.residues[i].number].append((model.residues[i], model.parents[i]))
    for line, cells, value in rows:
        readings = _readings(path, line, cells)
        found = [
            (
                line,
                own.label,
                own.chain,
                parent,
                bool(named.chain),
                named.name not in ("", parent),
                value,
            )
            for named in readings
            for own, parent in numbered[named.number]
            if same_place(named, own)
        ]
        hits += found
        absent += [cells["residue"]] * bool(readings and not found)
    table = pd.DataFrame(hits, columns=["line", "label", "chain", "parent", "told", "odd", "value"])
    table = table.sort_values("odd", kind="stable").drop_duplicates(["line", "chain"])
    by_residue = table.groupby(["chain", "label"]).odd.any()
    fits = table.chain.map(by_residue.groupby("chain").mean() <= MOST_MISMATCHED).astype(bool)
    if not fits.any() or table.told[~fits].any():
        cause = "no row names a residue of the model"
        for row in table[table.odd.astype(bool)][:1].itertuples():
            cause = f"{by_residue.sum():,} residues differ, as line {row.line} from {row.label}"
        chains = describe_chains([model.residues[i] for i in model.protein])
        raise InputError(
            path, cause, f"Use the structure's numbers ({chains}), and its own amino acids."
        )
    table = table[fits]
    for line, own in table[table.groupby("line").parent.transform("nunique") > 1].groupby("line"):
        cause = f"line {line} could mean {listing(own.label.tolist())}"
        raise InputError(path, cause, "Add a column `chain`, or scan one chain.")
    lists = {
        "names residues that the model lacks": absent,
        "has other amino acids at": table.label[table.odd],
    }
    warnings = [
        f"{path.name} {why}: {listing(list(dict.fromkeys(own)))}."
        for why, own in lists.items()
        if len(own)
    ]
    return table.groupby("label").value.mean().rename(name), warnings
