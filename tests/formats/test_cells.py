"""Boxes and coordinates in the less usual layouts, and boxes that do not fit."""

import gzip
import struct

import numpy as np
import pytest
import tables
from scipy.io import netcdf_file
from scipy.linalg import sqrtm
from scipy.spatial.transform import Rotation

from rescca import InputError, load
from rescca.formats.periodic import box_vectors
from tests.molecules import (
    assert_angles,
    by_column,
    mdtraj_angles,
    trp_cage,
    ubiquitin,
    write_pdb,
    write_prmtop,
)

ATOMS = ubiquitin(1, 5)
XYZ = np.array([atom.xyz for atom in ATOMS])


@pytest.fixture
def check(tmp_path):
    """That a file gives the angles of ATOMS in each of two frames."""
    topology = write_pdb(tmp_path / "top.pdb", ATOMS)
    expected = {column: values.repeat(2) for column, values in by_column(load(topology)).items()}
    return lambda path, top=topology: assert_angles(load(path, top), expected, 0.2)


def split(box):
    return XYZ + np.outer(np.arange(len(XYZ)) % 3 == 0, box[2])


def write_dcd(path, xyz, cell, marker="i"):
    def record(data):
        return (size := struct.pack(f"<{marker}", len(data))) + data + size

    control = struct.pack("<9if10i", 2, 0, 1, *[0] * 6, 1.0, 1, *[0] * 8, 36)
    head = [b"CORD" + control, struct.pack("<i80s", 1, b"title"), struct.pack("<i", len(xyz))]
    frame = [np.array(cell, "<f8").tobytes(), *(axis.astype("<f4").tobytes() for axis in xyz.T)]
    path.write_bytes(b"".join(map(record, head + 2 * frame)))
    return path


@pytest.mark.parametrize(("edge", "marker"), [(60, "q"), (150, "i"), (200, "i"), (300, "i")])
def test_charmm_s_matrix_of_any_size_between_markers_of_either_width(tmp_path, check, edge, marker):
    box = box_vectors([edge] * 3, [60] * 3)[0]
    box = sqrtm(box @ box.T)
    check(write_dcd(tmp_path / "a.dcd", split(box), box[np.tril_indices(3)], marker))


@pytest.mark.parametrize("heading", ["", "REMD         1        1      500  300.000\n"])
def test_an_mdcrd_box_has_the_angle_of_its_topology(tmp_path, check, heading):
    values = split(box_vectors([50] * 3, [109.4712206] * 3)[0]).ravel()
    rows = [*np.split(values, range(10, len(values), 10)), [50] * 3]
    frame = heading + "".join("".join(f"{value:8.3f}" for value in row) + "\n" for row in rows)
    (tmp_path / "a.mdcrd").write_text("title\n" + 2 * frame)
    with write_prmtop(tmp_path / "a.prmtop", ATOMS).open("a") as file:
        file.write("%FLAG BOX_DIMENSIONS\n%FORMAT(5E16.8)\n  1.09471221E+02  5.00000000E+01\n")
    check(tmp_path / "a.mdcrd", tmp_path / "a.prmtop")


def test_any_netcdf_variable_may_be_scaled(tmp_path, check):
    with netcdf_file(tmp_path / "a.nc", "w") as file:
        for name, size in {"frame": None, "atom": len(XYZ), "spatial": 3}.items():
            file.createDimension(name, size)
        contents = {
            "coordinates": split(50 * np.eye(3)),
            "cell_lengths": [50] * 3,
            "cell_angles": [90] * 3,
        }
        for name, values in contents.items():
            variable = file.createVariable(
                name, "d", ("frame", *("atom", "spatial")[-np.ndim(values) :])
            )
            variable[:], variable.scale_factor = np.array([values] * 2) / 10, 10.0
    check(tmp_path / "a.nc")


@pytest.mark.parametrize(
    ("name", "attributes"),
    [
        ("compressedpos", {"icompressfac": 1e4}),
        ("coordinates", {"scale_factor": 1e-4, "units": "angstrom"}),
    ],
)
def test_whole_numbers_in_netcdf_4(tmp_path, check, name, attributes):
    with tables.open_file(tmp_path / "a.nc", "w") as file:
        array = file.create_array("/", name, np.rint([1e4 * XYZ] * 2).astype(np.int32))
        for key, value in attributes.items():
            array.attrs[key] = value
    check(tmp_path / "a.nc")


@pytest.mark.parametrize(
    ("turn", "error", "outcome"),
    [(0, 0, "right"), (2, 0, "refused"), (0, 0.8, "refused"), (0, 0.17, "refused")],
)
def test_a_box_that_no_longer_fits_a_split_protein_is_noticed(turn, error, outcome):
    run = trp_cage()
    run = run.superpose(run).center_coordinates()
    expected, lengths = mdtraj_angles(run), np.full((len(run), 3), 4.0)
    turned = Rotation.from_rotvec([0, 0, turn], degrees=True).as_matrix()
    run.xyz = (run.xyz % (4.0 + error / 10)) @ turned
    run.unitcell_lengths, run.unitcell_angles = lengths, np.full((len(run), 3), 90.0)
    if outcome == "refused":
        with pytest.raises(
            InputError, match=r"the box does not fit: once mended.*\n.*before any fitting"
        ):
            load(run)
    else:
        assert_angles(found := load(run), expected, 0.05)
        assert not found.warnings


@pytest.mark.parametrize("suffix", ["pdb", "cif", "gro"])
def test_an_endless_line_in_a_structure_is_refused(tmp_path, suffix):
    (path := tmp_path / f"a.{suffix}.gz").write_bytes(gzip.compress(b"1" * 6_000_000))
    with pytest.raises(InputError, match="longer than the limit"):
        load(path)
