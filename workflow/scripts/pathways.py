"""Check that the ends of every pathway name residues of the protein."""

from typing import Any

from rescca.analysis.network import pathway_ends
from rescca.ensemble.extraction.store import open_stored
from rescca.pipeline.job import job

snakemake: Any

with job(snakemake, "checking the pathways"):
    dihedrals = open_stored(snakemake.input[0])
    labels = list(dihedrals.residues or dihedrals.spans)
    for name, pathway in snakemake.params.network.pathways.items():
        pathway_ends(labels, name, pathway, snakemake.params.path)
