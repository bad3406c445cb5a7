"""How many jobs a stage is cut into, and what each asks of a scheduler.

The estimates assume a slow core, and leave room. ``docs/performance.md`` compares them with
measurements.
"""

import json
from dataclasses import asdict, dataclass
from math import ceil
from pathlib import Path
from typing import Self

from rescca.config.settings import Source
from rescca.ensemble.formats.sources import replica_files
from rescca.files import atomic

FLOPS_PER_CORE = 2e10
BYTES_PER_SECOND = 2e7

# A stage is cut once it passes this many operations, or this many bytes of trajectory.
JOB_FLOPS = 2e13
JOB_BYTES = 2**30

MOST_THREADS = 8
BASE_MB = 700


@dataclass(frozen=True)
class Size:
    """The dimensions of an analysis, n, R and D, and what follows from them for its stages.

    The job that fits the model records them, so that planning imports no numerical code. Until
    then the defaults stand in.
    """

    frames: int = 1
    residues: int = 1
    features: int = 1
    table_entries: int = 0
    chunks: int = 1
    subsets: int = 0
    subset_passes: float = 0
    kept_bytes: int = 0
    side_by_side: bool = True

    def save(self, path: str | Path) -> None:
        """Write JSON."""
        with atomic(path) as draft:
            draft.write_text(json.dumps(asdict(self)))

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """Read what `save` wrote."""
        return cls(**json.loads(Path(path).read_text()))

    @property
    def pass_flops(self) -> float:
        """Features and FᵀF for all frames."""
        return self.frames * (self.features**2 + 1000.0 * self.features)

    @property
    def solve_flops(self) -> float:
        """One inversion and all pair solves, scaled to the speed of a matrix product."""
        return 2.0 * self.features**3 + 4000.0 * self.features**2

    @property
    def dense_flops(self) -> float:
        """An n × n product and its singular values for each pair."""
        return 10.0 * self.residues**2 * self.frames**3

    @property
    def summary_flops(self) -> float:
        """The scan of every angle, and the tables of all pairs, scaled like `solve_flops`."""
        return 2000.0 * self.frames * self.residues + 2e6 * self.residues**2

    def resampling_flops(self, shifts: int) -> float:
        """All shifts and subsets."""
        passes, solves = shifts + self.subset_passes, shifts + self.subsets
        return passes * self.pass_flops + solves * self.solve_flops

    def moment_jobs(self, scatter_frames: int | None) -> int:
        """Jobs for the moments. Each takes whole chunks, which makes their sum exact."""
        jobs = self.frames / scatter_frames if scatter_frames else self.pass_flops / JOB_FLOPS
        return max(1, min(ceil(jobs), self.chunks))

    def resampling_jobs(self, shifts: int, scatter_frames: int | None) -> int:
        """Jobs for the shifts and subsets."""
        if scatter_frames:
            return min(ceil(self.frames / scatter_frames), shifts)
        return min(ceil(self.resampling_flops(shifts) / JOB_FLOPS), shifts)

    def memory_mb(self, matrices: float, chunks: int = 0, pair_values: int = 0) -> int:
        """For so many D × D doubles, chunks of features in hand, and doubles per pair."""
        chunk = 4 * self.features * (ceil(self.frames / self.chunks) + 2 * self.features)
        total = 8 * matrices * self.features**2 + chunks * chunk + 4 * self.table_entries
        total += 4 * pair_values * self.residues**2 + 50 * self.frames
        return BASE_MB + ceil(total / 1e6)

    def resampling_mb(self, shifts: int, threads: int) -> int:
        """For the shifts and subsets, of which each thread holds one if they are small."""
        held = threads if self.side_by_side else 1
        kept = ceil(self.kept_bytes / 1e6)
        return self.memory_mb(1 + 4 * held, threads, shifts + self.subsets) + kept


def threads(flops: float) -> int:
    """One thread for each second of work, up to `MOST_THREADS`."""
    return max(1, min(ceil(flops / FLOPS_PER_CORE), MOST_THREADS))


def minutes(flops: float, threads: int = 1) -> int:
    """The time to ask for, with five minutes for starting up and compiling."""
    return 5 + ceil(flops / FLOPS_PER_CORE / threads / 60)


def reading_minutes(size_bytes: float) -> int:
    """The time to ask for to parse so many bytes."""
    return 5 + ceil(size_bytes / BYTES_PER_SECOND * 4 / 60)


def extraction_jobs(source: Source, scatter_frames: int | None) -> list[int]:
    """Jobs for each replica; none at all where one job should read everything."""
    replicas = replica_files(source.ensemble)
    if scatter_frames:
        # Counting frames needs the readers, which are slow to import.
        from rescca.ensemble.extraction.streaming import Extraction

        extraction = Extraction(source)
        shares = [extraction.part(i).header.n_frames / scatter_frames for i in range(len(replicas))]
    else:
        shares = [sum(path.stat().st_size for path in files) / JOB_BYTES for files in replicas]
    return [max(1, ceil(share)) for share in shares] if sum(shares) > 1 else []
