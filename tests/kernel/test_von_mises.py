import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from rescca import Dihedrals
from rescca.kernel.basis import fit_basis, subsample
from rescca.kernel.features import FeatureMap
from rescca.kernel.von_mises import Kernel, centred_gram, residue_kernel

KAPPA = (8, 8, 4, 2)


def circle(degrees):
    return np.stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], axis=1)


def test_kernels_are_built_from_gaussians_on_the_circle():
    x = np.random.default_rng(0).uniform(-180, 180, (30, 2))
    first, second = rbf_kernel(circle(x[:, 0]), gamma=4), rbf_kernel(circle(x[:, 1]), gamma=2)
    expected = {
        "joint": first * second,
        "joint+single": first * second + first + second,
        "linear": sum(circle(angle) @ circle(angle).T for angle in x.T),
    }
    for name, values in expected.items():
        kernel = Kernel(name, (8, 4), (1, 1))
        np.testing.assert_allclose(kernel(x, x), values, atol=1e-12)
        np.testing.assert_allclose(values.diagonal(), kernel.diagonal)


@pytest.mark.parametrize(
    ("name", "protonated", "kappa", "folds"),
    [
        ("PHE", False, (8, 8, 2), (1, 1, 2)),
        ("ASP", False, (8, 8, 2), (1, 1, 2)),
        ("ASP", True, (8, 8, 8), (1, 1, 1)),
        ("ASH", False, (8, 8, 8), (1, 1, 1)),
        ("CASP", False, (8, 8, 2), (1, 1, 2)),
        ("NPHE", False, (8, 8, 2), (1, 1, 2)),
        ("TYM", False, (8, 8, 2), (1, 1, 2)),
        ("ASPP", False, (8, 8, 8), (1, 1, 1)),
        ("HIS", False, (8, 8, 8), (1, 1, 1)),
    ],
)
def test_only_symmetric_groups_are_folded(name, protonated, kappa, folds):
    label = f"A:{name}:1"
    columns = tuple(f"{label}:{angle}" for angle in ("psi", "chi1", "chi2"))
    dihedrals = Dihedrals(np.zeros((2, 3)), columns, protonated=frozenset([label] * protonated))
    assert residue_kernel(dihedrals, label, "joint", KAPPA) == Kernel("joint", kappa, folds)


def test_centring_is_the_projection_along_the_weights():
    rng = np.random.default_rng(1)
    x, p = rng.uniform(-180, 180, (40, 1)), rng.dirichlet(np.ones(40))
    kernel, w = Kernel("joint", (8,), (1,)), np.sqrt(p)
    projection = np.eye(40) - np.outer(w, w)
    expected = projection @ (np.outer(w, w) * kernel(x, x)) @ projection
    np.testing.assert_allclose(centred_gram(kernel, x, p), expected, atol=1e-14)


@pytest.mark.parametrize("name", ["joint", "joint+single", "linear"])
def test_tabulated_features_have_the_kernels_spectrum(name):
    rng = np.random.default_rng(2)
    x = rng.choice([-60, 60, 540], (700, 3)) + rng.normal(0, 12, (700, 3))
    kernel, p = Kernel(name, (8, 8, 1), (1, 1, 2)), np.full(700, 1 / 700)
    basis = fit_basis(kernel, x, p, 1e-3, rng)
    features = np.empty((basis.size, 700), dtype=np.float32)
    FeatureMap(basis).fill(x, features)
    np.testing.assert_allclose(features.T, basis(x), atol=0.03)
    found = np.linalg.eigvalsh(np.cov(features, bias=True))[::-1]
    exact = np.linalg.eigvalsh(centred_gram(kernel, x, p))[::-1]
    np.testing.assert_allclose(found[:6], exact[:6], atol=2e-3)


def test_a_subsample_stands_for_the_weighted_frames():
    p = np.where(np.arange(100_000) < 1000, 99.0, 1.0)
    frames, weights = subsample(p / p.sum(), 500, seed=0)
    assert len(frames) <= 500
    assert weights[frames < 1000].sum() == pytest.approx(0.5, abs=0.003)
