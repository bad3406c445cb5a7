"""Recognising a table by its content, and reading each program's dialect."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NoReturn

from rescca.series.embedded import hdf5_table, npz_table
from rescca.series.table import Record, Table
from rescca.support import InputError
from rescca.tables import HEAD_LINES, check_length, ragged_error, read_layout, text_lines

_PREAMBLE_LINES = 20_000
_ENDLESS = 2**62
_GROMACS_ENERGY = re.compile(
    r"Potential|Enthalpy|pV|Bond|Angle|U-B|.*(Energy|En\.|Dih\.|Rest\.|corr\.)|(LJ|Coul|Ryck).*"
)
# As GROMACS writes the letter for Grace, for xmgr, and in its own notation.
_MICRO = re.compile(r"\\xm\\f\{\}|\\8m\\4|\\mu")
_NOT_ENERGY = re.compile(r"TS|NSTEP|TIME.*|TEMP.*|G?PRESS.*|VOLUME|Density|SURFTEN|description")


def open_table(path: Path) -> Table:
    """The table in a file of any supported format. Its rows are not read yet."""
    suffix = path.suffix.lower()
    if suffix == ".edr":
        _gromacs_own(path)
    if suffix in (".h5", ".hdf5"):
        return hdf5_table(path)
    if suffix == ".npz":
        return npz_table(path)
    check_length(path)
    for _, line in islice(text_lines(path), HEAD_LINES * 10):
        for signature, reader in _DIALECTS:
            if signature.match(line):
                return reader(path)
    return plain_table(path)


def plain_table(path: Path) -> Table:
    """CSV, TSV or columns between spaces. OpenMM's state data is such a table."""
    layout = read_layout(path)
    if ".xvg" in path.suffixes and not layout.has_header and len(layout.names) > 1:
        layout = replace(layout, names=("time", *layout.names[1:]))  # as `-xvg none` writes it

    def records() -> Iterator[Record]:
        return ((line, layout.names, cells) for line, cells in layout.rows())

    header = layout.header_line if layout.has_header else 0
    return Table(
        path, "table", layout.names, records, separator=layout.separator, header_line=header
    )


def _table(path: Path, kind: str, records: Callable[[], Iterator[Record]], unit: str = "") -> Table:
    """A table with the columns of its first row, whose energies are all in `unit`."""
    for _, names, _ in records():
        units = {name: unit for name in names if unit and not _NOT_ENERGY.fullmatch(name)}
        return Table(path, kind, tuple(names), records, units)
    raise InputError(
        path, f"this {kind} has no rows of energies", "Check that the run finished and wrote them."
    )


def _headed(path: Path, header: str, row: str) -> Iterator[Record]:
    """The lines that start with the pattern `row`, under the last that started with `header`.

    Rows above the first header are read under it: a restart of NAMD may print that late.
    """
    is_header, is_row = re.compile(header).match, re.compile(row).match
    first = next(filter(None, (is_header(line) for _, line in text_lines(path))), None)
    names = first.string[first.end() :].split() if first else []
    for number, line in text_lines(path):
        if match := is_header(line):
            names = line[match.end() :].split()
        elif match := is_row(line):
            cells = line[match.end() :].split()
            if not names:
                cause = f"no line names the columns of the values in line {number}"
                raise InputError(path, cause, "Keep the header that the program wrote.")
            if len(cells) != len(names):
                raise ragged_error(path, number, cells, len(names))
            yield number, names, cells


def _preamble(path: Path) -> str:
    return "\n".join(line[:1000] for _, line in islice(text_lines(path), _PREAMBLE_LINES))


def _last(pattern: str, text: str) -> str:
    """The last capture of `pattern` in `text`, or nothing."""
    return ["", *re.findall(pattern, text, re.MULTILINE)][-1]


