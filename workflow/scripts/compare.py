"""Compare a protein with another state."""

from pathlib import Path
from typing import Any

from rescca.analysis.compare import compare
from rescca.report.comparison_files import comparison_summary, write_comparison

from rescca.files import write_text
from rescca.pipeline.job import job, open_ensemble

snakemake: Any

inputs, params = snakemake.input, snakemake.params
with job(snakemake, f"comparing with {params.other}"):
    first, first_p = open_ensemble(inputs.dihedrals, inputs.weights)
    second, second_p = open_ensemble(inputs.other_dihedrals, inputs.other_weights)
    comparison = compare(first, second, first_p, second_p, params.analysis, snakemake.threads)
    names = (params.name, params.other)
    write_comparison(comparison, names, Path(snakemake.output.pairs).parent)
    write_text(snakemake.output.summary, comparison_summary(comparison, names))
