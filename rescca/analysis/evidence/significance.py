"""P-values from a pooled null, false discovery rates, and the jackknife."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from rescca.arrays import Array

# The false discovery rate at which a finding counts as supported.
SUPPORTED_Q = 0.05

# One shared excursion, or two, can outscore every shift; the shifts cannot vouch for such a pair.
FEWEST_TRANSITIONS = 5

# Transitions are counted for the pairs that could pass as findings: those with q below this.
EXAMINED_Q = 0.25

# Pairs whose side chains are closer than this, in Å, form their own group for the q-values.
NEAR = 6.0

# The largest hundredth of a pool, or this many, are too few to count; a fitted tail replaces them.
TAIL_VALUES = 30


def pooled_p_values(z: Array, pool: Array) -> Array:
    """P(Z ≥ z) under a pooled null; NaN stays NaN.

    Beyond the start u of the pool's tail, P falls as exp(−(z − u)/β), with β the mean excess over
    u. Without that, the size of the pool would bound the p-value of even the strongest pair.
    """
    pool = np.sort(pool[np.isfinite(pool)])
    p = (1 + len(pool) - np.searchsorted(pool, z - 1e-6)) / (1 + len(pool))
    tail = min(max(TAIL_VALUES, len(pool) // 100), len(pool) // 4)
    if tail >= 3:
        start = pool[-tail - 1]
        scale = max(float(np.mean(pool[-tail:] - start)), 0.25)
        beyond = (1 + tail) / (1 + len(pool)) * np.exp(-np.maximum(z - start, 0) / scale)
        p = np.where(z > start, np.maximum(beyond, 1e-300), p)
    return np.where(np.isnan(z), np.nan, p)


def q_values(p: Array, near: Array | None = None) -> Array:
    """Benjamini–Hochberg: q₍ᵢ₎ = min over j ≥ i of m p₍ⱼ₎ / j. NaN is no test, and gets q = 1.

    The tests that are `near` form one group, and the others a second.
    """
    # Importing scipy.stats takes longer than most of the jobs that only read q-values.
    from scipy.stats import false_discovery_control

    q, near = np.ones(len(p)), np.zeros(len(p), bool) if near is None else near
    for group in (near & np.isfinite(p), ~near & np.isfinite(p)):
        q[group] = false_discovery_control(p[group])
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
