"""The flexible model of one structure."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from rescca.protein import Structure, dihedral
from rescca.sampling.flexible import bonds, side_chains
from rescca.sampling.flexible.inertia import make_inertia
from rescca.sampling.flexible.parameters import (
    ANGLE,
    BOND,
    CHARGES,
    HELD,
    PLANAR,
    TETHER,
    Parameters,
    pair_table,
)
from rescca.sampling.flexible.terms import Contacts, Springs, System, Torsions
from rescca.sampling.kinds import atom_kinds
from rescca.sampling.rotamers.sites import Site
from rescca.support import Array

# A side chain starts at the structure's angles, but within so many degrees of its rotamer's.
FARTHEST_START = 30.0
# The mass of an atom apart from its bonds: about the stiffness of its contacts, in kT/Å².
LEAST_MASS = 15.0


def make_system(
    structure: Structure,
    free: Sequence[int],
    sites: Sequence[Site],
    parameters: Parameters,
    temperature: float = 1.0,
) -> System:
    """The model in which the residues `free` move, and `sites`, none a proline, change rotamer.

    Its energies are in units of `temperature`, which softens all but the covalent geometry. The
    sites are rebuilt with standard bonds and angles; all other atoms keep those of the structure.
    """
    xyz, start = structure.xyz[0].astype(float), []
    turning = np.zeros(len(xyz), bool)
    for site in sites:
        apart = side_chains.departures(structure, site)
        nearest = (apart**2 @ 0.5 ** np.arange(apart.shape[1])).argmin()
        chi = site.rotamers.chi[nearest] + apart[nearest].clip(-FARTHEST_START, FARTHEST_START)
        xyz[site.atoms], turning[site.atoms] = site.build(chi[None])[0], True
        start.append(nearest)
    begun, mobile = replace(structure, xyz=xyz[None]), np.isin(structure.atom_residue, free)
    graph = bonds.bond_graph(begun, turning)

    springs = _springs(begun, graph, mobile, parameters, temperature)
    torsions, rows = _torsions(begun, graph, mobile, sites, parameters.phi_psi)
    choices = side_chains.make_choices(structure, sites, rows, torsions.wells, parameters)
    choices = choices._replace(
        energy=choices.energy / temperature, wells=choices.wells / temperature
    )
    rotamers = choices.first[:-1] + np.array(start, np.intp)
    torsions.wells[torsions.wells[:, 2] < np.radians(PLANAR + 1) ** -2] /= temperature
    torsions.wells[rows[rows >= 0]] = choices.wells[rotamers][rows >= 0]
    contacts = _contacts(begun, graph, mobile, sites, parameters)
    contacts = contacts._replace(table=contacts.table / temperature)
    stiff = springs.stiffness >= ANGLE
    least = LEAST_MASS / min(temperature, 1.0)
    inertia = make_inertia(springs.atoms[stiff], springs.stiffness[stiff], mobile, least)
    return System(springs, torsions, contacts, choices, inertia, rotamers)


def _springs(
    structure: Structure,
    graph: sparse.csr_array,
    mobile: Array,
    parameters: Parameters,
    temperature: float,
) -> Springs:
    xyz = structure.xyz[0]
    groups = (
        bonds.pairs_of(graph),
        bonds.pairs_of(graph @ graph - 4 * graph),
        *bonds.network(structure, mobile),
    )
    soft = np.array([parameters.network, parameters.hydrogen_bond]) / temperature
    stiffness = np.repeat([BOND, ANGLE, *soft], [len(group) for group in groups])
    pairs = np.concatenate(groups)
    keep = mobile[pairs].any(axis=1)
    pairs, tether = pairs[keep], TETHER / temperature * (mobile & (structure.atom_names == "CA"))
    atoms = np.ascontiguousarray(pairs, np.uint32)
    return Springs(atoms, bonds.lengths(xyz, pairs), stiffness[keep], xyz, tether)


def _torsions(
    structure: Structure,
    graph: sparse.csr_array,
    mobile: Array,
    sites: Sequence[Site],
    phi_psi: float,
) -> tuple[Torsions, Array]:
    """Each torsion in a well at its starting value, and the rows of each site's six torsions.

    Proline's ring has none but phi, as its bond angles alone give it two puckers.
    """
    xyz, names, owner = structure.xyz[0], structure.atom_names, structure.atom_residue
    proper, improper = bonds.proper_torsions(graph, names), bonds.improper_torsions(graph)
    proline = (np.array(structure.parents)[owner] == "PRO") & np.isin(names, ("CB", "CG", "CD"))
    proper = proper[mobile[proper].any(axis=1) & ~proline[proper[:, 1:3]].any(axis=1)]
    improper = improper[mobile[improper].any(axis=1)]

    about = {frozenset(bond): row for row, bond in enumerate(proper[:, 1:3].tolist())}
    rows = np.full((len(sites), 6), -1)
    for site, own in zip(sites, rows, strict=True):
        index, chi = side_chains.site_atoms(structure, site), side_chains.chi_atoms(structure, site)
        axes = [(index["N"], index["CA"]), (index["CA"], index["C"]), *chi[:, 1:3].tolist()]
        own[: len(axes)] = [about.get(frozenset(bond), -1) for bond in axes]
        proper[own[2 : len(axes)]] = chi

    axis = names[proper[:, 1:3]]
    is_backbone = (axis == "CA").any(axis=1) & np.isin(axis, ("N", "C")).any(axis=1)
    is_peptide = (axis == "N").any(axis=1) & (axis == "C").any(axis=1)
    in_site = np.isin(owner[proper[:, 1]], [site.residue for site in sites])
    deviation = np.select([is_backbone, is_peptide | in_site], [phi_psi, PLANAR], HELD)
    atoms = np.concatenate([proper, improper])
    wells = side_chains.well(
        dihedral(*xyz[atoms.T]), np.append(deviation, [PLANAR] * len(improper))
    )
    return Torsions(np.ascontiguousarray(atoms, np.uint32), wells), rows


def _contacts(
    structure: Structure,
    graph: sparse.csr_array,
    mobile: Array,
    sites: Sequence[Site],
    parameters: Parameters,
) -> Contacts:
    """Atoms within four bonds ignore each other, and a whole site ignores what its first atom does.

    The library already accounts for a side chain's own backbone.
    """
    owner, n = structure.atom_residue, len(mobile)
    leader = np.arange(n)
    for site in sites:
        leader[site.atoms] = site.atoms[0]
    close = sparse.linalg.matrix_power(graph + sparse.eye_array(n), 4).tocsr()[leader]
    close = (close + close.T).tocsr()
    names = np.array([residue.name for residue in structure.residues])[owner]
    keys = zip(names.tolist(), structure.atom_names.tolist(), strict=True)
    described = np.column_stack([atom_kinds(structure), [CHARGES.get(key, 0.0) for key in keys]])
    distinct, types = np.unique(described, axis=0, return_inverse=True)
    bounds = np.searchsorted(owner, np.arange(len(structure.residues) + 1))
    return Contacts(
        types.astype(np.uint32),
        np.ascontiguousarray(pair_table(distinct[:, 0].astype(int), distinct[:, 1], parameters)),
        bounds,
        mobile[bounds[:-1]],
        close.indptr.astype(np.intp),
        close.indices.astype(np.uint32),
    )
