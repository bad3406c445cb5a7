"""Takes an ensemble; gives whether it is sampled well: autocorrelation, drift and agreement."""

from rescca.checks.advice import (
    FEW_INDEPENDENT,
    FEW_SAMPLES,
    locked_groups,
    locked_warning,
    relaxation_warning,
    size_warnings,
    stuck_warning,
)
from rescca.checks.agreement import (
    AGREEING,
    agreement_table,
    convergence_table,
    over_chance,
    top_count,
)
from rescca.checks.motion import READ_FRAMES, Motion, all_motions
from rescca.checks.stationarity import find_relaxation, is_stuck
from rescca.checks.subsets import all_subsets, jackknife_blocks, left_out, of_kind, score_subsets
