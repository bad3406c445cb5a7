import numpy as np
import pytest

from rescca.significance.null import squares
from rescca.significance.timeline import PANEL_ROWS, Spectra, Timeline, panels, products


@pytest.mark.parametrize("lengths", [[3000], [1, 2, 17, 500, 900]])
def test_levels_and_their_slow_part_add_up_to_the_covariance(lengths):
    rng, n = np.random.default_rng(0), sum(lengths)
    p = np.exp(2 * rng.standard_normal(n))
    p *= n / p.sum()
    series = (3 + rng.standard_normal((PANEL_ROWS + 9, n)).cumsum(axis=1) / 20).astype(np.float32)
    timeline = Timeline(p, np.cumsum([0, *lengths]))
    slow = timeline.slow_part(series)
    levels = products(timeline.rooted(timeline.centre(series.copy())), len(series))
    expected = np.cov(series, aweights=p, bias=True)
    np.testing.assert_allclose((levels + slow @ slow.T) / n, expected, atol=1e-4)


def test_squares_by_panels_are_the_dense_sum():
    rng, real, count = np.random.default_rng(1), PANEL_ROWS + 44, 2 * PANEL_ROWS + 88
    c, power, w, u = (
        rng.random(shape, np.float32) for shape in ((count, real), (count, 5), count, real)
    )
    row, out = np.arange(count) // 3, np.zeros((count // 3, real // 3))
    for rows in panels(count):
        squares(c[rows], Spectra(power)[rows, :real], rows.start, u, w, row, out)
    clock = 1 + np.outer(np.pad(u, (0, count - real)), u)
    terms = np.outer(w, w[:real]) * c**2 / (power @ power[:real].T * clock)
    np.testing.assert_allclose(out, terms.reshape(-1, 3, real // 3, 3).sum(axis=(1, 3)), rtol=1e-5)
