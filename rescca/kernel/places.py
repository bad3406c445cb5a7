"""Where a ligand rests, from its centre in superposed frames. Lengths are in Å."""

import numpy as np
from scipy.spatial.distance import cdist

from rescca.ensemble import kish_size, spread
from rescca.support import Array
from rescca.variables import Pocket

# A ligand is wholly at a place up to the first distance, and gone from the second.
BOUND = (4.0, 8.0)

# After the first, a place needs this share of the weight and this many frames. One that diffuses
# through a box of 60 Å spends 0.4% of its time in as large a space.
LEAST_SHARE, FEWEST_FRAMES = 0.03, 10

MOST_PLACES, SEEDS = 8, 256


def _boundness(xyz: Array, places: Array) -> Array:
    return (1 + np.cos(np.interp(cdist(xyz, places), BOUND, [0, np.pi]))) / 2


def presence(xyz: Array, places: Array) -> Array:
    """Shape (n, places): how far each of (n, 3) centres is at each place, from 1 to 0 on a cosine.

    Where places overlap, a later one gets its part of what the earlier ones leave.
    """
    bound = _boundness(xyz, places)
    bound[:, 1:] *= np.cumprod(1 - bound, axis=1)[:, :-1]
    return bound


def find_places(xyz: Array, weights: Array) -> Array:
    """Shape (places, 3), the most visited first: mean shift on the weight that is still left."""
    seeds, places, left = xyz[spread(len(xyz), SEEDS)], list[Array](), weights / weights.sum()
    reached = _boundness(xyz, seeds)
    while len(places) < MOST_PLACES and (masses := left @ reached).max() > 0:
        place = seeds[[masses.argmax()]]
        for _ in range(20):
            own = left * (bound := _boundness(xyz, place)[:, 0])
            place = np.average(xyz, axis=0, weights=own, keepdims=True)
        if places and (own.sum() < LEAST_SHARE or kish_size(own / own.sum()) < FEWEST_FRAMES):
            break
        # The rim of a wide place is no other one.
        if not places or cdist(place, places).min() > np.mean(BOUND):
            places.append(place[0])
        left = left * (1 - bound)
    return np.array(places)


def chosen_place(xyz: Array, weights: Array, pocket: Pocket) -> Array:
    """Shape (1, 3): the closest place within reach of a `pocket`, or else the pocket itself."""
    within = cdist(xyz, pocket.atoms).min(axis=1) < pocket.reach
    places = find_places(xyz[within], weights[within]) if within.any() else pocket.atoms
    return places[[cdist(places, pocket.atoms).min(axis=1).argmin()]]
