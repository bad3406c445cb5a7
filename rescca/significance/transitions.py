"""How many independent events a coupling rests on."""

import numpy as np

from rescca.kernel import compiled, leading_directions
from rescca.support import Array

# One shared excursion, or two, can outscore every decoy; the decoys cannot vouch for such a pair.
FEWEST_TRANSITIONS = 5

# A slow motion with this correlation is shared. It then shows in the faster motions as well.
SHARED = 0.8

# Two series quiver together if the signs of their second differences agree by this z-score.
IN_STEP = 6.0

# Jitter makes many passages of one move. So where running means over this many frames hold this
# share of a pair's covariance, their passages count.
WINDOW, SLOW_SHARE = 15, 0.9


@compiled
def two_states(values: Array) -> tuple[float, float, float]:
    """The two-state series with the mean, variance and skewness g of an (n,) series.

    Its levels are (g ± √(g² + 4))/2 in standard units. Returns their middle, the gap between them,
    and the product π(1 − π) of their shares.
    """
    mean, second, third = values.mean(), 1e-300, 0.0
    for value in values:
        second += (value - mean) ** 2
        third += (value - mean) ** 3
    squared_gap = (third / second) ** 2 + 4 * second / len(values)
    return mean + third / second / 2, np.sqrt(squared_gap), second / len(values) / squared_gap


@compiled
def passages(values: Array, replica: Array, middle: float, gap: float) -> tuple[int, int]:
    """How often a series passes between `two_states`, and the replicas that start in the rarer.

    A passage must reach the far quarter of the gap, so that jitter about the middle is not counted.
    A change from one `replica` (n,) to the next is no passage.
    """
    count, side, run, high, low = 0, 0, -1, 0, 0
    for i in range(len(values)):
        now = (values[i] > middle + gap / 4 + 1e-30) - (values[i] < middle - gap / 4 - 1e-30)
        count += (now * side < 0) & (replica[i] == run)
        if replica[i] != run:
            high, low = high + (now > 0), low + (now < 0)
        side, run = (now, replica[i]) if now else (side, run)
    return count, min(high, low)


@compiled
def switches(values: Array, replica: Array, witnesses: bool = False) -> int:
    """The `passages` of a series. If the replicas are independent `witnesses`, starts count too."""
    middle, gap, _ = two_states(values)
    count, starts = passages(values, replica, middle, gap)
    return count + witnesses * starts


@compiled
def _running_mean(values: Array) -> Array:
    sums = np.cumsum(values.astype(np.float64))
    return ((sums[WINDOW:] - sums[:-WINDOW]) / WINDOW).astype(values.dtype)


@compiled
def joint_switches(x: Array, y: Array, replica: Array, witnesses: bool) -> int:
    """The fewer `switches` of two (n,) series, or of their running means if those hold the link."""
    count = min(switches(x, replica, witnesses), switches(y, replica, witnesses))
    if len(x) > 10 * WINDOW:
        u, v, own = _running_mean(x), _running_mean(y), replica[WINDOW // 2 :]
        slow, whole = (u * v).mean() - u.mean() * v.mean(), (x * y).mean() - x.mean() * y.mean()
        if slow > SLOW_SHARE * whole > 0:
            return min(count, switches(u, own, witnesses), switches(v, own, witnesses))
    return count


@compiled
def joint_quivers(first: Array, second: Array) -> float:
    """How many more of two (n,) series' turns agree than differ, if they are `IN_STEP`; else 0.

    A shared jump adds two to that count, and a shared smooth drift nothing.
    """
    excess = np.sign(np.diff(first, 2) * np.diff(second, 2)).sum()
    return excess if excess > IN_STEP * np.sqrt(len(first)) else 0.0


@compiled
def pair_transitions(
    pairs: Array,
    offsets: Array,
    levels: Array,
    products: Array,
    added: Array,
    power: Array,
    say: Array,
    replica: Array,
    witnesses: bool,
    quivers: bool,
) -> Array:
    """Shape (m, 3): for (m, 2) `pairs`, their `joint_switches`, product and `joint_quivers`.

    All are taken along the leading singular vectors of sᵢ Cᵢⱼ/noiseᵢⱼ sⱼ, each over its
    component's mean noise, at a length of 1. `levels` has the shape (K, n), and `say` holds s.
    C is `products` + A Aᵀ for the A that is `added`, and noise² is S Sᵀ for the `power` S.
    The last column is 0 unless `quivers` are asked for.
    """
    found, tiny = np.zeros((len(pairs), 3)), np.float32(1e-12)
    for number, (a, b) in enumerate(pairs):
        i, j = slice(offsets[a], offsets[a + 1]), slice(offsets[b], offsets[b + 1])
        cross = products[i, j] + np.dot(added[i], added[j].T)
        own = np.sqrt(np.dot(power[i], power[j].T)) + tiny
        left, right = leading_directions(np.outer(say[i], say[j]) * cross / own)
        left, right = left * say[i] / own.sum(axis=1), right * say[j] / own.sum(axis=0)
        x, y = np.dot(left, levels[i]), np.dot(right, levels[j])
        found[number, 0] = joint_switches(x, y, replica, witnesses)
        found[number, 2] = joint_quivers(x, y) if quivers else 0
        size = np.linalg.norm(left) * np.linalg.norm(right)
        found[number, 1] = np.dot(left, np.dot(cross, right)) / size if size else 0
    return found
