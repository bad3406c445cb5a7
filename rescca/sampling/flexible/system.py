"""The flexible model of one structure."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rescca.sampling.flexible.contacts import Contacts, make_contacts
from rescca.sampling.flexible.inertia import Inertia, make_inertia
from rescca.sampling.flexible.parameters import Parameters
from rescca.sampling.flexible.side_chains import Choices, departures, make_choices
from rescca.sampling.flexible.springs import ANGLE, Springs, bond_graph, make_springs
from rescca.sampling.flexible.torsions import PLANAR, Torsions, make_torsions
from rescca.sampling.plan import Plan
from rescca.sampling.rotamers.sites import Site
from rescca.support import Array

# A side chain starts at the structure's angles, but within so many degrees of its rotamer's.
FARTHEST_START = 30.0
# The mass of an atom apart from its bonds: about the stiffness of its contacts, in kT/Å².
LEAST_MASS = 15.0


class System(NamedTuple):
    """A model, whose state is coordinates and a rotamer per site, and the state that it starts in.

    The start is `springs.home` with the rows `rotamers` of `choices`.
    """

    springs: Springs
    torsions: Torsions
    contacts: Contacts
    choices: Choices
    inertia: Inertia
    rotamers: Array


def make_system(plan: Plan, sites: list[Site], fitted: Parameters, temperature: float) -> System:
    """The model in which `plan.free` move, and `sites`, none a proline, change rotamer.

    Its energies are in units of `temperature`, which softens all but the covalent geometry. The
    sites are rebuilt with standard bonds and angles; all other atoms keep those of the structure.
    """
    structure, free = plan.structure, plan.free
    xyz, start = structure.xyz[0].astype(float), []
    turning = np.zeros(len(xyz), bool)
    for site in sites:
        apart = departures(structure, site)
        nearest = (apart**2 @ 0.5 ** np.arange(apart.shape[1])).argmin()
        chi = site.rotamers.chi[nearest] + apart[nearest].clip(-FARTHEST_START, FARTHEST_START)
        xyz[site.atoms], turning[site.atoms] = site.build(chi[None])[0], True
        start.append(nearest)
    begun, mobile = replace(structure, xyz=xyz[None]), np.isin(structure.atom_residue, free)
    graph = bond_graph(begun, turning)

    springs = make_springs(begun, graph, mobile, temperature)
    torsions, rows = make_torsions(begun, graph, mobile, sites)
    choices = make_choices(structure, sites, rows, torsions.wells, fitted)
    contacts = make_contacts(plan, graph, mobile, sites, fitted.attraction)
    for energies in (choices.energy, choices.wells, contacts.table):
        energies /= temperature
    rotamers = choices.first[:-1] + np.array(start, np.intp)
    torsions.wells[torsions.wells[:, 2] < np.radians(PLANAR + 1) ** -2] /= temperature
    torsions.wells[rows[rows >= 0]] = choices.wells[rotamers][rows >= 0]
    stiff = springs.stiffness >= ANGLE
    least = LEAST_MASS / min(temperature, 1.0)
    inertia = make_inertia(springs.atoms[stiff], springs.stiffness[stiff], mobile, least)
    return System(springs, torsions, contacts, choices, inertia, rotamers)