def _xvg(path: Path) -> Table:
    text = _MICRO.sub("μ", _preamble(path))
    legends = re.findall(r'^@\s*(?:s\d+\s+legend|legend\s+string\s+\d+)\s+"(.*)"', text, re.M)
    x_label, y_label = (_last(rf'^@\s*{axis}axis\s+label\s+"(.*)"', text) for axis in "xy")

    def records() -> Iterator[Record]:
        names: list[str] = []
        for number, line in text_lines(path):
            cells = line.split()
            if cells[0][0] in "#@&":
                continue
            if not names:
                names = [x_label or "1", *legends]
                names += [str(i + 1) for i in range(len(names), len(cells))]
            if len(cells) != len(names):
                raise ragged_error(path, number, cells, len(names))
            yield number, names, cells

    table = _table(path, "GROMACS XVG file", records)
    # The axis label lists each distinct unit once, without saying which series has which.
    units = re.findall(r"\(([^()]*)\)", y_label)
    series = table.names[1:]
    if len(units) == 1:
        return replace(table, units=dict.fromkeys(series, units[0]))
    energies = [name for name in series if _GROMACS_ENERGY.fullmatch(name) and "kJ/mol" in units]
    return replace(table, units={name: "kJ/mol" if name in energies else "" for name in series})


def _gromacs_own(path: Path) -> NoReturn:
    raise InputError(
        path,
        "GROMACS's own log and .edr files are not read",
        "Export the column with `gmx energy -o energy.xvg`, and name that file.",
    )


def _plumed(path: Path) -> Table:
    records = partial(_headed, path, r"#!\s*FIELDS", r"(?!\s*#)")
    return replace(_table(path, "PLUMED file", records), usual_unit="kJ/mol")


def _namd(path: Path) -> Table:
    table = _table(path, "NAMD log", partial(_headed, path, "ETITLE:", "ENERGY:"), "kcal/mol")
    text = _preamble(path)
    step_fs = _last(r"^Info: TIMESTEP\s+(\d+\.?\d*)", text)
    first, every = (
        _last(rf"^Info: DCD {key}\s+(\d+)", text) for key in ("FIRST STEP", "FREQUENCY")
    )
    return replace(
        table,
        step_ps=float(step_fs) / 1000 if step_fs else None,
        saved_steps=range(int(first), _ENDLESS, int(every)) if first and int(every or 0) else None,
    )


def _amber(path: Path) -> Table:
    def records() -> Iterator[Record]:
        start, block, summary, names = 0, dict[str, str](), False, list[str]()
        for number, line in text_lines(path):
            if re.search("A V E R A G E S|F L U C T U A T I O N S|DV/DL, AVERAGES", line):
                summary = True
            elif re.match(r"\s*NSTEP\s*=", line):
                start, block, summary = (0 if summary else number), {}, False
            if start and line.lstrip().startswith("---"):
                names = names if names == list(block) else list(block)
                yield start, names, list(block.values())
                start = 0
            elif start and not line.startswith("|"):
                block.update(re.findall(r"(\S[^=]*?)\s*=\s*(\S+)", line))
        if start:
            cause = f"the file ends within the energies that start at line {start}"
            raise InputError(path, cause, "Wait for the run to finish, or remove those lines.")

    table = _table(path, "Amber mdout file", records, "kcal/mol")
    every = int(_last(r"\bntwx\s*=\s*(\d+)", _preamble(path)) or 0)
    return replace(table, saved_steps=range(every, _ENDLESS, every) if every else None)


def _rosetta(path: Path) -> Table:
    records = partial(_headed, path, r"SCORE:(?=.*\sdescription\s*$)", "SCORE:")
    return _table(path, "Rosetta score file", records, "REU")


def _json_lines(path: Path) -> Table:
    def records() -> Iterator[Record]:
        names: list[str] = []
        for number, line in text_lines(path):
            try:
                row = dict(json.loads(line))
            except (ValueError, TypeError, RecursionError):
                cause = f"line {number} is not a whole JSON record"
                raise InputError(path, cause, "Repair or remove that line.") from None
            names = names if names == list(row) else list(row)
            yield number, names, [str(value) for value in row.values()]

    table = _table(path, "Rosetta score file", records, "REU")
    return table if "decoy" in table.names else replace(table, kind="JSON file", units={})


_DIALECTS = (
    (re.compile(r"@\s*(title|xaxis|yaxis|TYPE|s\d+\s)"), _xvg),
    (re.compile(r"\s*:-\)\s+GROMACS"), _gromacs_own),
    (re.compile(r"#!\s*FIELDS"), _plumed),
    (re.compile(r"Info: NAMD|ETITLE:"), _namd),
    (re.compile(r"\s+Amber\s+\d+\s+(SANDER|PMEMD)|\s*NSTEP\s*="), _amber),
    (re.compile("SCORE:"), _rosetta),
    (re.compile(r'\{\s*"'), _json_lines),
)
