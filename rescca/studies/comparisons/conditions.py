"""Two states within one ensemble: the frames that meet a condition, and the rest.

They are interleaved stretches of the same runs. So frames are held out by time, and a residue is
tested as against an observable: whether it follows the switches in and out of the condition.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rescca.ensemble import Arranged, Core, Dihedrals, arrange, refitted, replica_of
from rescca.kernel import Model, Stream, subsample
from rescca.scores import SAMPLE_FRAMES
from rescca.settings import Analysis, Condition
from rescca.significance import FEWEST_TRANSITIONS, following
from rescca.studies.comparisons.classification import Separation, separate
from rescca.studies.observables.regression import FEWEST_FRAMES, Regression, time_folds
from rescca.support import Array, InputError, counted

# What the frames that do not meet a condition are called.
OTHERS = "other frames"

# Visits that begin in the same one of this many parts of the run count once, as flicker would.
PARTS = 100


def meeting(values: Array, condition: Condition, source: object) -> Array:
    """The (n,) mask of the `values` that meet a condition. Both sides must have some frames."""
    low = -np.inf if condition.above is None else condition.above
    mask = (values > low) & (values < (np.inf if condition.below is None else condition.below))
    if min(mask.sum(), (~mask).sum()) < FEWEST_FRAMES:
        raise InputError(
            str(source),
            f"the condition on {condition.observable!r} is met in {mask.sum():,} of "
            f"{counted(len(mask), 'frame')}, and either side needs {FEWEST_FRAMES}",
            f"It runs from {values.min():.4g} to {values.max():.4g}, with a median of "
            f"{np.median(values):.4g}. Choose `below` or `above` well within that range.",
        )
    return mask


@dataclass(frozen=True, eq=False)
class Split:
    """An ensemble, and the mask of those of its frames that meet the condition."""

    whole: Arranged
    mask: Array

    @classmethod
    def of(cls, dihedrals: Dihedrals, where: ArrayLike) -> Self:
        """Check a user's mask."""
        mask, remedy = np.asarray(where), "Give True or False per conformation, as `gap < 5` does."
        if mask.shape != (frames := dihedrals.n_frames,) or mask.dtype != bool:
            cause = f"`where` holds {mask.size:,} of {mask.dtype} for {frames:,} conformations"
            raise InputError(dihedrals.source, cause, remedy)
        whole = arrange(dihedrals, mask)
        mask = mask[whole.frames]
        if min(mask.sum(), (~mask).sum()) < FEWEST_FRAMES:
            cause = f"the condition is met in {mask.sum():,} of {len(mask):,} frames with weight"
            remedy = f"Choose one that leaves at least {FEWEST_FRAMES} on either side."
            raise InputError(dihedrals.source, cause, remedy)
        return cls(whole, mask)

    @property
    def states(self) -> list[Arranged]:
        """The rest, then the frames that meet the condition."""
        whole, listed = self.whole.dihedrals, self.whole.replicas
        sides = (
            arrange(whole.reweighted(whole.probabilities * x)) for x in (~self.mask, self.mask)
        )
        return [replace(own, replicas=tuple(listed[i] for i in own.replicas)) for own in sides]

    @property
    def visits(self) -> Array:
        """The first frame of each stretch that meets the condition."""
        fresh = np.append(True, ~self.mask[:-1])
        fresh[self.whole.dihedrals.replica_bounds[:-1]] = True
        return np.flatnonzero(self.mask & fresh)

    @property
    def switching(self) -> Array:
        """Whether each replica has frames on both sides."""
        bounds = self.whole.dihedrals.replica_bounds
        met = np.add.reduceat(self.mask, bounds[:-1], dtype=int)
        return (met > 0) & (met < np.diff(bounds))

    def too_few(self) -> str:
        """Why nothing can be tested, or nothing. Whole replicas on either side can always be."""
        visits = self.visits
        inside = visits[self.switching[replica_of(self.whole.dihedrals.replica_bounds, visits)]]
        apart = len(np.unique(inside * PARTS // len(self.mask)))
        if apart >= FEWEST_TRANSITIONS or not self.switching.any():
            return ""
        return (
            f"Too few visits: the runs enter or leave the condition on {counted(apart, 'occasion')}"
            f", and a test needs {FEWEST_TRANSITIONS}. The differences describe these frames only, "
            "and have no q-values. Run longer, or add replicas."
        )

    def separate(
        self, core: Core | None, model: Model, samples: float, settings: Analysis, threads: int
    ) -> tuple[Separation, str]:
        """Regress the side on each residue, and test it. Says why, if the q-values are withheld."""
        dihedrals, p = refitted(self.whole.dihedrals, core), self.whole.dihedrals.probabilities
        share, labels = p @ self.mask, np.where(self.mask, 1, -1).astype(np.int8)
        even = p / np.where(self.mask, share, 1 - share) / 2
        stream = Stream(dihedrals.reweighted(even), model)
        fits = Regression(stream, labels, time_folds(even), samples, threads)
        found = separate(fits, *subsample(even, 2 * SAMPLE_FRAMES, settings.seed))
        if not settings.shifts:
            return found, ""
        values = (self.mask - share) / np.sqrt(share * (1 - share))
        tested = following(Stream(dihedrals, model), self.whole.replicas, values, settings, threads)
        residues = found.residues.assign(
            p=tested.p, q=tested.q, transitions=pd.array(tested.transitions, "Int64")
        )
        return found._replace(residues=residues), tested.withheld
