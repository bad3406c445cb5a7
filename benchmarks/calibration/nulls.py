"""Everyday ensembles in which some or all pairs are known to be null."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import mdtraj
import numpy as np
import pandas as pd

import rescca
from benchmarks import motions, synthetic
from benchmarks.calibration.clocks import CLOCKS, exchange, frames_of
from benchmarks.comparison_cases import Process, slow_series
from benchmarks.discoveries import real, show
from benchmarks.shared import ROOT, seeded

UBIQUITIN = ROOT / "data/ubiquitin-1ubi/1ubi.pdb"
CAGE = ROOT / "data/trp-cage-md/trp-cage.pdb"


def rates(tables: Iterable[pd.DataFrame], prefixes=("dependence_", "direct_")) -> dict[str, object]:
    """The percentage of null p-values below 0.05, and the sets without a false discovery.

    Where a column `null` marks only some rows, false discoveries are counted among all.
    """
    tables, row = list(tables), dict[str, object]()
    every = pd.concat(tables)
    null = every[every.null] if "null" in every else every
    for prefix in prefixes:
        row[f"{prefix}p < 0.05, %"] = 100 * (null[f"{prefix}p"] < 0.05).mean()
        false, found = ((own[f"{prefix}q"] < 0.05).sum() for own in (null, every))
        clean = sum(not (table[f"{prefix}q"] < 0.05).any() for table in tables)
        text = f"{false} of {found} false" if "null" in every else f"{clean} of {len(tables)} clean"
        row[f"{prefix}q"] = text
    return row | {"withheld": sum(table[f"{prefixes[0]}q"].isna().all() for table in tables)}


def across(pairs: pd.DataFrame, side: Callable[[str], object]) -> pd.DataFrame:
    """The pairs, with `null` marking those whose residues are on different sides."""
    return pairs.assign(null=pairs.residue_a.map(side) != pairs.residue_b.map(side))


def clocks() -> None:
    """Twenty independent residues that share a clock, in 4,000 frames; and a site of five."""
    rows, sites = {}, {}
    for name, clock in CLOCKS.items():
        cases = (clock(synthetic.independent(20, 32_000, rng), rng) for rng in seeded(name, 30))
        results = [rescca.analyze(*case, sites={"site": ["1-5"]}) for case in cases]
        rows[name] = rates(result.pairs for result in results)
        sites[name] = rates(result.sites["site"] for result in results)
    show(rows)
    show(sites)


def series() -> None:
    """An observable and a condition that share the residues' clock, and nothing else."""
    rows = {}
    for name in ("exchange at every frame", "20 runs joined", "30% of moves accepted"):
        explained, residues, pairs = [], [], []
        for rng in seeded(f"series {name}", 20):
            run = Process(20, 300, rng, most_angles=2).run([32_000], rng)
            values = {"values": slow_series(32_000, 100, rng)}
            run = CLOCKS[name](replace(run, observables=values), rng)[0]
            values = run.observables["values"]
            explained.append(rescca.explain(run, values).residues)
            found = rescca.compare(run, where=values > np.median(values))
            residues.append(found.residues)
            pairs.append(found.pairs)
        kinds = {"observable": explained, "condition": residues, "its pairs": pairs}
        rows |= {f"{name}, {kind}": rates(tables, [""]) for kind, tables in kinds.items()}
    show(rows)


def spliced_exchange() -> None:
    """Exchanges between eighths of a real run, half of whose residues come from another time."""
    rows = {}
    for name in ("trp-cage", "gb3", "bpti-chi1"):
        for every in (1, 20):
            tables, run = [], real(name)
            for rng in seeded(f"{name} {every}", 10):
                moved = rng.permutation(list(run.spans))[::2].tolist()
                degrees, shift = np.array(run.degrees), run.n_frames * 7 // 16
                for span in map(run.spans.get, moved):
                    degrees[:, span] = np.roll(degrees[:, span], shift, axis=0)
                case = exchange(replace(run, degrees=degrees), rng, every)
                tables.append(across(rescca.analyze(*case).pairs, moved.__contains__))
            rows[f"{name}, every {every}"] = rates(tables)
    show(rows)


def two_copies(folder: Path) -> Path:
    """A file with two Trp-cages, chains A and B, 200 Å apart."""
    cage = mdtraj.load(CAGE)
    other = mdtraj.Trajectory(cage.xyz + np.array([20, 0, 0]), cage.topology)
    both = cage.stack(other)
    for chain, name in zip(both.topology.chains, "AB", strict=True):
        chain.chain_id = name
    both.save(folder / "two.pdb")
    return folder / "two.pdb"


def sampler() -> None:
    """The flexible sampler on two molecules 200 Å apart, with all angles."""
    with TemporaryDirectory() as folder:
        keywords = {"backbone": "flexible", "conformations": 4000, "angles": "all"}
        runs = [rescca.sample(two_copies(Path(folder)), seed=i, **keywords) for i in range(10)]
    show({"across": rates(across(rescca.analyze(run).pairs, lambda a: a[0]) for run in runs)})


def positions_of(run: mdtraj.Trajectory) -> pd.DataFrame:
    return rescca.analyze(rescca.load(run, angles="none", positions="ca")).pairs


