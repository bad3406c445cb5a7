"""One small seeded case of each kind in benchmarks/calibration."""

from dataclasses import replace

import numpy as np
import pytest

import rescca
from benchmarks import motions, synthetic
from benchmarks.calibration import nulls
from benchmarks.calibration.clocks import CLOCKS, coldest, exchange, frames_of
from benchmarks.calibration.planted import discoveries, network_case, recovered
from benchmarks.comparison_cases import Process, slow_series
from rescca.report.summary import terminal_summary


def assert_null(table, most=0.09):
    for score in ("dependence", "direct"):
        assert 0.01 < (table[f"{score}_p"] < 0.05).mean() < most
        assert table[f"{score}_q"].min() > 0.05


@pytest.mark.parametrize("name", list(CLOCKS)[1:])
def test_a_shared_clock_couples_nothing(name):
    rng = np.random.default_rng(0)
    case = CLOCKS[name](synthetic.independent(24, 16_000, rng), rng)
    result = rescca.analyze(*case, sites={"site": ["1-6"]})
    assert_null(result.pairs)
    assert result.sites["site"].dependence_q.min() > 0.05


def test_the_slowest_residue_is_not_coupled_with_all_by_the_walkers_that_return():
    rng = np.random.default_rng([6, 2])
    run = exchange(synthetic.independent(20, 32_000, rng), rng)[0]
    assert_null(rescca.analyze(run).pairs)


def test_couplings_are_found_through_replica_exchange():
    rng = np.random.default_rng(1)
    process = Process(16, 100, rng, most_angles=2)
    run = exchange(process.run([24_000], rng), rng)[0]
    labels = list(run.spans)
    planted = {frozenset(labels[i - 1 : i + 1]) for i in process.copies}
    assert discoveries(rescca.analyze(run)) == planted


@pytest.mark.parametrize(
    ("members", "residues", "share"), [(2, 2, 1), (8, 20, 1), (10, 50, 1), (10, 30, 0.7)]
)
def test_a_group_that_switches_together_is_no_clock(members, residues, share):
    run = synthetic.concerted(members, residues, 3000, share, np.random.default_rng(10))
    group, pairs = list(run.spans)[:members], rescca.analyze(run).pairs
    assert (pairs.dependence_q[pairs.residue_b.isin(group)] < 0.05).all()
    explained = rescca.explain(run, np.cos(np.radians(run.degrees[:, 0] + 60))).residues
    assert (explained.q[explained.residue.isin(group)] < 0.05).all()


def test_an_observable_and_a_condition_that_share_only_the_clock():
    rng = np.random.default_rng(2)
    run = synthetic.independent(16, 16_000, rng)
    run = exchange(replace(run, observables={"x": slow_series(16_000, 100, rng)}), rng)[0]
    values = run.observables["x"]
    found = rescca.compare(run, where=values > 0)
    tables = rescca.explain(run, values).residues, found.residues, found.pairs
    assert min(table.q.min() for table in tables) > 0.05


def test_the_flexible_sampler_does_not_join_two_distant_molecules(tmp_path):
    path = nulls.two_copies(tmp_path)
    run = rescca.sample(path, backbone="flexible", conformations=1500, angles="all")
    pairs = nulls.across(rescca.analyze(run).pairs, lambda label: label[0])
    assert (pairs.direct_q < 0.05).sum() > 20
    assert (pairs.dependence_p[pairs.null] < 0.05).mean() < 0.08
    assert (pairs.direct_q[pairs.null] < 0.05).sum() <= 1


def test_shuffled_frames_get_no_q_values_and_are_told_why(tmp_path):
    rng = np.random.default_rng(3)
    run = synthetic.independent(16, 2000, rng, slowest=2000)
    run = replace(run, observables={"x": slow_series(2000, 100, rng)})
    run = frames_of(run, rng.permutation(2000))
    result, explained = rescca.analyze(run), rescca.explain(run, "x")
    compared = rescca.compare(run, where=run.observables["x"] > 0)
    assert result.pairs[["dependence_p", "dependence_q", "direct_q"]].isna().all(axis=None)
    for table in (explained.residues, compared.residues, compared.pairs):
        assert table.q.isna().all()
    for found in (result, explained, compared):
        assert found.warnings[0].startswith("Q-values withheld")
    page = (result.save(tmp_path) / "report.html").read_text("utf-8")
    assert "Q-values withheld" in page
    assert "shifts: 0" not in page + terminal_summary(result, "run")


def test_a_fit_does_not_couple_independent_atoms():
    assert_null(
        nulls.positions_of(motions.jitter(nulls.UBIQUITIN, 30, 5000, np.random.default_rng(4)))
    )


def test_positions_that_are_spliced_before_the_fit(data):
    run = motions.protein(data / "trp-cage-md/trp-cage.xtc", "name CA", top=nulls.CAGE)
    pairs = nulls.positions_of(motions.spliced_atoms(run, np.arange(20) % 2 > 0))
    pairs = nulls.across(pairs, lambda label: int(label.split(":")[2]) % 2)
    found = pairs[pairs.dependence_q < 0.05]
    assert len(found) > 70
    assert found.null.mean() < 0.05


