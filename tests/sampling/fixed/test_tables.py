import numpy as np
import pytest

from benchmarks import sampling_exact
from rescca.protein.chemistry import CHI_ATOMS
from rescca.sampling.fixed import protocols
from rescca.sampling.fixed.energy import describe, interaction
from rescca.sampling.fixed.tables import tabulate
from rescca.sampling.kinds import Kind, atom_kinds
from rescca.sampling.rotamers.sites import make_sites


def energy_of(first, second):
    """Each group is a list of (kind, position). Only its first atom interacts."""
    groups = [
        describe(np.array([[xyz for _, xyz in group]]), np.array([kind for kind, _ in group]))
        for group in (first, second)
    ]
    return interaction(*(group.take(np.array([0])) for group in groups)).item()


@pytest.mark.parametrize(
    ("kinds", "distance", "expected"),
    [
        ((Kind.CARBON, Kind.CARBON), 2.7, 3.0),
        ((Kind.CARBON, Kind.CARBON), 3.6 * 1.05, -0.025),
        ((Kind.CARBON, Kind.CARBON), 3.6 * 1.15, -0.05),
        ((Kind.CARBON, Kind.CARBON), 3.6 * 1.5, -0.0125),
        ((Kind.CARBON, Kind.CARBON), 6.0, 0.0),
        ((Kind.CARBON, Kind.ACCEPTOR), 3.6, 0.0),
        ((Kind.DONOR, Kind.ACCEPTOR), 2.85, -1.0),
        ((Kind.ACCEPTOR, Kind.ACCEPTOR), 2.1, 3.0),
        ((Kind.METAL, Kind.ACCEPTOR), 2.2, -3.0),
        ((Kind.NEW_THIOL, Kind.THIOL), 2.04, -4.0),
        ((Kind.THIOL, Kind.THIOL), 1.75, 6.0),
    ],
)
def test_two_atoms_have_the_documented_energy(kinds, distance, expected):
    found = energy_of([(kinds[0], (0, 0, 0))], [(kinds[1], (distance, 0, 0))])
    assert found == pytest.approx(expected)


@pytest.mark.parametrize(("angle", "expected"), [(120, -1.0), (150, -0.75), (50, 0.0)])
def test_a_hydrogen_bond_has_a_direction(angle, expected):
    carbon = 1.23 * np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle)), 0])
    carbonyl = [(Kind.ACCEPTOR, (0, 0, 0)), (Kind.CARBON, carbon)]
    donor = [(Kind.DONOR, (2.85, 0, 0))]
    assert energy_of(carbonyl, donor) == pytest.approx(expected, abs=1e-4)
    assert energy_of(donor, carbonyl) == pytest.approx(expected, abs=1e-4)


def test_the_tables_equal_a_sum_over_all_atoms_without_a_neighbour_search(crystal):
    moving = [
        i for i, parent in enumerate(crystal.parents) if CHI_ATOMS[parent] and parent != "PRO"
    ]
    sites, model = tabulate(crystal, make_sites(crystal, moving))
    state = np.random.default_rng(0).integers(model.sizes)
    xyz, share = crystal.xyz.astype(float), np.ones(len(crystal.atom_names))
    for site, rotamer in zip(sites, state, strict=True):
        xyz[0, site.atoms], share[site.atoms] = site.build(site.rotamers.chi[[rotamer]])[0], 0.5
    kinds, total = atom_kinds(crystal), 0.0
    is_fixed = share == 1
    fixed = describe(xyz[:, is_fixed], kinds[is_fixed])
    chains = [
        describe(
            np.append(xyz[:, s.atoms], [[s.known["CB"]]], 1), np.append(kinds[s.atoms], 0)
        ).take(np.arange(len(s.atoms)))
        for s in sites
    ]
    for k, (site, rotamer) in enumerate(zip(sites, state, strict=True)):
        others = fixed.take(np.flatnonzero(crystal.atom_residue[is_fixed] != site.residue))
        total += site.rotamers.prior[rotamer]
        total += sum(interaction(chains[k], group).item() for group in (others, *chains[:k]))
    assert model.energies(state[None])[0] == pytest.approx(total, abs=1e-3)


def test_part_of_a_real_core_matches_its_enumeration():
    model = sampling_exact.ubiquitin(sampling_exact.CLUSTER)
    states = np.indices(model.sizes).reshape(len(model.sizes), -1).T
    energies = model.energies(states)
    exact = np.exp(energies.min() - energies)
    sample = protocols.gibbs(model, (2000,) * 4, 1.0)
    assert sampling_exact.population_error(sample, states, exact / exact.sum()) < 0.02
    assert (protocols.pack(model) == states[energies.argmin()]).all()
