"""The protein as the first kept conformation shows it, which all others must match."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rescca.extraction.choices import WANTED, check_amber_numbers, selected
from rescca.extraction.gauge import Gauge
from rescca.extraction.replica import Replica
from rescca.formats import Atoms, Chunk, make_whole
from rescca.protein import Topology, atoms_of, find_topology, match_atoms, renumber, substitutions
from rescca.settings import Source
from rescca.support import Array, InputError, check_limit, listing
from rescca.variables import (
    SURVEY_FRAMES,
    Geometry,
    Imaging,
    alpha_carbons,
    find_torsions,
    names_asked,
)

# Any sample of frames gives a sound rigid core.
CORE_FRAMES = 60


class Template:
    """From the first kept frame of a replica, and the atoms `given` by any topology file.

    Attributes
    ----------
    as_written, topology
        With the file's labels, and with those of the reference if there is one.
    selected, substituted
        Labels of the residues that are selected, and that other models have others in place of.
    """

    def __init__(self, source: Source, given: Atoms | None, replica: Replica) -> None:
        self.source, self._given, self._keep = source, given, names_asked(source)
        self._indices: dict[bytes, Array] = {}
        self._replica, self._imagings = replica, dict[Replica, Imaging]()
        self.substituted = set[str]()
        frames = replica.kept[:1]
        path, chunk = replica.reader.locate(frames[0])[0], next(replica.reader.chunks(frames))
        self.path, self._atoms = path, atoms_of(chunk, path, given, source.topology)
        xyz, box = chunk.frame(0)
        replica.check_coordinates(xyz, frames[0])

        named_in = source.topology if source.topology and chunk.atoms is None else path
        written = self.as_written = find_topology(self._atoms, xyz, box, named_in, keep=self._keep)
        if self._atoms.amber and source.reference is None:
            serial = find_topology(self._atoms.numbered(), xyz, box, named_in, keep=self._keep)
            check_amber_numbers(source, written, serial)
        residues, self.warnings = renumber(written.residues, written.parents, source.reference)
        topology = self.topology = replace(written, residues=tuple(residues))
        self._xyz, self._box = xyz[topology.index], box
        if source.reference is None:
            self.warnings += written.warnings
        if given is not None and chunk.atoms is self._atoms:
            self.warnings.append(
                f"{source.topology} is not used: it lists other atoms than {path.name}, which "
                "names its own."
            )

        self.selected = selected([topology.labels[i] for i in topology.protein], source, named_in)
        self.torsions = find_torsions(topology, WANTED.get(source.angles, ()), self.selected)
        if columns := self.torsions.columns:
            check_limit("residues with angles", len({c.rpartition(":")[0] for c in columns}), path)
            gauge = Gauge(topology, self.torsions, replica)
            gauge.measure(chunk, topology.index, frames)
            self.warnings += gauge.unusual_bonds(chunk, topology.index)
        elif source.positions == "none":
            notes = self.torsions.notes
            reasons = [f"{label}: {why}" for label, why in notes.items() if label in self.selected]
            raise InputError(
                named_in,
                f"no selected residue has an angle under `angles: {source.angles}` "
                f"({listing(reasons, 2)})",
                "Select other residues or angles, give a model with all heavy atoms, or use "
                "`positions: ca`.",
            )

    def imaging(self, replica: Replica) -> Imaging:
        """What makes the frames of one replica whole, and brings their molecules together."""
        if replica not in self._imagings:
            first = make_whole(self._xyz, self._box, self.topology.molecule)
            self._imagings[replica] = Imaging(self.topology, first, partial(self._sample, replica))
        return self._imagings[replica]

    def geometry(self, replicas: Sequence[Replica]) -> Geometry:
        """What else there is to measure, from frames of the `replicas`."""

        def imaged(replicas: Sequence[Replica], count: float) -> Array:
            atoms, each = np.arange(len(self._xyz)), count / len(replicas)
            found = (self.imaging(own)(*self._sample(own, each), atoms) for own in replicas)
            xyz, lost = map(np.concatenate, zip(*found, strict=True))
            return xyz[~lost[:, alpha_carbons(self.topology)].any(axis=1)]

        samples = imaged(replicas, CORE_FRAMES), imaged(replicas, SURVEY_FRAMES)
        first = self.imaging(self._replica)(
            *self._sample(self._replica, 1), np.arange(len(self._xyz))
        )
        return Geometry(self.source, self.topology, self.selected, first[0][0], samples, self.path)

    def _sample(self, replica: Replica, most: float) -> tuple[Array, Array]:
        """The coordinates and boxes of some frames, from the first on. No box is one of zeros."""
        frames = replica.kept[:: math.ceil(len(replica.kept) / most)]
        xyz, boxes = list[Array](), list[Array]()
        for chunk in replica.chunks(frames):
            xyz.append(chunk.picked(self.index(replica, chunk, frames[sum(map(len, xyz))])))
            size = len(chunk.xyz)
            boxes.append(np.zeros((size, 3, 3)) if chunk.boxes is None else chunk.boxes[:size])
        return np.concatenate(xyz), np.concatenate(boxes)

    def coordinates(self, replica: Replica, frames: Array, atoms: Array) -> Iterator[Array]:
        """Some `atoms` in rising `frames` of the replica's files, imaged, a few at a time."""
        left = range(frames[0], frames[-1] + 1, np.gcd.reduce(np.diff(frames)) or 1)
        for chunk in replica.chunks(left):
            own, left = left[: len(chunk.xyz)], left[len(chunk.xyz) :]
            if len(rows := np.flatnonzero(np.isin(own, frames))):
                some, locate = chunk.some(rows), partial(replica.locate, np.array(own)[rows])
                xyz = some.picked(self.index(replica, chunk, own[0]))
                yield self.imaging(replica).checked(xyz, some.boxes, atoms, locate)[:, atoms]

    def index(self, replica: Replica, chunk: Chunk, frame: int) -> Array:
        """Where the template's atoms lie in the chunk that starts at `frame`; -1 if nowhere."""
        path = replica.reader.locate(frame)[0]
        atoms = atoms_of(chunk, path, self._given, self.source.topology)
        if atoms.digest == self._atoms.digest:
            return self.topology.index
        if atoms.digest not in self._indices:
            xyz, box = chunk.frame(0)
            replica.check_coordinates(xyz, frame)
            other = find_topology(atoms, xyz, box, path, keep=self._keep)
            self._check_sequence(other, replica, frame)
            if len(self._indices) > 64:
                self._indices.popitem()
            self._indices[atoms.digest] = match_atoms(self.as_written, other)
        return self._indices[atoms.digest]

    def _check_sequence(self, other: Topology, replica: Replica, frame: int) -> None:
        """Refuse another sequence, unless each other amino acid's side chain goes unmeasured."""
        labels, changed = self.topology.labels, substitutions(self.as_written, other)
        ours, theirs = len(self.topology.protein), len(other.protein)
        source = self.source
        side_chains = source.angles in ("sidechain", "all") or source.positions == "sidechain"
        measured = [i for i in changed if side_chains and labels[i] in self.selected]
        remedy = (
            f"Analyse the models with the sequence of the first, in {self.path.name}, by "
            "themselves."
        )
        if ours != theirs:
            fault = f"{theirs:,} amino acids where the first has {ours:,}"
        elif measured:
            i = measured[0]
            fault = f"{other.labels[changed[i]]} where the first has {labels[i]}"
            remedy += " Or `select` only the residues that all share, or set `angles: backbone`."
        else:
            self.substituted |= {labels[i] for i in changed}
            return
        path, name = replica.reader.locate(frame)
        cause = f"the sequences differ: {name} has {fault}"
        if path == replica.reader.path:
            raise replica.error(frame, cause, remedy)
        raise InputError(path, cause, remedy)
