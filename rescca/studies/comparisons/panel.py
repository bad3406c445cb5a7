"""Three or more ensembles of one protein, each summarised once and then compared with all others.

Sums of features add. So where the ensembles share their residues' bases, a pair's regression and
test follow from the sums of the two, without their frames.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet, linkage
from scipy.spatial.distance import squareform

from rescca.checks import all_motions
from rescca.ensemble import Dihedrals, Joined, arrange, common_cores, refitted, weighted
from rescca.kernel import Basis, Model, Moments, Stream, chunks_of
from rescca.protein import Structure
from rescca.settings import Analysis
from rescca.significance import SUPPORTED_Q, Digest, corrected, digest_p_values
from rescca.studies.comparisons.cautions import ONE_RUN, sampling_warnings, unsupported
from rescca.studies.comparisons.changes import length_ratio
from rescca.studies.comparisons.comparison import INDEPENDENT_FRAMES
from rescca.studies.comparisons.correspondence import Counterparts, match_residues, pool
from rescca.studies.observables.regression import (
    check_foldable,
    effective_samples,
    fine_model,
    low_rank,
    time_folds,
)
from rescca.studies.observables.ridge import cross_validate
from rescca.studies.pairs.problem import check_analysable
from rescca.support import Array, InputError, listing, parallel_list

# A residue's label, and those of its variables on which it is compared.
Part = tuple[str, tuple[str, ...]]
Matches = Mapping[tuple[int, int], Sequence[Counterparts]]


@dataclass(frozen=True, eq=False, repr=False)
class Variants:
    """How three or more ensembles differ.

    Attributes
    ----------
    separation
        Ensemble by ensemble: the held-out R² of telling two apart from the residues that differ at
        q < 0.05. Slow residues would separate any two runs by chance.
    pairs
        A row per two ensembles: `first`, `second`, `separation`, and the `q` that none differs.
    overall
        For each of those, the separation by all residues, as in a comparison.
    residues, residue_q
        Residue by ensemble, under the first's labels: the residue's separation from the first, and
        its q within that comparison. NaN where the two share none of its variables.
    mutated
        By ensemble: the residues of the first that are another amino acid there.
    linkage
        SciPy's matrix of their tree, by average linkage.
    """

    separation: pd.DataFrame
    pairs: pd.DataFrame
    overall: Array
    residues: pd.DataFrame
    residue_q: pd.DataFrame
    mutated: dict[str, list[str]]
    linkage: Array
    warnings: list[str]
    structure: Structure | None


def _models(
    ensembles: Sequence[Dihedrals], shared: Matches, settings: Analysis, threads: int
) -> list[tuple[list[Part], Model]]:
    """Each ensemble's parts and their bases. Parts that are ever compared share a basis."""
    sets = DisjointSet()
    for (i, j), pairs in shared.items():
        for pair in pairs:
            ends = (i, pair.first, pair.angles), (j, pair.second, pair.angles)
            for end in ends:
                sets.add(end)
            sets.merge(*ends)

    def fit(group: list[tuple[int, str, tuple[str, ...]]]) -> Model:
        members, labels, angles = zip(*group, strict=True)
        return fine_model(pool([ensembles[i] for i in members], [(labels, angles[0])]), settings, 1)

    groups = [sorted(group) for group in sets.subsets()]
    fitted = parallel_list(fit, groups, threads, "kernels")
    whole = Model(tuple(own.bases[0] for own in fitted), fitted[0].regularization).leading()
    bases = [dict[Part, Basis]() for _ in ensembles]
    for group, basis in zip(groups, whole.bases, strict=True):
        for i, label, angles in group:
            bases[i][label, angles] = basis
    return [(list(own), Model(tuple(own.values()), whole.regularization)) for own in bases]


