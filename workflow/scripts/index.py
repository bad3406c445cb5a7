"""Write the page that links the reports of several proteins."""

from pathlib import Path
from typing import Any

from rescca.pipeline.job import job
from rescca.report.files.provenance import read_json
from rescca.report.page.index import write_index

snakemake: Any

with job(snakemake, "writing the index"):
    entries = [(Path(path).parent.name, read_json(path)) for path in snakemake.input]
    write_index(entries, Path(snakemake.output[0]))
