"""Every public name of release 0.1.0, with what its manual says of each. It prints JSON."""

import json

import numpy as np

import rescca

choices = {"select": {"residues": ["2-9", "16"]}, "frames": {"stop": 2400, "stride": 8}}
early = rescca.load("trp-cage.xtc", topology="trp-cage.pdb", angles="sidechain", **choices)
late = rescca.load("angles.npz")
by_hand = rescca.Dihedrals(early.degrees, early.columns, (100, 200))
p = np.linspace(1, 2, early.n_frames)
values = np.cos(np.radians(early.degrees[:, early.columns.index("A:ARG:16:chi1")]))

result = rescca.analyze(early, probabilities=p, kappa=[4, 4, 2, 2], shifts=8, seed=1)
published = rescca.analyze(by_hand, kernel="joint", regularization=1e-3, shifts=0)
dense = rescca.analyze(late, kernel="linear", solver="dense", direct_regularization=0.1, shifts=0)
functions, dual = result.canonical("A:TYR:3", "A:LEU:7"), result.dual("A:TYR:3", "A:LEU:7")
comparison = rescca.compare(early, late, None, None, shifts=0)
explanation = rescca.explain(early, values, p, shifts=0)
fit = rescca.regress(early, values, p)
ridge, hinge = (rescca.classify(early, late, loss=loss) for loss in ("squared", "hinge"))
bounds = rescca.sample_error_bounds(1e6, 0.1, 1.0, 1.0, 0.95)
try:
    rescca.load("absent.xtc")
except rescca.InputError as error:
    refusal = str(error)

assert isinstance(result, rescca.Result)
assert isinstance(late, rescca.Dihedrals)
assert "absent.xtc" in refusal
assert all(isinstance(found.warnings, list) for found in (result, comparison, explanation))

wells = [[-60.0, 90.0], [180.0, 90.0]]
numbers = {
    "degrees": early.degrees[::50],
    "table": late.degrees[::50],
    "replica_bounds": by_hand.replica_bounds,
    "dependence": result.dependence,
    "direct": result.direct,
    "distance": result.pairs.sort_values(["residue_a", "residue_b"]).distance,
    "regularization": result.settings["regularization"],
    "kish_size": result.summary["kish_size"],
    "published": published.direct,
    "dense": dense.dependence,
    "canonical": np.abs([functions.first(wells), functions.second(wells)]),
    "dual": [dual.correlation, len(dual.alpha), len(dual.theta)],
    "separation": comparison.residues.sort_values("residue").separation.dropna(),
    "difference": comparison.pairs.sort_values(["residue_a", "residue_b"]).difference,
    "r2": [explanation.r2, *explanation.residues.sort_values("residue").r2],
    "regress": [fit.penalty, fit.r2, *fit(late)[::50]],
    "classify": [ridge(late)[::50], hinge(late)[::50]],
    "tsybakov": np.asarray(rescca.tsybakov(ridge(early), p))[::10],
    "bounds": [bounds.kernel_norm, bounds.l2],
}
names = {
    "rescca": rescca.__all__,
    "columns": early.columns,
    "spans": early.spans,
    **{
        f"{type(found).__name__}.{attribute}": getattr(found, attribute)
        for found, attributes in (
            (result, ["pairs", "residues", "convergence", "agreement"]),
            (comparison, ["residues", "pairs", "distributions", "tsybakov"]),
            (explanation, ["residues", "predictions"]),
        )
        for attribute in [*attributes, "settings", "summary"]
    },
}
numbers = {key: np.round(np.asarray(value, float), 8).tolist() for key, value in numbers.items()}
print(json.dumps({"numbers": numbers, "names": {key: list(value) for key, value in names.items()}}))
