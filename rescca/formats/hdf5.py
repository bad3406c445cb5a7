"""MDTraj's HDF5 trajectories, which OpenMM writes too, and Amber's NetCDF-4, which is HDF5."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import tables

from rescca.formats.base import NANOMETRE, Atoms, Chunk, Trajectory
from rescca.formats.file_kinds import is_gzip
from rescca.formats.periodic import box_vectors
from rescca.support import Array, InputError


class Hdf5(Trajectory):
    """`atoms` is the topology inside the file, if it has one."""

    def scan(self, file: Any, size: int) -> None:
        if is_gzip(self.path):
            raise InputError(self.path, "an HDF5 file cannot be read through gzip", "Unpack it.")
        with self.open() as opened:
            root = opened.root
            # cpptraj can store whole numbers in place of the coordinates.
            self.name = "compressedpos" if "compressedpos" in root else "coordinates"
            self.total, self.n_atoms, _ = map(int, root[self.name].shape)
            attributes = root[self.name].attrs
            in_angstrom = "angstrom" in str(getattr(attributes, "units", "")).lower()
            self.unit = 1.0 if in_angstrom or "icompressfac" in attributes else NANOMETRE
            self.atoms = _atoms(json.loads(root.topology[0])) if "topology" in root else None

    def open(self) -> Any:
        return tables.open_file(self.path)

    def read(self, file: Any, frames: range) -> Chunk:
        rows, root = slice(frames[0], frames[-1] + 1, frames.step), file.root
        boxes = None

        def scaled(name: str) -> Array:
            times, over = (
                np.ravel(getattr(root[name].attrs, key, 1))[0].item()
                for key in ("scale_factor", "icompressfac")
            )
            return root[name][rows] * (times / over)

        if "cell_lengths" in root and "cell_angles" in root:
            boxes = box_vectors(scaled("cell_lengths") * self.unit, scaled("cell_angles"))
        times = scaled("time") if "time" in root else None
        return Chunk(scaled(self.name), boxes, times, self.atoms, self.unit)


def _atoms(topology: dict[str, Any]) -> Atoms:
    rows = sorted(
        (
            atom["index"],
            atom["name"],
            atom.get("element") or "",
            residue["name"],
            str(residue.get("resSeq", residue["index"] + 1)),
            residue.get("segmentID") or "",
            (chain.get("chain_id") or "").strip(),
            part,
        )
        for part, chain in enumerate(topology["chains"])
        for residue in chain["residues"]
        for atom in residue["atoms"]
    )
    names = ("name", "element", "residue", "number", "segment", "chain", "part")
    atoms = Atoms.of(**dict(zip(names, list(zip(*rows, strict=True))[1:], strict=True)))
    # What MDTraj wrote from a prmtop has no chains or segments, and counts the residues from 0.
    counted = atoms.number[0] == "0" and not atoms.chain[0] and not atoms.segment[0]
    return replace(atoms, number=(atoms.number.astype(int) + counted).astype(str))
