"""Where two states put each residue: histograms of its angles, and the shift of its position."""

import numpy as np
import pandas as pd

from rescca.checks import READ_FRAMES
from rescca.ensemble import Dihedrals
from rescca.studies.comparisons.correspondence import Correspondence
from rescca.support import Array
from rescca.variables import POSITION, kinds_among

BIN_DEGREES = 10
CENTRES = np.arange(-180, 180, BIN_DEGREES) + BIN_DEGREES // 2


def histograms(dihedrals: Dihedrals, label: str) -> Array:
    """Shape (p, bins): the weight of each angle of a residue near each of the `CENTRES`.

    A symmetric end group counts half at its angle and half 180° away.
    """
    folds = np.array([variable.fold for variable in dihedrals.variables(label)])
    counts = np.zeros((len(folds), len(CENTRES)))
    for start in range(0, dihedrals.n_frames, READ_FRAMES):
        degrees = dihedrals.values(rows := slice(start, start + READ_FRAMES), label)
        bins = np.floor((degrees + 180) / BIN_DEGREES).astype(np.intp) % len(CENTRES)
        counts += [np.bincount(own, dihedrals.probabilities[rows], len(CENTRES)) for own in bins.T]
    flipped = np.roll(counts, len(CENTRES) // 2, axis=1)
    return np.where(folds[:, None] == 2, (counts + flipped) / 2, counts)


def distribution_table(matching: Correspondence) -> pd.DataFrame:
    """A row per angle and state (0 or 1) of each residue of the first state, under that label."""
    keys, rows = [], [np.empty((0, len(CENTRES)))]
    for pair in matching.residues:
        for number, dihedrals in enumerate(matching.states):
            label = pair.second if number else pair.first
            if pair.first and label in dihedrals.spans:
                variables = dihedrals.variables(label)
                if turning := [i for i, variable in enumerate(variables) if variable.period]:
                    keys += [(pair.first, variables[i].name, number) for i in turning]
                    rows.append(histograms(dihedrals, label)[turning])
    table = pd.DataFrame(keys, columns=["residue", "angle", "state"])
    return table.join(pd.DataFrame(np.concatenate(rows), columns=CENTRES.tolist()))


def shifts(matching: Correspondence) -> dict[str, list[float]]:
    """The column ``shift``, if there are positions: the Å between a residue's two means."""
    pooled = matching.pooled
    if "position" not in kinds_among(pooled.columns):
        return {}
    signed = 2 * matching.labels * pooled.probabilities
    parts = (slice(start, start + 4096) for start in range(0, pooled.n_frames, 4096))
    change = sum(signed[rows] @ pooled.values(rows) for rows in parts)
    squares = dict(zip(pooled.columns, np.square(change), strict=True))
    sums = (sum(squares.get(f"{a}:{axis}", np.nan) for axis in POSITION) for a in pooled.spans)
    return {"shift": [float(np.sqrt(total)) for total in sums]}
