"""Streaming the angles of one part of one replica. Reading at once and in parts both do this."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rescca.ensemble import Dihedrals, Origin, Unread
from rescca.extraction.choices import (
    WANTED,
    check_amber_numbers,
    kept_frames,
    selected,
    with_reference,
)
from rescca.extraction.gauge import Gauge, check_coordinates, stop_remedy
from rescca.extraction.parts import SNAPSHOTS, Part, evenly_spaced, share
from rescca.extraction.table_part import TablePart
from rescca.formats import (
    TABLE,
    Atoms,
    Chunk,
    Loaded,
    Reader,
    foreign_atoms,
    kind_of,
    make_whole,
    open_reader,
    read_atoms,
    replica_files,
    stem,
)
from rescca.protein import Topology, atoms_of, find_topology, match_atoms, substitutions
from rescca.settings import Source
from rescca.support import InputError, check_limit, listing, track
from rescca.variables import (
    CORE_FRAMES,
    Geometry,
    TorsionAtoms,
    asks_geometry,
    find_torsions,
    names_asked,
)

CORE_REPLICAS = 5


@dataclass(frozen=True, eq=False)
class Template:
    """The protein as the first kept conformation shows it, which all others must match.

    `as_written` has the file's labels, and `labelled` those of the reference, if there is one.
    `first` is that conformation made whole, where more than its angles is wanted.
    """

    path: Path
    atoms: Atoms
    as_written: Topology
    labelled: Topology
    torsions: TorsionAtoms
    warnings: tuple[str, ...]
    selected: set[str]
    first: NDArray | None


class Extraction:
    """What all replicas of a source share. Any that are `loaded` stand in for its files."""

    def __init__(self, source: Source, loaded: Sequence[Loaded] = ()) -> None:
        self.source, self._loaded = source, loaded
        self.replicas = [(reader.path,) for reader in loaded] or replica_files(source.ensemble)
        self.name = listing([str(item) for item in source.ensemble], 3)
        self._readers: dict[int, tuple[Reader, range]] = {}
        self._indices: dict[bytes, NDArray[np.intp]] = {}
        self.substituted = set[str]()

    def part(self, replica: int, part: int = 0, parts: int = 1) -> "CoordinatePart | TablePart":
        """Part `part` of `parts` contiguous ranges of the kept frames of one replica."""
        if not (0 <= replica < len(self.replicas) and 0 <= part < parts):
            raise ValueError(f"there is no part {part} of {parts} of replica {replica}")
        place, path = (replica, len(self.replicas), part, parts), self.replicas[replica][0]
        if kind_of(path) == TABLE:
            if asks_geometry(self.source):
                raise InputError(
                    path,
                    "an angle table has no coordinates for `positions`, `ligands` or a measured "
                    "observable",
                    "Give the trajectory as the ensemble, or remove those keys.",
                )
            warnings = _repeats((path,), self.replicas[:replica])
            if self.source.topology and all(kind_of(f[0]) == TABLE for f in self.replicas):
                warnings.append(f"{self.source.topology} is not used: an angle table needs none.")
            return TablePart(self.source, path, self.name, place, warnings)
        return CoordinatePart(self, place)

    @cached_property
    def given(self) -> Atoms | None:
        """The atoms of the topology file."""
        if (path := self.source.topology) is None:
            return None
        return read_atoms(path) if kind_of(path) else foreign_atoms(path)

    def open(self, replica: int) -> tuple[Reader, range]:
        """The reader of a replica, and its kept frames."""
        if replica not in self._readers:
            files, frames = self.replicas[replica], self.source.frames
            reader = self._loaded[replica] if self._loaded else open_reader(files, self.given)
            if reader.damage and (frames.stop is None or frames.stop > reader.total):
                sound = range(reader.total)[frames.start :]
                raise InputError(
                    reader.path,
                    f"{reader.damage}; complete frames before that: {reader.total:,}",
                    stop_remedy(reader.total, sound, "A complete copy of the file would also do."),
                )
            self._readers[replica] = reader, kept_frames(reader.total, frames, reader.path)
        return self._readers[replica]

    @cached_property
    def template(self) -> Template:
        """Found from the first kept frame of the first replica that has coordinates."""
        source = self.source
        reader, kept = self.open([kind_of(f[0]) == TABLE for f in self.replicas].index(False))
        path, chunk = reader.locate(kept[0])[0], next(reader.chunks(kept[:1]))
        atoms = atoms_of(chunk, path, self.given, source.topology)
        xyz, box = chunk.frame(0)
        check_coordinates(xyz, reader, kept[0], kept)
        named_in = source.topology if source.topology and chunk.atoms is None else path
        as_written = find_topology(atoms, xyz, box, named_in, keep=names_asked(source))
        amber = source.topology and atoms is self.given and kind_of(source.topology) == "prmtop"
        if amber and source.reference is None:
            serial = find_topology(atoms.numbered(), xyz, box, named_in, keep=names_asked(source))
            check_amber_numbers(source, as_written, serial)
        residues, warnings = with_reference(as_written.residues, as_written.parents, source)
        topology = replace(as_written, residues=tuple(residues))
        labels = selected([residues[i].label for i in topology.protein], source, named_in)
        torsions = find_torsions(topology, WANTED.get(source.angles, ()), labels)
        if not torsions.columns and source.positions == "none":
            reasons = [
                f"{label}: {why}" for label, why in torsions.notes.items() if label in labels
            ]
            raise InputError(
                named_in,
                f"no selected residue has an angle under `angles: {source.angles}` "
                f"({listing(reasons, 2)})",
                "Select other residues or angles, give a model with all heavy atoms, or use "
                "`positions: ca`.",
            )
        check_limit(
            "residues with angles", len({c.rpartition(":")[0] for c in torsions.columns}), path
        )
        if source.reference is None:
            warnings += as_written.warnings
        if self.given is not None and chunk.atoms is atoms:
            warnings.append(
                f"{source.topology} is not used: it lists other atoms than {path.name}, which "
                "names its own."
            )
        if torsions.columns:
            gauge = Gauge(topology, torsions, reader, kept)
            gauge.measure(chunk, topology.index, kept[:1])
            warnings += gauge.unusual_bonds(chunk, topology.index)
        first = (
            make_whole(xyz[topology.index], box, topology.molecule)
            if asks_geometry(source)
            else None
        )
        return Template(path, atoms, as_written, topology, torsions, tuple(warnings), labels, first)

    @cached_property
    def geometry(self) -> Geometry | None:
        """From frames of a few replicas, which are chosen by name and not by their order."""
        template, topology = self.template, self.template.labelled
        if template.first is None:
            return None
        ranked = sorted(
            range(len(self.replicas)),
            key=lambda i: self._loaded[i].rank if self._loaded else self.replicas[i],
        )
        chosen = [ranked[i] for i in evenly_spaced(len(ranked), CORE_REPLICAS)]
        sample = []
        boxes = []
        for replica in chosen:
            reader, kept = self.open(replica)
            frames = kept[:: -(-len(kept) * len(chosen) // CORE_FRAMES)]
            for chunk in reader.chunks(frames):
                sample.append(_picked(chunk, self.index(reader, kept, chunk, frames[0])))
                boxes.append(
                    np.zeros((len(chunk.xyz), 3, 3))
                    if chunk.boxes is None
                    else chunk.boxes[: len(chunk.xyz)]
                )
        xyz, cells = np.concatenate(sample), np.concatenate(boxes)
        xyz[0] = np.where(
            np.isfinite(xyz[0]).all(),
            make_whole(xyz[0], cells[0], topology.molecule),
            template.first,
        )
        structure = topology.structure(xyz)
        return Geometry(
            self.source,
            structure,
            cells,
            topology.molecule,
            template.first,
            template.selected,
            template.path,
        )

    def index(self, reader: Reader, kept: range, chunk: Chunk, frame: int) -> NDArray[np.intp]:
        """Where the template's atoms lie in this chunk."""
        path, name = reader.locate(frame)
        first, atoms = self.template.atoms, atoms_of(chunk, path, self.given, self.source.topology)
        if atoms.digest == first.digest:
            return self.template.labelled.index
        if atoms.digest not in self._indices:
            xyz, box = chunk.frame(0)
            check_coordinates(xyz, reader, frame, kept)
            other = find_topology(atoms, xyz, box, path, keep=names_asked(self.source))
            if fault := self._other_sequence(other):
                cause, remedy = f"the sequences differ: {name} {fault[0]}", fault[1]
                raise InputError(
                    path, cause, stop_remedy(frame, kept, remedy) if path == reader.path else remedy
                )
            if len(self._indices) > 64:
                self._indices.popitem()
            self._indices[atoms.digest] = match_atoms(self.template.as_written, other)
        return self._indices[atoms.digest]

    def _other_sequence(self, other: Topology) -> tuple[str, str] | None:
        """A cause and a remedy, unless each other amino acid's side chain goes unmeasured."""
        template, source = self.template, self.source
        first, changed = template.labelled, substitutions(template.as_written, other)
        counts = [len(topology.protein) for topology in (other, first)]
        side_chains = source.angles in ("sidechain", "all") or source.positions == "sidechain"
        measured = [
            i for i in changed if side_chains and first.residues[i].label in template.selected
        ]
        remedy = (
            f"Analyse the models with the sequence of the first, in {template.path.name}, by "
            "themselves."
        )
        if counts[0] != counts[1]:
            cause = f"has {counts[0]:,} amino acids where the first has {counts[1]:,}"
        elif measured:
            ours, theirs = first.residues[measured[0]], other.residues[changed[measured[0]]]
            cause = f"has {theirs.label} where the first has {ours.label}"
            remedy += " Or `select` only the residues that all share, or set `angles: backbone`."
        else:
            self.substituted |= {first.residues[i].label for i in changed}
            return None
        return cause, remedy


