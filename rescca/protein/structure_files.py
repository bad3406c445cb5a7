"""One conformation from a file, and the names that go with its coordinates."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from rescca.formats import (
    STRUCTURES,
    TRAJECTORIES,
    Atoms,
    Chunk,
    first_model,
    kind_of,
    make_whole,
    missing_topology,
)
from rescca.protein.structure import Structure
from rescca.protein.topology import Topology, find_topology
from rescca.support import InputError


def read_structure(path: Path) -> Structure:
    """The first model of a file: heavy atoms, with ligands and ions, without water.

    Of alternate locations the first counts.
    """
    if kind_of(path) not in (*STRUCTURES, *TRAJECTORIES):
        raise InputError(path, "this is not a structure file", "Give a .pdb, .cif or .gro file.")
    return structure_of(first_model(path, None), path)[0]


def structure_of(chunk: Chunk, path: Path) -> tuple[Structure, Topology]:
    """The first conformation of a chunk, as `read_structure` gives it, and its topology."""
    xyz, box = chunk.frame(0)
    if not np.isfinite(xyz).all() or not xyz.any():
        raise InputError(path, "the coordinates are NaN or all zero", "Give a sound structure.")
    found = find_topology(atoms_of(chunk, path, None, None), xyz, box, path, bulk=True)
    return found.at(make_whole(xyz[found.index], box, found.molecule)[None]), found


def atoms_of(chunk: Chunk, path: Path, given: Atoms | None, topology: Path | None) -> Atoms:
    """The names for a chunk of `path`: those `given` by the file `topology`, or else its own.

    A file that names its atoms keeps its own names unless the topology lists the same atoms.
    """
    if chunk.atoms is not None:
        same = given is not None and np.array_equal(given.name, chunk.atoms.name)
        return given if given is not None and same else chunk.atoms
    if given is None:
        raise missing_topology(path)
    count = chunk.xyz.shape[1]
    if len(given) != count and (given.altloc != "").any():
        # Programs that simulate keep one of each atom's alternate locations.
        keys = np.stack([given.chain, given.number, given.insertion, given.name], axis=1)
        keep = given.altloc == ""
        keep[np.unique(keys, axis=0, return_index=True)[1]] = True
        if keep.sum() == count:
            return replace(given.take(keep), declared=given.declared)
    if len(given) != count:
        raise InputError(
            path,
            f"the file has {count:,} atoms, but the topology {topology} has {len(given):,}",
            "Give a topology with exactly the atoms that were written, in the same order.",
        )
    return given
