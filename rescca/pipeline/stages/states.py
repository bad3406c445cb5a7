"""Explaining an observable, and comparing two states."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from rescca.analysis.regression.observables import explain
from rescca.analysis.states import compare as comparing
from rescca.analysis.states.conditions import meeting
from rescca.config.settings import Column, Condition
from rescca.ensemble.dihedrals import Dihedrals
from rescca.ensemble.extraction.load import load
from rescca.ensemble.series.columns import Series, read_column
from rescca.files import write_text
from rescca.pipeline.job import Job
from rescca.pipeline.stages.ensemble import open_ensemble
from rescca.report.files.comparison import comparison_summary, write_comparison
from rescca.report.files.observable import observable_summary, write_observable


def _series(job: Job, dihedrals: Dihedrals) -> Series | None:
    """The job's `observable`, unless it was measured as the frames were read."""
    if not isinstance(job.params.observable, Column):
        return None
    sampled = getattr(job.input, "sampled", None)
    return read_column(job.params.observable, load(sampled) if sampled else dihedrals)


def observable(job: Job) -> None:
    """Find the residues that carry one observable."""
    (dihedrals, p), key = open_ensemble(job.input.dihedrals, job.input.weights), job.params.key
    values, source = key, None
    if series := _series(job, dihedrals):
        values, source = series.values, f"{series.files[0]}, column {series.name}"
    explanation = explain(dihedrals, values, p, source=source, **asdict(job.params.analysis))
    write_observable(explanation, key, Path(job.output.table))
    write_text(job.output.summary, observable_summary(explanation, key))


def compare(job: Job) -> None:
    """Compare a protein with another state, or the frames that meet a condition with the rest."""
    inputs, params, keywords = job.input, job.params, dict[str, Any](asdict(job.params.analysis))
    first, p = open_ensemble(inputs.dihedrals, inputs.weights)
    if isinstance(condition := params.other, Condition):
        series, names = _series(job, first), ("other frames", params.key)
        values = series.values if series else first.observables[condition.observable]
        where = meeting(values, condition, params.path)
        comparison = comparing.compare(first, None, p, where=where, **keywords)
    else:
        second, theirs = open_ensemble(inputs.other_dihedrals, inputs.other_weights)
        comparison = comparing.compare(first, second, p, theirs, **keywords)
        names = (params.name, params.other)
    write_comparison(comparison, names, Path(job.output.pairs).parent)
    write_text(job.output.summary, comparison_summary(comparison, names))
