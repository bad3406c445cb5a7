import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.stats

from benchmarks.comparison_cases import LOST, SHIFTED, Process, planted
from benchmarks.shared import ROOT
from benchmarks.synthetic import copying, hopping, in_wells, table
from rescca import Dihedrals, InputError, analyze, classify, compare, explain, regress
from rescca.api.ensembles import sample
from rescca.protein.chemistry import CHI_ATOMS, parent_name
from rescca.report.files.comparison import comparison_summary, write_comparison
from rescca.studies.comparisons.correspondence import correspond
from rescca.support.parallel import blas_threads

SEQUENCE = "MET THR GLU TYR LYS LEU VAL VAL VAL GLY ALA GLY GLY VAL GLY LYS SER ALA LEU THR ILE"


def protein(sequence=SEQUENCE, chain="A", start=1, frames=60, seed=0):
    labels = [f"{chain}:{name}:{start + i}" for i, name in enumerate(sequence.split())]
    columns = [
        f"{label}:chi{i + 1}"
        for label, name in zip(labels, sequence.split(), strict=True)
        for i in range(min(len(CHI_ATOMS[parent_name(name)]), 2))
    ]
    rng = np.random.default_rng(seed)
    degrees = in_wells(rng.integers(2, size=(frames, len(columns))), rng)
    return Dihedrals(degrees, tuple(columns), residues=tuple(labels), source=f"{chain}.xtc")


def serines(wells, rng, replicas=()):
    return table([in_wells(own, rng) for own in wells], replicas)


def discoveries(result):
    return int((result.residues.q < 0.05).sum() + (result.pairs.q < 0.05).sum())


@pytest.fixture(scope="module")
def changed():
    first, second, _ = planted(np.random.default_rng(0), residues=12)
    return first, second, compare(first, second)


def test_planted_changes_rank_first(changed):
    first, _, result = changed
    labels, top = list(first.spans), result.pairs.iloc[0]
    assert result.residues.residue[0] == labels[SHIFTED]
    assert (top.residue_a, top.residue_b) == tuple(labels[i] for i in LOST)
    assert top.difference == pytest.approx(top.direct_second - top.direct_first)
    assert max(top.difference, top.dependence_difference) < -0.3
    assert max(top.q, result.residues.q[0]) < 0.01
    assert discoveries(result) == 2


def test_a_pairs_p_value_is_that_of_its_difference_and_error(changed):
    for prefix in ("", "dependence_"):
        pairs = changed[2].pairs
        t, p = pairs[f"{prefix}difference"].abs() / pairs[f"{prefix}se"], pairs[f"{prefix}p"]
        low, high = (2 * scipy.stats.t.sf(t, freedom) for freedom in (18, 9))
        assert (p >= low * 0.999).all()
        assert (p <= np.maximum(high * 1.001, p.min())).all()


def test_separation_is_the_planted_share_of_variance():
    rng = np.random.default_rng(1)
    a, b = np.array([0.6, 0.3, 0.1]), np.array([0.2, 0.3, 0.5])
    states = (serines([hopping(n, 1, rng, p)] * 2, rng) for n, p in ((9000, a), (4000, b)))
    row = compare(*states, shifts=0).residues.iloc[0]
    assert row.separation == pytest.approx(np.sum((a - b) ** 2 / (a + b)) / 2, abs=0.02)
    assert row.accuracy == pytest.approx(np.maximum(a, b).sum() / 2, abs=0.02)


def test_equal_states_keep_the_scores_of_their_own_analyses():
    rng = np.random.default_rng(2)
    first, second = (Process(8, 3, rng, most_angles=1).run([1500], rng) for _ in range(2))
    with blas_threads(2):
        result = compare(first, second, shifts=0)
    for dihedrals, column in ((first, "direct_first"), (second, "direct_second")):
        direct = analyze(dihedrals, **result.settings).direct
        expected = [direct.loc[a, b] for a, b in result.pairs[["residue_a", "residue_b"]].values]
        np.testing.assert_allclose(result.pairs[column], expected, atol=0.005)
    assert result.pairs[["p", "q"]].isna().all(axis=None)
    assert result.residues[["p", "q"]].isna().all(axis=None)


def test_swapping_the_states_changes_the_sign():
    rng = np.random.default_rng(3)
    first, second = (Process(6, 3, rng, most_angles=1).run([n], rng) for n in (2000, 800))
    there, back = (
        compare(*states).pairs.set_index(["residue_a", "residue_b"]).sort_index().difference
        for states in ((first, second), (second, first))
    )
    np.testing.assert_allclose(there, -back, atol=0.005)


