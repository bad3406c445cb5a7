"""From the user's files to stored variables and weights."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from rescca.archive import read_archive, write_archive
from rescca.arrays import Array
from rescca.ensemble.dihedrals import Dihedrals
from rescca.ensemble.extraction.store import extract_part, merge_parts, open_stored, save_stored
from rescca.ensemble.formats.sources import replica_files
from rescca.ensemble.repeats import use_once
from rescca.ensemble.series.weights import frame_probabilities
from rescca.pipeline.job import Job


def open_ensemble(folder: str, weights: str) -> tuple[Dihedrals, Array]:
    """The stored variables, with the warnings of their weights, and their probabilities."""
    dihedrals, (facts, arrays) = open_stored(folder), read_archive(weights)
    warnings = (*dihedrals.warnings, *facts["warnings"])
    return replace(dihedrals, warnings=warnings), arrays["probabilities"]


def extract(job: Job) -> None:
    """Read one range of frames of one replica."""
    replica, part, parts = (int(job.wildcards[key]) for key in ("replica", "part", "parts"))
    extract_part(job.params.source, replica, part, parts, job.output.part)


def dihedrals(job: Job) -> None:
    """Merge the scattered parts, or read a small ensemble directly."""
    source, folder, parts = job.params.source, Path(job.output.folder), list(job.input.parts)
    with TemporaryDirectory(dir=folder.parent) as scratch:
        for replica in range(0 if parts else len(replica_files(source.ensemble))):
            parts.append(Path(scratch, str(replica)))
            extract_part(source, replica, 0, 1, parts[-1])
        merge_parts(parts, folder)


def sample(job: Job) -> None:
    """Sample an ensemble, and write its variables or its trajectory."""
    from rescca.sampling import sample

    params, output = job.params, job.output
    sampled = sample.sample(params.source, params.sampling, params.analysis.seed, job.threads)
    if hasattr(output, "trajectory"):
        sampled.write_trajectory(output.topology, output.trajectory)
    else:
        sampled.save(output.table)
        save_stored(sampled.dihedrals, output.dihedrals)


def weights(job: Job) -> None:
    """Give each conformation its probability."""
    stored = open_stored(job.input.dihedrals)
    energies = np.load(job.input.sampled)["energy"] if hasattr(job.input, "sampled") else None
    weighting = frame_probabilities(job.params.weights, stored, energies=energies)
    p, notes = use_once(stored, weighting.probabilities)
    facts = {"resolved": weighting.resolved, "warnings": [*weighting.warnings, *notes]}
    write_archive(job.output.weights, facts, {"probabilities": p})


def checksums(job: Job) -> None:
    """Fingerprint the input files."""
    from rescca.report.files import provenance

    provenance.write_json(provenance.checksums(job.params.files), job.output.checksums)
