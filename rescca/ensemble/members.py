"""The residues and ligands that a site, a pathway or a measure names."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from rescca.ensemble.protein.selection import select_members
from rescca.errors import InputError


def find_members(
    parents: Mapping[str, str], items: Sequence[str], what: str, source: str | Path | None
) -> list[str]:
    """The labels, in order, that match the items. `parents` is empty for what is no amino acid.

    A number or range means a ligand only where no amino acid has it.
    """
    protein, chosen = [label for label, parent in parents.items() if parent], set()
    for item in items:
        try:
            chosen.update(select_members(protein, [item], what, source))
        except InputError:
            ligands = [
                a
                for a, parent in parents.items()
                if not parent and a.split(":")[1].upper() == item.upper()
            ]
            chosen.update(ligands or select_members(list(parents), [item], what, source))
    return [label for label in parents if label in chosen]
