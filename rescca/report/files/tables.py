"""Tables as CSV files that scripts and spreadsheets read alike."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from rescca.support import atomic

# A spreadsheet runs a cell that starts with one of these.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_DECIMALS = 10


def as_text(value: object) -> object:
    """The value, with an apostrophe before text that a spreadsheet would take for a formula."""
    if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value


def _prepared(column: pd.Series) -> pd.Series:
    if pd.api.types.is_float_dtype(column):
        values = column.astype(np.float64)
        # Small values, such as p-values, keep all their digits.
        return values.round(_DECIMALS).where(values.abs() >= 1e-3, values)
    return column if pd.api.types.is_numeric_dtype(column) else column.map(as_text)


def write_csv(table: pd.DataFrame, path: str | Path, index: bool = False) -> None:
    """Write a table in UTF-8, with numbers to 10⁻¹⁰ and missing values as empty cells."""
    safe = pd.DataFrame({i: _prepared(column) for i, (_, column) in enumerate(table.items())})
    safe.columns = table.columns.map(as_text)
    if index:
        safe.index = table.index.map(as_text)
    with atomic(path) as draft:
        safe.to_csv(draft, index=index, lineterminator="\n")


def unguarded(text: str) -> str:
    """The inverse of `as_text`."""
    return text[1:] if as_text(text[1:]) == text else text


def read_csv(path: str | Path, text: Sequence[str]) -> pd.DataFrame:
    """Read what `write_csv` wrote. The `text` columns stay text, even if they say 1 or NA."""
    table = pd.read_csv(path, dtype=dict.fromkeys(text, str), keep_default_na=False, na_values="")
    for name in table.columns.intersection(text):
        guarded = [value for value in table[name].dropna().unique() if value[0] == "'"]
        table[name] = table[name].replace({value: unguarded(value) for value in guarded})
    return table
