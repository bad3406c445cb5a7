import gzip
import json
import struct
from dataclasses import replace

import mdtraj
import numpy as np
import pytest

from rescca import load
from rescca.ensemble.dihedrals import Dihedrals
from rescca.formats.sources import input_files
from rescca.series.columns import read_column
from rescca.settings.definitions import Column
from rescca.support.messages import InputError
from rescca.tables.angle_table import write_table
from tests.series.frames import ensemble, log, models, trajectory

XVG = """\
# gmx energy
@    xaxis  label "Time (ns)"
@    yaxis  label "(kJ/mol), (K)"
@ s0 legend "Temperature"
@ s1 legend "Potential"
0.000 300 -1.5
0.001 301 -2.5
0.002 302 -3.5
"""
OPENMM = """\
#"Progress (%)","Step","Time (ps)","Potential Energy (kJ/mole)","Time Remaining"
1.0%,0,0.0,-1.5,--
2.0%,500,0.9999999999,-2.5,0:10
3.0%,1000,2.0000000001,-3.5,0:09
"""
PLUMED = """\
#! FIELDS time d1 metad.bias metad.rbias
#! SET min_d1 0
 0.0 1 9 -1.5
#! FIELDS time metad.rbias d1 metad.bias
 1.0 -2.5 1 9
 2.0 -3.5 1 9
"""
NAMD = """\
Info: NAMD 2.14
Info: TIMESTEP               2
Info: DCD FREQUENCY          500
Info: DCD FIRST STEP         500
ETITLE: TS TOTAL POTENTIAL
ENERGY: 0 5 -1.5
WRITING COORDINATES TO DCD FILE AT STEP 500
ENERGY: 500 5 -2.5
ENERGY: 1000 5 -3.5
"""
STEP = " NSTEP = {} TIME(PS) = {} TEMP(K) = 300\n Etot = 1  1-4 NB = 2  EPtot = {}\n ------\n"
AMBER = (
    "     Amber 22 PMEMD   2022\n     ntpr = 500, ntwx = 500\n"
    + STEP.format(0, 0, -1.5)
    + STEP.format(500, 1, -2.5)
    + "  A V E R A G E S   O V E R  2 S T E P S\n"
    + STEP.format(500, 1, 77)
    + STEP.format(1000, 2, -3.5)
    + "  R M S  F L U C T U A T I O N S\n"
    + STEP.format(1000, 2, 88)
)


@pytest.mark.parametrize(
    ("text", "role", "unit"),
    [
        (XVG, "energy", "kJ/mol"),
        (OPENMM, "energy", "kJ/mol"),
        (PLUMED, "bias", None),
        (NAMD, "energy", "kcal/mol"),
        (AMBER, "energy", "kcal/mol"),
    ],
)
def test_each_program_s_log_is_matched_by_time(read, text, role, unit):
    for saved in text, "\ufeff" + text.replace("\n", "\r\n\r\n"):
        series = read(saved, trajectory(2, [1, 2]), role=role)
        assert (series.values.tolist(), series.unit) == ([-2.5, -3.5], unit)
        assert series.matched_by.startswith("time")


@pytest.mark.parametrize(
    ("name", "role", "column", "unit", "rows", "first"),
    [
        ("gromacs-energy.xvg", "energy", "Potential", "kJ/mol", 201, 857.561),
        ("openmm-statedata.log.gz", "energy", "Potential Energy", "kJ/mol", 9999, -105.739),
        ("plumed-metad.COLVAR", "bias", "metad.rbias", None, 21, 0),
        ("namd.log", "energy", "POTENTIAL", "kcal/mol", 201, -187957.478),
        ("amber.mdout", "energy", "EPtot", "kcal/mol", 100, -268.165),
        ("rosetta-score.sc", "energy", "total_score", "REU", 3, -141.273),
    ],
)
def test_real_logs(shared, name, role, column, unit, rows, first):
    for wanted in column, None:
        spec = Column((shared / "reference" / "energy-tables" / name,), wanted)
        series = read_column(spec, ensemble(trajectory(rows)), role)
        assert (len(series.values), series.unit) == (rows, unit)
        assert series.values[0] == pytest.approx(first, abs=5e-4)


