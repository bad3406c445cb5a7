"""Warnings about the sampling, each with what to do about it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from rescca.analysis.scores.solving import Scores
from rescca.ensemble.dihedrals import Dihedrals
from rescca.ensemble.time_stamps import is_shuffled
from rescca.inference.rates import SUPPORTED_Q
from rescca.wording import counted, listing

FEW_SAMPLES = 200
FEW_INDEPENDENT = 20

# A residue is locked if its closest partner has this dependence, yet their direct score keeps
# less than this share of what an isolated pair would.
LOCKED_DEPENDENCE = 0.7
LOCKED_SHARE = 0.3


def size_warnings(frames: int, kish: float, effective: pd.Series, tested: bool) -> list[str]:
    """Too few frames, collapsed weights, or too few independent samples of many residues."""
    found = []
    if frames < FEW_SAMPLES:
        found.append(
            f"Too few frames: with {frames} conformations, chance alone gives high scores and only "
            f"very strong couplings stand out. Use at least {FEW_SAMPLES}, and better "
            "several thousand."
        )
    if kish < FEW_SAMPLES and kish < 0.9 * frames:
        found.append(
            f"Collapsed weights: {frames:,} conformations count as {kish:.0f} (the Kish size). Use "
            "uniform weights for equilibrium MD; otherwise sample more, or weight more gently."
        )
    slow = effective[effective < FEW_INDEPENDENT].sort_values().index.tolist()
    if not found and len(slow) >= len(effective) / 4:
        found.append(
            f"Slow residues: {len(slow)} of {len(effective)} have fewer than {FEW_INDEPENDENT} "
            f"independent samples ({listing(slow, 4)}). Their scores can be high by chance, so "
            f"{'go by the q-values, and ' * tested}run longer or add replicas."
        )
    return found


def relaxation_warning(
    dihedrals: Dihedrals, pairs: Sequence[str], residues: Sequence[str], discard: int, tested: bool
) -> str:
    """Name the pairs that drift makes look coupled, and the setting that discards the drift."""
    kept = dihedrals.origins[0].kept if dihedrals.origins else range(0)
    where = " of each replica" if len(dihedrals.replicas) > 1 else ""
    remedy = (
        f"Discard the first {discard} frames{where} with "
        f"`frames: {{start: {kept.start + discard * kept.step}}}`; if this warning "
        "comes back, extend the run."
    )
    if 0 < len(dihedrals.origins) < len(dihedrals.replicas):
        remedy = (
            f"Discard the first {discard} frames of each replica. `frames` counts by file, so give "
            f"each run a file of its own, or use `cut({{'start': {discard}}})` in Python."
        )
    if dihedrals.times is not None and any(
        map(is_shuffled, np.split(dihedrals.times, dihedrals.replica_bounds[1:-1]))
    ):
        remedy = "Write the frames in order of time, and run again to learn how many to discard."
    was_sampled = dihedrals.structure is not None and not dihedrals.origins
    if was_sampled:
        remedy = "Raise `sampling.conformations`, or `sampling.temperature`."
    if not pairs:
        return f"Still relaxing: {listing(residues, 4)} drift, which the scores include. {remedy}"
    return (
        f"Still relaxing: drift from the starting state makes {counted(len(pairs), 'pair')} look "
        f"coupled ({listing(pairs, 4)}). The evidence column marks them. The scores include the "
        f"drift{', but the q-values leave it out' * tested}. {remedy}"
    )


def stuck_warning(stuck: Sequence[str]) -> str:
    """Name the residues on which the replicas disagree."""
    return (
        f"Replicas disagree: {listing(stuck)} stayed stuck in different wells in different "
        "replicas. Pairs of such residues score high without being coupled, and are marked in the "
        "evidence column. Run longer, or use enhanced sampling, until they cross their barriers."
    )


def locked_groups(labels: Sequence[str], scores: Scores, pairs: pd.DataFrame) -> list[list[str]]:
    """Groups of three or more residues, any one of which explains the others."""
    dependence = scores.dependence - np.eye(len(labels))
    isolated = dependence / (1 + scores.direct_regularization)
    hidden = (dependence > LOCKED_DEPENDENCE) & (scores.direct < LOCKED_SHARE * isolated)
    locked = hidden[np.arange(len(labels)), dependence.argmax(axis=1)]
    real = pairs[(pairs.dependence > LOCKED_DEPENDENCE) & ~(pairs.dependence_q >= SUPPORTED_Q)]
    a, b = (pd.Index(labels).get_indexer(real[side]) for side in ("residue_a", "residue_b"))
    both = locked[a] & locked[b]
    graph = coo_array((np.ones(both.sum()), (a[both], b[both])), shape=dependence.shape)
    component = connected_components(graph, directed=False)[1]
    large = np.flatnonzero(np.bincount(component) >= 3)
    return [[labels[i] for i in np.flatnonzero(component == number).tolist()] for number in large]


def locked_warning(group: Sequence[str]) -> str:
    """Name a locked group."""
    return (
        f"Locked group: {listing(group, 8)} move as one, so any of them explains the others and "
        "no direct pair among them can be told apart. Read their dependence scores, and treat the "
        "group as a unit."
    )
