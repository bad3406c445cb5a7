"""Choosing residues by chain and author number."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

from rescca.protein.chemistry import parent_name
from rescca.protein.structure import Residue
from rescca.settings import Selection
from rescca.support import Array, File, InputError

_POSITION = r"(-?\d+)([A-Za-z]*(?:_\d+)?)"
_ITEM = re.compile(rf"(?:([^:]+):(?:([^:]+):)?)?{_POSITION}(?:[-–]{_POSITION})?")


def select_labels(labels: Sequence[str], selection: Selection) -> list[str]:
    """The labels that are in one of the chains and match one of the residue items, in order.

    A range holds both its ends, and the insertion codes of its numbers. A chain or an item that
    matches nothing is an `InputError`.
    """
    residues = [Residue.parse(label) for label in labels]
    chains = [str(chain) for chain in selection.chains]
    for chain in chains:
        if not any(residue.chain == chain for residue in residues):
            raise InputError(None, f"there is no chain {chain}", _on_offer(residues))
    if chains:
        residues = [residue for residue in residues if residue.chain in chains]
    if selection.residues:
        chosen = {found for item in selection.residues for found in _matches(str(item), residues)}
        residues = [residue for residue in residues if residue in chosen]
    return [residue.label for residue in residues]


def item_members(parents: Mapping[str, str], item: str) -> list[str]:
    """The labels that match a residue item or the name of a ligand.

    `parents` is empty for what is no amino acid. A number or range means a ligand only where no
    amino acid has it.
    """
    protein = [label for label, parent in parents.items() if parent]
    named = [label for label in parents if label.split(":")[1].upper() == item.upper()]
    # A name such as SER means only the free amino acid, and not every serine of the protein.
    unlisted = [label for label in named if parents[label] and not parent_name(item)]
    ligands = [label for label in named if not parents[label]]
    selection = Selection(residues=(item,))
    with suppress(InputError):
        return unlisted or select_labels(protein, selection)
    return ligands or select_labels(list(parents), selection)


def find_members(
    parents: Mapping[str, str], items: Sequence[str], what: str, source: File | None
) -> list[str]:
    """The `item_members` of all the items, in the order of `parents`. `what` asked for them."""
    chosen = set()
    for item in items:
        try:
            chosen.update(item_members(parents, item))
        except InputError as error:
            hint = "" if _ITEM.fullmatch(item) else " A ligand must be listed under `ligands` too."
            raise InputError(source, f"in {what}, {error.cause}", error.remedy + hint) from None
    return [label for label in parents if label in chosen]


def select_members(
    labels: Sequence[str], items: Sequence[str], what: str, source: File | None
) -> list[str]:
    """As `find_members`, where it is not known which labels are amino acids."""
    return find_members(dict.fromkeys(labels, "UNK"), items, what, source)


def describe_chains(residues: Sequence[Residue]) -> str:
    """Each chain with its lowest and highest number, such as ``A:1-76, B:3-9``."""
    numbers: dict[str, list[int]] = {}
    for residue in residues:
        numbers.setdefault(residue.chain, []).append(residue.number)
    return ", ".join(f"{chain}:{min(found)}-{max(found)}" for chain, found in numbers.items())


def _on_offer(residues: Sequence[Residue]) -> str:
    return f"Choose from {describe_chains(residues)}."


def _matches(item: str, residues: Sequence[Residue]) -> list[Residue]:
    match = _ITEM.fullmatch("".join(item.split()))
    if match is None:
        raise InputError(
            None,
            f"{item!r} is not a residue or a range of residues",
            "Write one item each, such as 12, 10-50, A:10-50, H:82A or A:LYS:16.",
        )
    chain, name, first, first_code, last, last_code = match.groups()
    low = high = (int(first), first_code)
    if last is not None:
        high = (int(last), last_code or "~")
    order = {r.place: i for i, r in enumerate(residues)}

    def side(residue: Residue, end: tuple[int, str]) -> int:
        """Before, at or after an end. Insertions go by the file, where 1C may precede 1A."""
        own: Any = residue.number, residue.insertion
        bound: Any = end
        if end[1] and own[0] == end[0] and (residue.chain, *end) in order:
            own, bound = order[residue.place], order[residue.chain, *end]
        return (own > bound) - (own < bound)

    placed = [
        r for r in residues if chain in (None, r.chain) and side(r, low) >= 0 >= side(r, high)
    ]
    found = [residue for residue in placed if name is None or name.upper() == residue.name.upper()]
    if not found:
        remedy = f"That position holds {placed[0].label}." if placed else _on_offer(residues)
        raise InputError(None, f"no residue matches {item}", remedy)
    return found


def as_ranges(residues: Sequence[Residue], chosen: Array) -> str:
    """Such as ``A:1-31, A:65``. A range would take in insertion codes, so those stand alone."""
    inserted = {(own.chain, own.number) for own in residues if own.insertion}

    def run_of(i: int) -> object:
        own = residues[i]
        return (
            own if (own.chain, own.number) in inserted else (own.chain, own.number - i, chosen[i])
        )

    runs = [list(run) for _, run in groupby(range(len(residues)), run_of)]
    ends = [(residues[run[0]], residues[run[-1]]) for run in runs if chosen[run[0]]]
    return ", ".join(
        f"{a.chain}:{a.number}{a.insertion}" + f"-{b.number}" * (a != b) for a, b in ends
    )
