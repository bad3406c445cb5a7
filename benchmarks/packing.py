"""Side-chain recovery of rescca's packer and of FASPR: ``python -m benchmarks.packing``.

FASPR is installed into a virtual environment of this benchmark's own, which needs a C++ compiler.
"""

import subprocess
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.shared import OUTPUT, ROOT, shared_data, tool_python
from rescca.protein.chemistry import CHI_ATOMS
from rescca.protein.export import as_gemmi, pdb_text
from rescca.protein.geometry import dihedral
from rescca.protein.structure import Structure
from rescca.protein.structure_files import read_structure
from rescca.sampling.repairs import complete
from rescca.sampling.rotamers.geometry import SIDE_CHAINS
from rescca.sampling.rotamers.sites import positions

FOLDER = OUTPUT / "packing"
TOLERANCE = 40.0
SYMMETRIC_CHI2 = ("ASP", "PHE", "TYR")
MAIN_CHAIN = ("N", "CA", "C", "O")
RUN_FASPR = "import sys, pyfaspr; print(pyfaspr.run_FASPR(sys.argv[1]))"


def structures() -> dict[str, Path]:
    """The test set."""
    reference = shared_data() / "reference"
    return {
        "1UBI": ROOT / "data/ubiquitin-1ubi/1ubi.pdb",
        "1A8O": reference / "capsid-1a8o/1a8o.pdb",
        "3O5R": reference / "fkbp51-3o5r/3o5r.pdb",
        "5P21": reference / "hras/5p21.pdb",
        "1BE9": reference / "pdz3/1be9.pdb",
        "5QK8": reference / "nudt5-5qk8/5qk8.pdb.gz",
    }


def stripped(crystal: Structure, names: tuple[str, ...], ligands: bool) -> Structure:
    """The protein's atoms called `names`, with or without the other molecules."""
    is_protein = (np.array(crystal.parents) != "")[crystal.atom_residue]
    return crystal.take(np.where(is_protein, np.isin(crystal.atom_names, names), ligands))


def pack_with_faspr(backbone: Structure, python: Path) -> Structure:
    """FASPR's side chains. It knows only standard names, so MSE is given to it as MET."""
    pairs = zip(backbone.residues, backbone.parents, strict=True)
    standard = [replace(residue, name=parent) for residue, parent in pairs]
    given, packed = FOLDER / "backbone.pdb", FOLDER / "faspr.pdb"
    given.write_text(pdb_text(as_gemmi(backbone, standard, {})))
    packed.write_bytes(subprocess.check_output([python, "-c", RUN_FASPR, given]))
    return read_structure(packed)


def chi_angles(structure: Structure) -> Iterator[tuple[tuple[str, int, str], list[float]]]:
    """The position and the first two angles of each residue with a complete side chain."""
    found = positions(structure)
    for residue, parent, at in zip(structure.residues, structure.parents, found, strict=True):
        names = {"N", "CA", "CB", *(atom.name for atom in SIDE_CHAINS.get(parent, ()))}
        if CHI_ATOMS.get(parent) and names <= at.keys():
            angles = [float(dihedral(*map(at.get, atoms))) for atoms in CHI_ATOMS[parent][:2]]
            yield (residue.chain, residue.number, parent), angles


def recovery(crystal: Structure, packed: Structure) -> dict[str, float]:
    """Percent of side chains with chi1 right, and of those with a chi2 that have both right."""
    predicted, right = dict(chi_angles(packed)), []
    for key, angles in chi_angles(crystal):
        period = np.array([360, 180 if key[2] in SYMMETRIC_CHI2 else 360])[: len(angles)]
        error = (np.subtract(predicted[key], angles) + period / 2) % period - period / 2
        right.append(np.abs(error) <= TOLERANCE)
    return {
        "chi1": 100 * np.mean([each[0] for each in right]),
        "chi1+2": 100 * np.mean([each.all() for each in right if len(each) == 2]),
    }


def main() -> None:
    paths, python, rows = structures(), tool_python(FOLDER / "venv", ("pyfaspr==0.3.1",)), {}
    for name, path in paths.items():
        crystal = read_structure(path)
        backbone = stripped(crystal, MAIN_CHAIN, ligands=False)
        packings = {
            "FASPR": pack_with_faspr(backbone, python),
            "rescca": complete(stripped(crystal, (*MAIN_CHAIN, "OXT", "CB"), ligands=True))[0],
            "rescca, backbone only": complete(backbone)[0],
        }
        rows[name] = {("", "side chains"): len(list(chi_angles(crystal)))} | {
            (packer, angles): percent
            for packer, packed in packings.items()
            for angles, percent in recovery(crystal, packed).items()
        }
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print(f"Percent within {TOLERANCE:.0f} degrees of the crystal\n{table.round(1).to_string()}")


if __name__ == "__main__":
    main()
