"""Tables of text as people save them: any separator, with title lines, comments and blank rows."""

import csv
import re
import reprlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from statistics import mode
from typing import TypeVar

import numpy as np

from rescca.formats import is_gzip, open_binary, open_text, reading
from rescca.support import LIMITS, LONGEST_LINE, Array, InputError, check_limit, counted, track

T = TypeVar("T")
Row = tuple[int, list[str]]
"""A line's number, from 1, and its cells."""

_HEAD_LINES = 200
_HEAD_CHARACTERS = 4_000_000
_GZIP_RATIO = 1032  # the most that DEFLATE can compress
_NUMBER = re.compile(r"[-+−]?(\d+([.,]\d+)*[.,]?|\.\d+)([eE][-+]?\d+)?|[-+]?(nan|inf)", re.I)
# What programs and spreadsheets write for a missing number: neither a name nor a comment.
_MISSING = re.compile(r"(?i:n/?a|none|null)|-+|\?|\*+|#(N/A|DIV/0!|VALUE!|REF!|NUM!|NAME\?)")
_COMMENT = re.compile(rf"\s*(?!{_MISSING.pattern})#")
_UNIT = re.compile(
    r"(?i)[(\[]\D.*[)\]]|[fpnuµ]s(ec)?|\w+seconds?|k(J|cal)|k(ilo)?(J|cal).*mol.*|kB?T|REU|eV"
    r"|hartrees?|a\.u\.|kelvin|deg(rees?)?|°|rad(ians?)?|nm|Å|angstroms?|units?:?"
)
_SUMMARIES = ("total", "sum", "mean", "average")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+")


