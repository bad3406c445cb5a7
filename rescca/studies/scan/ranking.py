"""A scan's score, its parts and baselines, and clusters on the surface. Lengths are in Å."""

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from rescca.ensemble import GOLDEN
from rescca.protein import Structure, gaps_to, side_chain_distances
from rescca.studies.scan.springs import averaging, side_chain_atoms
from rescca.support import Array

DISTANT, FEWEST_SCORED = 10.0, 5

# Of the mean. A loose tail has next to no strain, whose logarithm would outweigh all others.
NO_STRAIN = 1e-6
# Strains that are nearly all unknown have no spread to go by. In proteins, it is about 2.
LEAST_SPREAD = 1.0

# A water's centre stays this far from a heavy atom. A residue with so many Å² is on the surface.
PROBED, EXPOSED, PROBES = 3.1, 10.0, 48

# A cluster holds some of the best quarter of the distant surface, this close to its best one.
BEST_SHARE, LINKED, SMALLEST_CLUSTER = 0.25, 6.0, 3


def _outer_atoms(model: Structure) -> Array:
    """Shape (atoms,): an amino acid's side chain with its CA, and all atoms of anything else."""
    other = (np.array(model.parents) == "")[model.atom_residue]
    return side_chain_atoms(model) | (model.atom_names == "CA") | other


def packing(model: Structure) -> Array:
    """Shape (residues,): Σ 1/max(d, 2)², from its side chain's centre to all others' atoms."""
    owner, found = model.atom_residue, np.zeros(len(model.residues))
    centring = averaging(np.where(_outer_atoms(model), owner, -1))
    for xyz in model.xyz:
        centres = centring @ xyz
        for rows in np.array_split(np.arange(len(centres)), len(centres) // 256 + 1):
            inverse = 1 / cdist(centres[rows], xyz, "sqeuclidean").clip(4)
            found[rows] += np.sum(inverse, axis=1, where=owner != rows[:, None])
    return found / len(model.xyz)


def distance(model: Structure, site: Array) -> Array:
    """Shape (residues,): from its side chain to the closest of the `site`'s, CA included."""
    outer, found = model.take(_outer_atoms(model)), np.full(len(site), np.nan)
    present = np.isin(model.labels, outer.labels)
    found[present] = gaps_to(outer, site[present]).clip(1)
    return found


def exposure(model: Structure) -> Array:
    """Shape (residues,): the Å² of its side chain that water reaches, all atoms being alike."""
    height, turn = np.linspace(-1, 1, 2 * PROBES + 1)[1::2], 2 * np.pi * GOLDEN * np.arange(PROBES)
    sphere = np.column_stack([*(np.sqrt(1 - height**2) * [np.cos(turn), np.sin(turn)]), height])
    outer, free = _outer_atoms(model), []
    for xyz in model.xyz[::5].astype(float):
        gaps = KDTree(xyz).query(xyz[outer, None] + PROBED * sphere)[0]
        free.append((gaps > PROBED - 1e-6).mean(axis=1))
    areas = 4 * np.pi * PROBED**2 * np.mean(free, axis=0)
    return np.bincount(model.atom_residue[outer], areas, len(model.residues))


def _standard(values: Array, usual: Array, least: float = 1e-9) -> Array:
    """The logarithm of `values`, in standard deviations of that of the `usual` from their mean."""
    return (np.log(values) - np.log(usual).mean()) / max(np.log(usual).std(), least)


def trend(values: Array, distance: Array, *others: Array) -> Array:
    """The robust linear fit of (n,) `values` on the distance, its logarithm and any `others`."""
    design = np.column_stack([np.ones(len(values)), distance, np.log(distance), *others])
    start = np.linalg.lstsq(design, values)[0]
    return design @ least_squares(lambda b: design @ b - values, start, loss="soft_l1").x


def scored(table: pd.DataFrame, margin: Array | None) -> pd.DataFrame:
    """From `strain`, `packing` and `distance`, the other columns. `margin` is the strain's.

    score = z(log strain) + z(log packing), and baseline = z(log packing) − z(log distance).
    `excess` is the strain over the `trend` of its logarithm.
    A strain within its margin of 0 may be noise: it counts as the least margin, and has no excess.
    """
    given, error = table.strain.to_numpy(), np.zeros(len(table)) if margin is None else margin
    least, known = max(NO_STRAIN * np.abs(given).mean(), error.min(), 1e-300), given > error
    mean = np.abs(given).mean() or 1
    strain, excess = (given * known).clip(least), np.full(len(table), np.nan)
    packed, apart = (_standard(own, own) for own in table[["packing", "distance"]].to_numpy().T)
    if known.sum() >= FEWEST_SCORED:
        logs = np.log(strain[known])
        excess[known] = np.exp(logs - trend(logs, table.distance.to_numpy()[known], packed[known]))
    table = table.assign(
        score=_standard(strain, strain, LEAST_SPREAD) + packed,
        strain=given / mean,
        excess=excess,
        baseline=packed - apart,
    )
    for end, limit in {"low": given - error, "high": given + error}.items():
        if margin is not None:
            table[f"score_{end}"] = _standard(limit.clip(least), strain, LEAST_SPREAD) + packed
            table[f"strain_{end}"] = limit / mean
    return table.sort_values("score", ascending=False, kind="stable", ignore_index=True)


def clusters(model: Structure, table: pd.DataFrame) -> list[list[str]]:
    """The candidate sites among a `scored` table's residues, best mean score first."""
    surface = table[(table.exposure >= EXPOSED) & (table.distance > DISTANT)]
    best = surface.head(round(BEST_SHARE * len(surface))).dropna(subset="excess")
    linked = side_chain_distances(model, best.residue.tolist()) < LINKED
    groups, left = [], np.ones(len(best), bool)
    for i, near in enumerate(linked):
        if left[i] and (left & near).sum() >= SMALLEST_CLUSTER:
            groups.append(best[left & near])
            left &= ~near
    groups.sort(key=lambda own: -own.score.mean())
    return [own.residue.tolist() for own in groups]
