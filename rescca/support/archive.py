"""The files in ``work/``: any record as arrays and JSON in one ``.npz``, with no pickle."""

import json
import zipfile
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from rescca.support.arrays import Array
from rescca.support.files import atomic
from rescca.support.messages import InputError

_SEQUENCES = {kind.__name__: kind for kind in (list, tuple, frozenset)}
_DAMAGED = (OSError, ValueError, LookupError, EOFError, zipfile.BadZipFile)
# A record has since changed its module, its name or its fields.
_OUT_OF_DATE = (ImportError, AttributeError, TypeError)


def _encoded(value: Any, arrays: list[Array]) -> Any:
    """`value` as JSON, in which a list starts with the name of a type. Its arrays join `arrays`."""
    parts: list[Any]
    match value:
        case np.ndarray():
            arrays.append(value)
            return ["array", len(arrays) - 1]
        case np.generic():
            return value.item()
        case Path():
            return ["path", str(value)]
        case None | str() | int() | float():
            return value
        case range():
            kind, parts = "range", [value.start, value.stop, value.step]
        case dict():
            kind, parts = "dict", list(value.items())
        case list() | tuple() | frozenset() if type(value).__name__ in _SEQUENCES:
            kind, parts = type(value).__name__, list(value)
        case _ if hasattr(value, "dtypes"):
            kind, parts = "table", [_coded(value.index), *(_coded(value[c]) for c in value)]
        case _:
            names = getattr(value, "_fields", None) or [own.name for own in fields(value)]
            kind = f"{type(value).__module__}:{type(value).__name__}"
            parts = [(name, getattr(value, name)) for name in names]
    return [kind, *(_encoded(part, arrays) for part in parts)]


def _coded(column: Any) -> tuple[Any, str, Array, list[str] | None]:
    """A table's column as its name, its type, numbers, and any words that those stand for."""
    if column.dtype.kind in "biuf":
        return column.name, str(column.dtype), column.to_numpy(float, na_value=np.nan), None
    codes, words = column.factorize(use_na_sentinel=False)
    return column.name, str(column.dtype), codes, words.to_numpy(object, na_value=np.nan).tolist()


def _table(*columns: Any) -> Any:
    import pandas as pd

    index, *rest = (
        pd.Series(values if words is None else np.array(words, object)[values], name=name).astype(t)
        for name, t, values, words in columns
    )
    return pd.concat(rest, axis=1).set_axis(pd.Index(index)) if rest else pd.DataFrame()


_MADE: dict[str, Any] = {"path": Path, "range": range, "table": _table}


def _decoded(content: Any, arrays: Mapping[str, Array]) -> Any:
    if not isinstance(content, list):
        return content
    kind, parts = content[0], [_decoded(part, arrays) for part in content[1:]]
    if kind == "array":
        return arrays[f"arr_{parts[0]}"]
    if kind in _MADE:
        return _MADE[kind](*parts)
    if kind in _SEQUENCES or kind == "dict":
        return _SEQUENCES.get(kind, dict)(parts)
    module, name = kind.split(":")
    record: Any = module.startswith("rescca.") and getattr(import_module(module), name)
    if not (is_dataclass(record) or hasattr(record, "_fields")) or record.__module__ != module:
        raise ValueError(f"{kind} is no record of rescca")
    return record(**dict(parts))


def store(value: Any, path: str | Path) -> None:
    """Write dataclasses and named tuples that hold arrays, tables and plain values."""
    arrays = list[Array]()
    content = json.dumps(_encoded(value, arrays))
    with atomic(path) as draft, draft.open("wb") as file:
        np.savez(file, *arrays, content=np.array(content.encode()), allow_pickle=False)


def restore(path: str | Path) -> Any:
    """Read what `store` wrote."""
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            return _decoded(json.loads(arrays["content"].item()), arrays)
    except (*_DAMAGED, *_OUT_OF_DATE) as error:
        cause = f"this stored file cannot be read ({error})"
        raise InputError(path, cause, "Delete it, and run again to make it anew.") from error
