"""Measurements of the other tools. This runs in their environment, which has no rescca."""

import os
import runpy
import sys
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from benchmarks.speed.timing import best_seconds, serve

# The wheel of enspara lacks the file that its citation module opens on import.
sys.modules["enspara.citation"] = SimpleNamespace(cite=lambda _: lambda function: function)


def _trajectory(path: str):
    import mdtraj

    return mdtraj.load(path, top=Path(path).with_suffix(".pdb"))


def weighted_mi(path: str) -> dict:
    """Three-well mutual information. Putting the angles into wells is not timed."""
    from enspara.info_theory import mutual_info

    wells = (np.load(path)["degrees"] % 360 // 120 % 3).astype(np.int16)
    weights, counts = np.full(len(wells), 1 / len(wells)), np.full(wells.shape[1], 3)
    return {"seconds": best_seconds(lambda: mutual_info.weighted_mi(wells, weights, counts))}


def cards(path: str) -> dict:
    """From the trajectory to its four matrices."""
    from enspara.cards import cards as run

    threads = int(os.environ["OMP_NUM_THREADS"])
    return {"seconds": best_seconds(lambda: run([_trajectory(path)], n_procs=threads))}


def mdpath(path: str) -> dict:
    """Normalised mutual information between changes of phi. Measuring phi is not timed."""
    import mdtraj
    import pandas as pd

    # Importing the package would pull in its viewers.
    module = Path(find_spec("mdpath").origin).parent / "src" / "mutual_information.py"
    calculator = runpy.run_path(str(module))["NMICalculator"]
    changes = np.diff(np.degrees(mdtraj.compute_phi(_trajectory(path))[1]), axis=0)
    return {"seconds": best_seconds(lambda: calculator(pd.DataFrame(changes)))}


def kcca(path: str) -> dict:
    """One pair. An RBF kernel on (cos, sin) with gamma = κ/2 is the von Mises kernel."""
    from cca_zoo.nonparametric import KCCA

    radians = np.radians(np.load(path)["degrees"].astype(float))
    views = [np.hstack([np.cos(x), np.sin(x)]) for x in (radians[:, :2], radians[:, 4:6])]
    return {"seconds": best_seconds(lambda: KCCA(kernel="rbf", gamma=4.0).fit(views))}


if __name__ == "__main__":
    serve(weighted_mi, cards, mdpath, kcca)
