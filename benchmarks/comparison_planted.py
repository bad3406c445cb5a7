"""How often planted differences between states of 6,000 and 2,000 frames rank first.

python -m benchmarks.comparison_planted [--repeats 20]
"""

import argparse

import numpy as np
import pandas as pd

from benchmarks.comparison_cases import CARRIER, LOST, SHIFTED, planted
from rescca import compare, explain


def trial(rng: np.random.Generator) -> pd.DataFrame:
    """A row for each of the three planted things."""
    first, second, values = planted(rng)
    labels, comparison = list(first.spans), compare(first, second)
    residues, pairs = comparison.residues, comparison.pairs
    carriers = explain(first, values).residues
    lost = (pairs.residue_a == labels[LOST[0]]) & (pairs.residue_b == labels[LOST[1]])
    cases = {
        "shifted residue": (residues.separation, residues.q, residues.residue == labels[SHIFTED]),
        "lost coupling": (pairs.difference.abs(), pairs.q, lost),
        "carrier": (carriers.r2, carriers.q, carriers.residue == labels[CARRIER]),
    }
    rows = [
        (true[0] and true[size.idxmax()], (q[true] < 0.05).all(), (q[~true] < 0.05).sum())
        for size, q, true in cases.values()
    ]
    return pd.DataFrame(rows, list(cases), ["ranks first", "q < 0.05", "other discoveries"])


def main() -> None:
    """Print the counts over all repeats."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=20)
    repeats = parser.parse_args().repeats
    print(f"In {repeats} repeats:")
    print(sum(trial(np.random.default_rng([1, i])).astype(int) for i in range(repeats)))


if __name__ == "__main__":
    main()
