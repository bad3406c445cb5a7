"""Recognising a table by its content, and reading each program's dialect."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NoReturn

from rescca.series.embedded import NAME_A_FILE, hdf5_table, npz_table
from rescca.series.table import Record, Table
from rescca.support import InputError, track
from rescca.tables import count_rows, ragged_error, read_layout, text_lines

_SIGNATURE_LINES, _PREAMBLE_LINES = 2_000, 20_000
_ENDLESS = 2**62
_NO_LINE = "(?!)"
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
    count_rows(path)  # refuses a table that is too long
    for _, line in islice(text_lines(path), _SIGNATURE_LINES):
        for signature, reader in _DIALECTS:
            if signature.match(line):
                return reader(path)
    return _plain(path)


def pose_table(files: Sequence[Path]) -> Table:
    """The whole-pose row of each Rosetta energy table at the end of these PDB files."""

    def poses(path: Path) -> list[Record]:
        if found := list(_rows(path, "pose ", "label ")):
            return found
        raise InputError(path, "this holds no energies (no Rosetta pose table)", NAME_A_FILE)

    def records() -> Iterator[Record]:
        for path in track(files, "Reading pose energies", len(files)):
            yield from poses(path)

    names = tuple(poses(files[0])[0][1])
    where = files[0] if len(files) == 1 else files[0].parent
    return Table(where, "Rosetta pose table", names, records, dict.fromkeys(names, "REU"))


def _plain(path: Path) -> Table:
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


def _rows(
    path: Path, row: str, header: str = _NO_LINE, names: Sequence[str] = ()
) -> Iterator[Record]:
    """The lines that start with the pattern `row`, under `names` or under the last `header` line.

    Rows above the first header are read under it: a restart of NAMD may print that late.
    """
    is_header, is_row = re.compile(header).match, re.compile(row).match
    headers_ahead = filter(None, (is_header(line) for _, line in text_lines(path)))
    for number, line in text_lines(path):
        if match := is_header(line):
            names = _words_after(match)
        elif match := is_row(line):
            names = names or _words_after(next(headers_ahead, None))
            cells = _words_after(match)
            if not names:
                cause = f"no line names the columns of the values in line {number}"
                raise InputError(path, cause, "Keep the header that the program wrote.")
            if len(cells) != len(names):
                raise ragged_error(path, number, cells, len(names))
            yield number, names, cells


def _words_after(match: re.Match[str] | None) -> list[str]:
    return match.string[match.end() :].split() if match else []


def _preamble(path: Path) -> str:
    return "\n".join(line[:1000] for _, line in islice(text_lines(path), _PREAMBLE_LINES))


def _last(pattern: str, text: str) -> str:
    """The last capture of `pattern` in `text`, or nothing."""
    return ["", *re.findall(pattern, text, re.MULTILINE)][-1]


def _xvg(path: Path) -> Table:
    text = _MICRO.sub("μ", _preamble(path))
    legends = re.findall(r'^@\s*(?:s\d+\s+legend|legend\s+string\s+\d+)\s+"(.*)"', text, re.M)
    x_label, y_label = (_last(rf'^@\s*{axis}axis\s+label\s+"(.*)"', text) for axis in "xy")
    row = r"(?!\s*[#@&])"
    width = next((len(line.split()) for _, line in text_lines(path) if re.match(row, line)), 0)
    names = [x_label or "1", *legends]
    names += [str(i + 1) for i in range(len(names), width)]
    table = _table(path, "GROMACS XVG file", partial(_rows, path, row, names=names))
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
    records = partial(_rows, path, r"(?!\s*#)", r"#!\s*FIELDS")
    return replace(_table(path, "PLUMED file", records), usual_unit="kJ/mol")


def _namd(path: Path) -> Table:
    table = _table(path, "NAMD log", partial(_rows, path, "ENERGY:", "ETITLE:"), "kcal/mol")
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
        start, summary = 0, False  # the first line of the open block; whether averages come next
        block, names = dict[str, str](), list[str]()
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
    records = partial(_rows, path, "SCORE:", r"SCORE:(?=.*\sdescription\s*$)")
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
