import hashlib

import numpy as np
from Bio.PDB.vectors import Vector, calc_dihedral

from rescca.protein.chemistry import CHI_ATOMS
from rescca.protein.structure_files import read_structure
from rescca.sampling.rotamers import geometry, library
from rescca.sampling.rotamers.sites import positions


def measured_chi(parent, at):
    return [
        np.degrees(calc_dihedral(*(Vector(at[name]) for name in atoms)))
        for atoms in CHI_ATOMS[parent]
    ]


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
