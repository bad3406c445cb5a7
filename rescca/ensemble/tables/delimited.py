"""Tables of text as people save them: any separator, with title lines, comments and blank rows."""

import csv
import re
import reprlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from statistics import mode

import numpy as np
from numpy.typing import NDArray

from rescca.ensemble.formats.file_kinds import open_text, reading
from rescca.errors import InputError
from rescca.wording import counted

Row = tuple[int, list[str]]
"""A line's number, from 1, and its cells."""

HEAD_LINES = 200
_NUMBER = re.compile(r"[-+−]?(\d+([.,]\d+)*[.,]?|\.\d+)([eE][-+]?\d+)?|[-+]?(nan|inf)", re.I)
# What programs and spreadsheets write for a missing number: neither a name nor a comment.
_MISSING = re.compile(r"(?i:n/?a|none|null)|-+|\?|\*+|#(N/A|DIV/0!|VALUE!|REF!|NUM!|NAME\?)")
_COMMENT = re.compile(rf"\s*(?!{_MISSING.pattern})#")
_UNIT = re.compile(r"(?i)[(\[]\D.*[)\]]|[fpnuµ]s|k(J|cal).*mol.*|kT|REU|eV|deg(rees?)?|°|rad|nm|Å")
_SUMMARIES = ("total", "sum", "mean", "average")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+")


def lines(path: Path) -> Iterator[tuple[int, str]]:
    """The numbered lines of a text file, which may be gzipped, without the blank ones."""
    with reading(path, "text"), open_text(path) as file:
        for number, line in enumerate(file, start=1):
            if "\0" in line:
                cause = f"line {number} is not UTF-8 text"
                raise InputError(path, cause, "Export the table as text, such as CSV UTF-8.")
            if not line.isspace():
                yield number, line.rstrip("\n")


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
    return InputError(
        path,
        f"line {line} has {counted(len(cells), 'value')}, where the table has "
        f"{counted(expected, 'column')}: {reprlib.repr(' '.join(cells))}",
        "Repair or remove that line, or start it with # if it is a title or a note. In a "
        "comma-separated file, decimals take a point.",
    )


def read_layout(path: Path) -> Layout:
    """Find the separator and the header from the first lines of a table."""
    body = list(islice((row for row in lines(path) if not _COMMENT.match(row[1])), HEAD_LINES))
    # Of a very wide table, the first cells of each row are enough to tell the separator.
    starts = [(number, line[:2000]) for number, line in body]
    separator = max("\t;|, ", key=lambda mark: len(_numeric_rows(starts, mark)))
    if not (data := _numeric_rows(body, separator)):
        raise InputError(path, "there is no row of numbers", "Give a row per conformation.")
    width = mode(len(cells) for _, cells in data)
    line, names = _header(path, separator, width, body[-1][0]) or (0, [])
    unnamed = width == 2 and (not names or _UNIT.fullmatch(names[-1]))
    if separator == "," and unnamed and all(re.fullmatch(r"-?\d+,\d+", x) for _, x in body[1:]):
        raise InputError(
            path,
            f"{body[-1][1]!r} could be one number with a comma, or two columns without names",
            "Write decimals with a point and no thousands mark, or name both columns.",
        )
    if names:
        return Layout(path, separator, tuple(names), line, True)
    first = next(number for number, cells in data if len(cells) == width)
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
    from pandas import to_numeric

    flat = [cell.replace("−", "-") for _, cells in rows for cell in cells]
    clear = separator == ";" or not all(_THOUSANDS.fullmatch(x) for x in flat if "," in x)
    if clear and not any("." in cell for cell in flat):
        flat = [cell.replace(",", ".") for cell in flat]
    for index in np.flatnonzero(~np.isfinite(to_numeric(flat, errors="coerce")))[:1]:
        (line, cells), column = rows[index // len(names)], index % len(names)
        doubt = _THOUSANDS.fullmatch(flat[index])
        why = "whose comma could mark decimals or thousands" if doubt else "not a plain number"
        found = f"{reprlib.repr(cells[column])}, {why}" if flat[index] else "an empty cell"
        raise InputError(
            path,
            f"line {line}, column {names[column]!r}, has {found}",
            "Give every row a finite number, with a decimal point and no thousands mark or unit.",
        )
    return np.array(flat, dtype=np.float64).reshape(-1, len(names))


def batches(rows: Iterable[Row], size: int) -> Iterator[list[Row]]:
    """`rows` in lists of at most `size`."""
    rows = iter(rows)
    return iter(lambda: list(islice(rows, size)), [])


def _header(path: Path, separator: str, width: int, end: int) -> Row | None:
    """The last line above the numbers that has a name for each column; failing that, a comment.

    A row of units below it adds them to the names, in brackets.
    """
    plain = commented = short = None
    for number, line in islice(lines(path), end):
        comment, above = _COMMENT.match(line), plain or commented
        text = line.lstrip().lstrip("#") if comment else line
        cells = _trimmed(_cells(text, "\t" if (separator, width) == (" ", 1) else separator))
        numeric = [_is_value(cell, below_names=plain is not None) for cell in cells]
        aligned = len(cells) == width or (len(cells) < width and separator != " " and not comment)
        units = any(map(_UNIT.fullmatch, cells)) and not any(map(is_number, cells))
        if above and aligned and units:
            pairs = zip_longest(above[1], (cell.strip("()[]-") for cell in cells))
            plain = number, [f"{name} ({unit})" if unit else name for name, unit in pairs]
        elif comment:
            commented = (number, cells) if len(cells) == width and not any(numeric) else commented
        elif len(cells) >= width and not any(numeric):
            plain = number, cells
        elif len(cells) > 1 and separator != " " and not any(numeric):
            short = number, cells
        elif any(numeric) and (above or (len(cells) >= width and all(numeric))):
            break
    # Rows that are wider than their header are refused as they are read.
    return plain or commented or short


def _is_value(cell: str, below_names: bool) -> bool:
    """Whether a cell stands for a number, even a missing or spoilt one, and so is not a name."""
    spoilt = re.fullmatch(r"[\W\d]*\d\W*", cell) or (below_names and re.search(r"\d\.\d+$", cell))
    return is_number(cell) or bool(spoilt or _MISSING.fullmatch(cell))


def _cells(line: str, separator: str) -> list[str]:
    cells = line.split(None if separator == " " else separator)
    if '"' in line:
        with suppress(csv.Error):
            text = separator.join(cells)
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    return list(map(str.strip, cells))


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells.pop()
    return cells


def is_number(cell: str) -> bool:
    """Whether a cell is written as a number, with either decimal mark."""
    return _NUMBER.fullmatch(cell) is not None


def _numeric_rows(body: list[tuple[int, str]], separator: str) -> list[Row]:
    """The lines that `separator` splits into cells, among them a number."""
    rows = ((n, _cells(line, separator)) for n, line in body if separator in line + " ")
    return [(number, _trimmed(cells)) for number, cells in rows if any(map(is_number, cells))]
