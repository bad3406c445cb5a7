"""Compare a protein with another state."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from rescca.analysis.states.compare import compare
from rescca.files import write_text
from rescca.parallel import blas_threads
from rescca.pipeline.job import job, open_ensemble
from rescca.report.files.comparison import comparison_summary, write_comparison

snakemake: Any

inputs, params = snakemake.input, snakemake.params
with job(snakemake, f"comparing with {params.other}"), blas_threads(snakemake.threads):
    first, first_p = open_ensemble(inputs.dihedrals, inputs.weights)
    second, second_p = open_ensemble(inputs.other_dihedrals, inputs.other_weights)
    comparison = compare(first, second, first_p, second_p, **asdict(params.analysis))
    names = (params.name, params.other)
    write_comparison(comparison, names, Path(snakemake.output.pairs).parent)
    write_text(snakemake.output.summary, comparison_summary(comparison, names))
