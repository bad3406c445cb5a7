import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.svm import SVC

from benchmarks.synthetic import hopping, in_wells, table
from rescca import InputError, classify, regress, sample_error_bounds, tsybakov
from rescca.kernel.von_mises import residue_kernel
from rescca.settings.definitions import Analysis
from rescca.studies.comparisons.classification import accuracy
from rescca.studies.observables import ridge
from rescca.studies.observables.bounds import smallest_penalty
from rescca.studies.observables.ridge import cross_validate, cross_validate_frames, joint_moments

# A small λ keeps even faint eigenfunctions, so that the features stand for the whole kernel.
FINE = {"regularization": 1e-6}


def ensemble(frames, rng, populations=(0.5, 0.3, 0.2)):
    wells = np.stack([hopping(frames, 1, rng, populations) for _ in range(3)], axis=1)
    degrees = in_wells(wells, rng)
    return table([degrees[:, 0], degrees[:, 1:]])


def gram(rows, columns):
    return sum(
        residue_kernel(rows, label, "joint+single", Analysis.kappa)(
            rows.degrees[:, span], columns.degrees[:, span]
        )
        for label, span in rows.spans.items()
    )


def target(dihedrals, rng):
    x = np.radians(dihedrals.degrees)
    return 5 + np.sin(x[:, 0]) + np.cos(x[:, 1] - x[:, 2]) + rng.normal(0, 0.3, len(x))


@pytest.mark.parametrize("spread", [0, 1])
@pytest.mark.parametrize(("settings", "tolerance"), [(FINE, 0.002), ({}, 0.03)])
def test_regression_agrees_with_kernel_ridge_on_new_frames(spread, settings, tolerance):
    rng = np.random.default_rng(1)
    seen, new, p = ensemble(800, rng), ensemble(200, rng), rng.lognormal(0, spread, 800)
    y, p = target(seen, rng), p / p.sum()
    fit = regress(seen, y, p, **settings)

    def centre(matrix):
        matrix = matrix - p @ gram(seen, seen)
        return matrix - (matrix @ p)[:, None]

    reference = KernelRidge(alpha=fit.penalty, kernel="precomputed")
    reference.fit(centre(gram(seen, seen)), y - p @ y, sample_weight=p)
    error = fit(new) - reference.predict(centre(gram(new, seen))) - p @ y
    assert np.sqrt(np.mean(error**2)) < tolerance * y.std()


@pytest.mark.parametrize(("settings", "tolerance"), [(FINE, 0.005), ({}, 0.03)])
def test_hinge_loss_agrees_with_svc(settings, tolerance):
    rng = np.random.default_rng(2)
    first, second = ensemble(600, rng), ensemble(300, rng, (0.1, 0.3, 0.6))
    both = np.vstack([first.degrees, second.degrees])
    seen, new = table([both[:, 0], both[:, 1:]]), ensemble(400, rng, (0.3, 0.3, 0.4))
    fit = classify(first, second, loss="hinge", **settings)
    reference = SVC(C=1 / (2 * fit.penalty), kernel="precomputed", tol=1e-6)
    weights = np.repeat([1 / 1200, 1 / 600], [600, 300])
    reference.fit(gram(seen, seen), np.repeat([-1, 1], [600, 300]), sample_weight=weights)
    expected = reference.decision_function(gram(new, seen))
    assert np.sqrt(np.mean((fit(new) - expected) ** 2)) < tolerance
    assert np.mean(np.sign(fit(new)) == np.sign(expected)) >= 0.99


def test_sign_of_the_regression_nears_the_bayes_accuracy():
    rng = np.random.default_rng(3)
    shares = np.array([0.5, 0.3, 0.2]), np.array([0.1, 0.3, 0.6])
    fit = classify(ensemble(3000, rng, shares[0]), ensemble(1000, rng, shares[1]))
    joint = [np.einsum("i,j,k", s, s, s) for s in shares]
    decision = np.concatenate([fit(ensemble(5000, rng, s)) for s in shares])
    right = accuracy(decision, np.repeat([-1, 1], 5000), np.full(10_000, 1e-4))
    assert right == pytest.approx(np.maximum(*joint).sum() / 2, abs=0.02)


@pytest.mark.parametrize("size", [5, ridge.FEW_FEATURES + 1])
def test_cross_validation_matches_refitting_without_each_fold(size):
    rng = np.random.default_rng(4)
    x, p = rng.normal(size=(900, size)) / np.sqrt(size), rng.random(900)
    y, p = x.sum(axis=1) + rng.normal(size=900), p / p.sum()
    folds = np.array_split(np.arange(900), 5)
    fit = ridge.cross_validate([ridge.joint_moments(x[f].T, y[f], p[f]) for f in folds], 900)
    errors = np.empty((5, len(ridge.CONSTANTS)))
    for i, fold in enumerate(folds):
        rest = p * ~np.isin(np.arange(900), fold)
        for j, constant in enumerate(ridge.CONSTANTS):
            model = Ridge(alpha=constant * (900 * rest.sum()) ** (-1 / 3))
            model.fit(x, y, sample_weight=rest / rest.sum())
            errors[i, j] = p[fold] @ (model.predict(x[fold]) - y[fold]) ** 2
    held_out = sum(errors[i, np.delete(errors, i, 0).sum(axis=0).argmin()] for i in range(5))
    assert fit.r2 == pytest.approx(1 - held_out / (p @ (y - p @ y) ** 2), abs=1e-4)


def test_tsybakov_function_is_the_weight_near_zero():
    curve = tsybakov([-1, 0.25, -0.5], [5, 2, 3]).set_index("level").share
    assert curve.loc[[0, 0.25, 0.9, 1]].tolist() == pytest.approx([0, 0.2, 0.5, 1])
    assert tsybakov([0, 2]).share.unique().tolist() == [0.5]
    with pytest.raises(InputError, match="one finite number"):
        tsybakov([0, np.nan])


def test_bounds_by_hand():
    # With δ = 4/e⁴, log(4/δ) = 4 and log(2/δ) = 4 − log 2.
    confidence = 1 - 4 / np.e**4
    bounds = sample_error_bounds(10**6, 0.25, 3, 4, confidence)
    assert bounds == pytest.approx((0.144 * (4 - np.log(2)), 0.576))
    assert smallest_penalty(10**6, 4, confidence) == pytest.approx(0.128)
    assert sample_error_bounds(10**6, 0.12, 3, 4, confidence).l2 is None
    with pytest.raises(InputError, match="confidence"):
        sample_error_bounds(100, 0.1, 1, 1, confidence=95)


def test_a_predictor_names_the_angle_that_it_lacks():
    rng = np.random.default_rng(5)
    seen = ensemble(100, rng)
    with pytest.raises(InputError, match="no angle A:LEU:2:chi1"):
        regress(seen, target(seen, rng))(table([seen.degrees[:, 0]]))
    with pytest.raises(InputError, match="`loss` is 'log'"):
        classify(seen, seen, loss="log")


def test_more_features_than_frames_give_the_fit_of_their_moments():
    rng = np.random.default_rng(0)
    features, p, fold = rng.normal(0.3, 0.2, (90, 60)), rng.dirichlet([3] * 60), np.arange(60) % 5
    y = features[:3].sum(axis=0) + rng.normal(2, 0.1, 60)
    folds = [
        joint_moments(features[:, own], y[own], p[own]) for own in fold == np.arange(5)[:, None]
    ]
    found, expected = cross_validate_frames(features, y, p, fold, 60), cross_validate(folds, 60)
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)
