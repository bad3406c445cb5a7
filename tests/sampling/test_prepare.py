import numpy as np

from benchmarks import packing
from rescca.sampling.repairs import complete
from rescca.sampling.rotamers.sites import positions


def test_a_bare_backbone_gets_most_side_chains_right(crystal):
    packed, rebuilt = complete(packing.stripped(crystal, packing.MAIN_CHAIN, ligands=False))
    assert len(rebuilt) == 76 - crystal.parents.count("GLY")
    assert packing.recovery(crystal, packed)["chi1"] > 75


def test_rebuilding_keeps_the_atoms_that_are_present(crystal):
    lost = {(6, "CE"), (6, "NZ"), (45, "CZ"), (45, "CE1"), (67, "CD2"), (46, "CB"), (19, "CD")}
    numbers = [crystal.residues[index].number for index in crystal.atom_residue]
    keep = np.array([key not in lost for key in zip(numbers, crystal.atom_names, strict=True)])
    whole, rebuilt = complete(crystal.take(keep))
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


def test_carbonyl_oxygens_are_rebuilt_where_they_were(crystal):
    whole, rebuilt = complete(crystal.take(crystal.atom_names != "O"))
    old, new = (own.xyz[0, own.atom_names == "O"] for own in (crystal, whole))
    assert len(rebuilt) == 76 and np.linalg.norm(old - new, axis=1).max() < 0.4
