"""PSF and prmtop files, with the names that their force fields use."""

import pytest

from rescca import load
from tests.molecules import (
    UBIQUITIN,
    Atom,
    as_trajectory,
    assert_angles,
    by_column,
    changed,
    ubiquitin,
    write_prmtop,
    write_psf,
)


@pytest.mark.parametrize(
    ("write", "topology", "run", "chain", "histidine", "names"),
    [
        (write_psf, "a.psf", "a.dcd", "PROA", "HSD", {("ILE", "CD1"): "CD"}),
        (write_prmtop, "a.prmtop", "a.mdcrd", "A", "HIE", {}),
    ],
)
def test_a_solvated_protein_has_the_angles_of_its_crystal_structure(
    tmp_path, write, topology, run, chain, histidine, names
):
    protein = changed(ubiquitin(), name=lambda a: names.get((a.residue, a.name), a.name))
    water = [Atom("O", "WAT", 77 + i, (i, 0, 0)) for i in range(40)]
    hydrogen = Atom("H1", "MET", 1, (1, 1, 1))
    atoms = changed([hydrogen, *changed(protein, 68, residue=histidine), *water], segment="PROA")
    as_trajectory(atoms).save(tmp_path / run)
    expected = {
        chain + column[1:].replace("HIS", histidine): values
        for column, values in by_column(load(UBIQUITIN, angles="all")).items()
    }
    assert_angles(load(tmp_path / run, write(tmp_path / topology, atoms), "all"), expected, 0.2)
