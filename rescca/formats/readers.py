"""The reader for a file, and the readers of files that hold models."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from rescca.formats import amber, charmm, gromacs, mmcif, netcdf, pdb
from rescca.formats.base import CUT_SHORT, Atoms, Chunk, Reader, Trajectory
from rescca.formats.file_kinds import STRUCTURES, kind_of, open_binary, open_text, reading
from rescca.formats.memory import foreign_atoms
from rescca.support import InputError, check_limit

# How to cut a file into models, which is quick, and how to parse one of them if that is still due.
_MODELS: dict[str, tuple[Callable[[Path], Iterator[Any]], Callable[[Any], Chunk] | None]] = {
    "PDB": (pdb.blocks, pdb.parse),
    "mmCIF": (mmcif.blocks, None),
    "GRO": (gromacs.gro_blocks, gromacs.parse_gro),
    "CHARMM card": (charmm.card_blocks, None),
    "Amber restart": (amber.restart_blocks, None),
}


class Models(Reader):
    """One structure file. Each model comes with its own list of atoms."""

    def __init__(self, path: Path, most: int | None = None) -> None:
        super().__init__(path)
        self.kind = kind_of(path)
        self.blocks, self.parse = _MODELS[self.kind]
        # What costs a whole parse to count is kept, and so is a first model.
        self.kept: list[Any] = []
        with reading(path, self.kind):
            try:
                for block in islice(self.blocks(path), most):
                    if self.parse is None or not self.total:
                        self.kept.append(block)
                    self.total += 1
                    if self.kind == "PDB" and pdb.JOINED in block[0] and not self.warnings:
                        self.warnings = (
                            f"{path.name}: blocks between END or MODEL lines hold other chains, "
                            "and lie side by side, so they are read as one conformation.",
                        )
            except (EOFError, zlib.error):
                self.damage = CUT_SHORT
        if not self.total:
            cause = self.damage or f"the file holds no atoms in {self.kind} format"
            raise InputError(path, cause, "Check that it is complete, and is what its suffix says.")

    def chunks(self, frames: range) -> Iterator[Chunk]:
        if not frames:
            return
        with reading(self.path, self.kind):
            blocks = self.kept if frames[-1] < len(self.kept) else self.blocks(self.path)
            for block in islice(blocks, frames[0], frames[-1] + 1, frames.step):
                yield block if self.parse is None else self.parse(block)

    def locate(self, frame: int) -> tuple[Path, str]:
        return self.path, f"model {frame + 1}"


class ModelFiles(Reader):
    """One conformation per file."""

    def __init__(self, files: Sequence[Path]) -> None:
        super().__init__(files[0].parent)
        self.files, self.total = files, len(files)

    def chunks(self, frames: range) -> Iterator[Chunk]:
        for frame in frames:
            models = Models(self.files[frame], most=2)
            if models.total > 1 or models.damage:
                raise InputError(
                    models.path,
                    "the file holds several models, among files that hold one each",
                    "Move it out of the set, and list it as a replica of its own.",
                )
            yield from models.chunks(range(1))

    def locate(self, frame: int) -> tuple[Path, str]:
        return self.files[frame], "the model"


def open_reader(files: Sequence[Path], topology: Atoms | None) -> Reader:
    """The reader of one replica."""
    path, kind = files[0], kind_of(files[0])
    if len(files) > 1:
        return ModelFiles(files)
    if kind in STRUCTURES:
        return Models(path)
    reader: Trajectory
    with reading(path, kind), open_binary(path) as file:
        magic = file.read(4)
    if kind == "HDF5" or magic == b"\x89HDF":
        from rescca.formats.hdf5 import Hdf5

        reader = Hdf5(path)
    elif kind == "NetCDF" or magic[:3] == b"CDF":
        reader = netcdf.NetCdf(path)
    elif kind == "mdcrd":
        if topology is None:
            raise missing_topology(path)
        reader = amber.Mdcrd(path, topology)
    else:
        formats: dict[str, Any] = {"XTC": gromacs.Xtc, "TRR": gromacs.Trr, "DCD": charmm.Dcd}
        reader = formats[kind](path)
    check_limit("atoms", reader.n_atoms, path)
    return reader


def read_atoms(path: Path) -> Atoms:
    """The atoms of a topology, or of the first model of a structure."""
    kind, atoms = kind_of(path), None
    if not kind:
        return foreign_atoms(path)
    with reading(path, kind):
        path.stat()
        if kind in ("PSF", "prmtop"):
            atoms = charmm.read_psf(path) if kind == "PSF" else amber.read_prmtop(path)
        elif kind in STRUCTURES or kind == "HDF5":
            atoms = first_model(path, None).atoms
    if atoms is None:
        raise InputError(
            path,
            "this file cannot serve as a topology",
            "Give a .pdb, .cif, .gro, .psf, .prmtop or .h5 file with the trajectory's atoms.",
        )
    return atoms


def first_model(path: Path, topology: Atoms | None) -> Chunk:
    """The first conformation of a structure or a trajectory."""
    reader = Models(path, most=1) if kind_of(path) in STRUCTURES else open_reader([path], topology)
    if not reader.total:
        raise InputError(path, "the file holds no complete frame", "Give one that does.")
    return next(reader.chunks(range(1)))


def has_several_models(path: Path) -> bool:
    """Whether a structure file holds more than one conformation, without parsing its atoms."""
    kind = kind_of(path)
    with reading(path, kind), open_text(path) as file:
        if kind == "PDB":
            blocks = pdb.model_lines(file, path)
            return next(blocks, None) is not None and next(blocks, None) is not None
        if kind == "GRO":
            file.readline()
            atoms = int(file.readline())
            return any(number > atoms and line.strip() for number, line in enumerate(file))
        return kind == "mmCIF" and mmcif.lists_several_models(file)


def missing_topology(path: Path) -> InputError:
    """The error for coordinates without names."""
    return InputError(
        path,
        "the file does not name its atoms, and no topology is given",
        "Give a .pdb, .gro, .psf or .prmtop file with the same atoms as `topology` (--topology).",
    )