class _Summary:
    """All that comparisons need of one ensemble."""

    def __init__(self, own: Dihedrals, parts: list[Part], model: Model, threads: int) -> None:
        self.dihedrals, self.model, self.index = own, model, {a: i for i, a in enumerate(parts)}
        self.motions = all_motions(own, threads)
        self.samples = effective_samples(own, self.motions)
        self.independent = all(x.inefficiency < INDEPENDENT_FRAMES for x in self.motions.values())
        columns = [f"{label}:{x}" for label, angles in parts for x in angles]
        # A residue may be two parts, one for its like and one for its mutants, so each is renamed.
        table = Joined([own.degrees], [own.places(columns)])
        names = tuple(f"A:UNK:{i}:{x}" for i, (_, angles) in enumerate(parts) for x in angles)
        stream = Stream(Dihedrals(table, names, own.replicas, weights=own.weights), model)
        stream.keep_features(threads)
        folds = time_folds(own.probabilities)
        self.folds = [stream.moments(chunks_of(run), threads, quiet=True) for (run,) in folds]
        self.digest = Digest(stream, threads)

    def labelled(self, parts: Sequence[int], label: int) -> list[Moments]:
        """Each fold's `joint_moments` of some parts' features, with a `label` of ±1."""
        kept, found = np.r_[tuple(self.model.blocks[i] for i in parts)], []
        for fold in self.folds:
            first = np.append(fold.first[kept], label * fold.weight)
            second = np.pad(fold.second[np.ix_(kept, kept)], (0, 1))
            second[-1] = second[:, -1] = label * first
            found.append(Moments(fold.weight, fold.squared_weight, first, second))
        return found


def _separation(sides: Sequence[_Summary], parts: Array) -> float:
    """The held-out R², from the (m, 2) numbers of some parts in either ensemble."""
    folds = sides[0].labelled(parts[:, 0].tolist(), -1)
    for ours, theirs in zip(folds, sides[1].labelled(parts[:, 1].tolist(), 1), strict=True):
        ours += theirs
    return max(cross_validate(folds, 4 / sum(1 / own.samples for own in sides)).r2, 0.0)


def _compare(
    sides: Sequence[_Summary], shared: Sequence[Counterparts], singly: bool, tested: bool
) -> tuple[float, float, pd.DataFrame]:
    """The separation by all residues and by the supported; each one's q, and its own `singly`."""
    if not shared:
        return np.nan, np.nan, pd.DataFrame({"q": []})
    ours, theirs = sides
    parts = np.array([(ours.index[a, x], theirs.index[b, x]) for a, b, _, x in shared])
    table = pd.DataFrame(np.nan, [pair.first for pair in shared], ["separation", "q"])
    if singly:
        table["separation"] = [_separation(sides, row[None]) for row in parts]
    if tested:
        paces = [
            (ours.motions[a].inefficiency, theirs.motions[b].inefficiency) for a, b, *_ in shared
        ]
        ratio = length_ratio([own.dihedrals for own in sides], np.transpose(paces))
        excess, independent = (max(ratio, 1), max(1 / ratio, 1)), all(x.independent for x in sides)
        p = digest_p_values([own.digest for own in sides], parts, excess, independent)
        table["q"] = corrected(p)[1]
    held = parts[~(table.q >= SUPPORTED_Q).to_numpy()]
    return _separation(sides, parts), _separation(sides, held) if len(held) else 0.0, table


def _superposed(ensembles: Sequence[Dihedrals], shared: Matches) -> list[Dihedrals]:
    """The ensembles with any positions on the core that all of them have."""
    others = [{own.first: own.second for own in shared[0, j]} for j in range(1, len(ensembles))]
    everywhere = [a for a in others[0] if all(a in own for own in others)]
    cores = common_cores(ensembles, [[a, *(own[a] for own in others)] for a in everywhere])
    return list(map(refitted, ensembles, cores))