class CoordinatePart:
    """`header` describes the part; `finish` adds what was learnt while `blocks` ran."""

    def __init__(self, extraction: Extraction, place: tuple[int, int, int, int]) -> None:
        replica, replicas, part, parts = self.place = place
        self.extraction, self.template = extraction, extraction.template
        self.reader, self.kept = extraction.open(replica)
        self.frames = self.kept[share(len(self.kept), part, parts)]
        topology, torsions = self.template.labelled, self.template.torsions
        self.gauge = Gauge(topology, torsions, self.reader, self.kept)
        self.wanted = [
            self.kept[i] for i in evenly_spaced(len(self.kept), -(-SNAPSHOTS // replicas))
        ]
        self.snapshots: list[NDArray[np.float32]] = []
        self.times = np.full(len(self.frames), np.nan)
        self.geometry, columns = extraction.geometry, torsions.columns
        residues = [topology.residues[i].label for i in topology.protein]
        warnings = list(self.template.warnings)
        if self.geometry:
            columns, self._order = self.geometry.merged(columns, residues)
            residues += self.geometry.ligands
            warnings += self.geometry.warnings
        files, measures = extraction.replicas[replica], extraction.source.measures
        self.header = Dihedrals(
            Unread((len(self.frames), len(columns))),
            columns,
            residues=tuple(residues),
            notes=torsions.notes,
            protonated=frozenset(topology.residues[i].label for i in topology.protonated),
            warnings=(
                *warnings,
                *self.reader.warnings,
                *_repeats(files, extraction.replicas[:replica]),
            ),
            source=extraction.name,
            origins=(Origin(files, self.reader.total, self.kept, self.times),),
            observables={key: np.empty(len(self.frames), np.float32) for key, _ in measures},
            periods={key: 360.0 for key, own in measures if own.kind == "dihedral"},
        )

    def blocks(self) -> Iterator[NDArray[np.float32]]:
        """The angles in degrees, a few (frames, angles) at a time."""
        done, molecule = 0, self.template.labelled.molecule
        total = -(-len(self.frames) // self.reader.chunk_frames)
        for chunk in track(self._chunks(), f"Reading {self.reader.path.name}", total):
            rows = slice(done, done + len(chunk.xyz))
            frames, done = self.frames[rows], rows.stop
            index = self.extraction.index(self.reader, self.kept, chunk, frames[0])
            degrees = np.empty((len(frames), 0), np.float32)
            if self.template.torsions.columns:
                degrees = self.gauge.measure(chunk, index, frames)
            if self.geometry:
                degrees = self._with_geometry(self.geometry, degrees, chunk, index, rows)
            if chunk.times is not None:
                self.times[rows] = chunk.times
            for frame in filter(frames.__contains__, self.wanted):
                xyz, box = chunk.frame(frames.index(frame))
                xyz = np.where(index[:, None] < 0, np.nan, xyz[index])
                self.snapshots.append(make_whole(xyz, box, molecule))
            yield degrees
        if done != len(self.frames):
            cause = f"only {done:,} of {len(self.frames):,} frames could be read"
            raise InputError(
                self.reader.path, cause, "Check that nothing else is writing the file."
            )

    def finish(self) -> Part:
        """The part, with its snapshots and the columns that it lacks."""
        topology = self.template.labelled
        xyz = np.array(self.snapshots, np.float32).reshape(-1, len(topology.index), 3)
        lacking = frozenset(
            self.template.torsions.columns[i] for i in np.flatnonzero(self.gauge.lacking)
        )
        warnings = [*self.header.warnings, *self.gauge.doubts()]
        if others := sorted(self.extraction.substituted & self.template.selected):
            warnings.append(f"Some models have other amino acids in place of {listing(others)}.")
        found = replace(self.header, structure=topology.structure(xyz), warnings=tuple(warnings))
        return Part(found, self.place, lacking)

    def _with_geometry(
        self, geometry: Geometry, degrees: NDArray, chunk: Chunk, index: NDArray, rows: slice
    ) -> NDArray:
        """All columns of a chunk. Its observables go into the header."""
        xyz = _picked(chunk, index[geometry.atoms])
        values, observables = geometry.measure(
            xyz, chunk.boxes, lambda row: self.reader.locate(self.frames[rows][row])
        )
        for key, own in observables.items():
            self.header.observables[key][rows] = own
        return np.hstack([degrees, values])[:, self._order]

    def _chunks(self) -> Iterator[Chunk]:
        """The part's chunks. A frame that cannot be read gets the remedy of stopping before it."""
        done = 0
        try:
            for chunk in self.reader.chunks(self.frames):
                yield chunk
                done += len(chunk.xyz)
        except InputError as error:
            frame = self.frames[min(done, len(self.frames) - 1)]
            cause = f"{error.cause}, at {self.reader.locate(frame)[1]}"
            cause = cause if error.source == self.reader.path else error.cause
            raise InputError(
                error.source, cause, stop_remedy(frame, self.kept, error.remedy)
            ) from error


def _picked(chunk: Chunk, index: NDArray[np.intp]) -> NDArray[np.float32]:
    """Shape (frames, atoms, 3), in Å; NaN for an atom that the chunk lacks (−1)."""
    xyz = chunk.xyz[:, index].astype(np.float32) * np.float32(chunk.scale)
    xyz[:, index < 0] = np.nan
    return xyz


def _repeats(files: tuple[Path, ...], earlier: Sequence[tuple[Path, ...]]) -> list[str]:
    if files in earlier or len(set(files)) < len(files):
        return [
            "The ensemble names a file more than once, so its conformations count more than once."
        ]
    forms = Counter((file.parent, stem(file)) for file in files)
    if twice := [name for (_, name), count in forms.items() if count > 1]:
        return [
            f"Models that were saved in two formats count twice: {listing(twice, 3)}. "
            f"A pattern such as *{files[0].suffix} takes one."
        ]
    return []
