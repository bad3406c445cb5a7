"""Where the residues of a network stand in a flat diagram."""

from math import sqrt

import networkx as nx

# Kamada–Kawai draws chains and trees without crossings, but is too slow for more residues.
LARGEST_EXACT = 200

_MARGIN = 1.0


def node_places(graph: nx.Graph) -> dict[str, list[float]]:
    """By label, x and y. Connected parts fill rows, largest first, with room to match."""
    order = {label: i for i, label in enumerate(graph)}
    parts = [sorted(part, key=order.__getitem__) for part in nx.connected_components(graph)]
    parts.sort(key=len, reverse=True)
    sides = [sqrt(len(part)) + _MARGIN for part in parts]
    width = sqrt(sum(side**2 for side in sides))
    places: dict[str, list[float]] = {}
    left, top, height = 0.0, 0.0, 0.0
    for part, side in zip(parts, sides, strict=True):
        if left + side / 2 > width:
            left, top, height = 0.0, top - height, 0.0
        piece = nx.empty_graph(part)
        piece.add_edges_from(graph.edges(part))
        frame = {"scale": (side - _MARGIN) / 2, "center": (left + side / 2, top - side / 2)}
        if len(part) <= LARGEST_EXACT:
            found = nx.kamada_kawai_layout(piece, **frame)
        else:
            found = nx.spring_layout(piece, seed=0, **frame)
        places |= {label: place.round(2).tolist() for label, place in found.items()}
        left, height = left + side, max(height, side)
    return places
