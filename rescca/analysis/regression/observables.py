"""Which residues carry an observable: held-out R², tested against circular shifts in time."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rescca.analysis.diagnostics.motion import all_motions
from rescca.analysis.evidence.significance import FEWEST_TRANSITIONS, q_values, shift_test
from rescca.analysis.regression import fitting
from rescca.analysis.scores.canonical import SAMPLE_FRAMES, switches
from rescca.arrays import Array
from rescca.config.settings import Analysis
from rescca.ensemble.blocks import (
    equal_blocks,
    replica_of,
)
from rescca.ensemble.dihedrals import Dihedrals
from rescca.kernel.basis import subsample
from rescca.kernel.moments import Stream
from rescca.parallel import available_threads

# Shifting one column costs little, so each of the config's `shifts` buys this many.
SHIFT_FACTOR = 4


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """How well the angles predict an observable. ``docs/comparing.md`` describes each column.

    Attributes
    ----------
    residues
        A row per residue, best first.
    labels
        The residues in file order.
    r2
        The held-out R² of all residues together.
    predictions
        For a sample of frames: the `observed` value, and the held-out prediction from the `best`
        residue and from `all`.
    """

    residues: pd.DataFrame
    labels: list[str]
    r2: float
    predictions: pd.DataFrame
    settings: dict[str, Any]
    summary: dict[str, Any]
    warnings: list[str]

    def __repr__(self) -> str:
        return f"<Explanation: {len(self.residues)} residues, together R² = {self.r2:.2f}>"


class _Shifts:
    """The observable, rotated in time within each replica.

    Weights may follow the angles or the observable (a bias on it). The first null leaves them with
    the angles; where they are unequal, a second moves them with the observable.
    """

    def __init__(self, dihedrals: Dihedrals, p: Array, y: Array, settings: Analysis) -> None:
        count = SHIFT_FACTOR * settings.shifts
        self._bounds, self._p, self._y = dihedrals.replica_bounds, p, y
        longest = np.diff(self._bounds).max()
        jitter = np.random.default_rng(settings.seed).random(count)
        self.turns = (np.arange(count) + jitter) / max(count, 1)
        self.lags = np.floor(self.turns * longest) / longest
        self.nulls = 2 if np.ptp(p) > 1e-9 * p.max() else 1

    def _sources(self, frames: range) -> Array:
        """Shape (frames, shifts): the frame whose value moves to each."""
        rows = np.arange(frames.start, frames.stop)[:, None]
        replica = replica_of(self._bounds, rows)
        low, length = self._bounds[replica], np.diff(self._bounds)[replica]
        return low + (rows - low + (self.turns * length).astype(np.int64)) % length

    def table(self, features: int) -> Array:
        """Zeros for `tally` to fill. Its two extra rows gain Σ p y and Σ p y²."""
        return np.zeros((features + 2, self.nulls * len(self.turns)))

    def tally(self, frames: range, features: Array) -> tuple[slice, Array]:
        """Σ p y g over one chunk, for each shift."""
        sources = self._sources(frames)
        y, p = self._y[sources], self._p[frames.start : frames.stop, None]
        weighted = np.hstack([p * y, self._p[sources] * y][: self.nulls])
        squares = (weighted * np.tile(y, self.nulls)).sum(axis=0)
        products = features @ weighted.astype(features.dtype)
        return slice(None), np.vstack([products, weighted.sum(axis=0), squares])

    def p_values(self, table: Array, fits: fitting.Regression) -> Array:
        """Shape (R,), for the regularized canonical correlation of residue and observable."""
        sums, squares = table[-2:]
        spread = np.sqrt(np.maximum(squares - sums**2, 1e-12))
        scores = []
        for block in fits.stream.model.blocks:
            mean, covariance, transform = fits.whitened(block)
            shifted = (table[block] - np.outer(mean, sums)) / spread
            cross = np.column_stack([covariance[:-1, -1], shifted])
            scores.append(np.linalg.norm(transform.T @ cross, axis=0))
        observed, *nulls = np.split(np.array(scores).T, 1 + len(self.turns) * np.arange(self.nulls))
        lags = np.broadcast_to(self.lags[:, None], nulls[0].shape)
        return np.max([shift_test(observed[0], null, lags).p for null in nulls], axis=0)


def explain(
    dihedrals: Dihedrals,
    values: ArrayLike,
    probabilities: ArrayLike | None = None,
    *,
    source: str | None = None,
    **keywords: Any,
) -> Explanation:
    """Find the residues whose angles predict an observable.

    Parameters
    ----------
    values, probabilities
        Shape (n,): the observable, and the probability of each conformation up to a factor.
    source
        The file that the values came from, for messages.
    keywords
        Those of `rescca.analyze`.

    Raises
    ------
    InputError
        Unless there is one finite value per conformation, and the values vary.
    """
    (settings, warnings), threads = fitting.low_rank(keywords), available_threads()
    p = fitting.frame_weights(dihedrals, probabilities)
    y, mean, spread = fitting.standardised(values, p, source)
    model = fitting.fine_model(dihedrals, p, settings, threads)
    samples = fitting.effective_samples(p, all_motions(dihedrals, p, threads))
    blocks = [[block] for block in equal_blocks(p, range(len(p)), fitting.FOLDS)]
    shifts = _Shifts(dihedrals, p, y, settings)
    table = shifts.table(int(model.offsets[-1]))
    stream = Stream(dihedrals, p, model, threads)
    fits = fitting.Regression(stream, y, blocks, samples, threads, (shifts.tally, table))
    together, r2 = fits.together, np.array([fit.r2 for fit in fits.singles])
    frames = subsample(p, SAMPLE_FRAMES, settings.seed)[0]
    joint, singles, transitions = fits.held_out(frames)
    predicted = {"observed": y[frames], "all": joint, "best": singles[r2.argmax()]}

    residues = pd.DataFrame({"residue": list(dihedrals.spans), "r2": r2, "p": np.nan, "q": np.nan})
    residues["transitions"] = transitions
    own = switches(y[frames], replica_of(dihedrals.replica_bounds, frames))
    if settings.shifts:
        vouched = (r2 > 0) & (np.minimum(transitions, own) >= FEWEST_TRANSITIONS)
        tested = np.where(vouched, shifts.p_values(table, fits), 1.0)
        residues["p"], residues["q"] = np.nan_to_num(tested, nan=1.0), q_values(tested)
    if own < FEWEST_TRANSITIONS:
        warnings.append(
            f"Slow observable: it passes between its low and high values {own} "
            f"time{'s' * (own != 1)}, and a residue cannot be significant with fewer than "
            f"{FEWEST_TRANSITIONS}. Any slow residue may follow it by chance. Run longer."
        )
    summary = {
        "conformations": dihedrals.n_frames,
        "replicas": len(dihedrals.replica_bounds) - 1,
        "effective_samples": samples,
        "mean": mean,
        "deviation": spread,
        "transitions": own,
        "penalty": together.penalty,
    }
    return Explanation(
        residues.sort_values("r2", ascending=False, kind="stable", ignore_index=True),
        list(dihedrals.spans),
        together.r2,
        (pd.DataFrame(predicted, index=pd.Index(frames, name="frame")) * spread + mean),
        asdict(settings) | {"kappa": list(settings.kappa), "regularization": model.regularization},
        summary,
        warnings,
    )