def _warnings(summaries: Mapping[str, _Summary], pairs: pd.DataFrame) -> list[str]:
    """What in each ensemble's input or sampling could hide a difference, or pass for one."""
    inputs = {name: own.dihedrals.all_warnings for name, own in summaries.items()}
    texts = dict.fromkeys(text for own in inputs.values() for text in own)
    found = [f"{listing([a for a in inputs if x in inputs[a]])}: {x}" for x in texts]
    for name, own in summaries.items():
        found += sampling_warnings(name, own.dihedrals.probabilities, own.motions, own.motions)
    lone = [a for a, x in summaries.items() if not (x.dihedrals.replicas[1:] or x.independent)]
    differing = pairs.loc[pairs.q < SUPPORTED_Q, ["first", "second"]]
    return found + [ONE_RUN] * bool(differing.isin(lone).any(axis=None))


def between_variants(named: Mapping[str, Dihedrals], settings: Analysis, threads: int) -> Variants:
    """Compare every two of the ensembles, each under its own weights.

    A pair's p-value is the least q of its residues (Simes, Biometrika 73, 751, 1986), and its `q`
    the false discovery rate over the pairs.
    """
    if not isinstance(named, Mapping) or len(named) < 3:
        what = len(named) if isinstance(named, Mapping) else f"a {type(named).__name__}"
        cause = f"a panel needs three or more ensembles by name, and this is {what}"
        raise InputError(None, cause, 'Give {"wild": a, "G12V": b, "Q61L": c}, or `compare` two.')
    (settings, warnings), names, ensembles = low_rank(settings), list(map(str, named)), []
    for name, given in zip(names, named.values(), strict=True):
        check_foldable(own := weighted(given, argument=name))
        check_analysable(own, settings)
        ensembles.append(arrange(own).dihedrals)
    order = list(combinations(range(len(names)), 2))
    matches = {key: list[Counterparts]() for key in order}
    for i, j in order:
        # Each must match the first, but two others may have nothing in common.
        with suppress(*[InputError] * (i > 0)):
            matches[i, j] = match_residues(ensembles[i], ensembles[j])[0]
    shared = {key: [pair for pair in own if pair.angles] for key, own in matches.items()}
    ensembles = _superposed(ensembles, shared)
    models = zip(ensembles, _models(ensembles, shared, settings, threads), strict=True)
    summaries = [_Summary(own, *model, threads) for own, model in models]

    def compare(key: tuple[int, int]) -> tuple[float, float, pd.DataFrame]:
        return _compare([summaries[i] for i in key], shared[key], not key[0], settings.shifts > 0)

    found = parallel_list(compare, order, threads, "comparisons")
    overall, supported, tables = zip(*found, strict=True)
    for name, table in zip(names[1:], tables, strict=False):
        warnings += unsupported(table, f"{names[0]} and {name}")
    pairs = pd.DataFrame(combinations(names, 2), columns=["first", "second"])
    q = corrected(np.array([own.q.min() for own in tables]))[1] if settings.shifts else np.nan
    pairs = pairs.assign(separation=supported, q=q)
    mutated = {
        name: [own.first for own in matches.get((0, j), ()) if own.status == "mutated"]
        for j, name in enumerate(names)
    }
    shown = set(ensembles[0].spans).union(*mutated.values())
    rows = pd.Index([own.first for own in matches[0, 1] if own.first in shown], name="residue")

    def by_residue(column: str, itself: float) -> pd.DataFrame:
        others = {name: own[column] for name, own in zip(names[1:], tables, strict=False)}
        return pd.DataFrame({names[0]: itself} | others, rows)

    return Variants(
        pd.DataFrame(squareform(supported), names, names),
        pairs,
        np.array(overall),
        by_residue("separation", 0.0),
        by_residue("q", 1.0),
        mutated,
        linkage(np.nan_to_num(supported, nan=1), "average", optimal_ordering=True),
        warnings + _warnings(dict(zip(names, summaries, strict=True)), pairs),
        ensembles[0].typical,
    )
