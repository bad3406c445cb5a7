"""How strongly a pair's motion correlates, in frames that had no part in choosing that motion."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from scipy.special import stdtrit

from rescca.kernel import Stream, compiled
from rescca.significance.components import Unit
from rescca.significance.motions import Course, Frames, directions, form
from rescca.significance.pairs import Tests
from rescca.significance.rates import SUPPORTED_Q
from rescca.significance.timeline import LEVEL_FRAMES
from rescca.significance.transitions import FEWEST_TRANSITIONS
from rescca.support import Array, parallel_list

# Products are taken between so many units at a time, and courses are kept up to so many frames.
TILE, KEPT_FRAMES = 24, 2**21

# Findings are measured in `LEVEL_FRAMES`, and other pairs in so many, up to this q-value.
OTHER_FRAMES, HOPELESS_Q = 2048, 0.9

STRENGTHS = ("strength", "strength_low", "strength_high")


@compiled
def held_out(
    pairs: Array,
    offsets: tuple[Array, Array],
    own: tuple[Array, Array],
    say: tuple[Array, Array],
    levels: Array,
    steps: Array,
    chance: Array,
    frames: Array,
) -> Array:
    """Shape (m, 3): the correlation held out, its error, and that of the fit to all.

    Each of the B blocks is judged along the `directions` of the others. The error is the
    jackknife's, and at least what the spectra give for motions that outlast a block.

    The tuples hold the two sides of the (m, 2) `pairs`.
    `levels` and `steps` are (B, K, L) products, `chance` the variance
    of their total, `own` each side's (B, K, K) products with itself, and `frames` (B,) the weights.
    """
    count, found = len(frames), np.zeros((len(pairs), 3))
    sums = np.zeros((3, count + 1))
    for number, (a, b) in enumerate(pairs):
        i, j = slice(offsets[0][a], offsets[0][a + 1]), slice(offsets[1][b], offsets[1][b + 1])
        c, s = levels[:, i, j], steps[:, i, j]
        all_c, all_s = c.sum(axis=0), s.sum(axis=0)
        u, v = np.empty(c.shape[1]), np.empty(c.shape[2])
        noise, says = (chance[i, j] / frames.sum() + 1e-9), (say[0][i], say[1][j])
        for k in range(count):
            n = frames.sum() - frames[k]
            directions((all_c - c[k]) / n, (all_s - s[k]) / np.sqrt(n), noise / n, says, u, v)
            sums[:, k] = form(c[k], u, v), form(own[0][k, i, i], u, u), form(own[1][k, j, j], v, v)
        n = frames.sum()
        directions(all_c / n, all_s / np.sqrt(n), noise / n, says, u, v)
        spread = form(own[0][:, i, i].sum(axis=0), u, u) * form(own[1][:, j, j].sum(axis=0), v, v)
        sums[:, count] = 0
        rest = sums.sum(axis=1).reshape(3, 1) - sums
        r = rest[0] / np.sqrt(rest[1] * rest[2] + 1e-30)
        least = form(noise, u**2, v**2) * n / (spread + 1e-30) * (1 - r[-1] ** 2) ** 2
        error = np.sqrt(max((count - 1) * r[:-1].var(), least))
        found[number] = r[-1], error, abs(form(all_c, u, v)) / np.sqrt(spread + 1e-30)
    return found


def strengths(
    stream: Stream, units: Sequence[Unit], pairs: Array, most: int, witnesses: bool, threads: int
) -> Array:
    """Shape (3, m): the strength of (m, 2) pairs of `units`, and its 95% limits, in `most` frames.

    A motion that is chosen on other frames falls short of the true one by the same factor as one
    that is fitted to all frames exceeds it. So the strength is the geometric mean of the two
    correlations. The limits lie t(B − 1) errors above the second, and below the first on a
    logarithmic scale.
    """
    frames = Frames.of(stream, most, witnesses)
    blocks = [slice(own.start, own.stop) for own in frames.blocks.frames]
    found = np.zeros((len(pairs), 3))
    weights = frames.blocks.weights * len(frames.sample.p)
    if weights.max() > (1 - 1e-6) * weights.sum():
        return np.full((3, len(pairs)), np.nan)

    @lru_cache(max(KEPT_FRAMES // len(frames.sample.p), 4 * TILE))
    def course(unit: int) -> tuple[Course, Array]:
        own = frames.course(*frames.functions(units[unit].tested()))
        return own, by_block(own.levels, own.levels)

    def by_block(first: Array, second: Array) -> Array:
        return np.array([first[:, own] @ second[:, own].T for own in blocks])

    def joined(members: Array) -> tuple[Course, Array, Array]:
        courses, squares = zip(*map(course, members.tolist()), strict=True)
        offsets = np.cumsum([0, *(len(own.say) for own in courses)])
        own = np.zeros((len(blocks), offsets[-1], offsets[-1]), np.float32)
        for start, stop, square in zip(offsets, offsets[1:], squares, strict=False):
            own[:, start:stop, start:stop] = square
        return Course(*map(np.concatenate, zip(*courses, strict=True))), offsets, own

    def tile(rows: Array) -> None:
        members, places = zip(
            *(np.unique(x, return_inverse=True) for x in pairs[rows].T), strict=True
        )
        (a, b), offsets, own = zip(*map(joined, members), strict=True)
        products = by_block(a.levels, b.levels), by_block(a.steps, b.steps), a.power @ b.power.T
        found[rows] = held_out(
            np.column_stack(places), offsets, own, (a.say, b.say), *products, weights
        )

    keys = (pairs // TILE) @ [len(units), 1]
    order = np.argsort(keys, kind="stable")
    tiles = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(pairs) else []
    parallel_list(tile, tiles, threads, "strengths")
    r, error, fitted = found.T
    margin = stdtrit(len(blocks) - 1, 0.975) * error
    r = r.clip(1e-9)
    return np.clip(
        [np.sqrt(r * fitted), r * np.exp(-margin / r), np.fmax(r, fitted) + margin], 0, 1
    )


def strength_columns(
    tests: Tests, columns: Mapping[str, Array], holders: Array, threads: int
) -> dict[str, Array]:
    """The `STRENGTHS` of all units, from their scores, and the columns and holders of `Findings`.

    Among many pairs, noise raises some estimates far above 0. So each is scaled by 1 − q², and
    only a finding has a lower limit above 0. A pair without any evidence is not measured: its upper
    limit is its dependence plus what chance could hide. Without motion, or with too few
    transitions, the strength is 0 and the limits are 0 and 1.
    """
    units, moving = tests.components.units, np.isfinite(tests.dependence)
    q = np.minimum(columns["dependence_q"], columns["direct_q"])
    finding = q < SUPPORTED_Q
    found, held = np.zeros((3, *moving.shape)), finding.copy()
    held[*holders[:, finding]] = held[*holders[::-1, finding]] = True
    for chosen, most in ((held, LEVEL_FRAMES), (~held & (q < HOPELESS_Q), OTHER_FRAMES)):
        a, b = (pairs := np.argwhere(np.triu(chosen & moving, 1))).T
        own = strengths(tests.stream, units, pairs, most, tests.witnesses, threads)
        found[:, a, b] = found[:, b, a] = own
    found = np.where(found[0, *holders] > found[0], found[:, *holders], found)
    found[0] *= 1 - q**2
    hidden = np.minimum(columns["dependence"] + columns["dependence_null"], 1)
    found[2] = np.where(moving & (q >= HOPELESS_Q), hidden, found[2])
    found[1] = np.minimum(found[0], found[1]) * finding
    found[:, (columns["transitions"] < FEWEST_TRANSITIONS) | (found[2] < 1e-6)] = [[0], [0], [1]]
    found[:, tests.components.overlapping] = np.nan
    return dict(zip(STRENGTHS, found, strict=True))
