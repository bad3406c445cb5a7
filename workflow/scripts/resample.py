"""Score one share of the time shifts and subsets."""

from typing import Any

from rescca.analysis.evidence.resampling import plan, run_tasks
from rescca.archive import write_archive
from rescca.kernel.moments import Moments, Stream
from rescca.pipeline.job import job, open_model, share

snakemake: Any

with job(snakemake, "testing significance"):
    settings, threads = snakemake.params.analysis, snakemake.threads
    stream = Stream(*open_model(snakemake.input), threads)
    tasks = share(
        plan(stream.dihedrals, stream.probabilities, settings.shifts), snakemake.wildcards
    )
    scores = run_tasks(tasks, stream, Moments.open(*snakemake.input.moments), settings, threads)
    write_archive(snakemake.output[0], {}, scores)
