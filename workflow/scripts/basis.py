"""Fit each residue's kernel basis, and record the size of the work that follows."""

from typing import Any

from rescca.analysis.scores.stages import check_analysable
from rescca.kernel.features import TABLE_STEPS
from rescca.kernel.model import fit_model
from rescca.kernel.moments import chunks_of
from rescca.pipeline.job import job, open_ensemble
from rescca.pipeline.sizing import Size

snakemake: Any

with job(snakemake, "fitting kernels"):
    dihedrals, probabilities = open_ensemble(snakemake.input.dihedrals, snakemake.input.weights)
    check_analysable(dihedrals, snakemake.params.analysis)
    model = fit_model(dihedrals, probabilities, snakemake.params.analysis, snakemake.threads)
    model.save(snakemake.output.model)
    Size(
        frames=dihedrals.n_frames,
        residues=len(model.bases),
        features=int(model.offsets[-1]),
        table_entries=TABLE_STEPS * sum(basis.landmarks.size for basis in model.bases),
        chunks=len(chunks_of(range(dihedrals.n_frames))),
    ).save(snakemake.output.dimensions)
