from itertools import combinations, product

import numpy as np
import pytest

from rescca.sampling.chains import mixing_warnings, split_rhat, stuck_sites
from rescca.sampling.fixed import blocks, protocols
from rescca.sampling.fixed.tables import EnergyTables


def random_tables(seed, sites, spread=1.0):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(2, 5, sites)
    singles = [rng.normal(0, 1, size) for size in sizes]
    pairs = {
        (i, j): rng.normal(0, spread, (sizes[i], sizes[j])).astype(np.float32)
        for i, j in combinations(range(sites), 2)
        if rng.random() < 0.5
    }
    return singles, pairs


def enumerate_states(singles, pairs):
    """Every state and its energy, straight from the tables."""
    states = np.array(list(product(*(range(len(single)) for single in singles))))
    energies = sum(single[states[:, i]] for i, single in enumerate(singles))
    for (i, j), table in pairs.items():
        energies = energies + table[states[:, i], states[:, j]]
    return states, energies


def largest_population_error(sample, states, energies, temperature):
    """Over the joint rotamer populations of all pairs of sites."""
    exact = np.exp((energies.min() - energies) / temperature)
    errors = []
    for i, j in combinations(range(states.shape[1]), 2):
        expected = np.bincount(states[:, i] * 64 + states[:, j], exact / exact.sum(), 64 * 64)
        found = np.bincount(sample[:, i].astype(int) * 64 + sample[:, j], minlength=64 * 64)
        errors.append(np.abs(found / len(sample) - expected).max())
    return max(errors)


def locked_ring(sites, barrier):
    """All sites want to agree, so only a move of all at once crosses between the two minima."""
    singles = [np.array([0.0, np.log(3) / sites])] * sites
    return singles, {pair: barrier * (1 - np.eye(2)) for pair in combinations(range(sites), 2)}


def test_energies_equal_the_sum_over_tables():
    tables = random_tables(0, 7)
    states, energies = enumerate_states(*tables)
    found = EnergyTables.from_tables(*tables).energies(states.astype(np.uint8))
    np.testing.assert_allclose(found, energies, atol=1e-9)


@pytest.mark.parametrize("temperature", [0.6, 1.0, 3.0])
def test_gibbs_matches_the_exact_populations(temperature):
    tables = random_tables(1, 9)
    states, energies = enumerate_states(*tables)
    sample = protocols.gibbs(EnergyTables.from_tables(*tables), (2500,) * 4, temperature)
    assert largest_population_error(sample, states, energies, temperature) < 0.02
    assert largest_population_error(sample, states, energies, 1.5 * temperature) > 0.03


def test_block_moves_alone_keep_the_exact_populations():
    tables = random_tables(2, 9)
    model, rng = EnergyTables.from_tables(*tables), np.random.default_rng(0)
    walker = protocols.Walker(model, blocks.grow_blocks(model, rng), model.single, rng)
    sample = np.empty((10_000, 9), dtype=int)
    for row in sample:
        walker.move_blocks(1.0)
        row[:] = walker.state
    assert largest_population_error(sample, *enumerate_states(*tables), 1.0) < 0.02


def test_tightly_packed_sites_change_together():
    sample = protocols.gibbs(EnergyTables.from_tables(*locked_ring(5, 30.0)), (3000,), 1.0)
    assert (sample == sample[:, :1]).all()
    assert sample.mean() == pytest.approx(0.25, abs=0.03)


def test_the_mixing_check_names_a_group_too_large_to_move():
    singles, pairs = locked_ring(14, 30.0)
    model = EnergyTables.from_tables([*singles, np.zeros(3)], pairs)
    lengths, labels = (100,) * 8, [f"A:LEU:{number}" for number in range(14)]
    sample = protocols.gibbs(model, lengths, 1.0)
    stuck = stuck_sites(sample, lengths, [*labels, "A:SER:99"])
    (warning,) = mixing_warnings(lengths, stuck)
    assert stuck == labels
    assert ", ".join(labels) in warning
    assert "A:SER:99" not in warning


def test_rhat_follows_the_textbook_formula_and_sees_drift():
    series = np.random.default_rng(0).random(400) < np.repeat([0.1, 0.8, 0.4, 0.5], 100)
    halves = series.reshape(4, 100)
    within = halves.var(axis=1, ddof=1).mean()
    expected = np.sqrt((0.99 * within + halves.mean(axis=1).var(ddof=1)) / within)
    states = np.stack([series, np.zeros(400)], axis=1).astype(np.uint8)
    rhat = split_rhat(states, (200, 200))
    assert rhat[0] == pytest.approx(expected)
    assert rhat[1] < 1
    assert stuck_sites(states[:200], (200,), ["A:VAL:1", "A:VAL:2"]) == ["A:VAL:1"]


def test_chains_too_short_to_check_are_said_to_be():
    stuck = stuck_sites(np.eye(8, 1, dtype=np.uint8), (4, 4), ["A:VAL:1"])
    (warning,) = mixing_warnings((4, 4), stuck)
    assert not stuck
    assert "not checked" in warning


@pytest.mark.parametrize("seed", range(10))
def test_the_packer_finds_the_exact_minimum(seed):
    tables = random_tables(seed, 11, spread=3.0)
    states, energies = enumerate_states(*tables)
    assert (protocols.pack(EnergyTables.from_tables(*tables)) == states[energies.argmin()]).all()


def test_clamp_matches_the_enumerated_protocol():
    tables = random_tables(3, 7, spread=2.0)
    states, energies = enumerate_states(*tables)
    sizes = states.max(axis=0) + 1
    expected = np.zeros(len(states))
    for held in map(np.array, product(*(range(-1, size) for size in sizes))):
        allowed = ((states == held) | (held < 0)).all(axis=1)
        chance = np.where(held < 0, 0.75, 0.25 / sizes).prod()
        expected[np.where(allowed, energies, np.inf).argmin()] += chance
    sample = protocols.clamp(EnergyTables.from_tables(*tables), 4000, 0.25)
    found = np.bincount(np.ravel_multi_index(sample.T, sizes), minlength=len(states)) / 4000
    assert found[expected == 0].sum() < 0.005
    assert np.abs(found - expected).max() < 0.02


def test_clamp_does_not_couple_sites_that_do_not_interact():
    # Fixing exactly two of the four would give a correlation of -1/4.
    sample = protocols.clamp(EnergyTables.from_tables([np.arange(7.0)] * 4, {}), 3000, 0.5)
    assert (sample > 0).mean() == pytest.approx(0.5 * 6 / 7, abs=0.02)
    assert np.abs(np.corrcoef(sample.T > 0) - np.eye(4)).max() < 0.07


def test_sites_without_neighbours_follow_their_own_energies():
    model = EnergyTables.from_tables([np.array([0.0, np.log(4)]), np.zeros(1)], {})
    assert protocols.gibbs(model, (3000,), 1.0)[:, 0].mean() == pytest.approx(0.2, abs=0.03)
