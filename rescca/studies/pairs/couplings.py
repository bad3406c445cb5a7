"""The record of an analysis, from its scores, its tests and the checks of its sampling."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rescca.checks import (
    FEW_INDEPENDENT,
    agreement_table,
    all_motions,
    all_subsets,
    convergence_table,
    is_stuck,
    jackknife_blocks,
    locked_groups,
    locked_warning,
    of_kind,
    over_chance,
    relaxation_warning,
    size_warnings,
    stuck_warning,
)
from rescca.ensemble import Dihedrals, arrange, kish_size
from rescca.kernel import Model, Stream
from rescca.scores import (
    SCORES,
    Canonical,
    CanonicalSample,
    DualSolution,
    Scores,
    check_dense_size,
    kernel_cca,
    residue_gram,
)
from rescca.significance import NEAR, Components, Sums, Tests, judge_pairs, strength_columns
from rescca.studies.nmr.methyls import order_table
from rescca.studies.nmr.rotamers import rotamer_table
from rescca.studies.pairs.controls import site_percentiles
from rescca.studies.pairs.drift import find_drift
from rescca.studies.pairs.ligands import ligand_places
from rescca.studies.pairs.problem import Problem
from rescca.studies.pairs.tables import pair_table, residue_table, site_tables
from rescca.support import Array, InputError


@dataclass(frozen=True, eq=False, repr=False)
class Couplings:
    """The data of a `rescca.Result`, which describes it. `record` is a stored provenance."""

    dependence: pd.DataFrame
    direct: pd.DataFrame
    pairs: pd.DataFrame
    residues: pd.DataFrame
    convergence: pd.DataFrame
    agreement: pd.DataFrame
    settings: dict[str, Any]
    summary: dict[str, Any]
    warnings: list[str]
    _: KW_ONLY
    sites: dict[str, pd.DataFrame] = field(default_factory=dict)
    site_pairs: pd.DataFrame = field(default_factory=pd.DataFrame)
    site_members: dict[str, list[str]] = field(default_factory=dict)
    domain_members: dict[str, list[str]] = field(default_factory=dict)
    cross_correlation: pd.DataFrame | None = None
    order_parameters: pd.DataFrame | None = None
    rotamers: pd.DataFrame | None = None
    dihedrals: Dihedrals | None = None
    model: Model | None = None
    record: dict[str, Any] | None = None

    @property
    def probabilities(self) -> Array | None:
        """Shape (frames,): those that were used."""
        return self.dihedrals.probabilities if self.dihedrals else None

    def _position(self, label: str) -> int:
        if label not in self.direct.index:
            raise InputError(None, f"{label!r} was not analysed", "Use a label of `direct.index`.")
        return int(self.direct.index.get_loc(label))

    @cached_property
    def _sample(self) -> CanonicalSample:
        dihedrals, model = frames_of(self)
        return CanonicalSample(Stream(arrange(dihedrals).dihedrals, model), self.settings["seed"])

    def canonical(self, first: str, second: str) -> Canonical:
        """The most correlated functions of two residues' angles."""
        return self._sample.functions(self._position(first), self._position(second))

    def dual(self, first: str, second: str) -> DualSolution:
        """ρ, α and θ of two residues by the dense formula, for up to a few thousand frames."""
        dihedrals, model = frames_of(self)
        check_dense_size(dihedrals, residues=2)
        a, b = (residue_gram(dihedrals, x, model.bases[self._position(x)]) for x in (first, second))
        return kernel_cca(a, b, model.regularization)


def frames_of(result: Couplings) -> tuple[Dihedrals, Model]:
    """The ensemble and its model, which a result that was read back lacks."""
    if result.dihedrals is None or result.model is None:
        cause = "a result that was read from its files holds no conformations"
        raise InputError(None, cause, "Load the ensemble, and analyze it again.")
    return result.dihedrals, result.model


