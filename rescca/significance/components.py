"""Each residue's motions as a few uncorrelated components, from the slowest to the fastest."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from rescca.ensemble import replica_of
from rescca.kernel import Stream, label_rng, shifted_runs, strong
from rescca.significance.go_betweens import (
    closest_partners,
    further_functions,
    rotamer_count,
    rotamers,
)
from rescca.significance.timeline import Sample
from rescca.support import Array, parallel_list

# Each of `shifts` makes this many decoys of residues. Those of a site hold as many members.
DECOYS, MOST_DECOYS = 16, 2048

# A decoy is rotated in time by at least this share of a replica, either way.
LEAST_TURN = 0.1

# What all residues share, a clock or a superposition, is measured against this many of them.
PANEL = 48

MOST_MEMORY = 0.9995


class Unit(NamedTuple):
    """A residue or a site, with k components: `transform` (k, d) · its members' features.

    Attributes
    ----------
    memory
        Shape (k,): the correlation ρ of each component with itself a frame later.
    strength
        Shape (k,): the part of Σ f² that each carries. Those with none are not tested, and only
        describe the residue as a go-between.
    by_rotamer
        Shape (k, rotamers): what the residue's rotamer adds. Without columns if it adds nothing.
    """

    members: tuple[int, ...]
    transform: Array
    memory: Array
    strength: Array
    by_rotamer: Array

    def tested(self) -> "Unit":
        """The same without the components that are not tested."""
        count = np.count_nonzero(self.strength)
        transform, memory, strength = (own[:count] for own in self[1:4])
        return Unit(self.members, transform, memory, strength, self.by_rotamer[:count, :0])

    def at(self, stream: Stream, frames: range | Array, turn: float = 0.0) -> Array:
        """Shape (k, frames): the components. Only decoys, with no `by_rotamer`, take a `turn`."""
        parts = [stream.residue(member, frames, turn) for member in self.members]
        values = self.transform @ (np.concatenate(parts) if parts[1:] else parts[0])
        if self.by_rotamer.size:
            values += self.by_rotamer[:, rotamers(stream.dihedrals, self.members[0], frames)]
        return values


def fit_unit(members: Sequence[int], now: Array, later: Array, p: Array) -> Unit:
    """From the centred (d, n) features of frames and of their successors, and weights (sum 1).

    The strong eigenfunctions of the members' mean kernel are whitened, and then turned to the
    eigenvectors of their symmetrised lag-1 covariance, which parts slow motions from fast ones.
    A fifth of diag(f²) is added to it, so that eigenfunctions without memory are not mixed.
    """
    variance, vectors = np.linalg.eigh(((now * p) @ now.T + (later * p) @ later.T) / 2)
    variance, vectors = variance[::-1], vectors[:, ::-1]
    f = strong(variance / len(members))
    count = len(f)
    white = vectors[:, :count] / np.sqrt(variance[:count])
    lagged = white.T @ ((now * p) @ later.T) @ white
    turn = np.linalg.eigh((lagged + lagged.T) / 2 + np.diag(f**2) / 5)[1]
    memory = np.clip(np.sum(turn * (lagged @ turn), axis=0), 0, MOST_MEMORY)
    transform = (white @ turn).T.astype(np.float32)
    return Unit(tuple(members), transform, memory, f**2 @ turn**2, np.zeros((count, 0), np.float32))


@dataclass(frozen=True, eq=False)
class Components:
    """The units that are tested, and their decoys: copies that are rotated in time.

    A decoy moves as its unit does, yet is independent of every other. So decoys are the null.

    Attributes
    ----------
    units, residues
        The residues, then the sites; and the number of the former.
    copied, turns
        Shape (decoys,): the unit of each decoy, and the share of a replica that it is rotated by.
    panel
        The `PANEL` residues, rising.
    rigid
        Shape (K, 6): how the components change as the molecule shifts and turns; or (K, 0)
        without positions.
    """

    units: tuple[Unit, ...]
    residues: int
    copied: Array
    turns: Array
    panel: Array
    rigid: Array

    @cached_property
    def owners(self) -> Array:
        """The unit of each row of the tests: every unit itself, then every decoy's."""
        return np.append(np.arange(len(self.units)), self.copied).astype(int)

    @cached_property
    def rows(self) -> list[Unit]:
        """What each row holds. A decoy is never a go-between."""
        return [*self.units, *(self.units[i].tested() for i in self.copied)]

    @cached_property
    def offsets(self) -> Array:
        """Row r has the components ``offsets[r]:offsets[r + 1]``."""
        return np.cumsum([0, *(len(unit.memory) for unit in self.rows)])

    @cached_property
    def blocks(self) -> list[slice]:
        """The components of each row."""
        return [slice(a, b) for a, b in pairwise(self.offsets.tolist())]

    @cached_property
    def row(self) -> Array:
        """The row of each component."""
        return np.repeat(np.arange(len(self.owners)), np.diff(self.offsets))

    @cached_property
    def overlapping(self) -> Array:
        """Shape (units, units): whether two units share a residue."""
        member = np.zeros((len(self.units),) * 2, bool)
        for row, unit in zip(member, self.units, strict=True):
            row[list(unit.members)] = True
        return (sparse.csr_array(member) @ sparse.csr_array(member.T)).toarray()

    @property
    def real(self) -> int:
        """K, the number of components that are not those of a decoy."""
        return int(self.offsets[len(self.units)])

    @cached_property
    def references(self) -> Array:
        """The tested components of the `panel`."""
        return np.flatnonzero(np.isin(self.row, self.panel) & (self.shares > 0))

    @cached_property
    def shares(self) -> Array:
        """w, for the components of all rows: each one's share of its unit's strength."""
        strength = self.joined("strength")
        return (strength / np.bincount(self.row, strength)[self.row]).astype(np.float32)

    @cached_property
    def averaging(self) -> sparse.csr_array:
        """Shape (rows, their components): the mean within each row, by the `shares`."""
        count = len(self.shares)
        parts = self.shares, np.arange(count), self.offsets
        return sparse.csr_array(parts, (len(self.owners), count))

    def by_component(self, pairs: Array) -> Array:
        """Shape (K, references), from a (units, units) matrix."""
        return pairs[np.ix_(self.row[: self.real], self.row[self.references])]

    def joined(self, name: str) -> Array:
        """`Unit.memory` or `Unit.strength` of all rows."""
        return np.concatenate([getattr(unit, name) for unit in self.rows], dtype=np.float32)

    def read(self, stream: Stream, frames: range) -> Array:
        """Shape (components of all rows, frames)."""
        out = np.empty((self.offsets[-1], len(frames)), np.float32)
        turns = np.append(np.zeros(len(self.units)), self.turns)
        for unit, turn, block in zip(self.rows, turns, self.blocks, strict=True):
            out[block] = unit.at(stream, frames, turn)
        return out

    def with_decoys(self, series: Array, bounds: Array) -> Array:
        """(K, n) series, and below them the decoys', rotated within the runs between `bounds`."""
        out, times = np.empty((self.offsets[-1], series.shape[1]), series.dtype), range(bounds[-1])
        out[: self.real] = series
        for block, unit, turn in zip(
            self.blocks[len(self.units) :], self.copied, self.turns, strict=True
        ):
            own = series[self.blocks[unit]][: block.stop - block.start]
            np.concatenate(
                [own[:, run] for run in shifted_runs(bounds, times, turn)], 1, out[block]
            )
        return out


