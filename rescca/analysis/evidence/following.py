"""Which residues follow one number per frame: it is tested as if it were one more residue."""

from typing import NamedTuple

import numpy as np

from rescca.analysis.evidence.significance import FEWEST_TRANSITIONS
from rescca.analysis.evidence.testing import run_tests
from rescca.arrays import Array
from rescca.config.settings import Analysis
from rescca.kernel.moments import Stream, shifted_runs


class _WithSeries(Stream):
    """A stream's leading features, and after its last residue one whose feature is `values`."""

    def __init__(self, stream: Stream, values: Array) -> None:
        super().__init__(stream.dihedrals, stream.probabilities, stream.model.leading())
        self._values = values.astype(np.float32)

    def residue(self, index: int, frames: range | Array, turn: float = 0.0) -> Array:
        if index < len(self.model.bases):
            return super().residue(index, frames, turn)
        if not isinstance(frames, range):
            return self._values[None, frames]
        runs = shifted_runs(self.dihedrals.replica_bounds, frames, turn)
        return np.concatenate([self._values[run] for run in runs])[None]


class Following(NamedTuple):
    """Shape (R,): each residue's p-value, NaN if it is rigid, and the transitions behind it."""

    p: Array
    transitions: Array


def following(
    stream: Stream, values: Array, transitions: Array, settings: Analysis, threads: int
) -> Following:
    """Test each residue against (n,) `values` of variance 1.

    `transitions` (R,) are those of each residue's fit. Where a slow motion rules that fit, those of
    the motion that holds the evidence count. With too few of either, p is 1.
    """
    last, transitions = len(stream.model.bases), np.array(transitions)
    tests = run_tests(_WithSeries(stream, values), settings, threads, [[last]])
    p = tests.dependence[last, :last]
    for index in np.flatnonzero(np.isfinite(p) & (transitions < FEWEST_TRANSITIONS)).tolist():
        transitions[index] = max(transitions[index], tests.transitions(index, last))
    return Following(
        np.where(np.isfinite(p) & (transitions < FEWEST_TRANSITIONS), 1, p), transitions
    )
