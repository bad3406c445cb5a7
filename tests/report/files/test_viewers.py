import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import gemmi
import numpy as np
import pandas as pd
import pytest

import rescca
from rescca.report.outputs import write_network
from rescca.settings.config import keyword_settings
from rescca.settings.definitions import Network, Pathway, Protein
from tests.report import planted
from tests.report.planted import MARKUP, QUOTES

needs_pymol = pytest.mark.skipif(not shutil.which("pymol"), reason="needs pymol on PATH")

# Run by PyMOL after the script: the alpha carbons of each selection, and the ends of each rod.
PROBE = """
import json
from pymol import cmd

def carbons(name):
    atoms = cmd.get_model(f"({name}) and name CA").atom
    return [[atom.chain, atom.resi, atom.b, *atom.coord] for atom in atoms]

found = {name: carbons(name) for name in ["all", *cmd.get_names("public_selections")]}
rods = {
    entry[0]: entry[5][2][0][1]
    for entry in cmd.get_session()["names"]
    if entry and entry[0].startswith("pair_")
}
print("FOUND", json.dumps([found, rods]))
"""


def run_pymol(folder):
    """Run the script from another folder. Returns its selections, its rods and its output."""
    (folder / "probe.py").write_text(PROBE)
    command = ["pymol", "-ckq", str(folder / "viewers" / "coupling.pml"), "probe.py"]
    # Debian's launcher takes the first python3 on PATH, which must be the one beside it.
    path = f"{Path(shutil.which('pymol')).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    output = done.stdout + done.stderr
    assert not re.search(r"Error|Traceback|Warning", output), output
    return *json.loads(re.search(r"^FOUND (.*)", output, re.MULTILINE)[1]), output


def positions(result, points):
    """The residues whose alpha carbons lie at these points."""
    built = result.dihedrals.structure
    alpha = built.xyz[0, built.atom_names == "CA"]
    gaps = np.linalg.norm(np.reshape(points, (-1, 1, 3)) - alpha, axis=2)
    assert gaps.min(axis=1).max() < 0.01
    return sorted(gaps.argmin(axis=1).tolist())


def assert_draws_the_network(result, rods):
    found = result.pairs[result.pairs.direct_q < 0.05]
    ends = [result.direct.index.get_indexer(found[side]) for side in ("residue_a", "residue_b")]
    drawn = [positions(result, rods[f"pair_{rank + 1}"]) for rank in range(len(rods))]
    assert drawn == np.transpose(ends).tolist()


@needs_pymol
def test_pymol_selects_insertion_codes_negative_numbers_and_chains(result, tmp_path):
    folder = tmp_path / "a folder, with 'quotes'"
    write_network(
        result,
        Protein(name="example", network=keyword_settings(network=planted.NETWORK).network),
        folder,
    )
    found, rods, _ = run_pymol(folder)
    assert {tuple(atom[:2]) for atom in found["path_gate_1"]} == {
        *(("A", "-2"), ("H", "82A"), ("L", "1"), ("H", "83"))
    }
    assert "path_closed_1" not in found
    for number, group in pd.read_csv(folder / "network/communities.csv").groupby("community"):
        chosen = positions(result, [atom[3:] for atom in found[f"community_{number}"]])
        assert planted.labels_at(result, chosen) == group.residue.tolist()
    assert_draws_the_network(result, rods)


@needs_pymol
def test_pymol_tells_long_chain_names_and_their_cases_apart(tmp_path):
    result = rescca.analyze(planted.ensemble({"A": "PROA", "H": "h", "L": "H"}))
    write_network(result, Protein(name="example", network=Network()), tmp_path)
    assert not (tmp_path / "viewers" / "coupling.pdb").exists()
    found, rods, _ = run_pymol(tmp_path)
    assert {atom[0] for atom in found["all"]} == {"PROA", "h", "H"}
    assert_draws_the_network(result, rods)