def _decoys(
    units: Sequence[Unit], residues: Sequence[int], labels: Sequence[str], shifts: int, seed: int
) -> tuple[Array, Array]:
    """The units to copy, from the moving `residues` in turn and from each site, and their turns."""
    count = min(DECOYS * shifts, MOST_DECOYS)
    rounds = -(-count // max(len(residues), 1))
    draws = {i: label_rng(seed, labels[i], 1).random() for i in residues}
    chosen = [(i, r, rounds) for r in range(rounds) for i in residues][:count]
    for i in range(len(labels), len(units)):
        each = -(-count // min(len(units[i].members), DECOYS)) if len(units[i].memory) else 0
        chosen += [(i, r, each) for r in range(each)]
    shares = np.array([(r + draws.get(i, 0.5)) / n for i, r, n in chosen])
    return np.array([i for i, _, _ in chosen], int), LEAST_TURN + (1 - 2 * LEAST_TURN) * shares


def fit_units(
    stream: Stream, sample: Sample, members: Sequence[Sequence[int]], threads: int
) -> list[Unit]:
    """`fit_unit` of each set of residues, on the frames of a sample."""
    bounds = stream.dihedrals.replica_bounds
    ends = np.minimum(sample.frames + 1, bounds[replica_of(bounds, sample.frames) + 1] - 1)
    frames, where = np.unique([sample.frames, ends], return_inverse=True)
    where, p = where.reshape(2, -1), sample.p / sample.p.sum()

    def fit(own: Sequence[int]) -> Unit:
        features = np.concatenate([stream.residue(i, frames) for i in own], dtype=float)
        now, later = features.take(where[0], axis=1), features.take(where[1], axis=1)
        mean = (now + later) @ p[:, None] / 2
        return fit_unit(own, now - mean, later - mean, p)

    return parallel_list(fit, members, threads, "components")


def _as_go_betweens(stream: Stream, sample: Sample, units: list[Unit], threads: int) -> list[Unit]:
    """The residues with any `further_functions`, through which they act on their partners."""
    p = sample.p / sample.p.sum()
    series = parallel_list(lambda unit: unit.at(stream, sample.frames), units, threads)
    series = [own - own @ p[:, None].astype(np.float32) for own in series]
    partners = closest_partners(series, [unit.memory for unit in units], p)

    def extend(index: int) -> Unit:
        unit, dihedrals = units[index], stream.dihedrals
        if not partners[index]:
            return unit
        features = stream.residue(index, sample.frames)
        states = rotamers(dihedrals, index, sample.frames)
        slopes, by_rotamer = further_functions(
            features,
            states,
            rotamer_count(dihedrals, index),
            unit.transform,
            np.concatenate([series[i] for i in partners[index]]),
            p,
        )
        if not len(slopes):
            return unit
        further = Unit(unit.members, slopes, np.empty(0), np.empty(0), by_rotamer)
        after = np.minimum(sample.frames + 1, dihedrals.n_frames - 1)
        now, later = (further.at(stream, frames) for frames in (sample.frames, after))
        memory = (now * later) @ p - (now @ p) * (later @ p)
        return Unit(
            unit.members,
            np.concatenate([unit.transform, slopes]),
            np.append(unit.memory, memory.clip(0, MOST_MEMORY)),
            np.append(unit.strength, np.zeros(len(slopes))),
            np.pad(by_rotamer, ((len(unit.memory), 0), (0, 0))),
        )

    return parallel_list(extend, range(len(units)), threads)


def fit_components(
    stream: Stream,
    sites: Sequence[Sequence[int]],
    shifts: int,
    seed: int,
    threads: int = 1,
) -> Components:
    """The components of every residue of `stream` and of every site, which lists its members.

    Which residues are copied or join the panel follows from their labels, and not from their order.
    """
    labels = list(stream.dihedrals.spans)
    sample, count = Sample.of(stream.probabilities, stream.dihedrals.replica_bounds), len(labels)
    units = fit_units(stream, sample, [*([i] for i in range(count)), *sites], threads)
    units[:count] = _as_go_betweens(stream, sample, units[:count], threads)
    rigid = np.zeros((sum(len(unit.memory) for unit in units), 0))
    if own := stream.model.rigid():
        own.append(np.zeros((1, 6)))  # for an observable
        rigid = np.vstack([u.transform @ np.vstack([own[i] for i in u.members]) for u in units])
    moving = [i for i in range(count) if len(units[i].memory)]
    moving.sort(key=lambda i: zlib.crc32(labels[i].encode()))
    decoys = _decoys(units, moving, labels, shifts, seed)
    return Components(tuple(units), count, *decoys, np.sort(moving[:PANEL]).astype(int), rigid)
