"""Tables of text as people save them: any separator, with title lines, comments and blank rows."""

import csv
import re
import reprlib
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import mode

import numpy as np
from numpy.typing import NDArray

from rescca.ensemble.formats.file_kinds import open_text
from rescca.errors import InputError

Row = tuple[int, list[str]]
"""A line's number, from 1, and its cells."""

HEAD_LINES = 200
_SEPARATORS = "\t;|, "
_NUMBER = re.compile(r"[-+−]?(\d+([.,]\d+)*[.,]?|\.\d+)([eE][-+]?\d+)?|[-+]?(nan|inf)", re.I)
# What programs and spreadsheets write for a missing number: neither a name nor a comment.
_MISSING = re.compile(r"(?i:n/?a|none|null)|-+|\?|\*+|#(N/A|DIV/0!|VALUE!|REF!|NUM!|NAME\?)")
_COMMENT = re.compile(rf"\s*(?!{_MISSING.pattern})#")
_SUMMARIES = ("total", "sum", "mean", "average")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+")


def lines(path: Path) -> Iterator[tuple[int, str]]:
    """The numbered lines of a text file, which may be gzipped, without the blank ones."""
    try:
        with open_text(path) as file:
            for number, line in enumerate(file, start=1):
                if "\0" in line:
                    raise InputError(
                        path,
                        f"line {number} is not UTF-8 text",
                        "Export the table as text, such as CSV UTF-8.",
                    )
                if not line.isspace():
                    yield number, line.rstrip("\n")
    except (OSError, EOFError, zlib.error) as error:
        cause = f"the file cannot be read ({getattr(error, 'strerror', None) or error})"
        raise InputError(path, cause, "Check the path, and that the file is whole.") from error


@dataclass(frozen=True)
class Layout:
    """How a table is written. Without a header, the columns are named 1, 2, ... ."""

    path: Path
    separator: str
    names: tuple[str, ...]
    header_line: int
    has_header: bool

    def rows(self) -> Iterator[Row]:
        """The rows below the header, each with one cell per name."""
        names, width = list(self.names), len(self.names)
        for number, line in lines(self.path):
            if number <= self.header_line or _COMMENT.match(line):
                continue
            cells = _cells(line, self.separator)
            if not any(cells) or (self.has_header and cells[:width] == names):
                continue
            if len(cells) < width or any(cells[width:]):
                raise ragged(self.path, number, cells, width)
            if cells[0].lower().rstrip(":") in _SUMMARIES:
                cause = f"line {number} is a summary ({cells[0]}), not a conformation"
                raise InputError(self.path, cause, "Remove that line.")
            yield number, cells[:width]


def ragged(path: Path, line: int, cells: Sequence[str], expected: int) -> InputError:
    """The error for a row of another width than its table."""
    found = f"{len(cells)} value{'s' * (len(cells) != 1)}"
    return InputError(
        path,
        f"line {line} has {found}, where the table has {expected} columns: "
        f"{reprlib.repr(' '.join(cells))}",
        "Repair or remove that line, or start it with # if it is a title or a note. In a "
        "comma-separated file, decimals take a point.",
    )


def read_layout(path: Path) -> Layout:
    """Find the separator and the header from the first lines of a table."""
    head: list[tuple[int, str]] = []
    remaining = HEAD_LINES
    for number, line in lines(path):
        head.append((number, line))
        remaining -= not _COMMENT.match(line)
        if not remaining:
            break
    body = [line for _, line in head if not _COMMENT.match(line)]
    # Of a very wide table, the first cells of each row are enough to tell the separator.
    starts = [line[:2000] for line in body]
    separator = max(_SEPARATORS, key=lambda mark: len(_numeric_rows(starts, mark)))
    data = _numeric_rows(body, separator)
    if not data:
        raise InputError(
            path, "there is no row of numbers", "Give a table with one row per conformation."
        )
    width = mode(len(_trimmed(cells)) for cells in data)

    header = _header(head, separator, width)
    if header is not None:
        return Layout(path, separator, tuple(header[1]), header[0], True)
    first = next(number for number, line in head if _fills(line, separator, width))
    if (separator, width) == (",", 2) and all(re.fullmatch(r"-?\d+,\d+", x) for x in body[1:]):
        raise InputError(
            path,
            f"{body[-1]!r} could be one number with a comma, or two columns without names",
            "Write decimals with a point and no thousands mark, or name both columns.",
        )
    return Layout(path, separator, tuple(str(i + 1) for i in range(width)), first - 1, False)


