"""The numbers behind the report's interactive views."""

from typing import Any

import numpy as np
import pandas as pd
from Bio.SeqUtils import seq1
from numpy.typing import NDArray

from rescca.analysis.diagnostics.advice import FEW_INDEPENDENT
from rescca.analysis.network import CouplingNetwork
from rescca.analysis.result import SUPPORTED_Q, Result
from rescca.ensemble.protein.chemistry import parent_name
from rescca.ensemble.protein.residue import Residue
from rescca.progress import track
from rescca.report import palette
from rescca.report.coordinates import page_model, structure_of
from rescca.report.explain import Explainer
from rescca.report.matrices import SCORE_NAMES, pair_positions
from rescca.report.page.layout import node_places
from rescca.report.page.packing import pack_fixed, pack_floats, pack_json, pack_table

# How many pairs are in the page at all, have their chance level and interval, and are explained.
MOST_PAIRS = 2_000_000
MOST_DETAILED = 20_000
MOST_EXPLAINED = 500

# The page shows any smaller q-value as below this, so its digits need not be stored.
SMALLEST_Q = 1e-6


def pair_priority(pairs: pd.DataFrame) -> NDArray[np.intp]:
    """Row positions, from the pair that a reader is most likely to ask about.

    Four rankings take turns, at different rates: the supported pairs and all pairs, by each score.
    """
    turn = np.full(len(pairs), np.inf)
    for score, supported_rate, rate in (("direct", 1, 8), ("dependence", 3, 16)):
        values = pairs[score]
        supported = values.where(pairs[f"{score}_q"] < SUPPORTED_Q)
        for ranked, step in ((supported, supported_rate), (values, rate)):
            turn = np.fmin(turn, step * ranked.rank(method="first", ascending=False).to_numpy())
    return np.argsort(turn, kind="stable")


def pack_q(q: pd.Series) -> dict[str, Any]:
    """Q-values, in the precision that the page needs."""
    return pack_floats(np.where(q < SMALLEST_Q, 0, q))


def pack_positions(pairs: pd.DataFrame, labels: list[str]) -> dict[str, Any]:
    """``a`` and ``b``: where the residues of each pair stand among `labels`."""
    return dict(zip("ab", map(pack_fixed, pair_positions(pairs, labels)), strict=True))


def _pairs(pairs: pd.DataFrame, labels: list[str], detailed: NDArray[np.bool_]) -> dict[str, Any]:
    # The two supported verdicts sort first.
    verdicts = pd.Index(["direct", "dependent", *sorted(pairs.evidence.unique())]).unique()
    packed = pack_positions(pairs, labels) | {
        "distance": pack_fixed(pairs.distance, 1),
        "evidence": pack_fixed(verdicts.get_indexer(pairs.evidence)),
        "verdicts": verdicts.tolist(),
        "transitions": pack_fixed(pairs.transitions.astype(float).where(detailed)),
    }
    for score in SCORE_NAMES:
        packed |= {score: pack_fixed(pairs[score], 3), f"{score}_q": pack_q(pairs[f"{score}_q"])}
        for column in (f"{score}_null", f"{score}_low", f"{score}_high"):
            packed[column] = pack_fixed(pairs[column].where(detailed), 3)
    return packed


def page_data(result: Result, network: CouplingNetwork) -> dict[str, Any]:
    """What the scripts in ``static/`` draw. Pairs keep the order of ``pairs.csv``."""
    labels, structure = list(result.direct.index), structure_of(result)
    names = {Residue.parse(label).name for label in result.residues.residue}
    priority = pair_priority(result.pairs)
    kept = np.sort(priority[:MOST_PAIRS])
    pairs, priority = result.pairs.iloc[kept], np.searchsorted(kept, priority[:MOST_DETAILED])
    explained = priority[:MOST_EXPLAINED].tolist() if result.dihedrals else []
    explainer: Any = explained and Explainer(result)
    explanations = {
        row: explainer.explain(pairs.residue_a.iat[row], pairs.residue_b.iat[row])
        for row in track(explained, "Explaining pairs", len(explained))
    }
    return {
        "colours": {name.lower(): value for name, value in vars(palette).items() if name.isupper()},
        "scoreNames": SCORE_NAMES,
        "supportedQ": SUPPORTED_Q,
        "smallestQ": SMALLEST_Q,
        "fewSamples": FEW_INDEPENDENT,
        "labels": labels,
        "letters": pack_json({name: seq1(parent_name(name)) for name in sorted(names)}),
        "pairs": _pairs(pairs, labels, np.isin(np.arange(len(pairs)), priority)),
        "explanations": pack_json(explanations),
        "residueTable": pack_table(result.residues),
        "convergence": pack_table(result.convergence),
        "hubs": pack_table(network.hubs),
        "edges": pack_json(list(network.graph.edges(data="direct"))),
        "places": None if structure else pack_json(node_places(network.graph)),
        "structure": structure
        and pack_json(
            {"pdb": page_model(structure), "labels": [r.label for r in structure.residues]}
        ),
    }
