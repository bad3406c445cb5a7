"""Each residue's motions as a few uncorrelated components, from the slowest to the fastest."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from rescca.analysis.scores.solving import free_motion
from rescca.archive import read_archive, write_archive
from rescca.arrays import Array
from rescca.ensemble.blocks import replica_of
from rescca.kernel.basis import label_rng, strong, subsample
from rescca.kernel.moments import Stream
from rescca.parallel import parallel_list

# Components are fitted on at most this many frames, each with its successor.
SAMPLE_STEPS = 4096

# Each of `shifts` makes this many decoys of residues. Those of a site hold as many members.
DECOYS, MOST_DECOYS = 16, 2048

# A decoy is rotated in time by at least this share of a replica, either way.
LEAST_TURN = 0.1


class Unit(NamedTuple):
    """A residue or a site, whose k components are `transform` (k, d) · (its members' features).

    `memory` (k,) is the correlation ρ of each component with itself a frame later, and `strength`
    (k,) the part of Σ f² that it carries. A rigid unit has no component.
    """

    members: tuple[int, ...]
    transform: Array
    memory: Array
    strength: Array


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
    memory = np.sum(turn * (lagged @ turn), axis=0)
    transform = (white @ turn).T.astype(np.float32)
    return Unit(tuple(members), transform, np.clip(memory, 0, 0.9995), f**2 @ turn**2)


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
    freed
        Shape (K, 6), from `free_motion`; or (K, 0) without positions.
    """

    units: tuple[Unit, ...]
    residues: int
    copied: Array
    turns: Array
    freed: Array

    @cached_property
    def owners(self) -> Array:
        """The unit of each row of the tests: every unit itself, then every decoy's."""
        return np.append(np.arange(len(self.units)), self.copied).astype(int)

    @cached_property
    def offsets(self) -> Array:
        """Row r has the components ``offsets[r]:offsets[r + 1]``."""
        return np.cumsum([0, *(len(self.units[i].memory) for i in self.owners)])

    @cached_property
    def blocks(self) -> list[slice]:
        """The components of each row."""
        return [slice(a, b) for a, b in pairwise(self.offsets.tolist())]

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

    def joined(self, name: str) -> Array:
        """`Unit.memory` or `Unit.strength` of all rows."""
        return np.concatenate([getattr(self.units[i], name) for i in self.owners], dtype=np.float32)

    def at(self, stream: Stream, unit: int, frames: range | Array, turn: float = 0.0) -> Array:
        """Shape (k, frames): the components of one unit."""
        parts = [stream.residue(member, frames, turn) for member in self.units[unit].members]
        return self.units[unit].transform @ (np.concatenate(parts) if parts[1:] else parts[0])

    def read(self, stream: Stream, frames: range) -> Array:
        """Shape (components of all rows, frames)."""
        out = np.empty((self.offsets[-1], len(frames)), np.float32)
        turns = np.append(np.zeros(len(self.units)), self.turns)
        for owner, turn, block in zip(self.owners, turns, self.blocks, strict=True):
            out[block] = self.at(stream, owner, frames, turn)
        return out

    def save(self, path: str | Path) -> None:
        """Write an ``.npz`` file."""
        arrays = {f"{i}": np.vstack([u.transform.T, *u[2:]]) for i, u in enumerate(self.units)}
        facts = {"members": [unit.members for unit in self.units], "residues": self.residues}
        write_archive(
            path, facts, arrays | {"copied": self.copied, "turns": self.turns, "freed": self.freed}
        )

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """Read what `save` wrote."""
        facts, arrays = read_archive(path)
        units = (
            Unit(tuple(members), arrays[f"{i}"][:-2].T.astype(np.float32), *arrays[f"{i}"][-2:])
            for i, members in enumerate(facts["members"])
        )
        return cls(
            tuple(units), facts["residues"], arrays["copied"], arrays["turns"], arrays["freed"]
        )


def _decoys(
    units: Sequence[Unit], labels: Sequence[str], shifts: int, seed: int
) -> tuple[Array, Array]:
    """The units to copy and their turns, which follow from the labels and not from their order."""
    moving = [i for i, unit in enumerate(units) if len(unit.memory)]
    residues, count = [i for i in moving if i < len(labels)], min(DECOYS * shifts, MOST_DECOYS)
    rounds = -(-count // max(len(residues), 1))
    draws = {i: label_rng(seed, labels[i], 1).random(2) for i in residues}
    chosen = [
        (i, r, rounds) for r in range(rounds) for i in sorted(residues, key=lambda i: draws[i][0])
    ]
    del chosen[count:]
    for i in moving[len(residues) :]:
        each = -(-count // min(len(units[i].members), DECOYS))
        chosen += [(i, r, each) for r in range(each)]
    shares = np.array([(r + (draws[i][1] if i in draws else 0.5)) / n for i, r, n in chosen])
    return np.array([i for i, _, _ in chosen], int), LEAST_TURN + (1 - 2 * LEAST_TURN) * shares


def fit_components(
    stream: Stream, sites: Sequence[Sequence[int]], shifts: int, seed: int, threads: int = 1
) -> Components:
    """The components of every residue of `stream` and of every site, which lists its members."""
    bounds = stream.dihedrals.replica_bounds
    starts, p = subsample(stream.probabilities, SAMPLE_STEPS, seed)
    replica = replica_of(bounds, starts)
    ends = np.minimum(starts + 1, bounds[replica + 1] - 1)
    frames, where = np.unique([starts, ends], return_inverse=True)
    _, first, replica = np.unique(replica, return_index=True, return_inverse=True)
    where, labels = where.reshape(2, -1), list(stream.dihedrals.spans)

    def fit(members: Sequence[int]) -> Unit:
        features = np.concatenate([stream.residue(i, frames) for i in members], dtype=float)
        now, later = features.take(where[0], axis=1), features.take(where[1], axis=1)
        means = np.add.reduceat((now + later) * p, first, axis=1) / np.add.reduceat(2 * p, first)
        means = means.take(replica, axis=1)
        return fit_unit(members, now - means, later - means, p)

    units = parallel_list(fit, [*([i] for i in range(len(labels))), *sites], threads, "components")
    freed = np.zeros((sum(len(unit.memory) for unit in units), 0))
    if rigid := stream.model.rigid():
        rigid.append(np.zeros((1, 6)))  # for an observable
        freed = free_motion(
            [u.transform @ np.concatenate([rigid[i] for i in u.members]) for u in units]
        )
    return Components(tuple(units), len(labels), *_decoys(units, labels, shifts, seed), freed)
