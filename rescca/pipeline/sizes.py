"""How many jobs a stage is cut into, and what each asks of a scheduler.

The estimates assume a slow core, and leave room. ``docs/performance.md`` has measurements.
"""

from math import ceil
from typing import NamedTuple, Self

from rescca.checks import all_subsets
from rescca.extraction import Extraction
from rescca.formats import replica_files
from rescca.kernel import (
    CHUNK_FRAMES,
    FEATURES_PER_FRAME,
    KEPT_BYTES,
    MANY_FEATURES,
    WORKSPACE_BYTES,
)
from rescca.settings import Protein, Source
from rescca.significance import DECOYS, LEVEL_FRAMES, MOST_DECOYS
from rescca.studies import Problem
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
    passing, solving
        The operations of a pass over all frames, and of all work on its sums.
    writing
        The seconds that a writer takes.
    megabytes, per_thread
        The memory of its dearest stage, and what each thread adds.
    """

    frames: int = 1
    chunks: int = 1
    subsets: int = 1
    passing: float = 0
    solving: float = 0
    writing: float = 0
    megabytes: float = 0
    per_thread: float = 0

    @classmethod
    def of(cls, problem: Problem) -> Self:
        """From n frames of R residues, with D features in all and L that lead."""
        model, settings, dihedrals = problem.model, problem.settings, problem.stream.dihedrals
        n, r, d = dihedrals.n_frames, len(model.bases), float(model.offsets[-1])
        lead, dense = float(model.leading().offsets[-1]), settings.solver == "dense"
        rows, bins = lead + 10 * min(DECOYS * settings.shifts, MOST_DECOYS), min(n, LEVEL_FRAMES)
        subsets = len(all_subsets(dihedrals)) * bool(settings.shifts)
        solves = sum(2 * k**3 + 4000 * k**2 for k in [d, *[lead] * subsets])
        entry = model.bases[0].projection.itemsize if d > MANY_FEATURES else 8
        scoring = 4 * entry * d**2 + dense * 8 * (r + 8) * n**2
        testing = 16 * rows * (bins + 2 * lead) + 1000 * r**2
        return cls(
            n,
            len(problem.chunks),
            max(subsets, 1),
            n * max(d * (d + 1000), rows * (1.5 * lead + 3000)),
            solves + 4 * bins * lead**2 + 2e6 * r**2 + 2000 * n * r + dense * 10 * r**2 * n**3,
            2e6 * r**2 / FLOPS_PER_CORE,
            (max(scoring, testing) + 100 * n + min(4 * n * lead, KEPT_BYTES)) / 1e6,
            min(16 * rows * min(n, CHUNK_FRAMES), WORKSPACE_BYTES / 4) / 1e6,
        )

    def jobs(self, cut: str, scatter_frames: int | None) -> int:
        """For a stage with this `Stage.cut`. Each takes whole chunks, or whole subsets."""
        if cut == "subsets":
            return max(1, min(ceil(self.solving / JOB_FLOPS), self.subsets))
        jobs = self.frames / scatter_frames if scatter_frames else self.passing / JOB_FLOPS
        return max(1, min(ceil(jobs), self.chunks))

    def seconds(self, cut: str, parts: int = 1) -> float:
        """On one core, for one of the `parts` of a stage. Each job of subsets reads all frames."""
        shared = self.passing if cut == "frames" else self.solving
        return (shared / parts + 2 * self.passing * (cut == "subsets")) / FLOPS_PER_CORE

    @property
    def total_seconds(self) -> float:
        """On one core, for all stages."""
        return self.seconds("frames") + self.seconds("subsets")


def operations(problem: Problem, config: Protein) -> tuple[float, float]:
    """Those of the moments, and of all that follows them, at the speed of a matrix product.

    The factors are from profiles of 146 to 2,800 residues.
    """
    model, tested = problem.model, bool(problem.settings.shifts)
    n = float(problem.stream.dihedrals.n_frames)
    r, d, lead = len(model.bases), float(model.offsets[-1]), float(model.leading().offsets[-1])

    def inversion(k: float) -> float:
        return k**2 * (2 * n if FEATURES_PER_FRAME * n < k and 4 * n * k < KEPT_BYTES else k)

    moments, solve = n * d * (d + 1000), inversion(d) * (1 + bool(model.placed))
    tests = n * (lead + 1000) * (2 * lead + 3000) + 4 * min(n, LEVEL_FRAMES) * lead**2 + 4e6 * r**2
    errors = 16 * (inversion(lead) + 2500 * lead**2) + 3 * n * lead**2
    ridge = moments + 12 * min(n, d) ** 3
    analysis = solve + tested * (tests + errors)
    others = len(config.observables) * (ridge + tested * tests / 2)
    others += len(config.compare) * (ridge + 2 * (moments + analysis))
    return moments, analysis + others + 4e6 * r**2


def announce(problem: Problem, config: Protein, seconds: float) -> None:
    """Log how long a long run will take, from the `seconds` for its share of the moments."""
    moments, rest = operations(problem, config)
    done = moments * sum(map(len, problem.chunks)) / problem.stream.dihedrals.n_frames
    if seconds > QUIET_SECONDS and (whole := seconds * (moments + rest) / done) > SMALL_SECONDS:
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
