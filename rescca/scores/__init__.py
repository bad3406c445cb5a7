"""Takes `Moments`; gives the strength of each pair's coupling: its dependence and direct score."""

from rescca.scores.all_pairs import SCORES, Scores, automatic_ridge, score_pairs
from rescca.scores.canonical import SAMPLE_FRAMES, Canonical, CanonicalSample
from rescca.scores.dense import (
    DualSolution,
    check_dense_size,
    dense_dependence,
    kernel_cca,
    residue_gram,
)
from rescca.scores.positions import CARRIERS, carriers, cross_correlation
