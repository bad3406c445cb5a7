"""Which residues follow one number per frame: it is tested as if it were one more residue."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rescca.kernel import Stream, shifted_runs
from rescca.protein import side_chain_distances
from rescca.settings import Analysis
from rescca.significance.findings import direct_p_values
from rescca.significance.pairs import run_tests
from rescca.significance.rates import corrected, failure
from rescca.significance.transitions import FEWEST_TRANSITIONS
from rescca.support import Array


class _WithSeries(Stream):
    """A stream's leading features, and after its last residue one whose feature is `values`."""

    def __init__(self, stream: Stream, values: Array) -> None:
        super().__init__(stream.dihedrals, stream.model.leading(), stream)
        self._values = values.astype(np.float32)

    def residue(self, index: int, frames: range | Array, turn: float = 0.0) -> Array:
        if index < len(self.model.bases):
            return super().residue(index, frames, turn)
        if not isinstance(frames, range):
            return self._values[None, frames]
        runs = shifted_runs(self.dihedrals.replica_bounds, frames, turn)
        return np.concatenate([self._values[run] for run in runs])[None]


class Following(NamedTuple):
    """Shape (R,): each residue's p- and q-value, which are NaN if `withheld`, and transitions.

    `own` counts the transitions of the series itself.
    """

    p: Array
    q: Array
    transitions: Array
    own: int
    withheld: str


def following(
    stream: Stream, listed: Sequence[int], values: Array, settings: Analysis, threads: int
) -> Following:
    """Test each residue against (n,) `values` of variance 1. `listed` is as in `Tests`."""
    last, both = len(stream.model.bases), _WithSeries(stream, values)
    both.keep_features(threads)
    tests = run_tests(both, listed, settings, threads, [[last]])
    p, counts = tests.dependence[:last, last], np.zeros(last + 1, int)
    moving = np.flatnonzero(np.append(np.isfinite(p), True))
    counts[moving] = tests.transitions(np.column_stack([moving, np.full(len(moving), last)]))
    p, q = corrected(np.where(np.isfinite(p) & (counts[:last] < FEWEST_TRANSITIONS), 1, p))
    distances = side_chain_distances(stream.dihedrals.typical, list(stream.dihedrals.spans))
    # No direct p-value is below that of the dependence, so most ensembles need no regression.
    why = failure(tests.dependence[:last, :last], distances) and failure(
        direct_p_values(tests)[:last, :last], distances
    )
    if why:
        p = q = np.full(last, np.nan)
    return Following(p, q, counts[:last], int(counts[last]), why)
