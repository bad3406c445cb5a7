import csv

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from rescca.report.files.stored import write_tables
from rescca.report.files.tables import read_csv, write_csv
from rescca.report.outputs import write_network
from rescca.settings.config import keyword_settings
from rescca.settings.definitions import Network, Pathway, Protein
from tests.report import planted
from tests.report.planted import FORMULA


def test_files_hold_the_result(result, tmp_path):
    write_tables(result, tmp_path)
    for name in ("dependence", "direct"):
        matrix = pd.read_csv(tmp_path / f"{name}.csv", index_col=0)
        pd.testing.assert_frame_equal(matrix, getattr(result, name), rtol=0, atol=1e-9)
    pairs = pd.read_csv(tmp_path / "pairs.csv")
    assert pairs.columns.tolist() == result.pairs.columns.tolist()
    assert pairs.strength[pairs.direct_q < 0.05].is_monotonic_decreasing
    assert pairs.direct_p.min() == pytest.approx(1e-4 / len(pairs))
    np.testing.assert_allclose(pairs.direct_p, result.pairs.direct_p, rtol=1e-6)


def test_no_cell_is_a_formula(hostile, tmp_path):
    write_tables(hostile, tmp_path)
    write_network(
        hostile, Protein(network=Network(pathways={"@gate": Pathway(("82A",), ("83",))})), tmp_path
    )
    guarded = set()
    for path in tmp_path.rglob("*.csv"):
        with path.open(encoding="utf-8", newline="") as file:
            cells = [cell for row in csv.reader(file) for cell in row]
        assert not [cell for cell in cells if cell.startswith(("=", "+", "@"))]
        if any(cell.startswith(f"'{FORMULA}") for cell in cells):
            guarded.add(path.stem)
    assert guarded == {
        "dependence",
        "direct",
        "pairs",
        "residues",
        "hubs",
        "communities",
        "pathways",
        "order_parameters",
        "rotamers",
    }
    assert set(nx.read_graphml(tmp_path / "network/network.graphml")) < set(hostile.direct.index)


def test_text_and_negative_numbers_come_back_as_written(tmp_path):
    names = ["=1+1", "-2", " @x", "NA", "007", "'tis", 'a,"b"\nc', "χ1"]
    table = pd.DataFrame({"name": names, "value": -np.arange(len(names)) / 4})
    write_csv(table, tmp_path / "table.csv")
    assert read_csv(tmp_path / "table.csv", text=["name"]).to_dict() == table.to_dict()


def test_network_files_agree_with_the_pairs(result, tmp_path):
    write_network(result, keyword_settings(network=planted.NETWORK), tmp_path)
    graph = nx.read_graphml(tmp_path / "network/network.graphml")
    found = result.pairs[result.pairs.direct_q < 0.05]
    assert graph.number_of_edges() == len(found)
    for pair in found.itertuples():
        edge = graph.edges[pair.residue_a, pair.residue_b]
        assert (edge["weight"], edge["direct_q"]) == (pair.strength, pair.direct_q)

    route = planted.labels_at(result, planted.ROUTE)
    pathways = pd.read_csv(tmp_path / "network/pathways.csv").groupby("pathway").first()
    scores = [graph.edges[a, b]["strength"] for a, b in nx.utils.pairwise(route)]
    assert pathways.residues["gate"] == " > ".join(route)
    assert pathways.strength["gate"] == pytest.approx(np.prod(scores))
    assert pathways.note["closed"].startswith("No supported path")
    assert pd.isna(pathways.residues["closed"])


def test_an_empty_network_still_has_its_headers(untested, tmp_path):
    write_network(untested, Protein(network=Network()), tmp_path)
    for name in ("hubs", "communities", "pathways"):
        table = pd.read_csv(tmp_path / "network" / f"{name}.csv")
        assert table.empty and len(table.columns) >= 3
    assert len(nx.read_graphml(tmp_path / "network/network.graphml")) == 0
