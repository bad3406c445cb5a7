"""A user's measured effects, by residue."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from rescca.protein import Structure, describe_chains
from rescca.support import InputError, counted, listing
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


def _effects(path: Path, column: str | None) -> tuple[str, list[tuple[int, dict[str, str], float]]]:
    """The column's name, and for each row with a value its line, its residue's cells and that."""
    layout = read_layout(path)
    columns = named_columns(layout, {"mutation": r"muta(nt|tion)s?|variant"}, [], _FORM)
    rows, names = list(layout.rows()), layout.names
    free = [i for i, name in enumerate(names) if name and i not in columns.values()]
    offered = [i for i in free if any(is_number(row[i]) for _, row in rows)]
    named = [i for i in free if names[i].casefold() == (column or "effect").casefold()]
    if len(found := named or offered * (not column)) != 1:
        cause = f"the table has no single column {column or 'of effects'}"
        remedy = f"Set `column` to one of: {listing([names[i] for i in offered], 12)}."
        raise InputError(path, cause, remedy if offered else _FORM)
    rows = [(line, row) for line, row in rows if not is_missing(row[found[0]])]
    cells = [(line, [row[found[0]]]) for line, row in rows]
    values = cell_numbers(path, cells, [names[found[0]]], layout.separator)[:, 0].tolist()
    return names[found[0]], [
        (line, {key: row[i] for key, i in columns.items()}, value)
        for (line, row), value in zip(rows, values, strict=True)
    ]


def read_effects(path: Path, column: str | None, model: Structure) -> tuple[pd.Series, list[str]]:
    """By label, the mean of its rows; and warnings. A row may name a mutation, such as G12V."""
    name, rows = _effects(path, column)
    numbered, values, absent, odd = defaultdict(list), defaultdict(list), [], dict[str, int]()
    for i in model.protein:
        numbered[model.residues[i].number].append(i)
    for line, cells, value in rows:
        named = named_residue(path, line, cells, _FORM)[0]
        readings = [named, replace(named, insertion="")][: 1 + bool(named.name)]
        places = [
            [i for i in numbered[named.number] if same_place(own, model.residues[i])]
            for own in readings
        ]
        here = places[0] or places[-1]
        alike = [i for i in here if named.name in ("", model.parents[i])]
        if len({model.parents[i] for i in alike}) > 1:
            cause = f"line {line} could mean {listing([model.labels[i] for i in alike])}"
            raise InputError(path, cause, "Add a column `chain`, or scan one chain.")
        for i in alike or here[:1]:
            values[model.labels[i]].append(value)
        odd |= {model.labels[i]: line for i in here[:1] if not alike}
        absent += [] if here else [cells["residue"]]
    if not values or len(odd) > MOST_MISMATCHED * len(values):
        cause = "no row names a residue of the model"
        for label, line in list(odd.items())[:1]:
            cause = f"{counted(len(odd), 'residue')} differ, as line {line} does from {label}"
        chains = describe_chains([model.residues[i] for i in model.protein])
        raise InputError(path, cause, f"Use the structure's numbers: {chains}.")
    lists = {"names residues that the model lacks": absent, "has other amino acids at": odd}
    warnings = [
        f"{path.name} {why}: {listing(list(dict.fromkeys(own)))}."
        for why, own in lists.items()
        if own
    ]
    return pd.Series({label: np.mean(own) for label, own in values.items()}, name=name), warnings
