"""Warnings about the sampling, each with what to do about it."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from rescca.ensemble import Dihedrals, is_shuffled
from rescca.scores import Scores
from rescca.significance import SUPPORTED_Q
from rescca.support import Concern, Note, counted, listing

FEW_SAMPLES = 200
FEW_INDEPENDENT = 20

# A residue is locked if its closest partner has this dependence, yet their direct score keeps
# less than this share of what an isolated pair would.
LOCKED_DEPENDENCE = 0.7
LOCKED_SHARE = 0.3


def size_warnings(frames: int, kish: float, effective: pd.Series, tested: bool) -> Iterator[Note]:
    """Too few frames, collapsed weights, or too few independent samples of many residues."""
    if frames < FEW_SAMPLES:
        yield Concern.FEW_FRAMES.note(
            f"with {frames} conformations, chance alone gives high scores and only very strong "
            f"couplings stand out. Use at least {FEW_SAMPLES}, and better several thousand."
        )
    if collapsed := kish < min(FEW_SAMPLES, 0.9 * frames):
        yield Concern.COLLAPSED.note(
            f"{frames:,} conformations count as {kish:.0f} (the Kish size). Use "
            "uniform weights for equilibrium MD; otherwise sample more, or weight more gently."
        )
    slow = effective[effective < FEW_INDEPENDENT].sort_values().index.tolist()
    if frames >= FEW_SAMPLES and not collapsed and len(slow) >= len(effective) / 4:
        yield Concern.SLOW.note(
            f"{len(slow)} of {len(effective)} have fewer than {FEW_INDEPENDENT} "
            f"independent samples ({listing(slow, 4)}). Their scores can be high by chance, so "
            f"{'go by the q-values, and ' * tested}run longer or add replicas."
        )


def relaxation_warning(
    dihedrals: Dihedrals, pairs: Sequence[str], residues: Sequence[str], discard: int, tested: bool
) -> Note:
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
    if dihedrals.energies is not None:
        remedy = "Raise `sampling.conformations`, or `sampling.temperature`."
    if not pairs:
        return Concern.RELAXING.note(
            f"{listing(residues, 4)} drift, which the scores include. {remedy}"
        )
    return Concern.RELAXING.note(
        f"drift from the starting state makes {counted(len(pairs), 'pair')} look "
        f"coupled ({listing(pairs, 4)}). The evidence column marks them. The scores include the "
        f"drift{', but the q-values leave it out' * tested}. {remedy}"
    )


def stuck_warning(stuck: Sequence[str]) -> Note:
    """Name the residues on which the replicas disagree."""
    return Concern.STUCK.note(
        f"{listing(stuck)} stayed stuck in different wells in different "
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


def locked_warning(group: Sequence[str]) -> Note:
    """Name a locked group."""
    return Concern.LOCKED.note(
        f"{listing(group, 8)} move as one, so any of them explains the others and "
        "no direct pair among them can be told apart. Read their dependence scores, and treat the "
        "group as a unit."
    )
