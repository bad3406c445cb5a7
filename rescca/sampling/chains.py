"""Markov chains: running several side by side, and whether they agree on the rotamers."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from rescca.support import Array, parallel_list, track

LARGEST_RHAT = 1.1
SHORTEST_CHAIN = 20
# Each chain takes this many steps between two looks at the progress, or at an interrupt.
BATCH = 25


def run_chains(
    advance: Callable[[int, int], None], lengths: Sequence[int], burn_in: int, threads: int
) -> None:
    """Call `advance` with each chain and each of its steps in turn, from step −`burn_in` on."""

    def run_batch(first: int, chain: int) -> None:
        for step in range(first, min(first + BATCH, lengths[chain])):
            advance(chain, step)

    batches = range(-burn_in, max(lengths), BATCH)
    for first in track(batches, f"Batches of {BATCH} steps per chain", len(batches)):
        parallel_list(partial(run_batch, first), range(len(lengths)), threads)


def split_rhat(states: Array, lengths: tuple[int, ...]) -> Array:
    """Gelman and Rubin's R̂ for each site: the largest over its rotamers' indicator series.

    Each chain is cut in halves of n frames, which also exposes drift within a chain. With p a
    rotamer's population in each half, R̂² = (n − 1)/n × (1 + var(p) / mean(p (1 − p))). It is near
    1 where all halves agree, and infinite where each is frozen in a rotamer of its own.

    Parameters
    ----------
    states
        Shape (frames, sites), chain after chain.
    lengths
        Frames in each chain, at least 4.
    """
    n = min(lengths) // 2
    ends = np.cumsum(lengths)
    starts = np.concatenate([ends - lengths, ends - n])
    rhat = np.empty(states.shape[1])
    for site, series in enumerate(states.T):
        size = int(series.max()) + 1
        p = np.array([np.bincount(series[at : at + n], minlength=size) for at in starts]) / n
        between, within = p.var(axis=0, ddof=1), (p * (1 - p)).mean(axis=0)
        with np.errstate(divide="ignore"):
            ratio = np.divide(between, within, out=np.zeros(size), where=between > 0)
        rhat[site] = np.sqrt((n - 1) / n * (1 + ratio.max()))
    return rhat


def stuck_sites(states: Array, lengths: tuple[int, ...], labels: list[str]) -> list[str]:
    """The `labels` of the sites on which Markov chains disagree, if there are any to compare."""
    if min(lengths, default=0) < SHORTEST_CHAIN:
        return []
    return [labels[site] for site in np.flatnonzero(split_rhat(states, lengths) > LARGEST_RHAT)]


def mixing_warnings(lengths: tuple[int, ...], stuck: list[str]) -> list[str]:
    """For the user: that the chains were too short to check, or which sites are `stuck`."""
    if lengths and min(lengths) < SHORTEST_CHAIN:
        return [
            f"Mixing was not checked: that takes {SHORTEST_CHAIN} conformations per Gibbs chain."
        ]
    warning = (
        f"The Gibbs chains disagree on the rotamers of these stuck residues (R-hat above "
        f"{LARGEST_RHAT}): {', '.join(stuck)}. Their couplings are unreliable. Raise "
        "`sampling.conformations` or `sampling.temperature`."
    )
    return [warning] if stuck else []
