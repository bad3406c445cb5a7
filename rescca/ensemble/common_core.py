"""Superposing positions anew, so that several ensembles share one frame of reference."""

from collections.abc import Sequence
from dataclasses import replace
from operator import contains
from typing import Any, NamedTuple

import numpy as np

from rescca.ensemble.dihedrals import Dihedrals
from rescca.ensemble.frames import spread
from rescca.ensemble.views import Unread
from rescca.protein import rigid_core, superpose
from rescca.support import Array, InputError, listing
from rescca.variables import POSITION, alpha_carbons, kinds_among, variable_of

SAMPLE_FRAMES, READ_FRAMES = 128, 4096


class Core(NamedTuple):
    """The residues to superpose, and the (residues, 3) coordinates in Å to bring them to."""

    labels: list[str]
    xyz: Array


def _anchors(dihedrals: Dihedrals) -> dict[str, Array | None]:
    """The residues that fix the frame of reference. Those with columns of positions have None.

    Without such columns, ligands share the frame of the snapshots, whose mean CA atoms stand in.
    """
    kinds = {a: kinds_among(dihedrals.angle_names(a)) for a in dihedrals.spans}
    placed = dict.fromkeys(a for a in kinds if "position" in kinds[a])
    if placed or not (own := dihedrals.structure) or all("place" not in x for x in kinds.values()):
        return placed
    return {own.labels[own.atom_residue[i]]: own.xyz[:, i].mean(axis=0) for i in alpha_carbons(own)}


def _positions(dihedrals: Dihedrals, labels: Sequence[str], rows: Array) -> Array:
    """Shape (frames, residues, 3)."""
    if (anchors := _anchors(dihedrals)).get(labels[0]) is not None:
        return np.broadcast_to(np.array([anchors[a] for a in labels]), (len(rows), len(labels), 3))
    columns = dihedrals.places([f"{a}:{axis}" for a in labels for axis in POSITION])
    return dihedrals.values(rows)[:, columns].reshape(-1, len(labels), 3)


def common_cores(
    ensembles: Sequence[Dihedrals], matched: Sequence[Sequence[str]]
) -> list[Core | None]:
    """The rigid core of all ensembles together, under the labels of each; None if none has places.

    Each item of `matched` has one residue's label in every ensemble.
    """
    anchors = list(map(_anchors, ensembles))
    placed = [labels for labels in matched if all(map(contains, anchors, labels))]
    if len(placed) < 3:
        return [None] * len(ensembles)
    sides = list(zip(*placed, strict=True))
    samples = [
        _positions(own, labels, np.linspace(0, own.n_frames - 1, SAMPLE_FRAMES).astype(int))
        for own, labels in zip(ensembles, sides, strict=True)
    ]
    core, mean = rigid_core(np.concatenate(samples))
    return [Core(np.array(labels)[core].tolist(), mean[core]) for labels in sides]


class _Refitted(Unread):
    """A table whose points and axes are moved as they are read."""

    def __init__(self, dihedrals: Dihedrals, core: Core) -> None:
        self._table, self.shape = dihedrals.degrees, dihedrals.degrees.shape
        motions = [
            superpose(_positions(dihedrals, core.labels, rows), core.xyz)
            for rows in np.array_split(np.arange(self.shape[0]), -(-self.shape[0] // READ_FRAMES))
        ]
        self._rotation, self._shift = map(np.concatenate, zip(*motions, strict=True))
        variables = list(map(variable_of, dihedrals.columns))
        self._points = np.array([own.unit == "Å" for own in variables])
        self._starts = np.flatnonzero([not own.period for own in variables])[::3]

    def __getitem__(self, key: Any, /) -> Array:
        rows, columns = key
        start, stop, _ = columns.indices(self.shape[1])
        firsts = self._starts[(self._starts + 3 > start) & (self._starts < stop)]
        low, high = firsts.min(initial=start), (firsts + 3).max(initial=stop)
        block, triples = np.array(self._table[rows, low:high]), firsts[:, None] - low + np.arange(3)
        shift = self._shift[rows] * self._points[firsts, None]
        block[:, triples] = block[:, triples] @ self._rotation[rows] + shift
        return block[:, start - low : stop - low]


def refitted(dihedrals: Dihedrals, core: Core | None) -> Dihedrals:
    """The ensemble with each frame superposed on the `core`, if there is one."""
    if core and (missing := sorted(set(core.labels).difference(_anchors(dihedrals)))):
        cause = f"the positions of {listing(missing)} are needed to superpose this ensemble"
        raise InputError(dihedrals.source, cause, "Load both ensembles alike.")
    return replace(dihedrals, degrees=_Refitted(dihedrals, core)) if core else dihedrals


def own_core(dihedrals: Dihedrals) -> Core | None:
    """The `common_cores` of one ensemble, where it lies, to bring others to its frame."""
    if not (core := common_cores([dihedrals], [[label] for label in _anchors(dihedrals)])[0]):
        return None
    xyz = _positions(dihedrals, core.labels, spread(dihedrals.n_frames, SAMPLE_FRAMES))
    return core._replace(xyz=xyz.mean(axis=0))
