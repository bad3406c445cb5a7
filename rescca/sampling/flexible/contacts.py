"""The energy of atoms that are not bonded. Neighbours are found by way of spheres."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, eye_array, linalg

from rescca.protein import side_chain_charge
from rescca.sampling.flexible.vectors import compiled, squared_distance
from rescca.sampling.kinds import PAIRS, atom_kinds
from rescca.sampling.plan import Plan
from rescca.sampling.rotamers.sites import Site
from rescca.support import Array

CUTOFF = 5.6
BINS = 128
PER_BIN = BINS / CUTOFF**2
# Repulsion, in kT/Å³, begins this far outside the sum of the radii.
REPULSION, CUSHION = 1.2, 0.4
# The distance at which two unit charges in water have an energy of 1 kT.
BJERRUM = 7.0
# The atoms that share a side chain's charge.
CARRIERS = {
    "ARG": ("NE", "NH1", "NH2"),
    "ASP": ("OD1", "OD2"),
    "CYS": ("SG",),
    "GLU": ("OE1", "OE2"),
    "HIS": ("ND1", "NE2"),
    "LYS": ("NZ",),
    "TYR": ("OH",),
}


class Contacts(NamedTuple):
    """The energy of atoms that are not bonded, by linear interpolation in d².

    Attributes
    ----------
    types, table
        Shape (atoms,), and (types, types, BINS + 2).
    residues
        Shape (residues + 1,): residue r has the atoms ``residues[r]:residues[r + 1]``.
    mobile
        Shape (residues,). Two fixed residues have no energy.
    first_excluded, excluded
        Atom i ignores its own residue and ``excluded[first_excluded[i]:first_excluded[i + 1]]``.
    """

    types: Array
    table: Array
    residues: Array
    mobile: Array
    first_excluded: Array
    excluded: Array


def pair_table(kinds: Array, charges: Array, attraction: float) -> Array:
    """The energy of two types of atom at even steps of d², the last two at the cutoff.

    With R the sum of the radii plus `CUSHION`, and B(u) = max(0, 1 − u²)², it is the sum of

    - `REPULSION` × (R − d)³ below R;
    - for two apolar atoms, −`attraction` × depth below R, which fades as B((d − R) / (cutoff − R));
    - for a hydrogen bond or a metal's ligand, −depth × B((d − length) / width);
    - for charges, q q′ × `BJERRUM` × (1/d − 1/cutoff), level below 2.5 Å.
    """
    d = CUTOFF * np.sqrt(np.minimum(np.arange(BINS + 2) / BINS, 1.0))
    contact, depth, length, width, apolar = np.split(PAIRS[np.ix_(kinds, kinds)], 5, axis=2)
    reach = contact + CUSHION
    overlap = np.maximum(reach - d, 0.0) ** 3
    packing = apolar * _bump(np.maximum(d - reach, 0.0) / (CUTOFF - reach))
    bond = depth * _bump((d - length) / np.where(depth > 0, width, 1.0))
    coulomb = BJERRUM * (1 / np.clip(d, 2.5, CUTOFF) - 1 / CUTOFF)
    polar = np.outer(charges, charges)[..., None] * coulomb - bond
    return np.ascontiguousarray(REPULSION * overlap - attraction * packing + polar)


def _bump(u: Array) -> Array:
    return np.maximum(1.0 - u**2, 0.0) ** 2


def make_contacts(
    plan: Plan, graph: csr_array, mobile: Array, sites: Sequence[Site], attraction: float
) -> Contacts:
    """Atoms within four bonds ignore each other, and a whole site ignores what its first atom does.

    The library already accounts for a side chain's own backbone.
    """
    structure, owner, n = plan.structure, plan.structure.atom_residue, len(mobile)
    leader = np.arange(n)
    for site in sites:
        leader[site.atoms] = site.atoms[0]
    close = linalg.matrix_power(graph + eye_array(n), 4).tocsr()[leader]
    close = (close + close.T).tocsr()
    # A mutated residue is not in the file, and has the usual charge of its amino acid.
    names = zip(structure.labels, structure.parents, strict=True)
    charges = {label: side_chain_charge(parent, parent, ()) for label, parent in names}
    charges |= {plan.given.labels[i]: charge for i, charge in plan.given.charges.items()}
    described = np.column_stack([atom_kinds(structure), np.zeros(n)])
    for (i, name), atom in structure.atom_at.items():
        if name in (carriers := CARRIERS.get(structure.parents[i], ())):
            described[atom, 1] = charges[structure.labels[i]] / len(carriers)
    distinct, types = np.unique(described, axis=0, return_inverse=True)
    table = pair_table(distinct[:, 0].astype(int), distinct[:, 1], attraction)
    bounds = np.searchsorted(owner, np.arange(len(structure.residues) + 1))
    excluded = close.indptr.astype(np.intp), close.indices.astype(np.uint32)
    return Contacts(types.astype(np.uint32), table, bounds, mobile[bounds[:-1]], *excluded)


class Nearby(NamedTuple):
    """Working space: a sphere around each residue, and the `atoms` that `gather` last found.

    `rows` has their x, y and z, and their squared distances from one atom; `hits` lists those
    within the cutoff. ``marks[j] == i`` where atom i is known to ignore atom j.
    """

    spheres: Array
    atoms: Array
    rows: Array
    hits: Array
    marks: Array

    @classmethod
    def of(cls, contacts: Contacts) -> "Nearby":
        """Room for all the atoms."""
        n = len(contacts.types)
        atoms, hits, marks = np.full((3, n + 1), n, np.uint32)
        return cls(np.zeros((len(contacts.mobile), 4)), atoms, np.zeros((4, n)), hits, marks)


@compiled
def enclose(spheres: Array, r: int, xyz: Array, bounds: Array) -> None:
    """Set row r of `spheres` to the centre and radius of a sphere around residue r."""
    for k in range(4):
        spheres[r, k] = 0.0
    for i in range(bounds[r], bounds[r + 1]):
        for k in range(3):
            spheres[r, k] += xyz[i, k] / (bounds[r + 1] - bounds[r])
    for i in range(bounds[r], bounds[r + 1]):
        spheres[r, 3] = max(spheres[r, 3], squared_distance(xyz, i, spheres, r))
    spheres[r, 3] = np.sqrt(spheres[r, 3])


@compiled
def gather(contacts: Contacts, nearby: Nearby, xyz: Array, r: int, later: bool) -> int:
    """Find and count the atoms of other residues, or of `later` ones, that can touch sphere r."""
    spheres, atoms, rows, hits, _ = nearby
    bounds, mobile, reach = contacts.residues, contacts.mobile, spheres[r, 3] + CUTOFF
    residues = count = np.uint64(0)
    for s in range(np.uint64(r + 1 if later else 0), np.uint64(len(mobile))):
        hits[residues] = s
        close = squared_distance(spheres, r, spheres, s) < (reach + spheres[s, 3]) ** 2
        residues += np.uint64(close & (mobile[r] | mobile[s]) & (s != r))
    for n in range(residues):
        for j in range(np.uint64(bounds[hits[n]]), np.uint64(bounds[hits[n] + 1])):
            atoms[count] = j
            count += np.uint64(squared_distance(xyz, j, spheres, r) < reach * reach)
    for n in range(count):
        for k in range(3):
            rows[k, n] = xyz[atoms[n], k]
    return int(count)


@compiled
def touch(
    contacts: Contacts, nearby: Nearby, count: int, xyz: Array, group: Array, force: Array
) -> float:
    """The energy between the atoms `group` and the `count` gathered ones.

    Their forces are added to `force`, unless that is empty.
    """
    _, atoms, rows, hits, marks = nearby
    types, table, _, _, first_excluded, excluded = contacts
    xs, ys, zs, squares = rows[0], rows[1], rows[2], rows[3]
    energy = 0.0
    for i in group:
        x, y, z, own = xyz[i, 0], xyz[i, 1], xyz[i, 2], types[i]
        for n in range(np.uint64(first_excluded[i]), np.uint64(first_excluded[i + 1])):
            marks[excluded[n]] = i
        for n in range(np.uint64(count)):
            squares[n] = (xs[n] - x) ** 2 + (ys[n] - y) ** 2 + (zs[n] - z) ** 2
        found = np.uint64(0)
        for n in range(np.uint64(count)):
            hits[found] = n
            found += np.uint64((squares[n] < CUTOFF**2) & (marks[atoms[n]] != i))
        fx = fy = fz = 0.0
        for hit in range(found):
            m = hits[hit]
            j, at = atoms[m], squares[m] * PER_BIN
            k = np.uint32(at)
            low = table[own, types[j], k]
            rise = table[own, types[j], np.uint32(k + 1)] - low
            energy += low + rise * (at - k)
            if len(force):
                pull = 2.0 * PER_BIN * rise
                dx, dy, dz = pull * (xs[m] - x), pull * (ys[m] - y), pull * (zs[m] - z)
                fx, fy, fz = fx + dx, fy + dy, fz + dz
                force[j, 0] -= dx
                force[j, 1] -= dy
                force[j, 2] -= dz
        if len(force):
            force[i, 0] += fx
            force[i, 1] += fy
            force[i, 2] += fz
    return energy


@compiled
def contact_energy(contacts: Contacts, nearby: Nearby, xyz: Array, force: Array) -> float:
    """The energy of all contacts. Their forces are added to `force`."""
    bounds, atoms, energy = contacts.residues, np.arange(len(xyz)).astype(np.uint32), 0.0
    for r in range(len(bounds) - 1):
        enclose(nearby.spheres, r, xyz, bounds)
    for r in range(len(bounds) - 1):
        count = gather(contacts, nearby, xyz, r, True)
        energy += touch(contacts, nearby, count, xyz, atoms[bounds[r] : bounds[r + 1]], force)
    return energy
