"""Draw the heatmaps and the sampling plot."""

from pathlib import Path
from typing import Any

from rescca.pipeline.job import job, open_result
from rescca.report.figures.heatmap import write_heatmaps, write_sampling_plot

snakemake: Any

with job(snakemake, "drawing figures"):
    result, folder = open_result(snakemake.input), Path(snakemake.output.direct).parent
    write_heatmaps(result, snakemake.params.name, folder)
    write_sampling_plot(result, snakemake.params.name, folder)
