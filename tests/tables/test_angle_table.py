import gzip
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rescca import load
from rescca.ensemble.dihedrals import Dihedrals
from rescca.support.messages import InputError
from rescca.tables import angle_table
from rescca.tables.angle_table import table_chunks, write_table

COLUMNS = ("A:LYS:16:phi", "A:LYS:16:chi1", "H:SER:82A:chi1")
CLEAN = ",".join(COLUMNS) + "\n-60.5,170.25,61\n-70.5,-65.125,300\n"
VALUES = [[-60.5, 170.25, 61], [-70.5, -65.125, 300]]


def read_table(path):
    return load(path, angles="all")


def angles(frames, width=3):
    return np.random.default_rng(0).uniform(-180, 180, (frames, width))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "  "),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("-", "−"),
        "Ras, run 2\nExported,2024,\n\n" + CLEAN,
        "# " + CLEAN,
        CLEAN.upper(),
        CLEAN.replace("16:phi", "016:phi"),
        CLEAN.replace("\n", "\ndegrees,degrees,degrees\n", 1),
        CLEAN.replace("\n", "\ndeg,deg,deg\n", 1),
        "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    table = read_table(tmp_path / "t.csv")
    assert (table.columns, table.degrees.tolist(), table.warnings) == (COLUMNS, VALUES, ())


@pytest.mark.parametrize(
    ("separator", "quote", "names"),
    [(" ", '"', "12"), (" ", '"', "73"), (",", '"', "ab"), ("\t", "", "12"), (" ", "", "12")],
)
@pytest.mark.parametrize("width", [1, 3])
def test_r_s_row_names_have_no_heading(tmp_path, separator, quote, names, width):
    lines = [[quote + name + quote for name in COLUMNS[:width]]]
    lines += [
        [quote + n + quote, *map(str, row[:width])] for n, row in zip(names, VALUES, strict=True)
    ]
    (tmp_path / "t.csv").write_text("\n".join(map(separator.join, lines)))
    table = read_table(tmp_path / "t.csv")
    assert table.columns == COLUMNS[:width]
    assert table.degrees.tolist() == [row[:width] for row in VALUES]


def test_the_angles_that_a_refusal_proposes_are_read(tmp_path):
    (tmp_path / "t.csv").write_text("A:SER:1:psi\n60\n-60\n")
    with pytest.raises(InputError, match="Set `angles: all`"):
        load(tmp_path / "t.csv")
    assert read_table(tmp_path / "t.csv").degrees.tolist() == [[60], [-60]]


def test_positions_beside_the_angles_are_left_out_with_a_warning(tmp_path):
    columns = tuple(f"A:SER:1:{name}" for name in ("chi1", "x", "y", "z"))
    write_table(Dihedrals(angles(4, 4), columns), tmp_path / "t.npz")
    table = read_table(tmp_path / "t.npz")
    assert table.columns == columns[:1] and "A:SER:1:x" in table.warnings[0]


