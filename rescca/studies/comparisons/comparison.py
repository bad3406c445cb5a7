"""Compare two states: which residues differ between them, and which couplings change."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rescca.checks import all_motions
from rescca.ensemble import Arranged, Dihedrals, arrange, kish_size
from rescca.kernel import Model, Stream, angle_folds, automatic_regularization
from rescca.settings import Analysis
from rescca.significance import SUPPORTED_Q, corrected, shift_p_values
from rescca.studies.comparisons import cautions, changes
from rescca.studies.comparisons.classification import Labelled, separate
from rescca.studies.comparisons.conditions import Split
from rescca.studies.comparisons.correspondence import Correspondence, correspond
from rescca.studies.comparisons.distributions import distribution_table, shifts
from rescca.studies.comparisons.pairs import change_table
from rescca.studies.observables.regression import (
    Regression,
    check_foldable,
    effective_samples,
    fine_model,
    low_rank,
)
from rescca.studies.pairs.problem import check_analysable
from rescca.support import Array

# Where no residue needs this many frames per independent sample, the frames are independent draws.
INDEPENDENT_FRAMES = 2.5

# The time steps differ if the median residue is this many times slower in one state.
OTHER_PACE = 1.5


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
    state: int,
    dihedrals: Dihedrals,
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
        rest = dihedrals.view(columns=columns)
        fitted = fine_model(rest, settings, threads).bases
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
    sizes = [kish_size(own.probabilities) for own in matching.states]
    paired = [p[:2] for p in matching.residues if p.first in paces[0] and p.second in paces[1]]
    slowness = np.array([[paces[0][a], paces[1][b]] for a, b in paired]).T
    ratio, states = _length_ratio(sizes, slowness), []
    for i, dihedrals in enumerate(matching.states):
        excess = max((ratio, 1 / ratio)[i], 1)
        windows = changes.windows(dihedrals, excess, len(sides[1 - i].replicas))
        model = _own_model(i, dihedrals, matching, shared, settings, threads)
        positions = pd.Index(dihedrals.spans).get_indexer([pair[i] for pair in paired])
        states.append(
            changes.State(Stream(dihedrals, model), excess, windows, positions, sides[i].replicas)
        )
    return states


def _compare(
    sides: Sequence[Arranged], split: Split | None, settings: Analysis, threads: int
) -> Differences:
    """`split` is given where the `sides` are interleaved stretches of the same runs."""
    warnings, weights = list[str](), [side.dihedrals.probabilities for side in sides]
    matching = correspond(sides[0].dihedrals, sides[1].dihedrals)
    if settings.regularization == "auto":
        smaller = min(map(kish_size, weights))
        settings = replace(settings, regularization=automatic_regularization(smaller))
    data = Labelled.of(*weights)
    shared = fine_model(matching.pooled, settings, threads)

    motions = [all_motions(own, threads) for own in matching.states]
    paces = [{label: motion.inefficiency for label, motion in own.items()} for own in motions]
    independent = all(max(own.values()) < INDEPENDENT_FRAMES for own in paces)
    samples = list(map(effective_samples, matching.states, motions))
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
        pooled = Stream(matching.pooled, shared)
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
    return Differences(
        residues,
        pairs,
        labels,
        distribution_table(matching.states, matching.residues),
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
