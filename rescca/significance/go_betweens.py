"""The functions of a residue through which it acts on its partners, beyond its strong ones.

A go-between may act through its whole rotamer, of which the kernel's leading eigenfunctions hold
little. Whatever is left out of the regression makes its partners look directly coupled.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from rescca.ensemble import Dihedrals
from rescca.support import Array
from rescca.variables import staggered_well

# The functions are fitted to this many partners.
PARTNERS = 6


def _chi_columns(dihedrals: Dihedrals, residue: int) -> Array:
    label = list(dihedrals.spans)[residue]
    chi = np.strings.startswith(dihedrals.angle_names(label), "chi")
    return dihedrals.spans[label].start + np.flatnonzero(chi)


def rotamer_count(dihedrals: Dihedrals, residue: int) -> int:
    """Three wells for each chi angle."""
    return 3 ** len(_chi_columns(dihedrals, residue))


def rotamers(dihedrals: Dihedrals, residue: int, frames: range | Array) -> Array:
    """The number of the residue's rotamer in each of `frames`, which may repeat."""
    if not len(columns := _chi_columns(dihedrals, residue)):
        return np.zeros(len(frames), int)
    rising: Any
    where: Any
    if isinstance(frames, range):
        rising, where = slice(frames.start, frames.stop), slice(None)
    else:
        rising, where = np.unique(frames, return_inverse=True)
    degrees = dihedrals.degrees[rising, columns[0] : columns[-1] + 1]
    return (staggered_well(degrees) @ 3 ** np.arange(len(columns)))[where]


def _memory(series: Array) -> Array:
    """The lag-1 correlation of each centred (rows, n) series."""
    return np.vecdot(series[:, 1:], series[:, :-1]) / (np.vecdot(series, series) + 1e-30)


def closest_partners(series: Sequence[Array], memory: Sequence[Array], p: Array) -> list[list[int]]:
    """For each residue's centred (k, n) components, the others that most exceed chance with it."""
    sizes, rho = np.array([len(own) for own in series]), np.concatenate(memory, dtype=np.float32)
    step = -(-len(p) // 4096)
    p = p[::step] / p[::step].sum()
    values = np.concatenate([own[:, ::step] for own in series]) * np.sqrt(p, dtype=np.float32)
    shared = np.outer(rho, rho)
    squares = np.square(values @ values.T) * (1 - shared) / (1 + shared)
    sums = sparse.csr_array(
        (np.ones(len(rho), np.float32), np.arange(len(rho)), np.r_[0, sizes.cumsum()]),
        (len(sizes), len(rho)),
    )
    entries = np.maximum(np.outer(sizes, sizes), 1)
    z = (sums @ (sums @ squares).T / (p @ p) - entries) / np.sqrt(2 * entries)
    np.fill_diagonal(z, 0)
    return [[i for i in np.argsort(-row)[:PARTNERS].tolist() if row[i] > 5] for row in z]


def further_functions(
    features: Array,
    states: Array,
    count: int,
    strong: Array,
    others: Array,
    p: Array,
) -> tuple[Array, Array]:
    """The functions of variance 1 that predict `others` better than chance, given the `strong`.

    This is a reduced-rank regression on the features and the rotamers together. A d × m matrix of
    noise has a largest singular value of (√d + √m)/√n for n independent samples, so only those
    above it are kept.

    Parameters
    ----------
    features, states, count
        Shape (d, n); and (n,): which of `count` rotamers each frame has.
    strong
        Shape (k, d): the coefficients of the residue's tested components.
    others
        The centred (m, n) components of its partners.

    Returns
    -------
    Their coefficients on the features, shape (e, d), and on the rotamers, shape (e, count).
    """
    size, weights = len(features), p.astype(np.float32)
    by_state = sparse.csr_array((weights, (states, np.arange(len(p)))), (count, len(p)))
    features, shares = features - features @ weights[:, None], np.bincount(states, p, count)
    mixed = by_state @ features.T
    covariance = np.block(
        [
            [(features * weights) @ features.T, mixed.T],
            [mixed, np.diag(shares) - np.outer(shares, shares)],
        ]
    )
    known = np.pad(strong, ((0, 0), (0, count))).astype(float)
    rest = np.eye(size + count) - covariance @ known.T @ np.linalg.solve(
        known @ covariance @ known.T, known
    )
    variance, axes = np.linalg.eigh(rest @ covariance @ rest.T)
    white = (axes[:, variance > 1e-4] / np.sqrt(variance[variance > 1e-4])).T @ rest
    cross = np.vstack([(features * weights) @ others.T, by_state @ others.T])
    left, values, right = np.linalg.svd(white @ cross, full_matrices=False)
    noise = (np.sqrt(len(white)) + np.sqrt(len(others))) * np.sqrt(p @ p)
    found = (left[:, values > noise].T @ white).astype(np.float32)
    ours = (
        found[:, :size] @ features
        + (found[:, size:] - found[:, size:] @ shares[:, None])[:, states]
    )
    shared = (_memory(ours) * _memory(right[: len(found)].astype(np.float32) @ others)).clip(0)
    found = found[values[: len(found)] ** 2 * (1 - shared) > noise**2 * (1 + shared)]
    return found[:, :size], found[:, size:]
