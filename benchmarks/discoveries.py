"""What the test finds in real trajectories: ``python -m benchmarks.discoveries [STUDY ...]``."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

import rescca
from benchmarks import synthetic
from benchmarks.shared import ROOT, run_studies, shared_data
from rescca import Dihedrals

KEYS = ["residue_a", "residue_b"]
SCORES = ("dependence", "direct")


@cache
def real(name: str, **keywords: str) -> Dihedrals:
    """One of the real runs, with its structure."""
    if name in ("trp-cage", "5ht1b"):
        stem = ROOT / "data" / f"{name}-md" / name
        return rescca.load(stem.with_suffix(".xtc"), stem.with_suffix(".pdb"), **keywords)
    folder = shared_data() / "reference"
    if name.startswith("psi"):
        stem = folder / "psi-domain-md" / f"psi_md_traj_{name[-1]}"
        return rescca.load(stem.with_suffix(".xtc"), stem.with_suffix(".gro"), **keywords)
    stem = folder / "long-md" / name
    return rescca.load(stem.with_suffix(".npz"), reference=stem.with_suffix(".pdb"))


def found(dihedrals: Dihedrals, **keywords) -> int:
    return int((rescca.analyze(dihedrals, **keywords).pairs.direct_q < 0.05).sum())


def spliced(first: Dihedrals, second: Dihedrals, replicas: int = 1) -> pd.DataFrame:
    """The pairs with every second residue from `second`. `null` marks those across the two."""
    frames = min(first.n_frames, second.n_frames) // replicas * replicas
    degrees, swapped = np.array(first.degrees[:frames]), list(first.spans)[1::2]
    for label in swapped:
        degrees[:, first.spans[label]] = second.degrees[:frames, first.spans[label]]
    both = replace(first, degrees=degrees, replicas=(frames // replicas,) * replicas, origins=())
    pairs = rescca.analyze(both).pairs
    return pairs.assign(null=pairs.residue_a.isin(swapped) != pairs.residue_b.isin(swapped))


def halves(run: Dihedrals) -> tuple[Dihedrals, Dihedrals]:
    return run.cut(slice(run.n_frames // 2)), run.cut(slice(run.n_frames // 2, None))


def error_rates(pairs: pd.DataFrame) -> dict[str, float]:
    """Of the `null` pairs: the percentages of small p-values, and their count among discoveries."""
    null, row = pairs[pairs.null], {"null pairs": int(pairs.null.sum())}
    for score in SCORES:
        row |= {f"{score} <{p}": 100 * (null[f"{score}_p"] < p).mean() for p in (0.05, 0.001)}
        row[f"{score} false"] = (
            f"{(null[f'{score}_q'] < 0.05).sum()}/{(pairs[f'{score}_q'] < 0.05).sum()}"
        )
    return row


def show(rows: dict[str, dict]) -> None:
    print(pd.DataFrame(rows).T.infer_objects().round(2).to_string())


def replication() -> None:
    """The pairs of each fifth of a long run that have p < 0.05 in the rest."""
    for name in ("gb3", "bpti-chi1"):
        run, shares = real(name), []
        fifth = np.arange(run.n_frames) * 5 // run.n_frames
        for number in range(5):
            own = rescca.analyze(run.cut(fifth == number)).pairs.query("direct_q < 0.05")
            lengths = [n for n in ((fifth < number).sum(), (fifth > number).sum()) if n]
            rest = replace(run.cut(fifth != number), replicas=lengths, origins=())
            shares.append(own[KEYS].merge(rescca.analyze(rest).pairs).direct_p < 0.05)
        each = ", ".join(f"{share.sum()}/{len(share)}" for share in shares)
        print(f"{name}: {pd.concat(shares).mean():.1%} ({each})")


def splice() -> None:
    """Percentages of null p-values, and false among all discoveries."""
    rows = {
        name: spliced(*halves(real(name))) for name in ("gb3", "bpti-chi1", "5ht1b", "trp-cage")
    }
    rows["gb3, as 5 runs"] = spliced(*halves(real("gb3")), 5)
    rows["gb3, 1,000 frames"] = spliced(
        real("gb3").cut(slice(1000)), real("gb3").cut(slice(6000, 7000))
    )
    rows["PSI, two runs"] = spliced(real("psi1"), real("psi2"))
    for weighted in (False, True):
        rngs = map(np.random.default_rng, range(10))
        rows[f"slow residues{', weighted' * weighted}"] = pd.concat(
            rescca.analyze(
                synthetic.independent(60, 3000, rng), rng.lognormal(size=3000) if weighted else None
            ).pairs.assign(null=True)
            for rng in rngs
        )
    show({name: error_rates(pairs) for name, pairs in rows.items()})


def forecast() -> None:
    """The direct pairs that a run expects of twice its length, and those that this then has."""
    rows = {}
    for name in ("gb3", "bpti-chi1", "trp-cage"):
        run = real(name)
        for frames in (run.n_frames // 8, run.n_frames // 4, run.n_frames // 2):
            growth = rescca.analyze(run.cut(slice(frames))).summary["growth"]
            then = found(run.cut(slice(2 * frames)))
            rows[f"{name}, {frames:,}"] = {
                "now": growth["now"],
                "forecast": growth["doubled"],
                "then": then,
            }
    show(rows)


def relaxation() -> None:
    """Which real runs are called "Still relaxing"."""
    for name in ("5ht1b", "gb3", "bpti-chi1", "trp-cage", "psi1", "psi2"):
        result = rescca.analyze(real(name))
        warned = any(text.startswith("Still relaxing") for text in result.warnings)
        print(f"{name}: {warned}; {(result.pairs.evidence == 'drift').sum()} pairs marked")


if __name__ == "__main__":
    run_studies(replication, splice, forecast, relaxation)
