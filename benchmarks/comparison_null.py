"""How often a comparison, or an observable, gives a discovery where there is nothing to find.

python -m benchmarks.comparison_null [--repeats 100] [--residues 12] [CASE...]
"""

import argparse
from collections.abc import Callable

import numpy as np

from benchmarks.comparison_cases import Process, slow_series
from rescca import compare, explain

# Long side chains would make each repeat several times dearer.
MOST_ANGLES = 2

# The slowest dwell time, the Dirichlet parameter of the populations, each state's replicas, the
# second state's stride, and the standard deviation of its log weights.
COMPARISONS = {
    "correlated": (50, 4.0, [6000], [2000], 1, 0.0),
    "slow": (3000, 4.0, [6000], [2000], 1, 0.0),
    "independent": (1, 4.0, [6000], [1000], 1, 0.0),
    "replicas": (3000, 4.0, [1500] * 4, [1000] * 2, 1, 0.0),
    "rare-rotamers": (100, 0.3, [6000], [1000], 1, 0.0),
    "other-stride": (100, 4.0, [3000], [2000], 5, 0.0),
    "weighted": (30, 4.0, [4000], [2000], 1, 1.0),
    "short": (100, 4.0, [300], [200], 1, 0.0),
}

# The slowest dwell time, the observable's correlation time, and what the weights follow.
OBSERVABLES = {
    "slow-observable": (300, 300, None),
    "drifting-observable": (3000, 3000, None),
    "biased-observable": (100, 100, "observable"),
    "biased-angle": (100, 1, "angle"),
}


def null_comparison(case: str, residues: int, rng: np.random.Generator) -> dict[str, float]:
    """Two runs of one process."""
    slowest, evenness, ours, theirs, stride, spread = COMPARISONS[case]
    process = Process(residues, slowest, rng, evenness, MOST_ANGLES)
    first, second = process.run(ours, rng), process.run(theirs, rng, stride)
    result = compare(first, second, None, rng.lognormal(0, spread, second.n_frames))
    tables = {"residues": result.residues, "pairs": result.pairs}
    found = {name: (table.q < 0.05).any() for name, table in tables.items()}
    return {
        "no discovery": not any(found.values()),
        **{f"among {name}": not value for name, value in found.items()},
        **{f"{name} with p < 0.05": (table.p < 0.05).mean() for name, table in tables.items()},
        "mean difference": result.pairs.difference.mean(),
    }


def null_observable(case: str, residues: int, rng: np.random.Generator) -> dict[str, float]:
    """An observable that has nothing to do with the angles."""
    slowest, time, follows = OBSERVABLES[case]
    dihedrals = Process(residues, slowest, rng, most_angles=MOST_ANGLES).run([6000], rng)
    values = slow_series(6000, time, rng)
    bias = {None: 0 * values, "observable": values, "angle": 3.0 * (dihedrals.degrees[:, 0] > 170)}
    result = explain(dihedrals, values, np.exp(bias[follows]))
    return {
        "no discovery": not (result.residues.q < 0.05).any(),
        "residues with p < 0.05": (result.residues.p < 0.05).mean(),
        "R² of all": result.r2,
        "best single R²": result.residues.r2.max(),
    }


def main() -> None:
    """Print the mean of each figure over the repeats."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=[*COMPARISONS, *OBSERVABLES])
    parser.add_argument("--repeats", type=int, default=100)
    parser.add_argument("--residues", type=int, default=12)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for case in options.cases:
        run: Callable = null_comparison if case in COMPARISONS else null_observable
        rows = [
            run(case, options.residues, np.random.default_rng([options.seed, repeat]))
            for repeat in range(options.repeats)
        ]
        means = (f"{name} {np.mean([row[name] for row in rows]):.3f}" for name in rows[0])
        print(f"{case}: {', '.join(means)}", flush=True)


if __name__ == "__main__":
    main()