@needs_pymol
def test_hostile_names_run_nothing_in_pymol(hostile, tmp_path):
    name = f"{QUOTES}\nprint('RAN')\r{MARKUP}"
    write_network(
        hostile,
        Protein(name=name, network=Network(pathways={name: Pathway(("-2",), ("83",))})),
        tmp_path,
    )
    found, rods, output = run_pymol(tmp_path)
    assert "RAN" not in output.splitlines()
    route = next(atoms for key, atoms in found.items() if key.startswith("path_"))
    assert positions(hostile, [atom[3:] for atom in route]) == sorted(planted.ROUTE)
    assert_draws_the_network(hostile, rods)


def test_hostile_names_reach_the_scripts_only_as_comments(hostile, tmp_path):
    write_network(hostile, Protein(name=f"x\n{QUOTES}", network=Network()), tmp_path)
    for suffix in ("pml", "cxc"):
        text = (tmp_path / "viewers" / f"coupling.{suffix}").read_text("utf-8")
        named = [line for line in text.splitlines() if re.search("RAN|SUM|img", line)]
        assert len(named) > 3 and all(line.startswith("# ") for line in named)
        assert ";" not in text


def test_chimerax_script_names_the_route_and_the_couplings(result, tmp_path):
    write_network(
        result,
        Protein(name="example", network=keyword_settings(network=planted.NETWORK).network),
        tmp_path,
    )
    script = (tmp_path / "viewers" / "coupling.cxc").read_text("utf-8")
    assert "name frozen path_gate_1 #100/A:-2/H:82A,83/L:1\n" in script
    assert "pbond #100/A:-2@CA #100/H:82A@CA " in script
    assert script.count("pbond") == (result.pairs.direct_q < 0.05).sum()


@pytest.mark.parametrize("suffix", ["pdb", "cif"])
def test_b_factors_are_summed_strengths(result, tmp_path, suffix):
    write_network(result, Protein(name="example", network=Network()), tmp_path)
    found = result.pairs[result.pairs.direct_q < 0.05]
    model = gemmi.read_structure(str(tmp_path / "viewers" / f"coupling.{suffix}"))[0]
    assert model.count_atom_sites() == len(result.dihedrals.structure.atom_names)
    for site in model.all():
        label = f"{site.chain.name}:{site.residue.name}:{site.residue.seqid}"
        own = found.strength[(found.residue_a == label) | (found.residue_b == label)]
        assert site.atom.b_iso == pytest.approx(own.sum(), abs=0.006)


def test_an_angle_table_leaves_a_note_and_no_stale_script(result, tmp_path):
    write_network(result, Protein(name="example", network=Network()), tmp_path)
    write_network(
        planted.without_structure(result), Protein(name="example", network=Network()), tmp_path
    )
    assert [path.name for path in (tmp_path / "viewers").iterdir()] == ["README.txt"]


@needs_pymol
def test_pymol_draws_the_chain_of_beads(beads, tmp_path):
    write_network(beads, Protein(name="example", network=Network()), tmp_path)
    with (tmp_path / "viewers" / "coupling.pml").open("a") as script:
        script.write("hide everything, not rep cartoon\nhide dashes\nhide sticks\n")
        script.write("print('MESH', len(cmd.get_vrml()))\n")
    found, rods, output = run_pymol(tmp_path)
    assert len(found["trace"]) == len(planted.PLACES)
    assert int(re.search(r"(?m)^MESH (\d+)", output)[1]) > 100_000
    assert_draws_the_network(beads, rods)


def test_chimerax_gets_a_tube_for_each_trace(beads, result, tmp_path):
    for own, tubes in ((beads, 1), (result, 0)):
        write_network(own, Protein(name="example", network=Network()), tmp_path)
        assert (tmp_path / "viewers" / "coupling.cxc").read_text().count("shape tube") == tubes


def test_side_chains_are_sticks_unless_positions_couple_every_residue(result, tmp_path):
    for own, wanted in ((result, True), (replace(result, cross_correlation=result.direct), False)):
        write_network(own, Protein(name="example"), tmp_path)
        assert ("show sticks, coupled" in (tmp_path / "viewers/coupling.pml").read_text()) == wanted
