"""Trajectories that MDTraj or MDAnalysis holds, with whatever labels those still know."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import accumulate, islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from rescca.formats.amber import read_prmtop
from rescca.formats.base import NANOMETRE, Atoms, Chunk, Reader
from rescca.formats.charmm import AKMA_PS
from rescca.formats.file_kinds import kind_of, reading
from rescca.support import Array, InputError, check_limit


class Loaded(Reader):
    """`total` frames, of which `read` gives a few. `path` only names them in messages."""

    def __init__(
        self, name: str, total: int, atoms: Atoms, read: Callable[[Atoms, range], Chunk]
    ) -> None:
        super().__init__(Path(name))
        self.total, self.n_atoms, self._atoms, self._read = total, len(atoms), atoms, read
        if not len(atoms):
            raise InputError(name, "there are no atoms", "Select the protein.")

    @property
    def rank(self) -> tuple[float, ...]:
        """A key to sort replicas by, in place of a file's name."""
        return self.total, float(np.abs(self._read(self._atoms, range(self.total)[-1:]).xyz).sum())

    def chunks(self, frames: range) -> Iterator[Chunk]:
        for start in range(0, len(frames), self.chunk_frames):
            yield self._read(self._atoms, frames[start : start + self.chunk_frames])


def from_mdtraj(trajectory: Any, name: str, renumbered: bool) -> list[Loaded]:
    """The reader of an ``mdtraj.Trajectory``, whose residues a reference may get `renumbered`."""
    if trajectory.topology is None:
        raise InputError(name, "the trajectory has no topology", "Load it with `top=`.")
    atoms = list(trajectory.topology.atoms)
    residues = [atom.residue for atom in atoms]
    shift = _missing_count(atoms[0], name, renumbered) if atoms else 0
    named = Atoms.of(
        name=[atom.name for atom in atoms],
        element=[atom.element.symbol if atom.element else "" for atom in atoms],
        residue=[r.name for r in residues],
        number=[str(r.resSeq + shift) for r in residues],
        segment=[r.segment_id or "" for r in residues],
        chain=[(r.chain.chain_id or "").strip() for r in residues],
        part=[r.chain.index for r in residues],
    )
    boxes = trajectory.unitcell_vectors
    # Where a file has no times, MDTraj numbers its frames with integers.
    times = (
        trajectory.time if trajectory.time.dtype.kind == "f" else np.full(len(trajectory), np.nan)
    )

    def read(atoms: Atoms, frames: range) -> Chunk:
        rows = slice(frames.start, frames.stop, frames.step)
        cells = None if boxes is None else boxes[rows] * NANOMETRE
        return Chunk(trajectory.xyz[rows], cells, times[rows], atoms, NANOMETRE)

    return [Loaded(name, len(trajectory), named, read)]


def _missing_count(first: Any, name: str, renumbered: bool) -> int:
    """1 where MDTraj counts residues from 0: in a prmtop, with no serials, chains or segments."""
    residue = first.residue
    if first.serial is not None or residue.chain.chain_id or residue.segment_id:
        return 0
    terminal = residue.name == "ACE" or any(atom.name == "H2" for atom in residue.atoms)
    if residue.resSeq > terminal and not renumbered and residue.chain.topology.n_chains == 1:
        raise InputError(
            name,
            f"it starts at {residue}, which is one too low if it was cut from a prmtop's atoms",
            "Give `reference`, or load all atoms and use `select`. If the numbers are right, name "
            'the chain: `trajectory.topology.chain(0).chain_id = "A"`.',
        )
    return int(residue.resSeq == 0)


