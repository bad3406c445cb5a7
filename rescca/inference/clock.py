"""What a clock that all residues share adds to the variance of their products.

The spectra give the variance V of a product of independent *processes*. Residues that are
independent at every moment may still jump or stand still in the same frames: at an exchange of
replicas, a join of runs, or a rejected Monte Carlo move. Their products keep a mean of 0, and
vary more. How much more is read from the products themselves.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from rescca.arrays import Array
from rescca.ensemble.blocks import between
from rescca.inference.components import Components

# Each residue's strongest partners are left out of the fit, since they do jump together.
PARTNERS = 4

# The clock carries a component if it inflates that one this many times more than the calm ones.
CARRIED = 2.0

# Residues that never move in the same frames have nothing to be divided by.
LEAST_COINCIDENCE = 0.3


def block_products(rooted: Array, references: Array | slice, edges: Array) -> dict[int, Array]:
    """By block, C between (K, n) `Timeline.rooted` series and some of them.

    Blocks whose `edges` lie outside these frames are left out.
    """
    blocks, others = between(np.clip(edges, 0, rooted.shape[1])), rooted[references]
    return {
        number: rooted[:, block.start : block.stop] @ others[:, block.start : block.stop].T
        for number, block in enumerate(blocks)
        if block
    }


def clock_factors(
    ratios: Sequence[Array], components: Components, statistic: Array | None = None
) -> Array:
    """u ≥ 0, shape (K,), such that the products of components i and j vary by V (1 + uᵢuⱼ).

    It is the least-squares fit with the weights 1/(1 + uᵢuⱼ)², since the noise of a variance grows
    with its size.

    Parameters
    ----------
    ratios
        Shape (K, references): each product's own variance, over V. The first estimate sets the
        pattern of u. The last, which may be noisier and less biased, sets its size.
    statistic
        Shape (units, units). If given, the `PARTNERS` for which it is largest are left out.
    """
    panel, references, used = components.panel, components.references, ~components.overlapping
    if statistic is not None:
        ranked = np.argsort(np.where(used, -statistic, np.inf)[:, panel], axis=1)
        np.put_along_axis(used, panel[ranked[:, : min(PARTNERS, len(panel) // 3)]], False, axis=1)
        used[np.ix_(panel, panel)] &= used[np.ix_(panel, panel)].T
    used = used[np.ix_(components.row[: components.real], components.row[references])]
    excess, u = ratios[0] - np.float32(1), np.full(components.real, 0.3, np.float32)
    for _ in range(12):
        theirs = u[references]
        weights = used / np.square(1 + np.outer(u, theirs))
        fitted = (weights * excess) @ theirs / (weights @ theirs**2 + 1e-12)
        u = np.sqrt(u * np.maximum(fitted, 1e-4), dtype=np.float32)
    first, last = (u @ (weights * (own - 1)) @ u[references] for own in (ratios[0], ratios[-1]))
    return u * np.sqrt(max(last, 0) / first, dtype=np.float32) if first > 0 else u


def carried(u: Array, components: Components) -> Array:
    """Shape (K,): the components whose steps, with the factors `u`, are mostly the clock's.

    Such a component hardly moves but for exchanges, so a walker brings its state back whenever it
    returns. That looks like a lasting coupling in every block. Only the other pairs can show it,
    so here the products' whole squares count as their variance.
    """
    calm = np.quantile(u[components.references], 0.25) if len(components.references) else 0
    return 1 + u**2 > CARRIED * (1 + calm**2)


def energies(rooted: Array, p: Array, components: Components) -> Array:
    """Σ eₐ e_b, shape (rows + 1, units + 1), for each row's e = Σ w p x² and, last, for e = p."""
    member = sparse.csr_array(
        (components.shares, np.arange(len(rooted)), components.offsets),
        (len(components.owners), len(rooted)),
    )
    energy = np.vstack([member @ np.square(rooted), p])
    return energy @ energy[np.r_[: len(components.units), -1]].T


def coincidence(sums: Array, u: Array, components: Components) -> Array:
    """Shape (rows, units): how much two units move in the same frames, over what is expected.

    A few large jumps that happen to meet inflate all of a pair's products at once. Dividing by this
    leaves only what agrees in direction from one meeting to the next. `sums` are `energies`, and
    what the factors `u` have allowed for already is not counted twice.
    """
    ratio = sums[:-1, :-1] * sums[-1, -1] / (np.outer(sums[:-1, -1], sums[-1, :-1]) + 1e-30)
    units, real = len(components.units), components.real
    usual = np.bincount(components.row[:real], components.shares[:real] * u, units)
    ratio[:units] /= np.clip(ratio[:units], 1, 1 + np.outer(usual, usual))
    return np.maximum(ratio, LEAST_COINCIDENCE)
