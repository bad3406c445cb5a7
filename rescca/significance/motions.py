"""The motion that holds a pair's evidence: one function of each of the two units."""

from typing import NamedTuple, Self

import numpy as np

from rescca.kernel import Stream, compiled
from rescca.significance.blocks import BLOCKS, Blocks
from rescca.significance.components import Unit, fit_unit
from rescca.significance.timeline import Sample, Timeline
from rescca.support import Array

# Up to so many further functions complete a unit's components. Each is expected to hold this share
# of what the strongest component does.
FURTHER, FAINT = 8, 0.03

# Of the power iteration that finds a motion.
ROUNDS = 6


class Course(NamedTuple):
    """A unit's k functions in n frames. They are uncorrelated, with a variance of 1.

    Attributes
    ----------
    levels, steps
        Shape (k, n): √p x, and √p (xₜ − ρxₜ₋₁) at a variance of 1.
    power
        Shape (k, bands), as in `Timeline.power`.
    say
        Shape (k,): the share of a motion that each is expected to hold, against the strongest.
    """

    levels: Array
    steps: Array
    power: Array
    say: Array


class Frames(NamedTuple):
    """A sample of a stream's frames. If replicas are `witnesses`, their means are motions too."""

    stream: Stream
    sample: Sample
    timeline: Timeline
    blocks: Blocks
    witnesses: bool

    @classmethod
    def of(cls, stream: Stream, most: int, witnesses: bool) -> Self:
        """With about `most` frames, or all."""
        sample = Sample.of(stream.probabilities, stream.dihedrals.replica_bounds, most)
        blocks = Blocks.of(sample.p, sample.bounds, BLOCKS // 2)
        return cls(stream, sample, Timeline(sample.p, sample.bounds), blocks, witnesses)

    def part_of(self, residue: int, kept: slice) -> Unit:
        """The components of some of a residue's features."""
        features = self.stream.residue(residue, self.sample.frames)
        p = self.sample.p / len(self.sample.p)
        own = np.zeros(features.shape)
        own[kept] = features[kept] - features[kept] @ p[:, None]
        return fit_unit([residue], own, np.roll(own, -1, axis=1), p)

    def functions(self, unit: Unit, angles: bool = True) -> tuple[Array, Array]:
        """Shape (k, n), and their `Course.say`: the components, and the rest of the `angles`.

        The kernel's strong eigenfunctions level off across a wide well, and vary within a narrow
        one. With the angles' own cosines and sines, they can follow either motion exactly.
        """
        dihedrals, frames = self.stream.dihedrals, self.sample.frames
        labels, p = list(dihedrals.spans), self.timeline.p / np.float32(len(frames))
        values, waves = unit.at(self.stream, frames), []
        values = values - values @ p[:, None]
        for label in (labels[i] for i in unit.members if angles):
            columns = zip(
                dihedrals.variables(label), dihedrals.values(frames, label).T, strict=True
            )
            turns = [np.radians(x * own.fold, dtype=np.float32) for own, x in columns if own.period]
            waves += [*np.cos(turns), *np.sin(turns)]
        rest = np.reshape(waves, (-1, len(frames))).astype(np.float32)
        rest -= rest @ p[:, None]
        size = np.vecdot(rest * p, rest).mean() if waves else 0
        rest -= np.linalg.lstsq((values * p) @ values.T, (values * p) @ rest.T)[0].T @ values
        left, axes = (own[..., -FURTHER:] for own in np.linalg.eigh((rest * p) @ rest.T))
        rest = (axes[:, left > 1e-3 * size] / np.sqrt(left[left > 1e-3 * size])).T @ rest
        say = np.append(unit.strength / unit.strength.max(initial=1e-9), np.full(len(rest), FAINT))
        return np.vstack([values, rest]), say

    def course(self, values: Array, say: Array) -> Course:
        """From `functions`, less each replica's slow course, as in the test."""
        timeline, starts = self.timeline, self.sample.bounds[:-1]
        within = timeline.centre(values.copy())
        power, levels = timeline.power(within), within
        if self.witnesses:
            shares = np.add.reduceat(timeline.p, starts)
            means = np.add.reduceat(values * timeline.p, starts, axis=1) / shares
            power = np.column_stack(
                [power, means**2 @ shares * np.linalg.norm(shares) / shares.sum()]
            )
            levels = within + means.repeat(np.diff(self.sample.bounds), axis=1)
        memory = np.vecdot(within[:, 1:], within[:, :-1]) / (np.vecdot(within, within) + 1e-12)
        steps = within - memory[:, None] * np.roll(within, 1, axis=1)
        steps[:, starts] = 0
        steps /= timeline.rooted(steps).std(axis=1, keepdims=True) + np.float32(1e-6)
        return Course(timeline.rooted(levels), steps, power, say)


def motion(first: Course, second: Course) -> tuple[Array, Array]:
    """The `directions` of two units, from all their frames."""
    n, u, v = first.levels.shape[1], np.zeros(len(first.say)), np.zeros(len(second.say))
    if len(u) and len(v):
        products = first.levels @ second.levels.T / n, first.steps @ second.steps.T / n**0.5
        chance = first.power @ second.power.T / n**2 + 1e-12
        levels, steps, chance = (own.astype(float) for own in (*products, chance))
        directions(levels, steps, chance, (first.say, second.say), u, v)
    return u, v


@compiled
def directions(
    levels: Array, steps: Array, chance: Array, say: tuple[Array, Array], u: Array, v: Array
) -> None:
    """Set the coefficients u (k,) and v (l,) of the motion, from (k, l) mean products.

    `chance` is the variance of the `levels` by chance, and the `steps` are z-scores. The leading
    singular vectors of the summed z-scores choose the motion, however slow or fast. They favour its
    fast parts, so each then moves towards its regression on the other, by the share
    r² say/(r² say + variance) of what the frames can tell.
    """
    z = np.empty_like(levels)
    for i in range(len(u)):
        for j in range(len(v)):
            z[i, j] = (levels[i, j] / np.sqrt(chance[i, j]) + steps[i, j]) * np.sqrt(
                say[0][i] * say[1][j]
            )
    v[:] = z[np.abs(z).argmax() // len(v)]
    for _ in range(ROUNDS):
        _project(z, v, u)
        _project(z.T, u, v)
    first, second = u.copy(), v.copy()
    # A close pair's other functions correlate nearly as well, and take longer to part from it.
    for _ in range(1 + int(ROUNDS * min(abs(form(levels, u, v)), 1))):
        _refine(levels, chance, say[0], first, u, v)
        _refine(levels.T, chance.T, say[1], second, v, u)


@compiled
def _project(matrix: Array, right: Array, left: Array) -> None:
    """left ∝ matrix · right, at a length of 1. BLAS would take longer to call."""
    size = 1e-30
    for i in range(len(left)):
        total = 0.0
        for j in range(len(right)):
            total += matrix[i, j] * right[j]
        left[i], size = total, size + total**2
    left /= np.sqrt(size)


@compiled
def _refine(
    levels: Array, chance: Array, say: Array, start: Array, left: Array, right: Array
) -> None:
    r = abs(form(levels, left, right)) + 1e-6
    for i in range(len(left)):
        slope = noise = 0.0
        for j in range(len(right)):
            slope += levels[i, j] * right[j]
            noise += chance[i, j] * right[j] ** 2
        expected = r**2 * say[i]
        left[i] = start[i] + expected / (expected + noise) * (slope / r - start[i])
    left /= np.sqrt(np.sum(left**2)) + 1e-30


@compiled
def form(matrix: Array, left: Array, right: Array) -> float:
    """leftᵀ · matrix · right."""
    total = 0.0
    for i in range(len(left)):
        for j in range(len(right)):
            total += left[i] * matrix[i, j] * right[j]
    return total
