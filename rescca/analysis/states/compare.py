"""Compare two states: which residues differ between them, and which couplings change."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rescca.analysis.diagnostics.advice import FEW_SAMPLES
from rescca.analysis.diagnostics.motion import Motion, all_motions
from rescca.analysis.diagnostics.stationarity import find_relaxation, is_stuck
from rescca.analysis.evidence.pairs import EXAMINED_Q
from rescca.analysis.evidence.significance import FEWEST_TRANSITIONS, SUPPORTED_Q, q_values
from rescca.analysis.regression.fitting import (
    effective_samples,
    fine_model,
    frame_weights,
    low_rank,
)
from rescca.analysis.scores.canonical import CanonicalSample
from rescca.analysis.scores.solving import SCORES
from rescca.analysis.scores.stages import check_analysable
from rescca.analysis.states import changes
from rescca.analysis.states.classification import Labelled
from rescca.analysis.states.correspondence import Correspondence, correspond
from rescca.analysis.states.distributions import distribution_table
from rescca.analysis.states.separation import separate
from rescca.arrays import Array
from rescca.config.settings import Analysis
from rescca.ensemble.blocks import (
    kish_size,
)
from rescca.ensemble.dihedrals import Dihedrals
from rescca.ensemble.excerpts import excerpt
from rescca.ensemble.protein.distances import side_chain_distances
from rescca.kernel.model import Model, automatic_regularization
from rescca.kernel.von_mises import angle_folds
from rescca.parallel import available_threads
from rescca.wording import listing

# Where no residue needs this many frames per independent sample, the frames are independent draws.
INDEPENDENT_FRAMES = 2.5

# The time steps differ if the median residue is this many times slower in one state.
OTHER_PACE = 1.5

# A separation from this size up is worth a warning where it cannot be tested.
STRIKING = 0.5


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


def _tested(p: Array, rose: Array, states: Sequence[changes.State], seed: int) -> Array:
    """(scores, pairs) p-values, with 1 where the stronger coupling rests on too few transitions."""
    examined = np.array([q_values(row) for row in p]) < EXAMINED_Q
    for state, stronger in zip(states, (~rose, rose), strict=True):
        if len(pairs := np.flatnonzero((examined & stronger).any(axis=0))):
            sample = CanonicalSample(state.dihedrals, state.probabilities, state.model, seed)
            few = np.zeros(p.shape[1], dtype=bool)
            counts = sample.transitions(np.transpose(state.pairs)[pairs].tolist())
            few[pairs] = counts < FEWEST_TRANSITIONS
            p = np.where(few & stronger, 1.0, p)
    return p


def _pair_table(
    labels: list[str], states: list[changes.State], gamma: float, settings: Analysis, threads: int
) -> pd.DataFrame:
    measured = [changes.measure(state, gamma, settings, threads) for state in states]
    change = changes.change(*measured)
    difference = change.second - change.first
    p = q = np.full_like(difference, np.nan)
    if settings.shifts:
        p = _tested(change.p, difference > 0, states, settings.seed)
        p, q = np.nan_to_num(p, nan=1.0), np.array([q_values(row) for row in p])
    a, b = np.triu_indices(len(labels), 1)
    columns = {"residue_a": np.array(labels)[a], "residue_b": np.array(labels)[b]}
    for row, score in reversed(list(enumerate(SCORES))):
        prefix = "" if score == "direct" else f"{score}_"
        columns |= {
            f"{prefix}difference": difference[row],
            f"{prefix}p": p[row],
            f"{prefix}q": q[row],
            f"{prefix}se": change.error[row],
            f"{score}_first": change.first[row],
            f"{score}_second": change.second[row],
            f"{score}_null": np.minimum(*(state.chance[row] for state in measured)),
        }
    structure = states[0].dihedrals.structure
    columns["distance"] = (
        np.full(len(a), np.nan)
        if structure is None
        else side_chain_distances(structure, labels)[a, b]
    )
    support = np.where(columns["q"] < SUPPORTED_Q, 0, np.nan_to_num(columns["p"]))
    order = np.lexsort((-np.abs(columns["difference"]), support))
    return pd.DataFrame(columns).iloc[order].reset_index(drop=True)


def _residue_table(matching: Correspondence, separated: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame(
        matching.residues, columns=["residue", "other_residue", "status", "angles"]
    )
    table["angles"] = table.angles.map(" ".join)
    table = table.join(separated.set_index(table.index[table.angles != ""]))
    order = ["residue", "other_residue", "separation", "p", "q", "status"]
    table = table[[*order, "accuracy", "transitions", "angles"]]
    return table.sort_values(
        ["separation", "p"], ascending=[False, True], kind="stable", ignore_index=True
    )


def _sampling_warnings(name: str, state: changes.State, motions: Mapping[str, Motion]) -> list[str]:
    """What in one state's sampling could pass for a difference, or hide one."""
    kish = kish_size(state.probabilities)
    found = []
    if relaxation := find_relaxation(motions):
        found.append(
            f"The {name} state is still relaxing ({listing(relaxation.residues, 4)}), and "
            "drift can pass for a difference. Discard its start with `frames`."
        )
    if stuck := [label for label, motion in motions.items() if is_stuck(motion)]:
        found.append(
            f"The {name} state's replicas disagree on {listing(stuck, 4)}, which can hide "
            "a difference there. Run longer."
        )
    if kish < FEW_SAMPLES:
        found.append(
            f"The {name} state counts as {kish:.0f} conformations, so only large differences can "
            f"be significant. Use at least {FEW_SAMPLES}, and better several thousand."
        )
    return found