def numbers(
    path: Path, rows: Sequence[Row], names: Sequence[str], separator: str = " "
) -> NDArray[np.float64]:
    """The cells of `rows`, shape (rows, names). Raises InputError for any but a finite number.

    A comma is a decimal mark where no cell has a point, unless it could mark thousands: it cannot
    in a file with semicolons between its columns.
    """
    with suppress(ValueError):
        values = np.array([cells for _, cells in rows], dtype=np.float64).reshape(-1, len(names))
        if np.isfinite(values).all():
            return values
    flat = [cell.replace("−", "-") for _, cells in rows for cell in cells]
    commas = (cell for cell in flat if "," in cell)
    if not any("." in cell for cell in flat) and (
        separator == ";" or not all(map(_THOUSANDS.fullmatch, commas))
    ):
        flat = [cell.replace(",", ".") for cell in flat]
    values = np.array([_float(cell) for cell in flat]).reshape(-1, len(names))
    for row, column in np.argwhere(~np.isfinite(values))[:1]:
        line, cell = rows[row][0], rows[row][1][column]
        found = f"{reprlib.repr(cell)}, which is not a plain number" if cell else "an empty cell"
        raise InputError(
            path,
            f"line {line}, column {names[column]!r}, has {found}",
            "Give every row a finite number, with a decimal point and no thousands mark or unit.",
        )
    return values


def batches(rows: Iterable[Row], size: int) -> Iterator[list[Row]]:
    """`rows` in lists of at most `size`."""
    rows = iter(rows)
    while batch := list(islice(rows, size)):
        yield batch


def _header(head: list[tuple[int, str]], separator: str, width: int) -> Row | None:
    """The last line above the numbers that has a name for each column; failing that, a comment."""
    plain = commented = short = None
    for number, line in head:
        comment = _COMMENT.match(line)
        text = line.lstrip().lstrip("#") if comment else line
        cells = _trimmed(_cells(text, "\t" if (separator, width) == (" ", 1) else separator))
        numeric = [_is_value(cell, below_names=plain is not None) for cell in cells]
        if comment:
            commented = (number, cells) if len(cells) == width and not any(numeric) else commented
        elif len(cells) >= width and not any(numeric):
            plain = number, cells
        elif len(cells) > 1 and separator != " " and not any(numeric):
            short = number, cells
        elif any(numeric) and (plain or commented or (len(cells) >= width and all(numeric))):
            break
    # Rows that are wider than their header are refused as they are read.
    return plain or commented or short


def _is_value(cell: str, below_names: bool) -> bool:
    """Whether a cell stands for a number, even a missing or spoilt one, and so is not a name."""
    spoilt = re.fullmatch(r"[\W\d]*\d\W*", cell) or (below_names and re.search(r"\d\.\d+$", cell))
    return is_number(cell) or bool(spoilt or _MISSING.fullmatch(cell))


def _cells(line: str, separator: str) -> list[str]:
    if '"' not in line:
        cells = line.split(None if separator == " " else separator)
    else:
        line = " ".join(line.split()) if separator == " " else line
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            cells = [line]
    return list(map(str.strip, cells))


def _trimmed(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return cells[:end]


def is_number(cell: str) -> bool:
    """Whether a cell is written as a number, with either decimal mark."""
    return _NUMBER.fullmatch(cell) is not None


def _numeric_rows(body: list[str], separator: str) -> list[list[str]]:
    """The lines that `separator` splits into cells, among them a number."""
    rows = (_cells(line, separator) for line in body if separator == " " or separator in line)
    return [cells for cells in rows if any(map(is_number, cells))]


def _fills(line: str, separator: str, width: int) -> bool:
    """Whether `line` is a row of data in a table of this width."""
    cells = _trimmed(_cells(line, separator))
    return not _COMMENT.match(line) and len(cells) == width and any(map(is_number, cells))


def _float(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.nan
