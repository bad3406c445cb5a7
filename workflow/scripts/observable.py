"""Find the residues that carry one observable."""

from pathlib import Path
from typing import Any

from rescca.analysis.observables import explain
from rescca.report.observable_files import observable_summary, write_observable

from rescca.ensemble.columns import read_column
from rescca.files import write_text
from rescca.pipeline.job import job, open_ensemble

snakemake: Any

params = snakemake.params
with job(snakemake, f"explaining {params.key}"):
    dihedrals, probabilities = open_ensemble(snakemake.input.dihedrals, snakemake.input.weights)
    series = read_column(params.column, dihedrals)
    explanation = explain(
        dihedrals, series.values, probabilities, params.analysis, snakemake.threads, series.files[0]
    )
    write_observable(explanation, params.key, Path(snakemake.output.table))
    write_text(snakemake.output.summary, observable_summary(explanation, params.key))