def text_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The numbered lines of a text file, which may be gzipped, without the blank ones."""
    with reading(path, "text"), open_text(path) as file:
        for number, line in enumerate(file, start=1):
            if "\0" in line:
                cause = f"line {number} is not UTF-8 text"
                raise InputError(path, cause, "Export the table as text, such as CSV UTF-8.")
            if not line.isspace():
                yield number, line.rstrip("\n")


def count_rows(path: Path) -> int:
    """Quickly, the lines that are neither empty nor comments; 0 if too few for any limit.

    Refuses a file that is past the limit of lines, without reading it to its end.
    """
    most, remedy = LIMITS["lines in a table"]
    total = rows = 0
    with reading(path, "text"), open_binary(path) as file:
        if path.stat().st_size * (_GZIP_RATIO if is_gzip(path) else 1) < min(
            LIMITS["frames"][0], most
        ):
            return 0
        last = b""
        chunks = iter(partial(file.read, LONGEST_LINE // 2), b"")
        for chunk in track(chunks, f"Measuring {path.name}"):
            end = b"\n" if b"\n" in chunk else b"\r"
            if end not in chunk:
                break  # the last line, or a long one, whose length is checked as it is read
            codes, last = np.frombuffer((last or end) + chunk, np.uint8), chunk[-1:]
            starts = codes[1:].compress(codes[:-1] == ord(end))
            total += len(starts)
            rows += len(starts) - sum(int(np.count_nonzero(starts == code)) for code in b"\n\r#")
            if total > most:
                raise InputError(path, f"there are more lines than the limit of {most:,}", remedy)
    return rows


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
        for number, line in text_lines(self.path):
            if number <= self.header_line or _COMMENT.match(line):
                continue
            cells = _cells(line, self.separator)
            if not any(cells) or (self.has_header and cells[:width] == names):
                continue
            if len(cells) < width or any(cells[width:]):
                raise ragged_error(self.path, number, cells, width)
            if cells[0].lower().rstrip(":") in _SUMMARIES:
                raise summary_error(self.path, number, cells[0])
            yield number, cells[:width]


def ragged_error(path: Path, line: int, cells: Sequence[str], expected: int) -> InputError:
    """The error for a row of another width than its table."""
    return InputError(
        path,
        f"line {line} has {counted(len(cells), 'value')}, where the table has "
        f"{counted(expected, 'column')}: {reprlib.repr(' '.join(cells))}",
        "Repair or remove that line, or start it with # if it is a title or a note. In a "
        "comma-separated file, decimals take a point.",
    )


def summary_error(path: Path, line: int, cell: str) -> InputError:
    """The error for a row whose label, `cell`, shows that it is no conformation."""
    cause = f"line {line} is a summary or a note ({reprlib.repr(cell)}), not a conformation"
    return InputError(path, cause, "Remove that line. If it is one, label it like the others.")


def read_layout(path: Path) -> Layout:
    """Find the separator and the header from the first lines of a table."""
    body = _head(path)
    # Of a very wide table, the first cells of each row are enough to tell the separator.
    starts = [(number, line[:2000]) for number, line in body]
    separator = max("\t;|, ", key=lambda mark: len(_numeric_rows(starts, mark)))
    widths = (len(line.split(None if separator == " " else separator)) for _, line in body)
    check_limit("columns in a table", max(widths, default=0), path)
    if not (data := _numeric_rows(body, separator)):
        raise InputError(path, "there is no row of numbers", "Put the values below the header.")
    width = mode(len(cells) for _, cells in data)
    line, names = _header(path, separator, width, body[-1][0]) or (0, [])
    if 0 < len(names) == width - 1 and _has_row_names(data, body[-1][1], separator):
        names = ["", *names]
    elif len(names) < width and (len(names) == 1 or separator == " "):
        names = names if any(name.count(":") > 1 for name in names) else []  # or it is a title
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


def cell_numbers(path: Path, rows: Sequence[Row], names: Sequence[str], separator: str) -> Array:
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


def batches(rows: Iterable[T], size: int) -> Iterator[list[T]]:
    """`rows` in lists of at most `size`."""
    rows = iter(rows)
    return iter(lambda: list(islice(rows, size)), [])


def _head(path: Path) -> list[tuple[int, str]]:
    """The first lines that are not comments; fewer where they are long."""
    body, room = [], _HEAD_CHARACTERS
    for row in islice((row for row in text_lines(path) if not _COMMENT.match(row[1])), _HEAD_LINES):
        body.append(row)
        if (room := room - len(row[1])) < 0 and len(body) > 3:
            break
    return body


def _header(path: Path, separator: str, width: int, end: int) -> Row | None:
    """The last line above the numbers that has a name for each column; failing that, a comment.

    A row of units below it adds them to the names, in brackets.
    """
    plain: Row | None = None
    commented: Row | None = None
    short: Row | None = None
    for number, line in islice(text_lines(path), end):
        comment, above = _COMMENT.match(line), plain or commented
        text = line.lstrip().lstrip("#") if comment else line
        cells = _trimmed(_cells(text, "\t" if (separator, width) == (" ", 1) else separator))
        numeric = [is_value(cell, below_names=plain is not None) for cell in cells]
        aligned = len(cells) == width or (len(cells) < width and separator != " " and not comment)
        units = any(map(_UNIT.fullmatch, cells)) and not any(map(is_number, cells))
        if above and aligned and units:
            pairs = zip_longest(above[1], (cell.strip("()[]-") for cell in cells))
            plain = number, [f"{name} ({unit})" if unit else name for name, unit in pairs]
        elif comment:
            commented = (number, cells) if len(cells) == width and not any(numeric) else commented
        elif len(cells) >= width and not any(numeric):
            plain = number, cells
        elif cells and not any(numeric):
            short = number, cells
        elif any(numeric) and (above or (len(cells) >= width and all(numeric))):
            break
    # Rows that are wider than their header are refused as they are read.
    return plain or commented or short


def _has_row_names(data: list[Row], last_line: str, separator: str) -> bool:
    """Whether rows start as R's write.table starts them, with names that have no heading."""
    starts = [cells[0] for _, cells in data]
    counted_up = separator != "," and starts == [str(i + 1) for i in range(len(data))]
    quoted = last_line.startswith('"') and not last_line.rstrip().endswith('"')
    return counted_up or quoted


def is_value(cell: str, below_names: bool = False) -> bool:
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


def is_missing(cell: str) -> bool:
    """Whether a cell is empty, or says that there is no value."""
    return cell.lower() in ("", "nan") or _MISSING.fullmatch(cell) is not None


def _numeric_rows(body: list[tuple[int, str]], separator: str) -> list[Row]:
    """The lines that `separator` splits into cells, among them a number."""
    rows = ((n, _cells(line, separator)) for n, line in body if separator in line + " ")
    return [(number, _trimmed(cells)) for number, cells in rows if any(map(is_number, cells))]
