"""The flexible model: its forces, its distribution, its geometry, and its use."""

from dataclasses import replace

import mdtraj
import numpy as np
import pytest
from scipy import special

import rescca
from rescca.sampling.flexible.chain import BURN_IN, Chain
from rescca.sampling.flexible.contacts import BINS, BJERRUM, CUTOFF, Nearby, contact_energy
from rescca.sampling.flexible.parameters import Parameters
from rescca.sampling.flexible.springs import spring_energy
from rescca.sampling.flexible.system import make_system
from rescca.sampling.flexible.torsions import torsion_energy
from rescca.sampling.plan import make_plan
from rescca.sampling.rotamers.sites import make_sites
from tests.molecules import (
    UBIQUITIN,
    Atom,
    assert_angles,
    changed,
    mdtraj_angles,
    moved,
    ubiquitin,
    write_pdb,
)


def system_of(path, free=None, **parameters):
    plan = make_plan(path)
    moving = [i for i in plan.moving if plan.structure.parents[i] != "PRO" and i in (free or [i])]
    sites = make_sites(plan.structure, moving)
    return make_system(replace(plan, free=free or plan.free), sites, Parameters(**parameters), 1.0)


def energy_and_force(system, xyz, torsions=None):
    force = np.zeros_like(xyz)
    energy = spring_energy(system.springs, xyz, force) + torsion_energy(
        torsions or system.torsions, xyz, force
    )
    return energy + contact_energy(system.contacts, Nearby.of(system.contacts), xyz, force), force


def states(system, steps, seed=0):
    chain = Chain(system, np.random.default_rng(seed))
    for step in range(-BURN_IN, steps):
        chain.advance(step)
        if step >= 0:
            yield chain


@pytest.fixture(scope="module")
def hairpin(tmp_path_factory):
    return write_pdb(tmp_path_factory.mktemp("flexible") / "hairpin.pdb", ubiquitin(1, 17))


@pytest.fixture(scope="module")
def sampled(hairpin):
    return rescca.sample(
        hairpin,
        backbone="flexible",
        conformations=400,
        angles="all",
        positions="ca",
        trajectory=True,
    )


def test_forces_are_the_gradient_and_the_chain_keeps_count_of_its_energy(hairpin):
    system = system_of(hairpin)
    *_, chain = states(system, 20)
    energy, force = energy_and_force(system, chain.xyz, chain.system.torsions)
    assert chain.energy == pytest.approx(energy + system.choices.energy[chain.rotamers].sum())
    step = 1e-6 * np.random.default_rng(0).standard_normal(force.shape)
    ahead, behind = (
        energy_and_force(system, chain.xyz + s, chain.system.torsions)[0] for s in (step, -step)
    )
    assert (behind - ahead) / 2 == pytest.approx(np.vdot(force, step), rel=1e-4)


def test_without_contacts_rotamers_have_their_integrated_populations(tmp_path):
    """A valine alone has no phi or psi, and its chi1 well integrates to 2π I₀(κ) e^−κ."""
    plan = make_plan(write_pdb(tmp_path / "a.pdb", ubiquitin(5, 5)))
    plan = replace(plan, structure=plan.structure.take(plan.structure.atom_names != "O"))
    sites = make_sites(plan.structure, plan.moving)
    system = make_system(plan, sites, Parameters(memory=0.5, prior=0.3), 1.0)
    # The flat group at CB turns with chi1, so it is the same in every well.
    energies = system.choices.energy - np.log(special.i0e(system.choices.wells[:, 2, 2]))
    found = np.bincount([chain.rotamers[0] for chain in states(system, 6000)]) / 6000
    np.testing.assert_allclose(found, special.softmax(-energies), atol=0.025)


def test_every_free_coordinate_holds_its_share_of_kt(hairpin):
    """At equilibrium ⟨(x − x₀) · ∂E/∂x⟩ is 1 kT for each coordinate, whatever the energy."""
    system = system_of(hairpin, free=[2, 3, 4, 12, 13, 14])
    free = system.inertia.scale > 0
    virials = [
        -np.vdot(
            energy_and_force(system, c.xyz, c.system.torsions)[1][free],
            (c.xyz - system.springs.home)[free],
        )
        for c in states(system, 12_000)
    ]
    assert np.mean(virials) / (3 * free.sum()) == pytest.approx(1, abs=0.08)


