"""Rigid domains: planted, in adenylate kinase, and where there are none.

python -m benchmarks.domains [bodies] [kinase] [rigid] [frames] [cost]

The baseline cuts Ward's tree of the distances' standard deviations, and is told the count.
"""

import time
import tracemalloc
from functools import partial

import mdtraj
import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist

import rescca
from benchmarks.rigid_bodies import labels_for, planted, share_right
from benchmarks.shared import OUTPUT, ROOT, run_studies, seeded, shared_data
from rescca.ensemble.frames import spread
from rescca.ensemble.weights import uniform
from rescca.report.figures.domains import draw_domains
from rescca.report.figures.heatmap import write_heatmap
from rescca.studies.domains.partition import Bodies, domains_of, find_domains

REPEATS = 40
TWO = {"transition": True, "frames": 2}
CASES = {
    "three bodies": {},
    "two bodies": {"bodies": 2},
    "five bodies": {"bodies": 5},
    "with a tail and a loop": {"floppy": True},
    "one transition": {"transition": True},
    "two structures": TWO,
    "two structures, tail and loop": TWO | {"floppy": True},
    "two crystals: 15°, jitter 0.15 Å": TWO | {"turn": 15, "jitter": 0.15},
    "turns of 20°": {"turn": 20},
    "jitter 0.6 Å": {"jitter": 0.6},
    "one body": {"bodies": 1},
    "one body, tail and loop": {"bodies": 1, "floppy": True},
    "one body, tail and loop, two structures": TWO | {"bodies": 1, "floppy": True},
}
# The first two, CTL9 and adenylate kinase were in view when the thresholds were chosen.
RIGID = {
    "ubiquitin, 2K39": ["ubiquitin-2k39/2k39.pdb.gz"],
    "H-Ras, 1CRR": ["hras/1crr.cif.gz"],
    "ubiquitin, 1D3Z": ["ubiquitin-1d3z/1d3z.pdb.gz"],
    "Trp-cage, 1L2Y": ["trp-cage-1l2y/1l2y.pdb.gz"],
    "villin, MD": ["villin-openmm/villin.h5"],
    "FabI, MD": ["fabi-amber/fabi.nc", "fabi-amber/fabi.parm7"],
    "Erbin PDZ and peptide, backrub": ["erbin-pdz-backrub/*.pdb.gz"],
    "CTL9, unfolded": ["ctl9-ensemble/ctl9.xtc", "ctl9-ensemble/ctl9.pdb"],
}


def of_array(xyz: NDArray, count: int | None = None) -> Bodies:
    return domains_of(labels_for(xyz.shape[1]), xyz, uniform(len(xyz)), count)


def baseline(xyz: NDArray, count: int) -> NDArray:
    deviation = np.std([pdist(frame) for frame in xyz], axis=0)
    return fcluster(linkage(deviation, "ward"), count, "maxclust")


def describe(name: str, found: Bodies) -> None:
    none = (found.residues.domain == 0).sum()
    print(f"{name}: {len(found.table)} domains, {none} of {len(found.residues)} residues in none")
    for table in (found.table, found.pairs) if len(found.pairs) else ():
        print(table.round(2).to_string(index=False))


def kinase_files() -> tuple[str, str]:
    folder = shared_data() / "reference" / "adk-charmm"
    return str(folder / "adk_dims.dcd"), str(folder / "adk.psf")


def bodies() -> None:
    """Residues right and sets with the right count; then residues right, given the count."""
    for name, case in CASES.items():
        rows = []
        for xyz, truth in (planted(rng, **case) for rng in seeded(f"bodies: {name}", REPEATS)):
            count = int(truth.max())
            found, told = (of_array(xyz, k).residues.domain.to_numpy() for k in (None, count))
            shares = [share_right(own, truth) for own in (found, told, baseline(xyz, count))]
            rows.append([*shares, found.max() == count, found.max() > count])
        auto, told, plain, right, more = np.mean(rows, axis=0)
        print(
            f"{name:42}{auto:7.1%}, count right in {right * REPEATS:2.0f} of {REPEATS} "
            f"(too many in {more * REPEATS:.0f}); told {told:.1%}; baseline, told {plain:.1%}"
        )


