"""An ensemble built by hand gives the right result or an InputError."""

import numpy as np
import pandas as pd
import pytest

from rescca import Dihedrals, InputError

COLUMNS = ["A:PHE:1:chi1", "A:PHE:1:chi2", "A:SER:2:chi1"]
DEGREES = np.random.default_rng(0).uniform(-180, 180, (20, 3))


@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist, pd.DataFrame])
def test_scattered_columns_are_gathered_with_their_values(form):
    order = [1, 2, 0]
    built = Dihedrals(form(DEGREES[:, order]), np.array(COLUMNS)[order], np.array([5, 15]))
    assert (built.columns, built.replicas) == (tuple(COLUMNS), (5, 15))
    assert np.array_equal(built.degrees, DEGREES)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"degrees": np.radians(DEGREES)}, "radians"),
        (
            {"degrees": np.where(DEGREES[7, 2] == DEGREES, np.nan, DEGREES)},
            "chi1 is nan in frame 7",
        ),
        ({"degrees": np.ma.masked_equal(DEGREES, DEGREES[7, 2])}, "nan in frame 7"),
        ({"degrees": DEGREES.T}, r"shape \(3, 20\)"),
        ({"degrees": DEGREES[:0]}, r"shape \(0, 3\)"),
        ({"degrees": [["a", "b", "c"]]}, "no table of numbers"),
        ({"columns": [*COLUMNS[:2], "SER2"]}, "'SER2'"),
        ({"columns": [*COLUMNS[:2], COLUMNS[0]]}, "2 columns are named A:PHE:1:chi1"),
        ({"replicas": (10, 11)}, "there are 20 rows"),
        ({"replicas": (20, 0)}, "`replicas`"),
        ({"replicas": (9.5, 10.5)}, "`replicas`"),
        ({"residues": ("A:PHE:1",)}, "lacks A:SER:2"),
    ],
)
def test_faults_are_named(change, message):
    with pytest.raises(InputError, match=message):
        Dihedrals(**{"degrees": DEGREES, "columns": COLUMNS} | change)


def test_a_residue_describes_its_variables():
    chi1, chi2 = Dihedrals(DEGREES, COLUMNS).variables("A:PHE:1")
    assert (chi1.name, chi1.kind, chi1.period, chi1.fold, chi2.fold) == ("chi1", "angle", 360, 1, 2)
    assert chi1.width == pytest.approx(20.3, abs=0.1)