def test_the_shorter_run_does_not_score_higher():
    rng = np.random.default_rng(4)
    process = Process(14, 20, rng, most_angles=1)
    first, second = process.run([8000], rng), process.run([1000], rng)
    result = compare(first, second, shifts=0)
    naive = analyze(second, **result.settings).direct - analyze(first, **result.settings).direct
    assert naive.mean(axis=None) > 0.04
    assert abs(result.pairs.difference.mean()) < 0.015


@pytest.mark.parametrize("slowest", [30, 2000])
def test_two_runs_of_one_process_do_not_differ(slowest):
    quiet = 0
    for seed in range(5):
        rng = np.random.default_rng(seed)
        process = Process(8, slowest, rng, most_angles=1)
        quiet += not discoveries(compare(process.run([3000], rng), process.run([1000], rng)))
    assert quiet >= 4


def test_freezing_a_residue_changes_no_coupling_that_it_never_had():
    rng = np.random.default_rng(5)
    first, second = ([hopping(2000, 10, rng, [0.4, 0.3, 0.3]) for _ in range(6)] for _ in range(2))
    second[0] = 0 * second[0]
    result = compare(serines(first, rng), serines(second, rng))
    assert result.residues.q[0] < 0.001
    assert discoveries(result) == 1


@pytest.mark.parametrize(
    ("dwell", "replicas", "supported"),
    [(20, 1, False), (20, 8, False), (10**6, 8, True), (1, 1, True)],
    ids=["one run", "starts unknown", "starts differ", "independent frames"],
)
def test_a_residue_that_never_moves_needs_independent_starts_or_frames(dwell, replicas, supported):
    rng, lengths = np.random.default_rng(6), [1200 // replicas] * replicas

    def other():
        return np.concatenate([hopping(n, dwell, rng, [1 / 3] * 3) for n in lengths])

    first, second = (
        serines([np.full(1200, well), other(), other(), other()], rng, lengths) for well in (0, 1)
    )
    result = compare(first, second)
    assert result.residues.separation[0] > 0.99
    assert (result.residues.q[0] < 0.05) == supported
    assert not any("only one run" in w for w in result.warnings)
    assert any("Large but unsupported: A:SER:1" in w for w in result.warnings) != supported


def test_a_coupling_in_one_replica_of_three_is_no_change():
    rng = np.random.default_rng(7)
    parent, other = hopping(9000, 1, rng), hopping(9000, 1, rng)
    child = np.r_[copying(parent[:3000], 0.9, rng), other[3000:]]
    first, second = (serines([parent, own], rng, [3000] * 3) for own in (child, other))
    pair = compare(first, second).pairs.iloc[0]
    assert pair.difference < -0.2
    assert pair.q > 0.05


def test_weights_can_undo_a_shift():
    rng = np.random.default_rng(8)
    a, b = np.array([0.6, 0.3, 0.1]), np.array([0.2, 0.3, 0.5])
    ours, theirs = ([hopping(3000, 1, rng, p), hopping(3000, 1, rng, a)] for p in (a, b))
    first, second = serines(ours, rng), serines(theirs, rng)
    assert discoveries(compare(first, second)) == 1
    assert discoveries(compare(first, second, None, (a / b)[theirs[0]])) == 0


def test_a_view_reads_the_right_cells():
    whole = protein()
    view = whole.view(np.r_[40:50, 5:20], whole.columns[5:7] + whole.columns[:2])
    expected = whole.degrees[np.r_[40:50, 5:20]][:, [5, 6, 0, 1]]
    for rows in (slice(None), slice(7, 13), slice(10, 99), np.array([0, 9, 10, 24])):
        np.testing.assert_array_equal(view.degrees[rows, 1:4], expected[rows, 1:4])


def test_mutated_and_unmatched_residues_are_listed():
    other = SEQUENCE.replace("TYR", "TRP").replace("GLU", "GLH").removeprefix("MET ") + " GLN"
    result = compare(protein(), protein(other, start=2, seed=1), shifts=0)
    odd = result.residues[result.residues.status != "matched"]
    assert odd[["residue", "other_residue", "status"]].values.tolist() == [
        ["A:MET:1", "", "unmatched"],
        ["A:TYR:4", "A:TRP:4", "mutated"],
        ["", "A:GLN:22", "unmatched"],
    ]
    assert odd.separation.isna().all()
    assert result.summary["matched_by"] == "chain and number"
    assert {"A:TYR:4", "A:GLU:3"} <= set(result.pairs.residue_a)
    assert "A:MET:1" not in result.labels


def test_a_residue_without_angles_in_one_state_is_unmatched():
    whole = protein()
    kept = [i for i, column in enumerate(whole.columns) if ":TYR:4:" not in column]
    columns = tuple(whole.columns[i] for i in kept)
    cut = Dihedrals(whole.degrees[:, kept], columns, (), whole.residues, warnings=("No CG.",))
    result = compare(whole, cut, shifts=0)
    assert result.residues.query("status == 'unmatched'").residue.tolist() == ["A:TYR:4"]
    assert "Second state: No CG." in result.warnings


def test_a_chain_dropped_before_sampling_is_unmatched(tmp_path):
    atoms = (ROOT / "data" / "ubiquitin-1ubi" / "1ubi.pdb").read_text().splitlines()
    atoms = [line for line in atoms if line.startswith("ATOM") and int(line[22:26]) < 18]
    path = tmp_path / "hairpin.pdb"
    path.write_text("".join(f"{a[:21]}{'AB'[int(a[22:26]) > 9]}{a[22:]}\n" for a in atoms))
    both, alone = (sample(path, conformations=20, drop=drop) for drop in ((), ("chain B",)))
    unmatched = [pair[:2] for pair in correspond(both, alone).residues if pair.status != "matched"]
    assert unmatched == [(label, "") for label in both.residues[9:]]


@pytest.mark.parametrize(("chain", "start"), [("A", 2), ("B", 1), ("P", 301)])
def test_other_numbering_is_aligned(chain, start):
    matching = correspond(protein(), protein(chain=chain, start=start))
    assert matching.matched_by == "sequence alignment"
    assert matching.residues[6][:3] == ("A:VAL:7", f"{chain}:VAL:{start + 6}", "matched")


@pytest.mark.parametrize("names", [("ASP", "ASH"), ("ASH", "ASP")])
def test_the_names_of_an_acids_oxygens_do_not_separate_states(names):
    first, second = (protein(f"{name} SER", frames=500) for name in names)
    second.degrees[:, 1] += 180
    assert compare(first, second, shifts=0).residues.separation.max() < 0.01


def test_the_dense_solver_is_not_dropped_silently():
    first, second = protein("SER THR"), protein("SER THR", seed=1)
    values = first.degrees[:, 0]
    for function, other in ((compare, second), (explain, values)):
        found = function(first, other, solver="dense", shifts=0)
        assert found.settings["solver"] == "low-rank"
        assert "`solver: dense`" in found.warnings[0]
    for function, other in ((classify, second), (regress, values)):
        with pytest.warns(UserWarning, match="`solver: dense`"):
            function(first, other, solver="dense")


def test_refusals():
    stranger = protein("TRP PRO CYS HIS ASN GLN PHE ASP ARG TRP CYS PRO HIS PHE ASN TRP", "B")
    with pytest.raises(InputError, match=r"B\.xtc: .* compared with A\.xtc, .* do not align"):
        compare(protein(), stranger)
    with pytest.raises(InputError, match="do not align"):
        compare(protein(), replace(protein("TRP PRO CYS HIS ASN GLN PHE ASP ARG"), source=None))
    backbone = Dihedrals(np.ones((60, 2)), ("A:MET:1:psi", "A:THR:2:psi"), (), protein().residues)
    with pytest.raises(InputError, match="no residue has the same angle"):
        compare(protein(), backbone)
    with pytest.raises(InputError, match="needs 10 conformations, and this has 4"):
        compare(protein(), protein(frames=4))
    with pytest.raises(InputError, match="shift"):
        compare(protein(), protein(), shift=0)


def test_files_and_summary(changed, tmp_path):
    first, _, result = changed
    write_comparison(replace(result, names=("=wild $type$", "mutant")), "key", tmp_path)
    tmp_path /= "compare/key"
    shifted, facts = result.residues.residue[0], json.loads((tmp_path / "summary.json").read_text())
    assert facts["names"] == ["=wild $type$", "mutant"]
    assert facts["direct_regularization"] == result.settings["direct_regularization"]
    assert pd.read_csv(tmp_path / "residues.csv").residue[0] == shifted
    assert len(pd.read_csv(tmp_path / "pairs.csv")) == 66
    saved = pd.read_csv(tmp_path / "distributions.csv", index_col=[0, 1, 2])
    counts = np.histogram(first.degrees[:, first.spans[shifted].start], 36, (-180, 180))[0]
    np.testing.assert_allclose(
        saved.loc[shifted, "chi1", "'=wild $type$"], counts / 6000, atol=1e-6
    )
    assert list(saved.columns[[0, -1]]) == ["-175", "175"]
    pictures = {path.stem for path in tmp_path.glob("*.png")}
    assert pictures == {"difference", "separation", "distributions", "tsybakov"}
    lines = comparison_summary(result).splitlines()
    assert shifted in lines[1]
    assert "1 direct coupling changes" in lines[2]
    assert "Warning: A state has only one run" in lines[3]