def _group_atoms(group: Any, renumbered: bool = False) -> Atoms:
    fields = {"name": "names", "residue": "resnames", "number": "resids", "insertion": "icodes"}
    fields |= {"chain": "chainIDs", "segment": "segids", "altloc": "altLocs", "element": "elements"}
    known = {
        key: np.strings.strip(getattr(group, own).astype(str))
        for key, own in fields.items()
        if hasattr(group, own)
    }
    # Where the file has no chains or segments, MDAnalysis makes up long names for them.
    if (chain := known.get("chain")) is not None:
        chain[np.strings.str_len(chain) > 4] = ""
    if (segment := known.get("segment")) is not None:
        segment[(segment == "SYSTEM") | np.strings.startswith(segment, "seg_")] = ""
    if not {"name", "residue"} <= known.keys():
        raise InputError(
            None, "this Universe has no names for its atoms and residues", "Give it a topology."
        )
    hetero = getattr(group, "record_types", np.full(len(group), "")) == "HETATM"
    atoms = Atoms.of(**known, hetero=hetero, part=getattr(group, "molnums", group.segindices))
    return _with_authors_numbers(atoms, group, renumbered)


def _with_authors_numbers(atoms: Atoms, group: Any, renumbered: bool) -> Atoms:
    """MDAnalysis merely counts the residues of a prmtop or .tpr. Numbers that a user set stay."""
    path, amber = Path(str(group.universe.filename)), hasattr(group, "type_indices")
    if not group.universe.filename or not (amber or path.suffix.lower() == ".tpr"):
        return atoms
    counts = group.universe.residues.resids
    if counts[0] > 1 or (np.diff(counts) != 1).any() or (renumbered and not path.exists()):
        return atoms
    if not path.exists():
        cause = "MDAnalysis drops the residue numbers of this file, which is no longer there"
        raise InputError(path, cause, "Put it back, or give `reference`.")
    with reading(path, "a topology"):
        if not amber:
            number, insertion = (column[group.resindices] for column in _tpr_numbers(path))
            return replace(atoms, number=number, insertion=insertion)
        own = read_prmtop(path).take(group.ix)
    chain = np.where(atoms.chain == "", own.chain, atoms.chain)
    differs = bool((own.number != atoms.number).any())
    return replace(atoms, number=own.number, insertion=own.insertion, chain=chain, amber=differs)


def _tpr_numbers(path: Path) -> tuple[Array, Array]:
    """Each residue's number and insertion code, which MDAnalysis is made to read as its name."""
    from unittest.mock import patch

    from MDAnalysis.topology import TPRParser

    def places(data: Any, symbols: Any, version: int, count: int) -> list[bytes]:
        rows = [(data.unpack_int(), data.unpack_int(), data.unpack_uchar()) for _ in range(count)]
        return [b"%d %c" % (number, code or b" ") for _, number, code in rows]

    with patch.object(TPRParser.tpr_utils, "do_resinfo", places):
        parsed = TPRParser.TPRParser(str(path)).parse()
    number, _, insertion = np.strings.partition(parsed.resnames.values.astype(str), " ")
    number, molecule = number.astype(int), parsed.molnums.values
    # As GROMACS does, count the molecules of one residue on from the others' highest number.
    single = np.bincount(molecule)[molecule] == 1
    number[single] = number[~single].max(initial=0) + np.arange(single.sum()) + 1
    return number.astype(str), np.strings.strip(insertion)


def _time(step: Any) -> float:
    """NaN where the file has none, or is a DCD with the step of 1 that converters write."""
    real = "time" in step.data and abs(step.data.get("dt", 0) / AKMA_PS - 1) > 1e-5
    return step.time if real else np.nan


def _file_times(memory: Any) -> Array:
    """In memory, MDAnalysis's clock starts at 0. These are the times in the frames' file, or NaN.

    The frames may have been fitted since, so they are recognised by distances between atoms.
    """
    from MDAnalysis.coordinates.core import reader

    def alike(*frames: Array) -> bool:
        first, second = (np.linalg.norm(xyz[:30] - xyz[0], axis=1) for xyz in frames)
        return np.allclose(first, second, atol=1e-3)

    times, held = np.full(len(memory), np.nan), memory.timeseries(order="fac")
    with suppress(OSError, TypeError, ValueError), reader(memory.filename) as file:
        if np.isnan(_time(file.ts)) or alike(held[0], held[-1]):
            return times
        stride = round(memory.dt / (file.dt or np.inf))
        # Times of 0, 1, 2 ps may be a converter's, which a stride would hide.
        if stride == 1 or not np.allclose([file.time, file.dt], [0, 1]):
            for i, step in enumerate(islice(file[::stride], len(held))):
                if not alike(held[i], step.positions):
                    break
                times[i] = step.time
    return times


