import numpy as np
import pytest
import scipy.stats

from benchmarks.comparison_cases import slow_series
from rescca.significance.blocks import Blocks
from rescca.significance.null import pooled_p_values
from rescca.significance.rates import corrected, failure


def test_q_values_equal_scipys_and_skip_untested_pairs():
    p = np.random.default_rng(0).random(200) ** 2
    expected = scipy.stats.false_discovery_control(p)
    np.testing.assert_allclose(corrected(np.append(p, np.nan))[1], np.append(expected, 1))


def test_favouring_some_tests_keeps_five_percent_overall_and_finds_more_of_them():
    rng, near = np.random.default_rng(1), np.arange(300) < 20
    alarms = [(corrected(rng.random(300), near)[1] < 0.05).any() for _ in range(4000)]
    assert np.mean(alarms) == pytest.approx(0.05, abs=0.01)
    p = np.append([0.002] * 3, rng.uniform(0.1, 1, 297))
    assert corrected(p, near)[1][0] < 0.05 < corrected(p)[1][0]


def test_no_p_value_is_smaller_than_a_decision_needs():
    p, q = corrected(np.append(1e-40, np.ones(999)))
    assert (p[0], q[0]) == pytest.approx((1e-7, 1e-4))


def test_the_null_fails_by_its_distant_pairs_alone():
    apart = np.abs(np.arange(40) - np.arange(40)[:, None]) * 0.8
    p = np.random.default_rng(2).random((40, 40))
    assert not failure(np.where(apart < 10, 0, p), apart)
    assert "lie over 10 Å apart" in failure(np.where(apart < 10, p, p / 10), apart)
    assert not failure(np.where(apart < 3, 0, p), apart * np.nan)
    assert failure(p / 15, apart * np.nan)


def test_pooled_p_values_follow_a_known_tail_beyond_the_pool():
    pool = np.random.default_rng(1).exponential(size=20_000)
    z = np.array([1.0, 4, 12])
    np.testing.assert_allclose(-np.log(pooled_p_values(z, pool)), z, rtol=0.15)


def test_the_jackknife_of_a_mean_is_students_interval():
    x = np.random.default_rng(2).normal(0.5, 0.1, 10)
    blocks = Blocks.of(np.full(100, 0.01), np.array([0, 100]), 10)
    _, low, high = blocks.interval(x.mean(), (x.sum() - x) / 9)
    np.testing.assert_allclose([low, high], scipy.stats.ttest_1samp(x, 0).confidence_interval())


def test_replicas_that_differ_set_the_variance():
    x = np.array([1.0, 2, 3, 7, 8, 9])
    blocks = Blocks.of(np.full(6, 1 / 6), np.array([0, 3, 6]), 6)
    assert blocks.jackknife((x.sum() - x) / 5) == pytest.approx(9)
    assert blocks.covariance(x[:, None] / 6)[0].item() > 7


@pytest.mark.parametrize("lengths", [[1000], [700, 10, 290], [7] * 150])
def test_a_block_is_part_of_one_replica_or_a_group_of_whole_ones(lengths):
    bounds = np.cumsum([0, *lengths])
    p = np.random.default_rng(3).lognormal(size=bounds[-1])
    blocks = Blocks.of(p / p.sum(), bounds)
    assert set(bounds) <= set(blocks.edges) or set(blocks.edges) <= set(bounds)
    assert (blocks.edges[0], blocks.edges[-1]) == (0, len(p))
    assert np.median(blocks.weights) == pytest.approx(1 / 20, rel=0.15)


def test_blocks_give_the_variance_of_a_sum_with_memory():
    rng, blocks = np.random.default_rng(4), Blocks.of(np.full(1000, 1e-3), np.array([0, 1000]))
    series = np.transpose([3 + slow_series(1000, 10, rng) for _ in range(3000)])
    sums = np.add.reduceat(series, blocks.edges[:-1])
    assert blocks.scatter(sums)[1].mean() == pytest.approx(series.sum(axis=0).var(), rel=0.06)
