"""The library, the geometry and the energy tables."""

import hashlib

import numpy as np
import pytest
from Bio.PDB.vectors import Vector, calc_dihedral

from benchmarks import packing, sampling_exact
from rescca.ensemble.protein.chemistry import CHI_ATOMS
from rescca.ensemble.protein.structure_files import read_structure
from rescca.sampling import geometry, library, protocols
from rescca.sampling.energy import Kind, describe, interaction
from rescca.sampling.prepare import complete, keep_atoms
from rescca.sampling.sites import make_sites, positions
from rescca.sampling.tables import atom_kinds, tabulate


@pytest.fixture(scope="module")
def crystal(data):
    return read_structure(data / "ubiquitin-1ubi/1ubi.pdb")


def measured_chi(parent, at):
    return [
        np.degrees(calc_dihedral(*(Vector(at[name]) for name in atoms)))
        for atoms in CHI_ATOMS[parent]
    ]


def energy_of(first, second):
    """Each group is a list of (kind, position). Only its first atom interacts."""
    groups = [
        describe(np.array([[xyz for _, xyz in group]]), np.array([kind for kind, _ in group]))
        for group in (first, second)
    ]
    return interaction(*(group.take(np.array([0])) for group in groups)).item()


def test_the_library_is_the_one_that_its_notice_describes():
    digest = hashlib.sha256(library.TABLE.read_bytes()).hexdigest()
    assert digest in (library.TABLE.parent / "SOURCES.md").read_text()


def test_rotamers_come_from_the_nearest_grid_point():
    helical = library.rotamers("VAL", -63.0, -36.0)
    assert helical.chi.tolist() == [[172], [68], [-61]]
    np.testing.assert_allclose(helical.prior, -np.log(np.array([0.9391, 0.0414, 0.0194]) / 0.9391))
    wrapped, same = library.rotamers("LYS", 178.0, 181.0), library.rotamers("LYS", -180.0, -180.0)
    np.testing.assert_array_equal(wrapped.chi, same.chi)


def test_side_chains_built_at_observed_angles_lie_on_the_observed_atoms(crystal, data):
    errors = {}
    for structure in (crystal, read_structure(data / "5ht1b-md/5ht1b.pdb")):
        for parent, at in zip(structure.parents, positions(structure), strict=True):
            if CHI_ATOMS.get(parent):
                stem = {name: at[name] for name in ("N", "CA", "CB")}
                chi = np.array([measured_chi(parent, at)])
                built = geometry.build(parent, stem, chi)[0]
                names = [atom.name for atom in geometry.SIDE_CHAINS[parent]]
                rebuilt = stem | dict(zip(names, built, strict=True))
                np.testing.assert_allclose(measured_chi(parent, rebuilt), chi[0], atol=1e-4)
                apart = np.linalg.norm(built - [at[name] for name in names], axis=1)
                errors.setdefault(parent, []).append(apart.max())
    assert len(errors) == 18
    assert max(np.median(each) for each in errors.values()) < 0.6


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
    carbonyl, donor = (
        [(Kind.ACCEPTOR, (0, 0, 0)), (Kind.CARBON, carbon)],
        [(Kind.DONOR, (2.85, 0, 0))],
    )
    assert energy_of(carbonyl, donor) == pytest.approx(expected, abs=1e-4)
    assert energy_of(donor, carbonyl) == pytest.approx(expected, abs=1e-4)


def test_the_tables_equal_a_sum_over_all_atoms_without_a_neighbour_search(crystal):
    moving = [
        i for i, parent in enumerate(crystal.parents) if CHI_ATOMS[parent] and parent != "PRO"
    ]
    sites, model = tabulate(crystal, list(make_sites(crystal, moving)))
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


def test_a_bare_backbone_gets_most_side_chains_right(crystal):
    packed, rebuilt = complete(packing.stripped(crystal, packing.MAIN_CHAIN, ligands=False))
    assert len(rebuilt) == 76 - crystal.parents.count("GLY")
    assert packing.recovery(crystal, packed)["chi1"] > 75


def test_rebuilding_keeps_the_atoms_that_are_present(crystal):
    lost = {(6, "CE"), (6, "NZ"), (45, "CZ"), (45, "CE1"), (67, "CD2"), (46, "CB"), (19, "CD")}
    numbers = [crystal.residues[index].number for index in crystal.atom_residue]
    keep = np.array([key not in lost for key in zip(numbers, crystal.atom_names, strict=True)])
    whole, rebuilt = complete(keep_atoms(crystal, keep))
    assert [whole.residues[index].number for index in rebuilt] == [6, 19, 45, 46, 67]
    for residue, old, new in zip(
        crystal.residues, positions(crystal), positions(whole), strict=True
    ):
        assert old.keys() == new.keys()
        for name in old:
            apart = np.linalg.norm(old[name] - new[name])
            if (residue.number, name) not in lost:
                assert apart == 0
            elif residue.name != "LYS":
                assert apart < 0.6
