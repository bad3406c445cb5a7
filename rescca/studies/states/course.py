"""States in time: the likeliest path through them, its transitions, and which are truly apart."""

from itertools import combinations

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d
from scipy.spatial.distance import pdist

from rescca.ensemble import between, kish_size
from rescca.support import Array

# Frames are in order of time if a state outlasts its frame this much more often than by chance.
LEAST_MEMORY = 0.1

# The path is found in pieces of this many frames.
PIECE = 65_536

# Before a barrier is sought, frames are averaged over a tenth of a lifetime, and at most so many.
WINDOW = 25

# A barrier leaves less than this share of the density, and this share of the frames cross it.
VALLEY, CONTRAST = 0.6, 0.25

# It must also part two classes at least this well, against the best cut through any one residue.
TELLING = 0.75


def step_counts(path: Array, bounds: Array, count: int) -> Array:
    """Shape (count, count): how often each state is followed by each, within replicas."""
    steps = np.delete(path[:-1] * count + path[1:], bounds[1:-1] - 1)
    return np.bincount(steps, minlength=count**2).reshape(count, count)


def has_memory(path: Array, bounds: Array) -> bool:
    """Whether states outlast a frame: Cohen's κ is over `LEAST_MEMORY`, and over 3/√n."""
    steps = step_counts(path, bounds, path.max() + 1) / max(len(path) - len(bounds) + 1, 1)
    chance = steps.sum(axis=0) @ steps.sum(axis=1)
    return bool(np.trace(steps) - chance > max(LEAST_MEMORY, 3 / len(path) ** 0.5) * (1 - chance))


def likeliest_path(fits: Array, shares: Array, bounds: Array) -> Array:
    """Shape (n,): Viterbi's path, for (n, k) log-likelihoods of states with the (k,) `shares`.

    The hidden Markov model's rates are counted from the path before, starting from each frame's
    likeliest state. Noise with the memory ρ is new only once in 1/(1 − ρ) frames, so the `fits`
    count by 1 − ρ. Frames without memory are each judged alone.
    """
    path, count = np.argmax(fits + np.log(shares), axis=1), len(shares)
    if not has_memory(path, bounds):
        return path
    from deeptime.markov.hmm import viterbi

    pieces = between(np.union1d(bounds, np.arange(0, len(path), PIECE)))
    for _ in range(4):
        rates = step_counts(path, bounds, count) + 1 / count
        rates /= rates.sum(axis=1, keepdims=True)
        fresh = 1 - _noise_memory(fits, path)
        for piece in pieces:
            own = fits[piece.start : piece.stop].astype(float)
            odds = np.exp((fresh * (own - own.max(axis=1, keepdims=True))).clip(-200))
            path[piece.start : piece.stop] = viterbi(rates, odds, shares.astype(float))
    return path


def _noise_memory(fits: Array, path: Array) -> float:
    """The correlation, from one frame to the next, of the `fits` about their mean in a state."""
    lagged, total, mean = 0.0, 1e-30, fits.mean(axis=1)
    for values in (own - mean for own in fits.T):
        values -= (np.bincount(path, values) / np.bincount(path).clip(1))[path]
        lagged, total = lagged + values[1:] @ values[:-1], total + values @ values
    return float(np.clip(lagged / total, 0, 0.9))


def contrasts(points: Array, p: Array, second: Array, window: int, depth: float) -> Array:
    """How well a cut in a valley, and any cut, parts the `second` (n,) of some (n, d) points.

    The points are projected on the line between the two means, and averaged over `window` frames.
    A valley has less than `depth` times the density of the peaks on both its sides, and is
    crossed at least half as often as the sets take turns. A contrast is the difference in the
    share of the two sets that lies beyond the cut.
    """
    signed = np.where(second, p / p[second].sum(), -p / p[~second].sum())
    along = uniform_filter1d(points @ (signed @ points), window)
    along -= np.average(along, weights=p)
    along /= np.sqrt(np.average(along**2, weights=p)) + 1e-30
    bins = (10 * along).clip(-100, 100).round().astype(int) + 100
    density = gaussian_filter1d(np.bincount(bins, p), max(9 * kish_size(p) ** -0.2, 2))
    peaks = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    contrast = -np.bincount(bins, signed).cumsum()
    cut = np.argmax(parted := contrast * (density < depth * peaks))
    crossed = 2 * np.diff(bins > cut).sum() >= np.diff(second).sum()
    return np.array([crossed * parted[cut], contrast.max()])


def basins(plain: list[Array], path: Array, p: Array, bounds: Array) -> Array:
    """A state for each class of the `path`. The closest two that no barrier parts join, in turn.

    `plain` holds each residue's (n, d) variables, in which a Gaussian motion stays Gaussian. A
    barrier may show in one residue, or in all together. After T transitions its valley must have
    a depth of `VALLEY` exp(−2/√T), since a slow wander leaves gaps by chance.
    """
    count, whole = path.max() + 1, np.hstack(plain)
    steps, members = step_counts(path, bounds, count), (path == np.arange(count)[:, None]) * p
    lifetimes = steps.sum(axis=1) / (steps.sum(axis=1) - steps.diagonal()).clip(1)
    distances = pdist(members @ whole / members.sum(axis=1, keepdims=True))
    for _, (a, b) in sorted(zip(distances, combinations(range(count), 2), strict=True)):
        rows = np.flatnonzero((path == a) | (path == b))
        depth = VALLEY * np.exp(-2 / max(steps[a, b] + steps[b, a] + len(bounds) - 2, 1) ** 0.5)
        window = int(np.clip(lifetimes[[a, b]].min() / 10, 1, WINDOW))
        views = [*((points, 1) for points in plain), (whole, window)]
        found = np.array([contrasts(x[rows], p[rows], path[rows] == b, w, depth) for x, w in views])
        if found[:, 0].max() < max(CONTRAST, TELLING * found[:-1, 1].max()):
            joined = np.insert(np.arange(count - 1), b, a)
            return basins(plain, joined[path], p, bounds)[joined]
    return np.arange(count)
