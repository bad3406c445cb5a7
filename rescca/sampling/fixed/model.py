"""A fixed-backbone rotamer model: E(s) = Σᵢ single(i, sᵢ) + Σᵢ<ⱼ pair(i, sᵢ, j, sⱼ), in kT."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

State = NDArray[np.intp]


class EnergyTables(NamedTuple):
    """The energy tables, flat so that compiled code can read them.

    A site is a side chain that moves, and a state holds one rotamer index per site. Each
    interacting pair is stored once from either side, so that a site's rows are contiguous.

    Attributes
    ----------
    first
        Shape (sites + 1,): site i has the entries ``first[i]:first[i + 1]`` of `single`.
    single
        Shape (rotamers,): the prior plus the energy against everything that is fixed.
    first_edge
        Shape (sites + 1,): site i has the edges ``first_edge[i]:first_edge[i + 1]``.
    neighbour, table
        Shape (edges,): the site at the other end, and where the edge's table begins in `pair`.
    pair
        The tables in row-major order, with a row per rotamer of the edge's own site.
    """

    first: NDArray[np.intp]
    single: NDArray[np.float64]
    first_edge: NDArray[np.intp]
    neighbour: NDArray[np.intp]
    table: NDArray[np.intp]
    pair: NDArray[np.float32]

    @classmethod
    def from_tables(
        cls,
        singles: Sequence[NDArray[np.floating]],
        pairs: Mapping[tuple[int, int], NDArray[np.floating]],
    ) -> Self:
        """A model from a vector per site, and a (rotamers of i, rotamers of j) table per pair."""
        both = {**pairs, **{(j, i): table.T for (i, j), table in pairs.items()}}
        edges = sorted(both)
        ends = np.array(edges, dtype=np.intp).reshape(-1, 2)
        tables = [both[edge].ravel() for edge in edges]
        return cls(
            first=np.cumsum([0, *map(len, singles)]),
            single=np.concatenate(singles, dtype=np.float64),
            first_edge=np.searchsorted(ends[:, 0], np.arange(len(singles) + 1)),
            neighbour=ends[:, 1].copy(),
            table=np.cumsum([0, *map(len, tables)])[:-1],
            pair=np.concatenate([[], *tables], dtype=np.float32),
        )

    @property
    def sizes(self) -> NDArray[np.intp]:
        """Shape (sites,): the number of rotamers of each site."""
        return np.diff(self.first)

    @property
    def owner(self) -> NDArray[np.intp]:
        """Shape (edges,): the site that each edge leaves."""
        return np.repeat(np.arange(len(self.first) - 1), np.diff(self.first_edge))

    def energies(self, states: NDArray[np.integer]) -> NDArray[np.float64]:
        """E of each row of `states`, which has shape (frames, sites), in kT."""
        energies, sizes = np.zeros(len(states)), self.sizes
        by_site = np.ascontiguousarray(states.T)
        for start, rotamer in zip(self.first[:-1], by_site, strict=True):
            energies += self.single[start + rotamer]
        for i, j, table in zip(self.owner, self.neighbour, self.table, strict=True):
            if i < j:
                energies += self.pair[table + by_site[i] * sizes[j] + by_site[j]]
        return energies
