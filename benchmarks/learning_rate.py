"""How fast the regression's error falls with the sample, against the theory's rate and bounds.

python -m benchmarks.learning_rate [--repeats 10]

One angle is uniform on the circle, where the kernel's eigenfunctions are the harmonics and its
eigenvalues are μₙ = Iₙ(κ) exp(−κ). A target of smoothness r has the coefficients μₙʳ gₙ, with
|gₙ| equal for all harmonics. The plot goes to ``benchmarks/output/learning_rate.png``.
"""

import argparse

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ive

from benchmarks.shared import OUTPUT
from benchmarks.synthetic import table
from rescca import regress, sample_error_bounds
from rescca.report import palette
from rescca.report.figures.style import figure_files
from rescca.studies.observables.bounds import smallest_penalty

KAPPA = 8.0
HARMONICS = np.arange(1, 25)
EIGENVALUES = ive(HARMONICS, KAPPA)
SMOOTHNESS = (0.6, 0.8, 1.0)
SIZES = 250 * 4 ** np.arange(5)
GRID = np.arange(-180.0, 180.0)

# The target has a variance of 1, and the noise is uniform up to this size.
NOISE = 1.0

# The default bases leave out faint eigenfunctions, and a small `regularization` keeps them.
BASES = {"default": "auto", "fine": 1e-8}


def series(degrees: NDArray, amplitudes: NDArray, phases: NDArray) -> NDArray:
    """Σ aₙ √2 cos(n x + φₙ), whose L² norm is that of the amplitudes."""
    return np.sqrt(2) * np.cos(np.outer(np.radians(degrees), HARMONICS) + phases) @ amplitudes


def trial(smoothness: float, samples: int, rng: np.random.Generator) -> dict[str, float]:
    """The L² errors of one fit for each of the `BASES`, and the bounds at the last one's λ."""
    amplitudes = EIGENVALUES**smoothness / np.linalg.norm(EIGENVALUES**smoothness)
    phases, x = rng.uniform(0, 2 * np.pi, len(HARMONICS)), rng.uniform(-180, 180, samples)
    y = series(x, amplitudes, phases) + rng.uniform(-NOISE, NOISE, samples)
    target, found = series(GRID, amplitudes, phases), {}
    for name, regularization in BASES.items():
        fit = regress(table([x]), y, kernel="joint", kappa=[KAPPA], regularization=regularization)
        fitted = fit(table([GRID]))
        found[name] = np.sqrt(np.mean((fitted - target) ** 2))
    limit = series(GRID, amplitudes * EIGENVALUES / (EIGENVALUES + fit.penalty), phases)
    largest = np.abs(target).max() + NOISE
    # With k = 1, the kernel's norm is at least the L² norm.
    sample_bound = sample_error_bounds(samples, fit.penalty, largest, 1).kernel_norm
    valid = smallest_penalty(samples, 1)
    return found | {
        "bound": sample_bound + np.sqrt(np.mean((limit - target) ** 2)),
        "looseness": sample_bound / np.sqrt(np.mean((fitted - limit) ** 2)),
        "L² bound at its smallest λ": sample_error_bounds(samples, valid, largest, 1).l2,
        "that λ over the chosen": valid / fit.penalty,
    }


def draw(results: dict[float, pd.DataFrame]) -> None:
    """A panel per smoothness."""
    OUTPUT.mkdir(exist_ok=True)
    with figure_files((7.5, 4.4), OUTPUT / "learning_rate.png") as figure:
        panels = figure.subplots(1, len(results), sharey=True)
        for axes, (r, found) in zip(panels, results.items(), strict=True):
            theory = found.default.iloc[0] * (SIZES / SIZES[0]) ** (-r / (1 + 2 * r))
            axes.loglog(found.bound, "s-", color=palette.INK, label="Bound at the chosen λ")
            least = found["L² bound at its smallest λ"]
            axes.loglog(least, ":", color=palette.INK, label="L² bound at the least λ it allows")
            axes.loglog(SIZES, theory, "--", color=palette.MUTED, label="The theory's slope")
            axes.loglog(found.default, "o-", color=palette.BLUE, label="Error, default bases")
            axes.loglog(found.fine, ".-", color=palette.ORANGE, label="Error, fine bases")
            axes.set(title=f"Smoothness r = {r}", xlabel="Samples m")
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_formatter("{x:,g}")
        panels[0].set_ylabel("L² error, for a target of norm 1")
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)


def main() -> None:
    """Print the geometric means over the repeats, and the slopes of log error against log m."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=10)
    repeats, rng, results = parser.parse_args().repeats, np.random.default_rng(0), {}
    for r in SMOOTHNESS:
        sizes = SIZES.repeat(repeats)
        logs = np.log(pd.DataFrame([trial(r, m, rng) for m in sizes], index=sizes))
        results[r] = np.exp(logs.groupby(level=0).mean())
        slopes = (f"{name} {np.polyfit(np.log(sizes), logs[name], 1)[0]:.2f}" for name in BASES)
        print(f"r = {r}: slopes {', '.join(slopes)}; theory {-r / (1 + 2 * r):.2f}")
        print(results[r].to_string(float_format="{:.3g}".format), end="\n\n", flush=True)
    draw(results)


if __name__ == "__main__":
    main()
