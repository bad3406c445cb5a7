"""Compare two states: which residues differ between them, and which couplings change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rescca.checks import Motion, all_motions
from rescca.ensemble import Arranged, Dihedrals, arrange, kish_size
from rescca.kernel import Model, Stream, angle_folds, automatic_regularization
from rescca.settings import Analysis
from rescca.significance import corrected, shift_p_values
from rescca.studies.comparisons.cautions import comparison_warnings
from rescca.studies.comparisons.changes import State, change_table, length_ratio, windows
from rescca.studies.comparisons.classification import separate
from rescca.studies.comparisons.conditions import Split
from rescca.studies.comparisons.correspondence import Correspondence, correspond
from rescca.studies.comparisons.distributions import distribution_table, shifts
from rescca.studies.observables.regression import (
    Regression,
    check_foldable,
    effective_samples,
    fine_model,
    low_rank,
)
from rescca.studies.pairs.problem import check_analysable

# Where no residue needs this many frames per independent sample, the frames are independent draws.
INDEPENDENT_FRAMES = 2.5


@dataclass(frozen=True, eq=False, repr=False)
class Differences:
    """The data of a `rescca.Comparison`, which describes it, and the `names` of its two states."""

    residues: pd.DataFrame
    pairs: pd.DataFrame
    labels: list[str]
    distributions: pd.DataFrame
    tsybakov: pd.DataFrame
    settings: dict[str, Any]
    summary: dict[str, Any]
    warnings: list[str]
    names: tuple[str, str] = ("first", "second")


def _own_model(
    state: int, matching: Correspondence, shared: Model, settings: Analysis, threads: int
) -> Model:
    """The shared bases where they fit this state's residues, and new ones for the rest."""
    dihedrals, bases = matching.states[state], {}
    for pair, basis in zip(matching.shared, shared.bases, strict=True):
        label = pair.second if state else pair.first
        same_angles = dihedrals.angle_names(label) == pair.angles
        if same_angles and angle_folds(dihedrals, label) == basis.kernel.folds:
            bases[label] = basis
    if columns := [name for name in dihedrals.columns if name.rpartition(":")[0] not in bases]:
        rest = dihedrals.view(columns=columns)
        fitted = fine_model(rest, settings, threads).bases
        bases |= dict(zip(rest.spans, fitted, strict=True))
    return Model(tuple(bases[label] for label in dihedrals.spans), shared.regularization)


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
    motions: Sequence[Mapping[str, Motion]],
    shared: Model,
    settings: Analysis,
    threads: int,
) -> list[State]:
    """Both states, with the residues that have variables in both."""
    paired = [p for p in matching.residues if p.first in motions[0] and p.second in motions[1]]
    labels = [pair.first for pair in paired], [pair.second for pair in paired]
    paces = np.array([[motions[i][label].inefficiency for label in labels[i]] for i in (0, 1)])
    ratio, states = length_ratio(matching.states, paces), []
    for i, excess in enumerate((max(ratio, 1), max(1 / ratio, 1))):
        stream = Stream(matching.states[i], _own_model(i, matching, shared, settings, threads))
        own_windows = windows(stream.dihedrals, excess, len(sides[1 - i].replicas))
        states.append(State(stream, excess, own_windows, labels[i], sides[i].replicas))
    return states


def _compare(
    sides: Sequence[Arranged], split: Split | None, settings: Analysis, threads: int
) -> Differences:
    """`split` is given where the `sides` are interleaved stretches of the same runs."""
    matching = correspond(sides[0].dihedrals, sides[1].dihedrals)
    if settings.regularization == "auto":
        smaller = min(kish_size(own.probabilities) for own in matching.states)
        settings = replace(settings, regularization=automatic_regularization(smaller))
    shared = fine_model(matching.pooled, settings, threads)

    motions = [all_motions(own, threads) for own in matching.states]
    independent = all(x.inefficiency < INDEPENDENT_FRAMES for own in motions for x in own.values())
    samples = list(map(effective_samples, matching.states, motions))
    both = 4 / (1 / samples[0] + 1 / samples[1])

    states = _states(matching, sides, motions, shared, settings, threads)
    pairs, settings, withheld = change_table(states, settings, threads)

    tested = replace(settings, shifts=0) if withheld else settings
    if split:
        separation, why = split.separate(matching.cores[0], shared, both, tested, threads)
        withheld = withheld or why
    else:
        pooled = Stream(matching.pooled, shared)
        fits = Regression(pooled, matching.labels, matching.folds, both, threads)
        separation = separate(fits, *matching.sample(settings.seed))
        if tested.shifts:
            leading, lengths = pooled.leading(), [own.excess for own in states]
            p = shift_p_values(leading, matching.states[0].n_frames, lengths, independent, threads)
            separation.residues["p"], separation.residues["q"] = corrected(p)
    residues = _residue_table(matching, separation.residues.assign(**shifts(matching)))
    warnings = comparison_warnings(residues, sides, motions, independent, bool(split))
    if withheld:
        pairs[["p", "q", "dependence_p", "dependence_q"]] = np.nan
        warnings.insert(0, withheld)

    summary = {
        "matched_by": matching.matched_by,
        "conformations": [side.dihedrals.n_frames for side in sides],
        "replicas": [len(side.replicas) for side in sides],
        "weights": [
            own.weights.settings.get("scheme", "uniform") if own.weights else "uniform"
            for own in (side.dihedrals for side in sides)
        ],
        "effective_samples": samples,
        "windows": [len(state.windows) for state in states],
        "window_share": [1 / state.excess for state in states],
        "independent_frames": independent,
        "interleaved": bool(split),
        "separation": separation.r2,
        "accuracy": separation.accuracy,
    }
    return Differences(
        residues,
        pairs,
        states[0].labels,
        distribution_table(matching),
        separation.tsybakov,
        settings.recorded(),
        summary,
        warnings,
    )


def between_ensembles(
    first: Dihedrals, second: Dihedrals, settings: Analysis, threads: int
) -> Differences:
    """Compare two `weighted` ensembles."""
    settings, warnings = low_rank(settings)
    warnings += check_foldable(first)
    check_foldable(second)
    for own in (first, second):
        check_analysable(own, settings)
    found = _compare([arrange(first), arrange(second)], None, settings, threads)
    # The first state's own analysis shows the warnings about its input.
    theirs = [f"Second state: {x}" for x in second.all_warnings if x not in first.all_warnings]
    return replace(found, warnings=warnings + found.warnings + theirs)


def within_ensemble(
    dihedrals: Dihedrals, where: ArrayLike, settings: Analysis, threads: int
) -> Differences:
    """Compare the frames of a `weighted` ensemble that a mask marks with the rest."""
    settings, warnings = low_rank(settings)
    warnings += check_foldable(dihedrals)
    check_analysable(dihedrals, settings)
    split = Split.of(dihedrals, where)
    if few := split.too_few():
        settings, warnings = replace(settings, shifts=0), [*warnings, few]
    found = _compare(split.states, split if split.switching.any() else None, settings, threads)
    summary = found.summary | {"visits": len(split.visits), "tested": not few}
    return replace(found, summary=summary, warnings=warnings + found.warnings)
