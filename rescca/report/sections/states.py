"""The states, in words, tables and figures."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from rescca.report.figures.states import draw_landscape, draw_states
from rescca.report.figures.style import captioned
from rescca.report.sections.section import Drawing, Group, Section
from rescca.studies import RAREST, Occupancy
from rescca.support import counted, listing

METHOD = (
    "States were found in the modes of a canonical correlation among the dependent residues, as a "
    "mixture of those residues' poses whose size was chosen by held-out likelihood unless it was "
    "given, and were followed through time by a hidden Markov model."
)
_NOTES = {
    "States": "Limits hold 95%. A lifetime is the mean stay, in frames.",
    "What changes": (
        "Change is the share of a residue's frames that differ between the two states. Order "
        "counts from the first to switch, where the transitions show one, and lag is in frames."
    ),
    "Residues": "Each one's share of the motion that tells the states apart.",
}


def _described(state: Any) -> str:
    text = f"{state.population:.0%} ({state.population_low:.0%} to {state.population_high:.0%})"
    if pd.notna(state.transitions):
        stay = f"lasts {state.lifetime:,.0f} frames, " * pd.notna(state.lifetime)
        text += f", {stay}{counted(state.transitions, 'transition')}"
    return text + ", too few to test" * state.few_transitions


def _findings(found: Occupancy) -> Iterator[str]:
    if len(found.table) == 1:
        yield (
            "There is one state: no group of residues is seen to switch sharply to a shared pose "
            f"that holds {RAREST:.0%} of the ensemble or more."
        )
        return
    leading = found.residues.residue[found.residues.share > 0].tolist()[:6]
    yield f"There are {len(found.table)} states, led by {listing(leading)}."
    for state in found.table.itertuples():
        own = found.changes[(found.changes.source == 1) & (found.changes.target == state.state)]
        changes = (
            f" From state 1: {listing(own.nlargest(len(own), 'change').text.tolist(), 3)}."
            * (len(own) > 0)
        )
        yield f"State {state.state}: {_described(state)}.{changes}"
    for (a, b), own in found.changes.dropna(subset="order").groupby(["source", "target"]):
        steps = (listing(step.tolist(), 3) for _, step in own.groupby("order").residue)
        yield f"From state {a} to {b}, the order is {'; then '.join(steps)}."


def states_section(found: Occupancy) -> Section:
    """See `Section`."""
    groups, changes = [], found.changes
    for i, state in enumerate(found.table.itertuples()):
        own = changes[(changes.source == 1) & ((changes.target == state.state) | (i == 0))]
        text = listing(own.text.tolist()) if i else "The others are described against this one."
        title = f"State {state.state}: {_described(state)}"
        groups.append(
            Group(f"state_{state.state}", title, text, own.residue.unique().tolist(), "", i)
        )
    names = ("frames", "residues", "changes", "transitions")
    tables = {"states/states": found.table} | {f"states/{x}": getattr(found, x) for x in names}
    height = min(1.6 + 0.3 * found.frames.replica.max(), 6)
    shown = found.table.iloc[:, :6], changes.drop(columns="after"), found.residues
    return Section(
        "states",
        "states",
        "States",
        list(_findings(found)),
        METHOD,
        found.warnings,
        tables,
        {
            "states/course": Drawing(
                (6.8, height), "States over time", captioned(draw_states, found)
            ),
            "states/landscape": Drawing(
                (6.8, 4.6), "The two leading modes", captioned(draw_landscape, found)
            ),
        },
        {title: (own, note) for (title, note), own in zip(_NOTES.items(), shown, strict=True)},
        found.structure,
        "states",
        found.residues.set_index("residue").share.rename("Share of the motion"),
        groups,
        ["state_[0-9].pdb", "state_[0-9].cif"],
    )
