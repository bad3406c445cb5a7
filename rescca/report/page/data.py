"""The numbers behind the report's interactive views."""

from typing import Any

import numpy as np
import pandas as pd
from Bio.SeqUtils import seq1

from rescca.checks import AGREEING, FEW_INDEPENDENT
from rescca.protein import Residue, parent_name
from rescca.report import palette
from rescca.report.adequacy import disjoint_parts
from rescca.report.compact import pack_fixed, pack_floats, pack_json, pack_repeated, pack_table
from rescca.report.coordinates import page_model, structure_of
from rescca.report.matrices import SCORE_NAMES, pair_positions
from rescca.report.page.layout import node_places
from rescca.report.pair_details import CURVE_BINS, Explainer
from rescca.significance import STRENGTHS, SUPPORTED_Q
from rescca.studies import CouplingNetwork, Couplings, edge_weights, frames_of
from rescca.support import Array, track

# How many pairs are in the page at all, have their chance level and interval, and are explained.
MOST_PAIRS = 2_000_000
MOST_DETAILED = 20_000
MOST_EXPLAINED = 500

# So many more pairs are explained than there are findings.
OTHERS_EXPLAINED = 20

# With more pairs than this, scores and distances lose their last digits.
MOST_EXACT = 100_000

# Every variable is in the page for this many conformations, or for so many values in all.
MOST_SAMPLE_FRAMES, MOST_SAMPLE_VALUES = 2000, 1_500_000

COLOURS = {
    name.lower(): value
    for name, value in vars(palette).items()
    if name.isupper() and name[0] != "_"
}


def pair_priority(pairs: pd.DataFrame) -> Array:
    """Row positions, from the pair that a reader is most likely to ask about.

    Four rankings take turns, at different rates: each test's findings, and each score.
    """
    turn = np.full(len(pairs), np.inf)
    for score, supported_rate, rate in (("direct", 1, 8), ("dependence", 3, 16)):
        values = pairs[score]
        supported = edge_weights(pairs).where(pairs[f"{score}_q"] < SUPPORTED_Q)
        for ranked, step in ((supported, supported_rate), (values, rate)):
            turn = np.fmin(turn, step * ranked.rank(method="first", ascending=False).to_numpy())
    return np.argsort(turn, kind="stable")


def pack_measure(values: pd.Series, decimals: int) -> dict[str, Any]:
    """In single precision or, for many, as the middle of each one's step of 10^−`decimals`.

    A middle lies on the same side as its value of any limit that has no more decimals.
    """
    if len(values) <= MOST_EXACT or values.abs().max() * 10**decimals >= 2**15 - 1:
        return pack_floats(values)
    return pack_fixed(np.floor(values * 10**decimals)) | {"scale": 10**decimals, "shift": 0.5}


def pack_positions(pairs: pd.DataFrame, labels: list[str]) -> dict[str, Any]:
    """``a`` and ``b``: where the residues of each pair stand among `labels`."""
    return dict(zip("ab", map(pack_fixed, pair_positions(pairs, labels)), strict=True))


def _pairs(pairs: pd.DataFrame, labels: list[str], detailed: Array) -> dict[str, Any]:
    # The two supported verdicts sort first.
    verdicts = pd.Index(["direct", "dependent", *sorted(pairs.evidence.unique())]).unique()
    packed = pack_positions(pairs, labels) | {
        "distance": pack_measure(pairs.distance, 2),
        "evidence": pack_fixed(verdicts.get_indexer(pairs.evidence)),
        "verdicts": verdicts.tolist(),
        "transitions": pack_fixed(pairs.transitions.astype(float).where(detailed)),
    }
    packed["strength"] = pack_measure(pairs.strength, 3)
    packed |= {name: pack_fixed(pairs[name].where(detailed), 3) for name in STRENGTHS[1:]}
    for score in SCORE_NAMES:
        packed[score] = pack_measure(pairs[score], 4)
        packed[f"{score}_q"] = pack_repeated(pairs[f"{score}_q"])
        packed[f"{score}_null"] = pack_fixed(pairs[f"{score}_null"].where(detailed), 3)
    if "carrier" in pairs:
        codes, carriers = pd.factorize(pairs.carrier)
        packed |= {"carrier": pack_fixed(codes), "carriers": carriers.tolist()}
    return packed


