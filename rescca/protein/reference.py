"""Restoring the author's chains and numbers from a reference structure."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np

from rescca.protein.alignment import align_residues
from rescca.protein.chemistry import CHI_ATOMS, parent_name
from rescca.protein.labels import make_unique, unused_chain_names
from rescca.protein.structure import Residue, Structure
from rescca.protein.structure_files import read_structure
from rescca.support import InputError, listing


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


_ANY_RESIDUE_HAS = ("N", "CA", "C", "O", "OXT", "CB")


def lent_structure(
    written: Sequence[Residue], renamed: Sequence[Residue], reference: Path
) -> tuple[Structure, list[str]]:
    """The first model of `reference`, with the table's labels on its residues, and warnings.

    `written` are the table's residues as it names them, and `renamed` the same under the
    reference's numbering. Where the two sequences differ, the side chain is cut back to CB.
    """
    model = read_structure(reference)
    protein = [j for j, parent in enumerate(model.parents) if parent]
    pairs = align_residues(
        [replace(r, name=parent_name(r.name) or r.name) for r in written],
        [replace(model.residues[j], name=model.parents[j]) for j in protein],
    )
    ours = {protein[j]: renamed[i] for i, j in pairs}
    residues, parents = list(model.residues), list(model.parents)
    for j, residue in ours.items():
        residues[j], parents[j] = residue, parent_name(residue.name) or parents[j]

    # A residue that the reference lacks may have been given the number of another one.
    taken = {replace(residue, name="") for residue in renamed}
    clashing = [j for j in protein if j not in ours and replace(residues[j], name="") in taken]
    mutated = [j for j in ours if parents[j] != model.parents[j]]
    stump = np.isin(model.atom_names, _ANY_RESIDUE_HAS)
    keep = ~np.isin(model.atom_residue, clashing) & (stump | ~np.isin(model.atom_residue, mutated))
    structure = replace(model, residues=tuple(residues), parents=tuple(parents)).take(keep)
    whole, placed = set(model.atom_residue[keep & ~stump].tolist()), set(ours.values())
    bare = [r.label for j, r in ours.items() if j not in whole and CHI_ATOMS.get(parents[j])]
    warnings = []
    if absent := [residue.label for residue in renamed if residue not in placed]:
        warnings.append(f"There are no distances for {listing(absent)}, not in {reference.name}.")
    if bare:
        warnings.append(
            f"{reference.name} lacks the side chain of {listing(bare)}, so distances are measured "
            "from CA or CB there, and may be too long."
        )
    return structure, warnings
