"""Ensembles with couplings: how many are found, and how many discoveries are false."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np

import rescca
from benchmarks import motions, synthetic
from benchmarks.calibration.nulls import CAGE, UBIQUITIN
from benchmarks.discoveries import real, show
from benchmarks.shared import seeded, shared_data

Edges = set[frozenset[str]]


def discoveries(result: rescca.Result) -> Edges:
    found = result.pairs[result.pairs.direct_q < 0.05]
    return set(map(frozenset, zip(found.residue_a, found.residue_b, strict=True)))


def recovered(cases: Iterable[tuple[rescca.Dihedrals, Edges]]) -> dict[str, float]:
    """Over all cases: the share of true pairs found, and the share of discoveries that is false."""
    counts = np.zeros(3)
    for dihedrals, edges in cases:
        found = discoveries(rescca.analyze(dihedrals))
        counts += len(found & edges), len(edges), len(found)
    return {"recall": counts[0] / counts[1], "false, %": 100 * (1 - counts[0] / counts[2])}


def go_betweens() -> None:
    """Trees and chains, whose indirect pairs must not be called direct."""
    kinds = {
        "tree on chi1": lambda n, rng: synthetic.planted_tree(n, rng, 30),
        "tree on rotamers": lambda n, rng: synthetic.rotamer_tree(n, rng, 30),
        "the same, dwell 10": lambda n, rng: synthetic.rotamer_tree(n, rng, 30, 10),
        "Potts chains": synthetic.potts_chains,
        "the same, 5 times slower": lambda n, rng: synthetic.potts_chains(n, rng, 0.1),
    }
    for name, make in kinds.items():
        lengths = (5000, 20_000, 100_000)
        cases = ((make(n, rng) for rng in seeded(f"{name} {n}", 10)) for n in lengths)
        show({f"{name}, {n:,}": recovered(own) for n, own in zip(lengths, cases, strict=True)})


def network_case(path, frames: int, rng: np.random.Generator) -> tuple[rescca.Dihedrals, Edges]:
    run, springs = motions.gaussian_network(path, frames, rng)
    dihedrals = rescca.load(run, angles="none", positions="ca")
    return dihedrals, set(map(frozenset, np.array(list(dihedrals.spans))[np.argwhere(springs)]))


def networks() -> None:
    """Free Gaussian networks on the folds of Trp-cage, ubiquitin and H-Ras."""
    for path in (CAGE, UBIQUITIN, shared_data() / "reference/kpcca-2015/4Q21.pdb"):
        for frames in (5000, 30_000):
            name = f"{path.stem}, {frames:,}"
            show({name: recovered(network_case(path, frames, rng) for rng in seeded(name, 10))})


def witnesses() -> None:
    """What only replicas show, in 20 sets each."""
    counts = np.zeros(3, int)
    for rng in seeded("witnesses", 20):
        found = discoveries(rescca.analyze(synthetic.between_replicas(50, 20, rng)))
        dwells = 2 * 1500 ** rng.random((12, 2))
        dwells[0], shifts = 10, ({}, {0: [0.7, 0.2, 0.1]})
        states = (synthetic.from_one_start(dwells, 5, 400, rng, own) for own in shifts)
        differing = set(rescca.compare(*states).residues.query("q < 0.05").residue)
        pair = frozenset(("A:SER:1", "A:SER:2"))
        counts += pair in found, "A:LEU:1" in differing, len(differing - {"A:LEU:1"})
    print(f"A pair that shares a well in each of 50 replicas is found in {counts[0]}")
    print(f"A shift between single starts is found in {counts[1]}, with {counts[2]} false in all")


def power() -> None:
    """Direct pairs in real runs, with near pairs favoured and without."""
    for name in ("5ht1b", "trp-cage", "gb3", "bpti-chi1", "ubiquitin-chi1"):
        results = (rescca.analyze(real(name), distance_groups=on) for on in (True, False))
        print(name, *(len(discoveries(result)) for result in results))


def seeds() -> None:
    """The Jaccard index of the direct pairs, between every two of ten seeds."""
    for name in ("5ht1b", "trp-cage"):
        found = [discoveries(rescca.analyze(real(name), seed=seed)) for seed in range(10)]
        shared = [len(a & b) / len(a | b) for a, b in combinations(found, 2)]
        print(f"{name}: mean {np.mean(shared):.2f}, least {min(shared):.2f}", list(map(len, found)))


STUDIES = go_betweens, networks, witnesses, power, seeds