def _sample(result: Couplings) -> dict[str, Any]:
    """Each variable's bin and state in a sample of frames, from which the page shows any pair."""
    count = len(frames_of(result)[0].columns)
    explainer = Explainer(result, min(MOST_SAMPLE_FRAMES, MOST_SAMPLE_VALUES // count))
    views = list(map(explainer.views, result.direct.index))
    described = [[v.axis | {"states": v.names, "angle": v.wells} for v in own] for own in views]
    return {
        "weights": pack_floats(explainer.weights),
        "bins": CURVE_BINS,
        "codes": pack_fixed(
            [v.states.astype(int) * CURVE_BINS + v.bins(CURVE_BINS) for own in views for v in own]
        ),
        "variables": pack_json(described),
    }


def _amino_acids(result: Couplings) -> dict[str, list[str]]:
    """By residue name: the standard amino acid and its letter. A ligand has neither."""
    known = result.dihedrals.parents if result.dihedrals else {}
    names = {label: Residue.parse(label).name for label in result.residues.residue}
    parents = {name: known.get(label, parent_name(name)) for label, name in names.items()}
    return {name: [parent, seq1(parent)] for name, parent in parents.items()}


def page_data(result: Couplings, network: CouplingNetwork) -> dict[str, Any]:
    """What the scripts in ``static/`` draw. Pairs keep the order of ``pairs.csv``."""
    labels, structure = list(result.direct.index), structure_of(result)
    priority = pair_priority(result.pairs)
    kept = np.sort(priority[:MOST_PAIRS])
    pairs, priority = result.pairs.iloc[kept], np.searchsorted(kept, priority[:MOST_DETAILED])
    wanted = min((pairs.dependence_q < SUPPORTED_Q).sum() + OTHERS_EXPLAINED, MOST_EXPLAINED)
    explained = np.sort(priority[:wanted]).tolist() if result.dihedrals else []
    explainer: Any = explained and Explainer(result)
    asked = pairs.iloc[explained].set_axis(explained).filter(["residue_a", "residue_b", "carrier"])
    rows = track(asked.sort_values("residue_a").itertuples(), "Explaining pairs", len(asked))
    explanations = {row: explainer.explain(*pair) for row, *pair in rows}
    classical = None
    if result.cross_correlation is not None:
        values = result.cross_correlation.to_numpy()[pair_positions(pairs, labels)]
        classical = pack_fixed(values, 2)
    return {
        "colours": COLOURS,
        "scoreNames": SCORE_NAMES,
        "supportedQ": SUPPORTED_Q,
        "agreeing": AGREEING,
        "fewSamples": FEW_INDEPENDENT,
        "labels": labels,
        "aminoAcids": pack_json(_amino_acids(result)),
        "sites": [
            {"name": key, "members": pack_json(members), "partners": pack_table(result.sites[key])}
            for key, members in result.site_members.items()
        ],
        "domains": pack_json(list(result.domain_members.values())),
        "sample": result.dihedrals and _sample(result),
        "crossCorrelation": classical,
        "methyls": None if result.order_parameters is None else pack_table(result.order_parameters),
        "pairs": _pairs(pairs, labels, np.isin(np.arange(len(pairs)), priority)),
        "explanations": pack_json(explanations),
        "residueTable": pack_table(result.residues),
        "convergence": pack_table(disjoint_parts(result)),
        "hubs": pack_table(network.hubs),
        "edges": pack_json(list(network.graph.edges(data="weight"))),
        "places": None if structure else pack_json(node_places(network.graph)),
        "structure": structure and pack_json(page_model(structure)),
    }
