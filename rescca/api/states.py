"""Two states and observables: what differs, what carries it, and fits that predict either."""

import html
import warnings
from dataclasses import dataclass
from typing import Any, Literal

from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from rescca.ensemble import Dihedrals, weighted
from rescca.report import (
    comparison_summary,
    draw_prediction,
    draw_separation,
    observable_summary,
    styled,
)
from rescca.settings import Analysis, analysis_settings
from rescca.studies import (
    Attribution,
    Differences,
    Predictor,
    attribute,
    between_ensembles,
    fit_classifier,
    fit_observable,
    low_rank,
    within_ensemble,
)
from rescca.support import InputError, available_threads


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Differences):
    """What differs between two states. ``docs/comparing.md`` describes each column.

    Attributes
    ----------
    residues
        A row per residue of either state, best separation first.
    pairs
        A row per pair, best-supported largest change first. Differences are second minus first.
    labels
        The residues of `pairs`, in the first state's order and under its labels.
    distributions
        A histogram per residue, angle and state (0 or 1).
    tsybakov
        For all residues together: the held-out `share` of frames with |f| ≤ `level`.
    settings
        The analysis keywords, with the λ and γ that both states share.
    """

    def __repr__(self) -> str:
        return f"<Comparison: {len(self.labels)} residues, {len(self.warnings)} warnings>"

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(comparison_summary(self))}</pre>"

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw how well each residue tells the two states apart, and return the axes."""
        with styled(ax) as axes:
            draw_separation(axes, self)
        return axes


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Attribution):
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

    def __repr__(self) -> str:
        return f"<Explanation: {len(self.residues)} residues, together R² = {self.r2:.2f}>"

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(observable_summary(self, 'Observable'))}</pre>"

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each residue's R² along the sequence, and return the axes."""
        with styled(ax) as axes:
            draw_prediction(axes, self)
        return axes


def compare(
    first: Dihedrals,
    second: Dihedrals | None = None,
    first_probabilities: ArrayLike | None = None,
    second_probabilities: ArrayLike | None = None,
    *,
    where: ArrayLike | None = None,
    **keywords: Any,
) -> Comparison:
    """Find the residues that separate two states, and the pairs whose coupling changes.

    Parameters
    ----------
    first, second
        From `rescca.load`: two forms of one protein. Differences are second minus first.
    first_probabilities, second_probabilities
        The probability of each conformation, up to a factor. By default each ensemble's own.
    where
        In place of `second`: a mask of the frames of `first` that are the second state, such as
        ``first.observables["gap"] < 5``. The other frames are the first state.
    keywords
        Those of `rescca.analyze`, for both states. ``auto`` takes the larger λ and γ.

    Raises
    ------
    InputError
        If the sequences do not align, the states share no angle, or one has under 10 frames.
    """
    if isinstance(first_probabilities, Dihedrals):
        remedy = 'For three or more, use `rescca.panel({"a": a, "b": b, "c": c})`.'
        raise InputError(None, "`compare` takes two ensembles", remedy)
    settings, threads = analysis_settings(**keywords), available_threads()
    first = weighted(first, first_probabilities, "first")
    if where is None and second is not None:
        second = weighted(second, second_probabilities, "second")
        return Comparison(**vars(between_ensembles(first, second, settings, threads)))
    if where is None or second is not None or second_probabilities is not None:
        cause = "`compare` needs either `second` or `where`, and not both"
        raise InputError(None, cause, "With `where`, give the weights as `first_probabilities`.")
    return Comparison(**vars(within_ensemble(first, where, settings, threads)))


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
    settings, ensemble = analysis_settings(**keywords), weighted(dihedrals, probabilities)
    return Explanation(**vars(attribute(ensemble, values, source, settings, available_threads())))


def _fit_settings(keywords: dict[str, Any]) -> Analysis:
    """A fit has no list of warnings, so its one is a Python warning."""
    settings, notes = low_rank(analysis_settings(**keywords))
    for note in notes:
        warnings.warn(note, stacklevel=3)
    return settings


def regress(
    dihedrals: Dihedrals, values: ArrayLike, probabilities: ArrayLike | None = None, **keywords: Any
) -> Predictor:
    """Fit (n,) `values` by kernel ridge regression on the sum of all residues' kernels.

    The penalty follows `ridge.schedule`, with its constant cross-validated on contiguous blocks.
    `keywords` are those of `rescca.analyze`.
    """
    ensemble = weighted(dihedrals, probabilities)
    return fit_observable(ensemble, values, _fit_settings(keywords), available_threads())


def classify(
    first: Dihedrals,
    second: Dihedrals,
    first_probabilities: ArrayLike | None = None,
    second_probabilities: ArrayLike | None = None,
    *,
    loss: Literal["squared", "hinge"] = "squared",
    **keywords: Any,
) -> Predictor:
    """Fit f, negative in the first state and positive in the second, on their shared angles.

    The states count equally, whatever their lengths. The ``hinge`` loss gives the support vector
    machine, on at most `SAMPLE_FRAMES` frames of each state and with the ridge fit's penalty.
    `keywords` are those of `rescca.analyze`.
    """
    if loss not in ("squared", "hinge"):
        raise InputError(None, f"`loss` is {loss!r}", "Choose squared or hinge.")
    first = weighted(first, first_probabilities, "first")
    second = weighted(second, second_probabilities, "second")
    return fit_classifier(first, second, loss, _fit_settings(keywords), available_threads())
