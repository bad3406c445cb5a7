"""Accumulate the moments of one share of the frames."""

from typing import Any

from rescca.kernel.moments import Stream, chunks_of
from rescca.pipeline.job import job, open_model, share

snakemake: Any

with job(snakemake, "accumulating moments"):
    stream = Stream(*open_model(snakemake.input), snakemake.threads)
    chunks = share(chunks_of(range(stream.dihedrals.n_frames)), snakemake.wildcards)
    stream.moments(chunks, threads=snakemake.threads).save(snakemake.output[0])
