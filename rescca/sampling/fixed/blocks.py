"""Small groups of tightly packed side chains, which the samplers change together."""

from typing import NamedTuple

import numpy as np

from rescca.sampling.fixed.tables import EnergyTables
from rescca.support import Array

MOST_SITES = 6
MOST_STATES = 2500
PER_SITE = 16
STRONG = 5.0
NEGLIGIBLE = 0.02


class Cliques(NamedTuple):
    """Groups of sites.

    Attributes
    ----------
    members
        Shape (blocks, MOST_SITES): sites, padded with −1.
    edges
        Shape (blocks, MOST_SITES, MOST_SITES): the model's edge from one member to another, or −1.
    lowest
        Shape (edges of the model,): the smallest entry of each edge's table.
    """

    members: Array
    edges: Array
    lowest: Array


def grow_blocks(model: EnergyTables, rng: np.random.Generator) -> Cliques:
    """Grow `PER_SITE` blocks from every site, along edges drawn by their strength.

    Block ``k * sites + i`` is the k-th of site i. A block stops at `MOST_SITES` members or
    `MOST_STATES` joint states, which bounds the cost of enumerating it. Cliques depend on the
    tables alone, never on a state, so a move within one keeps detailed balance.
    """
    sizes = model.sizes.tolist()
    strength, lowest = _survey_edges(model)
    edge_to: list[dict[int, int]] = [{} for _ in sizes]
    pull: list[dict[int, float]] = [{} for _ in sizes]
    for edge, (i, j) in enumerate(zip(model.owner.tolist(), model.neighbour.tolist(), strict=True)):
        edge_to[i][j] = edge
        if strength[edge] > NEGLIGIBLE:
            pull[i][j] = strength[edge]

    members = np.full((PER_SITE * len(sizes), MOST_SITES), -1)
    edges = np.full((*members.shape, MOST_SITES), -1)
    for block in range(len(members)):
        group = sorted(_grow(block % len(sizes), pull, sizes, rng), key=sizes.__getitem__)
        members[block, : len(group)] = group
        edges[block, : len(group), : len(group)] = [
            [edge_to[i].get(j, -1) for j in group] for i in group
        ]
    return Cliques(members, edges, lowest)


def _grow(
    seed: int, pull: list[dict[int, float]], sizes: list[int], rng: np.random.Generator
) -> list[int]:
    group, states = [seed], sizes[seed]
    while len(group) < MOST_SITES:
        # The first of independent exponential clocks to ring is drawn in proportion to its rate.
        clocks = [
            (rng.exponential() / rate, site)
            for member in group
            for site, rate in pull[member].items()
            if site not in group and states * sizes[site] <= MOST_STATES
        ]
        if not clocks:
            break
        group.append(min(clocks)[1])
        states *= sizes[group[-1]]
    return group


def _survey_edges(model: EnergyTables) -> tuple[Array, Array]:
    """The strength and the smallest entry of each edge's table.

    Strength is the standard deviation of the table, capped at `STRONG` and centred along both
    axes, with rotamers weighted by exp(−single / 2).
    """
    weights = [np.exp((e.min() - e) / 2) for e in np.split(model.single, model.first[1:-1])]
    weights = [w / w.sum() for w in weights]
    strength, lowest = np.zeros((2, len(model.neighbour)))
    for edge, (i, j, at) in enumerate(zip(model.owner, model.neighbour, model.table, strict=True)):
        u, v = weights[i], weights[j]
        table = model.pair[at : at + len(u) * len(v)].reshape(len(u), len(v))
        lowest[edge] = table.min()
        capped = np.minimum(table, STRONG)
        capped = capped - u @ capped
        strength[edge] = np.sqrt(u @ (capped - (capped @ v)[:, None]) ** 2 @ v)
    return strength, lowest
