"""Two states within one run."""

import numpy as np
import pytest

import rescca
from benchmarks.synthetic import hopping, in_wells, table


@pytest.fixture(scope="module")
def run():
    """While `bound`, residue 1 prefers another well, and residue 3 copies residue 2."""
    rng = np.random.default_rng(0)
    bound = hopping(4000, 60, rng, [0.5, 0.5, 0]) == 0
    wells = [hopping(4000, dwell, rng) for dwell in (2, 2, 2, 5, 30, 100, 200, 300)]
    wells[0] = np.where(bound & (rng.random(4000) < 0.6), 2, wells[0])
    wells[1:3] = (hopping(4000, 2, rng, [1 / 3] * 3) for _ in range(2))
    wells[2] = np.where(bound, wells[1], wells[2])
    return table([in_wells(own, rng) for own in wells]), bound


def test_what_follows_the_condition_is_found(run):
    found = rescca.compare(run[0], where=run[1])
    assert found.residues.query("q < 0.05").residue.tolist() == ["A:SER:1"]
    (pair,) = found.pairs.query("q < 0.05").itertuples()
    assert (pair.residue_a, pair.residue_b) == ("A:SER:2", "A:SER:3")
    assert pair.difference > 0.5
    assert found.summary["visits"] == np.sum(np.diff(run[1], prepend=False) & run[1])


def test_an_unrelated_slow_condition_finds_nothing(run):
    found = rescca.compare(run[0], where=hopping(4000, 150, np.random.default_rng(1)) == 0)
    assert found.summary["tested"]
    assert min(found.residues.q.min(), found.pairs.q.min()) > 0.05


def test_one_visit_gets_a_statement_and_no_q_values(run):
    found = rescca.compare(run[0], where=np.arange(4000) > 3000)
    assert found.residues.q.isna().all() and found.pairs.q.isna().all()
    assert any(text.startswith("Too few visits") for text in found.warnings)


@pytest.mark.parametrize("where", [np.zeros(4000, bool), np.ones(7, bool), np.arange(4000)])
def test_an_unusable_mask_is_refused(run, where):
    with pytest.raises(rescca.InputError, match=r"condition is met in 0|`where` holds"):
        rescca.compare(run[0], where=where)
