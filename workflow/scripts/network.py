"""Write the network of direct couplings, and the files for molecular viewers."""

from pathlib import Path
from typing import Any

from rescca.pipeline.job import job, open_result
from rescca.report.files.network import write_network
from rescca.report.files.viewers import write_viewers

snakemake: Any

with job(snakemake, "tracing the network"):
    result, folder = open_result(snakemake.input), Path(snakemake.output.viewers).parent
    write_network(result, snakemake.params.network, folder)
    write_viewers(result, snakemake.params.network, snakemake.params.name, folder)
