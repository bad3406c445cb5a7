"""Compiling with Numba, and telling one state of the package's code from another."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any


@cache
def code_version() -> str:
    """A digest of the package's code and data, which neither Snakemake nor Numba watches."""
    files = sorted(Path(__file__).parents[1].rglob("*.*"))
    digest = hashlib.sha256(b"".join(f.read_bytes() for f in files if "__pycache__" not in f.parts))
    return digest.hexdigest()[:16]


def jit(function: Callable[..., Any], **options: Any) -> Any:
    """`numba.njit` without the GIL, and with a cache if any folder for one can be written."""
    from numba import njit

    compiled = njit(function, nogil=True, **options)
    with suppress(RuntimeError):
        compiled.enable_caching()
        # Numba watches only the function's own file, but builds in what it uses from others.
        compiled._cache._cache_file._source_stamp = code_version()
    return compiled
