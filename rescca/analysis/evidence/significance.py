"""P-values from a few circular shifts, by pooling the standardised scores of all pairs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from rescca.arrays import Array

# The false discovery rate at which a finding counts as supported.
SUPPORTED_Q = 0.05

# One shared excursion, or two, can outscore every shift; the shifts cannot vouch for such a pair.
FEWEST_TRANSITIONS = 5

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
    # Importing scipy.stats takes longer than most of the jobs that only read q-values.
    from scipy.stats import false_discovery_control

    q, tested = np.ones(len(p)), np.isfinite(p)
    q[tested] = false_discovery_control(p[tested])
    return q


def jackknife_variance(left_out: Array, weights: Array, replicas: Sequence[int] = (0,)) -> Array:
    """The larger of the variances between B blocks and between the `replicas` (B,) that hold them.

    With θ_b in `left_out` (B, ...) the value without block b, of weight w_b, a block's influence is
    (1 − w_b)(θ_b − θ̄). K independent parts give K/(K − 1) Σ influence².
    """
    kept = (1 - weights).astype(left_out.dtype)
    influence = (kept * (left_out.T - np.average(left_out, axis=0, weights=kept).T[..., None])).T
    grouped = np.add.reduceat(influence, np.unique(replicas, return_index=True)[1])
    parts = [u for u in (influence, grouped) if len(u) > 1]
    return np.max([len(u) / (len(u) - 1) * (u**2).sum(axis=0) for u in parts], axis=0)


def jackknife_interval(observed: Array, left_out: Array) -> tuple[Array, Array, Array]:
    """Scores' se and 95% limits, ± t(B − 1) · se, from their values without each of B blocks."""
    blocks = len(left_out)
    error = np.sqrt(jackknife_variance(left_out, np.full(blocks, 1 / blocks)), dtype=np.float64)
    margin = stdtrit(blocks - 1, 0.975) * error
    return error, np.maximum(observed - margin, 0), np.minimum(observed + margin, 1)
