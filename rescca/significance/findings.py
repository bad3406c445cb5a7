"""What the tests say of every pair: p- and q-values, chance, and what more data would add."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rescca.significance.pairs import Tests
from rescca.significance.rates import IN_TURN, SUPPORTED_Q, corrected, failure
from rescca.significance.transitions import FEWEST_TRANSITIONS
from rescca.support import Array

# Transitions are counted for the pairs with p below `SUPPORTED_Q`, or a dependence above this.
STRIKING = 0.5

# The level of chance is fitted to the pairs with a q-value above the first. A unit's factor on it
# is drawn towards 1 as if by so many pairs.
UNLINKED_Q, PRIOR_PAIRS = 0.25, 2.0


@dataclass(frozen=True, eq=False)
class Findings:
    """Symmetric matrices over the residues and then the sites, by the name of their column.

    They are ``SCORE_p``, ``SCORE_q``, ``SCORE_null`` and ``transitions``. `growth` holds the direct
    pairs to expect of a quarter and a half of the run, those found, and those to expect of twice
    it. If the null has failed, `withheld` says so, and all of these are empty. `holders` are those
    of `with_members`.
    """

    columns: dict[str, Array]
    growth: dict[str, int]
    holders: Array
    withheld: str = ""


def corrected_matrix(p: Array, near: Array, residues: int) -> tuple[Array, Array]:
    """`corrected` for a symmetric matrix, in which the `near` pairs are favoured.

    Pairs of residues, each site's row and pairs of sites are families of their own.
    """
    both, sites = np.ones((2, *p.shape)), np.arange(residues, len(p))
    a, b = np.triu_indices(len(sites), 1)
    families = [np.triu_indices(residues, 1), (sites[a], sites[b])]
    for family in families + [(np.arange(residues), np.full(residues, site)) for site in sites]:
        both[:, *family] = corrected(p[family], near[family])
    return np.minimum(both[0], both[0].T), np.minimum(both[1], both[1].T)


def with_members(p: Array, members: Sequence[Sequence[int]], residues: int) -> tuple[Array, Array]:
    """For a site, twice the smaller of its own p-value and Bonferroni's for its best member pair.

    The site as a whole finds what is spread over its members, and dilutes what one of them holds.
    Also returns, with the shape (2, units, units), the two units that hold each pair's evidence.
    """
    p, holders = p.copy(), np.indices(p.shape, np.int16)
    for site in range(residues, len(p)):
        for other in range(site):
            block = np.ix_(members[site], members[other])
            pairs = np.nan_to_num(p[block], nan=1.0)
            best = pairs.size * pairs.min()
            if 2 * best < SUPPORTED_Q and best < p[site, other]:
                a, b = divmod(int(pairs.argmin()), len(members[other]))
                holders[:, site, other] = holders[:, other, site] = (
                    members[site][a],
                    members[other][b],
                )
            p[site, other] = p[other, site] = np.minimum(2 * np.minimum(p[site, other], best), 1)
    return p, holders


def chance_level(scores: Array, expected: Array, unlinked: Array) -> Array:
    """`expected` times a factor for each of the two units, fitted to the `unlinked` pairs' scores.

    The factors absorb what the expectation leaves out: the faint features, and the regression.
    """
    usable = unlinked & (expected > 0) & np.isfinite(scores)
    scores, expected = np.where(usable, scores, 0), np.minimum(expected, 1)
    prior = PRIOR_PAIRS * expected.mean(axis=1) + 1e-12
    factor, known = np.ones(len(scores)), usable * expected
    totals = scores.sum(axis=1) + prior
    for _ in range(20):
        factor = np.sqrt(factor * totals / (known @ factor + prior))
    return np.minimum(expected * np.outer(factor, factor), 1)


def direct_p_values(tests: Tests, scores: Array | None = None) -> Array:
    """`Tests.direct`, given the dependent partners. The distance decides no p-value."""
    p = tests.dependence
    q = corrected_matrix(p, np.zeros(p.shape, bool), tests.components.residues)[1]
    return tests.direct(q < SUPPORTED_Q, scores)


def _growth(tests: Tests, q: Array, near: Array, seed: int) -> dict[str, int]:
    """The next doubling of the run is expected to add as many direct pairs as the last one did."""
    pairs, rng = np.triu_indices(tests.components.residues, 1), np.random.default_rng(seed)
    supported = q[pairs] < SUPPORTED_Q

    def found_in(part: float) -> float:
        repeats = int(np.clip(30_000 // len(supported), 1, 10))
        draws = (corrected(tests.thinned(part, rng)[pairs], near[pairs])[1] for _ in range(repeats))
        return float(np.mean([np.sum(supported & (own < SUPPORTED_Q)) for own in draws]))

    growth = {"quarter": found_in(1 / 4), "half": found_in(1 / 2), "now": float(supported.sum())}
    growth["doubled"] = min(2 * growth["now"] - growth["half"], len(supported))
    return {key: round(value) for key, value in growth.items()}


def judge_pairs(
    tests: Tests,
    scores: Mapping[str, Array],
    gamma: float,
    distances: Array,
    near: Array,
    seed: int,
    share: float = 1.0,
) -> Findings:
    """Judge the ``dependence`` and ``direct`` `scores` of all units, and favour the `near` pairs.

    The scores are those of a `share` of the frames that were tested, with the direct ridge `gamma`.
    """
    components, residues = tests.components, tests.components.residues
    p = {"dependence": tests.dependence, "direct": direct_p_values(tests, scores["direct"])}
    why = failure(p["direct"][:residues, :residues], distances[:residues, :residues])
    if why := IN_TURN if tests.periodic else why:
        names = [f"{name}_{part}" for name in p for part in ("p", "q", "null")]
        empty = dict.fromkeys([*names, "transitions"], np.full(near.shape, np.nan))
        return Findings(empty, {}, np.empty(0), why)
    notable = (p["dependence"] < SUPPORTED_Q) | (scores["dependence"] > STRIKING)
    examined = np.argwhere(np.triu(notable & np.isfinite(p["dependence"])))
    counts = np.full(near.shape, np.nan)
    counts[*examined.T] = counts[*examined.T[::-1]] = tests.transitions(examined)
    few, members = counts < FEWEST_TRANSITIONS, [unit.members for unit in components.units]
    columns, expected = {}, tests.chance() / np.sqrt(share)
    for name in ("direct", "dependence"):
        own, holders = with_members(np.where(few, 1, p[name]), members, residues)
        columns[f"{name}_p"], columns[f"{name}_q"] = corrected_matrix(own, near, residues)
        unlinked = corrected_matrix(p[name], near, residues)[1] >= UNLINKED_Q
        damped = expected / (1 + gamma * (name == "direct"))
        columns[f"{name}_null"] = chance_level(
            scores[name], damped, unlinked & ~components.overlapping
        )
    columns["transitions"] = counts[*holders]
    return Findings(columns, _growth(tests, columns["direct_q"], near, seed), holders)
