"""The graph of significant direct couplings: its hubs, communities and pathways."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from math import comb, log, prod
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

from rescca.protein import Residue, find_members
from rescca.settings import Network, Pathway
from rescca.significance import STRENGTHS
from rescca.support import listing
from rescca.variables import kinds_among

# Betweenness visits every edge from every residue. Past this many visits it samples the residues.
MOST_VISITS = 5_000_000

# Each pathway's best route is found again this many times, with the weights redrawn.
REDRAWS = 1000

_EDGE_COLUMNS = (
    *STRENGTHS,
    "direct",
    "direct_q",
    "dependence",
    "distance",
    "direct_se",
    "direct_null",
)
_PATHWAY_COLUMNS = [
    *("pathway", "rank", "start", "end", "steps"),
    *("strength", "weakest_direct", "largest_q", "residues", "note", "shares"),
]
_START, _END = 0, 1


@dataclass(frozen=True)
class Route:
    """Residues in order, with the weight, direct score and q-value of each step between them.

    `shares` holds each step's `route_shares`.
    """

    residues: tuple[str, ...]
    weights: tuple[float, ...]
    scores: tuple[float, ...]
    q: tuple[float, ...]
    shares: tuple[float, ...]

    @property
    def strength(self) -> float:
        """The product of the weights."""
        return prod(self.weights)


@dataclass(frozen=True)
class Connection:
    """The best routes of one pathway. `note` says why there is none, or what was set aside."""

    routes: tuple[Route, ...]
    note: str


@dataclass(frozen=True, eq=False)
class CouplingNetwork:
    """A graph, and what was found in it.

    Attributes
    ----------
    graph
        A node per residue that has a significant direct coupling, and an edge per coupling.
    hubs
        A row per node, most strongly coupled first.
    communities
        Largest first; the residues of each are in file order.
    pathways
        By the name that the config gives them.
    """

    graph: nx.Graph
    hubs: pd.DataFrame
    communities: list[list[str]]
    pathways: dict[str, Connection]


def edge_weights(pairs: pd.DataFrame) -> pd.Series:
    """Each row's strength, and at least 0.01; or for a result that has none, its direct score."""
    return pairs.strength.clip(lower=0.01).fillna(pairs.direct)


def coupling_graph(pairs: pd.DataFrame, labels: Sequence[str], q: float) -> nx.Graph:
    """The pairs with a direct q-value below `q`.

    An edge has the `weight` s, its `edge_weights`, and the `length` −ln s, so that the shortest
    route has the largest product of strengths.
    """
    edges = pairs[(pairs.direct_q < q) & (pairs.direct > 0)].assign(weight=edge_weights)
    joined = {*edges.residue_a, *edges.residue_b}
    graph = nx.Graph()
    for label in filter(joined.__contains__, labels):
        residue = Residue.parse(label)
        graph.add_node(label, chain=residue.chain, residue_name=residue.name, number=residue.number)
    for edge in edges.itertuples():
        values = {column: getattr(edge, column, np.nan) for column in _EDGE_COLUMNS}
        known = {column: float(value) for column, value in values.items() if pd.notna(value)}
        length = max(-log(edge.weight), 1e-9)
        graph.add_edge(edge.residue_a, edge.residue_b, weight=edge.weight, length=length, **known)
    return graph


def find_communities(graph: nx.Graph) -> list[list[str]]:
    """Groups that maximise weighted modularity, by the Louvain method with a fixed seed."""
    labels = list(graph)
    # Sets of integers iterate alike in every process; sets of strings do not.
    groups = nx.community.louvain_communities(nx.convert_node_labels_to_integers(graph), seed=0)
    ordered = sorted(map(sorted, groups), key=lambda group: (-len(group), group[0]))
    return [[labels[i] for i in group] for group in ordered]


