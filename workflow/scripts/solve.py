"""Merge the moments, and score every pair."""

from typing import Any

from rescca.analysis.scores.stages import observed_scores
from rescca.kernel.moments import Moments
from rescca.pipeline.job import job, open_model

snakemake: Any

with job(snakemake, "scoring pairs"):
    moments = Moments.open(*snakemake.input.moments)
    settings, threads = snakemake.params.analysis, snakemake.threads
    observed_scores(*open_model(snakemake.input), moments, settings, threads).save(
        snakemake.output[0]
    )
