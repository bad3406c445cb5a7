"""A fixed-backbone rotamer model: E(s) = Σᵢ single(i, sᵢ) + Σᵢ<ⱼ pair(i, sᵢ, j, sⱼ), in kT."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial import KDTree

from rescca.protein import Structure
from rescca.sampling.fixed.energy import CUTOFF, Cluster, describe, interaction
from rescca.sampling.kinds import Kind, atom_kinds
from rescca.sampling.rotamers.sites import Site
from rescca.support import Array, track

WINDOW = 15.0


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

    first: Array
    single: Array
    first_edge: Array
    neighbour: Array
    table: Array
    pair: Array

    @classmethod
    def from_tables(cls, singles: Sequence[Array], pairs: Mapping[tuple[int, int], Array]) -> Self:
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
    def sizes(self) -> Array:
        """Shape (sites,): the number of rotamers of each site."""
        return np.diff(self.first)

    @property
    def owner(self) -> Array:
        """Shape (edges,): the site that each edge leaves."""
        return np.repeat(np.arange(len(self.first) - 1), np.diff(self.first_edge))

    def energies(self, states: Array) -> Array:
        """E of each row of `states`, which has shape (frames, sites), in kT."""
        energies, sizes = np.zeros(len(states)), self.sizes
        by_site = np.ascontiguousarray(states.T)
        for start, rotamer in zip(self.first[:-1], by_site, strict=True):
            energies += self.single[start + rotamer]
        for i, j, table in zip(self.owner, self.neighbour, self.table, strict=True):
            if i < j:
                energies += self.pair[table + by_site[i] * sizes[j] + by_site[j]]
        return energies


def tabulate(
    structure: Structure, sites: Sequence[Site], window: float = WINDOW
) -> tuple[list[Site], EnergyTables]:
    """The model of `sites` among the other atoms of the structure's first snapshot.

    Rotamers whose single energy lies more than `window` kT above their site's best run into the
    fixed atoms. They are left out of the model, and of the sites that are returned with it.
    """
    kinds = atom_kinds(structure)
    is_fixed = np.isfinite(structure.xyz[0, :, 0])
    is_fixed[np.concatenate([site.atoms for site in sites])] = False
    fixed = describe(structure.xyz[:1, is_fixed], kinds[is_fixed])
    owner, tree = structure.atom_residue[is_fixed], KDTree(fixed.xyz[0])
    in_peptide = np.isin(structure.atom_names[is_fixed], ("CA", "C", "O"))

    kept, groups, singles = [], [], []
    for site in track(sites, "Building rotamers", len(sites)):
        group = _rotamer_atoms(site, kinds)
        centre, radius = _sphere(group)
        near = np.array(tree.query_ball_point(centre, radius + CUTOFF), dtype=np.intp)
        # The library already accounts for the residue's own backbone, and proline's CD is within
        # three bonds of the peptide before it.
        own = owner[near] == site.residue
        if site.kind == "PRO":
            own |= (owner[near] == site.residue - 1) & in_peptide[near]
        single = site.rotamers.prior + interaction(group, fixed.take(near[~own]))[:, 0]
        fits = np.flatnonzero(single <= single.min() + window)
        kept.append(replace(site, rotamers=site.rotamers.take(fits)))
        groups.append(group._replace(xyz=group.xyz[fits], stem=group.stem[fits]))
        singles.append(single[fits])
    return kept, EnergyTables.from_tables(singles, _pair_tables(groups))


def _rotamer_atoms(site: Site, kinds: Array) -> Cluster:
    """The site's atoms in every rotamer. CB is added only to give its neighbours a direction."""
    xyz = site.build(site.rotamers.chi)
    beta = np.broadcast_to(site.known["CB"], (len(xyz), 1, 3))
    whole = describe(np.concatenate([xyz, beta], axis=1), np.append(kinds[site.atoms], Kind.CARBON))
    return whole.take(np.arange(len(site.atoms)))


def _sphere(group: Cluster) -> tuple[Array, float]:
    centre = group.xyz.mean(axis=(0, 1))
    return centre, np.linalg.norm(group.xyz - centre, axis=-1).max()


def _pair_tables(groups: Sequence[Cluster]) -> dict[tuple[int, int], Array]:
    """The tables that are not all zero. Only sites whose bounding spheres come close are tried."""
    centres, radii = map(np.array, zip(*map(_sphere, groups), strict=True))
    pairs = KDTree(centres).query_pairs(2 * radii.max() + CUTOFF, output_type="ndarray")
    apart = np.linalg.norm(centres[pairs[:, 0]] - centres[pairs[:, 1]], axis=1)
    close = pairs[apart < radii[pairs].sum(axis=1) + CUTOFF].tolist()
    tables = (((i, j), interaction(groups[i], groups[j])) for i, j in close)
    return {pair: table for pair, table in tables if table.any()}
