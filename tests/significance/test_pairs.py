"""Small seeded cases of the studies in benchmarks/calibration."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.stats

import rescca
from benchmarks import synthetic
from benchmarks.calibration.basics import warned
from benchmarks.calibration.planted import discoveries
from benchmarks.discoveries import KEYS, halves, real, spliced
from tests.molecules import TRP_CAGE


def serines(wells, rng):
    return synthetic.table([synthetic.in_wells(np.asarray(w, dtype=int), rng) for w in wells])


def first_pair(result):
    return result.pairs.set_index(["residue_a", "residue_b"]).loc["A:SER:1", "A:SER:2"]


@pytest.mark.parametrize(
    ("weighted", "replicas"), [(False, 1), pytest.param(True, 4, marks=pytest.mark.slow)]
)
def test_independent_slow_residues_give_uniform_p_values(weighted, replicas):
    tables = []
    for rng in map(np.random.default_rng, (3, 4, 5)):
        dihedrals = synthetic.independent(40, 3000, rng, replicas)
        result = rescca.analyze(dihedrals, rng.lognormal(size=3000) if weighted else None)
        tables.append(result.pairs)
    pairs = pd.concat(tables)
    assert pairs.dependence.max() > 0.4
    for score in ("dependence", "direct"):
        assert 0.025 < (pairs[f"{score}_p"] < 0.05).mean() < 0.075
        assert pairs[f"{score}_q"].min() > 0.05
    assert not warned(result, "Still relaxing")
    assert not warned(result, "Replicas disagree")


def test_the_chance_level_of_coupled_pairs_is_their_score_between_separate_runs():
    rng = np.random.default_rng(6)
    first, second = ([synthetic.hopping(4000, 20, rng) for _ in range(12)] for _ in range(2))
    twins = rescca.analyze(serines([w for w in first for _ in range(2)], rng)).pairs
    twins = twins.nlargest(12, "dependence")
    apart = rescca.analyze(serines(first + second, rng), shifts=0).pairs
    assert twins.dependence.min() > 0.9
    assert twins.dependence_null.mean() == pytest.approx(apart.dependence.mean(), 0.15)


def test_edges_of_a_planted_tree_are_discovered():
    dihedrals, edges = synthetic.planted_tree(5000, np.random.default_rng(4), residues=25)
    result = rescca.analyze(dihedrals)
    found = discoveries(result)
    assert len(found & edges) >= 0.9 * len(edges)
    assert len(found - edges) <= 0.1 * len(found)
    assert result.residues.partners.sum() == 2 * len(found)
    assert result.convergence.direct_correlation.is_monotonic_increasing
    assert result.agreement.direct_correlation.item() > 0.9
    assert result.warnings == []


def test_a_lone_pair_is_significant_and_a_rigid_residue_changes_nothing():
    rng = np.random.default_rng(5)
    wells = [synthetic.hopping(3000, 20, rng) for _ in range(4)]
    dihedrals = serines([synthetic.copying(wells[0], 0.8, rng), *wells], rng)
    rigid = synthetic.table([*dihedrals.degrees.T, np.full(3000, 60.0)])
    alone, beside = first_pair(rescca.analyze(dihedrals)), first_pair(rescca.analyze(rigid))
    assert alone.direct_q < 0.01
    assert alone.evidence == "direct"
    assert beside.direct_q == pytest.approx(alone.direct_q, rel=0.01)


def test_one_shared_excursion_is_no_finding():
    rng = np.random.default_rng(6)
    excursion = abs(np.arange(4000) - 2000) < 80
    others = [synthetic.hopping(4000, 5, rng) for _ in range(4)]
    pair = first_pair(rescca.analyze(serines([excursion, excursion, *others], rng)))
    assert pair.dependence > 0.7
    assert (pair.evidence, pair.transitions, pair.direct_q) == ("few transitions", 2, 1)


def test_a_relaxing_run_is_told_how_much_to_discard():
    run = synthetic.relaxing(15, 4000, 300, np.random.default_rng(7))
    (warning,) = [w for w in rescca.analyze(run, shifts=0).warnings if "relaxing" in w]
    discard = int(re.search(r"start: (\d+)", warning)[1])
    assert 450 < discard < 2000
    assert not warned(
        rescca.analyze(replace(run, degrees=run.degrees[discard:]), shifts=0), "Still"
    )


def test_stuck_replicas_are_named_and_are_no_finding():
    result = rescca.analyze(synthetic.stuck(6, 2000, np.random.default_rng(8)))
    assert warned(result, "Replicas disagree: A:SER:1, A:SER:2 stayed")
    assert first_pair(result).dependence > 0.9
    assert first_pair(result).evidence == "replicas disagree"
    assert len(result.agreement) == 5


def test_a_locked_group_is_named_but_a_perfect_pair_is_not():
    rng = np.random.default_rng(9)
    a, b, c = rng.integers(3, size=(3, 3000))
    (warning,) = rescca.analyze(serines([a, a, a, b, b, c], rng)).warnings
    assert warning.startswith("Locked group: A:SER:1, A:SER:2, A:SER:3 move")


def test_thin_data_draws_its_warning():
    rng = np.random.default_rng(10)
    many = serines(rng.integers(3, size=(3, 1000)), rng)
    assert warned(rescca.analyze(replace(many, degrees=many.degrees[:10])), "Too few frames")
    assert warned(rescca.analyze(many, 0.98 ** np.arange(1000)), "Collapsed weights")
    slow = serines([synthetic.hopping(1000, 100, rng) for _ in range(4)], rng)
    assert warned(rescca.analyze(slow, shifts=0), "Slow residues")


def test_residue_diagnostics_match_a_known_markov_chain():
    rng = np.random.default_rng(11)
    wells = synthetic.hopping(100_000, 20, rng, [0.6, 0.3, 0.1])
    dihedrals = synthetic.table([synthetic.WELLS[wells], rng.uniform(-180, 180, 100_000)])
    slow, fast = rescca.analyze(dihedrals, shifts=0).residues.itertuples()
    populations = [slow.chi1_minus, slow.chi1_plus, slow.chi1_trans]
    np.testing.assert_allclose(populations, np.bincount(wells) / 100_000)
    assert slow.transitions == np.count_nonzero(np.diff(wells))
    assert slow.correlation_time == pytest.approx(19.5, rel=0.2)  # ½ + Σ 0.95ᵏ
    assert fast.effective_samples == pytest.approx(100_000, rel=0.2)


@pytest.mark.slow
def test_intervals_cover_the_long_run_mean():
    runs = [synthetic.slow_chain(2000, 10, np.random.default_rng(seed)) for seed in range(30)]
    pairs = pd.DataFrame([first_pair(rescca.analyze(run, shifts=1)) for run in runs])
    for score in ("dependence", "direct"):
        mean = pairs[score].mean()
        assert ((pairs[f"{score}_low"] < mean) & (mean < pairs[f"{score}_high"])).mean() >= 0.85
        assert pairs[f"{score}_se"].mean() == pytest.approx(pairs[score].std(), rel=0.4)


def test_no_shifts_leaves_the_evidence_empty():
    pairs = rescca.analyze(synthetic.slow_chain(300, 1, np.random.default_rng(12)), shifts=0).pairs
    assert pairs[["direct_p", "direct_q", "dependence_p", "dependence_q"]].isna().all(axis=None)
    assert set(pairs.evidence) == {"not tested"}


def test_a_fast_coupling_is_found_beneath_slow_motions_that_outscore_it():
    rng = np.random.default_rng(13)
    fast, slow = rng.normal(0, 12, 600), [synthetic.hopping(600, 150, rng) for _ in range(12)]
    angles = [synthetic.WELLS[np.column_stack([wells, 0 * wells])] for wells in slow]
    angles = [own + rng.normal(0, 12, own.shape) for own in angles]
    for own in angles[:2]:
        own[:, 1] += 2 * fast
    pairs = rescca.analyze(synthetic.table(angles)).pairs
    assert pairs.query("direct_q < 0.05")[KEYS].values.tolist() == [["A:LEU:1", "A:LEU:2"]]


def test_spliced_residues_of_a_real_run_are_independent():
    pairs = spliced(*halves(real("trp-cage")))
    null = pairs[pairs.null]
    assert (pairs.direct_q < 0.05).sum() >= 3
    assert (null.direct_q < 0.05).sum() <= 1
    assert (null.dependence_p < 0.05).mean() < 0.12


def test_the_distance_moves_q_values_and_no_p_value():
    run = real("trp-cage").cut(slice(1000))
    results = (rescca.analyze(run, distance_groups=on) for on in (True, False))
    pairs, plain = (own.pairs.set_index(["residue_a", "residue_b"]).sort_index() for own in results)
    pd.testing.assert_series_equal(pairs.direct_p, plain.direct_p)
    assert ((pairs.q_group == "near") == (pairs.distance < 6)).all()
    assert set(plain.q_group) == {"all"}
    np.testing.assert_allclose(plain.direct_q, scipy.stats.false_discovery_control(plain.direct_p))
    gain = (plain.direct_q / pairs.direct_q).groupby(pairs.q_group).median()
    assert gain.near > 1 > gain.far


def test_the_seed_hardly_matters():
    first, second = (discoveries(rescca.analyze(real("trp-cage"), seed=seed)) for seed in (1, 2))
    assert len(first & second) >= 0.9 * len(first | second) > 10


def test_runs_that_relax_alike_give_no_discovery_and_name_the_pairs():
    rng = np.random.default_rng(14)
    run = synthetic.relaxing(12, 3000, 400, rng)
    result = rescca.analyze(run)
    assert not discoveries(result)
    drifting = result.pairs.query("evidence == 'drift'").iloc[0]
    assert f"{drifting.residue_a}–{drifting.residue_b}" in " ".join(result.warnings)


def test_the_forecast_is_near_what_a_run_of_twice_the_length_finds():
    run = rescca.load(TRP_CAGE / "trp-cage.xtc", TRP_CAGE / "trp-cage.pdb")
    growth = rescca.analyze(run.cut(slice(run.n_frames // 2))).summary["growth"]
    later = len(discoveries(rescca.analyze(run)))
    assert abs(growth["doubled"] - later) < (later - growth["now"]) / 2
