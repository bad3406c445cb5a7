"""How far the low-rank solver's scores lie from exact ones, on whole proteins.

The dense formula is too slow for all pairs of a long ensemble, so the reference here is a basis
fitted to every frame, at a tenth of the usual tolerance, and not truncated. The dense formula
checks that reference at the pair where the two differ most.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import rescca
from benchmarks import synthetic
from benchmarks.accuracy import KNOWN
from benchmarks.shared import ROOT
from rescca.kernel.basis import fit_basis
from rescca.kernel.model import Model
from rescca.kernel.moments import Stream, chunks_of
from rescca.scores.all_pairs import Scores, score_pairs

SLACK = 0.1**0.5


def ensembles() -> Iterator[tuple[str, rescca.Dihedrals]]:
    cage, receptor = ROOT / "data/trp-cage-md/trp-cage", ROOT / "data/5ht1b-md/5ht1b"
    for name, stem in (("Trp-cage", cage), ("5-HT1B", receptor)):
        yield name, rescca.load(stem.with_suffix(".xtc"), stem.with_suffix(".pdb"))
    yield "planted tree", synthetic.planted_tree(4000, np.random.default_rng(0))[0]
    if KNOWN.is_dir():
        yield "4q21-gibbs", rescca.load(KNOWN / "4q21-gibbs.npz", frames={"stop": 4000})


def reference(result: rescca.Result) -> Scores:
    dihedrals, p, rng = result.dihedrals, result.probabilities, np.random.default_rng(1)
    regularization = result.settings["regularization"]
    bases = tuple(
        fit_basis(basis.kernel, dihedrals.degrees[:, span], p, regularization, rng, SLACK)
        for basis, span in zip(result.model.bases, dihedrals.spans.values(), strict=True)
    )
    model = Model(bases, regularization)
    moments = Stream(dihedrals, model).moments(chunks_of(range(len(p))), quiet=True)
    return score_pairs(moments, model, result.settings["direct_regularization"])


def errors(result: rescca.Result) -> dict[str, float]:
    exact, row = reference(result), {}
    for score in ("dependence", "direct"):
        gaps = np.abs(getattr(result, score).to_numpy() - getattr(exact, score))
        row[f"{score}, 99%"] = np.quantile(gaps[np.triu_indices(len(gaps), 1)], 0.99)
        row[f"{score}, worst"] = gaps.max()
    gaps = np.abs(result.dependence.to_numpy() - exact.dependence)
    a, b = np.unravel_index(gaps.argmax(), gaps.shape)
    dense = result.dual(*result.dependence.index[[a, b]]).correlation
    return row | {"reference against dense": abs(exact.dependence[a, b] - dense)}


def main() -> None:
    rows = {}
    for name, dihedrals in ensembles():
        unequal = np.random.default_rng(0).lognormal(size=dihedrals.n_frames)
        for weights, p in (("uniform", None), ("log-normal", unequal)):
            result = rescca.analyze(dihedrals, p, regularization=1e-3, shifts=0)
            rows[name, weights] = errors(result)
    print(pd.DataFrame(rows).T.to_string(float_format="{:.4f}".format))


if __name__ == "__main__":
    main()