def test_gzip(tmp_path):
    (tmp_path / "t.CSV.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert read_table(tmp_path / "t.CSV.gz").degrees.tolist() == VALUES


def test_columns_are_regrouped_and_others_are_reported(tmp_path):
    frame = pd.DataFrame(angles(5), columns=["B:LEU:9:chi2", "A:SER:1:chi1", "B:LEU:9:psi"])
    frame.assign(time=range(5)).to_csv(tmp_path / "t.csv")
    table = read_table(tmp_path / "t.csv")
    assert table.columns == ("B:LEU:9:psi", "B:LEU:9:chi2", "A:SER:1:chi1")
    np.testing.assert_array_equal(table.degrees, frame[list(table.columns)].astype("f4"))
    assert "time" in table.warnings[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("170.25", ""), "line 2, column 'A:LYS:16:chi1', has an empty cell"),
        (CLEAN.replace("300", "NaN"), "line 3.*'NaN'"),
        (CLEAN.replace("-60.5,170.25,61", "NA,NA,NA"), "line 2.*'NA'"),
        (CLEAN.replace("-70.5", "#N/A"), "line 3.*'#N/A'"),
        ("frame,A:SER:1:chi1\n0,60\n1,70\nMean,65\n", "line 4 is a summary"),
        (CLEAN + "1,2\n", "line 4 has 2 values"),
        (CLEAN.replace(".", ","), "line 2 has 5 values"),
        (CLEAN.replace("phi", "chi1"), "2 columns are named A:LYS:16:chi1"),
        (CLEAN.replace("16:phi", "016:chi1"), "2 columns are named A:LYS:16:chi1"),
        ("frame,A:SER:1:chi1\n0,60\n1,70\nMedian,65\nSD,7\n", "line 4 is a summary.*Median"),
        ("frame,A:SER:1:chi1\n0,60\n1,70\nMittelwert,65\n", "line 4 is a summary"),
        ("frame,A:SER:1:chi1\n0,60\n1,70\n,65\n", "line 4 is a summary"),
        ("A:SER:1:chi1,model\n60,a\n70,b\n7,Std. dev.\n", "line 4 is a summary"),
        ("A:SER:1:chi1 A:SER:2:chi1\n4 60 70\n9 65 75\n", "line 2 has 3 values.*2 columns"),
        ("A:SER:1:chi1,A:SER:2:chi1\nGrad,Grad\n60,70\n", "first is 'Grad', in line 2"),
        (CLEAN.replace("phi", "chi5"), "a column is named 'A:LYS:16:chi5'"),
        (CLEAN.replace("A:LYS:16:phi", "LYS16_phi"), "'LYS16_phi'"),
        (CLEAN.partition("\n")[2], "no column is named as an angle"),
        (CLEAN.partition("\n")[0], "no row of numbers"),
        (",".join(COLUMNS) + "\n-1.05,3.1,1\n", "radians"),
        (CLEAN.encode("utf-16").decode("latin-1"), "UTF-8"),
    ],
)
def test_faults_of_text_are_named(tmp_path, text, message):
    (tmp_path / "t.csv").write_bytes(text.encode("latin-1"))
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "t.csv")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["i2", "f2", ">f4", "f8"])
def test_npz_of_any_type_and_order(tmp_path, monkeypatch, save, order, dtype):
    monkeypatch.setattr(angle_table, "BLOCK_VALUES", 20)
    degrees = angles(50).astype(dtype, order=order)
    save(tmp_path / "t.npz", degrees=degrees, columns=np.array(COLUMNS, "S"))
    table = read_table(tmp_path / "t.npz")
    assert table.columns == COLUMNS
    np.testing.assert_array_equal(table.degrees, degrees.astype("f4"))


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"degrees": angles(4).T}, r"shape \(3, 4\).*3 names"),
        ({"degrees": angles(0)}, "no rows"),
        ({"degrees": np.full((4, 3), "a")}, "not real numbers"),
        ({"degrees": angles(2) * [[1], [np.nan]]}, "A:LYS:16:phi is nan in frame 1"),
        ({"columns": np.array(COLUMNS, object)}, "Python objects"),
        ({"replicas": [2, 3]}, r"\[2, 3\], but there are 4 rows"),
    ],
)
def test_faults_of_npz_are_named(tmp_path, arrays, message):
    np.savez(tmp_path / "t.npz", **{"degrees": angles(4), "columns": COLUMNS} | arrays)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "t.npz")


def test_an_npz_that_is_cut_short_or_holds_other_arrays(tmp_path):
    path = tmp_path / "t.npz"
    np.savez(path, chi=angles(4))
    with pytest.raises(InputError, match="no array `degrees`; it holds chi"):
        read_table(path)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match="not a whole"):
        read_table(path)


@pytest.mark.parametrize("order", "CF")
def test_streaming_holds_only_a_few_blocks(tmp_path, monkeypatch, order):
    monkeypatch.setattr(angle_table, "BLOCK_VALUES", 10_000)
    degrees = np.asarray(angles(500_000), order=order)
    np.savez(tmp_path / "t.npz", degrees=degrees, columns=COLUMNS)
    tracemalloc.start()
    total = sum(block.sum(dtype=float) for block in table_chunks(tmp_path / "t.npz")[2])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total == pytest.approx(degrees.astype("f4").sum(dtype=float))
    assert peak < degrees.nbytes / 10


def test_written_tables_are_read_by_numpy_and_pandas(tmp_path):
    source = Dihedrals(angles(9).astype("f4"), COLUMNS, (4, 5), protonated=frozenset({"H:SER:82A"}))
    for name in "t.npz", "t.csv":
        write_table(replace(source, energies=np.arange(9.0)), tmp_path / name)
    with np.load(tmp_path / "t.npz") as archive:
        np.testing.assert_array_equal(archive["degrees"], source.degrees)
        assert archive["energy"].tolist() == list(range(9))
    back = read_table(tmp_path / "t.npz")
    assert (back.replicas, back.protonated) == ((4, 5), source.protonated)
    frame = pd.read_csv(tmp_path / "t.csv")
    assert tuple(frame.columns) == COLUMNS
    np.testing.assert_allclose(frame, source.degrees, atol=1e-5)


def test_a_name_never_becomes_a_formula(tmp_path):
    write_table(Dihedrals(angles(2, 1), ("=1+1:SER:1:chi1",)), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text().startswith("'=")
    assert read_table(tmp_path / "t.csv").columns == ("=1+1:SER:1:chi1",)


def test_an_unknown_suffix_writes_nothing(tmp_path):
    with pytest.raises(InputError, match="End it in"):
        write_table(Dihedrals(angles(2), COLUMNS), tmp_path / "t.xlsx")
    assert not list(tmp_path.iterdir())


def test_a_repeated_table_and_a_needless_topology_draw_warnings(tmp_path, data):
    table = tmp_path / "a.csv"
    table.write_text(CLEAN)
    warnings = " ".join(load([table, table], data / "trp-cage-md/trp-cage.pdb").warnings)
    assert "more than once" in warnings
    assert "trp-cage.pdb is not used" in warnings
