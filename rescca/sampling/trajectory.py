"""Coordinates of a sampled ensemble, and the PDB and DCD files that viewers open."""

from collections.abc import Sequence
from pathlib import Path

import gemmi
import numpy as np
from numpy.typing import NDArray

from rescca.ensemble.protein.structure import Structure
from rescca.progress import track
from rescca.sampling.rotamers.sites import Site

CHUNK_ATOMS = 4_000_000


def coordinates(
    structure: Structure, sites: Sequence[Site], degrees: NDArray[np.float32]
) -> NDArray[np.float32]:
    """Shape (frames, atoms, 3): the first snapshot, with the sites built at each row's angles."""
    xyz = np.repeat(structure.xyz[:1], len(degrees), axis=0)
    ends = np.cumsum([site.rotamers.chi.shape[1] for site in sites])
    for site, chi in zip(sites, np.split(degrees, ends[:-1], axis=1), strict=True):
        xyz[:, site.atoms] = site.build(chi.astype(np.float64))
    return xyz


def write_dcd(
    structure: Structure, sites: Sequence[Site], degrees: NDArray[np.float32], path: Path
) -> None:
    """Write a frame per row of `degrees`, a chunk at a time. DCD keeps float32 precision."""
    from mdtraj.formats import DCDTrajectoryFile

    step = max(1, CHUNK_ATOMS // len(structure.atom_names))
    starts = range(0, len(degrees), step)
    with DCDTrajectoryFile(str(path), "w") as file:
        for start in track(starts, "Writing the trajectory", len(starts)):
            file.write(coordinates(structure, sites, degrees[start : start + step]))


def write_pdb(structure: Structure, path: Path) -> None:
    """Write the first snapshot with its atoms in order. Names too long for the format are cut."""
    model = gemmi.Model(1)
    bounds = np.searchsorted(structure.atom_residue, np.arange(len(structure.residues) + 1))
    for index, source in enumerate(structure.residues):
        residue = gemmi.Residue()
        residue.name = source.name
        residue.seqid = gemmi.SeqId(source.number, source.insertion or " ")
        residue.het_flag = "A" if structure.parents[index] else "H"
        for row in range(bounds[index], bounds[index + 1]):
            atom = gemmi.Atom()
            is_selenium = structure.parents[index] and structure.elements[row] == "SE"
            atom.name, atom.b_iso = "SE" if is_selenium else structure.atom_names[row], 0.0
            atom.element = gemmi.Element(structure.elements[row])
            atom.pos = gemmi.Position(*structure.xyz[0, row].tolist())
            residue.add_atom(atom)
        if not index or source.chain != structure.residues[index - 1].chain:
            chain = model.add_chain(gemmi.Chain(source.chain))
        chain.add_residue(residue)
    whole = gemmi.Structure()
    whole.add_model(model)
    whole.setup_entities()
    whole.shorten_chain_names()
    whole.shorten_ccd_codes()
    whole.write_pdb(str(path), gemmi.PdbWriteOptions(minimal=True, cryst1_record=False))
