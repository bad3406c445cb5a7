"""The network as tables, and as GraphML for Cytoscape and Gephi."""

from pathlib import Path

import networkx as nx
import pandas as pd

from rescca.report.files.tables import write_csv
from rescca.report.files.viewers import write_viewers
from rescca.settings import Protein
from rescca.studies import CouplingNetwork, Couplings, find_network, pathway_table
from rescca.support import atomic


def community_table(network: CouplingNetwork) -> pd.DataFrame:
    """A row per residue of the network."""
    rows = [
        (number, len(group), label)
        for number, group in enumerate(network.communities, start=1)
        for label in group
    ]
    return pd.DataFrame(rows, columns=["community", "size", "residue"])


def write_network(result: Couplings, config: Protein, folder: Path) -> None:
    """Write the hubs, communities, pathways and graph into ``network/``, and the viewers' files."""
    network, inside = (
        find_network(result.pairs, result.residues, config.network),
        folder / "network",
    )
    write_csv(network.hubs, inside / "hubs.csv")
    write_csv(community_table(network), inside / "communities.csv")
    write_csv(pathway_table(network), inside / "pathways.csv")
    with atomic(inside / "network.graphml") as draft:
        nx.write_graphml(network.graph, draft, named_key_ids=True)
    write_viewers(result, network, config, folder)
