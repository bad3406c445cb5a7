"""Write the report, the provenance record and the lines that a run ends with."""

from pathlib import Path
from typing import Any

from rescca.archive import read_archive
from rescca.files import write_text
from rescca.pipeline.job import job, open_result
from rescca.pipeline.study import file_name
from rescca.report.files.provenance import provenance, read_json, write_json
from rescca.report.page.build import write_report
from rescca.report.summary import terminal_summary

snakemake: Any

with job(snakemake, "writing the report"):
    inputs, output, protein = snakemake.input, snakemake.output, snakemake.params.protein
    result, folder = open_result(inputs), Path(output.page).parent
    weights = read_archive(inputs.weights)[0]["resolved"]
    record = provenance(result, protein, weights, read_json(inputs.checksums))
    write_json(record, output.provenance)
    write_report(
        result,
        protein,
        read_json(output.provenance),
        Path(output.page),
        {key: folder / "compare" / file_name(key) for key in protein.compare},
        {key: folder / "observables" / f"{file_name(key)}.csv" for key in protein.observables},
    )
    more = [Path(path).read_text("utf-8") for path in [*inputs.observables, *inputs.comparisons]]
    write_text(output.summary, "\n".join([terminal_summary(result, protein.name), *more]))
