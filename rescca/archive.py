"""The container of the workflow's intermediate files: arrays and JSON in a versioned ``.npz``."""

import json
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from rescca.errors import InputError
from rescca.files import atomic

FORMAT_VERSION = 1


@contextmanager
def writing(path: str | Path, facts: Mapping[str, Any]) -> Iterator[Callable[[str, Any], None]]:
    """Yield a function that adds a named array. The `facts` are written last, as they are then."""

    def add(name: str, array: Any) -> None:
        with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
            np.save(member, array, allow_pickle=False)

    with atomic(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        yield add
        add("header", json.dumps({"format_version": FORMAT_VERSION, "facts": facts}))


@contextmanager
def reading(path: str | Path) -> Iterator[tuple[dict[str, Any], Mapping[str, Any]]]:
    """Yield the facts, and the arrays, each of which is read when it is asked for."""
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            # Release 0.1.0 stored an ensemble's facts and version together, as plain JSON.
            plain = "header.json" in archive
            text: Any = archive["header.json"] if plain else archive["header"].item()
            header = json.loads(text)
            if header["format_version"] > FORMAT_VERSION:
                cause = f"format {header['format_version']} is from a newer rescca"
                raise InputError(path, cause, "Upgrade rescca, or use another folder with --out.")
            yield header if plain else header["facts"], archive
    except InputError:
        raise
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        cause = f"this stored file cannot be read ({error})"
        raise InputError(path, cause, "Delete it, and run again to make it anew.") from error


def write_archive(path: str | Path, facts: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    """Write JSON-ready `facts` and named `arrays`."""
    with writing(path, facts) as add:
        for name, array in arrays.items():
            add(name, array)


def read_archive(path: str | Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """The facts and arrays that `write_archive` was given."""
    with reading(path) as (facts, arrays):
        return facts, {name: arrays[name] for name in arrays if name != "header"}
