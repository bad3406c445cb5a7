"""Running rescca as a user does."""

import re
import subprocess
import sys

import numpy as np
import pandas as pd

RESCCA = [sys.executable, "-m", "rescca"]


def rescca(*arguments, cwd):
    return subprocess.run([*RESCCA, *map(str, arguments)], cwd=cwd, capture_output=True, text=True)


def run(*arguments, cwd):
    done = rescca("run", *arguments, "--cores", 1, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return done


def rules_in(log):
    """The rule of each job that Snakemake ran, or would run."""
    return re.findall(r"^(?:local)?(?:rule|checkpoint) (\w+):", log, re.MULTILINE)


def assert_same_numbers(folder, result):
    """The files of a run hold the numbers of `rescca.analyze`, to the digits that they print."""
    for name in ("dependence", "direct"):
        written = pd.read_csv(folder / f"{name}.csv", index_col=0)
        pd.testing.assert_frame_equal(written, getattr(result, name), atol=1e-5, check_names=False)
    keys = ["residue_a", "residue_b"]
    written = pd.read_csv(folder / "pairs.csv").set_index(keys)
    expected = result.pairs.set_index(keys).loc[written.index]
    assert len(written) == len(result.pairs)
    assert list(written) == list(expected)
    assert written.query("evidence == 'direct'").strength.is_monotonic_decreasing
    numbers = expected.select_dtypes("number").astype(float)
    np.testing.assert_allclose(written[list(numbers)], numbers, rtol=1e-3, atol=1e-4)
