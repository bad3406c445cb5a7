"""Give each conformation its probability."""

from pathlib import Path
from typing import Any

import numpy as np

from rescca.archive import write_archive
from rescca.ensemble.extraction.store import open_stored
from rescca.ensemble.series.weights import frame_probabilities
from rescca.pipeline.job import job

snakemake: Any

with job(snakemake, "weighting conformations"):
    sampled = snakemake.input.get("sampled")
    weighting = frame_probabilities(
        snakemake.params.weights,
        open_stored(Path(snakemake.input.dihedrals)),
        energies=np.load(sampled)["energy"] if sampled else None,
    )
    facts = {"resolved": weighting.resolved, "warnings": weighting.warnings}
    write_archive(snakemake.output[0], facts, {"probabilities": weighting.probabilities})
