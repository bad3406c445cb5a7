"""The torsions of the flexible model, each of which lies in a von Mises well."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from rescca.protein import Structure, dihedral
from rescca.sampling.flexible.springs import pairs_of
from rescca.sampling.flexible.vectors import Vector, between, compiled, cross, dot
from rescca.sampling.rotamers.sites import Site
from rescca.support import Array

# Standard deviations, in degrees: of a planar group, of a side chain that keeps its rotamer, and
# of phi and psi under their restraint alone.
PLANAR, HELD, PHI_PSI = 7.0, 15.0, 30.0


class Torsions(NamedTuple):
    """|w| − w₀ cos θ − w₁ sin θ, which is κ (1 − cos(θ − μ)) for the well w = κ (cos μ, sin μ).

    `atoms` has shape (torsions, 4) and `wells` (torsions, 3), with |w| last. A rotamer sets the
    wells of its residue's torsions.
    """

    atoms: Array
    wells: Array


def well(mean: Array, deviation: Array | float) -> Array:
    """Shape (..., 3): the `Torsions.wells` for a mean and a standard deviation in degrees."""
    angle, kappa = np.broadcast_arrays(np.radians(mean), np.radians(deviation) ** -2.0)
    return np.stack([kappa * np.cos(angle), kappa * np.sin(angle), kappa], axis=-1)


def _proper(graph: csr_array, names: Array) -> Array:
    """Shape (torsions, 4): one about every inner bond. It follows the main chain where it can."""
    rank = np.select([names == "N", names == "CA", names == "C"], [0, 1, 2], 3)
    around = [sorted(row, key=rank.__getitem__) for row in graph.tolil().rows]
    found = [
        (next(a for a in around[b] if a != c), b, c, next(d for d in around[c] if d != b))
        for b, c in pairs_of(graph).tolist()
        if len(around[b]) > 1 and len(around[c]) > 1
    ]
    return np.array([row for row in found if row[0] != row[3]], np.intp).reshape(-1, 4)


def _improper(graph: csr_array) -> Array:
    """Shape (torsions, 4): one for each atom with three neighbours, to keep it flat or handed."""
    centres = np.flatnonzero(np.diff(graph.indptr) == 3)
    return np.insert(graph.indices[graph.indptr[centres, None] + np.arange(3)], 2, centres, axis=1)


def make_torsions(
    structure: Structure, graph: csr_array, mobile: Array, sites: Sequence[Site]
) -> tuple[Torsions, Array]:
    """Each torsion in a well at its starting value, and the rows of each site's six torsions.

    Proline's ring has none but phi, as its bond angles alone give it two puckers.
    """
    xyz, names, owner = structure.xyz[0], structure.atom_names, structure.atom_residue
    proper, improper = _proper(graph, names), _improper(graph)
    proline = (np.array(structure.parents)[owner] == "PRO") & np.isin(names, ("CB", "CG", "CD"))
    proper = proper[mobile[proper].any(axis=1) & ~proline[proper[:, 1:3]].any(axis=1)]
    improper = improper[mobile[improper].any(axis=1)]

    about = {frozenset(bond): row for row, bond in enumerate(proper[:, 1:3].tolist())}
    rows = np.full((len(sites), 6), -1)
    for site, own in zip(sites, rows, strict=True):
        index, chi = site.index, site.chi_atoms
        axes = [(index["N"], index["CA"]), (index["CA"], index["C"]), *chi[:, 1:3].tolist()]
        own[: len(axes)] = [about.get(frozenset(bond), -1) for bond in axes]
        proper[own[2 : len(axes)]] = chi

    axis = names[proper[:, 1:3]]
    is_backbone = (axis == "CA").any(axis=1) & np.isin(axis, ("N", "C")).any(axis=1)
    is_peptide = (axis == "N").any(axis=1) & (axis == "C").any(axis=1)
    in_site = np.isin(owner[proper[:, 1]], [site.residue for site in sites])
    deviation = np.select([is_backbone, is_peptide | in_site], [PHI_PSI, PLANAR], HELD)
    atoms = np.concatenate([proper, improper])
    wells = well(dihedral(*xyz[atoms.T]), np.append(deviation, [PLANAR] * len(improper)))
    return Torsions(np.ascontiguousarray(atoms, np.uint32), wells), rows


@compiled
def cos_sin(first: Vector, axis: Vector, last: Vector) -> tuple[float, float]:
    """The cosine and sine of the dihedral of three successive bonds."""
    m, n = cross(first, axis), cross(axis, last)
    scale = 1.0 / np.sqrt(dot(m, m) * dot(n, n))
    return scale * dot(m, n), scale * np.sqrt(dot(axis, axis)) * dot(first, n)


@compiled
def torsion_energy(torsions: Torsions, xyz: Array, force: Array) -> float:
    """The energy of the torsions. Their forces are added to `force`."""
    atoms, wells = torsions
    energy = 0.0
    for t in range(len(atoms)):
        a, b, c, d = atoms[t, 0], atoms[t, 1], atoms[t, 2], atoms[t, 3]
        first, axis, last = between(xyz, a, b), between(xyz, b, c), between(xyz, c, d)
        cosine, sine = cos_sin(first, axis, last)
        energy += wells[t, 2] - wells[t, 0] * cosine - wells[t, 1] * sine
        m, n, squared = cross(first, axis), cross(axis, last), dot(axis, axis)
        torque = (wells[t, 0] * sine - wells[t, 1] * cosine) * np.sqrt(squared)
        on_first, on_last = torque / dot(m, m), -torque / dot(n, n)
        p, q = dot(first, axis) / squared, dot(last, axis) / squared
        for k in range(3):
            fa, fd = on_first * m[k], on_last * n[k]
            shared = q * fd - p * fa
            force[a, k] += fa
            force[b, k] += shared - fa
            force[c, k] -= shared + fd
            force[d, k] += fd
    return energy
