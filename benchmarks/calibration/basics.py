"""Single runs of angles: their p-values, their warnings and their intervals."""

import re

import numpy as np
import pandas as pd

import rescca
from benchmarks import synthetic
from benchmarks.accuracy import COUPLED_KT, KNOWN, strengths
from benchmarks.calibration.planted import discoveries
from benchmarks.shared import ABSENT

SCORES = ("dependence", "direct")
FRAMES = 5000


def warned(result: rescca.Result, start: str) -> bool:
    return any(warning.startswith(start) for warning in result.warnings)


def null() -> None:
    """100 sets of 12 independent residues for each design."""
    for weighted, replicas in ((False, 1), (True, 1), (False, 4), (True, 4)):
        tables, alarms = [], []
        for seed in range(100):
            rng = np.random.default_rng([seed, weighted, replicas])
            dihedrals = synthetic.independent(12, FRAMES, rng, replicas)
            result = rescca.analyze(dihedrals, rng.lognormal(size=FRAMES) if weighted else None)
            tables.append(result.pairs)
            alarms.append([warned(result, "Still relaxing"), warned(result, "Replicas disagree")])
        pairs = pd.concat(tables)
        print(f"{'log-normal' if weighted else 'uniform'} weights, {replicas} replica(s):")
        for score in SCORES:
            clean = sum((table[f"{score}_q"] >= 0.05).all() for table in tables)
            share = (pairs[f"{score}_p"] < 0.05).mean()
            print(f"  {score}: {share:.1%} of p < 0.05; {clean} of 100 sets without a discovery")
        relaxing, stuck = np.sum(alarms, axis=0)
        print(f"  false warnings in 100: {relaxing} relaxing, {stuck} stuck")


def gibbs() -> None:
    """Discoveries against the known pair energies of H-Ras."""
    if not KNOWN.is_dir():
        print(f"Skipped: {ABSENT}")
        return
    found = discoveries(rescca.analyze(rescca.load(KNOWN / "4q21-gibbs.npz")))
    listed = strengths("4q21-gibbs")
    true = {pair for pair, strength in listed.items() if strength > COUPLED_KT}
    print(f"{len(found & true)} of {len(true)} true pairs found")
    print(f"{len(found - set(listed))} of {len(found)} discoveries are not listed")


def shifts() -> None:
    """Discoveries in 2,000 frames of H-Ras, against the size of the null."""
    if not KNOWN.is_dir():
        print(f"Skipped: {ABSENT}")
        return
    dihedrals = rescca.load(KNOWN / "4q21-gibbs.npz", frames={"stop": 2000})
    for count in (2, 4, 8, 24):
        print(f"{count} shifts: {len(discoveries(rescca.analyze(dihedrals, shifts=count)))}")


def lone() -> None:
    """One pair with a dwell time of 20 frames among independent residues, then with a rigid one."""
    for count in (5, 150):
        rng = np.random.default_rng(count)
        leader = synthetic.hopping(FRAMES, 20, rng)
        residues = [
            synthetic.in_wells(w, rng) for w in (leader, synthetic.copying(leader, 0.8, rng))
        ]
        dwells = 300 ** rng.random(count - 2)
        residues += [synthetic.independent_residue([FRAMES], dwell, rng) for dwell in dwells]
        for extra in ([], [np.full(FRAMES, 60.0)]):
            pairs = rescca.analyze(synthetic.table(residues + extra)).pairs
            pair = pairs.set_index(["residue_a", "residue_b"]).loc["A:SER:1", "A:SER:2"]
            print(f"{count} residues and {len(extra)} rigid: direct q = {pair.direct_q:.2g}")


def warnings() -> None:
    """Runs that deserve a warning, and stationary ones of a protein's size that do not."""
    rows = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        run = synthetic.relaxing(20, FRAMES, 400, rng)
        result = rescca.analyze(run)
        advice = re.search(r"start: (\d+)", " ".join(result.warnings))
        discard = int(advice[1]) if advice else None
        rows.append(
            {
                "relaxing run warned": warned(result, "Still relaxing"),
                "frames to discard (time constant 400)": discard,
                "discoveries": len(discoveries(result)),
                "discoveries after discarding": len(
                    discoveries(rescca.analyze(run.cut(slice(discard, None))))
                ),
                "stuck replicas warned": warned(
                    rescca.analyze(synthetic.stuck(20, FRAMES, rng), shifts=0), "Replicas disagree"
                ),
            }
        )
        for replicas in (1, 4):
            result = rescca.analyze(synthetic.independent(100, FRAMES, rng, replicas))
            false = warned(result, "Still relaxing") or warned(result, "Replicas disagree")
            rows[-1][f"100 stationary residues warned, {replicas} replica(s)"] = false
    print(pd.DataFrame(rows).astype(float).mean().to_string())


def coverage() -> None:
    """200 repeats of a chain of three residues beside an independent one."""
    for dwell in (20, 100):
        tables = []
        for seed in range(200):
            rng = np.random.default_rng([seed, dwell])
            dihedrals = synthetic.slow_chain(FRAMES, dwell, rng)
            tables.append(rescca.analyze(dihedrals, shifts=1).pairs)
        pairs = pd.concat(tables, ignore_index=True)
        keys = [pairs.residue_a, pairs.residue_b]
        for score in SCORES:
            mean = pairs[score].groupby(keys).transform("mean")
            covered = (
                mean.between(pairs[f"{score}_low"], pairs[f"{score}_high"]).groupby(keys).mean()
            )
            print(f"dwell {dwell}, {score}: {covered.mean():.1%}; worst pair {covered.min():.1%}")


STUDIES = null, gibbs, shifts, lone, warnings, coverage
