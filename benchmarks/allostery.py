"""The scan against deep mutational scans: ``python -m benchmarks.allostery [STUDY ...]``."""

import resource
import subprocess
import sys
import time
from functools import cache

import numpy as np
import pandas as pd
from scipy.stats import rankdata, zscore
from sklearn.metrics import roc_auc_score

import rescca
from benchmarks.shared import OUTPUT, ROOT, run_studies, shared_data, tool_python
from rescca.protein.export import as_gemmi, pdb_text
from rescca.protein.structure import Residue
from rescca.protein.structure_files import read_structure

# Each map's protein, and the ligand that is its partner, if no chain is.
MAPS = {"pdz3": "pdz3", "gb1": "gb1", "kras-raf1": "ras", "kras-k27": "ras", "gck": "gck"}
BOUND = {"gck": "GLC"}
FOLDER = OUTPUT / "allostery"
STRETCH, RESAMPLES = 5, 2000

PRODY = """
import sys, prody
prody.confProDy(verbosity="none")
atoms = prody.parsePDB(sys.argv[1]).select("calpha")
model = prody.GNM()
model.buildKirchhoff(atoms)
model.calcModes(None)
site = [str(n) in sys.argv[2:] for n in atoms.getResnums()]
for number, row in zip(atoms.getResnums(), prody.calcPerturbResponse(model)[0]):
    print(number, row[site].mean())
"""


@cache
def measured(name):
    return pd.read_csv(shared_data() / f"reference/allostery/{name}.csv").set_index("number")


def site_of(name):
    table = measured(name)
    return table.index[table.in_site == 1].tolist()


