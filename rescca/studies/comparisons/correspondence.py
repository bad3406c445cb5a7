"""Which residue of one state is which residue of another, and the angles that they share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rescca.ensemble import (
    Core,
    Dihedrals,
    Joined,
    Weights,
    between,
    common_cores,
    equal_blocks,
    refitted,
)
from rescca.kernel import angle_folds, subsample
from rescca.protein import Residue, align_residues
from rescca.scores import SAMPLE_FRAMES
from rescca.studies.observables.regression import FOLDS
from rescca.support import Array, InputError
from rescca.variables import POSITION

# The numbering is trusted at once if it pairs this share of the smaller protein with like residues.
SAME_NUMBERING = 0.98

_COMMON = ("phi", "psi", *POSITION)


class Counterparts(NamedTuple):
    """Two labels, either of which may be empty, and the angles on which they can be compared."""

    first: str
    second: str
    status: str
    angles: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Correspondence:
    """The residues of both states: the first state's in order, then the second's leftovers.

    Attributes
    ----------
    matched_by
        ``chain and number`` or ``sequence alignment``.
    shared
        The residues that have angles to compare, in the order of `pooled.spans`.
    states, cores
        The two ensembles, with any positions superposed on one core.
    pooled
        The shared angles in the frames of the first state, then of the second. Each state has
        half of the weight.
    """

    residues: list[Counterparts]
    matched_by: str
    shared: list[Counterparts]
    states: list[Dihedrals]
    cores: list[Core | None]
    pooled: Dihedrals

    @property
    def labels(self) -> Array:
        """For each `pooled` frame, −1 in the first state and +1 in the second."""
        return np.repeat(np.array([-1, 1], np.int8), [own.n_frames for own in self.states])

    @property
    def folds(self) -> list[tuple[range, ...]]:
        """Of the `pooled` frames. Each fold holds one contiguous block of each state."""
        states = between([0, self.states[0].n_frames, self.pooled.n_frames])
        blocks = (equal_blocks(self.pooled.probabilities, state, FOLDS) for state in states)
        return list(zip(*blocks, strict=True))

    def sample(self, seed: int) -> tuple[Array, Array]:
        """At most `SAMPLE_FRAMES` sorted frames of each state, and their weights (sum 1)."""
        ours, theirs = (subsample(own.probabilities, SAMPLE_FRAMES, seed) for own in self.states)
        frames = np.append(ours[0], theirs[0] + self.states[0].n_frames)
        return frames, np.append(ours[1], theirs[1]) / 2


def _standard(dihedrals: Dihedrals, residue: Residue) -> Residue:
    """The residue under the name of its standard amino acid, where that is known."""
    return replace(residue, name=dihedrals.parents[residue.label] or residue.name)


def _pair_up(first: list[Residue], second: list[Residue]) -> tuple[dict[int, int], str]:
    """Indices in `second` by index in `first`: by numbering, unless an alignment does better."""
    places = {replace(residue, name=""): j for j, residue in enumerate(second)}
    found = [(i, places.get(replace(residue, name=""))) for i, residue in enumerate(first)]
    numbered = {i: j for i, j in found if j is not None}

    def identical(pairs: dict[int, int]) -> int:
        return sum(first[i].name == second[j].name for i, j in pairs.items())

    smaller = min(len(first), len(second))
    if identical(numbered) >= min(SAME_NUMBERING * smaller, max(smaller - 1, 2)):
        return numbered, "chain and number"
    aligned = dict(align_residues(first, second))
    if identical(aligned) <= identical(numbered):
        return numbered, "chain and number"
    return aligned, "sequence alignment"


def _counterparts(first: Dihedrals, a: Residue, second: Dihedrals, b: Residue) -> Counterparts:
    """Different side chains share their backbone angles and their position only.

    A residue that has lost its angles in one state, say to a missing atom, counts as unmatched.
    """
    alike = _standard(first, a).name == _standard(second, b).name
    ours = first.angle_names(a.label) if a.label in first.spans else ()
    theirs = second.angle_names(b.label) if b.label in second.spans else ()
    angles = tuple(name for name in ours if name in theirs and (alike or name in _COMMON))
    if alike and not angles and (ours or theirs):
        return Counterparts(a.label, b.label, "unmatched")
    return Counterparts(a.label, b.label, "matched" if alike else "mutated", angles)


def pool(
    states: Sequence[Dihedrals], shared: Sequence[tuple[Sequence[str], Sequence[str]]]
) -> Dihedrals:
    """The `states` in turn, with equal weight. `shared` has a residue's label in each, and angles.

    An end group that is symmetric in any state is folded in all.
    """
    first, names, protonated = states[0], list[str](), set()
    for labels, angles in shared:
        label, folds = labels[0], list(map(max, map(angle_folds, states, labels)))
        if most := int(np.argmax(folds)):
            label = replace(Residue.parse(label), name=Residue.parse(labels[most]).name).label
        elif label in first.protonated:
            protonated.add(label)
        names += [f"{label}:{angle}" for angle in angles]
    places = [
        own.places([f"{labels[i]}:{angle}" for labels, angles in shared for angle in angles])
        for i, own in enumerate(states)
    ]
    return Dihedrals(
        Joined([own.degrees for own in states], places),
        tuple(names),
        tuple(length for own in states for length in np.diff(own.replica_bounds)),
        protonated=frozenset(protonated),
        structure=first.typical,
        source=first.source,
        pockets=first.pockets,
        weights=Weights(np.concatenate([own.probabilities for own in states]) / len(states)),
    )


def shared_columns(shared: list[Counterparts]) -> list[tuple[str, ...]]:
    """The compared columns, as each of the two states names them."""
    return [
        tuple(f"{pair[state]}:{angle}" for pair in shared for angle in pair.angles)
        for state in (0, 1)
    ]


def _present(dihedrals: Dihedrals) -> list[Residue]:
    """The residues, without those that were dropped from the structure before sampling."""
    residues = list(map(Residue.parse, dihedrals.residues or dihedrals.spans))
    if dihedrals.structure is None:
        return residues
    kept = {residue.label for residue in dihedrals.structure.residues} | set(dihedrals.spans)
    return [residue for residue in residues if residue.label in kept]


def match_residues(first: Dihedrals, second: Dihedrals) -> tuple[list[Counterparts], str]:
    """Match residues by chain and number, or by sequence where the numbering differs; say which."""
    ours, theirs = _present(first), _present(second)
    other = first.source or "the first state"
    try:
        pairs, matched_by = _pair_up(
            [_standard(first, a) for a in ours], [_standard(second, b) for b in theirs]
        )
    except InputError as error:
        cause = f"this cannot be compared with {other}, as {error.cause}"
        raise InputError(second.source, cause, error.remedy) from None
    residues = [
        _counterparts(first, residue, second, theirs[pairs[i]])
        if i in pairs
        else Counterparts(residue.label, "", "unmatched")
        for i, residue in enumerate(ours)
    ]
    left = sorted(set(range(len(theirs))) - set(pairs.values()))
    residues += [Counterparts("", theirs[j].label, "unmatched") for j in left]
    if not any(pair.angles for pair in residues):
        raise InputError(
            second.source,
            f"no residue has the same angle here and in {other}",
            "Give both states the same `angles` and `positions`, and a `select` that overlaps.",
        )
    return residues, matched_by


def correspond(first: Dihedrals, second: Dihedrals) -> Correspondence:
    """Match the residues of two states, superpose any positions, and pool what they share."""
    residues, matched_by = match_residues(first, second)
    shared = [pair for pair in residues if pair.angles]
    cores = common_cores((first, second), [pair[:2] for pair in residues if all(pair[:2])])
    states = list(map(refitted, (first, second), cores))
    pooled = pool(states, [(pair[:2], pair.angles) for pair in shared])
    return Correspondence(residues, matched_by, shared, states, cores, pooled)
