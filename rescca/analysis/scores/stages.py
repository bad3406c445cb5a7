"""The steps of an analysis that depend on the choice of solver."""

from collections.abc import Sequence
from dataclasses import replace

from rescca.analysis.scores import positions
from rescca.analysis.scores.dense import check_dense_size, dense_dependence
from rescca.analysis.scores.solving import Scores, solve
from rescca.config.settings import Analysis
from rescca.ensemble.dihedrals import Dihedrals
from rescca.ensemble.geometry.assemblies import check_chains
from rescca.ensemble.limits import check_limit
from rescca.errors import InputError
from rescca.kernel.moments import Moments, Stream


def check_analysable(dihedrals: Dihedrals, settings: Analysis) -> None:
    """Refuse, before any work, an ensemble that is too small, too large or mislabelled."""
    residues = len(dihedrals.spans)
    if dihedrals.n_frames < 2:
        raise InputError(
            dihedrals.source,
            "there is only one conformation, and couplings need an ensemble of many",
            "Give a trajectory or many models, or name this file under `structure:` in place of "
            "`ensemble:` to sample its side chains.",
        )
    if residues < 2:
        raise InputError(
            dihedrals.source,
            f"a pair needs two residues with angles, and there is {residues}",
            "Widen `select`, or set `angles: all`.",
        )
    check_chains(dihedrals)
    check_limit("residues to analyse", residues, dihedrals.source)
    if settings.solver == "dense":
        check_dense_size(dihedrals, residues)


def observed_scores(
    stream: Stream,
    moments: Moments,
    settings: Analysis,
    threads: int = 1,
    sites: Sequence[Sequence[int]] = (),
) -> Scores:
    """All scores; `moments` are used up. The dense solver's dependence is the literal formula."""
    model, classical = stream.model, positions.cross_correlation(moments, stream.model)
    gamma, again = settings.direct_regularization, classical is not None
    scores = solve(moments, model, gamma, threads, sites, overwrite=not again)
    if again:
        kinds = positions.carriers(moments, model, scores.direct_regularization, threads)
        scores = replace(scores, cross_correlation=classical, carriers=kinds)
    if settings.solver == "dense":
        return replace(
            scores, dependence=dense_dependence(stream.dihedrals, stream.probabilities, model)
        )
    return scores
