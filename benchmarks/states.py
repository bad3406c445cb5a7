"""States: planted ones against other tools, none, real runs by halves, their order and their cost.

python -m benchmarks.states [planted] [harder] [nothing] [rare] [order] [halves] [cost]

The method was designed on other seeds than these, but with the whole real runs in view.
"""

import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from deeptime.decomposition import TICA, VAMP
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from benchmarks import discoveries, motions
from benchmarks import state_cases as cases
from benchmarks.shared import ROOT, run_studies, seeded
from benchmarks.state_cases import agreement
from rescca import Dihedrals, analyze, load
from rescca.studies.states.study import Occupancy, find_states

LAG = 10


def states_of(dihedrals: Dihedrals) -> Occupancy:
    return find_states(analyze(dihedrals))


def show(rows: dict[str, dict]) -> None:
    print(pd.DataFrame.from_dict(rows, orient="index").round(2).to_string(), flush=True)


def slowest(method: type, dihedrals: Dihedrals, count: int) -> NDArray:
    """k-means, told the count, on the `count` − 1 slowest motions of (cos, sin), at least 2."""
    turns = np.radians(dihedrals.degrees)
    waves = np.hstack([np.cos(turns), np.sin(turns)])
    slow = method(lagtime=LAG, dim=max(count - 1, 2)).fit_fetch(waves).transform(waves)
    return KMeans(count, n_init=5, random_state=0).fit_predict(slow)


def recovered(name: str, count: int, seeds: int, **keywords: float) -> dict[str, float]:
    rows = []
    for rng in seeded(f"{name} {count}", seeds):
        dihedrals, truth = cases.hidden_states(count, rng, **keywords)
        found = states_of(dihedrals)
        row = {"right": agreement(found.frames.state, truth), "count": len(found.table) == count}
        row |= {x.__name__: agreement(slowest(x, dihedrals, count), truth) for x in (TICA, VAMP)}
        rows.append(row | {"seen": len(found.transitions) / np.count_nonzero(np.diff(truth))})
    table = pd.DataFrame(rows)
    return {
        "right count": f"{table['count'].sum()}/{seeds}",
        "% right": 100 * table.right.mean(),
        "% worst": 100 * table.right.min(),
        "% TICA": 100 * table.TICA.mean(),
        "% VAMP": 100 * table.VAMP.mean(),
        "transitions/true": table.seen.mean(),
    }


def planted() -> None:
    """Eight of 40 residues follow hidden states in 55% of frames; six lone ones are slower."""
    show({f"{count} states": recovered("planted", count, 10) for count in range(2, 6)})


def harder() -> None:
    """The same with three states, where time helps less."""
    kinds = {"lapses of 10 frames": {"flicker": 10}, "independent frames": {"dwell": 1}}
    kinds["2,000 frames"] = {"frames": 2000}
    show({name: recovered(name, 3, 5, **own) for name, own in kinds.items()})


def springs(rng: np.random.Generator) -> tuple[Dihedrals, None]:
    path = ROOT / "data" / "ubiquitin-1ubi" / "1ubi.pdb"
    return load(motions.gaussian_network(path, 2000, rng)[0], positions="ca"), None


def nothing() -> None:
    """Sets that should have one state."""
    kinds: dict[str, tuple[Callable, int]] = {
        "no coupling": (cases.uncoupled, 20),
        "ten lone jumps": (cases.lone_jumps, 10),
        "Gaussian angles": (cases.gaussian, 5),
        "slow Gaussian angles": (partial(cases.gaussian, time=300), 5),
        "Gaussian positions": (springs, 3),
    }
    for name, (make, seeds) in kinds.items():
        counts = [len(states_of(make(rng)[0]).table) for rng in seeded(name, seeds)]
        print(f"{name:22}one state in {counts.count(1)}/{seeds}", flush=True)


