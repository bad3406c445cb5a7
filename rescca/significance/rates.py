"""From p-values to false discovery rates, and the check that they can be trusted."""

import numpy as np
from scipy.special import bdtrc

from rescca.support import Array, Concern

# The false discovery rate at which a finding counts as supported.
SUPPORTED_Q = 0.05

# Pairs whose side chains are closer than the first, in Å, are favoured. Past the second, direct
# couplings are rare.
NEAR, DISTANT = 6.0, 10.0

# The share of the false discovery rate that is set aside for the favoured tests. In long runs
# about that share of the direct pairs is near.
FAVOUR = 0.85

# Small p-values are extrapolated, so they stop where a lone finding would get this q-value.
SMALLEST_Q = 1e-4

# The null has failed if more than this share of the distant pairs has a direct p below 0.05.
# Without distances, each residue is first allowed this many true pairs.
MOST_PASSING, CONTACTS = 0.2, 3

IN_TURN = Concern.WITHHELD.note(
    "residues look coupled even when one is shifted in time. Either a few frames hold nearly all "
    "the weight, or the frames repeat with a period. If several runs were written in turn, give "
    "each as a replica."
)


def favour(favoured: Array) -> Array:
    """Weights of mean 1 for some tests, of which the `favoured` share `FAVOUR` beside the rest."""
    return (
        1 - FAVOUR + FAVOUR * favoured / favoured.mean()
        if favoured.any()
        else np.ones(len(favoured))
    )


def corrected(p: Array, favoured: Array | None = None) -> tuple[Array, Array]:
    """The p-values to report, and their q-values. NaN is no test, and gets 1 for both.

    This is weighted Benjamini–Hochberg (Genovese, Roeder and Wasserman, 2006): with weights w of
    mean 1, q₍ᵢ₎ = min over j ≥ i of m (p/w)₍ⱼ₎ / j, and at least p. The rate holds over all tests
    together, if the `favoured` ones are not chosen by their p-values.
    """
    q, tested = np.ones(len(p)), np.flatnonzero(np.isfinite(p))
    p = np.maximum(np.nan_to_num(p, nan=1.0), SMALLEST_Q / max(len(tested), 1))
    scaled = p[tested] / (1 if favoured is None else favour(favoured[tested]))
    order = np.argsort(scaled)
    ranked = scaled[order] * len(order) / np.arange(1, len(order) + 1)
    q[tested[order]] = np.minimum.accumulate(ranked[::-1])[::-1]
    return p, np.clip(q, p, 1)


def failure(p: Array, distances: Array) -> str:
    """Why the q-values must be withheld, or nothing, from (R, R) direct p-values and distances.

    Direct coupling is sparse and mostly local, so distant pairs pass about as often as null ones.
    """
    tested = np.triu(np.isfinite(p), 1)
    known = np.isfinite(distances[tested]).any()
    chosen = p[tested & (distances > DISTANT)] if known else p[tested]
    passing, allowed = int(np.sum(chosen < 0.05)), 0 if known else CONTACTS * len(p)
    if (
        passing <= allowed
        or bdtrc(passing - allowed - 1, len(chosen) - allowed, MOST_PASSING) > 0.01
    ):
        return ""
    which = f"pairs that lie over {DISTANT:g} Å apart" if known else "pairs"
    return Concern.WITHHELD.note(
        f"{passing:,} of the {len(chosen):,} {which} pass the test of direct "
        "coupling, far more than a protein has, so the test cannot tell chance from coupling here. "
        "The usual cause is frames that are out of order, as after shuffling or clustering: give "
        "them in order of time, or with their time stamps. If they are in order, a change of the "
        "whole protein, such as folding, moves every residue: analyse each of its states alone."
    )
