"""The whole analysis in one call. The workflow runs the same stages, one rule each."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from numpy.typing import ArrayLike

from rescca.analysis.assess import Resampled, assess
from rescca.analysis.diagnostics.subsets import plan, score_subsets
from rescca.analysis.dynamics.measured import read_measured
from rescca.analysis.problem import Problem, checked_weights
from rescca.analysis.result import Result
from rescca.analysis.scores.stages import check_analysable, observed_scores
from rescca.config.reading import analysis_settings, block_settings
from rescca.config.settings import Analysis, KernelName
from rescca.ensemble.dihedrals import Dihedrals
from rescca.inference.components import fit_components
from rescca.inference.steps import accumulate
from rescca.kernel.moments import chunks_of
from rescca.parallel import available_threads


def analyze(
    dihedrals: Dihedrals,
    probabilities: ArrayLike | None = None,
    *,
    kernel: KernelName = Analysis.kernel,
    kappa: Sequence[float] = Analysis.kappa,
    regularization: float | Literal["auto"] = Analysis.regularization,
    direct_regularization: float | Literal["auto"] = Analysis.direct_regularization,
    solver: Literal["low-rank", "dense"] = Analysis.solver,
    shifts: int = Analysis.shifts,
    seed: int = Analysis.seed,
    distance_groups: bool = Analysis.distance_groups,
    sites: Mapping[str, Sequence[str | int]] | None = None,
    order_parameters: str | Path | None = None,
) -> Result:
    """Score every pair of residues, and say which scores the data supports.

    It uses as many threads as NumPy's BLAS has; ``OMP_NUM_THREADS`` limits both.

    Parameters
    ----------
    dihedrals
        From `rescca.load`.
    probabilities
        Shape (n,): the probability of each conformation, up to a factor. Equal by default.
    kernel
        ``joint+single``, ``joint`` (as published) or ``linear`` (classical CCA).
    kappa
        The kernel's concentration for chi1 to chi4.
    regularization, direct_regularization
        λ and γ. ``auto`` sets them from the effective number of conformations.
    solver
        ``dense`` evaluates the literal formula, for small ensembles.
    shifts
        The size of the null: each makes 16 copies of residues that are shifted in time. 0 skips all
        resampling: no p- or q-values, intervals or agreement tables.
    seed
        For the landmarks and the shifts.
    distance_groups
        Whether the q-values favour the pairs within 6 Å.
    sites
        Groups of residues to score as wholes, such as ``{"pocket": ["189-195", "BEN"]}``.
    order_parameters
        A table of measured methyl order parameters, to set beside the ensemble's.

    Raises
    ------
    InputError
        For a bad setting, unusable probabilities, or too few conformations or residues.
    """
    settings = analysis_settings(
        kernel=kernel,
        kappa=kappa,
        regularization=regularization,
        direct_regularization=direct_regularization,
        solver=solver,
        shifts=shifts,
        seed=seed,
        distance_groups=distance_groups,
    )
    p, threads = checked_weights(dihedrals, probabilities), available_threads()
    check_analysable(dihedrals, settings)
    measured = None if order_parameters is None else read_measured(order_parameters)
    problem = Problem(dihedrals, p, settings, block_settings("sites", sites), threads=threads)
    stream, leading = problem.stream, problem.leading
    chunks = chunks_of(range(stream.dihedrals.n_frames))
    scores = observed_scores(
        stream, stream.moments(chunks, threads), settings, threads, problem.members
    )
    if not settings.shifts:
        return assess(problem, scores, None, threads, measured)
    leading.keep_features(threads)
    parts = score_subsets(plan(stream.dihedrals, stream.probabilities), leading, settings, threads)
    components = fit_components(leading, problem.members, settings.shifts, settings.seed, threads)
    sums = accumulate(leading, components, chunks, threads)
    return assess(problem, scores, Resampled(components, sums, parts), threads, measured)
