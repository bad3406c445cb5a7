"""The two compiled moves. Each is reversible and keeps volume, and Metropolis's rule judges it."""

import numpy as np

from rescca.sampling.flexible.contacts import Nearby, contact_energy, enclose, gather, touch
from rescca.sampling.flexible.springs import spring_energy
from rescca.sampling.flexible.system import System
from rescca.sampling.flexible.torsions import cos_sin, torsion_energy
from rescca.sampling.flexible.vectors import between, compiled, cross, dot
from rescca.support import Array

# A symmetric splitting into three stages. For the same work, it keeps the energy of stiff bonds
# far better than the leapfrog does, so that steps can be longer.
_KICK, _DRIFT = 0.11888010966548, 0.29619504261126
KICKS = np.array([2 * _KICK, 0.5 - _KICK, 0.5 - _KICK])
DRIFTS = np.array([_DRIFT, 1 - 2 * _DRIFT, _DRIFT])
STEPS = 8
MOST_ATOMS = 10


@compiled
def glide(
    system: System, nearby: Nearby, xyz: Array, momentum: Array, step: float
) -> tuple[float, float]:
    """Follow Hamilton's equations in place, and return the potential energy before and after.

    `momentum` is z = C⁻¹ p, so that the kinetic energy is ½ |z|², dz/dt = C⁻¹ F and dx/dt = C⁻ᵀ z.
    Contacts are soft and costly, so they act once a step, with the impulse of all three stages.
    """
    before = energy = 0.0
    springs, torsions, contacts, _, (entries, values, scale), _ = system
    work = np.empty_like(xyz)
    for stage in range(3 * STEPS + 1):
        work.fill(0.0)
        energy = spring_energy(springs, xyz, work) + torsion_energy(torsions, xyz, work)
        share = step if 0 < stage < 3 * STEPS else step / 2
        kick = share * KICKS[stage % 3]
        if stage % 3 == 0:
            for i in range(len(xyz)):
                for k in range(3):
                    work[i, k] *= KICKS[0]
            energy, kick = energy + contact_energy(contacts, nearby, xyz, work), share
        if not stage:
            before = energy
        drift = step * DRIFTS[stage % 3] if stage < 3 * STEPS else 0.0
        for n in range(len(values)):
            _subtract(work, entries[n, 0], entries[n, 1], values[n])
        for i in range(len(xyz)):
            for k in range(3):
                momentum[i, k] += kick * scale[i] * work[i, k]
                work[i, k] = drift * scale[i] * momentum[i, k]
        for n in range(len(values) - 1, -1, -1):
            _subtract(work, entries[n, 1], entries[n, 0], values[n])
        for i in range(len(xyz)):
            for k in range(3):
                xyz[i, k] += work[i, k]
    return before, energy


@compiled
def _subtract(rows: Array, i: int, j: int, factor: float) -> None:
    """Take `factor` times row j from row i."""
    for k in range(3):
        rows[i, k] -= factor * rows[j, k]


@compiled
def jump(system: System, nearby: Nearby, xyz: Array, rotamers: Array, random: Array) -> float:
    """Offer each site other rotamers, and return the change in energy.

    A side chain turns about its bonds by the difference of the two rotamers' means. `random` has
    shape (sites, offers, 2), uniform on [0, 1).
    """
    _, (quartets, present), contacts, choices, _, _ = system
    first, own, proposal, wells = choices.first, choices.energy, choices.proposal, choices.wells
    change, saved, no_force = 0.0, np.empty((MOST_ATOMS, 3)), xyz[:0]
    for r in range(len(contacts.mobile)):
        enclose(nearby.spheres, r, xyz, contacts.residues)
    for site in range(len(rotamers)):
        residue, rows = choices.residue[site], choices.torsions[site]
        start, stop = choices.first_atom[site], choices.first_atom[site + 1]
        atoms, depths = choices.atoms[start:stop], choices.depth[start:stop]
        for k in range(3):
            nearby.spheres[residue, k] = xyz[quartets[rows[2], 2], k]
        nearby.spheres[residue, 3] = choices.reach[site]
        old, count = rotamers[site], gather(contacts, nearby, xyz, residue, False)
        energy = own[old] + _well_energy(quartets, xyz, rows, wells[old])
        energy += touch(contacts, nearby, count, xyz, atoms, no_force)
        for offer in range(random.shape[1]):
            new, left = first[site], random[site, offer, 0]
            while new + 1 < first[site + 1] and left >= proposal[new]:
                left -= proposal[new]
                new += 1
            if new == old:
                continue
            for n in range(len(atoms)):
                for k in range(3):
                    saved[n, k] = xyz[atoms[n], k]
            for level in range(4):
                if rows[2 + level] >= 0:
                    angle = choices.chi[new, level] - choices.chi[old, level]
                    _turn(xyz, quartets[rows[2 + level]], angle, atoms, depths, level)
            trial = own[new] + _well_energy(quartets, xyz, rows, wells[new])
            trial += touch(contacts, nearby, count, xyz, atoms, no_force)
            if random[site, offer, 1] * proposal[new] < np.exp(energy - trial) * proposal[old]:
                change += trial - energy
                old, energy = new, trial
            else:
                for n in range(len(atoms)):
                    for k in range(3):
                        xyz[atoms[n], k] = saved[n, k]
        rotamers[site] = old
        enclose(nearby.spheres, residue, xyz, contacts.residues)
        for n in range(len(rows)):
            if rows[n] >= 0:
                for k in range(3):
                    present[rows[n], k] = wells[old, n, k]
    return change


@compiled
def _turn(
    xyz: Array, quartet: Array, angle: float, atoms: Array, depths: Array, level: int
) -> None:
    """Add `angle` to a dihedral, by turning the atoms that are deeper than `level`."""
    axis = between(xyz, quartet[1], quartet[2])
    squared = dot(axis, axis)
    cosine, sine = np.cos(angle), np.sin(angle) / np.sqrt(squared)
    for n in range(len(atoms)):
        if depths[n] > level:
            arm = between(xyz, quartet[2], atoms[n])
            across, along = cross(axis, arm), (1.0 - cosine) * dot(axis, arm) / squared
            for k in range(3):
                turned = cosine * arm[k] + sine * across[k] + along * axis[k]
                xyz[atoms[n], k] = xyz[quartet[2], k] + turned


@compiled
def _well_energy(quartets: Array, xyz: Array, rows: Array, wells: Array) -> float:
    """The energy of a site's torsions `rows` in the `wells` of one rotamer."""
    energy = 0.0
    for n in range(len(rows)):
        if rows[n] >= 0:
            t = rows[n]
            a, b, c, d = quartets[t, 0], quartets[t, 1], quartets[t, 2], quartets[t, 3]
            cosine, sine = cos_sin(between(xyz, a, b), between(xyz, b, c), between(xyz, c, d))
            energy += wells[n, 2] - wells[n, 0] * cosine - wells[n, 1] * sine
    return energy
