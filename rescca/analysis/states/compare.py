"""Compare two states: which residues differ between them, and which couplings change."""

import html
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rescca.analysis.diagnostics.motion import all_motions
from rescca.analysis.regression.fitting import (
    Regression,
    effective_samples,
    fine_model,
    frame_weights,
    low_rank,
)
from rescca.analysis.scores.stages import check_analysable
from rescca.analysis.states import cautions, changes
from rescca.analysis.states.classification import Labelled
from rescca.analysis.states.conditions import Split
from rescca.analysis.states.correspondence import Correspondence, correspond
from rescca.analysis.states.distributions import distribution_table, shifts
from rescca.analysis.states.pairs import change_table
from rescca.analysis.states.separation import separate
from rescca.arrays import Array
from rescca.config.settings import Analysis
from rescca.ensemble.arrangement import Arranged, arrange
from rescca.ensemble.blocks import kish_size
from rescca.ensemble.dihedrals import Dihedrals
from rescca.ensemble.excerpts import excerpt
from rescca.errors import InputError
from rescca.inference.differences import shift_p_values
from rescca.inference.rates import SUPPORTED_Q, corrected
from rescca.kernel.model import Model, automatic_regularization
from rescca.kernel.moments import Stream
from rescca.kernel.von_mises import angle_folds
from rescca.parallel import available_threads

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Where no residue needs this many frames per independent sample, the frames are independent draws.
INDEPENDENT_FRAMES = 2.5

# The time steps differ if the median residue is this many times slower in one state.
OTHER_PACE = 1.5


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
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

    residues: pd.DataFrame
    pairs: pd.DataFrame
    labels: list[str]
    distributions: pd.DataFrame
    tsybakov: pd.DataFrame
    settings: dict[str, Any]
    summary: dict[str, Any]
    warnings: list[str]

    def __repr__(self) -> str:
        return f"<Comparison: {len(self.labels)} residues, {len(self.warnings)} warnings>"

    def _repr_html_(self) -> str:
        from rescca.report.files.comparison import comparison_summary

        return f"<pre>{html.escape(comparison_summary(self, ('first', 'second')))}</pre>"

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw how well each residue tells the two states apart, and return the axes."""
        from rescca.report.figures.plots import plot_comparison

        return plot_comparison(self, ax)


def _own_model(
    state: int,
    dihedrals: Dihedrals,
    probabilities: Array,
    matching: Correspondence,
    shared: Model,
    settings: Analysis,
    threads: int,
) -> Model:
    """The shared bases where they fit this state's residues, and new ones for the rest."""
    bases = {
        label: basis
        for pair, basis in zip(matching.shared, shared.bases, strict=True)
        if dihedrals.angle_names(label := (pair.first, pair.second)[state]) == pair.angles
        and angle_folds(dihedrals, label) == basis.kernel.folds
    }
    if columns := [name for name in dihedrals.columns if name.rpartition(":")[0] not in bases]:
        rest = excerpt(dihedrals, columns=columns)
        fitted = fine_model(rest, probabilities, settings, threads).bases
        bases |= dict(zip(rest.spans, fitted, strict=True))
    return Model(tuple(bases[label] for label in dihedrals.spans), shared.regularization)


def _length_ratio(sizes: Sequence[float], paces: Array) -> float:
    """The first state's effective length over the second's.

    `sizes` are the Kish sizes, and `paces` (2, residues) the frames per independent sample.
    """
    slower = float(np.median(paces[0] / paces[1]))
    ratio = sizes[0] / sizes[1] / (slower if max(slower, 1 / slower) > OTHER_PACE else 1)
    return ratio if max(ratio, 1 / ratio) > changes.SAME_LENGTH else 1.0


