"""What positions add to the scores: the classical map, and the kind that carries each coupling."""

import numpy as np

from rescca.kernel import Model, Moments
from rescca.scores.all_pairs import feature_shares, score_pairs
from rescca.support import Array

# By 2 × the kind of a pair's first residue + that of its second.
CARRIERS = ("positions", "position-angles", "angles-position", "angles")
FEWEST_FOR_MEDIANS = 8


def cross_correlation(moments: Moments, model: Model) -> Array | None:
    """⟨Δrₐ · Δr_b⟩ / √(⟨Δrₐ²⟩⟨Δr_b²⟩), shape (R, R); NaN or None without positions."""
    if not (placed := model.placed):
        return None
    rows = model.offsets[placed] + np.arange(3)[:, None]
    dot = sum(moments.covariance(axis)[:, axis] for axis in rows)
    size = np.sqrt(np.maximum(np.diagonal(dot), 1e-30))
    matrix = np.full((len(model.bases),) * 2, np.nan)
    matrix[np.ix_(placed, placed)] = np.clip(dot / size / size[:, None], -1, 1)
    return matrix


def _over_typical(scores: Array) -> Array:
    """Each of (R, R) scores over its row's median times its column's, over the median of all.

    Most pairs are not directly coupled, so that is the level of chance. NaN marks no score.
    """
    table = np.ma.masked_invalid(scores)
    rows, columns = (np.ma.median(table, axis=axis, keepdims=True) for axis in (1, 0))
    return np.ma.filled(table * np.ma.median(table) / (rows * columns), -1)


def carriers(
    moments: Moments, model: Model, gamma: float, threads: int, factor: Array | None = None
) -> Array | None:
    """Shape (scores, R, R): which of `CARRIERS` is highest over chance; None unless one has both.

    Each residue's position and its angles are scored as if they were two residues. Angles have
    more features, and so a higher level of chance: about (√Σf⁴ + √Σf′⁴)/√nₖ for the dependence.
    The direct score's level also falls with what the other residues explain, so it is read from
    the other pairs, where there are enough.
    """
    if not any(0 < basis.explicit < basis.size for basis in model.bases):
        return None
    halves = [
        half
        for basis in model.bases
        for half in (basis.truncated(basis.explicit), basis.truncated(basis.size, basis.explicit))
    ]
    present, count = np.flatnonzero([half.size for half in halves]), len(model.bases)
    apart = Model(tuple(halves[i] for i in present), model.regularization)
    scores = score_pairs(moments, apart, gamma, threads, factor=factor)
    strength = feature_shares(moments, apart) ** 2
    size = np.sqrt(np.add.reduceat(strength, apart.offsets[:-1]) / moments.kish)
    chance, pairs = size + size[:, None], np.ix_(present, present)
    dependence, direct = np.full((2, 2 * count, 2 * count), np.nan)
    dependence[pairs] = scores.dependence - chance
    if count < FEWEST_FOR_MEDIANS:
        direct[pairs] = scores.direct - chance / (1 + gamma)
    else:
        direct[pairs] = np.where(present[:, None] // 2 != present // 2, scores.direct, np.nan)
        for a, b in np.ndindex(2, 2):
            direct[a::2, b::2] = _over_typical(direct[a::2, b::2])
    table = np.nan_to_num([dependence, direct], nan=-1)
    return np.argmax([table[:, a::2, b::2] for a, b in np.ndindex(2, 2)], axis=0).astype(np.int8)
