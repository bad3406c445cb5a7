"""Telling files apart by name, opening them, and cutting text files into their models."""

import gzip
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from rescca.ensemble.limits import LIMITS, check_limit
from rescca.errors import InputError

_SUFFIXES = {
    "PDB": ".pdb .ent .pdb1",
    "mmCIF": ".cif .mmcif .pdbx",
    "GRO": ".gro",
    "CHARMM card": ".cor",
    "Amber restart": ".inpcrd .rst7 .rst .restrt .ncrst",
    "XTC": ".xtc",
    "TRR": ".trr",
    "DCD": ".dcd",
    "NetCDF": ".nc .ncdf .netcdf",
    "mdcrd": ".mdcrd .crd .trj",
    "HDF5": ".h5 .hdf5",
    "PSF": ".psf",
    "prmtop": ".prmtop .parm7 .parm .prm7 .top",
    "angle table": ".csv .tsv .npz",
}
_KINDS = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
STRUCTURES = ("PDB", "mmCIF", "GRO", "CHARMM card", "Amber restart")
TRAJECTORIES = ("XTC", "TRR", "DCD", "NetCDF", "mdcrd", "HDF5")
TOPOLOGIES = ("PSF", "prmtop")
TABLE = "angle table"
_COMPLAINTS = (OSError, EOFError, ValueError, LookupError, RuntimeError, struct.error, zlib.error)


def kind_of(path: Path) -> str:
    """The format of a file, by its suffix in any case and before any ``.gz``; "" if unknown."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix == ".crd" and path.is_file():
        # CHARMM and both of Amber's text formats share this suffix.
        with reading(path, "text"), open_text(path) as file:
            title, second = file.readline(200), file.readline(200).split()
        if title.startswith("*"):
            return "CHARMM card"
        if second and second[0].isdigit():
            return "Amber restart"
    return _KINDS.get(suffix, "")


def stem(path: Path) -> str:
    """A file's name without its suffix and any ``.gz``."""
    return Path(path.stem if is_gzip(path) else path.name).stem


def is_gzip(path: Path) -> bool:
    """Whether the name says that the file is compressed."""
    return path.suffix.lower() == ".gz"


def open_binary(path: Path) -> Any:
    """A seekable binary file, decompressed if need be."""
    return gzip.open(path) if is_gzip(path) else path.open("rb")


def open_text(path: Path) -> IO[str]:
    """A text file, decompressed if need be. Bytes that are not UTF-8 only occur in remarks."""
    opener: Any = gzip.open if is_gzip(path) else open
    return opener(path, "rt", encoding="utf-8-sig", errors="replace")


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn a reader's complaint about a file into an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(path, "the file does not exist", "Check the path.") from None
    except _COMPLAINTS as error:
        detail = (str(error).strip().splitlines() or [type(error).__name__])[-1][:200]
        raise InputError(
            path,
            f"the file cannot be read as {kind} ({detail})",
            "Check that it is complete, and that its suffix names its format.",
        ) from error


def pdb_blocks(lines: Iterable[str], path: Path) -> Iterator[list[str]]:
    """The lines of each model, up to its ENDMDL or END, or to the next MODEL."""
    block: list[str] = []
    atoms, most = 0, LIMITS["atoms"][0]
    for line in lines:
        if line.startswith(("ATOM", "HETATM")):
            atoms += 1
            if atoms > most:
                check_limit("atoms", atoms, path)
        elif atoms and line[:6].rstrip() in ("END", "ENDMDL", "MODEL"):
            yield [*block, "END"]
            block, atoms = [], 0
        block.append(line)
    if atoms:
        yield block


def has_several_models(path: Path) -> bool:
    """Whether a structure file holds more than one conformation, without parsing its atoms."""
    kind = kind_of(path)
    with reading(path, kind), open_text(path) as file:
        if kind == "PDB":
            blocks = pdb_blocks(file, path)
            return next(blocks, None) is not None and next(blocks, None) is not None
        if kind == "GRO":
            file.readline()
            atoms = int(file.readline())
            return any(number > atoms and line.strip() for number, line in enumerate(file))
        return kind == "mmCIF" and _several_cif_models(file)


def _several_cif_models(lines: Iterable[str]) -> bool:
    tags: list[str] = []
    models = set()
    for line in lines:
        words = line.split()
        if line.startswith("_atom_site."):
            tags.append(words[0].lower())
        elif tags and line.startswith(("_", "loop_")):
            break
        elif len(words) == len(tags) and "_atom_site.pdbx_pdb_model_num" in tags:
            models.add(words[tags.index("_atom_site.pdbx_pdb_model_num")])
            if len(models) > 1:
                return True
    return False
