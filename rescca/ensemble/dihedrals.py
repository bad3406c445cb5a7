"""The dihedral angles of an ensemble, with what is known of its residues and frames."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from rescca.ensemble.protein.chemistry import parent_name
from rescca.ensemble.protein.structure import Structure


class Angles(Protocol):
    """A (frames, angles) table in degrees: a NumPy array, or a file that is read on demand.

    ``table[rows, columns]`` takes a slice or a sorted index array for the rows and a slice for
    the columns, and returns an array. Reading is safe from several threads.
    """

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, key: Any, /) -> Any: ...


@dataclass(frozen=True, eq=False)
class Origin:
    """Where the frames of one replica came from.

    Attributes
    ----------
    files
        The replica's file, or one file per conformation (kept or not) for a set of structures.
    total
        The number of frames before the frame selection.
    kept
        The indices of the frames kept.
    times
        Shape (kept,), in ps, or None where the format has no real time.
    """

    files: tuple[Path, ...]
    total: int
    kept: range
    times: NDArray[np.float64] | None = None


@dataclass(frozen=True, eq=False)
class Dihedrals:
    """The dihedral angles of an ensemble.

    Attributes
    ----------
    degrees
        Shape (frames, angles): finite, unfolded, float32 or float64. `load` gives an array.
    columns
        One name per angle, such as ``A:LYS:16:chi1``. A residue's columns are adjacent, in the
        order phi, psi, chi1 to chi4.
    replicas
        Frames in each independent run, in order. Empty means one run.
    residues
        Labels of all protein residues in file order, with or without angles. Empty means those
        of `columns`.
    notes
        By label: why a residue has no angle, or lacks some.
    protonated
        Labels of ASP and GLU residues that carry an acid hydrogen, whatever their name.
    structure
        Coordinates of a few conformations, or None for an angle table.
    warnings
        What the user should know about the input.
    source
        The file or files, for messages.
    origins
        One per replica. Empty where the angles came from memory.
    """

    degrees: Angles
    columns: tuple[str, ...]
    replicas: tuple[int, ...] = ()
    residues: tuple[str, ...] = ()
    notes: dict[str, str] = field(default_factory=dict)
    protonated: frozenset[str] = frozenset()
    structure: Structure | None = None
    warnings: tuple[str, ...] = ()
    source: str | None = None
    origins: tuple[Origin, ...] = ()

    @property
    def n_frames(self) -> int:
        """The number of conformations."""
        return self.degrees.shape[0]

    @cached_property
    def spans(self) -> dict[str, slice]:
        """The columns of each residue that has an angle, by label, in order."""
        spans, start = {}, 0
        for label, group in groupby(self.columns, key=lambda column: column.rpartition(":")[0]):
            spans[label] = slice(start, start + len(list(group)))
            start = spans[label].stop
        return spans

    @property
    def replica_bounds(self) -> NDArray[np.int64]:
        """Shape (replicas + 1,): replica r holds the frames ``bounds[r]:bounds[r + 1]``."""
        return np.cumsum([0, *(self.replicas or (self.n_frames,))])

    def angle_names(self, label: str) -> tuple[str, ...]:
        """The angles of one residue, such as ``("chi1", "chi2")``."""
        return tuple(column.rpartition(":")[2] for column in self.columns[self.spans[label]])

    @cached_property
    def parents(self) -> dict[str, str]:
        """By label: the standard amino acid, known from the atoms where the name does not tell."""
        labels = (*self.residues, *self.spans)
        parents = {label: parent_name(label.split(":")[1]) for label in labels}
        if self.structure is not None:
            pairs = zip(self.structure.residues, self.structure.parents, strict=True)
            parents |= {residue.label: parent for residue, parent in pairs if parent}
        return parents
