import gzip
import zipfile

import numpy as np
import pytest
from numpy.lib import format as npy

from benchmarks.shared import ROOT
from rescca import load
from rescca.series.logs import open_table
from rescca.support.limits import LIMITS, LONGEST_LINE
from rescca.support.messages import InputError
from rescca.tables import delimited

COLUMNS = ["A:SER:1:chi1", "A:SER:2:chi1"]
TABLE = ",".join(COLUMNS) + "\n" + "60,70\n" * 9


@pytest.fixture
def lower(monkeypatch):
    return lambda what, limit: monkeypatch.setitem(LIMITS, what, (limit, LIMITS[what][1]))


@pytest.mark.parametrize("read", [load, open_table])
def test_an_endless_line(tmp_path, read):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"1" * 10_000_000) * 1000)
    with pytest.raises(InputError, match="line 1 is longer than the limit"):
        read(tmp_path / "t.csv.gz")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_too_many_rows_are_refused_unparsed_and_a_stride_reads_them(
    tmp_path, lower, monkeypatch, end
):
    path = tmp_path / "t.csv"
    path.write_bytes((TABLE + "\n# a note\n").replace("\n", end).encode())
    lower("frames", 9)
    assert load(path).n_frames == 9
    lower("frames", 8)
    assert load(path, frames={"stride": 2}).n_frames == 5
    monkeypatch.delattr(delimited.Layout, "rows")
    with pytest.raises(InputError, match=r"(?s)9 frames are more than the limit of 8.*stride"):
        load(path)


@pytest.mark.parametrize("read", [load, open_table])
@pytest.mark.parametrize(("what", "enough"), [("lines in a table", 10), ("columns in a table", 2)])
def test_a_table_that_is_too_long_or_too_wide(tmp_path, lower, read, what, enough):
    (tmp_path / "t.csv").write_text(TABLE)
    lower(what, enough)
    read(tmp_path / "t.csv")
    lower(what, enough - 1)
    with pytest.raises(InputError, match=f"{what.split()[0]} .*limit of {enough - 1}"):
        read(tmp_path / "t.csv")


def test_too_many_residues_are_read_once_some_are_selected(tmp_path, lower):
    (tmp_path / "t.csv").write_text(TABLE)
    lower("residues with angles", 1)
    with pytest.raises(InputError, match="`select`"):
        load(tmp_path / "t.csv")
    assert load(tmp_path / "t.csv", select={"residues": [2]}).columns == (COLUMNS[1],)


@pytest.mark.parametrize(
    ("key", "dtype", "shape", "read", "message"),
    [
        ("replicas", "<i8", 2001, load, "2,001 replicas"),
        ("columns", "<U100000000", 2, load, "bytes of names"),
        ("columns", "|S1", 10**7, load, "columns in a table"),
        ("protonated", "<U1000000", 1000, load, "bytes of names"),
        ("energy", "<f8", 10**10, open_table, "lines in a table"),
    ],
)
def test_an_array_is_refused_by_its_header(tmp_path, key, dtype, shape, read, message):
    arrays = {"degrees": np.full((4002, 2), 60.0), "columns": COLUMNS}
    np.savez(tmp_path / "t.npz", **{name: a for name, a in arrays.items() if name != key})
    with zipfile.ZipFile(tmp_path / "t.npz", "a") as file, file.open(f"{key}.npy", "w") as member:
        header = {"descr": dtype, "fortran_order": False, "shape": (shape,)}
        npy.write_array_header_1_0(member, header)
    with pytest.raises(InputError, match=f"{message} are more than the limit"):
        read(tmp_path / "t.npz")


def test_the_manual_states_every_limit():
    manual = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/*.md"))
    limits = [LONGEST_LINE, *(limit for limit, _ in LIMITS.values())]
    rows = [line for line in manual.splitlines() if line.startswith("|")]
    assert [n for n in limits if not any(f" {n:,} " in row for row in rows)] == []
