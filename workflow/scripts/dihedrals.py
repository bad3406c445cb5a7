"""Store the angles: merge the scattered parts, or read a small ensemble directly."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rescca.ensemble.extraction.store import extract_part, merge_parts
from rescca.ensemble.formats.sources import replica_files
from rescca.pipeline.job import job

snakemake: Any

source, folder = snakemake.params.source, Path(snakemake.output[0])
with job(snakemake, "reading dihedrals"), TemporaryDirectory(dir=folder.parent) as scratch:
    parts = [Path(part) for part in snakemake.input.parts]
    if not parts:
        for replica in range(len(replica_files(source.ensemble))):
            parts.append(Path(scratch, str(replica)))
            extract_part(source, replica, 0, 1, parts[-1])
    merge_parts(parts, folder)
