"""Panels of variants: planted families, agreement with `compare`, false discoveries and cost.

python -m benchmarks.panel [families] [agreement] [identical] [cost] [sampled]

The baseline clusters the ensembles by the distance between their angles' mean cosines and sines.
"""

import time
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score

import rescca
from benchmarks.comparison_cases import Process
from benchmarks.shared import OUTPUT, ROOT, run_studies, seeded
from benchmarks.synthetic import from_one_start
from rescca import Dihedrals
from rescca.report.figures.panel import draw_dendrogram, draw_variants
from rescca.report.figures.style import figure_files, footnote
from rescca.settings.definitions import Analysis
from rescca.studies.comparisons.panel import Variants, between_variants

FAMILIES = (0, 1, 2, 0, 1, 2)


def panel(named: dict[str, Dihedrals]) -> Variants:
    return between_variants(named, Analysis(), 1)


def shifted(process: Process, residues: NDArray, share: float) -> Process:
    """A copy in which some residues move a `share` of their chi1 into its rarest well."""
    process = deepcopy(process)
    for index in residues:
        own = process.populations[index][0]
        own[:] = (1 - share) * own + share * np.eye(3)[own.argmin()]
    return process


def planted(
    rng: np.random.Generator,
    residues: int = 40,
    frames: int = 5000,
    slowest: float = 30,
    angles: int = 4,
) -> tuple[dict[str, Dihedrals], list[NDArray]]:
    """Six variants in the `FAMILIES`, and the three residues that mark each family.

    Each variant also shifts a residue of its own, and all but the first have one mutation.
    """
    process, order = Process(residues, slowest, rng, most_angles=angles), rng.permutation(residues)
    process.copies = {i: share for i, share in process.copies.items() if i not in order[:9]}
    marks, named = np.split(order[:9], 3), {}
    for number, family in enumerate(FAMILIES):
        own = shifted(shifted(process, marks[family], 0.4), order[[9 + number]], 0.25)
        run, mutant = own.run([frames // 2] * 2, rng), f":{order[-number] + 1}:"
        columns = [f"A:ARG{mutant}{a[-4:]}" if number and mutant in a else a for a in run.columns]
        named[f"{'abc'[family]}{number // 3 + 1}"] = replace(run, columns=tuple(columns))
    return named, marks


def is_right(tree: NDArray) -> bool:
    return adjusted_rand_score(FAMILIES, fcluster(tree, 3, "maxclust")) == 1


def baseline(named: dict[str, Dihedrals]) -> NDArray:
    means = np.array([np.exp(1j * np.radians(own.degrees)).mean(axis=0) for own in named.values()])
    return linkage(means.astype(complex).view(float), "average")


def seconds(call: Callable, *arguments: object) -> float:
    start = time.process_time()
    call(*arguments)
    return time.process_time() - start


def draw(found: Variants, name: str) -> None:
    OUTPUT.mkdir(exist_ok=True)
    for part, function in {"tree": draw_dendrogram, "residues": draw_variants}.items():
        with figure_files((6.8, 3.2), OUTPUT / f"{name}-{part}") as figure:
            footnote(figure, function(figure.subplots(), found))


def families() -> None:
    """Panels of 40 residues and 5,000 frames a variant that are clustered rightly, of 10."""
    for slowest in (30, 1000):
        rows = []
        for rng in seeded(f"families {slowest}", 10):
            found = panel(named := planted(rng, slowest=slowest)[0])
            apart = found.pairs["first"].str[0] != found.pairs.second.str[0]
            power = (found.pairs.q[apart] < 0.05).mean()
            whole = linkage(found.overall, "average")
            rows.append([*map(is_right, (found.linkage, whole, baseline(named))), power])
        ours, whole, plain, power = np.sum(rows, axis=0)
        print(
            f"dwell times up to {slowest}: {ours:.0f}, by all residues {whole:.0f}, "
            f"baseline {plain:.0f}; "
            f"pairs across families with q < 0.05: {power / 10:.0%}",
            flush=True,
        )
        if slowest == 30:
            draw(found, "panel")


def agreement() -> None:
    """The largest differences from `compare`, over three comparisons with the first variant."""
    for residues in (40, 100):
        named = planted(next(seeded("agreement", 1)), residues)[0]
        found, rows = panel(named), []
        for name in list(named)[1:4]:
            pair = rescca.compare(named["a1"], named[name])
            table = pair.residues.set_index("residue").dropna(subset="separation")
            rows.append([
                abs(found.overall[list(named).index(name) - 1] - pair.summary["separation"]),
                (found.residues[name] - table.separation).abs().max(),
                ((found.residue_q[name][table.index] < 0.05) != (table.q < 0.05)).sum(),
            ])  # fmt: skip
        whole, single, verdicts = np.max(rows, axis=0)
        print(f"{residues} residues: overall {whole:.3f}, a residue {single:.3f}, ", end="")
        print(f"{verdicts:.0f} verdicts at q = 0.05", flush=True)


def identical() -> None:
    """Of 30 panels of four runs of one process with 12 residues, those with any q < 0.05."""

    def runs(slowest: float, lengths: list[list[int]], rng: np.random.Generator) -> list[Dihedrals]:
        process = Process(12, slowest, rng, most_angles=2)
        return [process.run(own, rng) for own in lengths]

    def one_start(rng: np.random.Generator) -> list[Dihedrals]:
        dwells = 3000 ** rng.random((12, 2))
        return [from_one_start(dwells, 4, 1000, rng) for _ in range(4)]

    def unlinked(rng: np.random.Generator) -> list[Dihedrals]:
        process = Process(12, 3000, rng, most_angles=2)
        process.copies = {}
        return [process.run([frames], rng) for frames in (6000, 2000, 1000, 3000)]

    def weighted(rng: np.random.Generator) -> list[Dihedrals]:
        return [own.reweighted(rng.lognormal(0, 1, 4000)) for own in runs(30, [[4000]] * 4, rng)]

    cases = {
        "independent frames": lambda rng: runs(1, [[2000]] * 4, rng),
        "one run, dwell times up to 50": lambda rng: runs(50, [[4000]] * 4, rng),
        "one run, up to 3,000": lambda rng: runs(3000, [[4000]] * 4, rng),
        "unequal runs, up to 3,000": lambda rng: runs(3000, [[6000], [2000], [1000], [3000]], rng),
        "the same, where no residue follows another": unlinked,
        "four replicas, up to 3,000": lambda rng: runs(3000, [[1000] * 4] * 4, rng),
        "four replicas from one start, up to 3,000": one_start,
        "weights, up to 30": weighted,
    }
    for name, make in cases.items():
        rows = []
        for ensembles in map(make, seeded(name, 30)):
            pairs = panel(dict(zip("abcd", ensembles, strict=True))).pairs
            rows.append([(pairs.q < 0.05).any(), pairs.separation.mean() / 30])
        wrong, separation = np.sum(rows, axis=0)
        print(f"{name:44}{wrong:2.0f}; mean separation {separation:.2f}", flush=True)


def cost() -> None:
    """Processor seconds for six variants: the panel, an analysis of each, and 15 comparisons."""
    warm = planted(np.random.default_rng(0), 20, 400)[0]
    panel(warm), rescca.analyze(warm["a1"]), rescca.compare(warm["a1"], warm["a2"])
    for residues, frames in ((20, 1000), (40, 5000), (100, 2000)):
        named = planted(next(seeded("cost", 1)), residues, frames)[0]
        ours, each = seconds(panel, named), sum(seconds(rescca.analyze, x) for x in named.values())
        pairs = list(combinations(named.values(), 2))
        loop = len(pairs) * seconds(rescca.compare, *pairs[0])
        print(
            f"{residues} residues, {frames} frames: {ours:.1f} s, analyses {each:.1f} s, ratio "
            f"{ours / each:.2f}; 15 times one comparison {loop:.0f} s",
            flush=True,
        )


def sampled() -> None:
    """Variants of ubiquitin from `sampling.mutate`, and the wild type from another seed."""
    variants = {"wild": [], "again": []} | {
        a: [a] for a in ("I44A", "I44G", "L67A", "L67S", "V26F")
    }
    named = {
        name: rescca.sample(
            ROOT / "data/ubiquitin-1ubi/1ubi.pdb",
            protocol="gibbs",
            conformations=4000,
            mutate=mutations,
            seed=seed,
        )
        for seed, (name, mutations) in enumerate(variants.items())
    }
    draw(found := panel(named), "panel-ubiquitin")
    print(found.separation.round(2), found.pairs.head(6), *found.warnings, sep="\n")


if __name__ == "__main__":
    run_studies(families, agreement, identical, cost, sampled)
