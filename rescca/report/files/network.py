"""The network as tables, and as GraphML for Cytoscape and Gephi."""

from pathlib import Path

import networkx as nx
import pandas as pd

from rescca.analysis.network import CouplingNetwork, find_network
from rescca.analysis.result import Result
from rescca.config.settings import Network
from rescca.files import atomic
from rescca.report.files.tables import write_csv

_PATHWAY_COLUMNS = [
    *("pathway", "rank", "start", "end", "steps"),
    *("strength", "weakest_direct", "largest_q", "residues", "note"),
]


def community_table(network: CouplingNetwork) -> pd.DataFrame:
    """A row per residue of the network."""
    rows = [
        (number, len(group), label)
        for number, group in enumerate(network.communities, start=1)
        for label in group
    ]
    return pd.DataFrame(rows, columns=["community", "size", "residue"])


def pathway_table(network: CouplingNetwork) -> pd.DataFrame:
    """A row per route, or a row with only a note for a pathway that has none."""
    rows = []
    for name, connection in network.pathways.items():
        described = [
            {
                "rank": rank,
                "start": route.residues[0],
                "end": route.residues[-1],
                "steps": len(route.scores),
                "strength": route.strength,
                "weakest_direct": min(route.scores),
                "largest_q": max(route.q),
                "residues": " > ".join(route.residues),
            }
            for rank, route in enumerate(connection.routes, start=1)
        ]
        rows += [{"pathway": name, "note": connection.note} | row for row in described or [{}]]
    return pd.DataFrame(rows, columns=_PATHWAY_COLUMNS).astype({"rank": "Int64", "steps": "Int64"})


def write_network(result: Result, settings: Network, folder: str | Path) -> None:
    """Write the hubs, communities, pathways and graph into ``folder/network``."""
    network, inside = find_network(result.pairs, result.residues, settings), Path(folder, "network")
    write_csv(network.hubs, inside / "hubs.csv")
    write_csv(community_table(network), inside / "communities.csv")
    write_csv(pathway_table(network), inside / "pathways.csv")
    with atomic(inside / "network.graphml") as draft:
        nx.write_graphml(network.graph, draft, named_key_ids=True)
