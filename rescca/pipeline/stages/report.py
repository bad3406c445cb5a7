"""From the result to figures, networks, viewer scripts and pages."""

from pathlib import Path
from typing import Any

from rescca.analysis.result import Result
from rescca.analysis.storage import open_result
from rescca.archive import read_archive
from rescca.ensemble.extraction.store import open_stored
from rescca.files import file_name, write_text
from rescca.kernel.model import Model
from rescca.pipeline.job import Job
from rescca.pipeline.stages.ensemble import open_ensemble
from rescca.pipeline.study import all_files
from rescca.report.figures.files import write_figures
from rescca.report.files.network import write_network
from rescca.report.files.provenance import provenance, read_json, state_record, write_json
from rescca.report.files.viewers import write_viewers
from rescca.report.page.build import report_html
from rescca.report.page.index import write_index
from rescca.report.summary import terminal_summary


def _result(job: Job) -> Result:
    dihedrals, p = open_ensemble(job.input.dihedrals, job.input.weights)
    return open_result(job.input.result, dihedrals, p, Model.open(job.input.model))


def _weights(path: str) -> dict[str, Any]:
    return read_archive(path)[0]["resolved"]


def figures(job: Job) -> None:
    """Draw the heatmaps, the sites' profiles and the sampling plot."""
    write_figures(_result(job), job.params.name, Path(job.output.direct).parent)


def network(job: Job) -> None:
    """Write the network of direct couplings, and the files for molecular viewers."""
    result, folder = _result(job), Path(job.output.viewers).parent
    write_network(result, job.params.network, folder)
    write_viewers(result, job.params.network, job.params.name, folder)


def page(job: Job) -> None:
    """Write the report, the provenance record and the lines that a run ends with."""
    inputs, output, protein = job.input, job.output, job.params.protein
    result, folder, files = _result(job), Path(output.page).parent, read_json(inputs.checksums)
    comparisons = {key: folder / "compare" / file_name(key) for key in protein.compare}
    observables = {k: folder / "observables" / f"{file_name(k)}.csv" for k in protein.observables}
    others, states = {}, zip(inputs.other_dihedrals, inputs.other_weights, strict=True)
    for (key, other), (stored, weights) in zip(job.params.others.items(), states, strict=True):
        own = [entry for entry in files if Path(entry["path"]) in (other.path, *all_files(other))]
        settings = read_json(comparisons[key] / "summary.json")["settings"]
        others[key] = state_record(other, _weights(weights), own, open_stored(stored), settings)
    record = provenance(result, protein, _weights(inputs.weights), files, others=others)
    write_text(output.page, report_html(result, record, protein.network, comparisons, observables))
    write_json(record, output.provenance)
    more = [Path(path).read_text("utf-8") for path in [*inputs.observables, *inputs.comparisons]]
    write_text(output.summary, "\n".join([terminal_summary(result, protein.name), *more]))
    if (folder.parent / "index.html").exists():
        write_index(folder.parent)


def index(job: Job) -> None:
    """Write the page that links the reports of several proteins."""
    write_index(Path(job.output.page).parent)