def _group_frames(
    group: Any, first: int, times: Array | None, atoms: Atoms, frames: range
) -> Chunk:
    """The current frame is read, and left, with any edits, which moving the reader would undo."""
    trajectory = group.universe.trajectory
    current, held = trajectory.frame, trajectory.ts.copy()
    try:
        rows = [
            (
                step.positions[group.ix],
                np.zeros((3, 3)) if step.dimensions is None else step.triclinic_dimensions,
                _time(step) if times is None else times[frame],
            )
            for frame in frames
            for step in [held if first + frame == current else trajectory[first + frame]]
        ]
    finally:
        step = trajectory[current]
        for field in ("positions", "dimensions", "velocities", "forces"):
            if not np.array_equal(getattr(step, field, 0), getattr(held, field, 0)):
                setattr(step, field, getattr(held, field))
    xyz, boxes, stamps = map(np.array, zip(*rows, strict=True))
    return Chunk(xyz, boxes if boxes.any() else None, stamps, atoms)


def from_mdanalysis(selection: Any, name: str, renumbered: bool) -> list[Loaded]:
    """The readers of a ``Universe`` or an ``AtomGroup``, which stays at its current frame.

    Each chained trajectory is a replica, as in a list of files. A single conformation goes with
    what follows it, and parts whose overlaps the chain has cut out stay one.
    """
    if not hasattr(selection, "atoms"):
        remedy = 'Give the Universe, and choose frames as in `frames={"start": 100, "stride": 10}`.'
        raise InputError(name, "this is no Universe or AtomGroup, and names no atoms", remedy)
    group = selection.universe.atoms[np.unique(selection.atoms.ix)]
    if not hasattr(group.universe, "trajectory"):
        raise InputError(name, "this Universe has no coordinates", "Give it a trajectory.")
    trajectory, atoms, times = group.universe.trajectory, _group_atoms(group, renumbered), None
    if trajectory.format == "MEMORY" and "time_offset" not in trajectory.ts.data:
        times = _file_times(trajectory)
    lengths = list(map(len, getattr(trajectory, "readers", ())))
    edges = list(accumulate(lengths, initial=0))
    firsts = [i for i in range(len(lengths)) if i == 0 or lengths[i - 1] > 1]
    if len(firsts) < 2 or edges[-1] != len(trajectory):
        # The kind of file says how far its clock can be trusted.
        if kind_of(path := Path(str(trajectory.filename))) in ("DCD", "XTC", "TRR", "NetCDF"):
            name += f" of {path.name}"
        return [Loaded(name, len(trajectory), atoms, partial(_group_frames, group, 0, times))]
    check_limit("replicas", len(firsts), name)
    return [
        Loaded(
            str(trajectory.filenames[stop - 1]),
            edges[stop] - edges[first],
            atoms,
            partial(_group_frames, group, edges[first], None),
        )
        for first, stop in pairwise([*firsts, len(lengths)])
    ]


def foreign_atoms(path: Path) -> Atoms:
    """The atoms of a topology that only MDAnalysis can read, such as a GROMACS run input."""
    try:
        import MDAnalysis
    except ImportError:
        remedy = "Run `pip install MDAnalysis`, or give a .pdb, .cif, .gro, .psf or .prmtop file."
        raise InputError(path, "this kind of topology needs MDAnalysis", remedy) from None
    with reading(path, "a topology"):
        path.stat()
        return _group_atoms(MDAnalysis.Universe(path, to_guess=()).atoms)
