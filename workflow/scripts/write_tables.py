"""Weigh the evidence, check the sampling, and write the tables."""

from pathlib import Path
from typing import Any

from rescca.analysis.assess import assess
from rescca.analysis.scores.solving import Scores
from rescca.archive import read_archive
from rescca.pipeline.job import job, open_model
from rescca.report.files.tables import write_tables

snakemake: Any

with job(snakemake, "checking the sampling"):
    inputs = snakemake.input
    resampled = {k: v for path in inputs.resampled for k, v in read_archive(path)[1].items()}
    scores, settings = Scores.open(inputs.scores), snakemake.params.analysis
    result = assess(*open_model(inputs), scores, resampled, settings, snakemake.threads)
    result._save(snakemake.output.result)
    write_tables(result, Path(snakemake.output.pairs).parent)
