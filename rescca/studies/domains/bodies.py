"""Rigid bodies from the fluctuation of distances, which no superposition changes.

V(i, j) is the variance of the distance between two CA atoms, in Å². Within a rigid body it is
u(i) + u(j), the jitter of the two. Between two bodies, their motion adds to that.
"""

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.ndimage import convolve1d
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist, squareform
from scipy.spatial.transform import Rotation

from rescca.support import Array

# A body has this many residues, or half of a smaller protein, and bends by at most this share of
# its radius of gyration.
FEWEST_RESIDUES, MOST_STRAIN = 20, 0.08

# Two bodies move against each other by this many times what they bend, and by this many Å.
CONTRAST, LEAST_MOTION = 2.0, 0.3

# A residue is loose if it fluctuates this many times as much as is usual in a body. In Å, it never
# is below the first limit, and always is above the second.
LOOSE, LOOSE_LIMITS = 2.5, (1.0, 2.5)

# Jitter is measured against this many nearest residues.
NEIGHBOURS = 11

# What each neighbour along the chain takes off the logarithm of V, in favour of its own body.
ALONG_CHAIN = np.array([0.5, 0.5, 0, 0.5, 0.5])


def distance_variance(xyz: Array, weights: Array) -> Array:
    """V, of shape (R, R), from (frames, R, 3) coordinates and their weights (sum 1)."""
    first = pdist(xyz[0])
    mean, square = np.zeros((2, len(first)))
    for frame, weight in zip(xyz, weights, strict=True):
        change = pdist(frame) - first
        mean += weight * change
        square += weight * change**2
    return squareform(np.maximum(square - mean**2, 0))


def _seeds(variance: Array, jitter: Array, size: int) -> Array:
    """Labels for the firmer half of each finest branch of `size`, in a tree of √(V − jitter)."""
    motion = np.sqrt(np.maximum(variance - jitter - jitter[:, None], 0))
    branches, labels = [[i] for i in range(len(motion))], np.zeros(len(motion), int)
    for i, j in linkage(squareform(motion, checks=False), "average")[:, :2].astype(int):
        for own, other in ((branches[i], branches[j]), (branches[j], branches[i])):
            if min(len(own), len(other)) >= size and not labels[own].any():
                labels[own] = labels.max() + 1
        branches.append(branches[i] + branches[j])
    members, means = _profiles(variance, labels if labels.any() else labels + 1)
    firm = [own & (row <= np.median(row[own])) for own, row in zip(members, means, strict=True)]
    return np.arange(1, len(firm) + 1) @ firm


def _profiles(variance: Array, labels: Array) -> tuple[Array, Array]:
    """Both of shape (bodies, R): a mask of each body, and each residue's mean V against it."""
    members = labels == np.unique(labels[labels > 0])[:, None]
    return members, sparse.csr_array(members / members.sum(axis=1, keepdims=True)) @ variance


def _settled(variance: Array, labels: Array) -> Array:
    """Move each residue to the body that it keeps its distances to best, or to 0 if it is loose."""
    for _ in range(12):
        members, means = _profiles(variance, labels)
        usual = np.array([np.median(row[own]) for row, own in zip(means, members, strict=True)])
        cost = np.log(means + 0.01) - convolve1d(members * 1.0, ALONG_CHAIN, mode="constant")
        cost[means > np.clip(LOOSE**2 * usual[:, None], *np.square(LOOSE_LIMITS))] = np.inf
        before, labels = labels, np.vstack([np.full(len(labels), np.inf), cost]).argmin(axis=0)
        if np.array_equal(before, labels):
            break
    return labels


def _contrasts(between: Array, bending: Array, frames: float) -> Array:
    """The motion of each pair of bodies, over the least that tells them apart.

    Of the mean V `between` (K, K) two bodies, the motion is what exceeds the mean V within them, so
    that jitter cancels. It must exceed the `bending` (K,) of the softer one, in Å². In few
    `frames`, chance mimics more of it.
    """
    within = np.add.outer(np.diag(between), np.diag(between)) / 2
    bent = np.maximum.outer(bending, bending)
    freedom = max(frames - 1, 1)
    least = np.maximum(CONTRAST**2 * bent * (1 + 2 / freedom), 2 * within / np.sqrt(freedom))
    contrasts = (between - within) / np.maximum(least, LEAST_MOTION**2)
    return contrasts + np.diag(np.full(len(between), np.inf))


def rigid_bodies(variance: Array, xyz: Array, frames: float, count: int | None = None) -> Array:
    """Shape (R,): each residue's body, from 1 by falling size, or 0 for none.

    Many small pieces are joined where they move as one, and dissolved where they are too small or
    too soft, until all are bodies that can be told apart or there are no more than `count`.
    `xyz` (R, 3) is one conformation, and `frames` the effective number behind V.
    """
    fewest = min(FEWEST_RESIDUES, len(xyz) // 2)
    near = KDTree(xyz).query(xyz, range(2, min(NEIGHBOURS + 1, len(xyz)) + 1))[1]
    local = np.take_along_axis(variance, near, axis=1)
    labels = _seeds(variance, np.median(local, axis=1) / 2, max(fewest // 2, len(xyz) // 100))
    while (labels := _settled(variance, labels)).any():
        members, means = _profiles(variance, labels)
        labels, sizes = np.arange(1, len(members) + 1) @ members, members.sum(axis=1)
        between, inside = means @ members.T / sizes, labels[near] == labels[:, None]
        jitter = members @ (local * inside).sum(axis=1) / (members @ inside.sum(axis=1)).clip(1)
        bending, extent = np.diag(between) - jitter, [xyz[own].var(axis=0).sum() for own in members]
        soft = bending > MOST_STRAIN**2 * np.array(extent)
        sound, contrasts = (sizes >= fewest) & ~soft, _contrasts(between, bending, frames)
        contrasts[soft] = contrasts[:, soft] = np.inf
        if count and sound.sum() <= count:
            contrasts[np.ix_(sound, sound)] = np.inf
        if len(sizes) <= (count or 0) or (not count and sound.all() and contrasts.min() >= 1):
            return np.append(0, (-sizes).argsort(kind="stable").argsort() + 1)[labels]
        if contrasts.min() < 1 or sound.all():
            closest = np.where(contrasts < 1, between, np.inf) if contrasts.min() < 1 else contrasts
            kept, joined = np.unravel_index(closest.argmin(), closest.shape)
            labels[members[joined]] = kept + 1
        else:
            labels[members[np.where(sound, np.inf, sizes).argmin()]] = 0
    return labels


def rotation_range(first: Array, second: Array, weights: Array) -> float:
    """Degrees that one body turns against another, from the (frames, 3, 3) rotations of both.

    It is the span of the central 95% of the weight, about the axis along which they turn most; or
    of all, where the turn lies in rarer frames than that.
    """
    turns = Rotation.from_matrix(first.mT @ second)
    vectors = (turns * turns.mean(weights).inv()).as_rotvec(degrees=True)
    angles = vectors @ np.linalg.eigh((weights * vectors.T) @ vectors)[1][:, -1]
    low, high = np.quantile(angles, [0.025, 0.975], method="inverted_cdf", weights=weights)
    return float(high - low if (high - low) ** 2 > weights @ angles**2 else np.ptp(angles))