def kinase() -> None:
    """The NMP domain is about residues 30 to 60, and the LID about 120 to 160."""
    trajectory, topology = kinase_files()
    ensemble = rescca.load(trajectory, topology)
    describe("The transition", found := find_domains(ensemble))
    OUTPUT.mkdir(exist_ok=True)
    write_heatmap(OUTPUT / "domains", "Adenylate kinase", partial(draw_domains, domains=found))
    describe("With count=3", find_domains(ensemble, 3))
    ends = rescca.load(trajectory, topology, frames={"stride": 97})
    describe("Its first and last frame", find_domains(ends))
    whole = mdtraj.load(trajectory, top=topology)
    xyz = 10 * whole.xyz[:, whole.topology.select("name CA")]
    for count in (98, 50, 25, 10, 5):
        table = of_array(xyz[np.linspace(0, 97, count).astype(int)]).table
        print(f"{count} frames:", " | ".join(table.residues))
    plain = baseline(xyz, 3)
    starts = np.flatnonzero(np.diff(plain, prepend=0))
    print("Baseline:", ", ".join(f"{plain[i]} from {i + 1}" for i in starts))


def rigid() -> None:
    """Proteins of one domain, and an unfolded one of none."""
    for name in ("trp-cage-md/trp-cage", "5ht1b-md/5ht1b"):
        files = (ROOT / "data" / f"{name}.{suffix}" for suffix in ("xtc", "pdb"))
        describe(name, find_domains(rescca.load(*files)))
    folder = shared_data() / "reference"
    for name, files in RIGID.items():
        describe(name, find_domains(rescca.load(*(folder / own for own in files))))
    pair = rescca.load([folder / "hras/1q21.pdb", folder / "hras/6q21_A.pdb"])
    describe("H-Ras, two crystals", find_domains(pair))
    for name in ("gb3", "bpti-chi1", "ubiquitin-chi1"):
        path = folder / "long-md" / f"{name}.pdb"
        sampled = rescca.sample(path, backbone="flexible", conformations=400)
        describe(f"{name}, flexible sampling", find_domains(sampled))


def frames() -> None:
    """What more frames than the 25 snapshots add: residues right, and the rotation, truly 38°."""
    for name in ("three bodies", "turns of 20°", "jitter 0.6 Å", "with a tail and a loop"):
        runs = [planted(rng, frames=250, **CASES[name]) for rng in seeded(f"{name}.", REPEATS)]
        for count in (10, 25, 100, 250):
            found = [of_array(xyz[spread(250, count)]) for xyz, _ in runs]
            right = [
                share_right(own.residues.domain.to_numpy(), truth)
                for own, (_, truth) in zip(found, runs, strict=True)
            ]
            print(f"{name:26}{count:4} frames: {np.mean(right):.1%}")
    runs = [planted(rng, bodies=2, frames=250) for rng in seeded("rotation", REPEATS)]
    for count in (10, 25, 100, 250):
        turns = [of_array(xyz[spread(250, count)], 2).pairs.rotation[0] for xyz, _ in runs]
        print(f"rotation, {count:3} frames: {np.mean(turns):.1f}° ± {np.std(turns):.1f}°")


def cost() -> None:
    """Processor seconds, and the peak of memory."""
    receptor = ROOT / "data/5ht1b-md/5ht1b.xtc", ROOT / "data/5ht1b-md/5ht1b.pdb"
    for name, files in {"5-HT1B": receptor, "adenylate kinase": kinase_files()}.items():
        ensemble, seconds = rescca.load(*files), []
        for call in (find_domains, rescca.analyze):
            call(ensemble.cut(residues=["50-80"]))
            start = time.process_time()
            call(ensemble)
            seconds.append(time.process_time() - start)
        print(f"{name}: domains {seconds[0]:.2f} s, analysis {seconds[1]:.1f} s")
    for count, length in ((5, 25), (5, 256), (5, 10_000), (52, 25), (52, 256)):
        xyz, truth = planted(np.random.default_rng(1), count, length)
        tracemalloc.start()
        start = time.process_time()
        found = of_array(xyz).residues.domain.to_numpy()
        seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(
            f"{len(truth)} residues, {length} frames: {seconds:.1f} s, {peak / 1e6:.0f} MB, "
            f"{found.max()} of {count} bodies, {share_right(found, truth):.1%} right"
        )


if __name__ == "__main__":
    run_studies(bodies, kinase, rigid, frames, cost)