def rare() -> None:
    """Four residues switch together once or twice, beside six slow lone ones."""
    for jumps in (1, 2):
        right, errors = 0, []
        for rng in seeded(f"rare {jumps}", 10):
            dihedrals, truth = cases.rare_switch(jumps, rng)
            found = states_of(dihedrals)
            seen, named = found.transitions, set(found.changes.residue)
            if len(seen) == jumps and seen.few_transitions.all():
                right += named == set(list(dihedrals.spans)[:4])
                errors += list(abs(seen.frame - np.flatnonzero(np.diff(truth)) - 1))
        print(f"{jumps}: shown and labelled in {right}/10, within {max(errors)} frames", flush=True)


def order() -> None:
    """Six residues follow a switch after these delays: the claims of which comes after which."""
    rows = {}
    for delays in ([0, 0, 3, 3, 6, 6], [0, 0, 1, 1, 2, 2], [0] * 6):
        right = wrong = covered = 0
        for rng in seeded(f"order {delays}", 10):
            dihedrals = cases.in_sequence(delays, rng, others=4)[0]
            delay = dict(zip(dihedrals.spans, delays, strict=False))
            found = states_of(dihedrals)
            covered += found.table.population_low[0] < 0.5 < found.table.population_high[0]
            for row in found.changes.itertuples():
                claims = [delay[first] < delay[row.residue] for first in row.after.split()]
                right, wrong = right + sum(claims), wrong + claims.count(False)
        true = 20 * np.less.outer(delays, delays).sum()
        rows[str(delays)] = {"planted": true, "recovered": right, "false": wrong}
        rows[str(delays)]["intervals that hold the true ½"] = f"{covered}/10"
    show(rows)


def real_runs() -> dict[str, Dihedrals]:
    runs = {name: discoveries.real(name) for name in ("bpti-chi1", "gb3", "trp-cage")}
    runs["trp-cage, all angles"] = discoveries.real("trp-cage", angles="all")
    return runs | {"trp-cage, positions": discoveries.real("trp-cage", positions="ca")}


def describe(run: Dihedrals, found: Occupancy) -> None:
    """Each state, with the variables of the leading residues in its representative frame."""
    labels = found.changes.sort_values("change").residue[::-1].unique()[:4]
    for row in found.table.itertuples():
        values = {a: run.values([row.representative], a)[0].round().tolist() for a in labels}
        print(f"  {row.state}: {row.population:.0%}, frame {row.representative}, {values}")
    for target, own in found.changes[found.changes.source == 1].groupby("target"):
        print(f"  1 to {target}: {'; '.join(own.nlargest(3, 'change').text)}")


def halves() -> None:
    """The states of one half of a run, applied to the other half, against that half's own."""
    rows = {}
    for name, run in real_runs().items():
        print(name)
        describe(run, states_of(run))
        parts = discoveries.halves(run)
        found = [states_of(part) for part in parts]
        for judged, title in enumerate(("first", "second")):
            own, lent = found[judged].frames.state, found[1 - judged].assign(parts[judged])
            rows[f"{name}: {title} half"] = {
                "own states": own.max(),
                "the other's": len(found[1 - judged].table),
                "of those, visited": np.sum(np.bincount(lent) > 0.01 * len(lent)),
                "% alike": 100 * agreement(lent, own),
                "adjusted Rand": adjusted_rand_score(lent, own),
            }
    show(rows)


def cost() -> None:
    """CPU time against the analysis, once all is imported and compiled; and the peak of memory."""
    rng = next(seeded("cost", 1))
    states_of(cases.hidden_states(2, rng, 2000, others=(0, 0))[0])
    runs = real_runs() | {"5ht1b": discoveries.real("5ht1b")}
    for frames in (20_000, 200_000):
        runs[f"planted, {frames:,}"] = cases.hidden_states(4, rng, frames, others=(2, 6))[0]
    for name, run in runs.items():
        start = time.process_time()
        result, middle = analyze(run), time.process_time()
        find_states(result)
        seconds = f"analysis {middle - start:5.1f} s, states {time.process_time() - middle:4.1f} s"
        tracemalloc.start()
        find_states(result)
        print(f"{name:22}{seconds}, {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB", flush=True)
        tracemalloc.stop()


if __name__ == "__main__":
    run_studies(planted, harder, nothing, rare, order, halves, cost)
