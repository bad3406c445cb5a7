"""Data in the compact form that the page's ``unpack.js`` reads."""

import json
import zlib
from base64 import b64encode
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

_MISSING = -(2**15)


def _packed(kind: str, content: bytes) -> dict[str, Any]:
    return {"packed": kind, "data": b64encode(zlib.compress(content)).decode()}


def _planes(values: np.ndarray) -> bytes:
    """All first bytes, then all second bytes, and so on, which compresses far better."""
    return np.ascontiguousarray(values).view(np.uint8).reshape(-1, values.itemsize).T.tobytes()


def pack_json(content: Any) -> dict[str, Any]:
    """Anything that JSON can hold."""
    return _packed("json", json.dumps(content, separators=(",", ":"), allow_nan=False).encode())


def pack_floats(values: ArrayLike) -> dict[str, Any]:
    """Numbers in single precision."""
    return _packed("float32", _planes(np.asarray(values, dtype="<f4")))


def pack_fixed(values: ArrayLike, decimals: int = 0) -> dict[str, Any]:
    """Numbers, or NaN, rounded to `decimals`. They may reach ±32,767 units of the last one."""
    units = np.clip(np.round(np.asarray(values, float) * 10**decimals), _MISSING + 1, -_MISSING - 1)
    stored = np.nan_to_num(units, nan=_MISSING).astype("<i2")
    return _packed("int16", _planes(stored)) | {"scale": 10**decimals}


def pack_repeated(values: ArrayLike) -> dict[str, Any]:
    """Numbers in double precision, of which many are equal, as q-values are."""
    levels, index = np.unique(np.asarray(values, dtype="<f8"), return_inverse=True)
    packed = _packed("int32", _planes(index.astype("<i4")))
    return packed | {"levels": _packed("float64", _planes(levels))}


def pack_table(table: pd.DataFrame) -> dict[str, Any]:
    """A small table as a list for each column, with null for a missing value."""
    return pack_json(table.astype(object).where(table.notna(), None).to_dict("list"))
