"""Paths, and writing files so that an interrupted run leaves none that looks finished."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from rescca.support.messages import InputError

File = str | PathLike[str]

LONGEST_NAME_BYTES = 200

# Snakemake fills in such parts of a path.
PATH_VARIABLE = re.compile(r"<([a-z][a-z0-9_]*)>")


def file_name(name: str) -> str:
    """A user's name as a file name: what a path or a wildcard cannot hold becomes ``_``."""
    safe = re.sub(r"[/\\{}\x00-\x1f]|^[.\s-]|\s$", "_", PATH_VARIABLE.sub(r"_\1_", name))
    return safe.encode()[:LONGEST_NAME_BYTES].decode(errors="ignore")


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Yield a hidden path with the same suffix; it replaces `path` only if the block succeeds."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".partial-{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: str | Path, text: str) -> None:
    """Write UTF-8 text, through `atomic`."""
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8")


def workflow_folder() -> Path:
    """The Snakemake workflow: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    installed = package / "workflow"
    return installed if installed.is_dir() else package.parent / "workflow"


def by_file_name(names: Iterable[str], source: Path | None) -> dict[str, str]:
    """Each of a config's keys under its `file_name`."""
    found: dict[str, str] = {}
    for name in names:
        for other in found.values():
            if file_name(other).casefold() == file_name(name).casefold():
                cause = f"{other!r} and {name!r} would be written to the same file"
                raise InputError(source, cause, "Rename one of them.")
        found[file_name(name)] = name
    return found


def write_json(content: Any, path: str | Path) -> None:
    """Write strict, indented JSON, with paths as text."""
    write_text(path, json.dumps(content, indent=2, default=str, allow_nan=False) + "\n")


def read_json(path: str | Path) -> Any:
    """Read what `write_json` wrote."""
    return json.loads(Path(path).read_bytes())


def as_path(value: Any, argument: str, remedy: str = "Give the name of a file.") -> Path:
    """A user's path, or an `InputError` that names the argument."""
    if not isinstance(value, str | PathLike):
        raise InputError(None, f"in `{argument}`, a {type(value).__name__} is not a path", remedy)
    return Path(value).expanduser()
