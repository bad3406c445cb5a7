"""The replicas of a source, each to be streamed in parts. Reading at once does this too."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from rescca.extraction.parts import Place
from rescca.extraction.replica import Replica
from rescca.extraction.table_part import TablePart
from rescca.extraction.template import Template
from rescca.extraction.trajectory_part import TrajectoryPart
from rescca.formats import (
    TABLE,
    Atoms,
    Loaded,
    kind_of,
    open_reader,
    read_atoms,
    replica_files,
    stem,
)
from rescca.protein import Structure
from rescca.settings import Source
from rescca.support import Array, InputError, listing
from rescca.variables import Geometry, asks_geometry

CORE_REPLICAS = 5


class Extraction:
    """What all replicas of a source share. Any that are `loaded` stand in for its files."""

    def __init__(self, source: Source, loaded: Sequence[Loaded] = ()) -> None:
        self.source, self._loaded = source, loaded
        self.replicas = [(reader.path,) for reader in loaded] or replica_files(source.ensemble)
        self.name = listing([str(item) for item in source.ensemble], 3)
        self._opened: dict[int, Replica] = {}

    def part(self, replica: int, part: int = 0, parts: int = 1) -> TrajectoryPart | TablePart:
        """Part `part` of `parts` contiguous ranges of the kept frames of one replica."""
        if not (0 <= replica < len(self.replicas) and 0 <= part < parts):
            raise ValueError(f"there is no part {part} of {parts} of replica {replica}")
        source, files = self.source, self.replicas[replica]
        if asks_geometry(source) and any(self._is_table):
            raise InputError(
                self.replicas[self._is_table.index(True)][0],
                "an angle table has no coordinates for `positions`, `ligands` or a measured "
                "observable",
                "Give the trajectory as the ensemble, or remove those keys.",
            )
        place = Place(replica, len(self.replicas), part, parts, self._ranked.index(replica))
        warnings = _repeats(files, self.replicas[:replica])
        if not self._is_table[replica]:
            template, opened = self._template, self._open(replica)
            return TrajectoryPart(template, self._geometry, opened, self.name, place, warnings)
        only_tables = all(self._is_table)
        if source.topology and only_tables:
            warnings.append(f"{source.topology} is not used: an angle table needs none.")
        # Where no replica has coordinates, the first part takes those of the reference.
        borrows = only_tables and replica == part == 0
        return TablePart(source, files[0], self.name, place, warnings, borrows)

    def coordinates(self, structure: Structure, frames: Array) -> Iterator[Array]:
        """See `Reading`."""
        if any(self._is_table):
            path = self.replicas[self._is_table.index(True)][0]
            raise InputError(path, "an angle table has no coordinates", "Give only trajectories.")
        template, start = self._template, 0
        place = {label: i for i, label in enumerate(template.topology.labels)}
        partner = {i: place.get(label, -1) for i, label in enumerate(structure.labels)}
        atoms = structure.atoms_in(template.topology, partner)
        for replica in map(self._open, range(len(self.replicas))):
            kept = replica.kept
            if len(own := frames[(frames >= start) & (frames < start + len(kept))] - start):
                yield from template.coordinates(replica, kept.start + kept.step * own, atoms)
            start += len(kept)

    @cached_property
    def _is_table(self) -> list[bool]:
        return [kind_of(files[0]) == TABLE for files in self.replicas]

    @cached_property
    def _given(self) -> Atoms | None:
        """The atoms of the topology file."""
        if (path := self.source.topology) is None:
            return None
        return read_atoms(path)

    def _open(self, replica: int) -> Replica:
        if replica not in self._opened:
            files = self.replicas[replica]
            reader = self._loaded[replica] if self._loaded else open_reader(files, self._given)
            self._opened[replica] = Replica(files, reader, self.source.frames)
        return self._opened[replica]

    @cached_property
    def _template(self) -> Template:
        """Found from the first replica that has coordinates."""
        return Template(self.source, self._given, self._open(self._is_table.index(False)))

    @cached_property
    def _ranked(self) -> list[int]:
        """The replicas by their names or content, so that the order of a list changes nothing."""
        ranks: Sequence[Any] = [reader.rank for reader in self._loaded] or self.replicas
        return sorted(range(len(ranks)), key=ranks.__getitem__)

    @cached_property
    def _geometry(self) -> Geometry | None:
        """From frames of a few replicas."""
        if not asks_geometry(self.source):
            return None
        ranks = np.linspace(0, len(self._ranked) - 1, CORE_REPLICAS).round().astype(int)
        chosen = [self._open(self._ranked[i]) for i in np.unique(ranks)]
        return self._template.geometry(chosen)


@dataclass(frozen=True)
class Rereader:
    """The `Reading` of a source, which opens nothing until it is called."""

    source: Source
    loaded: Sequence[Loaded] = ()

    def __call__(self, structure: Structure, frames: Array) -> Iterator[Array]:
        return Extraction(self.source, self.loaded).coordinates(structure, frames)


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
