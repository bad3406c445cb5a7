"""Which pairs owe their score to a run that is still relaxing, and whether that matters."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rescca.checks import Motion, find_relaxation, top_count
from rescca.ensemble import replica_of
from rescca.scores import CanonicalSample
from rescca.significance import SUPPORTED_Q, Tests, corrected_matrix
from rescca.studies.pairs.problem import Problem
from rescca.support import Array

# Drift changes the ranking once it puts this share of the top pairs there.
TOP_SHARE = 0.2

# A pair owes its place to drift if less than this share of its dependence outlasts it.
KEPT = 0.7


class Drift(NamedTuple):
    """The pairs that drift affects, as a matrix, and the frames to discard of each replica."""

    pairs: Array
    matters: bool = False
    discard: int = 0
    residues: Sequence[str] = ()


def find_drift(
    problem: Problem,
    motions: Mapping[str, Motion],
    matrices: Mapping[str, Array],
    tests: Tests | None,
    near: Array,
) -> Drift:
    """Unsupported pairs with a drifting residue that the start of the run makes look coupled.

    Those are the pairs that would be significant if the tests left the slow course in, and those
    with a top direct score that falls without the start. Without tests, any drift matters.
    """
    marked, count = np.zeros(near.shape, bool), len(motions)
    if (relaxation := find_relaxation(motions)) is None:
        return Drift(marked)
    bounds, frames = problem.dihedrals.replica_bounds, problem.arranged.frames
    elapsed = frames - bounds[replica_of(bounds, frames)]
    discard = int(elapsed[relaxation.settled].max())
    sample = CanonicalSample(problem.leading, problem.settings.seed)
    late, pairs = elapsed[sample.frames] >= discard, np.triu_indices(count, 1)
    drifting = np.isin(list(motions), relaxation.residues)
    direct, most = matrices["direct"][pairs], top_count(len(pairs[0]))
    top, spurious = direct >= np.sort(direct)[-most], np.zeros(len(direct), bool)
    suspect = drifting[pairs[0]] | drifting[pairs[1]]
    if tests:
        suspect &= matrices["dependence_q"][pairs] >= SUPPORTED_Q
        spurious = corrected_matrix(tests.with_drift(), near, count)[1][pairs] < SUPPORTED_Q
        spurious &= tests.dependence[pairs] > SUPPORTED_Q
    marked[pairs] = suspect & spurious
    always = np.ones_like(late)
    for a, b in np.transpose(pairs)[suspect & top & ~spurious].tolist():
        marked[a, b] = sample.dependence(a, b, late) < KEPT * sample.dependence(a, b, always)
    matters = (marked[pairs] & spurious).any() or (marked[pairs] & top).sum() >= TOP_SHARE * most
    return Drift(marked, bool(matters or not tests), discard, relaxation.residues)
