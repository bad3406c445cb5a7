"""Fit each residue's kernel basis, and record the size of the work that follows."""

from typing import Any

from rescca.analysis.evidence.resampling import SIDE_BY_SIDE_BYTES, plan
from rescca.analysis.scores.stages import check_analysable
from rescca.kernel.features import TABLE_STEPS
from rescca.kernel.model import fit_model
from rescca.kernel.moments import KEPT_BYTES, chunks_of
from rescca.pipeline.job import job, open_ensemble
from rescca.pipeline.sizing import Size

snakemake: Any

with job(snakemake, "fitting kernels"):
    dihedrals, probabilities = open_ensemble(snakemake.input.dihedrals, snakemake.input.weights)
    check_analysable(dihedrals, snakemake.params.analysis)
    model = fit_model(dihedrals, probabilities, snakemake.params.analysis, snakemake.threads)
    model.save(snakemake.output.model)
    frames, features = dihedrals.n_frames, int(model.offsets[-1])
    subsets = plan(dihedrals, probabilities, shifts=1)[1:]
    Size(
        frames=frames,
        residues=len(model.bases),
        features=features,
        table_entries=TABLE_STEPS * sum(basis.landmarks.size for basis in model.bases),
        chunks=len(chunks_of(range(frames))),
        subsets=len(subsets),
        subset_passes=sum(len(part) for task in subsets for part in task.frames) / frames,
        kept_bytes=min(4 * features * frames, KEPT_BYTES),
        side_by_side=32 * features**2 < SIDE_BY_SIDE_BYTES,
    ).save(snakemake.output.dimensions)
