"""How many jobs a stage is cut into, and what each asks of a scheduler.

The estimates assume a slow core, and leave room. ``docs/performance.md`` compares them with
measurements.
"""

import json
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from math import ceil
from pathlib import Path
from typing import Self

from rescca.config.settings import Source
from rescca.ensemble.formats.sources import replica_files
from rescca.files import atomic
from rescca.pipeline.job import STARTUP_MINUTES
from rescca.progress import LOG
from rescca.wording import counted

FLOPS_PER_CORE = 2e10
BYTES_PER_SECOND = 2e7

# The share of a bare matrix product's speed that a whole analysis reaches.
SHARE_OF_PEAK = 0.75

# A stage is cut once it passes this many operations, or this many bytes of trajectory.
JOB_FLOPS = 2e13
JOB_BYTES = 2**30

MOST_THREADS = 8
BASE_MB = 700

# What the tests keep of each component by block of time: two copies of 20 blocks by a panel.
BLOCK_SUMS = 16_000

# A job of fewer seconds than this is small.
SMALL_SECONDS = 20


@dataclass(frozen=True)
class Size:
    """An analysis's n, R and D (`leading` for the tests), and what follows for its stages.

    The job that fits the model records them, so that planning imports no numerical code. Until
    then the defaults stand in.
    """

    frames: int = 1
    residues: int = 1
    features: int = 1
    leading: int = 1
    table_entries: int = 0
    chunks: int = 1
    bins: int = 1
    subsets: int = 0
    entry_bytes: int = 8
    batch_bytes: int = 0
    decoys: Sequence[int] = (0, 0)

    def save(self, path: str | Path) -> None:
        """Write JSON."""
        with atomic(path) as draft:
            draft.write_text(json.dumps(asdict(self)))

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """Read what `save` wrote."""
        stored = json.loads(Path(path).read_text())
        return cls(**{name: stored[name] for name in stored.keys() & cls.__annotations__})

    @property
    def pass_flops(self) -> float:
        """Features and FᵀF for all frames."""
        return _pass(self.frames, self.features)

    @property
    def solve_flops(self) -> float:
        """The scores of all pairs."""
        return _solve(self.features)

    @property
    def dense_flops(self) -> float:
        """An n × n product and its singular values for each pair."""
        return 10.0 * self.residues**2 * self.frames**3

    @property
    def summary_flops(self) -> float:
        """The scan of every angle, the tests and the tables, at the speed of a matrix product."""
        return (
            2000.0 * self.frames * self.residues
            + 2e6 * self.residues**2
            + _pass(self.bins, 2 * self.leading)
        )

    @property
    def subset_flops(self) -> float:
        """The parts of the run, of which a pass serves as many as fit in a batch."""
        passes = 1 + 3 * (8 * self.subsets * self.leading**2 > self.batch_bytes)
        return passes * _pass(self.frames, self.leading) + self.subsets * _solve(self.leading)

    def rows(self, shifts: int) -> int:
        """The components of the residues and of their decoys."""
        each, most = self.decoys
        return ceil(self.leading * (1 + min(each * shifts, most) / self.residues))

    def test_flops(self, shifts: int) -> float:
        """The components and their products, for all frames."""
        return self.frames * self.rows(shifts) * (1.5 * self.leading + 3000.0)

    def total_flops(self, shifts: int) -> float:
        """All that follows the basis."""
        scores = self.pass_flops + self.solve_flops + self.summary_flops
        return scores + bool(shifts) * (self.test_flops(shifts) + self.subset_flops)

    def pass_jobs(self, flops: float, scatter_frames: int | None) -> int:
        """Jobs for a pass over the frames. Each takes whole chunks, which makes their sum exact."""
        jobs = self.frames / scatter_frames if scatter_frames else flops / JOB_FLOPS
        return max(1, min(ceil(jobs), self.chunks))

    @property
    def subset_jobs(self) -> int:
        """Jobs for the parts of the run. Each reads all frames, so only the solves are shared."""
        return max(1, min(ceil(self.subsets * _solve(self.leading) / JOB_FLOPS), self.subsets))

    def memory_mb(self, matrices: float, chunks: int = 0, pair_values: int = 0) -> int:
        """For so many D × D matrices, chunks of features in hand, and doubles per pair."""
        shared = self.entry_bytes < 8
        chunk = (
            4 * self.features * (ceil(self.frames / self.chunks) + 2 * self.features * (not shared))
        )
        total = self.entry_bytes * matrices * self.features**2 + (1 if shared else chunks) * chunk
        total += 4 * self.table_entries + 4 * pair_values * self.residues**2 + 100 * self.frames
        return BASE_MB + ceil(total / 1e6)

    def test_mb(self, shifts: int, threads: int) -> int:
        """For the sums of the tests, with the copies that their spectra and statistics need."""
        width = 4 * self.bins + 8 * self.leading + 4 * threads * ceil(self.frames / self.chunks)
        return self.memory_mb(0, 0, 250) + ceil(4e-6 * self.rows(shifts) * (width + BLOCK_SUMS))

    def component_mb(self) -> int:
        """For the components in the sampled frames, and their products."""
        return (
            self.memory_mb(0) + 500 + ceil(4e-6 * self.leading * (2 * self.bins + 4 * self.leading))
        )

    def subset_mb(self, threads: int) -> int:
        """For a batch of moments, and those that are being summed or solved."""
        one, chunk = 8 * self.leading**2, 4 * self.leading * ceil(self.frames / self.chunks)
        total = (
            min(self.subsets * one, self.batch_bytes)
            + (3 + 2 * threads) * one
            + 2 * threads * chunk
        )
        return self.memory_mb(0, 0, 2 * self.subsets) + ceil(total / 1e6)


def _pass(frames: int, features: int) -> float:
    return frames * (features**2 + 1000.0 * features)


def _solve(features: int) -> float:
    """One inversion and all pair solves, scaled to the speed of a matrix product."""
    return 2.0 * features**3 + 4000.0 * features**2


def announce(size: Size, shifts: int, threads: int) -> None:
    """Log about how long a long analysis will take, from this machine's speed at a product."""
    if (flops := size.total_flops(shifts)) > SMALL_SECONDS * FLOPS_PER_CORE:
        import numpy as np

        matrix, times = np.ones((1024, 1024), np.float32), []
        for _ in range(3):
            start = time.perf_counter()
            matrix @ matrix[::-1]
            times.append(time.perf_counter() - start)
        minutes = flops / (SHARE_OF_PEAK * 2 * 1024**3 / min(times)) / 60
        LOG.info(
            "the analysis should take about %s on %s",
            counted(ceil(minutes), "minute"),
            counted(threads, "core"),
        )


def threads(flops: float) -> int:
    """One thread for each second of work, up to `MOST_THREADS`."""
    return max(1, min(ceil(flops / FLOPS_PER_CORE), MOST_THREADS))


def _asked(seconds: float) -> int:
    return STARTUP_MINUTES + (seconds > SMALL_SECONDS) * ceil(seconds / 60)


def minutes(flops: float, threads: int = 1) -> int:
    """The time to ask for, starting up and compiling included."""
    return _asked(flops / FLOPS_PER_CORE / threads)


def reading_minutes(size_bytes: float) -> int:
    """The time to ask for to parse so many bytes."""
    return _asked(size_bytes / BYTES_PER_SECOND * 4)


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
