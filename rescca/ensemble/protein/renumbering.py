"""Restoring the author's chains and numbers from a reference structure."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from rescca.ensemble.protein.alignment import align_residues
from rescca.ensemble.protein.naming import make_unique, unused_chain_names
from rescca.ensemble.protein.residue import Residue
from rescca.ensemble.protein.structure_files import read_structure
from rescca.errors import InputError
from rescca.wording import listing


def renumber(
    residues: Sequence[Residue], parents: Sequence[str], reference: Path
) -> tuple[list[Residue], list[str]]:
    """The residues with the reference's chains and numbers but their own names, and warnings.

    A residue that the reference lacks is numbered on from its nearest matched neighbour in the
    chain. A chain that it lacks keeps its numbers.
    """
    model = read_structure(reference)
    targets = [replace(r, name=p) for r, p in zip(model.residues, model.parents, strict=True) if p]
    protein = [i for i, parent in enumerate(parents) if parent]
    try:
        pairs = align_residues([replace(residues[i], name=parents[i]) for i in protein], targets)
    except InputError as error:
        remedy = "Give a `reference` of the same protein as the ensemble."
        raise InputError(reference, error.cause, remedy) from None
    matched = {protein[i]: targets[j] for i, j in pairs}
    placed = dict(matched)
    taken = {target.chain for target in matched.values()}
    letters = unused_chain_names(taken | {residue.chain for residue in residues})
    for chain, members in groupby(range(len(residues)), lambda i: residues[i].chain):
        indices = list(members)
        anchors = [i for i in indices if i in matched]
        name = next(letters) if not anchors and chain in taken else chain
        for i in set(indices) - matched.keys():
            if not anchors:
                placed[i] = replace(residues[i], chain=name)
                continue
            anchor = max((j for j in anchors if j < i), default=anchors[0])
            number = matched[anchor].number + i - anchor
            following = next((matched[j] for j in anchors if j > i > anchor), None)
            if following is not None and following.number <= number:
                number = matched[anchor].number
            placed[i] = replace(matched[anchor], number=number, insertion="")
    renamed = [replace(placed[i], name=residue.name) for i, residue in enumerate(residues)]
    ranks = [(i in matched) + bool(parent) for i, parent in enumerate(parents)]
    unique = make_unique(renamed, ranks)
    warnings = []
    if extra := [unique[i].label for i in protein if i not in matched]:
        warnings.append(
            f"{reference.name} lacks {len(extra):,} of the residues, so their numbers are not "
            f"the reference's: {listing(extra)}."
        )
    if changed := [unique[i].label for i in matched if matched[i].name != parents[i]]:
        warnings.append(
            f"The sequence differs from that of {reference.name} at {listing(changed)}."
        )
    return unique, warnings
