"""Fingerprint the input files."""

from pathlib import Path
from typing import Any

from rescca.pipeline.job import job
from rescca.report.provenance import checksums, write_json

snakemake: Any

with job(snakemake, "taking checksums"):
    write_json(checksums(map(Path, snakemake.input)), snakemake.output[0])
