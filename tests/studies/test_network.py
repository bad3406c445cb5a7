from itertools import combinations, pairwise
from math import prod

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import rescca
from benchmarks import synthetic
from rescca.settings.definitions import Network, Pathway
from rescca.studies.network import (
    best_routes,
    betweenness,
    coupling_graph,
    find_network,
    route_shares,
)
from rescca.support.messages import InputError

FRAMES = 3000


def label(number):
    return f"A:SER:{number}"


def network_of(result, **pathways):
    return find_network(result.pairs, result.residues, Network(pathways=pathways))


def pair_table(scores, q=0.001):
    rows = [(label(a), label(b), score) for (a, b), score in scores.items()]
    table = pd.DataFrame(rows, columns=["residue_a", "residue_b", "direct"])
    return table.assign(direct_q=q, strength=table.direct, dependence=table.direct, distance=np.nan)


def potts(couplings, residues, rng):
    """Three-well residues whose listed pairs gain the given energy, in kT, in the same well."""
    matrix = np.zeros((residues + 1, residues + 1))
    for (a, b), energy in couplings.items():
        matrix[a, b] = matrix[b, a] = energy
    wells = rng.integers(0, 3, (residues + 1, FRAMES))
    for site in list(range(1, residues + 1)) * 40:
        gains = np.array([matrix[site] @ (wells == well) for well in range(3)])
        wells[site] = (gains + rng.gumbel(size=gains.shape)).argmax(axis=0)
    return synthetic.table([synthetic.in_wells(own, rng) for own in wells[1:]])


@pytest.mark.parametrize("seed", range(3))
def test_planted_communities_are_recovered_though_they_are_joined(seed):
    groups = [range(start, 16, 3) for start in (1, 2, 3)]
    couplings = {pair: 0.7 for group in groups for pair in combinations(group, 2)}
    couplings |= {(1, 2): 0.7, (5, 6): 0.7}
    network = network_of(rescca.analyze(potts(couplings, 15, np.random.default_rng(seed))))
    assert nx.is_connected(network.graph)
    assert network.communities == [[label(number) for number in group] for group in groups]
    bridges = network.hubs.nlargest(4, "betweenness").residue
    assert set(bridges) == {label(number) for number in (1, 2, 5, 6)}


@pytest.mark.parametrize("seed", range(3))
def test_a_planted_pathway_is_recovered_before_a_shorter_but_weaker_one(seed):
    strong, weak = (1, 7, 3, 9, 12), (1, 5, 12)
    couplings = dict.fromkeys(pairwise(strong), 2.2) | dict.fromkeys(pairwise(weak), 0.6)
    couplings |= {(3, 4): 1.5, (3, 8): 1.5, (10, 11): 1.5}
    result = rescca.analyze(potts(couplings, 12, np.random.default_rng(seed)))
    network = network_of(result, gate=Pathway(("1-2",), ("12",)))
    routes = [route.residues for route in network.pathways["gate"].routes]
    assert routes[0] == tuple(map(label, strong))
    assert tuple(map(label, weak)) in routes
    assert network.hubs.residue[0] == label(3)


def test_independent_residues_give_no_network():
    empty = 0
    for seed in range(8):
        rng = np.random.default_rng(seed)
        wells = [synthetic.hopping(1000, dwell, rng) for dwell in np.geomspace(1, 30, 8)]
        dihedrals = synthetic.table([synthetic.in_wells(own, rng) for own in wells])
        network = network_of(rescca.analyze(dihedrals), gate=Pathway(("1",), ("8",)))
        if not network.graph:
            empty += 1
            assert network.hubs.empty and not network.communities
            assert network.pathways["gate"].note.startswith("No supported path")
    # At q < 0.05, one data set in twenty may have a false edge.
    assert empty >= 7


@pytest.mark.parametrize("seed", range(5))
def test_routes_are_the_best_of_all_simple_paths(seed):
    rng = np.random.default_rng(seed)
    scores = {
        pair: rng.uniform(0.05, 1) for pair in combinations(range(8), 2) if rng.random() < 0.6
    }
    graph = coupling_graph(pair_table(scores), [label(i) for i in range(8)], 0.05)
    start, end = {label(0), label(1)}, {label(6), label(7)}
    strengths = [
        prod(graph[a][b]["direct"] for a, b in pairwise(path))
        for first in start
        for path in nx.all_simple_paths(graph, first, end)
        if (start | end).isdisjoint(path[1:-1])
    ]
    found = [route.strength for route in best_routes(graph, start, end, 4)]
    assert found == pytest.approx(sorted(strengths, reverse=True)[:4])


def test_betweenness_counts_only_pairs_that_have_a_route():
    scores = {(0, 1): 0.9, (1, 2): 0.9, (0, 2): 0.1, (3, 4): 0.5}
    graph = coupling_graph(pair_table(scores), [label(i) for i in range(5)], 0.05)
    # Without residue 1 as an end, the routes are 0-1-2 and 3-4.
    assert betweenness(graph) == {label(i): 0.5 * (i == 1) for i in range(5)}


@pytest.fixture
def tables():
    pairs = pair_table({(1, 2): 0.5, (3, 4): 0.5, (2, 3): 0.9}, q=[0.001, 0.001, 0.2])
    residues = pd.DataFrame({"residue": map(label, range(1, 7)), "analysed": [True] * 5 + [False]})
    return pairs, residues


@pytest.mark.parametrize(
    ("end", "reason"),
    [
        ("4", "no chain of significant direct couplings"),
        ("5", "no residue of `to` has a significant"),
        ("6", "no residue of `to` has angles"),
        ("1", "The two ends overlap in A:SER:1"),
    ],
)
def test_a_missing_path_has_its_reason(tables, end, reason):
    found = find_network(*tables, Network(pathways={"gate": Pathway(("1",), (end,))}))
    assert not found.pathways["gate"].routes
    assert reason in found.pathways["gate"].note


def test_a_looser_q_opens_a_path(tables):
    found = find_network(*tables, Network(q=0.25, pathways={"gate": Pathway(("1",), ("4",))}))
    assert [route.q for route in found.pathways["gate"].routes] == [(0.001, 0.2, 0.001)]


def test_an_unknown_residue_names_its_pathway(tables):
    with pytest.raises(InputError, match=r"'gate'.*no residue matches 99"):
        find_network(*tables, Network(pathways={"gate": Pathway(("1",), ("99",))}))


def test_rival_routes_share_the_bootstrap_as_the_normal_distribution_says():
    graph = nx.Graph()
    for a, b, score, error in [(0, 1, 0.5, 0), (1, 3, 0.55, 0.05), (0, 2, 0.5, 0), (2, 3, 0.5, 0)]:
        graph.add_edge(
            str(a),
            str(b),
            weight=score,
            strength_low=score - 2 * error,
            strength_high=score + 2 * error,
        )
    shares = route_shares(graph, ["0"], ["3"])
    assert shares[frozenset("13")] == pytest.approx(0.841, abs=0.06)
    assert shares[frozenset("01")] + shares[frozenset("02")] == pytest.approx(1)
