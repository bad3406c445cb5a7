"""How far a ridge fit can lie from its infinite-data limit (Smale and Zhou).

Both bounds assume independent samples, and are loose: see ``docs/comparing.md``.
"""

import math
from typing import NamedTuple

from rescca.support import InputError


class SampleError(NamedTuple):
    """Bounds in the kernel's norm and in L². `l2` is None where the penalty is too small for it."""

    kernel_norm: float
    l2: float | None


def smallest_penalty(samples: float, kernel_diagonal: float, confidence: float = 0.95) -> float:
    """8 k² log(4/δ) / √m, from which the L² bound holds."""
    return 8 * kernel_diagonal * math.log(4 / (1 - confidence)) / math.sqrt(samples)


def sample_error_bounds(
    samples: float,
    penalty: float,
    largest_value: float,
    kernel_diagonal: float,
    confidence: float = 0.95,
) -> SampleError:
    """6 k M log(2/δ) / (λ √m) in the kernel's norm, and 12 k M log(4/δ) / √(m λ) in L².

    Parameters
    ----------
    samples
        m, the number of independent samples.
    penalty
        λ, of the regression.
    largest_value
        M, with |y| ≤ M.
    kernel_diagonal
        k², with k(x, x) ≤ k².
    confidence
        1 − δ, the probability with which each bound holds.
    """
    if not (min(samples, penalty, largest_value, kernel_diagonal) > 0 and 0 < confidence < 1):
        remedy = "Give positive sizes, and a confidence between 0 and 1."
        raise InputError(None, "an argument of the bounds is out of range", remedy)
    scale, delta = math.sqrt(kernel_diagonal) * largest_value, 1 - confidence
    kernel_norm = 6 * scale * math.log(2 / delta) / (penalty * math.sqrt(samples))
    if penalty < smallest_penalty(samples, kernel_diagonal, confidence):
        return SampleError(kernel_norm, None)
    return SampleError(kernel_norm, 12 * scale * math.log(4 / delta) / math.sqrt(samples * penalty))
