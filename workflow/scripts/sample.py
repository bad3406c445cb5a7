"""Sample an ensemble from one structure, and write its angles or its trajectory."""

from pathlib import Path
from typing import Any

from rescca.ensemble.extraction.store import save_stored
from rescca.pipeline.job import job
from rescca.sampling.sample import sample

snakemake: Any

params, output = snakemake.params, snakemake.output
with job(
    snakemake, "writing the trajectory" if output.get("trajectory") else "sampling side chains"
):
    sampled = sample(params.source, params.sampling, params.analysis.seed, snakemake.threads)
    if output.get("trajectory"):
        sampled.write_trajectory(output.topology, output.trajectory)
    else:
        sampled.save(output.table)
        save_stored(sampled.dihedrals, Path(output.dihedrals))
