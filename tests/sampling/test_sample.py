import re

import mdtraj
import numpy as np
import pytest

from rescca import load, sample
from rescca.sampling import chains
from rescca.sampling import ensembles as module
from rescca.sampling.ensembles import sample_ensemble
from rescca.sampling.rotamers.sites import positions
from rescca.settings.definitions import Analysis, Protein, Sampling, Selection, Source
from rescca.support.messages import InputError
from rescca.tables.angle_table import write_table


@pytest.fixture(scope="module")
def ubiquitin(data):
    return data / "ubiquitin-1ubi/1ubi.pdb"


@pytest.fixture(scope="module")
def lines(ubiquitin):
    return [line for line in ubiquitin.read_text().splitlines() if line.startswith("ATOM")]


@pytest.fixture(scope="module")
def clamped(ubiquitin):
    return run(ubiquitin, conformations=120)


@pytest.fixture
def write(tmp_path):
    def write(lines):
        (tmp_path / "input.pdb").write_text("\n".join([*lines, "END\n"]))
        return tmp_path / "input.pdb"

    return write


def run(path, seed=0, threads=1, select=None, **settings):
    source = Source((path,), select=select or Selection())
    sampling = Sampling(**{"conformations": 10} | settings)
    return sample_ensemble(
        Protein(source=source, sampling=sampling, analysis=Analysis(seed=seed)), threads
    )


def hetero(name, residue, number, xyz, chain="A"):
    where = "".join(f"{value:8.3f}" for value in xyz)
    element = name.rstrip("0123456789")
    return (
        f"HETATM 9000 {name:<4} {residue:>3} {chain}{number:4}    {where}  1.00  0.00{element:>12}"
    )


def located(lines, number, name):
    (line,) = (x for x in lines if int(x[22:26]) == number and x[12:16].strip() == name)
    return np.array([float(line[at : at + 8]) for at in (30, 38, 46)])


def renamed(lines, number, name):
    return [x[:17] + name + x[20:] if int(x[22:26]) == number else x for x in lines]


def residue_at(structure, label):
    return positions(structure)[[residue.label for residue in structure.residues].index(label)]


def test_a_sample_describes_every_residue(clamped, ubiquitin):
    dihedrals = clamped
    assert dihedrals.degrees.shape == (120, 157)
    assert dihedrals.angle_names("A:LYS:6") == ("chi1", "chi2", "chi3", "chi4")
    assert len(dihedrals.residues) == 76
    assert set(dihedrals.residues) - set(dihedrals.spans) == set(dihedrals.notes)
    assert (dihedrals.warnings, dihedrals.replicas, dihedrals.source) == ((), (), str(ubiquitin))
    crystal = mdtraj.load(ubiquitin).remove_solvent()
    backbone = crystal.topology.select("backbone")
    np.testing.assert_allclose(
        dihedrals.structure.xyz[0, backbone], 10 * crystal.xyz[0, backbone], atol=1e-4
    )


def test_only_side_chains_move_and_proline_stays_closed(clamped):
    structure = clamped.structure
    moves = np.ptp(structure.xyz, axis=0).any(axis=1)
    np.testing.assert_array_equal(
        moves, ~np.isin(structure.atom_names, ["N", "CA", "C", "O", "OXT", "CB"])
    )
    is_proline = np.array(structure.parents)[structure.atom_residue] == "PRO"
    n, cd = (structure.xyz[1:, is_proline & (structure.atom_names == x)] for x in ("N", "CD"))
    assert np.abs(np.linalg.norm(n - cd, axis=-1) - 1.47).max() < 0.12


@pytest.mark.parametrize("protocol", ["clamp", "gibbs"])
def test_the_seed_decides_the_ensemble_and_the_threads_do_not(ubiquitin, protocol):
    one, three, other = (
        run(ubiquitin, seed, threads, protocol=protocol, conformations=131, chains=2)
        for seed, threads in ((5, 1), (5, 3), (6, 1))
    )
    np.testing.assert_array_equal(one.degrees, three.degrees)
    np.testing.assert_array_equal(one.energies, three.energies)
    assert (one.energies != other.energies).mean() > 0.9
    assert one.replicas == ((66, 65) if protocol == "gibbs" else ())


def test_fixing_more_and_heating_raise_the_energy(ubiquitin, clamped):
    assert run(ubiquitin, fixed_fraction=0.6).energies.mean() > 2 * clamped.energies.mean()
    cold, hot = (run(ubiquitin, protocol="gibbs", chains=1, temperature=t) for t in (0.5, 2.0))
    assert hot.energies.min() > cold.energies.max()


