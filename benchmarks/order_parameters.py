"""Sampled ensembles against NMR: ``python -m benchmarks.order_parameters [--fit]``.

Prints methyl order parameters against experiment, and ubiquitin's chi1 entropy against 2K39.
``--fit`` searches a grid of the flexible model's parameters, and judges each protein by those that
do best on the other two.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import rescca
from benchmarks.sampling_couplings import chi1_entropies
from benchmarks.shared import OUTPUT, ROOT, shared_data
from rescca.sampling.draws import draw_flexible
from rescca.sampling.ensembles import assemble
from rescca.sampling.flexible.parameters import Parameters
from rescca.sampling.plan import make_plan
from rescca.settings.definitions import Protein, Sampling, Source
from rescca.studies.nmr.measured import read_measured
from rescca.studies.nmr.methyls import order_table

PROTEINS = ("a-lbp", "a3d", "fnfn10")
# These had no part in the model's design, and must have none in its fit.
HELD_OUT = ("fyn-sh3", "m-fabp", "tnfn3")
GRID = {"prior": (0.25, 0.4), "memory": (1.7, 2.1, 2.6), "attraction": (1.0, 2.5)}
PROTOCOLS = {
    "clamp": {},
    "gibbs": {"protocol": "gibbs"},
    "flexible": {"backbone": "flexible"},
}


def structure_of(protein: str) -> Path:
    return shared_data() / "reference" / "methyl-order" / f"{protein}.pdb"


def agreement(protein: str, dihedrals: rescca.Dihedrals) -> pd.Series:
    table = order_table(dihedrals, read_measured(structure_of(protein).with_suffix(".csv")))
    both = table.dropna()
    error = np.sqrt(np.mean((both.s2 - both.measured) ** 2))
    found = {"methyls": len(both), "r": both.s2.corr(both.measured), "rms": error}
    return pd.Series(found | {"mean": both.s2.mean(), "measured": both.measured.mean()})


def trial(task: tuple[str, dict]) -> pd.Series:
    protein, values = task
    path, parameters = structure_of(protein), Parameters(**values)
    plan = make_plan(path)
    draws = draw_flexible(plan, Sampling("gibbs", 2500, chains=1), 0, 1, parameters)
    return agreement(protein, assemble(Protein(source=Source((path,))), [plan], [draws]))


def fit() -> None:
    points = list(product(*GRID.values()))
    tasks = [
        (protein, dict(zip(GRID, point, strict=True))) for protein in PROTEINS for point in points
    ]
    with ProcessPoolExecutor(2) as pool:
        index = pd.MultiIndex.from_product([PROTEINS, range(len(points))])
        table = pd.DataFrame(pool.map(trial, tasks), index)
    table.to_csv(OUTPUT / "order-parameter-grid.csv")
    errors = table.rms.unstack(0)
    chosen = {protein: errors.drop(columns=protein).mean(axis=1).idxmin() for protein in PROTEINS}
    held_out = table.loc[list(chosen.items())].droplevel(1)
    print(f"Fitted on the other two, by RMS error: {', '.join(GRID)}")
    print(held_out.assign(parameters=[points[i] for i in chosen.values()]).round(3))
    print(held_out.mean().round(3).to_dict())
    print(f"Best on all three: {points[errors.mean(axis=1).idxmin()]}")


def held_out() -> None:
    """The flexible model beside the published predictions, on the methyls that have them all."""
    rows = {}
    for protein in HELD_OUT:
        path = structure_of(protein)
        sampled = rescca.sample(path, conformations=4000, backbone="flexible")
        own = order_table(sampled, None).set_index(["residue", "methyl"]).s2.rename("s2_flexible")
        table = pd.read_csv(path.with_suffix(".csv")).join(own, on=["residue", "atom_to"])
        table = table.drop(columns="s2_error").filter(like="s2").dropna()
        for name in table.columns[1:]:
            error = np.sqrt(np.mean((table[name] - table.s2) ** 2))
            rows[name, protein] = {
                "methyls": len(table),
                "r": table[name].corr(table.s2),
                "rms": error,
            }
    table = pd.DataFrame(rows).T.sort_index()
    print("Held out", table.round(3), table.groupby(level=0).mean().round(3), sep="\n")


def main() -> None:
    held_out()
    entropy = chi1_entropies(rescca.load(shared_data() / "reference/ubiquitin-2k39/2k39.pdb.gz"))
    for name, keywords in PROTOCOLS.items():
        samples = {
            a: rescca.sample(structure_of(a), conformations=4000, **keywords) for a in PROTEINS
        }
        table = pd.DataFrame({a: agreement(a, d) for a, d in samples.items()})
        print(name, table.assign(mean=table.mean(axis=1)).T.round(3), sep="\n")
        found = rescca.sample(ROOT / "data/ubiquitin-1ubi/1ubi.pdb", conformations=4000, **keywords)
        own = chi1_entropies(found, rescca.weigh(found))
        print(
            f"Ubiquitin's chi1 entropy: {own.mean():.2f}, against {entropy.mean():.2f} in 2K39; "
            f"correlation {own.corr(entropy):.2f}\n"
        )


if __name__ == "__main__":
    fit() if "--fit" in sys.argv else main()
