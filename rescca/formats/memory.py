"""Trajectories that MDTraj or MDAnalysis holds, with whatever labels those still know."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from rescca.formats.base import NANOMETRE, Atoms, Chunk, Reader
from rescca.formats.file_kinds import reading
from rescca.support import InputError, check_limit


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


def from_mdtraj(trajectory: Any, name: str) -> list[Loaded]:
    """The reader of an ``mdtraj.Trajectory``."""
    if trajectory.topology is None:
        raise InputError(name, "the trajectory has no topology", "Load it with `top=`.")
    atoms = list(trajectory.topology.atoms)
    residues = [atom.residue for atom in atoms]
    named = Atoms.of(
        name=[atom.name for atom in atoms],
        element=[atom.element.symbol if atom.element else "" for atom in atoms],
        residue=[r.name for r in residues],
        number=[str(r.resSeq) for r in residues],
        segment=[r.segment_id or "" for r in residues],
        chain=[(r.chain.chain_id or "").strip() for r in residues],
        part=[r.chain.index for r in residues],
    )
    boxes = trajectory.unitcell_vectors

    def read(atoms: Atoms, frames: range) -> Chunk:
        rows = slice(frames.start, frames.stop, frames.step)
        cells = None if boxes is None else boxes[rows] * NANOMETRE
        return Chunk(trajectory.xyz[rows], cells, trajectory.time[rows], atoms, NANOMETRE)

    return [Loaded(name, len(trajectory), named, read)]


def _group_atoms(group: Any) -> Atoms:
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
    return Atoms.of(**known, hetero=hetero, part=getattr(group, "molnums", group.segindices))


def _group_frames(group: Any, first: int, atoms: Atoms, frames: range) -> Chunk:
    trajectory = group.universe.trajectory
    current = trajectory.frame
    try:
        rows = [
            (
                group.positions,
                np.zeros((3, 3)) if step.dimensions is None else step.triclinic_dimensions,
                step.data.get("time", np.nan),
            )
            for step in trajectory[first + frames[0] : first + frames[-1] + 1 : frames.step]
        ]
    finally:
        trajectory[current]
    xyz, boxes, times = map(np.array, zip(*rows, strict=True))
    return Chunk(xyz, boxes if boxes.any() else None, times, atoms)


def from_mdanalysis(selection: Any, name: str) -> list[Loaded]:
    """The readers of a ``Universe`` or an ``AtomGroup``, which stays at its current frame.

    Each chained trajectory is a replica, as in a list of files. A single conformation goes with
    what follows it, and parts whose overlaps the chain has cut out stay one.
    """
    group = selection.universe.atoms[np.unique(selection.atoms.ix)]
    if not hasattr(group.universe, "trajectory"):
        raise InputError(name, "this Universe has no coordinates", "Give it a trajectory.")
    trajectory, atoms = group.universe.trajectory, _group_atoms(group)
    lengths = list(map(len, getattr(trajectory, "readers", ())))
    edges = list(accumulate(lengths, initial=0))
    firsts = [i for i in range(len(lengths)) if i == 0 or lengths[i - 1] > 1]
    if len(firsts) < 2 or edges[-1] != len(trajectory):
        return [Loaded(name, len(trajectory), atoms, partial(_group_frames, group, 0))]
    check_limit("replicas", len(firsts), name)
    return [
        Loaded(
            Path(trajectory.filenames[stop - 1]).name,
            edges[stop] - edges[first],
            atoms,
            partial(_group_frames, group, edges[first]),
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
