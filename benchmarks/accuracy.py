"""How well each score ranks the pairs that really interact.

The columns are average precision against the true pairs, and for real trajectories the share of
the top pairs whose side chains lie within 6 Å. Columns that lack their data are left out.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score

import rescca
from benchmarks import baselines, synthetic
from benchmarks.shared import REFERENCE_DATA, ROOT
from rescca.protein.distances import side_chain_distances
from rescca.series.schemes import default_zero, inverse_energy

KNOWN = REFERENCE_DATA / "known-couplings"
RIDGES = (0.001, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0)
COUPLED_KT = 0.1


@dataclass(frozen=True, eq=False)
class Case:
    """An ensemble, and a measure of an (R, R) matrix of scores."""

    dihedrals: rescca.Dihedrals
    measure: Callable[[NDArray], float]


def strengths(name: str) -> dict[frozenset[str], float]:
    """The pair energies of a known-couplings ensemble, in kT."""
    rows = pd.read_csv(KNOWN / f"{name}.truth.csv").itertuples(index=False)
    return {frozenset((a, b)): strength for a, b, strength in rows}


def precision_case(dihedrals: rescca.Dihedrals, edges: set[frozenset[str]]) -> Case:
    labels = list(dihedrals.spans)
    upper = np.triu_indices(len(labels), 1)
    truth = [frozenset((labels[a], labels[b])) in edges for a, b in zip(*upper, strict=True)]
    return Case(dihedrals, lambda scores: average_precision_score(truth, scores[upper]))


def known_case(name: str, frames: int | None = None) -> Case:
    edges = {pair for pair, strength in strengths(name).items() if strength > COUPLED_KT}
    return precision_case(rescca.load(KNOWN / f"{name}.npz", frames={"stop": frames}), edges)


def contact_case(dihedrals: rescca.Dihedrals, top: int) -> Case:
    upper = np.triu_indices(len(dihedrals.spans), 1)
    near = side_chain_distances(dihedrals.structure, list(dihedrals.spans))[upper] < 6
    return Case(
        replace(dihedrals, structure=None),
        lambda scores: near[np.argsort(-scores[upper])[:top]].mean(),
    )


def cases() -> dict[str, list[Case]]:
    """The cases of each column, whose measures are averaged."""
    found = {}
    if KNOWN.is_dir():
        found["4q21-gibbs"] = [known_case("4q21-gibbs")]
        found["its first 1,000"] = [known_case("4q21-gibbs", 1000)]
        found["4q21-clamp"] = [known_case("4q21-clamp")]
    trees = (synthetic.planted_tree(5000, np.random.default_rng(seed)) for seed in range(5))
    found["5 planted trees"] = [precision_case(*tree) for tree in trees]
    receptor = ROOT / "data" / "5ht1b-md"
    found["5-HT1B"] = [
        contact_case(rescca.load(receptor / "5ht1b.xtc", receptor / "5ht1b.pdb"), 50)
    ]
    if KNOWN.is_dir():
        folder = REFERENCE_DATA / "reference"
        psi = [folder / "psi-domain-md" / f"psi_md_traj_{run}" for run in (1, 2)]
        runs = [rescca.load(run.with_suffix(".xtc"), run.with_suffix(".gro")) for run in psi]
        found["PSI domain"] = [contact_case(run, 20) for run in runs]
        found["2K39"] = [contact_case(rescca.load(folder / "ubiquitin-2k39/2k39.pdb.gz"), 20)]
    return found


@cache
def analysed(case: Case, **settings) -> rescca.Result:
    return rescca.analyze(case.dihedrals, shifts=0, **settings)


def best_ridge(group: list[Case]) -> float:
    return max(
        np.mean([c.measure(baselines.inverse_covariance(c.dihedrals, ridge)) for c in group])
        for ridge in RIDGES
    )


def mean_of(score: Callable[[Case], NDArray]) -> Callable[[list[Case]], float]:
    return lambda group: np.mean([case.measure(np.asarray(score(case))) for case in group])


ROWS = {
    "three-well mutual information, corrected": mean_of(
        lambda case: baselines.mutual_information(case.dihedrals)
    ),
    "inverse covariance, best ridge per column": best_ridge,
    "direct, joint, λ = 0.001": mean_of(
        lambda case: analysed(case, kernel="joint", regularization=1e-3).direct
    ),
    "dependence, defaults": mean_of(lambda case: analysed(case).dependence),
    "direct, defaults": mean_of(lambda case: analysed(case).direct),
}


def main() -> None:
    columns = cases()
    table = pd.DataFrame(
        {name: {row: f(group) for row, f in ROWS.items()} for name, group in columns.items()}
    )
    if "4q21-clamp" in columns:
        (case,) = columns["4q21-clamp"]
        energies = pd.read_csv(KNOWN / "4q21-clamp.energy.csv").energy.to_numpy()
        p = inverse_energy(energies, default_zero(energies))
        result = rescca.analyze(case.dihedrals, p, kernel="joint", shifts=0)
        for score in ("dependence", "direct"):
            value = case.measure(getattr(result, score).to_numpy())
            table.loc[f"{score}, joint, inverse-energy weights", "4q21-clamp"] = value
    print(table.to_string(float_format="{:.3f}".format, na_rep=""))


if __name__ == "__main__":
    main()
