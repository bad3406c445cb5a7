"""Both ways to invert, against NumPy."""

import numpy as np
import pytest

from rescca.kernel import moments
from rescca.scores import inversion


@pytest.fixture(params=[1000, 10], ids=["lapack", "sweep"], autouse=True)
def method(request, monkeypatch):
    monkeypatch.setattr(inversion, "LARGEST_FOR_LAPACK", request.param)
    monkeypatch.setattr(inversion, "BLOCK", 48)
    monkeypatch.setattr(moments, "PANEL", 20)


@pytest.mark.parametrize(("dtype", "error"), [(np.float64, 1e-10), (np.float32, 1e-3)])
def test_only_the_lower_triangle_counts(dtype, error):
    rng = np.random.default_rng(0)
    features = rng.standard_normal((205, 150))
    matrix = features @ features.T / 150 + 0.01 * np.eye(205)
    given = (np.tril(matrix) + np.triu(rng.standard_normal(matrix.shape), 1)).astype(dtype)
    found = inversion.invert_lower(given)
    np.testing.assert_allclose(np.tril(found), np.tril(np.linalg.inv(matrix)), atol=error)


def test_a_matrix_that_is_not_positive_definite_is_refused():
    with pytest.raises(np.linalg.LinAlgError):
        inversion.invert_lower(np.diag([1.0] * 60 + [-1.0]))
