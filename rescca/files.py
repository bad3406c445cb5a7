"""Writing files so that an interrupted run leaves none that looks finished."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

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
    package = Path(__file__).resolve().parent
    installed = package / "workflow"
    return installed if installed.is_dir() else package.parent / "workflow"