def test_a_small_free_network_gives_its_springs():
    found = recovered([network_case(nulls.CAGE, 10_000, np.random.default_rng(5))])
    assert found["recall"] > 0.8
    assert found["false, %"] < 10


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: synthetic.potts_chains(40_000, rng),
        lambda rng: synthetic.rotamer_tree(20_000, rng, 16),
    ],
    ids=["potts", "rotamers"],
)
def test_go_betweens_are_regressed_out_in_long_runs(make):
    dihedrals, edges = make(np.random.default_rng(6))
    result = rescca.analyze(dihedrals)
    assert (result.pairs.evidence == "dependent").sum() >= 9
    assert edges <= discoveries(result)
    assert len(discoveries(result) - edges) <= 1


def test_many_independent_replicas_are_evidence():
    result = rescca.analyze(synthetic.between_replicas(40, 20, np.random.default_rng(7)))
    assert discoveries(result) == {frozenset(("A:SER:1", "A:SER:2"))}
    assert not any("disagree" in text for text in result.warnings)


def test_the_parts_of_one_run_are_not():
    rng = np.random.default_rng(8)
    slow = [np.arange(2000) // length % 2 for length in (700, 750)]
    wells = [*slow, *(synthetic.hopping(2000, 1, rng) for _ in range(6))]
    run = synthetic.table([synthetic.in_wells(own, rng) for own in wells], [50] * 40)
    result = rescca.analyze(run)
    assert result.pairs.dependence.max() > 0.7
    assert not discoveries(result)


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_a_few_shared_transitions_are_labelled_and_named(count):
    rng = np.random.default_rng(count)
    state = np.searchsorted([700, 1300, 2000, 2400][:count], np.arange(3000)) % 2
    wells = [state] * 4 + [synthetic.hopping(3000, 5, rng) for _ in range(6)]
    run = synthetic.table([synthetic.in_wells(own, rng) for own in wells])
    result = rescca.analyze(run, sites={"a": [1, 2, 5], "b": [3, 4, 6]})
    for row in (result.pairs.nlargest(1, "dependence").iloc[0], result.site_pairs.iloc[0]):
        assert (row.evidence, row.transitions) == ("few transitions", count)
    summary = " ".join(terminal_summary(result, "run").split())
    assert "Too few transitions to test" in summary
    assert f"{count} transition" in summary


@pytest.mark.parametrize("width", [1, 300])
@pytest.mark.parametrize(("quiver", "evidence"), [(0, "few transitions"), (3, "direct")])
def test_one_shared_move_hides_no_coupling_of_every_frame(width, quiver, evidence):
    rng = np.random.default_rng(width)
    shared = 60 * np.tanh((np.arange(3000) - 1200) / width) + rng.normal(0, quiver, 3000)
    others = [synthetic.in_wells(synthetic.hopping(3000, 5, rng), rng) for _ in range(6)]
    run = synthetic.table([*(shared + rng.normal(0, 2, 3000) for _ in range(2)), *others])
    assert rescca.analyze(run).pairs.nlargest(1, "dependence").evidence.item() == evidence


def test_replicas_from_one_start_are_one_witness_but_show_a_real_shift():
    rng = np.random.default_rng(9)
    dwells = np.vstack([[5, 5], 2 * 1500 ** rng.random((11, 2))])
    shifts = {}, {0: [0.7, 0.2, 0.1]}
    found = rescca.compare(*(synthetic.from_one_start(dwells, 5, 400, rng, own) for own in shifts))
    assert (found.residues.separation > 0.5).sum() >= 2
    assert found.residues.query("q < 0.05").residue.tolist() == ["A:LEU:1"]


def test_slow_residues_that_only_exchanges_move_are_not_coupled():
    for rng in map(np.random.default_rng, (0, 2)):
        rows = coldest(3000, 8, 20, rng) * 3000 + np.arange(3000)
        dwells = [3000] * 4 + list(10 ** rng.random(12))
        run = synthetic.table(
            [synthetic.independent_residue([3000] * 8, d, rng)[rows] for d in dwells]
        )
        assert rescca.analyze(run).pairs.dependence_q.min() > 0.05


def test_jitter_does_not_turn_one_shared_move_into_many():
    rng = np.random.default_rng(0)
    moved = [-60 + 40 * (np.arange(3000) > 1200) + rng.normal(0, 10, 3000) for _ in range(6)]
    free = [synthetic.independent_residue([3000], 10, rng) for _ in range(6)]
    pairs = rescca.analyze(synthetic.table(moved + free)).pairs
    assert set(pairs.nlargest(15, "dependence").evidence) <= {"few transitions", "drift"}


def test_runs_that_were_written_in_turn_get_no_q_values():
    run = synthetic.independent(12, 3000, np.random.default_rng(0))
    result = rescca.analyze(frames_of(run, np.arange(3000).reshape(4, -1).T.ravel()))
    assert result.pairs.direct_q.isna().all()
    assert "written in turn" in result.warnings[0]