def _untested_warnings(residues: pd.DataFrame) -> list[str]:
    striking = residues[(residues.separation > STRIKING) & (residues.q >= SUPPORTED_Q)]
    if striking.empty:
        return []
    return [
        f"Large but unsupported: {listing(striking.residue.tolist(), 4)} sat in different "
        "wells in the two states, but moved too seldom to rule out chance. Add replicas of both."
    ]


def _lone_run_warnings(residues: pd.DataFrame, summary: Mapping[str, Any]) -> list[str]:
    """No test within a run can see a motion that is slower than the run."""
    lone = min(summary["replicas"]) == 1 and not summary["independent_frames"]
    if not (lone and (residues.q < SUPPORTED_Q).any()):
        return []
    return [
        "A state has only one run, so the q-values say that these runs differ. Two runs of one "
        "state differ too, if a motion is slower than they are long. Add replicas to tell."
    ]


def compare(
    first: Dihedrals,
    second: Dihedrals,
    first_probabilities: ArrayLike | None = None,
    second_probabilities: ArrayLike | None = None,
    **keywords: Any,
) -> Comparison:
    """Find the residues that separate two states, and the pairs whose coupling changes.

    Parameters
    ----------
    first, second
        From `rescca.load`: two forms of one protein. Differences are second minus first.
    first_probabilities, second_probabilities
        The probability of each conformation, up to a factor. Equal by default.
    keywords
        Those of `rescca.analyze`, for both states. ``auto`` takes the larger λ and γ.

    Raises
    ------
    InputError
        If the sequences do not align, or the states share no angle.
    """
    (settings, warnings), threads = low_rank(keywords), available_threads()
    ensembles = first, second
    weights = frame_weights(first, first_probabilities), frame_weights(second, second_probabilities)
    for dihedrals in ensembles:
        check_analysable(dihedrals, settings)
    matching, sizes = correspond(first, second), [kish_size(p) for p in weights]
    if settings.regularization == "auto":
        settings = replace(settings, regularization=automatic_regularization(min(sizes)))
    data = Labelled.of(*weights)
    shared = fine_model(matching.pooled, data.probabilities, settings, threads)

    motions = [all_motions(d, p, threads) for d, p in zip(ensembles, weights, strict=True)]
    paces = [{label: motion.inefficiency for label, motion in own.items()} for own in motions]
    independent = all(max(own.values()) < INDEPENDENT_FRAMES for own in paces)
    samples = [effective_samples(p, own) for p, own in zip(weights, motions, strict=True)]
    pooled_samples = 4 / (1 / samples[0] + 1 / samples[1])
    separation = separate(
        matching.pooled, data, shared, pooled_samples, independent, settings, threads
    )

    paired = [p[:2] for p in matching.residues if p.first in paces[0] and p.second in paces[1]]
    ratio = _length_ratio(sizes, np.array([[paces[0][a], paces[1][b]] for a, b in paired]).T)
    states = []
    for i, (dihedrals, p) in enumerate(zip(ensembles, weights, strict=True)):
        excess, others = max((ratio, 1 / ratio)[i], 1), len(ensembles[1 - i].replica_bounds) - 1
        model = _own_model(i, dihedrals, p, matching, shared, settings, threads)
        positions = pd.Index(dihedrals.spans).get_indexer([pair[i] for pair in paired])
        windows = changes.windows(dihedrals, p, excess, others)
        states.append(changes.State(dihedrals, p, model, excess, windows, positions))
    gamma = settings.direct_regularization
    if gamma == "auto":
        gamma = max(changes.automatic_gamma(state, threads) for state in states)

    labels = [pair[0] for pair in paired]
    residues = _residue_table(matching, separation.residues)
    summary = {
        "matched_by": matching.matched_by,
        "conformations": [dihedrals.n_frames for dihedrals in ensembles],
        "replicas": [len(dihedrals.replica_bounds) - 1 for dihedrals in ensembles],
        "effective_samples": samples,
        "windows": [len(state.windows) for state in states],
        "window_share": [1 / state.excess for state in states],
        "independent_frames": independent,
        "separation": separation.r2,
        "accuracy": separation.accuracy,
    }
    warnings += [
        warning
        for parts in zip(("first", "second"), states, motions, strict=True)
        for warning in _sampling_warnings(*parts)
    ]
    warnings += _untested_warnings(residues) + _lone_run_warnings(residues, summary)
    # The first state's own analysis shows the warnings about its input.
    warnings += [f"Second state: {text}" for text in second.warnings if text not in first.warnings]
    return Comparison(
        residues,
        _pair_table(labels, states, gamma, settings, threads),
        labels,
        distribution_table(ensembles, weights, matching.residues),
        separation.tsybakov,
        asdict(settings) | {"kappa": list(settings.kappa), "direct_regularization": gamma},
        summary,
        warnings,
    )
