"""Both scores against independent formulas and planted truths."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import scipy.linalg

import rescca
from benchmarks import synthetic
from rescca.kernel import CHEAP_INVERSION
from rescca.kernel.von_mises import centred_gram, residue_kernel
from rescca.scores.all_pairs import dependence_scores
from rescca.scores.direct import direct_scores


def scores(dihedrals, probabilities=None, **settings):
    result = rescca.analyze(dihedrals, probabilities, shifts=0, **settings)
    return np.stack([result.dependence, result.direct])


def grams(dihedrals, p, name="joint+single"):
    return [
        centred_gram(
            residue_kernel(dihedrals, label, name, (8, 8, 4, 2)), dihedrals.degrees[:, span], p
        )
        for label, span in dihedrals.spans.items()
    ]


@pytest.fixture(scope="module")
def tree():
    return synthetic.planted_tree(300, np.random.default_rng(3), residues=6)[0]


@pytest.fixture(scope="module")
def trp_cage(data):
    folder = data / "trp-cage-md"
    return rescca.load(folder / "trp-cage.xtc", folder / "trp-cage.pdb", frames={"stride": 20})


@pytest.fixture(scope="module")
def weights():
    return np.random.default_rng(4).dirichlet(np.full(300, 2))


def test_dense_agrees_with_a_generalized_eigensolver(tree, weights):
    result = rescca.analyze(tree, weights, solver="dense", regularization=1e-3, shifts=0)
    matrices, labels, zero = grams(tree, weights), list(tree.spans), np.zeros((300, 300))
    for a, b in [(0, 1), (2, 5)]:
        s = matrices[a] @ matrices[b]
        m, n = (matrices[i] @ matrices[i] + 1e-3 * np.eye(300) for i in (a, b))
        problem = np.block([[zero, s], [s.T, zero]]), scipy.linalg.block_diag(m, n)
        expected = scipy.linalg.eigh(*problem, eigvals_only=True)[-1]
        assert result.dependence.iloc[a, b] == pytest.approx(expected, abs=1e-8)
        rho, alpha, theta = result.dual(labels[a], labels[b])
        found = [rho, alpha @ s @ theta, alpha @ m @ alpha, theta @ n @ theta]
        np.testing.assert_allclose(found, [expected, expected, 1, 1], atol=1e-8)


@pytest.mark.parametrize("solver", ["dense", "low-rank"])
def test_linear_kernel_at_tiny_lambda_is_classical_cca(tree, solver):
    found = scores(tree, kernel="linear", regularization=1e-12, solver=solver)[0]
    radians = [np.radians(tree.degrees[:, span]) for span in tree.spans.values()]
    circles = [np.hstack([np.cos(x), np.sin(x)]) for x in radians]
    for a, b in combinations(range(6), 2):
        angles = scipy.linalg.subspace_angles(*(circles[i] - circles[i].mean(0) for i in (a, b)))
        assert found[a, b] == pytest.approx(np.cos(angles.min()), abs=1e-6)


@pytest.mark.parametrize("kernel", ["joint", "joint+single"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", ["tree", "trp_cage"])
def test_low_rank_is_within_a_hundredth_of_dense(request, name, weighted, kernel):
    dihedrals = request.getfixturevalue(name)
    p = np.random.default_rng(5).lognormal(size=dihedrals.n_frames) if weighted else None
    settings = {"kernel": kernel, "regularization": 1e-3}
    dense = scores(dihedrals, p, solver="dense", **settings)
    np.testing.assert_allclose(scores(dihedrals, p, **settings), dense, atol=0.01)


@pytest.mark.parametrize("gamma", [0.02, 2.0])
def test_direct_is_the_correlation_of_ridge_residuals(tree, weights, gamma):
    features = []
    for gram in grams(tree, weights):
        s, u = np.linalg.eigh(gram)
        features.append((u * s / np.sqrt(s**2 + 1e-3))[:, s > 1e-6])
    found = scores(tree, weights, solver="dense", regularization=1e-3, direct_regularization=gamma)
    for a, b in combinations(range(6), 2):
        rest = np.hstack([f for i, f in enumerate(features) if i not in (a, b)])
        gram = rest.T @ rest + min(gamma, gamma**2) * np.eye(rest.shape[1])
        hat = rest @ np.linalg.solve(gram, rest.T)
        x, y = (
            f
            @ np.linalg.inv(np.linalg.cholesky((1 + gamma) * np.eye(f.shape[1]) - f.T @ hat @ f)).T
            for f in (features[a], features[b])
        )
        assert found[1, a, b] == pytest.approx(np.linalg.norm(x.T @ (y - hat @ y), 2), abs=2e-3)


@pytest.mark.parametrize("gamma", [0.03, 0.5])
def test_pruning_and_single_precision_keep_the_direct_scores_of_many_features(gamma):
    rng, size = np.random.default_rng(7), 1400
    raw = rng.normal(size=(3000, size))
    raw[:, 20::20] += raw[:, :-20:20]
    # Each residue's 20 features are orthogonal, and its last four faint enough to be pruned.
    f = np.r_[np.linspace(0.99, 0.3, 16), [0.004] * 4]
    features = np.hstack([np.linalg.qr(block)[0] * f for block in np.split(raw, 70, axis=1)])
    matrix, epsilon = features.T @ features, gamma**2
    assert np.sum(matrix.diagonal() > 0.01) > CHEAP_INVERSION
    found = direct_scores(matrix.copy(), np.arange(0, size + 1, 20), gamma, threads=2)
    precision = np.linalg.inv(matrix + epsilon * np.eye(size))
    for a, b in [(0, 1), (0, 2), (30, 31), (5, 69)]:
        both = np.r_[20 * a : 20 * a + 20, 20 * b : 20 * b + 20]
        v = np.linalg.inv(precision[np.ix_(both, both)])
        damped = v + np.diag(1 + gamma - epsilon - matrix.diagonal()[both])
        left, right = (np.linalg.cholesky(damped[s, s]) for s in (slice(20), slice(20, 40)))
        expected = np.linalg.norm(np.linalg.solve(left, np.linalg.solve(right, v[20:, :20]).T), 2)
        assert found[a, b] == pytest.approx(expected, abs=5e-4)


def test_the_seed_chooses_the_frames_of_canonical_functions():
    # With two wells there is one canonical function, which only the noise of a sample can move.
    rng = np.random.default_rng(8)
    wells = rng.integers(2, size=10_000)
    followed = np.where(rng.random(10_000) < 0.1, 1 - wells, wells)
    dihedrals = synthetic.table([synthetic.in_wells(own, rng) for own in (wells, followed)])
    result, pair = rescca.analyze(dihedrals, shifts=0), list(dihedrals.spans)[:2]
    other = replace(result, settings=result.settings | {"seed": 1})
    x = dihedrals.degrees[:, :1]
    ours, theirs = (np.abs(r.canonical(*pair).first(x)) for r in (result, other))
    assert 1e-4 < np.abs(ours - theirs).mean() < 0.05


def test_compiled_singular_values_equal_lapacks():
    rng = np.random.default_rng(6)
    offsets = np.cumsum([0, 1, 2, 0, 40, 7, 7, 3, 7])
    matrix = rng.normal(0, 0.05, (offsets[-1], offsets[-1]))
    matrix[50:57, 43:50] = 0.5 * np.linalg.qr(rng.normal(size=(7, 7)))[0]  # All values equal.
    matrix[60:67, 43:50] = np.outer(rng.random(7), rng.random(7)) / 10  # Rank one.
    found = dependence_scores(matrix, offsets, threads=2)
    for b, a in combinations(range(8), 2):
        block = matrix[offsets[a] : offsets[a + 1], offsets[b] : offsets[b + 1]]
        assert found[a, b] == pytest.approx(np.linalg.norm(block, 2) if block.size else 0, abs=1e-7)


@pytest.mark.parametrize("seed", range(3))
def test_scores_ignore_turns_flips_and_order(seed):
    rng = np.random.default_rng(seed)
    tree = synthetic.planted_tree(4000, rng, residues=8)[0]
    tree = replace(tree, columns=tuple(column.replace("LEU", "PHE") for column in tree.columns))
    expected, degrees = scores(tree), tree.degrees
    rings = np.array(["PHE" in column and column.endswith("chi2") for column in tree.columns])
    assert rings.any()
    for changed in (
        degrees + rng.uniform(-180, 180, degrees.shape[1]),
        degrees + 360 * rng.integers(-2, 3, degrees.shape),
        degrees + 180 * rings * rng.integers(0, 2, degrees.shape),
        rng.permutation(degrees),
    ):
        np.testing.assert_allclose(scores(replace(tree, degrees=changed)), expected, atol=0.005)
    order = rng.permutation(8)
    columns = np.r_[tuple(list(tree.spans.values())[i] for i in order)]
    shuffled = rescca.Dihedrals(degrees[:, columns], tuple(tree.columns[i] for i in columns))
    np.testing.assert_allclose(scores(shuffled), expected[:, order][:, :, order], atol=1e-4)


@pytest.mark.parametrize(("solver", "tolerance"), [("dense", 1e-4), ("low-rank", 0.005)])
def test_doubling_a_probability_equals_repeating_the_frame(tree, solver, tolerance):
    counts = np.where(np.arange(300) < 80, 2, 1)
    repeated = replace(tree, degrees=np.repeat(tree.degrees, counts, axis=0))
    settings = {"regularization": 1e-3, "direct_regularization": 0.1, "solver": solver}
    expected = scores(repeated, **settings)
    np.testing.assert_allclose(scores(tree, counts, **settings), expected, atol=tolerance)


def test_unequal_weights_leave_independent_residues_independent():
    rng = np.random.default_rng(7)
    dihedrals = synthetic.table([synthetic.in_wells(rng.integers(3, size=3000), rng) for _ in "ab"])
    assert scores(dihedrals, rng.lognormal(0, 0.5, 3000), regularization=1e-6)[0, 0, 1] < 0.15


@pytest.mark.parametrize("solver", ["dense", "low-rank"])
def test_rigid_residues_score_zero(tree, weights, solver):
    columns = (*tree.columns, "B:SER:1:chi1", "B:SER:2:chi1")
    rigid = rescca.Dihedrals(np.hstack([tree.degrees, np.full((300, 2), 61.3)]), columns)
    found = scores(rigid, weights, solver=solver)
    np.testing.assert_allclose(found[:, 6:], [np.eye(8)[6:]] * 2, atol=1e-15)
    np.testing.assert_allclose(found[:, :6, :6], scores(tree, weights, solver=solver), atol=1e-5)


def test_a_wholly_rigid_ensemble_gives_zeros_and_no_findings():
    pairs = rescca.analyze(synthetic.table([np.full(50, 60.0)] * 3)).pairs
    assert pairs[["dependence", "direct", "direct_q"]].to_numpy().tolist() == [[0, 0, 1]] * 3


def test_xor_of_two_angles_is_found_though_neither_shows_it():
    rng = np.random.default_rng(8)
    bits = rng.integers(2, size=(4000, 2))
    both, target = synthetic.in_wells(bits, rng), synthetic.in_wells(bits[:, 0] ^ bits[:, 1], rng)
    assert scores(synthetic.table([both, target]))[:, 0, 1].min() > 0.9
    assert scores(synthetic.table([both[:, 0], both[:, 1], target]))[0, :2, 2].max() < 0.1


def test_an_isolated_pair_rises_with_its_coupling_to_a_perfect_one():
    rng = np.random.default_rng(9)
    leader, others = rng.integers(3, size=4000), list(rng.integers(3, size=(4, 4000)))
    found = []
    for share in (0, 0.2, 0.4, 0.6, 0.8, 0.95, 1):
        wells = [leader, synthetic.copying(leader, share, rng), *others]
        found.append(scores(synthetic.table([synthetic.in_wells(w, rng) for w in wells]))[1, 0, 1])
    assert np.all(np.diff(found) > 0)
    assert found[-1] > 0.95


def test_direct_score_drops_the_far_ends_of_a_chain():
    rng = np.random.default_rng(10)
    a = rng.integers(3, size=5000)
    b = synthetic.copying(a, 0.8, rng)
    wells = a, b, synthetic.copying(b, 0.8, rng)
    dependence, direct = scores(synthetic.table([synthetic.in_wells(w, rng) for w in wells]))
    assert dependence[0, 2] > 0.55
    assert direct[0, 2] < 0.2 * min(direct[0, 1], direct[1, 2])


def test_canonical_functions_reach_the_dependence():
    dihedrals = synthetic.slow_chain(3000, 1, np.random.default_rng(11))
    result = rescca.analyze(dihedrals, regularization=1e-4, shifts=0)
    pair = result.canonical("A:SER:1", "A:SER:2")
    u, v = pair.first(dihedrals.degrees[:, :1]), pair.second(dihedrals.degrees[:, 1:2])
    np.testing.assert_allclose([u.mean(), u.std(), v.std()], [0, 1, 1], atol=0.01)
    assert np.mean(u * v) == pytest.approx(result.dependence.iloc[0, 1], abs=0.01)


@pytest.mark.parametrize(
    ("frames", "residues", "settings", "message"),
    [
        (1, 3, {}, "only one conformation"),
        (50, 1, {}, "two residues"),
        (2, 3001, {}, "limit of 3,000"),
        (6000, 3, {"solver": "dense"}, "solver: low-rank"),
        (50, 3, {"regularization": 0}, "regularization"),
        (50, 3, {"probabilities": np.ones(49)}, "49"),
    ],
)
def test_refusals(frames, residues, settings, message):
    with pytest.raises(rescca.InputError, match=message):
        rescca.analyze(synthetic.table([np.zeros(frames)] * residues), **settings)