def superposition() -> None:
    """Independent atoms; and real positions, half of them from another time before the fit."""
    rows = {}
    for atoms, frames in ((30, 5000), (30, 40_000), (76, 20_000)):
        rngs = seeded(f"jitter {atoms} {frames}", 20)
        runs = (motions.jitter(UBIQUITIN, atoms, frames, rng) for rng in rngs)
        rows[f"{atoms} atoms, {frames:,} frames"] = rates(map(positions_of, runs))
    for name in ("trp-cage", "5ht1b"):
        stem = ROOT / "data" / f"{name}-md" / name
        run = mdtraj.load(stem.with_suffix(".xtc"), top=stem.with_suffix(".pdb"))
        run = run.atom_slice(run.topology.select("protein and name CA and resid < 100"))
        numbers = np.array([residue.resSeq for residue in run.topology.residues])
        for kind in ("every second residue", "second half"):
            tables, place = [], np.arange(len(numbers))
            moved = place % 2 > 0 if kind == "every second residue" else place >= len(place) // 2
            for rng in seeded(f"{name} {kind}", 10):
                shifted = np.roll(np.arange(len(run)), rng.integers(len(run) // 2))
                pairs = positions_of(motions.spliced_atoms(run[shifted], moved))
                tables.append(
                    across(pairs, lambda a, own=numbers[moved]: int(a.split(":")[2]) in own)
                )
            rows[f"{name}, {kind}"] = rates(tables)
    show(rows)


def replicas() -> None:
    """Independent residues, with dwell times up to 3,000 frames, in many short replicas."""
    rows = {}

    def dwells(rng: np.random.Generator) -> np.ndarray:
        return 2 * 1500 ** rng.random((20, 2))

    cases: dict[str, Callable] = {
        "200 × 20 frames": lambda rng: synthetic.independent(20, 4000, rng, 200, 3000),
        "16 × 250 frames": lambda rng: synthetic.independent(20, 4000, rng, 16, 3000),
        "10 × 400 from one start": lambda rng: synthetic.from_one_start(dwells(rng), 10, 400, rng),
        "100 × 40 from one start": lambda rng: synthetic.from_one_start(dwells(rng), 100, 40, rng),
        "one run in 50 files": lambda rng: replace(
            synthetic.independent(20, 4000, rng, 1, 3000), replicas=(80,) * 50
        ),
    }
    for name, make in cases.items():
        rows[name] = rates(rescca.analyze(make(rng)).pairs for rng in seeded(name, 20))
    show(rows)


def comparisons() -> None:
    """One process against itself: 12 residues with dwell times up to 3,000 frames."""

    def single_starts(rng: np.random.Generator, skipped: int = 0) -> list[rescca.Dihedrals]:
        dwells = 2 * 1500 ** rng.random((12, 2))
        states = (synthetic.from_one_start(dwells, 5, 400 + skipped, rng) for _ in range(2))
        return [state.cut({"start": skipped}) for state in states]

    def runs(rng: np.random.Generator, *lengths: list[int], slowest=3000) -> list[rescca.Dihedrals]:
        process = Process(12, slowest, rng, most_angles=2)
        return [process.run(own, rng) for own in lengths]

    cases: dict[str, Callable] = {
        "5 replicas from one start each": single_starts,
        "the same, without the first third": lambda rng: single_starts(rng, 200),
        "replicas from their own starts": lambda rng: runs(rng, [1500] * 4, [1000] * 2),
        "one run each": lambda rng: runs(rng, [6000], [2000]),
        "one run each, dwell up to 50": lambda rng: runs(rng, [6000], [2000], slowest=50),
        "exchange, dwell up to 300": lambda rng: [
            exchange(run, rng)[0] for run in runs(rng, [16_000], [16_000], slowest=300)
        ],
    }
    rows = {}
    for name, make in cases.items():
        found = [rescca.compare(*make(rng)) for rng in seeded(name, 30)]
        for kind in ("residues", "pairs"):
            rows[f"{name}, {kind}"] = rates((getattr(own, kind) for own in found), [""])
    show(rows)


def shuffled() -> None:
    """Frames in random order, without time stamps. Half of a real run's residues are spliced."""
    tables = [
        rescca.analyze(frames_of(synthetic.independent(20, 4000, rng), rng.permutation(4000))).pairs
        for rng in seeded("shuffled", 10)
    ]
    rows = {"20 independent residues": rates(tables)}
    for name in ("trp-cage", "5ht1b", "gb3"):
        run, tables = real(name), []
        for rng in seeded(f"shuffled {name}", 10):
            moved, order = rng.permutation(list(run.spans))[::2].tolist(), np.arange(run.n_frames)
            degrees = np.array(run.degrees)
            for span in map(run.spans.get, moved):
                degrees[:, span] = np.roll(degrees[:, span], run.n_frames // 2, axis=0)
            case = frames_of(
                replace(run, degrees=degrees), rng.permutation(order[: len(order) // 2])
            )
            tables.append(across(rescca.analyze(case).pairs, moved.__contains__))
        rows[name] = rates(tables)
    show(rows)


STUDIES = clocks, series, spliced_exchange, sampler, superposition, replicas, comparisons, shuffled
