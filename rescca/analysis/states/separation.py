"""How well each residue's angles tell two states apart, on frames that the fit has not seen."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from rescca.analysis.regression.fitting import Regression
from rescca.analysis.states.classification import accuracy, tsybakov
from rescca.arrays import Array


class Separation(NamedTuple):
    """A row per residue; and the held-out R², accuracy and Tsybakov curve of all together."""

    residues: pd.DataFrame
    r2: float
    accuracy: float
    tsybakov: pd.DataFrame


def separate(fits: Regression, labels: Array, frames: Array, weights: Array) -> Separation:
    """From the regression of (n,) `labels` of ±1, judged at some `frames`. p and q stay empty."""
    (decision, singles, transitions), labels = fits.held_out(frames), labels[frames]
    r2 = [max(fit.r2, 0.0) for fit in fits.singles]
    residues = pd.DataFrame({"separation": r2, "p": np.nan, "q": np.nan})
    residues["accuracy"] = [accuracy(own, labels, weights) for own in singles]
    residues["transitions"] = pd.array(transitions, "Int64")
    overall = accuracy(decision, labels, weights)
    return Separation(residues, max(fits.together.r2, 0.0), overall, tsybakov(decision, weights))
