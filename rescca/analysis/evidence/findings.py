"""What the tests say of every pair: p- and q-values, chance, and what more data would add."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rescca.analysis.evidence.significance import (
    EXAMINED_Q,
    FEWEST_TRANSITIONS,
    SUPPORTED_Q,
    q_values,
)
from rescca.analysis.evidence.testing import Tests
from rescca.analysis.scores.solving import SCORES, Scores
from rescca.arrays import Array

# Transitions are also counted for the pairs with a p-value below this.
EXAMINED_P = 0.01

# A unit's factor on the level of chance is drawn towards 1 as if by this many pairs.
PRIOR_PAIRS = 2.0


@dataclass(frozen=True, eq=False)
class Findings:
    """Symmetric matrices over the residues and then the sites, by the name of their column.

    They are ``SCORE_p``, ``SCORE_q``, ``SCORE_null`` and ``transitions``. `growth` holds the direct
    pairs to expect of a quarter and a half of the run, those found, and those to expect of twice
    it.
    """

    columns: dict[str, Array]
    growth: dict[str, int]


def q_matrix(p: Array, near: Array, residues: int) -> Array:
    """Q-values of a symmetric matrix. Pairs of residues, each site's row and pairs of sites are
    families of their own, and within each the `near` pairs are a group."""
    q, sites = np.ones_like(p), np.arange(residues, len(p))
    a, b = np.triu_indices(len(sites), 1)
    families = [np.triu_indices(residues, 1), (sites[a], sites[b])]
    for family in families + [(np.arange(residues), np.full(residues, site)) for site in sites]:
        q[family] = q_values(p[family], near[family])
    return np.minimum(q, q.T)


def with_members(p: Array, members: Sequence[Sequence[int]], residues: int) -> Array:
    """For a site, twice the smaller of its own p-value and Bonferroni's for its best member pair.

    The site as a whole finds what is spread over its members, and dilutes what one of them holds.
    """
    p = p.copy()
    for site in range(residues, len(p)):
        for other in range(site):
            pairs = np.nan_to_num(p[np.ix_(members[site], members[other])], nan=1.0)
            both = 2 * np.minimum(p[site, other], pairs.size * pairs.min())
            p[site, other] = p[other, site] = np.minimum(both, 1)
    return p


def chance_level(scores: Array, expected: Array, unlinked: Array) -> Array:
    """`expected` times a factor for each of the two units, fitted to the `unlinked` pairs' scores.

    The factors absorb what the expectation leaves out: the faint features, and the regression.
    """
    usable = unlinked & (expected > 0) & np.isfinite(scores)
    scores, expected = np.where(usable, scores, 0), np.minimum(expected, 1)
    prior = PRIOR_PAIRS * expected.mean(axis=1) + 1e-12
    factor = np.ones(len(scores))
    for _ in range(20):
        fitted = (usable * expected) @ factor
        factor = np.sqrt(factor * (scores.sum(axis=1) + prior) / (fitted + prior))
    return np.minimum(expected * np.outer(factor, factor), 1)


def find(
    tests: Tests,
    scores: Scores,
    near: Array,
    transitions: Callable[[list], Array],
    seed: int,
    share: float = 1.0,
) -> Findings:
    """`near` marks the pairs of units that form a group, and `transitions` counts those of pairs.

    The `scores` are those of a `share` of the frames that were tested.
    """
    residues = len(scores.direct)
    p = {"dependence": tests.dependence}
    # The distance is kept out of all that decides a p-value. The last term is rarely needed.
    q = q_matrix(p["dependence"], np.zeros_like(near), residues)
    likely = (q < EXAMINED_Q) | (p["dependence"] < EXAMINED_P)
    examined = np.nonzero(
        np.triu(likely | (q_matrix(p["dependence"], near, residues) < SUPPORTED_Q))
    )
    counts = np.full_like(q, np.nan)
    members = [
        [tests.components.units[i].members for i in pair] for pair in zip(*examined, strict=True)
    ]
    counts[examined] = transitions(members)
    # A slow motion may set the score, while the evidence comes from a faster one.
    for a, b in np.argwhere(counts < FEWEST_TRANSITIONS).tolist():
        counts[a, b] = max(counts[a, b], tests.transitions(a, b))
    counts = np.fmax(counts, counts.T)
    few = counts < FEWEST_TRANSITIONS
    p["direct"] = tests.direct(
        scores.with_sites("direct")[:, :residues], (q < SUPPORTED_Q)[:, :residues]
    )
    columns, expected = {"transitions": counts}, tests.chance() / np.sqrt(share)
    for name in SCORES:
        own = with_members(
            np.where(few, 1.0, p[name]), [u.members for u in tests.components.units], residues
        )
        columns[f"{name}_p"] = np.nan_to_num(own, nan=1.0)
        columns[f"{name}_q"] = q_matrix(own, near, residues)
        damping = 1 + scores.direct_regularization * (name == "direct")
        unlinked = (q_matrix(p[name], near, residues) >= EXAMINED_Q) & ~tests.components.overlapping
        columns[f"{name}_null"] = chance_level(
            scores.with_sites(name), expected / damping, unlinked
        )

    pairs, rng = np.triu_indices(residues, 1), np.random.default_rng(seed)
    supported = columns["direct_q"][pairs] < SUPPORTED_Q

    def found_in(part: float) -> float:
        draws = (
            np.where(few, 1.0, tests.thinned(part, rng))[pairs]
            for _ in range(int(np.clip(30_000 // len(supported), 1, 10)))
        )
        return float(
            np.mean(
                [np.sum(supported & (q_values(draw, near[pairs]) < SUPPORTED_Q)) for draw in draws]
            )
        )

    growth = {"quarter": found_in(1 / 4), "half": found_in(1 / 2), "now": float(supported.sum())}
    # The next doubling is expected to add what the last one did.
    growth["doubled"] = min(2 * growth["now"] - growth["half"], len(supported))
    return Findings(columns, {key: round(value) for key, value in growth.items()})