@pytest.mark.parametrize(
    "text",
    [
        "-1.5\n2.25\n",
        "Potential energy\n-1.5\n2.25\n",
        "Run 2 of Ras\n\nenergy\n-1.5\n\n2.25",
        '"energy"\n"-1,5"\n"2,25"\n',
        "# made by numpy\n# frame energy\n0 -1.5\n1 2.25\n",
        "sep=;\nframe;energy\n0;-1,5\n1;2,25\n;\n",
        "frame\tenergy\n0\t-1,5\n1\t2,25\n",
        "Energies,,\n,T,energy\n0,300,-1.5\n,T,energy\n1,300,2.25\n",
        "frame,energy\n-,kJ/mol\n0,-1.5\n1,2.25\n",
        "# frame energy\n# [1] [eV]\n0 -1.5\n1 2.25\n",
        "frame,energy,note\n0,-1.5,\n1,2.25,odd\n",
    ],
)
def test_plain_tables_as_people_save_them(read, text):
    assert read(text, trajectory(2, [10, 20])).values.tolist() == [-1.5, 2.25]


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("energy\n1,234\n2,345\n", None, "one number with a comma"),
        ("n\tenergy\n0\t1,234\n1\t2,345\n", None, "line 2.*'1,234'.*decimals or thousands"),
        ("energy, kJ/mol\n-12,345\n-12,346\n", None, "one number with a comma"),
        ("n;energy\n0;1.234\n1;2,5\n", None, "line 3.*'2,5'"),
        ("n,energy\n0,1\n1,\n", None, "line 3.*empty cell"),
        ("energy\n(1.5)\n1\n2\n", None, "line 2"),
        ("energy\nabout 1.5\n1\n2\n", None, "line 2"),
        ("energy\nNA\n1\n2\n", None, "line 2.*'NA'"),
        ("energy\n1\n2\n3\n", None, "3 rows for the 2 frames of run.xtc"),
        ("a,b\n1,2\n3,4\n", None, "not clear which column.*a, b"),
        ("a,a\n1,2\n3,4\n", "a", "several columns"),
        (XVG, "Potental", "Did you mean `Potential`"),
        (XVG + "0.003 30", None, "line 9 has 2 values"),
        ("Production\n" + XVG, None, "line 1 has 1 value,.*'Production'.*title"),
        (AMBER + " NSTEP = 1500 TIME", None, "ends within"),
        ("Info: NAMD 2.14\nFATAL ERROR\n", None, "no rows"),
        ('{"decoy": "a", "score": 1}\n{"decoy": "b", "sc', None, "line 2"),
        ("", None, "no row"),
        ("Info: NAMD 2.14\nENERGY: 0 5 -1.5\n", None, "no line names the columns"),
        ("   :-) GROMACS - gmx mdrun, 2024 (-:\nLicense 2.1\n", None, "gmx energy"),
        ("time,energy\nn/a,1\n2,3\n", None, "line 2, column 'time'"),
    ],
)
def test_faults_are_named(read, text, column, message):
    with pytest.raises(InputError, match="(?s)table0.*" + message):
        read(text, trajectory(2), column=column)


def test_a_row_of_units_belongs_to_the_header(read):
    series = read("time,E\nns,kcal/mol\n0,1\n1,2\n2,3\n", trajectory(2, [0, 2000]))
    assert (series.name, series.unit, list(series.values)) == ("E (kcal/mol)", "kcal/mol", [1, 3])


def test_a_column_by_number_or_loose_name(read):
    assert read("1 2\n3 4\n", trajectory(2), column="2").values.tolist() == [2, 4]
    assert read(OPENMM, trajectory(3), column="potential_energy").values[0] == -1.5
    assert read(XVG, trajectory(3), column="temperature").unit is None


def test_a_frame_selection_applies_to_the_table(read):
    by_order = read("E\n0\n1\n2\n3\n4", trajectory(5, kept=range(1, 5, 2)))
    assert (by_order.values.tolist(), by_order.matched_by) == ([1, 3], "order")
    by_time = read(log(range(50)), trajectory(5, range(0, 50, 10), range(1, 5, 2)))
    assert by_time.values.tolist() == [10.5, 30.5]


