"""The container of the workflow's intermediate files: arrays and JSON in a versioned ``.npz``."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rescca.errors import InputError
from rescca.files import atomic

FORMAT_VERSION = 1


def write_archive(path: str | Path, facts: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    """Write JSON-ready `facts` and named `arrays`."""
    header = json.dumps({"format_version": FORMAT_VERSION, "facts": facts})
    with atomic(path) as draft, draft.open("wb") as file:
        np.savez(file, allow_pickle=False, header=header, **arrays)


def read_archive(path: str | Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """The facts and arrays that `write_archive` was given."""
    with np.load(path) as archive:
        arrays = dict(archive)
    header = json.loads(arrays.pop("header").item())
    if header["format_version"] > FORMAT_VERSION:
        raise InputError(
            path,
            f"format {header['format_version']} is from a newer rescca",
            "Upgrade rescca, or write to another folder with --out.",
        )
    return header["facts"], arrays
