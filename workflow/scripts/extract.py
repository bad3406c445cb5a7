"""Read one range of frames of one replica."""

from pathlib import Path
from typing import Any

from rescca.ensemble.extraction.store import extract_part
from rescca.pipeline.job import job

snakemake: Any

replica, part, parts = (int(snakemake.wildcards[key]) for key in ("replica", "part", "parts"))
with job(snakemake, f"reading replica {replica + 1}, part {part + 1} of {parts}"):
    extract_part(snakemake.params.source, replica, part, parts, Path(snakemake.output[0]))
