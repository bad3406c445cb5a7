import numpy as np
import pytest

from rescca import load
from rescca.cli import main


@pytest.mark.parametrize(("name", "replicas"), [("both.csv", (8,)), ("both.npz", (4, 4))])
def test_a_table_keeps_the_replicas_or_says_that_it_cannot(tmp_path, capsys, name, replicas):
    runs = [str(tmp_path / f"{number}.npz") for number in (1, 2)]
    for run, angle in zip(runs, (60.0, -60.0), strict=True):
        np.savez(run, degrees=np.full((4, 1), angle), columns=["A:SER:1:chi1"])
    assert main(["dihedrals", *runs, "-o", str(tmp_path / name)]) == 0
    written = load(tmp_path / name)
    assert written.degrees.ravel().tolist() == [60] * 4 + [-60] * 4
    assert tuple(np.diff(written.replica_bounds)) == replicas
    assert ("where replicas end" in capsys.readouterr().err) == (len(replicas) == 1)
