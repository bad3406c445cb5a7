"""Find the residues that carry one observable."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from rescca.analysis.regression.observables import explain
from rescca.ensemble.extraction.load import load
from rescca.ensemble.series.columns import read_column
from rescca.files import write_text
from rescca.parallel import blas_threads
from rescca.pipeline.job import job, open_ensemble
from rescca.report.files.observable import observable_summary, write_observable

snakemake: Any

params = snakemake.params
with job(snakemake, f"explaining {params.key}"), blas_threads(snakemake.threads):
    dihedrals, probabilities = open_ensemble(snakemake.input.dihedrals, snakemake.input.weights)
    sampled = snakemake.input.get("sampled")
    series = read_column(params.column, load(sampled) if sampled else dihedrals)
    source = f"{series.files[0]}, column {series.name}"
    explanation = explain(
        dihedrals, series.values, probabilities, source=source, **asdict(params.analysis)
    )
    write_observable(explanation, params.key, Path(snakemake.output.table))
    write_text(snakemake.output.summary, observable_summary(explanation, params.key))