def test_the_trajectory_has_sound_bonds_and_the_saved_angles(sampled, tmp_path):
    folder = rescca.analyze(sampled, shifts=0).save(tmp_path)
    run = mdtraj.load(folder / "sampled.dcd", top=folder / "sampled.pdb")
    angles = mdtraj_angles(run, ("phi", "psi", "chi1", "chi2", "chi3", "chi4"))
    assert_angles(rescca.load(folder / "sampled.npz", angles="all"), angles)
    bonds = [(a.index, b.index) for a, b in run.topology.bonds]
    lengths = 10 * mdtraj.compute_distances(run, bonds)
    start = 10 * mdtraj.compute_distances(mdtraj.load(folder / "sampled.pdb"), bonds)
    assert np.abs(lengths.mean(axis=0) - start).max() < 0.1
    assert lengths.std(axis=0).max() < 0.04
    assert np.abs(np.degrees(mdtraj.compute_omega(run)[1])).min() > 135
    alpha = run.atom_slice(run.topology.select("name CA"))
    assert 0.2 < np.median(10 * mdtraj.rmsf(alpha, alpha)) < 1.5
    assert sampled.angle_names("A:GLY:10") == ("phi", "psi", "x", "y", "z")


@pytest.mark.parametrize("backbone", ["fixed", "flexible"])
def test_each_starting_structure_is_a_replica(tmp_path, backbone):
    atoms = ubiquitin(1, 8)
    models = write_pdb(tmp_path / "two.pdb", atoms, moved(atoms, (40, 0, 0)))
    third = write_pdb(tmp_path / "third.pdb", sorted(atoms, key=lambda a: (a.number, a.name)))
    keywords = {
        "protocol": "gibbs",
        "backbone": backbone,
        "conformations": 90,
        "chains": 1,
        "positions": "sidechain",
    }
    found = rescca.sample([models, third], models=2, **keywords)
    assert found.replicas == (30, 30, 30)
    assert np.ptp(found.structure.xyz.mean(axis=1), axis=0).max() < 20
    assert len(np.unique(found.degrees[::30, 0])) == 3
    assert len(rescca.sample(models, **keywords).replicas) == {"fixed": 1, "flexible": 2}[backbone]
    with pytest.raises(rescca.InputError, match=r"short\.pdb: .*differ.*A:LEU:8"):
        rescca.sample([third, write_pdb(tmp_path / "short.pdb", ubiquitin(1, 7))], **keywords)


@pytest.mark.parametrize("spread", [0, 0.1])
def test_low_plddt_is_named_and_b_factors_are_not(tmp_path, spread):
    lines = [x for x in UBIQUITIN.read_text().splitlines() if x.startswith("ATOM")]
    noise = np.random.default_rng(0).uniform(-spread, spread, len(lines))
    values = 95 - 0.35 * np.array([int(x[22:26]) for x in lines]) + noise
    scores = (f"{x[:60]}{value:6.2f}{x[66:]}" for x, value in zip(lines, values, strict=True))
    (tmp_path / "model.pdb").write_text("\n".join(scores))
    (tmp_path / "crystal.pdb").write_text("\n".join(lines))
    (warning,) = make_plan(tmp_path / "model.pdb").warnings
    assert "5 residues below 70 pLDDT (A:72-76)" in warning
    assert not make_plan(tmp_path / "crystal.pdb").warnings


@pytest.mark.parametrize(
    ("number", "names", "hydrogens", "charge"),
    [
        (63, "LYS LYSH NLYS CLYS LYP", "", 1),
        (63, "LYN LSN LYSN CLYN", "", 0),
        (63, "LYS", "HZ1 HZ2", 0),
        (68, "HIP HSP HISH NHIP", "", 1),
        (68, "HIS", "HD1 HD2 HE1 HE2", 1),
        (68, "HIS HID HSE", "HD2 HE1 HE2", 0),
        (64, "GLU CGLU", "", -1),
        (64, "GLH GLUP", "", 0),
        (64, "GLU", "HE2", 0),
        (72, "CARG", "", 1),
        (72, "ARN", "", 0),
        (59, "TYM", "", -1),
    ],
)
def test_a_side_chain_has_the_charge_of_its_state(tmp_path, number, names, hydrogens, charge):
    """Its atoms meet the NZ of a lysine at a distance where only charges count."""
    far = int(0.8 * BINS)
    unit = BJERRUM * (1 / np.sqrt(far / BINS) - 1) / CUTOFF
    for name in names.split():
        added = [Atom(atom, name, number, (0, 0, 0)) for atom in hydrogens.split()]
        own = changed(ubiquitin(number, number), residue=name) + added
        plan = make_plan(write_pdb(tmp_path / "a.pdb", ubiquitin(6, 6) + own))
        contacts, atoms = system_of(tmp_path / "a.pdb").contacts, plan.structure.atom_residue == 1
        probe = contacts.types[plan.structure.atom_at[0, "NZ"]]
        found = contacts.table[probe, contacts.types[atoms], far].sum() / unit
        assert found == pytest.approx(charge), name
