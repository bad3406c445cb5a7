"""Positions, sites and conditions: ``python -m benchmarks.positions [STUDY ...]``."""

import subprocess
import time
from dataclasses import replace
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

import rescca
from benchmarks import motions, synthetic
from benchmarks.discoveries import error_rates, halves, real, show, spliced
from benchmarks.shared import OUTPUT, ROOT, run_studies, shared_data, tool_python

CORRELATIONPLUS = """
import numpy as np
from correlationplus.calculate import calcMD_LMI, calcMDnDCC
files = dict(topology="run.pdb", trajectory="run.dcd", saveMatrix=False)
np.savez("maps.npz", nDCC=calcMDnDCC(**files), nLMI=calcMD_LMI(**files))
"""


def network() -> None:
    """A Gaussian network on the fold of H-Ras: average precision against its springs."""
    path = shared_data() / "reference/kpcca-2015/4Q21.pdb"
    run, springs = motions.gaussian_network(path, 6000, np.random.default_rng(0))
    result = rescca.analyze(rescca.load(run, angles="none", positions="ca"))
    maps = {name: getattr(result, name) for name in ("direct", "dependence", "cross_correlation")}
    with TemporaryDirectory() as folder:
        run.superpose(run).save(f"{folder}/run.dcd")
        run[0].save(f"{folder}/run.pdb")
        python = tool_python(OUTPUT / "correlationplus", ("correlationplus",))
        subprocess.run([python, "-c", CORRELATIONPLUS], cwd=folder, check=True, capture_output=True)
        maps |= {f"correlationplus {k}": v for k, v in np.load(f"{folder}/maps.npz").items()}
    upper = np.triu_indices(len(springs), 1)
    for name, matrix in maps.items():
        print(f"{name}: {average_precision_score(springs[upper], np.asarray(matrix)[upper]):.3f}")
    found = result.pairs.query("direct_q < 0.05")
    true = springs[
        *(result.direct.index.get_indexer(found[end]) for end in ("residue_a", "residue_b"))
    ]
    print(f"{true.sum()} of {springs[upper].sum()} springs found; {1 - true.mean():.1%} false")
    apart = np.abs(maps["cross_correlation"] - maps["correlationplus nDCC"]).max(axis=None)
    print(f"The two cross-correlation maps differ by at most {apart:.3f}")


def hinge() -> None:
    """Ubiquitin's last 30 residues swing as one: the percentage of their pairs that are found."""
    path = ROOT / "data/ubiquitin-1ubi/1ubi.pdb"
    run = motions.hinge(path, 46, 2000, np.random.default_rng(0))
    for positions in ("none", "ca"):
        sites = {"one": ["50-60"], "other": ["62-74"]}
        result = rescca.analyze(rescca.load(run, positions=positions), sites=sites)
        pairs = result.pairs
        numbers = pairs[["residue_a", "residue_b"]].map(lambda label: int(label.split(":")[2]))
        share = (pairs.dependence_q[numbers.min(axis=1) > 47] < 0.05).mean()
        print(
            f"positions {positions}: {share:.1%}; two sites in it: q = "
            f"{result.site_pairs.dependence_q[0]:.2g}"
        )


def splice() -> None:
    """The splice test on real CA positions."""
    runs = {
        n: real(n, angles="none", positions="ca") for n in ("trp-cage", "5ht1b", "psi1", "psi2")
    }
    cases = {name: halves(runs[name]) for name in ("trp-cage", "5ht1b")}
    cases["PSI"] = runs["psi1"], runs["psi2"]
    rows = {f"{name}, one run": spliced(*two) for name, two in cases.items()}
    rows |= {f"{name}, cut into 4": spliced(*two, 4) for name, two in cases.items()}
    frames = min(run.n_frames for run in cases["PSI"])
    both = [
        np.vstack([run.degrees[:frames] for run in order])
        for order in (cases["PSI"], cases["PSI"][::-1])
    ]
    crossed = (replace(runs["psi1"], degrees=own, replicas=(), origins=()) for own in both)
    rows["PSI, two runs"] = spliced(*crossed, 2)
    show({name: error_rates(pairs) for name, pairs in rows.items()})


def sites() -> None:
    """Null sites in real runs, and a site whose members each follow one residue faintly."""
    rows = {}
    for name in ("gb3", "bpti-chi1"):
        first, second = halves(real(name))
        labels, rng = list(first.spans), np.random.default_rng(0)
        for size in (3, 8, 20):
            tables = []
            for _ in range(6):
                members = rng.choice(labels, size, replace=False).tolist()
                degrees = np.array(first.degrees)
                for span in map(first.spans.get, members):
                    degrees[:, span] = second.degrees[: first.n_frames, span]
                result = rescca.analyze(replace(first, degrees=degrees), sites={"site": members})
                tables.append(result.sites["site"].assign(null=True))
            table = pd.concat(tables)
            rows[f"{name}, {size} members"] = error_rates(table) | {
                "mean score": table.dependence.mean()
            }
    show(rows)
    found = np.zeros(2, int)
    for seed in range(20):
        result = rescca.analyze(
            synthetic.spread(1500, np.random.default_rng(seed)), sites={"site": ["2-9"]}
        )
        pairs = result.pairs.query("residue_a == 'A:SER:1' and direct_q < 0.05")
        found += (
            result.sites["site"].set_index("residue").direct_q["A:SER:1"] < 0.05,
            len(pairs) > 0,
        )
    print(f"The planted site is found in {found[0]} of 20 sets, and any one member in {found[1]}")


def conditions() -> None:
    """Conditions on one half of a real run, taken from the other half; and from the half itself."""
    tables, hits = [], []
    for run in (*map(real, ("gb3", "bpti-chi1", "trp-cage")), real("trp-cage", positions="ca")):
        first, second = (half.cut(slice(2400)) for half in halves(run))
        masks = {
            a: np.cos(np.radians(second.degrees[:, span.start] + 60)) > 0.5
            for a, span in second.spans.items()
            if "chi1" in second.angle_names(a)
        }
        usable = [a for a, mask in masks.items() if 0.2 < mask.mean() < 0.8][:5]
        for label in usable:
            null = rescca.compare(first, where=masks[label])
            if null.summary["tested"]:
                tables.append((null.residues.dropna(subset="p"), null.pairs))
                planted = rescca.compare(second, where=masks[label]).residues.set_index("residue")
                hits.append(planted.q[label] < 0.05)
    for kind, own in zip(("residues", "pairs"), zip(*tables, strict=True), strict=True):
        wrong = sum((table.q < 0.05).any() for table in own)
        print(
            f"Null, {kind}: {(pd.concat(own).p < 0.05).mean():.1%} of p < 0.05; {wrong} of "
            f"{len(own)} with a discovery"
        )
    print(f"Planted: {sum(hits)} of {len(hits)} found")


def speed() -> None:
    """Seconds from the trajectory to q-values: the best of three."""
    for name in ("trp-cage", "5ht1b"):
        for keywords in ({}, {"angles": "none", "positions": "ca"}):
            times = []
            for _ in range(3):
                start = time.perf_counter()
                rescca.analyze(real.__wrapped__(name, **keywords))
                times.append(time.perf_counter() - start)
            print(f"{name}, {keywords or 'default angles'}: {min(times):.2f}")


if __name__ == "__main__":
    run_studies(network, hinge, splice, sites, conditions, speed)
