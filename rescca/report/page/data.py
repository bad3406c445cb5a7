"""The numbers behind the report's interactive views."""

from typing import Any

import numpy as np
import pandas as pd
from Bio.SeqUtils import seq1

from rescca.checks import FEW_INDEPENDENT
from rescca.protein import Residue, parent_name
from rescca.report import palette
from rescca.report.compact import pack_fixed, pack_floats, pack_json, pack_repeated, pack_table
from rescca.report.coordinates import page_model, structure_of
from rescca.report.matrices import SCORE_NAMES, pair_positions
from rescca.report.page.layout import node_places
from rescca.report.pair_details import Explainer
from rescca.significance import SUPPORTED_Q
from rescca.studies import CouplingNetwork, Couplings
from rescca.support import Array, track

# How many pairs are in the page at all, have their chance level and interval, and are explained.
MOST_PAIRS = 2_000_000
MOST_DETAILED = 20_000
MOST_EXPLAINED = 500

# With more pairs than this, scores and distances lose their last digits.
MOST_EXACT = 100_000

# The rotamers of every residue are in the page for this many conformations, or so many in all.
MOST_STATE_FRAMES, MOST_STATES = 2000, 1_000_000

COLOURS = {name.lower(): value for name, value in vars(palette).items() if name.isupper()}


def pair_priority(pairs: pd.DataFrame) -> Array:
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
    for score in SCORE_NAMES:
        packed[score] = pack_measure(pairs[score], 4)
        packed[f"{score}_q"] = pack_repeated(pairs[f"{score}_q"])
        for column in (f"{score}_null", f"{score}_low", f"{score}_high"):
            packed[column] = pack_fixed(pairs[column].where(detailed), 3)
    if "carrier" in pairs:
        codes, carriers = pd.factorize(pairs.carrier)
        packed |= {"carrier": pack_fixed(codes), "carriers": carriers.tolist()}
    return packed


def _states(result: Couplings) -> dict[str, Any]:
    """Each residue's state in a sample of frames, from which the page explains any pair."""
    explainer = Explainer(result, min(MOST_STATE_FRAMES, MOST_STATES // len(result.direct)))
    codes, names = zip(*map(explainer.own_states, result.direct.index), strict=True)
    return {
        "weights": pack_floats(explainer.weights),
        "codes": pack_fixed(np.concatenate(codes)),
        "names": pack_json(names),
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
    explained = priority[:MOST_EXPLAINED].tolist() if result.dihedrals else []
    explainer: Any = explained and Explainer(result)
    explanations = {
        row: explainer.explain(pairs.residue_a.iat[row], pairs.residue_b.iat[row])
        for row in track(explained, "Explaining pairs", len(explained))
    }
    classical = None
    if result.cross_correlation is not None:
        values = result.cross_correlation.to_numpy()[pair_positions(pairs, labels)]
        classical = pack_fixed(values, 2)
    return {
        "colours": COLOURS,
        "scoreNames": SCORE_NAMES,
        "supportedQ": SUPPORTED_Q,
        "fewSamples": FEW_INDEPENDENT,
        "labels": labels,
        "aminoAcids": pack_json(_amino_acids(result)),
        "sites": [
            {"name": key, "members": pack_json(members), "partners": pack_table(result.sites[key])}
            for key, members in result.site_members.items()
        ],
        "domains": pack_json(list(result.domain_members.values())),
        "states": result.dihedrals and _states(result),
        "crossCorrelation": classical,
        "methyls": None if result.order_parameters is None else pack_table(result.order_parameters),
        "pairs": _pairs(pairs, labels, np.isin(np.arange(len(pairs)), priority)),
        "explanations": pack_json(explanations),
        "residueTable": pack_table(result.residues),
        "convergence": pack_table(result.convergence),
        "hubs": pack_table(network.hubs),
        "edges": pack_json(list(network.graph.edges(data="direct"))),
        "places": None if structure else pack_json(node_places(network.graph)),
        "structure": structure and pack_json(page_model(structure)),
    }
