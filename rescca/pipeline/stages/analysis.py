"""From stored variables to scores and their evidence: the steps of `rescca.analyze`."""

from pathlib import Path

import numpy as np

from rescca.analysis.assess import Resampled, assess
from rescca.analysis.diagnostics.subsets import BATCH_BYTES, plan, score_subsets
from rescca.analysis.dynamics.measured import assign, read_measured
from rescca.analysis.network import pathway_ends
from rescca.analysis.problem import Problem, site_members
from rescca.analysis.scores.solving import Scores
from rescca.analysis.scores.stages import check_analysable, observed_scores
from rescca.analysis.storage import store_result
from rescca.archive import read_archive, write_archive
from rescca.ensemble.arrangement import arrange
from rescca.ensemble.extraction.store import open_stored
from rescca.errors import InputError
from rescca.inference.components import DECOYS, MOST_DECOYS, Components, fit_components
from rescca.inference.steps import Sums, accumulate
from rescca.inference.timeline import Sample
from rescca.kernel.features import TABLE_STEPS
from rescca.kernel.model import Model, fit_model
from rescca.kernel.moments import MANY_FEATURES, Moments, chunks_of
from rescca.pipeline.job import Job
from rescca.pipeline.sizing import Size, announce
from rescca.pipeline.stages.ensemble import open_ensemble
from rescca.report.files.tables import write_tables


def _problem(job: Job) -> Problem:
    dihedrals, p = open_ensemble(job.input.dihedrals, job.input.weights)
    sites, model = getattr(job.params, "sites", None), Model.open(job.input.model)
    return Problem(dihedrals, p, job.params.analysis, sites, model)


def _chunks(problem: Problem) -> list[range]:
    return chunks_of(range(problem.stream.dihedrals.n_frames))


def names(job: Job) -> None:
    """Check that sites, pathways and measured methyls name residues of the protein."""
    dihedrals, params = open_stored(job.input.dihedrals), job.params
    try:
        site_members(dihedrals, params.sites)
    except InputError as error:
        raise InputError(params.path, error.cause, error.remedy) from None
    for name, pathway in params.network.pathways.items():
        pathway_ends(dihedrals.parents, name, pathway, params.path)
    if params.order_parameters:
        assign(read_measured(params.order_parameters), dihedrals.parents)


def basis(job: Job) -> None:
    """Fit each residue's kernel basis, and record the size of the work that follows."""
    given, p = open_ensemble(job.input.dihedrals, job.input.weights)
    check_analysable(given, job.params.analysis)
    arranged = arrange(given, p)
    dihedrals, p = arranged.dihedrals, arranged.probabilities
    model = fit_model(dihedrals, p, job.params.analysis, job.threads)
    model.save(job.output.model)
    features, single = int(model.offsets[-1]), model.bases[0].projection.dtype == np.float32
    size = Size(
        frames=dihedrals.n_frames,
        residues=len(model.bases),
        features=features,
        leading=int(model.leading().offsets[-1]),
        table_entries=TABLE_STEPS * sum(basis.landmarks.size for basis in model.bases),
        chunks=len(chunks_of(range(dihedrals.n_frames))),
        bins=len(Sample.of(p, dihedrals.replica_bounds).p),
        subsets=len(plan(dihedrals, p)),
        entry_bytes=4 if single and features > MANY_FEATURES else 8,
        batch_bytes=BATCH_BYTES,
        decoys=(DECOYS, MOST_DECOYS),
    )
    size.save(job.output.dimensions)
    announce(size, job.params.analysis.shifts, job.threads)


def moments(job: Job) -> None:
    """Accumulate the moments of one share of the frames."""
    problem = _problem(job)
    problem.stream.moments(job.share(_chunks(problem)), job.threads).save(job.output.moments)


def solve(job: Job) -> None:
    """Merge the moments, and score every pair."""
    problem, total = _problem(job), Moments.open(*job.input.moments)
    scores = observed_scores(problem.stream, total, problem.settings, job.threads, problem.members)
    scores.save(job.output.scores)


def components(job: Job) -> None:
    """Find the components that are tested, and choose their decoys."""
    problem, settings = _problem(job), job.params.analysis
    found = fit_components(
        problem.leading, problem.members, settings.shifts, settings.seed, job.threads
    )
    found.save(job.output.components)


def resample(job: Job) -> None:
    """Accumulate the sums of the tests for one share of the frames."""
    problem, found = _problem(job), Components.open(job.input.components)
    accumulate(problem.leading, found, job.share(_chunks(problem)), job.threads).save(
        job.output.sums
    )


def subsets(job: Job) -> None:
    """Score one share of the parts of the run."""
    stream = _problem(job).leading
    own = job.share(plan(stream.dihedrals, stream.probabilities))
    write_archive(
        job.output.scores, {}, score_subsets(own, stream, job.params.analysis, job.threads)
    )


def tables(job: Job) -> None:
    """Weigh the evidence, check the sampling, and write the tables."""
    inputs, resampled, table = job.input, None, job.params.order_parameters
    if job.params.analysis.shifts:
        parts = {k: v for path in inputs.subsets for k, v in read_archive(path)[1].items()}
        resampled = Resampled(Components.open(inputs.components), Sums.open(*inputs.sums), parts)
    measured = table and read_measured(table)
    result = assess(_problem(job), Scores.open(inputs.scores), resampled, job.threads, measured)
    store_result(result, job.output.result)
    write_tables(result, Path(job.output.pairs).parent)
