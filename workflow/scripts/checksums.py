"""Fingerprint the input files."""

from typing import Any

from rescca.pipeline.job import job
from rescca.report.files.provenance import checksums, write_json

snakemake: Any

with job(snakemake, "taking checksums"):
    write_json(checksums(snakemake.params.files), snakemake.output[0])
