"""Strengths against planted correlations."""

import numpy as np
import pandas as pd
import pytest

import rescca
from benchmarks import synthetic
from benchmarks.strength import planted_pairs, sways, wells


@pytest.mark.parametrize("make", [wells, sways])
def test_planted_correlations_are_measured_at_any_length(make):
    rng = np.random.default_rng(0)
    rows = pd.concat(planted_pairs(make, n, 3, rng).assign(n=n) for n in (1000, 1000, 20_000))
    assert (rows.strength - rows.truth).abs().groupby(rows.n).mean().max() < 0.05
    assert rows.truth.between(rows.strength_low, rows.strength_high).mean() >= 0.9
    assert rows.query("n > 1000").eval("strength_high - strength_low").max() < 0.2


def test_slow_independent_pairs_score_high_and_have_no_strength():
    pairs = rescca.analyze(
        synthetic.independent(24, 2000, np.random.default_rng(1), slowest=100)
    ).pairs
    assert pairs.dependence.mean() > 0.15
    assert pairs.strength.mean() < 0.01 and not pairs.strength_low.any()


def test_a_fast_coupling_is_measured_beneath_slow_chance():
    rng = np.random.default_rng(2)
    fast = synthetic.hopping(4000, 1, rng, [1 / 3] * 3)
    follows = np.where(rng.random(4000) < 0.2, fast, rng.integers(3, size=4000))
    both = [np.column_stack([synthetic.hopping(4000, 300, rng), own]) for own in (fast, follows)]
    (pair,) = rescca.analyze(
        synthetic.table([synthetic.in_wells(x, rng) for x in both])
    ).pairs.itertuples()
    assert pair.dependence > 0.3 and pair.strength == pytest.approx(0.2, abs=0.05)


def test_weights_and_replicas_count():
    rng = np.random.default_rng(3)
    sides = rng.integers(2, size=(4, 4000))
    agree = np.where(sides[0] == sides[1], 3.0, 1.0)
    ensemble = synthetic.table([synthetic.in_wells(own, rng) for own in sides])
    assert rescca.analyze(ensemble, agree).pairs.strength[0] == pytest.approx(0.5, abs=0.05)
    assert rescca.analyze(synthetic.between_replicas(50, 20, rng)).pairs.strength[0] > 0.9


def test_findings_come_first_by_strength_which_weighs_the_network_and_sites():
    ensemble = synthetic.slow_chain(6000, 5, np.random.default_rng(4))
    result = rescca.analyze(ensemble, sites={"ends": [3, 4], "start": [1]})
    pairs, graph = result.pairs, result.network()
    assert pairs.evidence[:4].tolist() == ["direct", "direct", "dependent", "not significant"]
    assert pairs.strength[:3].tolist() == pytest.approx([0.7, 0.4, 0.28], abs=0.07)
    assert graph["A:SER:1"]["A:SER:2"]["weight"] == pairs.strength[0]
    assert result.pathways("start", "ends").strength[0] == pytest.approx(pairs.strength[:2].prod())
    assert result.sites["ends"].strength.tolist() == pytest.approx([0.4, 0.28], abs=0.07)
    assert result.site_pairs.strength[0] == pytest.approx(0.28, abs=0.07)
