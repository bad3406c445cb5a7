"""The dihedral angles of an ensemble, with what is known of its residues and frames."""

import reprlib
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rescca.ensemble.blocks import replica_of
from rescca.ensemble.protein.chemistry import parent_name
from rescca.ensemble.protein.structure import Structure
from rescca.ensemble.variables import Variable, check_values, describe, standard_order
from rescca.errors import InputError
from rescca.wording import counted


class Unread:
    """A (frames, angles) table that is kept elsewhere, and was checked there.

    In a subclass, ``table[rows, columns]`` takes a slice or a sorted index array for the rows and a
    slice for the columns, and returns an array. Reading is safe from several threads.
    """

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape = shape

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray:
        return np.asarray(self[:, :], dtype)

    def __getitem__(self, key: Any, /) -> Any:
        raise TypeError("these angles are not at hand")


@dataclass(frozen=True, eq=False)
class Origin:
    """Where some frames came from: one replica, or several if the clock restarts.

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


@dataclass(frozen=True, eq=False, repr=False)
class Dihedrals:
    """The dihedral angles of an ensemble, from `rescca.load` or built by hand.

    Only `degrees` and `columns` are needed. Wrong shapes, names or `replicas`, missing values and
    angles in radians raise an `InputError`.

    Attributes
    ----------
    degrees
        Shape (frames, angles), in degrees, unfolded: an array, a DataFrame or nested lists.
        Positions, in the columns x, y and z, are in Å and must be superposed.
    columns
        One name per angle, such as ``A:LYS:16:chi1``, in any order. They are sorted, with
        `degrees`, so that a residue's are adjacent, in the order phi, psi, chi1 to chi4, x, y, z.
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
        One per file or loaded trajectory. Empty where the angles were given by hand.
    observables
        By key, shape (frames,): the distances, RMSDs and dihedrals that were measured.
    times
        Shape (frames,), in any unit, where a replica's frames are out of order.

    Examples
    --------
    >>> columns = ["A:LEU:8:chi2", "A:SER:9:chi1", "A:LEU:8:chi1"]
    >>> rescca.Dihedrals([[170, 60, -65], [65, -60, 180]], columns, replicas=[1, 1]).spans
    {'A:LEU:8': slice(0, 2, None), 'A:SER:9': slice(2, 3, None)}
    """

    degrees: NDArray | Unread
    columns: tuple[str, ...]
    replicas: tuple[int, ...] = ()
    residues: tuple[str, ...] = ()
    notes: dict[str, str] = field(default_factory=dict)
    protonated: frozenset[str] = frozenset()
    structure: Structure | None = None
    warnings: tuple[str, ...] = ()
    source: str | None = None
    origins: tuple[Origin, ...] = ()
    observables: dict[str, NDArray] = field(default_factory=dict)
    times: NDArray | None = None

    def __post_init__(self) -> None:
        degrees, columns = self.degrees, tuple(map(str, self.columns))
        order, runs = standard_order(columns, self.source), np.ravel(self.replicas)
        if not isinstance(degrees, Unread) or order != sorted(order):
            degrees = _table(degrees, columns, self.source)
            degrees = degrees if order == sorted(order) else degrees[:, order]
        frames = degrees.shape[0]
        if runs.size and (runs.dtype.kind not in "iu" or runs.min() < 1 or runs.sum() != frames):
            cause = f"`replicas` is {reprlib.repr(runs.tolist())}, but there are {frames:,} rows"
            remedy = "Let it list the number of rows of each replica, or leave it out."
            raise InputError(self.source, cause, remedy)
        if self.times is not None and np.shape(self.times) != (frames,):
            cause = f"`times` has the shape {np.shape(self.times)}, but there are {frames:,} rows"
            raise InputError(self.source, cause, "Give one time for each row, or None.")
        columns = tuple(columns[i] for i in order)
        vars(self).update(degrees=degrees, columns=columns, replicas=tuple(runs.tolist()))
        if self.residues and (unlisted := sorted(self.spans.keys() - set(self.residues))):
            cause = f"`residues` lacks {unlisted[0]}, which has a column"
            raise InputError(self.source, cause, "List every residue, or leave `residues` out.")

    def __repr__(self) -> str:
        sizes = zip(
            (len(self.spans), self.n_frames, len(self.replicas) or 1),
            ("residue", "conformation", "replica"),
            strict=True,
        )
        return f"<Dihedrals: {', '.join(counted(*size) for size in sizes)}>"

    def cut(self, frames: Any = None, residues: Any = None) -> "Dihedrals":
        """A copy with some of the frames and residues. Each frame stays in its replica.

        Parameters
        ----------
        frames
            A slice, a mask or rising indices over all frames; or, for each replica by itself, a
            mapping such as ``{"start": 100, "stride": 10}``.
        residues
            Labels, numbers, ranges such as ``"10-50"``, or the names of ligands.

        Examples
        --------
        >>> columns = ["A:SER:1:chi1", "A:SER:2:chi1"]
        >>> both = rescca.Dihedrals([[60, 170]] * 6, columns, replicas=[4, 2])
        >>> both.cut(slice(3, None)).replicas, both.cut({"start": 1}, residues=[2]).columns
        ((1, 2), ('A:SER:2:chi1',))
        """
        from rescca.ensemble.cutting import cut

        return cut(self, frames, residues)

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

    def times_of(self, frames: NDArray) -> NDArray | None:
        """The `times` of some frames."""
        return None if self.times is None else np.asarray(self.times)[frames]

    @property
    def origin_bounds(self) -> NDArray[np.int64]:
        """As `replica_bounds`, for the `origins`."""
        return np.cumsum([0, *(len(origin.kept) for origin in self.origins)])

    def origin_of(self, frame: int) -> tuple[Origin, int]:
        """The origin of a frame, and the frame's number in its files."""
        bounds = self.origin_bounds
        number = int(replica_of(bounds, [frame])[0])
        return self.origins[number], self.origins[number].kept[frame - bounds[number]]

    def angle_names(self, label: str) -> tuple[str, ...]:
        """The angles of one residue, such as ``("chi1", "chi2")``."""
        return tuple(column.rpartition(":")[2] for column in self.columns[self.spans[label]])

    def variables(self, label: str) -> tuple[Variable, ...]:
        """The name, kind, width, period and fold of each of a residue's columns."""
        names = self.angle_names(label)
        return describe(label, names, self.parents[label], label in self.protonated)

    @cached_property
    def parents(self) -> dict[str, str]:
        """By label: the standard amino acid, known from the atoms where the name does not tell."""
        labels = (*self.residues, *self.spans)
        parents = {label: parent_name(label.split(":")[1]) for label in labels}
        if self.structure is not None:
            pairs = zip(self.structure.residues, self.structure.parents, strict=True)
            parents |= {residue.label: parent for residue, parent in pairs if parent}
        return parents


def check_ensemble(given: Any, argument: str = "dihedrals") -> None:
    """Refuse a public function's `argument` unless it is an ensemble."""
    if not isinstance(given, Dihedrals):
        cause = f"`{argument}` is a {type(given).__name__}, and not a rescca.Dihedrals"
        raise InputError(None, cause, "Pass it through `rescca.load` first.")


def _table(values: Any, columns: tuple[str, ...], source: str | None) -> NDArray:
    """`values` as a checked array of single or double precision."""
    remedy = "Give `degrees` a row of numbers per conformation, and a column per name."
    try:
        table = np.ma.filled(values, np.nan) if np.ma.is_masked(values) else np.asarray(values)
        table = table if table.dtype == np.float32 else table.astype(float, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(source, f"`degrees` is no table of numbers ({error})", remedy) from None
    if table.shape[1:] != (len(columns),) or not table.size:
        cause = f"`degrees` has the shape {table.shape}, and `columns` has {len(columns)} names"
        raise InputError(source, cause, remedy)
    check_values(table, columns, source)
    return table
