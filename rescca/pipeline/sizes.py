"""How many jobs a stage is cut into, and what each asks of a scheduler.

The estimates assume a slow core, and leave room. ``docs/performance.md`` has measurements.
"""

from math import ceil
from typing import NamedTuple, Self

from rescca.checks import all_subsets
from rescca.extraction import Extraction
from rescca.formats import replica_files
from rescca.kernel import CHUNK_FRAMES, KEPT_BYTES, MANY_FEATURES, WORKSPACE_BYTES, among_frames
from rescca.settings import Protein, Source
from rescca.significance import DECOYS, LEVEL_FRAMES, MOST_DECOYS
from rescca.studies import STAGES, Problem, Stage
from rescca.support import LOG, QUIET_SECONDS, counted

FLOPS_PER_CORE, BYTES_PER_SECOND = 2e10, 5e6

# A stage is cut once it passes this many operations, or this many bytes of trajectory.
JOB_FLOPS, JOB_BYTES = 2e13, 2**30

MOST_THREADS, BASE_MB = 8, 700

# Every job asks for these minutes on top of its work. A small one asks for no more.
STARTUP_MINUTES, SMALL_SECONDS = 5, 60


class Size(NamedTuple):
    """What an analysis costs. Until its basis is fitted, the defaults stand in.

    Attributes
    ----------
    chunks, solves
        How many chunks of frames there are, and how many subsets.
    moments, solve, subsets, components, resample, evidence
        The operations of the `Stage` of that name, at the speed of a matrix product.
    writer, regression
        Those of one writer of outputs, and of a cross-validated regression.
    megabytes, per_thread
        The memory of the dearest stage, and what each thread adds.
    """

    frames: int = 1
    chunks: int = 1
    solves: int = 1
    moments: float = 0
    solve: float = 0
    subsets: float = 0
    components: float = 0
    resample: float = 0
    evidence: float = 0
    writer: float = 0
    regression: float = 0
    megabytes: float = 0
    per_thread: float = 0

    @classmethod
    def of(cls, problem: Problem) -> Self:
        """From n frames of R residues, with D features in all and L that lead.

        The factors are from profiles of 146 to 2,800 residues.
        """
        model, settings, dihedrals = problem.model, problem.settings, problem.stream.dihedrals
        n, r, d = dihedrals.n_frames, len(model.bases), float(model.offsets[-1])
        lead, dense = float(model.leading().offsets[-1]), settings.solver == "dense"
        rows, bins = lead + 10 * min(DECOYS * settings.shifts, MOST_DECOYS), min(n, LEVEL_FRAMES)
        tested, solves = bool(settings.shifts), len(all_subsets(dihedrals))

        def solve(k: float) -> float:
            return k**2 * (2500 + (2 * n if among_frames(n, k) else k))

        entry = model.bases[0].projection.itemsize if d > MANY_FEATURES else 8
        scoring = 4 * entry * d**2 + 32 * n * d * among_frames(n, d) + dense * 8 * (r + 8) * n**2
        testing = 16 * rows * (bins + 2 * lead) + 1000 * r**2
        return cls(
            n,
            len(problem.chunks),
            solves,
            moments=(moments := n * d * (d + 1000)),
            solve=solve(d) * (1 + bool(model.placed)) + dense * 10 * r**2 * n**3,
            subsets=tested * (solves * solve(lead) + 3 * n * lead**2),
            components=tested * bins * lead * (lead + 3000),
            resample=tested * n * rows * (2 * lead + 3000),
            evidence=tested * (3 * bins * lead**2 + 3e6 * r**2) + 2000 * n * r,
            writer=2e6 * r**2,
            regression=moments + 12 * min(n, d) ** 3,
            megabytes=(max(scoring, testing) + 100 * n + min(4 * n * lead, KEPT_BYTES)) / 1e6,
            per_thread=min(16 * rows * min(n, CHUNK_FRAMES), WORKSPACE_BYTES / 4) / 1e6,
        )

    @property
    def analysis(self) -> float:
        """The operations of all stages."""
        return sum(getattr(self, stage.name) for stage in STAGES[1:])

    def jobs(self, stage: Stage, scatter_frames: int | None) -> int:
        """For a stage that can be cut. Each takes whole chunks, or whole subsets."""
        jobs = getattr(self, stage.name) / JOB_FLOPS
        if stage.cut == "frames" and scatter_frames:
            jobs = self.frames / scatter_frames
        return max(1, min(ceil(jobs), self.chunks if stage.cut == "frames" else self.solves))

    def seconds(self, stage: Stage, parts: int = 1) -> float:
        """On one core, for one of the `parts` of a stage. Each job of subsets reads all frames."""
        own: float = getattr(self, stage.name) / parts + self.moments * (stage.cut == "subsets")
        return own / FLOPS_PER_CORE

    @property
    def writing_seconds(self) -> float:
        """For one writer."""
        return self.writer / FLOPS_PER_CORE

    @property
    def total_seconds(self) -> float:
        """On one core, for all stages and a regression."""
        return (self.analysis + self.regression) / FLOPS_PER_CORE


def announce(problem: Problem, config: Protein, seconds: float) -> None:
    """Log how long a long run will take, from the `seconds` for its share of the moments."""
    if seconds <= QUIET_SECONDS:
        return
    size = Size.of(problem)
    observable = size.regression + size.resample + size.components
    comparison = size.regression + 2 * size.analysis
    work = size.analysis + 2 * size.writer
    work += len(config.observables) * observable + len(config.compare) * comparison
    done = size.moments * sum(map(len, problem.chunks)) / size.frames
    if (whole := seconds * work / done) > SMALL_SECONDS:
        LOG.info("in all, this should take about %s", counted(round(whole / 60), "minute"))


def minutes(seconds: float) -> int:
    """The time to ask for, starting up and compiling included."""
    return STARTUP_MINUTES + (seconds > SMALL_SECONDS) * ceil(seconds / 60)


def extraction_jobs(source: Source, scatter_frames: int | None) -> list[int]:
    """Jobs for each replica; none at all where one job should read everything."""
    replicas = replica_files(source.ensemble)
    if scatter_frames:
        extraction = Extraction(source)
        shares = [extraction.part(i).header.n_frames / scatter_frames for i in range(len(replicas))]
    else:
        shares = [sum(path.stat().st_size for path in files) / JOB_BYTES for files in replicas]
    return [max(1, ceil(share)) for share in shares] if sum(shares) > 1 else []
