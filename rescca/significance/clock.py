"""What a clock that all residues share adds to the variance of their products.

The spectra give the variance V of a product of independent *processes*. Residues that are
independent at every moment may still jump or stand still in the same frames: at an exchange of
replicas, a join of runs, or a rejected Monte Carlo move. Their products keep a mean of 0, and
vary more. How much more is read from the products themselves.
"""

from collections.abc import Sequence

import numpy as np

from rescca.ensemble import between
from rescca.significance.components import Components
from rescca.support import Array

# Coupled residues jump together without any clock, so they are left out of its fit: each one's
# strongest partners, and all pairs whose squares are so many times their own variance.
PARTNERS, COHERENT = 4, 3.0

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


def uncoupled(squares: Array, own: Array, components: Components) -> Array:
    """Shape (K, references): the products that can show a clock.

    Both arrays have the shape (K, references): C², and its own variance, each over V.
    """
    panel, w, row = components.panel, components.shares, components.row
    ours = components.averaging[: len(components.units), : components.real]
    theirs = (row[components.references, None] == panel) * w[components.references, None]
    statistic, noise = (ours @ values @ theirs for values in (squares, own))
    used = ~components.overlapping
    ranked = np.argsort(np.where(used[:, panel], -statistic, np.inf), axis=1)
    np.put_along_axis(
        used, panel[ranked[:, : min(PARTNERS, max(len(panel) // 3, 1))]], False, axis=1
    )
    used[:, panel] &= statistic <= COHERENT * noise
    used[np.ix_(panel, panel)] &= used[np.ix_(panel, panel)].T
    return components.by_component(used)


def clock_factors(ratios: Sequence[Array], used: Array, components: Components) -> Array:
    """u ≥ 0, shape (K,), such that the products of components i and j vary by V (1 + uᵢuⱼ).

    It is the least-squares fit with the weights 1/(1 + uᵢuⱼ)², since the noise of a variance grows
    with its size. A ridge of 1/(1 + uᵢ²) keeps noise from passing for one large u among tiny ones.

    Parameters
    ----------
    ratios
        Shape (K, references): each product's own variance, over V. The first estimate sets the
        pattern of u. The last, which may be noisier and less biased, sets its size.
    used
        Shape (K, references): the products to fit it to.
    """
    references = components.references
    excess, u = ratios[0] - np.float32(1), np.full(components.real, 0.3, np.float32)
    for _ in range(12):
        theirs = u[references]
        weights = used / np.square(1 + np.outer(u, theirs))
        fitted = (weights * excess) @ theirs / (weights @ theirs**2 + 1 / (1 + u**2))
        u = np.sqrt(u * np.maximum(fitted, 1e-4), dtype=np.float32)
    first, last = (u @ (weights * (own - 1)) @ u[references] for own in (ratios[0], ratios[-1]))
    u *= np.sqrt(max(last, 0) / first) if first > 0 else 1
    return u


def capped(u: Array, used: Array, components: Components) -> Array:
    """The `u`, each at most ½ plus thrice the upper quartile of its slow `used` partners'.

    A clock acts on every slow motion. What only some residues share is a coupling among them.
    """
    order = np.argsort(u[components.references])
    references = components.references[order]
    passed = np.cumsum(used[:, order] * components.joined("memory")[references] ** 4, axis=1)
    usual = np.append(u[references], 0)[np.sum(passed < 0.75 * passed[:, -1:], axis=1)]
    return np.minimum(u, 0.5 + 3 * usual, dtype=np.float32)


def common(u: Array, components: Components) -> float:
    """The inflation 1 + u² of the calmest quarter, as where all residues stand still together."""
    own = u[components.references]
    return 1 + float(np.quantile(own, 0.25)) ** 2 if len(own) else 1.0


def carried(u: Array, components: Components) -> Array:
    """Shape (K,): the components whose steps, with the factors `u`, are mostly the clock's.

    Such a component hardly moves but for exchanges, so a walker brings its state back whenever it
    returns. That looks like a lasting coupling in every block. Only the other pairs can show it,
    so here the products' whole squares count as their variance. The slowest components look coupled
    with all their likes, and so escape the fit. So if a third of those as slow as the carried ones
    are carried, all are, down to a third of their correlation time.
    """
    found = 1 + u**2 > CARRIED * common(u, components)
    memory = components.joined("memory")[: len(u)]
    if found.any() and found[memory >= (pace := np.quantile(memory[found], 0.25))].mean() > 1 / 3:
        found |= memory >= pace**3
    return found


def energies(rooted: Array, p: Array, components: Components) -> Array:
    """Σ eₐ e_b, shape (rows + 1, units + 1), for each row's e = Σ w p x² and, last, for e = p."""
    energy = np.vstack([components.averaging @ np.square(rooted), p])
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
