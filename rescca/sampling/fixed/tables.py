"""The energy tables of a structure's moving side chains, computed once."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from rescca.protein import Structure
from rescca.sampling.fixed.energy import CUTOFF, Cluster, describe, interaction
from rescca.sampling.fixed.model import EnergyTables
from rescca.sampling.kinds import Kind, atom_kinds
from rescca.sampling.rotamers.sites import Site
from rescca.support import track

WINDOW = 15.0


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


def _rotamer_atoms(site: Site, kinds: NDArray[np.intp]) -> Cluster:
    """The site's atoms in every rotamer. CB is added only to give its neighbours a direction."""
    xyz = site.build(site.rotamers.chi)
    beta = np.broadcast_to(site.known["CB"], (len(xyz), 1, 3))
    whole = describe(np.concatenate([xyz, beta], axis=1), np.append(kinds[site.atoms], Kind.CARBON))
    return whole.take(np.arange(len(site.atoms)))


def _sphere(group: Cluster) -> tuple[NDArray[np.float64], float]:
    centre = group.xyz.mean(axis=(0, 1))
    return centre, np.linalg.norm(group.xyz - centre, axis=-1).max()


def _pair_tables(groups: Sequence[Cluster]) -> dict[tuple[int, int], NDArray[np.float64]]:
    """The tables that are not all zero. Only sites whose bounding spheres come close are tried."""
    centres, radii = map(np.array, zip(*map(_sphere, groups), strict=True))
    pairs = KDTree(centres).query_pairs(2 * radii.max() + CUTOFF, output_type="ndarray")
    apart = np.linalg.norm(centres[pairs[:, 0]] - centres[pairs[:, 1]], axis=1)
    close = pairs[apart < radii[pairs].sum(axis=1) + CUTOFF].tolist()
    tables = (((i, j), interaction(groups[i], groups[j])) for i, j in close)
    return {pair: table for pair, table in tables if table.any()}
