"""The one way to save: `Result.save` calls every writer, and each rule of the workflow one."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import networkx as nx

from rescca.report.figures.result import write_figures
from rescca.report.files.comparison import comparison_summary, write_comparison
from rescca.report.files.observable import observable_summary, write_observable
from rescca.report.files.provenance import Outputs, provenance
from rescca.report.files.stored import write_tables
from rescca.report.files.tables import write_csv
from rescca.report.files.viewers import write_viewers
from rescca.report.page.build import report_html
from rescca.report.sections.kinds import section_of
from rescca.report.summary import terminal_summary
from rescca.sampling import Sampled
from rescca.settings import Protein, Sampling
from rescca.studies import Couplings, community_table, find_network, pathway_table, with_sites
from rescca.support import atomic, write_json, write_text
from rescca.tables import write_table


def write_sampled(sampled: Sampled, folder: Path, trajectory: bool) -> None:
    """Write a sampled ensemble's `trajectory`, or else its table."""
    if trajectory:
        sampled.write_trajectory(folder / "sampled.pdb", folder / "sampled.dcd")
    else:
        protocol = (sampled.config.sampling or Sampling()).protocol
        write_table(sampled, folder / "sampled.npz", protocol=protocol)


def write_network(result: Couplings, config: Protein, folder: Path) -> None:
    """Write the viewers' files, and ``network/``: tables, and GraphML for Cytoscape and Gephi."""
    network = find_network(
        result.pairs, result.residues, with_sites(config.network, result.site_members)
    )
    write_csv(network.hubs, folder / "network/hubs.csv")
    write_csv(community_table(network), folder / "network/communities.csv")
    write_csv(pathway_table(network), folder / "network/pathways.csv")
    with atomic(folder / "network/network.graphml") as draft:
        nx.write_graphml(network.graph, draft, named_key_ids=True)
    write_viewers(result, network, config, folder)


def write_page(outputs: Outputs, inputs: Sequence[Mapping[str, Any]], folder: Path) -> None:
    """Write the report, and last the provenance, which marks the folder as finished."""
    record = provenance(outputs, inputs)
    write_text(folder / "report.html", report_html(outputs, record))
    write_json(record, folder / "provenance.json")


# Those that need only the result and its config, by the name of their rule.
WRITERS: dict[str, Callable[[Couplings, Protein, Path], None]] = {
    "tables": lambda result, _, folder: write_tables(result, folder),
    "figures": write_figures,
    "network": write_network,
}


def write_all(outputs: Outputs, inputs: Sequence[Mapping[str, Any]], folder: Path) -> None:
    """Write every file of a protein. `inputs` are the `checksums` of what it came from."""
    for key, comparison in outputs.comparisons.items():
        write_comparison(comparison, key, folder)
    for key, explanation in outputs.observables.items():
        write_observable(explanation, key, folder)
    for study in outputs.studies:
        section_of(study).write(folder, outputs.config.name)
    if isinstance(sampled := outputs.result.dihedrals, Sampled) and sampled.config.sampling:
        uncut = sampled.n_frames == sampled.config.sampling.conformations
        for trajectory in {False, uncut and sampled.config.sampling.trajectory}:
            write_sampled(sampled, folder, trajectory)
    for write in WRITERS.values():
        write(outputs.result, outputs.config, folder)
    write_page(outputs, inputs, folder)


def closing_summary(outputs: Outputs) -> str:
    """The lines that a run ends with."""
    explained = (observable_summary(own, key) for key, own in outputs.observables.items())
    compared = map(comparison_summary, outputs.comparisons.values())
    others = *explained, *compared, *(section_of(own).summary() for own in outputs.studies)
    return "\n".join([terminal_summary(outputs.result, outputs.config.name), *others])
