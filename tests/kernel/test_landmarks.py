import numpy as np
import pytest

from rescca.kernel.landmarks import RESIDUAL_TRACE, pivoted_cholesky
from rescca.kernel.von_mises import Kernel


@pytest.mark.parametrize("name", ["joint", "joint+single", "linear"])
@pytest.mark.parametrize("kappa", [0.5, 8, 200])
def test_the_factor_reproduces_the_kernel(name, kappa):
    rng = np.random.default_rng(0)
    kernel, degrees = Kernel(name, (kappa, 2), (1, 2)), rng.uniform(-180, 180, (300, 2))
    weights, scale = rng.dirichlet(np.ones(300)), 1e-3
    pivots, factor = pivoted_cholesky(kernel, degrees, weights, scale, rng, np.float64)
    residual = kernel(degrees, degrees) - factor.T @ factor
    assert len(set(pivots)) == len(pivots)
    assert abs(residual[pivots]).max() < 1e-10
    assert weights @ residual.diagonal() < RESIDUAL_TRACE * scale
