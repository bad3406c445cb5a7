"""Assemble scores, resampled scores and sampling checks into a `Result`."""

from collections.abc import Mapping
from dataclasses import asdict

import numpy as np
import pandas as pd

from rescca.analysis.diagnostics import advice
from rescca.analysis.diagnostics.agreement import agreement_table, convergence_table
from rescca.analysis.diagnostics.motion import Motion, all_motions
from rescca.analysis.diagnostics.stationarity import find_relaxation, is_stuck
from rescca.analysis.evidence.pairs import pair_table
from rescca.analysis.evidence.resampling import plan
from rescca.analysis.evidence.significance import SUPPORTED_Q
from rescca.analysis.result import Result
from rescca.analysis.scores.solving import SCORES, Scores
from rescca.arrays import Array
from rescca.config.settings import Analysis
from rescca.ensemble.blocks import (
    kish_size,
)
from rescca.ensemble.dihedrals import Dihedrals
from rescca.kernel.model import Model


def residue_table(
    dihedrals: Dihedrals, motions: Mapping[str, Motion], kish: float, pairs: pd.DataFrame
) -> pd.DataFrame:
    """A row per residue, analysed or not."""
    labels = list(dihedrals.residues or dihedrals.spans)
    supported = pairs[pairs.direct_q < SUPPORTED_Q]
    ends = pd.concat([supported.set_index(side).direct for side in ("residue_a", "residue_b")])
    inefficiency = np.array([motion.inefficiency for motion in motions.values()])
    populations = np.array([motion.populations for motion in motions.values()])
    measured = pd.DataFrame(
        {
            **dict(zip(("chi1_plus", "chi1_trans", "chi1_minus"), populations.T, strict=True)),
            "transitions": pd.array([motion.transitions for motion in motions.values()], "Int64"),
            "correlation_time": inefficiency / 2,
            "effective_samples": np.maximum(kish / inefficiency, 1),
        },
        index=list(motions),
    )
    by_residue = ends.groupby(level=0).agg(["count", "sum"]).reindex(measured.index, fill_value=0)
    by_residue = by_residue.astype(float) * (1 if pairs.direct_q.notna().any() else np.nan)
    measured["partners"] = by_residue["count"].astype("Int64")
    measured["coupling"] = by_residue["sum"]
    analysed = [label in motions for label in labels]
    described = {
        "residue": labels,
        "analysed": analysed,
        "angles": [" ".join(dihedrals.angle_names(a)) if a in motions else "" for a in labels],
        "reason": [dihedrals.notes.get(a, "" if a in motions else "no angles") for a in labels],
    }
    return pd.DataFrame(described).join(measured, on="residue")


def assess(
    dihedrals: Dihedrals,
    probabilities: Array,
    model: Model,
    scores: Scores,
    resampled: Mapping[str, Array],
    settings: Analysis,
    threads: int = 1,
) -> Result:
    """`resampled` holds the scores of every task of `resampling.plan`, by key."""
    labels, kish = list(dihedrals.spans), kish_size(probabilities)
    replicas = len(dihedrals.replica_bounds) - 1
    tasks = plan(dihedrals, probabilities, settings.shifts)
    motions = all_motions(dihedrals, probabilities, threads)
    stuck = [label for label, motion in motions.items() if is_stuck(motion)]
    pairs = pair_table(
        dihedrals, probabilities, model, scores, tasks, resampled, settings.seed, stuck
    )
    residues = residue_table(dihedrals, motions, kish, pairs)
    effective = residues.set_index("residue").effective_samples.dropna()

    warnings = [*dihedrals.warnings, *advice.size_warnings(dihedrals.n_frames, kish, effective)]
    if 0 < settings.shifts < advice.FEW_SHIFTS:
        warnings.append(advice.shifts_warning(settings.shifts))
    if relaxation := find_relaxation(motions):
        warnings.append(advice.relaxation_warning(dihedrals, relaxation))
    if stuck:
        warnings.append(advice.stuck_warning(stuck))
    if settings.shifts or effective.median() >= advice.FEW_INDEPENDENT:
        warnings += map(advice.locked_warning, advice.locked_groups(labels, scores, pairs))

    resolved = {
        "kappa": list(settings.kappa),
        "regularization": model.regularization,
        "direct_regularization": scores.direct_regularization,
    }
    summary = {
        "conformations": dihedrals.n_frames,
        "replicas": replicas,
        "residues": len(labels),
        "kish_size": float(kish),
        "effective_samples": float(effective.median()),
    }
    return Result(
        **{name: pd.DataFrame(getattr(scores, name), labels, labels) for name in SCORES},
        pairs=pairs,
        residues=residues,
        convergence=convergence_table(scores.condensed(), dihedrals.n_frames, tasks, resampled),
        agreement=agreement_table(replicas, tasks, resampled),
        settings=asdict(settings) | resolved,
        summary=summary,
        warnings=warnings,
        dihedrals=dihedrals,
        probabilities=probabilities,
        model=model,
    )
