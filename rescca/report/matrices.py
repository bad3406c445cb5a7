"""Between tables of pairs and the matrices that heatmaps show."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rescca.support import Array

SCORE_NAMES = {"direct": "Direct coupling", "dependence": "Dependence"}
MATRIX_NAMES = SCORE_NAMES | {"cross_correlation": "Cross-correlation"}


def pair_positions(pairs: pd.DataFrame, labels: Sequence[str]) -> tuple[Array, Array]:
    """Where each row's `residue_a` and `residue_b` stand in `labels`."""
    index = pd.Index(labels)
    return index.get_indexer(pairs.residue_a), index.get_indexer(pairs.residue_b)


def pair_matrix(pairs: pd.DataFrame, column: str, labels: Sequence[str]) -> Array:
    """One column as a symmetric (R, R) matrix, with NaN on the diagonal and for absent pairs."""
    a, b = pair_positions(pairs, labels)
    matrix = np.full((len(labels), len(labels)), np.nan)
    matrix[a, b] = matrix[b, a] = pairs[column].to_numpy(float, na_value=np.nan)
    return matrix
