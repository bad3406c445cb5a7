"""The statistic of a pair once each of the two is regressed on its own strongest partners.

Regressing on all other residues, as the direct score does, leaves nothing to test where features
outnumber frames. If the partners hold a residue's true neighbours, the rest add nothing anyway.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from rescca.significance.components import Components
from rescca.significance.evidence import Evidence, Levels
from rescca.significance.superposition import freed, leverage
from rescca.significance.timeline import Spectra, panels
from rescca.support import Array, parallel_list

# Partners are taken until they have this many components, or a fifth as many as there are frames.
MOST_REGRESSORS = 72

# Added to the regressors' variances, as a share of them.
RIDGE = 1e-3

# Go-betweens carry most of a pair's evidence if its statistic falls by this factor.
MEDIATED = 2.0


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
    products: Array, components: Components, unit: int, partners: list[int]
) -> dict[int, Residual]:
    """Under the key −1 the residuals on all partners, and by unit those without its members."""
    blocks, shared = [components.blocks[i] for i in (unit, *partners)], components.overlapping
    used = np.concatenate([np.arange(block.start, block.stop) for block in blocks])
    size = blocks[0].stop - blocks[0].start
    if not partners:
        return {-1: Residual(used, np.eye(size, dtype=np.float32))}
    gram = products[np.ix_(used, used)].astype(float)
    precision = np.linalg.inv(gram[size:, size:] + np.diag(RIDGE * gram.diagonal()[size:] + 1e-9))
    slopes = gram[:size, size:] @ precision
    whole = np.hstack([np.eye(size), -slopes])
    owner = components.row[used[size:]]
    others = np.flatnonzero(shared[partners].any(axis=0) & ~shared[unit]).tolist()
    weights = np.repeat(whole[None], 1 + len(others), axis=0)
    for other, own in zip(others, weights[1:], strict=True):
        out = np.flatnonzero(shared[other, owner])
        own[:, size:] += slopes[:, out] @ np.linalg.solve(precision[out][:, out], precision[out])
    # What the partners explain best may still hold the coupling, so the residuals are whitened.
    scale = np.sqrt(np.abs(gram.diagonal()[:size]) + 1e-9)
    weights /= scale[:, None]
    left, axes = np.linalg.eigh(weights @ gram @ weights.mT)
    weights = (
        scale[:, None] * (axes / np.sqrt(np.maximum(left, RIDGE))[:, None]) @ axes.mT @ weights
    )
    return {
        key: Residual(used, own)
        for key, own in zip([-1, *others], weights.astype(np.float32), strict=True)
    }


def _unsteadiness(levels: Levels, first: Residual, second: Residual, noise: Array) -> Array:
    """The variance of two residuals' (k, l) products as the blocks show it, over their `noise`.

    Residuals share the clock of their go-between, which no other pair can measure.
    """
    both = np.concatenate([levels.rooted(*own) for own in (first, second)])
    return levels.own(both, slice(len(noise), None))[1][: len(noise)] / noise


def _spectra(
    levels: Levels, residuals: list[dict[int, Residual]], threads: int
) -> list[dict[int, Array]]:
    """The `Timeline.power` of each of the `residuals`."""
    cosines = levels.cosines()

    def power(own: dict[int, Residual]) -> dict[int, Array]:
        weights = np.concatenate([r.weights for r in own.values()])
        spectra = levels.timeline.banded(weights @ cosines[own[-1].used])
        return dict(zip(own, np.split(spectra, len(own)), strict=True))

    return parallel_list(power, residuals, threads)


def residual_squares(evidence: Evidence, partners: list[list[int]], threads: int) -> Array:
    """The statistic between residuals, shape (units, units). Neither is regressed on the other.

    Positions are first `freed`, and only what exceeds their `leverage` in the fit counts. The
    residuals of the levels have spectra of their own; others keep the V of their components.
    """
    components, real = evidence.components, evidence.components.real
    products, variance = evidence.products[:real], evidence.variance
    if evidence.rigid.size:
        products = freed(products, evidence.rigid, components)
    residuals = [_residuals(products, components, a, own) for a, own in enumerate(partners)]
    whole = [own[-1] for own in residuals]
    starts = np.cumsum([0, *(len(r.used) for r in whole for _ in r.weights)])
    entries = np.concatenate([r.weights.ravel() for r in whole])
    columns = np.concatenate([np.tile(r.used, len(r.weights)) for r in whole])
    regress = sparse.csr_array((entries, columns, starts), products.shape)
    power = _spectra(evidence, residuals, threads) if isinstance(evidence, Levels) else []
    if power:
        variance = Spectra(np.concatenate([own[-1] for own in power]))
    both = np.empty_like(products)

    def fill(rows: slice) -> None:
        both[:, rows] = regress @ np.ascontiguousarray((regress[rows] @ products).T)

    parallel_list(fill, panels(real), threads)
    values = evidence.squares(both, variance)
    blocks, w, u = components.blocks, evidence.weights, evidence.factors
    coincidence = np.broadcast_to(evidence.coincidence[: len(values)], values.shape)
    for a, b in {(min(a, b), max(a, b)) for a, own in enumerate(residuals) for b in own if b >= 0}:
        ours, theirs = b if b in residuals[a] else -1, a if a in residuals[b] else -1
        first, second, i, j = residuals[a][ours], residuals[b][theirs], blocks[a], blocks[b]
        cross = first.weights @ products[first.used[:, None], second.used] @ second.weights.T
        noise = power[a][ours] @ power[b][theirs].T if power else variance[i, j]
        noise = noise * (1 + np.outer(u[i], u[j])) * coincidence[a, b] + 1e-12
        value = w[i] @ (cross**2 / noise) @ w[j]
        if isinstance(evidence, Levels) and 1 < value < evidence.statistic[a, b] / MEDIATED:
            value /= max(w[i] @ _unsteadiness(evidence, first, second, noise) @ w[j], 1)
        values[a, b] = values[b, a] = value
    if evidence.rigid.size:
        size = np.sqrt(leverage(components.rigid, components) * products.diagonal().clip(0))
        allowed = evidence.squares(np.outer(*[size.astype(np.float32)] * 2), variance)
        regressed = np.array(list(map(bool, partners)))
        values -= np.outer(regressed, regressed) * allowed
    return values
