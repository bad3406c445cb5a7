"""The compiled Monte Carlo moves.

Each works in place on a `state` and its `field`. The field has an entry per rotamer: its single
energy plus its pair energies with the rotamers that the neighbours now hold. At temperature T a
move draws from the exact conditional distribution ∝ exp(−E/T); at T = 0 it takes the minimum.

The code keeps to scalar loops on arrays made by the caller, because that compiles fastest.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rescca.sampling.fixed.blocks import MOST_SITES, MOST_STATES, Cliques
from rescca.sampling.fixed.model import EnergyTables, State

Floats = NDArray[np.float64]

# A choice more than this many T above the best has a relative probability below 10⁻⁶.
HORIZON = 14.0
# A gain below this is rounding error.
TOLERANCE = 1e-7


class Scratch(NamedTuple):
    """Working arrays for one thread: five by member of a block, then three by option to draw."""

    cavity: Floats
    conditional: Floats
    partial: Floats
    bound: Floats
    trial: NDArray[np.intp]
    options: NDArray[np.intp]
    energies: Floats
    cumulative: Floats

    @classmethod
    def of(cls, model: EnergyTables) -> "Scratch":
        """Arrays large enough for any block of `model`."""
        cavity, conditional = np.empty((2, MOST_SITES, model.sizes.max()))
        partial, bound = np.zeros((2, MOST_SITES + 1))
        trial = np.empty(MOST_SITES, dtype=np.intp)
        options = np.empty((MOST_STATES, MOST_SITES), dtype=np.intp)
        return cls(cavity, conditional, partial, bound, trial, options, *np.empty((2, MOST_STATES)))


@njit(cache=True, nogil=True, error_model="numpy")
def add_pairs(model: EnergyTables, state: State, field: Floats) -> None:
    """Turn single energies into the field of `state`."""
    for site in range(len(state)):
        for edge in range(model.first_edge[site], model.first_edge[site + 1]):
            start = model.first[model.neighbour[edge]]
            size = model.first[model.neighbour[edge] + 1] - start
            row = model.table[edge] + state[site] * size
            for s in range(size):
                field[start + s] += model.pair[row + s]


@njit(cache=True, nogil=True, error_model="numpy")
def _switch(model: EnergyTables, state: State, field: Floats, site: int, rotamer: int) -> None:
    for edge in range(model.first_edge[site], model.first_edge[site + 1]):
        start = model.first[model.neighbour[edge]]
        size = model.first[model.neighbour[edge] + 1] - start
        old, new = model.table[edge] + state[site] * size, model.table[edge] + rotamer * size
        for s in range(size):
            field[start + s] += np.float64(model.pair[new + s]) - model.pair[old + s]
    state[site] = rotamer


@njit(cache=True, nogil=True, error_model="numpy")
def _draw(energies: Floats, temperature: float, random: float, cumulative: Floats) -> int:
    """The index of an option, with probability ∝ exp(−energy / temperature)."""
    best = 0
    for k in range(len(energies)):
        if energies[k] < energies[best]:
            best = k
    if temperature == 0.0:
        return best
    total = 0.0
    for k in range(len(energies)):
        excess = (energies[k] - energies[best]) / temperature
        if excess < HORIZON:
            total += np.exp(-excess)
        cumulative[k] = total
    for k in range(len(energies)):
        if cumulative[k] > random * total:
            return k
    return best


@njit(cache=True, nogil=True, error_model="numpy")
def sweep_sites(
    model: EnergyTables,
    state: State,
    field: Floats,
    temperatures: Floats,
    random: Floats,
    work: Scratch,
) -> None:
    """Redraw every site in turn, once per temperature.

    `random` has shape (temperatures, sites), uniform on [0, 1).
    """
    for sweep in range(len(temperatures)):
        for site in range(len(state)):
            energies = field[model.first[site] : model.first[site + 1]]
            rotamer = _draw(energies, temperatures[sweep], random[sweep, site], work.cumulative)
            if rotamer != state[site]:
                _switch(model, state, field, site, rotamer)


@njit(cache=True, nogil=True, error_model="numpy")
def sweep_blocks(
    model: EnergyTables,
    blocks: Cliques,
    order: NDArray[np.intp],
    state: State,
    field: Floats,
    temperature: float,
    random: Floats,
    work: Scratch,
) -> None:
    """Redraw the blocks listed in `order`.

    `random` has the shape of `order`, uniform on [0, 1).
    """
    for step in range(len(order)):
        block = order[step]
        count = 0
        while count < MOST_SITES and blocks.members[block, count] >= 0:
            count += 1
        current = _open_block(model, blocks, block, count, state, field, work)
        found = _enumerate(model, blocks, block, count, current, temperature, work)
        if found:
            option = _draw(work.energies[:found], temperature, random[step], work.cumulative)
            for m in range(count):
                if work.options[option, m] != state[blocks.members[block, m]]:
                    _switch(model, state, field, blocks.members[block, m], work.options[option, m])


@njit(cache=True, nogil=True, error_model="numpy")
def _open_block(
    model: EnergyTables,
    blocks: Cliques,
    block: int,
    count: int,
    state: State,
    field: Floats,
    work: Scratch,
) -> float:
    """Return the block's present energy, and prepare `work` for enumeration.

    `cavity` becomes each member's field from outside the block, and ``bound[m]`` a lower bound on
    what members m and later can add to the energy.
    """
    current = work.bound[count] = 0.0
    for m in range(count - 1, -1, -1):
        site = blocks.members[block, m]
        size = model.first[site + 1] - model.first[site]
        work.bound[m] = work.bound[m + 1]
        for r in range(size):
            work.cavity[m, r] = field[model.first[site] + r]
        for other in range(count):
            edge = blocks.edges[block, other, m]
            if edge >= 0:
                row = model.table[edge] + state[blocks.members[block, other]] * size
                for r in range(size):
                    work.cavity[m, r] -= model.pair[row + r]
                if other < m:
                    current += model.pair[row + state[site]]
                    work.bound[m] += blocks.lowest[edge]
        current += work.cavity[m, state[site]]
        best = np.inf
        for r in range(size):
            if work.cavity[m, r] < best:
                best = work.cavity[m, r]
        work.bound[m] += best
    return current


@njit(cache=True, nogil=True, error_model="numpy")
def _enumerate(
    model: EnergyTables,
    blocks: Cliques,
    block: int,
    count: int,
    best: float,
    temperature: float,
    work: Scratch,
) -> int:
    """List the block's joint states within the horizon of the best, and return their number.

    The search is depth first, by branch and bound, and fills `options` and `energies`. At
    temperature 0 it lists only states below the energy `best`.
    """
    margin = HORIZON * temperature if temperature > 0.0 else -TOLERANCE
    found = m = 0
    work.trial[0] = -1
    while m >= 0:
        site = blocks.members[block, m]
        size = model.first[site + 1] - model.first[site]
        if work.trial[m] < 0:
            for r in range(size):
                work.conditional[m, r] = work.partial[m] + work.cavity[m, r]
            for earlier in range(m):
                edge = blocks.edges[block, earlier, m]
                if edge >= 0:
                    row = model.table[edge] + work.trial[earlier] * size
                    for r in range(size):
                        work.conditional[m, r] += model.pair[row + r]
        r = work.trial[m] + 1
        while r < size and work.conditional[m, r] + work.bound[m + 1] > best + margin:
            r += 1
        work.trial[m] = r
        if r == size:
            m -= 1
        elif m < count - 1:
            work.partial[m + 1] = work.conditional[m, r]
            m += 1
            work.trial[m] = -1
        else:
            work.energies[found] = work.conditional[m, r]
            if work.energies[found] < best:
                best = work.energies[found]
            for k in range(count):
                work.options[found, k] = work.trial[k]
            found += 1
    return found
