"""The statistic of a pair once each of the two is regressed on its own strongest partners.

Regressing on all other residues, as the direct score does, leaves nothing to test where features
outnumber frames. If the partners hold a residue's true neighbours, the rest add nothing anyway.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from rescca.analysis.evidence.components import Components
from rescca.analysis.evidence.statistic import squares
from rescca.arrays import Array

# Partners are taken until they have this many components, or a fifth as many as there are frames.
MOST_REGRESSORS = 72

# Added to the regressors' variances, as a share of them.
RIDGE = 1e-3


class Residual(NamedTuple):
    """Residuals are `weights` (k, m) · the components `used` (m,): a unit's own, then others."""

    used: Array
    weights: Array


def choose_partners(
    components: Components, direct: Array, dependent: Array, frames: int
) -> list[list[int]]:
    """For each unit, the residues that it is `dependent` with, by falling `direct` score.

    Both matrices have the shape (units, residues).
    """
    sizes, budget = np.diff(components.offsets), min(MOST_REGRESSORS, frames // 5)
    partners = []
    for scores, allowed in zip(direct, dependent, strict=True):
        ranked = np.flatnonzero(allowed)[np.argsort(-scores[allowed], kind="stable")]
        partners.append(ranked[np.cumsum(sizes[ranked]) - sizes[ranked] < budget].tolist())
    return partners


def _residuals(
    products: Array, freed: Array, components: Components, unit: int, partners: list[int]
) -> dict[int, Residual]:
    """Under the key −1 the residuals on all partners, and by unit those without its members.

    The slopes are those of a molecule that is `freed` from its superposition.
    """
    blocks, shared = [components.blocks[i] for i in (unit, *partners)], components.overlapping
    used = np.concatenate([np.arange(block.start, block.stop) for block in blocks])
    size, gram = blocks[0].stop - blocks[0].start, products[np.ix_(used, used)].astype(float)
    free = gram + freed[used] @ freed[used].T
    precision = np.linalg.inv(free[size:, size:] + np.diag(RIDGE * gram.diagonal()[size:] + 1e-9))
    slopes = free[:size, size:] @ precision
    whole = np.hstack([np.eye(size), -slopes])
    owner = np.repeat(partners, np.diff(components.offsets)[partners]).astype(int)
    others = np.flatnonzero(shared[partners].any(axis=0) & ~shared[unit]).tolist()
    weights = np.repeat(whole[None], 1 + len(others), axis=0)
    for other, own in zip(others, weights[1:], strict=True):
        out = np.flatnonzero(shared[other, owner])
        own[:, size:] += slopes[:, out] @ np.linalg.solve(precision[out][:, out], precision[out])
    # What the partners explain best may still hold the coupling, so the residuals are whitened.
    scale = np.sqrt(gram.diagonal()[:size] + 1e-9)
    weights /= scale[:, None]
    left, axes = np.linalg.eigh(weights @ gram @ weights.mT)
    weights = (
        scale[:, None] * (axes / np.sqrt(np.maximum(left, RIDGE))[:, None]) @ axes.mT @ weights
    )
    return {
        key: Residual(used, own)
        for key, own in zip([-1, *others], weights.astype(np.float32), strict=True)
    }


def residual_squares(
    products: Array,
    freed: Array,
    w: Array,
    components: Components,
    partners: list[list[int]],
    chance: Array | Callable[[Array, Array], Array],
) -> Array:
    """The `squares` between residuals, shape (units, units), from the (K, K) `products` C.

    Neither unit of a pair is regressed on the other. `chance` is V, where the residuals keep the
    components' own, or else gives the `Timeline.power` of some weights and the components they use.
    """
    blocks = components.blocks
    residuals = [_residuals(products, freed, components, a, own) for a, own in enumerate(partners)]
    whole = [own[-1] for own in residuals]
    starts = np.cumsum([0, *(len(r.used) for r in whole for _ in r.weights)])
    entries = np.concatenate([r.weights.ravel() for r in whole])
    columns = np.concatenate([np.tile(r.used, len(r.weights)) for r in whole])
    regress = sparse.csr_array((entries, columns, starts), products.shape)
    power = []
    if callable(chance):
        for own in residuals:
            rows = chance(np.concatenate([r.weights for r in own.values()]), own[-1].used)
            power.append(dict(zip(own, np.split(rows, len(own)), strict=True)))
        rows = np.concatenate([own[-1] for own in power])
        chance = rows @ rows.T
    values = squares(regress @ np.ascontiguousarray((regress @ products).T), chance, w, components)
    for a, b in {(min(a, b), max(a, b)) for a, own in enumerate(residuals) for b in own if b >= 0}:
        ours, theirs = b if b in residuals[a] else -1, a if a in residuals[b] else -1
        first, second = residuals[a][ours], residuals[b][theirs]
        cross = first.weights @ products[first.used[:, None], second.used] @ second.weights.T
        variance = power[a][ours] @ power[b][theirs].T if power else chance[blocks[a], blocks[b]]
        terms = cross**2 / np.maximum(variance, 1e-12)
        values[a, b] = values[b, a] = w[blocks[a]] @ terms @ w[blocks[b]]
    return values
