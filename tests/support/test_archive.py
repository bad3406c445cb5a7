"""What `store` writes, `restore` reads back as it was."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rescca.ensemble.dihedrals import Origin
from rescca.settings.definitions import Analysis, Condition, Protein
from rescca.support.archive import restore, store
from rescca.support.messages import InputError
from rescca.variables.kinds import VARIABLES


@pytest.fixture
def again(tmp_path):
    def again(value):
        store(value, tmp_path / "work" / "a.npz")
        return restore(tmp_path / "work" / "a.npz")

    return again


@pytest.mark.parametrize(
    "value",
    [
        None,
        [True, 2**70, -0.1, float("inf"), "Å", ["array", 0]],
        {("A:SER:1", 2): frozenset({"a"}), 3: (range(5, 50, 7), Path("a b/c"), [], ())},
        VARIABLES["chi1"],
        Protein(analysis=Analysis(seed=3), compare={"a": Path("a"), "b": Condition("d", 5.0)}),
    ],
)
def test_plain_values_and_records_keep_their_types(again, value):
    back = again(value)
    assert (back, repr(back)) == (value, repr(value))


@pytest.mark.parametrize(
    "array",
    [
        np.array([[1.5, np.nan], [-np.inf, 0]], "f4").T,
        np.array([2**62 + 1]),
        np.array([True, False]),
        np.array(["A:SER:1", "Å"]),
        np.empty((0, 3)),
    ],
)
def test_arrays_within_a_record(again, array):
    first, second = again([Origin((Path("a"),), 9, range(2), times) for times in (array, None)])
    np.testing.assert_array_equal(first.times, array, strict=True)
    assert (first.files, first.kept, second.times) == ((Path("a"),), range(2), None)


@pytest.mark.parametrize("rows", [slice(None), slice(1, 2), slice(0)])
@pytest.mark.parametrize("index", [[4, 2, 7], pd.Index(["a", "b", "c"], name="residue")])
@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        ([0.1, np.nan, np.inf], "float64"),
        ([0.1, np.nan, 2], "float32"),
        ([1, 2, 3], "int64"),
        ([1, None, 3], "Int64"),
        ([True, False, True], "bool"),
        ([True, None, False], "boolean"),
        (["a", None, ""], None),
        (["a", np.nan, "nan"], "object"),
        (["a", None, ""], "string"),
    ],
)
def test_tables_with_missing_values(again, values, dtype, index, rows):
    table = pd.DataFrame({"n": [1, 2, 3], "own": pd.Series(values, dtype=dtype)})
    table = table.set_axis(index).iloc[rows]
    pd.testing.assert_frame_equal(again(table), table, check_exact=True)


def test_a_file_that_is_cut_short_or_missing(tmp_path):
    path = tmp_path / "a.npz"
    store(np.arange(100), path)
    path.write_bytes(path.read_bytes()[:300])
    for spoilt in path, tmp_path / "absent.npz":
        with pytest.raises(InputError, match=r"(?s)cannot be read.*Delete it"):
            restore(spoilt)


@pytest.mark.parametrize(
    "kind", ["fractions:Fraction", "rescca.project:Path", "rescca.project:Gone", "rescca.gone:Gone"]
)
def test_only_the_records_of_this_release_are_made(tmp_path, kind):
    np.savez(tmp_path / "a.npz", content=np.array(json.dumps([kind]).encode()))
    with pytest.raises(InputError, match=r"(?s)cannot be read.*Delete it"):
        restore(tmp_path / "a.npz")
