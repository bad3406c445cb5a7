"""Between tables of pairs and the matrices that heatmaps show."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rescca.studies import Couplings

SCORE_NAMES = {"direct": "Direct coupling", "dependence": "Dependence"}
MATRIX_NAMES = SCORE_NAMES | {"cross_correlation": "Cross-correlation"}


def pair_positions(pairs: pd.DataFrame, labels: Sequence[str]) -> tuple[NDArray, NDArray]:
    """Where each row's `residue_a` and `residue_b` stand in `labels`."""
    index = pd.Index(labels)
    return index.get_indexer(pairs.residue_a), index.get_indexer(pairs.residue_b)


def pair_matrix(pairs: pd.DataFrame, column: str, labels: Sequence[str]) -> NDArray[np.float64]:
    """One column as a symmetric (R, R) matrix, with NaN on the diagonal and for absent pairs."""
    a, b = pair_positions(pairs, labels)
    matrix = np.full((len(labels), len(labels)), np.nan)
    matrix[a, b] = matrix[b, a] = pairs[column].to_numpy(float, na_value=np.nan)
    return matrix


def partners(result: Couplings, subject: str) -> pd.DataFrame:
    """A row for each `residue` that a site or a residue was scored against."""
    if subject in result.sites:
        return result.sites[subject]
    pairs = result.pairs[(result.pairs.residue_a == subject) | (result.pairs.residue_b == subject)]
    return pairs.assign(residue=pairs.residue_a.where(pairs.residue_a != subject, pairs.residue_b))


def colour_limit(values: NDArray) -> float:
    """The end of a colour scale: the largest magnitude off the diagonal, and at least 0.01."""
    return float(np.nanmax(np.abs(np.triu(values, 1)), initial=0.01))
