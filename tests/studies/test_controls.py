"""Percentiles where every pair depends on each other, the more the closer they are."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import kstest

from rescca.studies.pairs.controls import site_percentiles

COUNT = 120


def percentiles(rng, planted=0.0):
    """That of a random loop against a random pocket, and that of a random residue."""
    xyz = rng.normal(0, 2, (COUNT, 3)).cumsum(axis=0)
    first, second = (start + np.arange(6) for start in 6 * rng.choice(COUNT // 6, 2, replace=False))
    distances, sizes = np.full((COUNT + 2,) * 2, np.nan), rng.integers(3, 8, COUNT)
    distances[:COUNT, :COUNT] = cdist(xyz, xyz)
    distances[COUNT:, :COUNT] = [cdist(xyz[own], xyz).min(axis=0) for own in (first, second)]
    dependence = 0.9 * np.exp(-distances / 30) + rng.normal(0, 0.03, distances.shape)
    dependence[COUNT, :COUNT] += 0.02 * sizes + planted * np.isin(np.arange(COUNT), second)
    dependence[COUNT, first] = np.nan
    found = site_percentiles(dependence, distances, sizes, [first, second])
    return found[COUNT, [COUNT + 1, second[0]]]


def test_null_sites_and_residues_have_uniform_percentiles():
    rng = np.random.default_rng(0)
    for own in np.transpose([percentiles(rng) for _ in range(60)]):
        assert kstest(own / 100, "uniform").pvalue > 0.01


def test_a_loop_that_follows_the_site_more_than_its_distance_explains_stands_out():
    rng = np.random.default_rng(1)
    assert np.median([percentiles(rng, 0.1) for _ in range(10)], axis=0).min() > 90
