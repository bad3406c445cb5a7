"""Assemble scores, tests and sampling checks into a `Result`."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from rescca.analysis.diagnostics import advice
from rescca.analysis.diagnostics.agreement import agreement_table, convergence_table
from rescca.analysis.diagnostics.drift import find_drift
from rescca.analysis.diagnostics.motion import Motion, all_motions
from rescca.analysis.diagnostics.stationarity import is_stuck
from rescca.analysis.diagnostics.subsets import jackknife_blocks, of_kind, plan
from rescca.analysis.dynamics.measured import Measured
from rescca.analysis.dynamics.methyls import order_table
from rescca.analysis.dynamics.rotamers import rotamer_table
from rescca.analysis.pairs import pair_table, site_tables
from rescca.analysis.problem import Problem
from rescca.analysis.result import Result
from rescca.analysis.scores.canonical import CanonicalSample
from rescca.analysis.scores.solving import SCORES, Scores
from rescca.arrays import Array
from rescca.ensemble.blocks import kish_size
from rescca.ensemble.dihedrals import Dihedrals
from rescca.inference.components import Components
from rescca.inference.findings import find
from rescca.inference.pairs import Tests
from rescca.inference.rates import NEAR, SUPPORTED_Q
from rescca.inference.steps import Sums


class Resampled(NamedTuple):
    """What the passes for the evidence gave. `subsets` holds the scores of each, by key."""

    components: Components
    sums: Sums
    subsets: Mapping[str, Array]


def residue_table(
    dihedrals: Dihedrals, motions: Mapping[str, Motion], kish: float, pairs: pd.DataFrame
) -> pd.DataFrame:
    """A row per residue, analysed or not."""
    labels = list(dict.fromkeys([*(dihedrals.residues or dihedrals.spans), *dihedrals.notes]))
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
    problem: Problem,
    scores: Scores,
    resampled: Resampled | None,
    threads: int = 1,
    measured: Measured | None = None,
) -> Result:
    """The result, with empty p and q columns where nothing was `resampled`.

    Order parameters that were `measured` are set beside the ensemble's.
    """
    given, arranged, settings = problem.dihedrals, problem.arranged, problem.settings
    dihedrals, p, labels = arranged.dihedrals, arranged.probabilities, list(given.spans)
    kish, motions = kish_size(p), all_motions(dihedrals, p, threads)
    sample = CanonicalSample(problem.leading, settings.seed)
    matrices = {name: scores.with_sites(name) for name in SCORES} | {"distance": problem.distances}
    summary = {
        "conformations": given.n_frames,
        "replicas": len(given.replica_bounds) - 1,
        "residues": len(labels),
    }
    subsets, parts, tests, found = [], dict[str, Array](), None, None
    near = (problem.distances < NEAR) & settings.distance_groups
    if resampled:
        subsets, parts = plan(dihedrals, p), dict(resampled.subsets)
        tests = Tests(problem.leading, *resampled[:2], arranged.replicas, threads)
        gamma = scores.direct_regularization
        found = find(tests, matrices, gamma, problem.distances, near, settings.seed)
        groups = np.array(["far" if near.any() else "all", "near"], object)
        matrices |= found.columns | (
            {} if found.withheld else {"q_group": groups[near.astype(int)]}
        )
    withheld = [found.withheld] if found and found.withheld else []
    tests, found = (None, None) if withheld else (tests, found)
    drift = find_drift(problem, motions, sample, matrices, tests, near)
    matrices["drift"] = drift.pairs
    witnesses = tests is not None and tests.witnesses
    stuck = [label for label, motion in motions.items() if not witnesses and is_stuck(motion)]
    blocks, left_out = jackknife_blocks(dihedrals, p), of_kind("jackknife", subsets, parts)
    pairs = pair_table(labels, matrices, blocks, left_out, stuck, scores.carriers)
    sites, site_pairs = site_tables(labels, list(problem.sites), matrices)
    residues = residue_table(given, motions, kish, pairs)
    effective = residues.set_index("residue").effective_samples.dropna()

    warnings = [
        *withheld,
        *given.warnings,
        *problem.warnings,
        *advice.size_warnings(given.n_frames, kish, effective, bool(found)),
    ]
    if drift.matters:
        named = pairs[pairs.evidence == "drift"]
        names = (named.residue_a + "–" + named.residue_b).tolist()
        warnings.append(
            advice.relaxation_warning(given, names, drift.residues, drift.discard, bool(found))
        )
    if stuck:
        warnings.append(advice.stuck_warning(stuck))
    # Positions always follow their neighbours closely, and yet have direct pairs.
    if not problem.model.placed and (found or effective.median() >= advice.FEW_INDEPENDENT):
        warnings += map(advice.locked_warning, advice.locked_groups(labels, scores, pairs))

    resolved = {
        "kappa": list(settings.kappa),
        "regularization": problem.model.regularization,
        "direct_regularization": scores.direct_regularization,
    }
    sizes = {"kish_size": kish, "effective_samples": float(effective.median())}
    return Result(
        **{name: pd.DataFrame(getattr(scores, name), labels, labels) for name in SCORES},
        pairs=pairs,
        residues=residues,
        convergence=convergence_table(dihedrals.n_frames, subsets, parts),
        agreement=agreement_table(arranged.replicas, subsets, parts),
        settings=asdict(settings) | resolved,
        summary=summary | sizes | ({"growth": found.growth} if found else {}),
        warnings=warnings,
        sites=sites,
        site_pairs=site_pairs,
        site_members=problem.sites,
        cross_correlation=None
        if (classical := scores.cross_correlation) is None
        else pd.DataFrame(classical, labels, labels),
        order_parameters=order_table(given, problem.probabilities, measured),
        rotamers=rotamer_table(given, problem.probabilities),
        dihedrals=given,
        probabilities=problem.probabilities,
        model=problem.model,
    )
