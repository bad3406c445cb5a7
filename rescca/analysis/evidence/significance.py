"""P-values from a few circular shifts, by pooling the standardised scores of all pairs."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from rescca.arrays import Array

# Two residues shifted to within this share of a replica of each other keep part of their real
# coupling, so that shift says nothing about that pair's null.
ALIGNED = 0.05

# A score is standardised against no fewer other values than this.
FEWEST_VALUES = 3

# Null scores that vary by less than this belong to a rigid residue, and their z is 0/0.
SMALLEST_SPREAD = 1e-6

# The pool's largest values are too few to count; a fitted exponential tail replaces them.
TAIL_VALUES = 30


class Tested(NamedTuple):
    """For each pair: the p-value (NaN where no test is possible) and the null's mean score."""

    p: Array
    null: Array


def apart(first: Array, second: Array | float) -> Array:
    """Whether shifts, as shares of a run in [0, 1), differ by more than `ALIGNED` on the circle."""
    return np.abs(np.abs(first - second) - 0.5) < 0.5 - ALIGNED


def _standardise(values: Array, others: Array, usable: Array) -> Array:
    """The z-scores of (tests,) values against the usable of (shifts, tests) others, or NaN."""
    count = usable.sum(axis=0)
    mean = (others * usable).sum(axis=0) / np.maximum(count, 1)
    spread = np.sqrt((((others - mean) * usable) ** 2).sum(axis=0) / np.maximum(count - 1, 1))
    valid = (count >= FEWEST_VALUES) & (spread * mean > SMALLEST_SPREAD)
    return np.where(valid, (values - mean) / np.where(valid, spread, 1), np.nan)


def pooled_p_values(z: Array, pool: Array) -> Array:
    """P(Z ≥ z) under a pooled null; NaN stays NaN.

    Beyond the pool's `TAIL_VALUES`-th largest value u, P falls as exp(−(z − u)/β), with β the mean
    excess over u. Without that, a lone true pair could not get below q = 1/shifts.
    """
    pool = np.sort(pool[np.isfinite(pool)])
    p = (1 + len(pool) - np.searchsorted(pool, z - 1e-6)) / (1 + len(pool))
    tail = min(TAIL_VALUES, len(pool) // 4)
    if tail >= FEWEST_VALUES:
        start = pool[-tail - 1]
        scale = max(float(np.mean(pool[-tail:] - start)), 0.25)
        beyond = (1 + tail) / (1 + len(pool)) * np.exp(-np.maximum(z - start, 0) / scale)
        p = np.where(z > start, np.maximum(beyond, 1e-300), p)
    return np.where(np.isnan(z), np.nan, p)


def shift_test(observed: Array, shifted: Array, lags: Array) -> Tested:
    """Test scores against their values under circular shifts.

    Every value, observed or shifted, is standardised against the same test's shifted values that
    lie more than `ALIGNED` away from it, so that both kinds are treated alike. The square root
    evens out the skew, which differs between fast and slow residues.

    Parameters
    ----------
    observed
        Shape (tests,), not negative.
    shifted, lags
        Shape (shifts, tests): the scores, and the shift of one side against the other as a share
        of the run, in [0, 1).
    """
    usable = apart(lags, 0.0)
    roots = np.sqrt(shifted)
    z = _standardise(np.sqrt(observed), roots, usable)
    pool = [
        _standardise(root, roots, usable & apart(lags, lag))[own & np.isfinite(z)]
        for root, lag, own in zip(roots, lags, usable, strict=True)
    ]
    counted = usable | ~usable.any(axis=0)
    null = (shifted * counted).sum(axis=0) / counted.sum(axis=0)
    return Tested(pooled_p_values(z, np.concatenate(pool)), null)


def q_values(p: Array) -> Array:
    """Benjamini–Hochberg: q₍ᵢ₎ = min over j ≥ i of m p₍ⱼ₎ / j. NaN is no test, and gets q = 1."""
    order = np.argsort(p)[: np.isfinite(p).sum()]
    scaled = p[order] * len(order) / np.arange(1, len(order) + 1)
    q = np.ones(len(p))
    q[order] = np.minimum(np.minimum.accumulate(scaled[::-1])[::-1], 1)
    return q


def jackknife_interval(observed: Array, left_out: Array) -> tuple[Array, Array, Array]:
    """The standard error and 95% limits of scores, from their values without each of B blocks.

    se² = (B − 1)/B · Σ (θ_b − mean θ)², and the limits are observed ± t(B − 1) · se, within [0, 1].
    `left_out` has shape (B, *observed.shape).
    """
    blocks = len(left_out)
    error = np.sqrt((blocks - 1) * left_out.var(axis=0, dtype=np.float64))
    margin = stdtrit(blocks - 1, 0.975) * error
    return error, np.maximum(observed - margin, 0), np.minimum(observed + margin, 1)