def assess(
    problem: Problem,
    scores: Scores,
    parts: Mapping[str, Array],
    components: Components | None,
    sums: Sums | None,
) -> Couplings:
    """The record, with empty p and q columns without `sums`. `parts` are the subsets' scores."""
    given, dihedrals, settings = problem.dihedrals, problem.arranged.dihedrals, problem.settings
    labels, subsets = list(given.spans), all_subsets(dihedrals) if parts else []
    kish, motions = kish_size(dihedrals.probabilities), all_motions(dihedrals, problem.threads)
    matrices = {name: scores.with_sites(name) for name in SCORES} | {"distance": problem.distances}
    near = (problem.distances < NEAR) & settings.distance_groups
    gamma = scores.direct_regularization
    warnings, summary = list(given.all_warnings), dict[str, Any](given.sizes) | {"kish_size": kish}
    if places := ligand_places(dihedrals, problem.model):
        summary["places"] = places
    tests = None
    if components and sums:
        tests = Tests(problem.leading, components, sums, problem.arranged.replicas, problem.threads)
        found = judge_pairs(tests, matrices, gamma, problem.distances, near, settings.seed)
        matrices |= found.columns
        if found.withheld:
            warnings, tests = [found.withheld, *warnings], None
        else:
            groups = np.array(["far" if near.any() else "all", "near", "none"], object)
            matrices["q_group"] = groups[np.where(np.isnan(tests.dependence), 2, near)]
            matrices |= strength_columns(tests, matrices, found.holders, problem.threads)
            summary["growth"] = found.growth
    drift = find_drift(problem, motions, matrices, tests, near)
    matrices["drift"], tested, witnesses = drift.pairs, bool(tests), tests and tests.witnesses
    del tests  # They outsize the tables.
    stuck = [label for label, motion in motions.items() if not witnesses and is_stuck(motion)]
    blocks, left_out = jackknife_blocks(dihedrals), of_kind("jackknife", subsets, parts)
    pairs = pair_table(labels, matrices, blocks, left_out, stuck, scores.carriers)
    if problem.sites:
        excess = matrices["dependence"] - matrices.get("dependence_null", 0)
        sizes = [len(dihedrals.angle_names(label)) for label in labels]
        matrices["percentile"] = site_percentiles(excess, problem.distances, sizes, problem.members)
    sites, site_pairs = site_tables(labels, list(problem.sites), matrices)
    residues = residue_table(given, motions, kish, pairs)

    effective = residues.set_index("residue").effective_samples.dropna()
    warnings += size_warnings(given.n_frames, kish, effective, tested)
    if drift.matters:
        named = pairs[pairs.evidence == "drift"]
        names = (named.residue_a + "–" + named.residue_b).tolist()
        warnings.append(relaxation_warning(given, names, drift.residues, drift.discard, tested))
    if stuck:
        warnings.append(stuck_warning(stuck))
    # Positions always follow their neighbours closely, and yet have direct pairs.
    if not problem.model.placed and (tested or effective.median() >= FEW_INDEPENDENT):
        warnings += map(locked_warning, locked_groups(labels, scores, pairs))

    parts = {
        own.key: over_chance(parts[own.key], matrices, len(labels))
        for own in subsets
        if own.kind != "jackknife"
    }
    squares = {name: getattr(scores, name) for name in (*SCORES, "cross_correlation")}
    return Couplings(
        **{name: pd.DataFrame(x, labels, labels) for name, x in squares.items() if x is not None},
        pairs=pairs,
        residues=residues,
        convergence=convergence_table(subsets, parts),
        agreement=agreement_table(problem.arranged.replicas, subsets, parts),
        settings=settings.recorded(
            regularization=problem.model.regularization, direct_regularization=gamma
        ),
        summary=summary | {"effective_samples": float(effective.median())},
        warnings=warnings,
        sites=sites,
        site_pairs=site_pairs,
        site_members=problem.sites,
        order_parameters=order_table(given, problem.measured),
        rotamers=rotamer_table(given),
        dihedrals=given,
        model=problem.model,
    )
