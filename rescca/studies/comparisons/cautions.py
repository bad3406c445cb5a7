"""Warnings about a comparison, each with what to do about it."""

from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from rescca.checks import FEW_SAMPLES, Motion, find_relaxation, is_stuck
from rescca.ensemble import Arranged, kish_size
from rescca.significance import SUPPORTED_Q
from rescca.support import Array, listing

# A separation from this size up is worth a warning where it cannot be tested.
STRIKING = 0.5

ONE_RUN = (
    "A state has only one run, so the q-values say that these runs differ. Two runs of one "
    "state differ too, if a motion is slower than they are long. Add replicas to tell."
)


def sampling_warnings(
    name: str, p: Array, motions: Mapping[str, Motion], differing: Collection[str]
) -> list[str]:
    """What in one state's sampling could hide a difference, or pass for that of the `differing`."""
    kish = kish_size(p)
    found = []
    relaxation = find_relaxation(motions)
    if relaxation and (drifting := [a for a in relaxation.residues if a in differing]):
        found.append(
            f"The {name} state is still relaxing ({listing(drifting, 4)}), and "
            "drift can pass for a difference. Discard its start with `frames`."
        )
    if stuck := [label for label, motion in motions.items() if is_stuck(motion)]:
        found.append(
            f"The {name} state's replicas disagree on {listing(stuck, 4)}, which can hide "
            "a difference there. Run longer."
        )
    if kish < FEW_SAMPLES:
        found.append(
            f"The {name} state counts as {kish:.0f} conformations, so only large differences can "
            f"be significant. Use at least {FEW_SAMPLES}, and better several thousand."
        )
    return found


def unsupported(residues: pd.DataFrame, states: str) -> list[str]:
    """Name the residues, in a table's index, whose `separation` is large and yet has no `q`."""
    striking = residues.index[(residues.separation > STRIKING) & (residues.q >= SUPPORTED_Q)]
    return [
        f"Large but unsupported: {listing(striking.tolist(), 4)} sat in different wells in "
        f"{states}, but moved too seldom to rule out chance. Run longer, or add replicas from "
        "independent starts."
    ] * bool(len(striking))


def comparison_warnings(
    residues: pd.DataFrame,
    sides: Sequence[Arranged],
    motions: Sequence[Mapping[str, Motion]],
    independent: bool,
    interleaved: bool,
) -> list[str]:
    """All of them, from the table of `residues` and each state's `motions`.

    The frames may be `independent` draws, and the states `interleaved` stretches of the same runs.
    """
    found, differing = [], residues[~(residues.q >= SUPPORTED_Q)]
    for i, (name, column) in enumerate({"first": "residue", "second": "other_residue"}.items()):
        named = () if interleaved else set(differing[column])
        found += sampling_warnings(name, sides[i].dihedrals.probabilities, motions[i], named)
    found += unsupported(residues.set_index("residue"), "the two states")
    # No test within a run can see a motion that is slower than the run.
    lone = min(len(side.replicas) for side in sides) == 1
    if lone and not (independent or interleaved) and (residues.q < SUPPORTED_Q).any():
        found.append(ONE_RUN)
    return found
