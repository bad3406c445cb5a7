"""The one list of an analysis's stages. `rescca.analyze` runs it, and the workflow a rule each."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from inspect import signature
from typing import Any, NamedTuple

from rescca.checks import all_subsets, score_subsets
from rescca.kernel import Model, Moments
from rescca.scores import Scores, carriers, cross_correlation, dense_dependence, score_pairs
from rescca.settings import Analysis
from rescca.significance import Components, Sums, accumulate, fit_components
from rescca.studies.pairs.couplings import Couplings, assess
from rescca.studies.pairs.problem import Problem
from rescca.support import Array


def basis(problem: Problem) -> Model:
    """Each residue's features, which the problem fits unless it is given them."""
    return problem.model


def moments(problem: Problem) -> Moments:
    """The sums of the features and of their products."""
    return problem.stream.moments(problem.chunks, problem.threads)


def solve(problem: Problem, moments: Moments) -> Scores:
    """All scores. The `moments` are used up."""
    model, settings, threads = problem.model, problem.settings, problem.threads
    classical, gamma = cross_correlation(moments, model), settings.direct_regularization
    factor = problem.stream.factor([range(problem.stream.dihedrals.n_frames)], threads)
    scores = score_pairs(moments, model, gamma, threads, problem.members, classical is None, factor)
    if classical is not None:
        kinds = carriers(moments, model, scores.direct_regularization, threads, factor)
        scores = replace(scores, cross_correlation=classical, carriers=kinds)
    if settings.solver == "dense":
        return replace(scores, dependence=dense_dependence(problem.stream.dihedrals, model))
    return scores


def subsets(problem: Problem) -> list[tuple[str, Array]]:
    """The scores of parts of the run, with their keys."""
    stream, own = problem.kept, all_subsets(problem.stream.dihedrals)[problem.share]
    return list(score_subsets(own, stream, problem.settings, problem.threads).items())


def components(problem: Problem) -> Components:
    """What is tested, and its decoys."""
    shifts, seed = problem.settings.shifts, problem.settings.seed
    return fit_components(problem.kept, problem.members, shifts, seed, problem.threads)


def resample(problem: Problem, components: Components) -> Sums:
    """The products of the components with each other, and with their decoys."""
    return accumulate(problem.kept, components, problem.chunks, problem.threads)


def evidence(
    problem: Problem,
    solve: Scores,
    subsets: Sequence[tuple[str, Array]] = (),
    components: Components | None = None,
    resample: Sums | None = None,
) -> Couplings:
    """The result."""
    return assess(problem, solve, dict(subsets), components, resample)


class Stage(NamedTuple):
    """A function of the problem and of the earlier stages that its other parameters name.

    Attributes
    ----------
    ignores
        The settings that it does not read, so that changing them does not repeat it.
    cut
        What jobs can share out: ``frames`` or ``subsets``. The outputs of such jobs add.
    tests
        Whether ``shifts: 0`` skips it.
    """

    run: Callable[..., Any]
    doing: str
    ignores: tuple[str, ...]
    cut: str = ""
    tests: bool = False

    @property
    def name(self) -> str:
        """That of its function, and of its rule."""
        return self.run.__name__

    def needs(self, settings: Analysis) -> list["Stage"]:
        """The stages whose outputs it takes."""
        return [own for own in stages(settings) if own.name in signature(self.run).parameters]


_LATE = ("distance_groups", "order_parameters")
_ALL_BUT_FEATURES = ("direct_regularization", "shifts", "sites", *_LATE)

STAGES = (
    Stage(basis, "fitting kernels", _ALL_BUT_FEATURES),
    Stage(moments, "accumulating moments", _ALL_BUT_FEATURES, "frames"),
    Stage(solve, "scoring pairs", ("shifts", *_LATE)),
    Stage(subsets, "finding error bars", ("shifts", "sites", *_LATE), "subsets", True),
    Stage(components, "parting slow motions from fast ones", _LATE, "", True),
    Stage(resample, "testing significance", _LATE, "frames", True),
    Stage(evidence, "weighing the evidence", ()),
)


def stages(settings: Analysis) -> list[Stage]:
    """Those of `STAGES` that these settings ask for."""
    return [stage for stage in STAGES if settings.shifts or not stage.tests]


def run_stages(problem: Problem) -> Couplings:
    """All stages in turn. A sum is dropped once it has been used."""
    done: dict[str, Any] = {}
    for stage in stages(problem.settings):
        needs = stage.needs(problem.settings)
        taken = {own.name: done.pop(own.name) if own.cut else done[own.name] for own in needs}
        done[stage.name] = stage.run(problem, **taken)
    return done["evidence"]
