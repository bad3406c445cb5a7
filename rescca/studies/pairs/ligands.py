"""The places at which an analysis describes each ligand."""

from typing import Any

import numpy as np
import pandas as pd

from rescca.ensemble import Dihedrals
from rescca.kernel import Model, presence, subsample
from rescca.protein import Structure
from rescca.support import Array

SAMPLE_FRAMES, NAMED_RESIDUES = 16_384, 4


def _lining(structure: Structure | None, place: Array) -> list[str]:
    """The amino acids closest to a point, by the median over the snapshots."""
    if structure is None:
        return []
    gaps = pd.Series(np.median(np.linalg.norm(structure.xyz - place, axis=2), axis=0))
    closest = (
        gaps.groupby(structure.atom_residue).min()[structure.protein].nsmallest(NAMED_RESIDUES)
    )
    return [structure.labels[i] for i in sorted(closest.index)]


def ligand_places(dihedrals: Dihedrals, model: Model) -> list[dict[str, Any]]:
    """Each place's ``ligand``, its ``share`` of the weight, and the ``residues`` around it."""
    found, (frames, weights) = [], subsample(dihedrals.probabilities, SAMPLE_FRAMES, 0)
    for label, basis in zip(dihedrals.spans, model.bases, strict=True):
        if basis.linear and basis.linear.is_ligand:
            places = basis.linear.centres[:, :3]
            shares = weights @ presence(dihedrals.values(frames, label)[:, :3], places)
            found += [
                {"ligand": label, "share": share, "residues": _lining(dihedrals.typical, place)}
                for share, place in zip(shares.tolist(), places, strict=True)
            ]
    return found
