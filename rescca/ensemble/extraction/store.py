"""The stored ensemble, which the workflow extracts in parts and later stages read on demand.

A folder holds ``angles.npy`` (float32, column-major) and ``header.npz`` (all else). A part is one
``.npz`` with the same header and its angles in blocks of rows. Neither holds a pickle.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from rescca.archive import reading, writing
from rescca.config.settings import Source
from rescca.ensemble.dihedrals import Dihedrals, Origin, Unread
from rescca.ensemble.excerpts import column_order
from rescca.ensemble.extraction.parts import Part, join
from rescca.ensemble.limits import check_limit
from rescca.ensemble.protein.residue import Residue
from rescca.ensemble.protein.structure import Structure
from rescca.errors import InputError
from rescca.files import atomic
from rescca.progress import track

ANGLES, HEADER = "angles.npy", "header.npz"
_DTYPE = np.dtype("<f4")
_BLOCK_VALUES = 4_000_000
_TUPLES = ("columns", "replicas", "residues", "warnings")
_STRUCTURE_ARRAYS = ("atom_residue", "atom_names", "elements", "xyz")
_EXTRACT_AGAIN = "Delete it, and run again to extract the angles anew."


@dataclass(frozen=True)
class StoredAngles(Unread):
    """A column-major table on disk. Each read opens the file, so threads may share it."""

    path: Path
    shape: tuple[int, ...]
    offset: int

    def __getitem__(self, key: Any, /) -> NDArray[np.float32]:
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        frames, chosen = self.shape[0], np.arange(self.shape[1])[columns]
        span = range(frames)[rows] if isinstance(rows, slice) else None
        shape = np.shape(rows) if span is None else (len(span),)
        result = np.empty((chosen.size, int(np.prod(shape))), _DTYPE)
        with self.path.open("rb") as file:
            for target, column in zip(result, chosen.ravel().tolist(), strict=True):
                start = self.offset + column * frames * _DTYPE.itemsize
                if span is None or span.step != 1:
                    # One column at a time, since the pages of a map count as memory in use.
                    target[:] = np.memmap(file, _DTYPE, "r", start, frames)[rows].ravel()
                    continue
                file.seek(start + span.start * _DTYPE.itemsize)
                if file.readinto(target.data) != target.nbytes:
                    raise InputError(self.path, "the stored angles are cut short", _EXTRACT_AGAIN)
        return result.T.reshape(shape + chosen.shape)


def extract_part(source: Source, replica: int, part: int, parts: int, path: str | Path) -> None:
    """Write part `part` of `parts` contiguous frame ranges of one replica to a file."""
    from rescca.ensemble.extraction.streaming import Extraction

    stream = Extraction(source).part(replica, part, parts)
    check_limit("residues to analyse", len(stream.header.spans), stream.header.source)
    facts: dict[str, Any] = {}
    with writing(path, facts) as add:
        for number, block in enumerate(_regrouped(stream.blocks(), len(stream.header.columns))):
            add(f"block{number}", block)
        done = stream.finish()
        facts |= _add_header(add, done.header)
        facts |= {"place": done.place, "lacking": sorted(done.lacking)}


def merge_parts(paths_in_order: Sequence[str | Path], folder: str | Path) -> None:
    """Check that all parts of all replicas agree, and store them as one ensemble."""
    paths, parts = [Path(path) for path in paths_in_order], []
    for path in paths:
        header, extra = _read_header(path)
        parts.append(Part(header, tuple(extra["place"]), frozenset(extra["lacking"])))
    whole = join(parts)

    def blocks() -> Iterator[NDArray]:
        for path, part in track(zip(paths, parts, strict=True), "Storing angles", len(paths)):
            order = column_order(part.header, whole.columns)
            with reading(path) as (_, archive):
                for number in count():
                    if f"block{number}" not in archive:
                        break
                    yield archive[f"block{number}"][:, order]

    _write(whole, blocks(), Path(folder))


def save_stored(dihedrals: Dihedrals, folder: str | Path) -> None:
    """Store an ensemble that is already at hand."""
    step = max(1, _BLOCK_VALUES // len(dihedrals.columns))
    starts = range(0, dihedrals.n_frames, step)
    _write(
        dihedrals, (dihedrals.degrees[start : start + step, :] for start in starts), Path(folder)
    )


def open_stored(folder: str | Path) -> Dihedrals:
    """A stored ensemble, whose `degrees` reads from disk on demand."""
    header, _ = _read_header(Path(folder) / HEADER)
    path = (Path(folder) / ANGLES).absolute()
    try:
        mapped = npy.open_memmap(path, "r")
        if mapped.shape != header.degrees.shape:
            raise ValueError("its size is not that in the header")
    except (OSError, ValueError) as error:
        raise InputError(path, f"the angles cannot be read ({error})", _EXTRACT_AGAIN) from error
    return replace(header, degrees=StoredAngles(path, mapped.shape, mapped.offset))


def _regrouped(blocks: Iterable[NDArray], width: int) -> Iterator[NDArray]:
    """The same rows in column-major blocks that are long enough to write a column at a time."""
    buffer, filled = np.empty((max(1, _BLOCK_VALUES // width), width), _DTYPE, order="F"), 0
    for block in blocks:
        while len(block):
            rows = min(len(block), len(buffer) - filled)
            buffer[filled : filled + rows], block = block[:rows], block[rows:]
            filled += rows
            if filled == len(buffer):
                yield buffer
                filled = 0
    if filled:
        yield buffer[:filled]


def _write(header: Dihedrals, blocks: Iterable[NDArray], folder: Path) -> None:
    """The header comes last, so a folder that has one is complete."""
    shape = header.n_frames, len(header.columns)
    with atomic(folder / ANGLES) as draft, draft.open("wb") as file:
        npy.write_array_header_1_0(
            file, {"descr": _DTYPE.str, "fortran_order": True, "shape": shape}
        )
        offset, done = file.tell(), 0
        for block in blocks:
            for column, values in enumerate(np.ascontiguousarray(block.T, _DTYPE)):
                file.seek(offset + (column * shape[0] + done) * _DTYPE.itemsize)
                file.write(values.data)
            done += len(block)
        if done != shape[0]:
            raise ValueError(f"{done} frames were given, not {shape[0]}")
        (folder / HEADER).unlink(missing_ok=True)
    facts: dict[str, Any] = {}
    with writing(folder / HEADER, facts) as add:
        facts |= _add_header(add, header)


def _add_header(add: Callable[[str, Any], None], header: Dihedrals) -> dict[str, Any]:
    """Add the arrays of all but the angles to an archive, and return the rest as facts."""
    facts = {key: getattr(header, key) for key in (*_TUPLES, "notes", "source")} | {
        "frames": header.n_frames,
        "observables": list(header.observables),
        "protonated": sorted(header.protonated),
        "origins": [
            [list(map(str, o.files)), o.total, [o.kept.start, o.kept.stop, o.kept.step]]
            for o in header.origins
        ],
    }
    for number, origin in enumerate(header.origins):
        if origin.times is not None:
            add(f"times{number}", origin.times)
    if header.times is not None:
        add("times", header.times)
    for number, values in enumerate(header.observables.values()):
        add(f"observable{number}", values)
    if structure := header.structure:
        facts["structure"] = [[r.label for r in structure.residues], structure.parents]
        for name in _STRUCTURE_ARRAYS:
            add(name, getattr(structure, name))
    return facts


def _read_header(path: Path) -> tuple[Dihedrals, dict[str, Any]]:
    with reading(path) as (facts, archive):
        structure = None
        if "structure" in facts:
            labels, parents = facts["structure"]
            arrays = (archive[name] for name in _STRUCTURE_ARRAYS)
            structure = Structure(tuple(map(Residue.parse, labels)), tuple(parents), *arrays)
        origins = tuple(
            Origin(tuple(map(Path, files)), total, range(*kept), archive.get(f"times{number}"))
            for number, (files, total, kept) in enumerate(facts["origins"])
        )
        header = Dihedrals(
            Unread((facts["frames"], len(facts["columns"]))),
            **{key: tuple(facts[key]) for key in _TUPLES},
            notes=facts["notes"],
            protonated=frozenset(facts["protonated"]),
            structure=structure,
            source=facts["source"],
            origins=origins,
            times=archive.get("times"),
            observables={
                key: archive[f"observable{i}"] for i, key in enumerate(facts.get("observables", ()))
            },
        )
    return header, facts