def betweenness(graph: nx.Graph) -> dict[str, float]:
    """For each residue, the share of the best routes between other residues that pass through it.

    Only pairs that have a route count, so that a network in many pieces does not give all zeros.
    """
    sources = max(10, MOST_VISITS // max(graph.number_of_edges(), 1))
    passing = nx.betweenness_centrality(
        graph, sources if sources < len(graph) else None, normalized=False, weight="length", seed=0
    )
    pieces = list(nx.connected_components(graph))
    routes = sum(comb(len(piece), 2) for piece in pieces)
    return {a: passing[a] / max(routes - (len(piece) - 1), 1) for piece in pieces for a in piece}


def hub_table(graph: nx.Graph, communities: Sequence[Sequence[str]]) -> pd.DataFrame:
    """Each residue's partners, summed weight, and share of the best routes through it."""
    between = betweenness(graph)
    number = {label: n for n, group in enumerate(communities, start=1) for label in group}
    table = pd.DataFrame(
        [(a, graph.degree(a), graph.degree(a, "weight"), between[a], number[a]) for a in graph],
        columns=["residue", "partners", "coupling", "betweenness", "community"],
    )
    return table.sort_values("coupling", ascending=False, kind="stable", ignore_index=True)


def best_routes(
    graph: nx.Graph, start: Collection[str], end: Collection[str], count: int
) -> tuple[Route, ...]:
    """Up to `count` routes between two disjoint sets, with the largest products of weights.

    A route holds one residue of each set: it never just extends a shorter one along a set.
    """
    directed = nx.DiGraph()
    directed.add_nodes_from((_START, _END))
    directed.add_weighted_edges_from(
        (a, b, edge["length"])
        for a, partners in graph.adjacency()
        for b, edge in partners.items()
        if a not in end and b not in start
    )
    directed.add_weighted_edges_from((_START, a, 0) for a in graph if a in start)
    directed.add_weighted_edges_from((b, _END, 0) for b in graph if b in end)
    if not nx.has_path(directed, _START, _END):
        return ()
    routes, shares = [], route_shares(graph, start, end)
    for path in islice(nx.shortest_simple_paths(directed, _START, _END, "weight"), count):
        steps = [
            (
                *map(graph[a][b].get, ("weight", "direct", "direct_q")),
                shares.get(frozenset((a, b)), 0),
            )
            for a, b in pairwise(path[1:-1])
        ]
        routes.append(Route(tuple(path[1:-1]), *zip(*steps, strict=True)))
    return tuple(routes)


def route_shares(
    graph: nx.Graph, start: Collection[str], end: Collection[str]
) -> dict[frozenset[str], float]:
    """For each edge, the share of a parametric bootstrap in which the best route takes it.

    Each weight is redrawn from a normal distribution whose deviation is a quarter of its interval,
    and an edge that falls to 0 is left out. So a step without rivals can have a low share too.
    """
    from scipy.sparse import csgraph, csr_array

    nodes, edges = pd.Index(list(graph)), nx.to_pandas_edgelist(graph)
    edges = edges.reindex(columns=["source", "target", "weight", *_EDGE_COLUMNS])
    errors = ((edges.strength_high - edges.strength_low) / 4).fillna(edges.direct_se).fillna(0)
    ends = nodes.get_indexer(edges.source), nodes.get_indexer(edges.target)
    sources, targets = (np.flatnonzero(nodes.isin(list(side))) for side in (start, end))
    taken, rng = Counter[frozenset[str]](), np.random.default_rng(0)
    for scores in rng.normal(edges.weight, errors, (REDRAWS, len(edges))):
        kept = scores > 0
        lengths = np.maximum(-np.log(scores[kept]), 1e-9)
        matrix = csr_array((lengths, (ends[0][kept], ends[1][kept])), (len(nodes),) * 2)
        far, before, _ = csgraph.dijkstra(matrix, False, sources, True, min_only=True)
        node = targets[far[targets].argmin()]
        while before[node] >= 0:
            taken[frozenset(nodes[[node, before[node]]])] += 1
            node = before[node]
    return {edge: count / REDRAWS for edge, count in taken.items()}


def pathway_ends(
    parents: Mapping[str, str], name: str, pathway: Pathway, config: Path | None = None
) -> list[list[str]]:
    """The `find_members` of `from` and of `to`. An item that matches none is an `InputError`."""
    what = f"the pathway {name!r}"
    return [find_members(parents, side, what, config) for side in (pathway.start, pathway.end)]


def with_sites(settings: Network, sites: Mapping[str, Sequence[str]]) -> Network:
    """The settings, with each site that the end of a pathway names replaced by its members."""

    def members(items: Sequence[str]) -> tuple[str, ...]:
        return tuple(own for item in items for own in sites.get(item, [item]))

    ends = {
        k: Pathway(members(own.start), members(own.end)) for k, own in settings.pathways.items()
    }
    return replace(settings, pathways=ends)


def _connect(
    graph: nx.Graph, ends: Sequence[Sequence[str]], analysed: Collection[str], count: int
) -> Connection:
    shared = [label for label in ends[0] if label in ends[1]]
    start, end = (set(side).difference(shared) for side in ends)
    overlap = f"The two ends overlap in {listing(shared)}"
    if not (start and end):
        word = "to" if start else "from"
        note = f"{overlap}, which leaves nothing of `{word}`. Name ends that differ."
        return Connection((), note)
    notes = [f"{overlap}, so routes join the rest of them."] if shared else []
    routes = best_routes(graph, start, end, count)
    if not routes:
        reason = "no chain of significant direct couplings joins the two sets"
        other = "other " if shared else ""
        for word, side in (("to", end), ("from", start)):
            if side.isdisjoint(analysed):
                reason = f"no {other}residue of `{word}` has angles that were analysed"
            elif side.isdisjoint(graph):
                reason = f"no {other}residue of `{word}` has a significant direct coupling"
        notes.insert(0, f"No supported path: {reason}.")
    return Connection(routes, " ".join(notes))


def find_network(pairs: pd.DataFrame, residues: pd.DataFrame, settings: Network) -> CouplingNetwork:
    """The network of a result's `pairs` and `residues` tables."""
    labels, analysed = residues.residue.tolist(), set(residues.residue[residues.analysed])
    graph = coupling_graph(pairs, labels, settings.q)
    communities = find_communities(graph)
    hubs = hub_table(graph, communities)
    nx.set_node_attributes(graph, hubs.set_index("residue").to_dict("index"))
    angles = residues.get("angles", pd.Series("", residues.index)).fillna("")
    parents = {
        a: "" if "place" in kinds_among(own.split()) else a
        for a, own in zip(labels, angles, strict=True)
    }
    pathways = {
        name: _connect(graph, pathway_ends(parents, name, pathway), analysed, settings.paths)
        for name, pathway in settings.pathways.items()
    }
    if pairs.direct_q.isna().all():
        untested = Connection((), "No supported path: significance was not tested.")
        pathways = dict.fromkeys(pathways, untested)
    return CouplingNetwork(graph, hubs, communities, pathways)


def community_table(network: CouplingNetwork) -> pd.DataFrame:
    """A row per residue of the network."""
    numbered = enumerate(network.communities, start=1)
    rows = [(number, len(group), label) for number, group in numbered for label in group]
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
                "shares": " > ".join(f"{share:.2f}" for share in route.shares),
            }
            for rank, route in enumerate(connection.routes, start=1)
        ]
        rows += [{"pathway": name, "note": connection.note} | row for row in described or [{}]]
    return pd.DataFrame(rows, columns=_PATHWAY_COLUMNS).astype({"rank": "Int64", "steps": "Int64"})