def write(structure, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(pdb_text(as_gemmi(structure, structure.residues, {})))
    return path


@cache
def alone(name):
    """The mutated chain with its cofactors, and without the partner."""
    whole = read_structure(shared_data() / f"reference/allostery/{name}.pdb.gz")
    chain = measured(name).chain.iloc[0]
    kept = np.array([r.chain == chain and r.name != BOUND.get(name) for r in whole.residues])
    return write(whole.take(kept[whole.atom_residue]), FOLDER / f"{name}.pdb")


def by_number(table):
    return table.set_axis([Residue.parse(label).number for label in table.residue])


@cache
def scanned(name):
    """The scan beside the measurements, for the residues outside the site that have both."""
    found = by_number(rescca.scan(alone(name), site_of(name)).residues)
    return found.join(measured(name), how="inner").dropna(subset=["score", "effect"]).sort_index()


def perturbation_response(name):
    python = tool_python(OUTPUT / "prody", ("prody", "setuptools<80"))
    command = [python, "-c", PRODY, alone(name), *map(str, site_of(name))]
    words = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    return pd.Series(map(float, words[1::2]), map(int, words[::2]))


def spearman(x, y):
    """Along the last axis."""
    return np.mean(zscore(rankdata(x, axis=-1), -1) * zscore(rankdata(y, axis=-1), -1), axis=-1)


def resamples(count, rng):
    """Stretches of the chain, since neighbours have like effects."""
    starts = rng.integers(count, size=(RESAMPLES, -(-count // STRETCH), 1))
    return ((starts + np.arange(STRETCH)) % count).reshape(RESAMPLES, -1)


def row(scores, tables):
    """Spearman's correlation in each map, and the scan's lead with its 95% interval."""
    found, leads, rng = {}, [], np.random.default_rng(0)
    for name, table in tables.items():
        if (own := scores(name, table).reindex(table.index)).notna().all() and len(table) > 9:
            x, score, y = own.to_numpy(), table.score.to_numpy(), table.effect.to_numpy()
            found[name], rows = spearman(x, y), resamples(len(table), rng)
            leads.append([spearman(score[r], y[r]) - spearman(x[r], y[r]) for r in (..., rows)])
    lead, spread = (np.mean(own, axis=0) for own in zip(*leads, strict=True))
    low, high = np.quantile(spread, [0.025, 0.975])
    return found | {"mean": np.mean([*found.values()]), "lead": lead, "low": low, "high": high}


def auc(scores, tables):
    pairs = ((table.get("allosteric"), scores(name, table)) for name, table in tables.items())
    called = ((y, x.reindex(y.index)) for y, x in pairs if y is not None and y.any())
    return np.mean([roc_auc_score(y, x) for y, x in called if x.notna().all()])


def accuracy():
    """Spearman's correlation with the measured effect, and the scan's lead over each score."""
    tables, response = {name: scanned(name) for name in MAPS}, cache(perturbation_response)
    scores = {
        "scan": lambda _, t: t.score,
        "strain": lambda _, t: t.strain,
        "distance and packing": lambda _, t: t.baseline,
        "packing": lambda _, t: t.packing,
        "distance": lambda _, t: -t.distance,
        "ProDy": lambda name, _: response(name),
        "Ohm": lambda _, t: t.get("ohm", pd.Series(dtype=float)),
    }
    distant = {name: table[table.distance > 10] for name, table in tables.items()}
    for title, own in (("Outside the site", tables), ("Beyond 10 Å", distant)):
        found = pd.DataFrame({k: row(f, own) | {"AUC": auc(f, own)} for k, f in scores.items()}).T
        print(title, {k: len(t) for k, t in own.items()}, found.round(3).to_string(), sep="\n")
    for name, table in distant.items():
        surface = table[table.exposure >= 10]
        ranks = surface.effect.rank(pct=True)[surface.cluster.notna()]
        print(f"{name}: {len(ranks)} in clusters, at {ranks.mean():.0%} of the surface's effects")


def left_out(features):
    """Scores whose weights on up to three `features` were fitted on the other proteins."""

    def scores(name, table):
        others = [own for own in MAPS if MAPS[own] != MAPS[name]]
        x, y = [], []
        for own in others:
            share = (len(scanned(own)) * [*MAPS.values()].count(MAPS[own])) ** -0.5
            x.append(share * zscore(features(own, scanned(own))))
            y.append(share * zscore(rankdata(scanned(own).effect)))
        weights = np.linalg.lstsq(np.vstack(x), np.concatenate(y))[0]
        return pd.Series(zscore(features(name, table)) @ weights, table.index)

    return scores


def second_site(name, table):
    """The strain of the site together with that of what touches the cofactors."""
    cofactors = {label.split(":")[1] for label in rescca.scan(alone(name), site_of(name)).cofactors}
    if not (near := sorted(cofactors & {"GNP", "GDP", "MRK"})):
        return table.strain
    return by_number(rescca.scan(alone(name), near=near).residues).strain.reindex(table.index)


@cache
def rotamer_dependence(name):
    """Of the site on each side chain, above chance, in a Boltzmann sample of rotamers."""
    sampled = rescca.sample(alone(name), protocol="gibbs", conformations=2000)
    found = by_number(rescca.analyze(sampled, sites={"site": site_of(name)}).sites["site"])
    return (found.dependence - found.dependence_null).reindex(scanned(name).index).fillna(0)


@cache
def sampled_scan(name):
    sampled = rescca.sample(alone(name), backbone="flexible", conformations=3000)
    return by_number(rescca.scan(sampled, site_of(name)).residues).reindex(scanned(name).index)


def ideas():
    """Variations on the scan. Weights are fitted without the protein that they are tried on."""

    def beside(third):
        return left_out(lambda k, t: np.c_[np.log(t.strain), np.log(t.packing), third(k, t)])

    def other_strain(name, table):
        own = np.log(second_site(name, table))
        return own.fillna(own.max())

    scores = {
        "scan": lambda _, t: t.score,
        "fitted weights": left_out(lambda _, t: np.log(t[["strain", "packing"]].to_numpy())),
        "with distance": beside(lambda _, t: np.log(t.distance)),
        "with a second site": beside(other_strain),
        "with rotamer jumps": beside(lambda name, _: rotamer_dependence(name)),
        "sampled covariances": lambda name, _: sampled_scan(name).score,
        "with sampled covariances": beside(lambda name, _: sampled_scan(name).score),
    }
    tables = {name: scanned(name) for name in MAPS}
    print(pd.DataFrame({k: row(f, tables) for k, f in scores.items()}).T.round(3).to_string())


def packed_copies(count):
    """Copies of ubiquitin that touch on a cubic grid, each a chain."""
    one = read_structure(ROOT / "data/ubiquitin-1ubi/1ubi.pdb")
    one, lines = one.take(one.atom_residue < 74), []
    for i, place in zip(range(count), np.ndindex(3, 3, 3), strict=False):
        names = [Residue(chr(65 + i + 6 * (i > 25)), r.name, r.number) for r in one.residues]
        text = pdb_text(as_gemmi(one.at(one.xyz + 24 * np.array(place)), names, {}))
        lines += [line for line in text.splitlines() if line.startswith("ATOM")]
    FOLDER.mkdir(parents=True, exist_ok=True)
    (path := FOLDER / f"copies-{count}.pdb").write_text("\n".join(lines) + "\n")
    return path


def speed():
    """Time and peak memory of the function, and of the command with its figures and page."""
    for count in (4, 27):
        path, site = packed_copies(count), ["A:40-55"]
        scan, start = rescca.scan, time.perf_counter()
        size = len(scan(path, site).residues) + 16
        middle = time.perf_counter()
        command = [
            sys.executable,
            "-m",
            "rescca",
            "scan",
            path,
            "--site",
            *site,
            "-o",
            FOLDER / "x",
        ]
        subprocess.run(command, check=True, capture_output=True)
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
        times = f"{middle - start:.1f} s, command {time.perf_counter() - middle:.1f} s"
        print(f"{size} residues: function {times}, {peak:.2f} GB")


if __name__ == "__main__":
    run_studies(accuracy, ideas, speed)
