"""The whole analysis in one call. The workflow runs the same stages, one rule each."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from rescca.analysis.assess import assess
from rescca.analysis.evidence.resampling import plan, run_tasks
from rescca.analysis.result import Result
from rescca.analysis.scores.stages import check_analysable, observed_scores
from rescca.config.reading import analysis_settings
from rescca.config.settings import Analysis, KernelName
from rescca.ensemble.dihedrals import Dihedrals
from rescca.ensemble.series.weights import normalise
from rescca.kernel.model import fit_model
from rescca.kernel.moments import Stream, chunks_of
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
        Circular time shifts for the null. 0 skips all resampling: no p- or q-values, intervals or
        agreement tables.
    seed
        For the landmarks and the shifts.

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
    )
    check_analysable(dihedrals, settings)
    frames, threads = dihedrals.n_frames, available_threads()
    p = normalise(np.ones(frames) if probabilities is None else probabilities, frames)
    model = fit_model(dihedrals, p, settings, threads)
    stream = Stream(dihedrals, p, model, threads)
    moments = stream.moments(chunks_of(range(frames)), threads=threads)
    scores = observed_scores(dihedrals, p, model, moments, settings, threads)
    resampled = run_tasks(plan(dihedrals, p, settings.shifts), stream, moments, settings, threads)
    return assess(dihedrals, p, model, scores, resampled, settings, threads)