def test_stuck_residues_are_named_in_the_warning_and_in_their_notes(ubiquitin, monkeypatch):
    # Chains this short and this strict a limit leave some residues on either side of it.
    monkeypatch.setattr(chains, "LARGEST_RHAT", 1.0)
    select = Selection(residues=("1-40",))
    dihedrals = run(ubiquitin, select=select, protocol="gibbs", conformations=60, chains=1)
    (warning,) = dihedrals.warnings
    stuck = {label: note for label, note in dihedrals.notes.items() if "stuck" in note}
    assert set(stuck) == set(re.findall(r"A:\w+:\d+", warning))
    assert 0 < len(stuck.keys() & dihedrals.spans.keys()) < len(dihedrals.spans)
    for label, note in stuck.items():
        assert note.startswith("stuck" if label in dihedrals.spans else "not selected; stuck")


def test_mdtraj_measures_the_saved_angles_on_the_trajectory(clamped, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "CHUNK_ATOMS", 1500)
    write_table(clamped, tmp_path / "sampled.npz")
    clamped.write_trajectory(tmp_path / "sampled.pdb", tmp_path / "sampled.dcd")
    frames = mdtraj.load(tmp_path / "sampled.dcd", top=tmp_path / "sampled.pdb")
    measured = {}
    for angle in ("chi1", "chi2", "chi3", "chi4"):
        atoms, radians = getattr(mdtraj, f"compute_{angle}")(frames)
        for first, values in zip(atoms[:, 0], radians.T, strict=True):
            residue = frames.topology.atom(first).residue
            measured[f"A:{residue.name}:{residue.resSeq}:{angle}"] = np.degrees(values)
    saved = load(tmp_path / "sampled.npz")
    assert set(saved.columns) == set(measured)
    difference = saved.degrees - np.transpose([measured[column] for column in saved.columns])
    assert np.abs((difference + 180) % 360 - 180).max() < 0.005
    with np.load(tmp_path / "sampled.npz") as archive:
        np.testing.assert_array_equal(archive["energy"], clamped.energies)
        assert archive["replicas"].tolist() == [120]


def test_a_fixed_backbone_has_observables_without_positions(data):
    observables = {"turn": {"dihedral": [f"6:{name}" for name in ("N", "CA", "CB", "CG")]}}
    sampled = sample(data / "ubiquitin-1ubi/1ubi.pdb", conformations=40, observables=observables)
    chi = sampled.degrees[:, sampled.columns.index("A:LYS:6:chi1")]
    assert np.abs((sampled.observables["turn"] - chi + 180) % 360 - 180).max() < 0.1


def test_selecting_residues_keeps_their_angles_as_they_were(ubiquitin, clamped):
    part = run(ubiquitin, select=Selection(residues=("5-8",)), conformations=120)
    assert list(part.spans) == ["A:VAL:5", "A:LYS:6", "A:THR:7", "A:LEU:8"]
    columns = [clamped.columns.index(column) for column in part.columns]
    np.testing.assert_array_equal(part.degrees, clamped.degrees[:, columns])
    assert part.notes["A:MET:1"] == "not selected"


def test_a_ligand_displaces_a_side_chain_until_it_is_dropped(lines, write, clamped):
    free = run(write(lines), protocol="gibbs", conformations=100, chains=1)
    is_tip = np.array([r.number for r in free.structure.residues])[free.structure.atom_residue] == 4
    tips = free.structure.xyz[1:, is_tip & (free.structure.atom_names == "CZ")][:, 0]
    spot = tips[np.linalg.norm(tips - np.median(tips, axis=0), axis=1).argmin()]
    ligand = [hetero(f"C{k}", "LIG", 101, spot + 0.8 * np.eye(3)[k]) for k in range(3)]
    path = write([*lines, *ligand, hetero("MG", "MG", 102, (90, 90, 90))])

    bound = run(path, protocol="gibbs", conformations=100, chains=1, drop=("ions",))
    assert [residue.name for residue in bound.structure.residues[76:]] == ["LIG"]
    chi1 = free.columns.index("A:PHE:4:chi1")
    usual = np.median(free.degrees[:, chi1])
    assert (np.abs(free.degrees[:, chi1] - usual) < 40).mean() > 0.7
    assert (np.abs(bound.degrees[:, chi1] - usual) < 40).mean() < 0.3
    for drop in (("ligands", "Ions"), ("lig", "MG")):
        dropped = run(path, conformations=120, drop=drop)
        np.testing.assert_array_equal(dropped.degrees, clamped.degrees)


