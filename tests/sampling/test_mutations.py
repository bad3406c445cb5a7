import numpy as np
import pytest

import rescca
from rescca.sampling.plan import make_plans
from rescca.sampling.rotamers.sites import positions
from rescca.settings.definitions import Selection
from rescca.support.messages import InputError
from tests.molecules import UBIQUITIN, Atom, changed, moved, ubiquitin, write_pdb


def plan_of(path, *mutations, dropped=()):
    return make_plans([path], Selection(), dropped, 1, mutations)[0]


def atoms(plan):
    return dict(zip(plan.structure.labels, positions(plan.structure), strict=True))


@pytest.fixture
def dimer(tmp_path):
    """In chain B, threonine 9 is numbered 8A."""
    second = changed(moved(ubiquitin(1, 12), (40, 0, 0)), chain="B")
    second = changed(second, 9, number=8, insertion="A")
    return write_pdb(tmp_path / "dimer.pdb", [*ubiquitin(1, 12), "TER", *second])


def test_glycine_alanine_and_proline_come_and_go():
    changes = ["G10V", "G47A", "a46g", "Ala28Leu", "P19A", "P37G", "P38K", "S20P", "A:I44A", "L8L"]
    plan, wild = plan_of(UBIQUITIN, *changes), plan_of(UBIQUITIN)
    new, old = atoms(plan), atoms(wild)
    sizes = {"VAL:10": 7, "ALA:47": 5, "GLY:46": 4, "LEU:28": 8, "ALA:19": 5, "GLY:37": 4}
    sizes |= {"LYS:38": 9, "PRO:20": 7, "ALA:44": 5}
    assert {a[2:]: len(new[a]) for a in new.keys() - old.keys()} == sizes
    for (label, ours), theirs in zip(new.items(), old.values(), strict=True):
        kept = theirs if label in old else ("N", "CA", "C", "O")
        assert all((ours[name] == theirs[name]).all() for name in kept)
    assert np.linalg.norm(new["A:PRO:20"]["CD"] - new["A:PRO:20"]["N"]) == pytest.approx(
        1.47, abs=0.1
    )
    assert np.linalg.norm(new["A:ALA:44"]["CB"] - old["A:ILE:44"]["CB"]) < 0.3
    moving = {plan.structure.labels[i] for i in plan.moving}
    assert {a for a in sizes if f"A:{a}" in moving} == {"VAL:10", "LEU:28", "LYS:38", "PRO:20"}
    assert plan.notes["A:VAL:10"] == "mutated" and "A:GLY:10" not in plan.residues
    assert not [text for text in plan.warnings if "rebuilt" in text or "PRO:20" in text]


@pytest.mark.parametrize(
    "keywords", [{}, {"protocol": "gibbs"}, {"backbone": "flexible", "chains": 1}], ids=str
)
def test_every_protocol_samples_the_variant(tmp_path, keywords):
    path = write_pdb(tmp_path / "hairpin.pdb", ubiquitin(1, 17))
    found = rescca.sample(path, mutate=["G10D", "K6A"], conformations=20, **keywords)
    assert found.angle_names("A:ASP:10") == ("chi1", "chi2") and "A:LYS:6" not in found.spans
    assert "A:ALA:6" in found.residues and np.ptp(found.values(slice(None), "A:ASP:10")) > 0


def test_what_the_backbone_cannot_hold_is_flagged_and_never_bonded():
    plan = plan_of(UBIQUITIN, "G10P", "I3W", "A28P", "I30R", "K63R")
    flagged = [text.split()[0] for text in plan.warnings if "does not fit" in text]
    assert {"A:PRO:10", "A:TRP:3", "A:PRO:28"} <= set(flagged) and "A:ARG:63" not in flagged
    assert not [note for note in plan.notes.values() if "bond" in note]


def test_a_broken_disulfide_frees_its_partner(tmp_path):
    ours = [a for a in changed(ubiquitin(18, 22), 20, residue="CYS") if a.name != "OG"]
    at = {a.name: np.array(a.xyz) for a in ubiquitin(20, 20)}
    out = (at["OG"] - at["CB"]) / np.linalg.norm(at["OG"] - at["CB"])
    sulfur = at["CB"] + 1.8 * out
    ours = sorted([*ours, Atom("SG", "CYS", 20, tuple(sulfur))], key=lambda a: a.number)
    side = np.cross(out, at["CA"] - at["CB"])
    side /= np.linalg.norm(side)
    middle = sulfur + 1.02 * out

    def opposite(atom):
        """Half a turn about an axis through the middle of the bond."""
        return tuple(2 * (middle + side * (side @ (atom.xyz - middle))) - atom.xyz)

    path = write_pdb(tmp_path / "a.pdb", [*ours, "TER", *changed(ours, chain="B", xyz=opposite)])
    assert "disulfide" in plan_of(path).notes["B:CYS:20"]
    plan = plan_of(path, "A:C20A")
    assert "B:CYS:20" not in plan.notes
    assert "Mutating A:CYS:20 breaks its disulfide with B:CYS:20." in plan.warnings


def test_chains_and_insertion_codes_are_told_apart(dimer):
    for items, dropped, made in [
        (["b:t8av"], (), {"B:VAL:8A"}),
        (["Thr8AVal"], (), {"B:VAL:8A"}),
        (["T9V"], (), {"A:VAL:9"}),
        (["A:L8A", "B:L8A"], (), {"A:ALA:8", "B:ALA:8"}),
        (["L8A"], ("chain A",), {"B:ALA:8"}),
    ]:
        plan = plan_of(dimer, *items, dropped=dropped)
        assert {label for label, note in plan.notes.items() if "mutated" in note} == made


@pytest.mark.parametrize(
    ("items", "message"),
    [
        (["A:G8V"], "has A:G8V, but that position holds A:LEU:8"),
        (["L8A"], "any of A:LEU:8, B:LEU:8.\nName the chain, or list each: A:L8A, B:L8A"),
        (["G99V"], "no such residue.\nChoose from A:1-12, B:1-12"),
        (["C:L8A"], "no such residue"),
        (["A:L8X"], "no change from one standard amino acid"),
        (["8A"], "Write it like G12V"),
        (["A:L8A", "A:L8V"], "changes A:LEU:8 twice"),
    ],
)
def test_a_wrong_mutation_is_refused(dimer, items, message):
    with pytest.raises(InputError, match=message):
        rescca.sample(dimer, mutate=items)
