"""Coordinates of a sampled ensemble, and the PDB and DCD files that viewers open."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rescca.ensemble.protein.structure import Structure
from rescca.ensemble.protein.writing import as_gemmi, pdb_text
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
    path.write_text(pdb_text(as_gemmi(structure, structure.residues, {})), "utf-8")
