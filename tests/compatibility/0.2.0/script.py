"""The names that release 0.2.0 added, with what its manual says of each. It prints JSON."""

import json

import mdtraj
import numpy as np
import pandas as pd

import rescca

trajectory = mdtraj.load("trp-cage.xtc", top="trp-cage.pdb", stride=8)[:300]
loaded = rescca.load(
    [trajectory[:150], trajectory[150:]],
    select={"residues": ["2-9", "16"]},
    positions="ca",
    observables={"gap": {"distance": [9, 16]}},
)
angles = rescca.load(trajectory, select={"residues": ["2-9"]})
table = rescca.load(pd.DataFrame(angles.degrees, columns=angles.columns))
part = table.cut(slice(0, 200), ["2-6"])
pd.DataFrame({"energy": np.linspace(-3, 3, 300)}).to_csv("energy.csv", index=False)
p = rescca.weigh(table, "boltzmann", file="energy.csv", unit="kJ/mol", temperature=300)
energies = rescca.read_column(table, "energy.csv", "energy")
sampled = rescca.sample("trp-cage.pdb", conformations=100, select={"residues": ["2-7"]})
stored = rescca.load("results/sampled/sampled.npz")

result = rescca.analyze(loaded, sites={"helix": ["2-4"], "bridge": [9, 16]}, distance_groups=False)
weighted = rescca.analyze(table, p, order_parameters="methyls.csv", shifts=0)
explanation = rescca.explain(loaded, "gap", shifts=0)
comparison = rescca.compare(loaded, where=loaded.observables["gap"] < 4, shifts=0)
fit = rescca.regress(part, loaded.observables["gap"][:200])
folder = result.save(
    "saved",
    name="cage",
    network={"q": 0.9},
    observables={"gap": explanation},
    comparisons={"closed": comparison},
)
again = rescca.read_result(folder)
result.report("cage.html")
axes = [
    result.plot("direct"),
    result.plot_pair("A:ASP:9", "A:ARG:16"),
    result.plot_profile("helix"),
    comparison.plot(),
    explanation.plot(),
]

assert all(hasattr(ax, "figure") for ax in axes)
assert result.show() is not None
assert result.network(0.9).number_of_nodes() > 0
assert isinstance(result.pathways("helix", "bridge"), pd.DataFrame)
assert isinstance(fit, rescca.Predictor)
assert isinstance(comparison, rescca.Comparison)
assert isinstance(explanation, rescca.Explanation)
assert isinstance(sampled, rescca.Dihedrals)

numbers = {
    "degrees": loaded.degrees[::50, np.argsort(loaded.columns)],
    "gap": loaded.observables["gap"][::10],
    "replica_bounds": loaded.replica_bounds,
    "part": part.degrees[::50],
    "p": np.asarray(p)[::30] * 300,
    "energies": np.asarray(energies)[::30],
    "stored": stored.degrees[::40],
    "sampled": sampled.degrees.shape,
    "weighted": weighted.direct,
    "dependence": result.dependence,
    "again": again.direct,
    "r2": explanation.r2,
    "regress": fit(part)[::50],
}
names = {
    "rescca": rescca.__all__,
    "columns": loaded.columns,
    "pairs": result.pairs,
    "sites": result.sites,
    "settings": result.settings,
    "summary": result.summary,
    "comparison": comparison.residues,
    "explanation": explanation.residues,
}
numbers = {key: np.round(np.asarray(value, float), 8).tolist() for key, value in numbers.items()}
print(json.dumps({"numbers": numbers, "names": {key: list(value) for key, value in names.items()}}))
