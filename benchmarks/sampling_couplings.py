"""What sampled ensembles say: ``python -m benchmarks.sampling_couplings``.

Compares two seeds of H-Ras with each other and with the 2015 ranking, and lists its long-range
pairs.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import rescca
from benchmarks.shared import OUTPUT, shared_data
from rescca.ensemble.dihedrals import Dihedrals
from rescca.protein.structure import Residue

TOP = 50
FAR = 10.0
Q = 0.05


def ranked_pairs(structure: Path, protocol: str, seed: int) -> pd.DataFrame:
    """The pairs, strongest direct coupling first, indexed by their two residue numbers."""
    sampled = rescca.sample(structure, protocol=protocol, seed=seed)
    for warning in sampled.warnings:
        print(f"  {structure.name}, {protocol}: {warning}")
    pairs = rescca.analyze(sampled, seed=seed).pairs
    pairs.to_csv(OUTPUT / f"hras-{protocol}-{seed}.csv", index=False)
    ends = pairs[["residue_a", "residue_b"]].map(lambda label: Residue.parse(label).number)
    return pairs.set_axis(pd.MultiIndex.from_arrays(np.sort(ends.to_numpy(), axis=1).T))


def shared_top(first: pd.Series, second: pd.Series, top: int = TOP) -> int:
    """How many pairs are among the `top` of both scores."""
    return len(first.nlargest(top).index.intersection(second.nlargest(top).index))


def report_2015(pairs: pd.DataFrame, path: Path) -> None:
    table = np.loadtxt(path)
    ends = np.sort(table[:, :2].astype(int), axis=1)
    published = pd.Series(table[:, 2], pd.MultiIndex.from_arrays(ends.T))
    both = pairs.assign(published=published).dropna(subset="published")
    print(f"Against the 2015 list, on the {len(both):,} pairs that both have")
    for score in ("direct", "dependence"):
        shared = [
            f"{shared_top(both[score], both.published, top)} of the top {top} "
            f"(chance {top**2 / len(both):.1f})"
            for top in (TOP, 500)
        ]
        rho = stats.spearmanr(both[score], both.published).statistic
        print(f"  {score}: Spearman {rho:.2f}; {'; '.join(shared)}")
    for score in ("direct", "published"):
        apart = both.nlargest(TOP, score).distance.median()
        print(f"  median distance of the top {TOP}, {score}: {apart:.1f} Å")


def report_long_range(first: pd.DataFrame, second: pd.DataFrame) -> None:
    for score in ("direct", "dependence"):
        one, other = (p[(p[f"{score}_q"] < Q) & (p.distance > FAR)] for p in (first, second))
        listed = one[["residue_a", "residue_b", "distance", score, f"{score}_q"]].assign(
            recurs=one.index.isin(other.index)
        )
        print(
            f"  {score}: {(first[f'{score}_q'] < Q).sum()} pairs with q < {Q}; {len(one)} of them "
            f"are over {FAR:.0f} Å apart, and {listed.recurs.sum()} of those recur with another "
            f"seed, which has {len(other)}"
        )
        if len(listed):
            ranked = listed.sort_values(score, ascending=False)
            print(ranked.to_string(index=False, float_format="{:.3g}".format))


def chi1_entropies(dihedrals: Dihedrals, probabilities: np.ndarray | None = None) -> pd.Series:
    """−Σ p ln p over the three chi1 wells, by residue number. Proline is left out."""
    entropies = {}
    for label, span in dihedrals.spans.items():
        residue = Residue.parse(label)
        if residue.name != "PRO":
            wells = (dihedrals.degrees[:, span][:, 0] % 360 // 120).astype(int)
            entropies[residue.number] = stats.entropy(np.bincount(wells, probabilities))
    return pd.Series(entropies)


def main() -> None:
    reference = shared_data() / "reference"
    OUTPUT.mkdir(exist_ok=True)
    leaders = {}
    for protocol in ("clamp", "gibbs"):
        first, second = (
            ranked_pairs(reference / "kpcca-2015/4Q21.pdb", protocol, seed) for seed in (0, 1)
        )
        leaders[protocol] = first.direct
        shared = shared_top(first.direct, second.direct)
        print(f"H-Ras, {protocol}: two seeds share {shared} of their top {TOP} direct pairs")
        report_long_range(first, second)
        if protocol == "clamp":
            report_2015(first, reference / "kpcca-2015/resPair_4Q21.txt")
    print(f"clamp and gibbs share {shared_top(*leaders.values())} of their top {TOP} direct pairs")


if __name__ == "__main__":
    main()