def test_late_times_in_single_precision(read):
    times = 1e6 + 0.2 * np.arange(500)
    series = read(log(times), trajectory(50, times[::10].astype("f4")))
    np.testing.assert_allclose(series.values, times[::10] + 0.5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (log([5, 15, 25]), "no row is at 10 ps.*match: order"),
        (log(range(25)), r"25 rows for the 3 frames.*frames: \{stop: 2\}"),
        (log(range(15, 40)), r"frames: \{start: 1\}"),
        (log([10, 20, 30]) + "\n20,99", "rows differ at 20 ps"),
        (log(range(0, 30_001, 10), "time,energy"), "no unit"),
    ],
)
def test_times_that_do_not_fit_are_never_guessed(read, text, message):
    with pytest.raises(InputError, match="(?s)" + message):
        read(text, trajectory(3, [10, 20, 30]))


def test_order_overrides_times_and_stands_in_for_frame_numbers(read):
    text = log([5, 15, 25])
    assert read(text, trajectory(3, [10, 20, 30]), match="order").values[0] == 5.5
    assert read(text, trajectory(3, [0, 1, 2])).matched_by == "order"
    for match in "time", "name":
        with pytest.raises(InputError, match=f"cannot be matched by {match}"):
            read(text, trajectory(3), match=match)


@pytest.mark.parametrize("text", [NAMD, AMBER])
def test_a_log_that_says_when_frames_were_saved(read, text):
    series = read(text, trajectory(2))
    assert (series.values.tolist(), series.matched_by) == ([-2.5, -3.5], "step")


def test_steps_from_the_header_of_a_dcd(read, tmp_path):
    path = tmp_path / "run.dcd"
    with mdtraj.formats.DCDTrajectoryFile(str(path), "w") as file:
        file.write(np.ones((2, 4, 3), "f4"))
    with path.open("r+b") as file:
        file.seek(12)
        file.write(struct.pack("<2i", 20, 30))
    series = read(log(range(0, 80, 10), "Step,energy"), trajectory(2, file=path))
    assert series.values.tolist() == [20.5, 50.5]

    longer = log(range(0, 200, 10), "Step,energy")
    with pytest.raises(InputError, match="may leave out the steps before"):
        read(longer, trajectory(2, file=path))
    assert read(longer, trajectory(2, file=path), match="time").values.tolist() == [20.5, 50.5]


def test_frame_numbers_are_not_taken_for_the_start_of_a_long_log(read):
    frames = trajectory(4, range(4))
    assert read(log(np.arange(8) / 2), frames).values.tolist() == [0.5, 1.5, 2.5, 3.5]
    with pytest.raises(InputError, match="mere frame numbers"):
        read(log(range(40)), frames)


@pytest.mark.parametrize("kept", [range(3), range(1, 3)])
def test_openmm_s_xtc_clock_leaves_out_an_equilibration_that_its_log_counts(read, kept):
    frames = trajectory(3, [10, 20, 30], kept)
    for times in range(5, 45, 5), range(15, 45, 5):
        with pytest.raises(InputError, match="XTC file may leave out the steps before"):
            read(log(times), frames)
    assert read(log(range(5, 40, 5)), frames).values[-1] == 30.5
    assert read(log(range(0, 90, 5)), trajectory(3, [0, 10, 20], kept)).values[-1] == 20.5


def test_a_namd_restart_prints_energies_before_their_titles(read):
    title, row = "ETITLE: TS TOTAL POTENTIAL\n", "ENERGY: 0 5 -1.5\n"
    late = NAMD.replace(title + row, row + title)
    assert read(late, trajectory(3, [0, 1, 2])).values.tolist() == [-1.5, -2.5, -3.5]


def test_an_xvg_without_a_header_starts_with_the_time(tmp_path):
    (tmp_path / "e.xvg").write_text("0.0 -1\n5.0 -2\n10.0 -3\n")
    series = read_column(Column((tmp_path / "e.xvg",)), ensemble(trajectory(2, [0, 10])), "energy")
    assert series.values.tolist() == [-1, -3]


