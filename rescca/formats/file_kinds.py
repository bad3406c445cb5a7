"""Telling files apart by name, and opening them."""

import gzip
import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from rescca.support import LONGEST_LINE, InputError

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


class _Bounded(io.RawIOBase):
    """A binary file that refuses an endless line before it fills the memory."""

    def __init__(self, path: Path) -> None:
        self._file: Any = io.BytesIO()
        self._path, self._file, self._length, self._line = path, open_binary(path), 0, 1

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read1(len(buffer))
        end = max(data.rfind(b"\n"), data.rfind(b"\r"))
        self._length = len(data) + (self._length if end < 0 else -end - 1)
        if self._length > LONGEST_LINE:
            cause = f"line {self._line:,} is longer than the limit of {LONGEST_LINE:,} characters"
            raise InputError(
                self._path, cause, "Check that this is the right file, with its line ends."
            )
        buffer[: len(data)] = data
        self._line += data.count(b"\n")
        return len(data)

    def close(self) -> None:
        self._file.close()
        super().close()


def open_text(path: Path) -> IO[str]:
    """A text file, decompressed if need be. Bytes that are not UTF-8 only occur in remarks."""
    return io.TextIOWrapper(io.BufferedReader(_Bounded(path), 2**16), "utf-8-sig", "replace")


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
