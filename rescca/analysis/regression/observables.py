"""Which residues carry an observable: the held-out R² of each, and the evidence for it."""

import html
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rescca.analysis.diagnostics.motion import all_motions
from rescca.analysis.regression import fitting
from rescca.analysis.scores.canonical import SAMPLE_FRAMES
from rescca.arrays import Array
from rescca.ensemble.arrangement import arrange
from rescca.ensemble.blocks import replica_of
from rescca.ensemble.dihedrals import Dihedrals
from rescca.errors import InputError
from rescca.inference.series import following
from rescca.inference.transitions import FEWEST_TRANSITIONS, switches
from rescca.kernel.basis import subsample
from rescca.kernel.moments import Stream
from rescca.parallel import available_threads
from rescca.wording import counted, listing

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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

    def _repr_html_(self) -> str:
        from rescca.report.files.observable import observable_summary

        return f"<pre>{html.escape(observable_summary(self, 'Observable'))}</pre>"

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each residue's R² along the sequence, and return the axes."""
        from rescca.report.figures.plots import plot_explanation

        return plot_explanation(self, ax)


def measured(dihedrals: Dihedrals, key: str) -> Array:
    """An observable that was measured as the frames were read.

    Only a dihedral is ever negative. Its circle is cut where it is emptiest, to split no well.
    """
    if key not in dihedrals.observables:
        known = f"Choose from {listing(list(dihedrals.observables))}, or give one number per frame."
        remedy = known if dihedrals.observables else "Ask `rescca.load` for it with `observables`."
        raise InputError(dihedrals.source, f"no observable {key!r} was measured", remedy)
    values = np.asarray(dihedrals.observables[key], float)
    if not -180 <= values.min() < 0 or values.max() > 180:
        return values
    counts, edges = np.histogram((values + 195) % 360 - 195, 12, (-195, 165))
    return np.where(values < edges[counts.argmin()] + 15, values + 360, values)


def explain(
    dihedrals: Dihedrals,
    values: ArrayLike | str,
    probabilities: ArrayLike | None = None,
    *,
    source: str | None = None,
    **keywords: Any,
) -> Explanation:
    """Find the residues whose variables predict an observable.

    Parameters
    ----------
    values
        Shape (n,): the observable. Or the key of one in `dihedrals.observables`.
    probabilities
        Shape (n,): the probability of each conformation, up to a factor.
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
    p, notes = fitting.frame_weights(dihedrals, probabilities)
    if isinstance(values, str):
        values, source = measured(dihedrals, values), source or f"the observable {values!r}"
    y, mean, spread = fitting.standardised(values, p, source)
    arranged = arrange(dihedrals, p, y)
    kept, p, y = arranged.dihedrals, arranged.probabilities, y[arranged.frames]
    model = fitting.fine_model(kept, p, settings, threads)
    samples = fitting.effective_samples(p, all_motions(kept, p, threads))
    fits = fitting.Regression(Stream(kept, p, model), y, fitting.time_folds(p), samples, threads)
    together, r2 = fits.together, np.array([fit.r2 for fit in fits.singles])
    frames = subsample(p, SAMPLE_FRAMES, settings.seed)[0]
    joint, singles, transitions = fits.held_out(frames)
    predicted = {"observed": y[frames], "all": joint, "best": singles[r2.argmax()]}

    residues = pd.DataFrame({"residue": list(dihedrals.spans), "r2": r2, "p": np.nan, "q": np.nan})
    residues["transitions"] = transitions
    own = switches(y[frames], replica_of(kept.replica_bounds, frames))
    if settings.shifts:
        found = following(fits.stream, arranged.replicas, y, settings, threads)
        residues = residues.assign(p=found.p, q=found.q, transitions=found.transitions)
        own, warnings = found.own, [*filter(None, [found.withheld]), *warnings]
    if own < FEWEST_TRANSITIONS:
        warnings.append(
            f"Slow observable: it passes between its low and high values {counted(own, 'time')}, "
            f"and a residue cannot be significant with fewer than {FEWEST_TRANSITIONS}. Any slow "
            "residue may follow it by chance. Run longer."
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
    predictions = pd.DataFrame(predicted, pd.Index(arranged.frames[frames], name="frame"))
    return Explanation(
        residues.sort_values("r2", ascending=False, kind="stable", ignore_index=True),
        list(dihedrals.spans),
        together.r2,
        predictions.sort_index() * spread + mean,
        asdict(settings) | {"kappa": list(settings.kappa), "regularization": model.regularization},
        summary,
        warnings + notes,
    )
