"""The compiled Monte Carlo moves.

Each works in place on the `state` and `field` of a `Walk`. The field has an entry per rotamer: its
single energy plus its pair energies with the rotamers that the neighbours now hold. At temperature
T a move draws from the exact conditional distribution ∝ exp(−E/T); at T = 0 it takes the minimum.

The code keeps to scalar loops on arrays made by the caller, because that compiles fastest.
"""

from typing import NamedTuple

import numpy as np

from rescca.sampling.fixed.blocks import MOST_SITES, MOST_STATES, Cliques
from rescca.sampling.fixed.energy import compiled
from rescca.sampling.fixed.tables import EnergyTables
from rescca.support import Array

# A choice more than this many T above the best has a relative probability below 10⁻⁶.
HORIZON = 14.0
# A gain below this is rounding error.
TOLERANCE = 1e-7


class Walk(NamedTuple):
    """A state of a model, then working arrays: five by member of a block, three by option."""

    model: EnergyTables
    blocks: Cliques
    state: Array
    field: Array
    cavity: Array
    conditional: Array
    partial: Array
    bound: Array
    trial: Array
    options: Array
    energies: Array
    cumulative: Array

    @classmethod
    def of(cls, model: EnergyTables, blocks: Cliques, single: Array, state: Array) -> "Walk":
        """Start at `state`, with room for any block of `model`."""
        field = single.copy()
        _add_pairs(model, state, field)
        cavity, conditional = np.empty((2, MOST_SITES, model.sizes.max()))
        partial, bound = np.zeros((2, MOST_SITES + 1))
        by_member = cavity, conditional, partial, bound, np.empty(MOST_SITES, np.intp)
        options = np.empty((MOST_STATES, MOST_SITES), np.intp)
        return cls(model, blocks, state, field, *by_member, options, *np.empty((2, MOST_STATES)))


@compiled
def _add_pairs(model: EnergyTables, state: Array, field: Array) -> None:
    """Turn single energies into the field of `state`."""
    for site in range(len(state)):
        for edge in range(model.first_edge[site], model.first_edge[site + 1]):
            start = model.first[model.neighbour[edge]]
            size = model.first[model.neighbour[edge] + 1] - start
            row = model.table[edge] + state[site] * size
            for s in range(size):
                field[start + s] += model.pair[row + s]


@compiled
def _switch(model: EnergyTables, state: Array, field: Array, site: int, rotamer: int) -> None:
    for edge in range(model.first_edge[site], model.first_edge[site + 1]):
        start = model.first[model.neighbour[edge]]
        size = model.first[model.neighbour[edge] + 1] - start
        old, new = model.table[edge] + state[site] * size, model.table[edge] + rotamer * size
        for s in range(size):
            field[start + s] += np.float64(model.pair[new + s]) - model.pair[old + s]
    state[site] = rotamer


@compiled
def _draw(energies: Array, temperature: float, random: float, cumulative: Array) -> int:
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


@compiled
def sweep_sites(walk: Walk, temperatures: Array, random: Array) -> None:
    """Redraw every site in turn, once per temperature.

    `random` has shape (temperatures, sites), uniform on [0, 1).
    """
    model, state, field = walk.model, walk.state, walk.field
    for sweep in range(len(temperatures)):
        for site in range(len(state)):
            energies = field[model.first[site] : model.first[site + 1]]
            rotamer = _draw(energies, temperatures[sweep], random[sweep, site], walk.cumulative)
            if rotamer != state[site]:
                _switch(model, state, field, site, rotamer)


@compiled
def sweep_blocks(walk: Walk, order: Array, temperature: float, random: Array) -> None:
    """Redraw the blocks listed in `order`.

    `random` has the shape of `order`, uniform on [0, 1).
    """
    model, blocks, state, field = walk.model, walk.blocks, walk.state, walk.field
    for step in range(len(order)):
        block = order[step]
        count = 0
        while count < MOST_SITES and blocks.members[block, count] >= 0:
            count += 1
        current = _open_block(walk, block, count)
        found = _enumerate(walk, block, count, current, temperature)
        if found:
            option = _draw(walk.energies[:found], temperature, random[step], walk.cumulative)
            for m in range(count):
                if walk.options[option, m] != state[blocks.members[block, m]]:
                    _switch(model, state, field, blocks.members[block, m], walk.options[option, m])


@compiled
def _open_block(walk: Walk, block: int, count: int) -> float:
    """Return the block's present energy, and prepare `walk` for enumeration.

    `cavity` becomes each member's field from outside the block, and ``bound[m]`` a lower bound on
    what members m and later can add to the energy.
    """
    model, blocks, state, field = walk.model, walk.blocks, walk.state, walk.field
    current = walk.bound[count] = 0.0
    for m in range(count - 1, -1, -1):
        site = blocks.members[block, m]
        size = model.first[site + 1] - model.first[site]
        walk.bound[m] = walk.bound[m + 1]
        for r in range(size):
            walk.cavity[m, r] = field[model.first[site] + r]
        for other in range(count):
            edge = blocks.edges[block, other, m]
            if edge >= 0:
                row = model.table[edge] + state[blocks.members[block, other]] * size
                for r in range(size):
                    walk.cavity[m, r] -= model.pair[row + r]
                if other < m:
                    current += model.pair[row + state[site]]
                    walk.bound[m] += blocks.lowest[edge]
        current += walk.cavity[m, state[site]]
        best = np.inf
        for r in range(size):
            best = min(best, walk.cavity[m, r])
        walk.bound[m] += best
    return current


@compiled
def _enumerate(walk: Walk, block: int, count: int, best: float, temperature: float) -> int:
    """List the block's joint states within the horizon of the best, and return their number.

    The search is depth first, by branch and bound, and fills `options` and `energies`. At
    temperature 0 it lists only states below the energy `best`.
    """
    model, blocks = walk.model, walk.blocks
    margin = HORIZON * temperature if temperature > 0.0 else -TOLERANCE
    found = m = 0
    walk.trial[0] = -1
    while m >= 0:
        site = blocks.members[block, m]
        size = model.first[site + 1] - model.first[site]
        if walk.trial[m] < 0:
            for r in range(size):
                walk.conditional[m, r] = walk.partial[m] + walk.cavity[m, r]
            for earlier in range(m):
                edge = blocks.edges[block, earlier, m]
                if edge >= 0:
                    row = model.table[edge] + walk.trial[earlier] * size
                    for r in range(size):
                        walk.conditional[m, r] += model.pair[row + r]
        r = walk.trial[m] + 1
        while r < size and walk.conditional[m, r] + walk.bound[m + 1] > best + margin:
            r += 1
        walk.trial[m] = r
        if r == size:
            m -= 1
        elif m < count - 1:
            walk.partial[m + 1] = walk.conditional[m, r]
            m += 1
            walk.trial[m] = -1
        else:
            walk.energies[found] = walk.conditional[m, r]
            best = min(best, walk.energies[found])
            for k in range(count):
                walk.options[found, k] = walk.trial[k]
            found += 1
    return found