def test_another_chain_moves_stays_fixed_or_is_dropped(lines, write):
    path = write([x[:21] + "B" + x[22:] if int(x[22:26]) > 60 else x for x in lines])
    assert "B:LEU:67" in run(path).spans
    fixed, dropped = run(path, select=Selection(chains=("A",))), run(path, drop=("chain B",))
    assert fixed.columns == dropped.columns
    assert fixed.notes["B:LEU:67"] == "held fixed: its chain is not selected"
    assert dropped.notes["B:LEU:67"] == "dropped before sampling"
    structure = fixed.structure
    assert not np.ptp(structure.xyz[:, structure.atom_residue >= 60], axis=0).any()
    assert len(dropped.structure.residues) == 60
    assert not np.allclose(fixed.energies, dropped.energies)


def test_unusual_residues_stay_fixed_and_are_listed(lines, write):
    outward = located(lines, 63, "NZ") - located(lines, 63, "CE")
    adduct = [hetero(f"C{k}", "LIG", 101, located(lines, 63, "NZ") + k * outward) for k in (1, 2)]
    edited = renamed(renamed(renamed(lines, 65, "SEP"), 68, "HID"), 1, "MSE")
    edited = [x for x in edited if (int(x[22:26]), x[12:16].strip()) not in {(2, "N"), (1, "SD")}]
    dihedrals = run(write([*edited, *adduct]))
    assert dihedrals.notes["A:SEP:65"] == "held fixed: the rotamer library lacks SEP"
    assert dihedrals.notes["A:LYS:63"] == "held fixed: covalent bond to A:LIG:101"
    assert dihedrals.notes["A:GLN:2"] == "held fixed: its backbone lacks N"
    assert dihedrals.notes["A:MSE:1"] == "missing atoms were rebuilt"
    assert {"A:HID:68", "A:MSE:1"} <= dihedrals.spans.keys()
    assert not {"A:SEP:65", "A:LYS:63", "A:GLN:2"} & dihedrals.spans.keys()
    assert "SE" in dihedrals.structure.elements
    rebuilt, fixed = dihedrals.warnings
    assert "rebuilt in A:MSE:1." in rebuilt
    assert "A:GLN:2 (its backbone lacks N), A:SEP:65 (the rotamer library lacks SEP)" in fixed


@pytest.mark.parametrize("without", ["", "SG"])
def test_disulfides_hold_even_if_their_atoms_were_missing(data, write, without):
    receptor = (data / "5ht1b-md/5ht1b.pdb").read_text().splitlines()
    near = [
        x
        for x in receptor
        if x.startswith("ATOM") and min(abs(int(x[22:26]) - n) for n in (122, 199)) < 6
    ]
    dihedrals = run(write([x for x in near if x[12:16].strip() != without]))
    rebuilt = "; missing atoms were rebuilt" if without else ""
    assert dihedrals.notes["A:CYS:122"] == f"held fixed: disulfide with A:CYS:199{rebuilt}"
    first, second = (residue_at(dihedrals.structure, f"A:CYS:{n}")["SG"] for n in (122, 199))
    assert np.linalg.norm(first - second) == pytest.approx(2.04, abs=0.4)
    assert not np.ptp(dihedrals.structure.xyz[:, dihedrals.structure.atom_names == "SG"], 0).any()


def test_only_the_first_model_is_used(lines, write, clamped):
    models = ["MODEL        1", *lines, "ENDMDL", "MODEL        2", *lines[:100], "ENDMDL"]
    dihedrals = run(write(models), conformations=120)
    np.testing.assert_array_equal(dihedrals.degrees, clamped.degrees)
    assert "only the first" in dihedrals.warnings[0]


def test_structures_that_cannot_be_sampled_are_refused(lines, write):
    cases = {
        "only CA atoms": [x for x in lines if x[12:16] == " CA "],
        "amino acid": [hetero(f"C{k}", "LIG", 1, (k, 1, 1)) for k in range(5)],
        "no side-chain angle": [x for x in lines if int(x[22:26]) in (46, 47)],
        "shape of a backbone": [x[:30] + 3 * "   1.000" + x[54:] for x in lines],
    }
    for message, content in cases.items():
        with pytest.raises(InputError, match=rf"input\.pdb: .*{message}"):
            run(write(content))


@pytest.mark.parametrize(
    ("source", "settings", "message"),
    [
        ({"select": Selection(chains=("Z",))}, {}, "1ubi.pdb: there is no chain Z"),
        ({}, {"drop": ("GDP",)}, r"'GDP'.*\n.*ligands, ions, chain A"),
        ({}, {"drop": ("chain A",)}, "dropped before sampling"),
        ({}, {"conformations": 10**8}, "exceed the limit"),
    ],
)
def test_settings_that_make_no_sense_are_refused(ubiquitin, source, settings, message):
    with pytest.raises(InputError, match=message):
        sample_ensemble(
            Protein(source=Source((ubiquitin,), **source), sampling=Sampling(**settings))
        )
