"""Streaming the variables of one part of a replica that has coordinates."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from rescca.ensemble import Dihedrals, Origin, Unread
from rescca.extraction.gauge import Gauge
from rescca.extraction.parts import Part, Place
from rescca.extraction.replica import Replica
from rescca.extraction.template import Template
from rescca.formats import Chunk
from rescca.support import Array, InputError, listing, track
from rescca.variables import Geometry, alpha_carbons, standard_order


class TrajectoryPart:
    """`header` describes the part; `finish` adds what was learnt while `blocks` ran."""

    def __init__(
        self,
        template: Template,
        geometry: Geometry | None,
        replica: Replica,
        name: str,
        place: Place,
        source_warnings: Sequence[str],
    ) -> None:
        self.template, self.geometry, self.replica, self.place = template, geometry, replica, place
        topology, torsions, kept = template.topology, template.torsions, replica.kept
        self.frames = kept[place.share(len(kept))]
        self.gauge = Gauge(topology, torsions, replica)
        self.wanted = kept.start + kept.step * place.snapshots(len(kept))
        self.imaging = template.imaging(replica)
        self.snapshots: dict[int, Array] = {}
        self.times = np.full(len(self.frames), np.nan)
        residues = [topology.labels[i] for i in topology.protein]
        columns, warnings = torsions.columns, list(template.warnings)
        if geometry:
            residues += geometry.ligands
            warnings += geometry.warnings
            measured = [*columns, *geometry.columns]
            self._order = standard_order(measured, name, residues)
            columns = tuple(measured[i] for i in self._order)
        measures = template.source.measures
        self.header = Dihedrals(
            Unread((len(self.frames), len(columns))),
            columns,
            residues=tuple(residues),
            notes=torsions.notes,
            protonated=frozenset(topology.labels[i] for i in topology.protonated),
            warnings=(*warnings, *replica.reader.warnings, *source_warnings),
            source=name,
            origins=(Origin(replica.files, replica.reader.total, kept, self.times),),
            observables={key: np.empty(len(self.frames), np.float32) for key, _ in measures},
            settings=template.source,
            pockets=geometry.pockets if geometry else {},
        )

    def blocks(self) -> Iterator[Array]:
        """The values of the header's columns, a few (frames, columns) at a time."""
        done, reader = 0, self.replica.reader
        total = -(-len(self.frames) // reader.chunk_frames)
        for chunk in track(self.replica.chunks(self.frames), f"Reading {reader.path.name}", total):
            rows = slice(done, done + len(chunk.xyz))
            frames, done = self.frames[rows], rows.stop
            index = self.template.index(self.replica, chunk, frames[0])
            values = self._measure(chunk, index, rows)
            if chunk.times is not None:
                self.times[rows] = chunk.times
            if len(wanted := np.flatnonzero(np.isin(frames, self.wanted))):
                self._keep(chunk.some(wanted), index, np.array(frames)[wanted])
            yield values
        if done != len(self.frames):
            cause = f"only {done:,} of {len(self.frames):,} frames could be read"
            raise InputError(reader.path, cause, "Check that nothing else is writing the file.")

    def finish(self) -> Part:
        """The part, with its snapshots and the columns that it lacks."""
        template, topology = self.template, self.template.topology
        xyz = np.array([*self.snapshots.values()], np.float32).reshape(-1, len(topology.index), 3)
        lacking = frozenset(compress(template.torsions.columns, self.gauge.lacking))
        warnings = list(self.header.warnings)
        if others := sorted(template.substituted & template.selected):
            warnings.append(f"Some models have other amino acids in place of {listing(others)}.")
        found = replace(self.header, structure=topology.at(xyz), warnings=tuple(warnings))
        return Part(found, self.place, lacking, tuple(map(self.replica.kept.index, self.snapshots)))

    def _keep(self, chunk: Chunk, index: Array, frames: Array) -> None:
        """Keep snapshots unless a chain is astray, fitted as the places of any ligands are."""
        xyz, lost = self.imaging(chunk.picked(index), chunk.boxes, np.arange(len(index)))
        sound = ~lost[:, alpha_carbons(self.template.topology)].any(axis=1)
        fitted = self.geometry.fit(xyz)(xyz) if self.geometry and self.geometry.ligands else xyz
        self.snapshots.update(zip(frames[sound].tolist(), fitted[sound], strict=True))

    def _measure(self, chunk: Chunk, index: Array, rows: slice) -> Array:
        """All columns of a chunk. Its observables go into the header."""
        frames, geometry = self.frames[rows], self.geometry
        degrees = np.empty((len(frames), 0), np.float32)
        if self.template.torsions.columns:
            degrees = self.gauge.measure(chunk, index, frames)
        if geometry is None:
            return degrees

        locate = partial(self.replica.locate, frames)
        xyz = self.imaging.checked(chunk.picked(index), chunk.boxes, geometry.atoms, locate)
        values, observables = geometry.measure(xyz, locate)
        for key, own in observables.items():
            self.header.observables[key][rows] = own
        return np.hstack([degrees, values])[:, self._order]