def _residue_table(matching: Correspondence, separated: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame(
        matching.residues, columns=["residue", "other_residue", "status", "angles"]
    )
    table["angles"] = table.angles.map(" ".join)
    table = table.join(separated.set_index(table.index[table.angles != ""]))
    order = ["residue", "other_residue", "separation", "p", "q", "status", "accuracy"]
    table = table[[*order, "transitions", "angles", *table.columns.intersection(["shift"])]]
    return table.sort_values(
        ["separation", "p"], ascending=[False, True], kind="stable", ignore_index=True
    )


def _states(
    matching: Correspondence,
    sides: Sequence[Arranged],
    paces: Sequence[dict[str, float]],
    shared: Model,
    settings: Analysis,
    threads: int,
) -> list[changes.State]:
    """Both states, with the residues that have variables in both. `paces` are by label."""
    weights = [side.probabilities for side in sides]
    paired = [p[:2] for p in matching.residues if p.first in paces[0] and p.second in paces[1]]
    slowness = np.array([[paces[0][a], paces[1][b]] for a, b in paired]).T
    ratio, states = _length_ratio([kish_size(p) for p in weights], slowness), []
    for i, (dihedrals, p) in enumerate(zip(matching.states, weights, strict=True)):
        excess = max((ratio, 1 / ratio)[i], 1)
        windows = changes.windows(
            dihedrals, p, excess, len(matching.states[1 - i].replica_bounds) - 1
        )
        model = _own_model(i, dihedrals, p, matching, shared, settings, threads)
        positions = pd.Index(dihedrals.spans).get_indexer([pair[i] for pair in paired])
        stream = Stream(dihedrals, p, model)
        states.append(changes.State(stream, excess, windows, positions, sides[i].replicas))
    return states


def _compare(
    sides: Sequence[Arranged], split: Split | None, settings: Analysis, warnings: list[str]
) -> Comparison:
    """`split` is given where the `sides` are interleaved stretches of the same runs."""
    threads, weights = available_threads(), [side.probabilities for side in sides]
    matching = correspond(sides[0].dihedrals, sides[1].dihedrals)
    if settings.regularization == "auto":
        smaller = min(map(kish_size, weights))
        settings = replace(settings, regularization=automatic_regularization(smaller))
    data = Labelled.of(*weights)
    shared = fine_model(matching.pooled, data.probabilities, settings, threads)

    motions = [all_motions(d, p, threads) for d, p in zip(matching.states, weights, strict=True)]
    paces = [{label: motion.inefficiency for label, motion in own.items()} for own in motions]
    independent = all(max(own.values()) < INDEPENDENT_FRAMES for own in paces)
    samples = [effective_samples(p, own) for p, own in zip(weights, motions, strict=True)]
    both = 4 / (1 / samples[0] + 1 / samples[1])
    states = _states(matching, sides, paces, shared, settings, threads)
    if settings.direct_regularization == "auto":
        gamma = max(state.scores(0, settings, threads).direct_regularization for state in states)
        settings = replace(settings, direct_regularization=gamma)
    labels = np.array(list(matching.states[0].spans))[states[0].residues].tolist()
    pairs, withheld = change_table(labels, states, settings, threads)

    tested = replace(settings, shifts=0) if withheld else settings
    if split:
        separation, why = split.separate(matching.cores[0], shared, both, tested, threads)
        withheld = withheld or why
    else:
        pooled = Stream(matching.pooled, data.probabilities, shared)
        fits = Regression(pooled, data.labels, data.folds, both, threads)
        separation = separate(fits, data.labels, *data.sample(settings.seed))
        if tested.shifts:
            leading, excess = pooled.narrowed(shared.leading()), [state.excess for state in states]
            p = shift_p_values(leading, len(weights[0]), excess, independent, threads)
            separation.residues["p"], separation.residues["q"] = corrected(p)
    residues = _residue_table(matching, separation.residues.assign(**shifts(matching.pooled, data)))
    if withheld:
        pairs[["p", "q", "dependence_p", "dependence_q"]] = np.nan
        warnings.insert(0, withheld)

    summary = {
        "matched_by": matching.matched_by,
        "conformations": [side.dihedrals.n_frames for side in sides],
        "replicas": [len(side.replicas) for side in sides],
        "effective_samples": samples,
        "windows": [len(state.windows) for state in states],
        "window_share": [1 / state.excess for state in states],
        "independent_frames": independent,
        "separation": separation.r2,
        "accuracy": separation.accuracy,
    }
    differing = residues[~(residues.q >= SUPPORTED_Q)]
    for i, (name, column) in enumerate({"first": "residue", "second": "other_residue"}.items()):
        named = () if split else set(differing[column])
        warnings += cautions.sampling_warnings(name, weights[i], motions[i], named)
    warnings += cautions.untested_warnings(residues)
    warnings += [] if split else cautions.lone_run_warnings(residues, summary)
    return Comparison(
        residues,
        pairs,
        labels,
        distribution_table(matching.states, weights, matching.residues),
        separation.tsybakov,
        asdict(settings) | {"kappa": list(settings.kappa)},
        summary,
        warnings,
    )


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
        The probability of each conformation, up to a factor. Equal by default.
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
    settings, warnings = low_rank(keywords)
    p, notes = frame_weights(first, first_probabilities, "first")
    check_analysable(first, settings)
    if where is None and second is not None:
        theirs, more = frame_weights(second, second_probabilities, "second")
        check_analysable(second, settings)
        found = _compare(
            [arrange(first, p), arrange(second, theirs)], None, settings, warnings + notes
        )
        # The first state's own analysis shows the warnings about its input.
        own = [text for text in (*second.warnings, *more) if text not in first.warnings]
        return replace(found, warnings=found.warnings + [f"Second state: {text}" for text in own])
    if where is None or second is not None or second_probabilities is not None:
        cause = "`compare` needs either `second` or `where`, and not both"
        raise InputError(None, cause, "With `where`, give the weights as `first_probabilities`.")
    split = Split.of(first, p, where)
    few = split.too_few()
    tested = replace(settings, shifts=0) if few else settings
    warnings += [*notes, few] if few else notes
    found = _compare(split.states, split if split.switching.any() else None, tested, warnings)
    return replace(found, summary=found.summary | {"visits": len(split.visits), "tested": not few})
