"""An ensemble: the values of its residues' variables, with all that belongs to its frames."""

import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rescca.ensemble.footage import TYPICAL, Footage
from rescca.ensemble.frames import between, replica_of, stretches
from rescca.ensemble.views import Joined, Unread
from rescca.ensemble.weights import Weights, normalise, uniform
from rescca.protein import Structure, find_members, parent_name, rigid_core, superpose
from rescca.settings import Source, keyword_settings, site_of
from rescca.support import Array, InputError, Note, counted
from rescca.variables import (
    NOT_SELECTED,
    Pocket,
    Variable,
    alpha_carbons,
    check_values,
    standard_order,
    variables_of,
)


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

    def cut(self, rows: Array) -> "Origin | None":
        """Where some of the kept frames came from, if they are evenly spaced."""
        if len(steps := np.unique(np.diff(rows))) > 1:
            return None
        own = slice(int(rows[0]), int(rows[-1]) + 1, int(steps.max(initial=1)))
        return replace(
            self, kept=self.kept[own], times=None if self.times is None else self.times[own]
        )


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
        Coordinates of up to 200 conformations as they were loaded, or None for an angle table.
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
    settings
        Those with which it was read, which also define the `observables`.
    energies
        Shape (frames,), in kT, for an ensemble that rescca sampled.
    weights
        One probability a frame, used unless a function is given others. None is equal ones.
    pockets
        By label, for the ligands that have `near`: where they count as bound.
    footage
        Which frames `structure` shows, and how to read the coordinates of the others again.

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
    settings: Source | None = None
    energies: Array | None = None
    weights: Weights | None = None
    pockets: dict[str, Pocket] = field(default_factory=dict)
    footage: Footage | None = None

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
        if not isinstance(self.weights, Weights | None):
            vars(self).update(weights=Weights(normalise(self.weights, frames, self.source)))
        each: dict[str, Any] = {
            "times": self.times,
            "weights": self.weights and self.weights.probabilities,
        }
        for name, own in each.items():
            if own is not None and np.shape(own) != (frames,):
                cause = f"`{name}` has the shape {np.shape(own)}, but there are {frames:,} rows"
                raise InputError(self.source, cause, "Give one for each row, or None.")
        if self.footage and (len(self.footage.frames) != frames or not self.structure):
            vars(self).update(footage=None)
        columns = tuple(columns[i] for i in order)
        vars(self).update(degrees=degrees, columns=columns, replicas=tuple(runs.tolist()))
        if self.residues and (unlisted := sorted(self.spans.keys() - set(self.residues))):
            cause = f"`residues` lacks {unlisted[0]}, which has a column"
            raise InputError(self.source, cause, "List every residue, or leave `residues` out.")

    def __repr__(self) -> str:
        sizes = (counted(self.sizes[f"{a}s"], a) for a in ("residue", "conformation", "replica"))
        return f"<Dihedrals: {', '.join(sizes)}>"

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
        rows, labels = _rows(self, slice(None) if frames is None else frames), list(self.spans)
        if residues is not None:
            items = site_of({"residues": residues}).residues
            labels = find_members(self.parents, items, "`residues`", self.source)
        columns = [c for a in labels if a in self.spans for c in self.columns[self.spans[a]]]
        if not columns:
            cause = "none of `residues` has an angle or a position"
            raise InputError(self.source, cause, "Name others.")
        left_out = set() if residues is None else self.parents.keys() - set(labels)
        view, starts = self.view(rows, columns), self.origin_bounds
        parts = zip(
            self.origins, starts, np.split(rows, rows.searchsorted(starts[1:])), strict=False
        )
        origins = [origin.cut(own - start) for origin, start, own in parts if len(own)]
        return replace(
            view,
            degrees=np.asfortranarray(view.degrees),
            notes=self.notes | dict.fromkeys(left_out, NOT_SELECTED),
            origins=tuple(filter(None, origins)) if all(origins) else (),
        )

    def view(self, rows: Array | None = None, columns: Sequence[str] = ()) -> Self:
        """Some frames, replica by replica, and some columns, without a copy of their values."""
        rows, columns = np.arange(self.n_frames) if rows is None else rows, columns or self.columns
        return replace(
            self,
            degrees=Joined([self.degrees], [self.places(columns)], rows),
            columns=tuple(columns),
            replicas=tuple(np.diff(stretches(self.replica_bounds, rows))),
            origins=(),
            observables={key: values[rows] for key, values in self.observables.items()},
            times=self.times_of(rows),
            energies=None if self.energies is None else self.energies[rows],
            weights=self.weights and self.weights.changed(self.probabilities[rows]),
            footage=self.footage and self.footage.view(rows),
        )

    def reweighted(self, probabilities: Array, *notes: Note) -> Self:
        """The same frames with other (n,) probabilities, up to a factor."""
        own = self.weights or Weights(self.probabilities)
        return replace(self, weights=own.changed(probabilities, *notes))

    def values(self, rows: slice | Array, label: str | None = None) -> Array:
        """Shape (rows, variables), of one residue or of all: each in the unit of its `Variable`."""
        return self.degrees[rows, slice(None) if label is None else self.spans[label]]

    def places(self, columns: Sequence[str]) -> Array:
        """Where each of `columns` lies among the ensemble's."""
        place = {column: index for index, column in enumerate(self.columns)}
        return np.array([place[column] for column in columns], int)

    @cached_property
    def probabilities(self) -> Array:
        """Shape (frames,), with a sum of 1."""
        return self.weights.probabilities if self.weights else uniform(self.n_frames)

    def snapshots(self, count: int = TYPICAL, anew: bool = False) -> Structure | None:
        """Up to `count` conformations that stand for the frames under their weights.

        With `anew`, they are read again, and refused if any molecule cannot be made whole.
        """
        if not self.structure or not self.footage:
            return self.structure
        return self.structure.at(
            self.footage.drawn(self.structure, self.probabilities, count, anew)
        )

    def conformations(self, rows: Array) -> Structure | None:
        """Those of some frames, superposed on their rigid core."""
        if not self.structure or not self.footage:
            return None
        held = self.footage.frames[rows, None] == self.footage.snapshots
        if held.any(axis=1).all():
            xyz = self.structure.xyz[held.argmax(axis=1)]
        else:
            xyz = self.footage.read_again(self.structure, rows)
        carbons = alpha_carbons(self.structure)
        core = carbons[rigid_core(xyz[:, carbons])[0]]
        return self.structure.at(superpose(xyz[:, core], xyz[0, core])(xyz))

    @cached_property
    def typical(self) -> Structure | None:
        """The usual `snapshots`."""
        return self.snapshots()

    @property
    def all_warnings(self) -> tuple[str, ...]:
        """Those of the input, and of its weights."""
        return self.warnings + (self.weights.warnings if self.weights else ())

    @property
    def sizes(self) -> dict[str, int]:
        """The numbers of ``conformations``, ``replicas`` and ``residues`` with variables."""
        replicas, residues = len(self.replicas) or 1, len(self.spans)
        return {"conformations": self.n_frames, "replicas": replicas, "residues": residues}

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
        """The name, kind, unit, period and fold of each of a residue's columns."""
        names = self.angle_names(label)
        return variables_of(label, names, self.parents[label], label in self.protonated)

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


def _rows(dihedrals: Dihedrals, frames: Any) -> Array:
    """The rising indices of the frames to keep."""
    count = dihedrals.n_frames
    remedy = "Give a slice, one True or False per frame, or rising indices."
    if isinstance(frames, Mapping):
        own = keyword_settings(frames=dict(frames)).source.frames
        frames = [
            i
            for run in between(dihedrals.replica_bounds)
            for i in run[own.start : own.stop : own.stride]
        ]
    try:
        rows = np.arange(count)[
            frames if isinstance(frames, slice) or not np.size(frames) else np.asarray(frames)
        ]
    except (IndexError, TypeError, ValueError):
        raise InputError(
            dihedrals.source, f"`frames` does not index these {count:,} frames", remedy
        ) from None
    if rows.ndim != 1 or not len(rows) or (np.diff(rows) <= 0).any():
        cause = "`frames` must keep some frames, each once, in their order in time"
        raise InputError(dihedrals.source, cause, remedy)
    return rows