def test_replicas_and_parts(read):
    first, second = trajectory(2, [10, 20]), trajectory(1, [10])
    each = read([log(range(30)), "time (ps),energy\n10,7"], first, second)
    assert each.values.tolist() == [10.5, 20.5, 7]
    assert read(log([10, 20, 10]), first, second).values.tolist() == [10.5, 20.5, 10.5]
    assert read([log(range(11)), log(range(10, 21))], first).values.tolist() == [10.5, 20.5]
    for texts, message in (
        (log([0, 1, 2]), "not those of the replicas"),
        ([log([10])] * 3, "3 tables for 2 replicas"),
        (["E (kJ/mol)\n1\n2", "E (kcal/mol)\n1"], "same unit"),
    ):
        with pytest.raises(InputError, match=message):
            read(texts, first, second)


@pytest.mark.parametrize(
    "text",
    [
        "SEQUENCE:\nSCORE: total_score time description\nSCORE: 2 60 m_10\nSCORE: 9 60 other\n"
        "SCORE: time total_score description\nSCORE: 60 1 m_2\n",
        "\n".join(json.dumps({"decoy": n, "total_score": e}) for n, e in [("m_10", 2), ("m_2", 1)]),
        "status,path,score\nok,C:\\out\\m_10.pdb,2\nok,old/m_2.pdb.gz,1\n",
    ],
)
def test_models_are_matched_by_name(read, text):
    series = read(text, models("a/m_2.pdb.gz", "a/m_10.pdb.gz", "a/skipped.pdb", kept=range(2)))
    assert (series.values.tolist(), series.matched_by) == ([1, 2], "name")


def test_names_must_pair_one_file_with_one_value(read):
    twins = models("a/m.pdb", "b/m.pdb")
    assert read("file,E\nb/m.pdb,2\na/m.pdb,1", twins).values.tolist() == [1, 2]
    for text, origin, message in (
        ("file,E\nm,1", twins, "does not pair"),
        ("file,E\na,1\nb,2\nb,3", models("a.pdb", "b.pdb"), "does not pair"),
        ("file,E\na,1\nc,2", models("a.pdb", "b.pdb"), "no row names b.pdb"),
    ):
        with pytest.raises(InputError, match=message):
            read(text, origin)


def test_pose_tables(tmp_path):
    files = [tmp_path / f"{i}.pdb.gz" for i in range(3)]
    for i, file in enumerate(files):
        table = f"END\nlabel fa_atr total\nweights 1 NA\npose 5 {-i}\nGLU_1 1 1\n"
        file.write_bytes(gzip.compress(table.encode() if i else b"END\n"))
    series = read_column(Column(), ensemble(models(*files, kept=range(1, 3))))
    assert (series.values.tolist(), series.unit) == ([-1, -2], "REU")
    with pytest.raises(InputError, match=r"0\.pdb\.gz: this holds no energies"):
        read_column(Column(), ensemble(models(*files)))
    files[0].write_bytes(gzip.compress(b"END\nlabel fa_atr total\npose 5\n"))
    with pytest.raises(InputError, match="line 3 has 1 value, where the table has 2 columns"):
        read_column(Column(), ensemble(models(*files)))


def test_energies_within_hdf5_and_npz(tmp_path):
    with mdtraj.formats.HDF5TrajectoryFile(str(tmp_path / "t.h5"), "w") as file:
        file.write(np.ones((3, 2, 3), "f4"), potentialEnergy=np.array([1, 2, 3], "f4"))
    series = read_column(Column(), ensemble(trajectory(3, None, range(1, 3), tmp_path / "t.h5")))
    assert (series.values.tolist(), series.unit) == ([2, 3], "kJ/mol")

    sampled = Dihedrals(np.full((4, 1), 60.0), ("A:SER:1:chi1",), (2, 2))
    write_table(replace(sampled, energies=np.array([4, 3, 2, 1])), tmp_path / "t.npz")
    assert read_column(Column(), load(tmp_path / "t.npz")).values.tolist() == [4, 3, 2, 1]
    with pytest.raises(InputError, match="holds no energies"):
        read_column(Column(), ensemble(trajectory(3)))


def test_globs_below_a_folder_with_odd_letters(tmp_path):
    folder = tmp_path / "rün [1] {a}"
    folder.mkdir()
    for name in "e10.xvg", "e2.xvg":
        (folder / name).touch()
    assert input_files(Column((folder / "e*.xvg",))) == [folder / "e2.xvg", folder / "e10.xvg"]
    with pytest.raises(InputError, match="no such file"):
        input_files(Column((folder / "absent.xvg",)))
