"""The strength of planted pairs against their true correlation, and of real ones by length.

python -m benchmarks.strength [planted] [length]
"""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.signal import lfilter

import rescca
from benchmarks.discoveries import KEYS, real
from benchmarks.shared import run_studies, seeded
from benchmarks.synthetic import angle_count, hopping, in_wells, table

TRUTHS = (0, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9)


def wells(frames: int, truth: float, dwell: float, rng: np.random.Generator) -> list[NDArray]:
    """One chi1 copies another for a share of the time. Other angles dwell up to 100 frames."""
    shares = rng.dirichlet([4, 4, 4])
    first, free = (hopping(frames, dwell, rng, shares) for _ in range(2))
    second = np.where(hopping(frames, dwell, rng, [truth, 1 - truth, 0]) == 0, first, free)
    return [
        in_wells(
            np.column_stack(
                [
                    own,
                    *(
                        hopping(frames, 100 ** rng.random(), rng)
                        for _ in range(angle_count(rng) - 1)
                    ),
                ]
            ),
            rng,
        )
        for own in (first, second)
    ]


def sways(frames: int, truth: float, dwell: float, rng: np.random.Generator) -> list[NDArray]:
    """Two Gaussian angles within a well, with a width of 8 to 25 degrees."""
    kept = 1 - 1 / dwell
    a, b = lfilter([np.sqrt(1 - kept**2)], [1, -kept], rng.normal(size=(2, frames)))
    return [
        60 + rng.uniform(8, 25) * a,
        180 + rng.uniform(8, 25) * (truth * a + np.sqrt(1 - truth**2) * b),
    ]


def planted_pairs(make, frames: int, dwell: float, rng: np.random.Generator) -> pd.DataFrame:
    """The rows of `pairs` for one planted pair of each of the `TRUTHS`."""
    ensemble = table([own for truth in TRUTHS for own in make(frames, truth, dwell, rng)])
    labels = list(ensemble.spans)
    known = pd.DataFrame({"residue_a": labels[::2], "residue_b": labels[1::2], "truth": TRUTHS})
    return known.merge(rescca.analyze(ensemble).pairs)


def planted() -> None:
    """The mean error of the strength and of the dependence, and how often the limits cover."""
    rows = pd.concat(
        planted_pairs(make, frames, dwell, rng).assign(
            kind=make.__name__, frames=frames, dwell=dwell
        )
        for make, dwell in product((wells, sways), (1, 10))
        for frames, count in ((1000, 20), (10_000, 8), (100_000, 3))
        for rng in seeded(f"strength {make.__name__} {frames} {dwell}", count)
    )
    errors = rows.assign(
        bias=rows.strength - rows.truth,
        error=(rows.strength - rows.truth).abs(),
        baseline=(rows.dependence - rows.truth).abs(),
        covered=rows.truth.between(rows.strength_low, rows.strength_high),
    )
    for keys in (["frames"], ["frames", "dwell", "kind"], ["frames", "truth"]):
        print(errors.groupby(keys)[["bias", "error", "baseline", "covered"]].mean().round(3))


def length() -> None:
    """The median over direct pairs: in each fifth of a run, over that in the rest."""
    for name in ("gb3", "bpti-chi1"):
        run, ratios = real(name), []
        found = rescca.analyze(run).pairs.query("direct_q < 0.05")[KEYS]
        fifth = np.arange(run.n_frames) * 5 // run.n_frames
        for number in range(5):
            lengths = [n for n in ((fifth < number).sum(), (fifth > number).sum()) if n]
            rest = replace(run.cut(fifth != number), replicas=lengths, origins=())
            parts = [rescca.analyze(own).pairs for own in (run.cut(fifth == number), rest)]
            row = {}
            for whose, chosen in {
                "run's": found,
                "fifth's": parts[0].query("direct_q < 0.05")[KEYS],
            }.items():
                short, long = (
                    chosen.merge(own)[["strength", "dependence"]].median() for own in parts
                )
                row |= (short / long).add_prefix(f"{whose} findings, ").to_dict()
            ratios.append(row)
        print(name, pd.DataFrame(ratios).round(2).to_string(), sep="\n")


if __name__ == "__main__":
    run_studies(planted, length)
