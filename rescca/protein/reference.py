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


def _amino_acids(residues: Sequence[Residue], parents: Sequence[str]) -> dict[int, Residue]:
    """By index, under their standard names."""
    return {i: replace(residues[i], name=parent) for i, parent in enumerate(parents) if parent}


def read_aligned(
    path: Path,
    residues: Sequence[Residue],
    parents: Sequence[str],
    remedy: str = "Give a `reference` of the same protein as the ensemble.",
) -> tuple[Structure, dict[int, int]]:
    """The first model of a file, and the index in it of each amino acid that aligns with one."""
    model = read_structure(path)
    ours, theirs = _amino_acids(residues, parents), _amino_acids(model.residues, model.parents)
    try:
        pairs = align_residues(list(ours.values()), list(theirs.values()))
    except InputError as error:
        raise InputError(path, error.cause, remedy) from None
    protein = list(ours)
    return model, {protein[i]: model.protein[j] for i, j in pairs}


def renumber(
    residues: Sequence[Residue], parents: Sequence[str], reference: Path | None
) -> tuple[list[Residue], list[str]]:
    """The residues with any reference's chains and numbers but their own names, and warnings.

    A residue that the reference lacks is numbered on from its nearest matched neighbour in the
    chain. A chain that it lacks keeps its numbers.
    """
    if reference is None:
        return list(residues), []
    model, partner = read_aligned(reference, residues, parents)
    matched = {i: model.residues[j] for i, j in partner.items()}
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
    if extra := [r.label for i, r in enumerate(unique) if parents[i] and i not in matched]:
        warnings.append(
            f"{reference.name} lacks {len(extra):,} of the residues, so their numbers are not "
            f"the reference's: {listing(extra)}."
        )
    if changed := [unique[i].label for i, j in partner.items() if model.parents[j] != parents[i]]:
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
    reference's numbering. A residue whose side chain it lacks is left out, as a distance from its
    stump would be too long; but a reference that has no side chains at all is lent whole.
    """
    standard = [parent_name(residue.name) or residue.name for residue in written]
    model, partner = read_aligned(reference, written, standard)
    ours = {j: renamed[i] for i, j in partner.items()}
    residues, parents = list(model.residues), list(model.parents)
    for j, residue in ours.items():
        residues[j], parents[j] = residue, parent_name(residue.name) or parents[j]

    # A residue that the reference lacks may have been given the number of another one.
    taken = {residue.place for residue in renamed}
    clashing = [j for j in model.protein if j not in ours and residues[j].place in taken]
    mutated = [j for j in ours if parents[j] != model.parents[j]]
    stump = np.isin(model.atom_names, _ANY_RESIDUE_HAS)
    keep = ~np.isin(model.atom_residue, clashing) & (stump | ~np.isin(model.atom_residue, mutated))
    whole, warnings = set(model.atom_residue[keep & ~stump].tolist()), []
    bare = [j for j in ours if j not in whole and CHI_ATOMS.get(parents[j])]
    if whole & ours.keys():
        keep &= ~np.isin(model.atom_residue, bare)
    elif bare:
        warnings.append(f"{reference.name} has no side chains, so distances are from CA or CB.")
    structure = replace(model, residues=tuple(residues), parents=tuple(parents)).take(keep)
    placed = set(structure.residues)
    if absent := [residue.label for residue in renamed if residue not in placed]:
        warnings.append(
            f"There are no distances for {listing(absent)}: {reference.name} lacks the residue or "
            "its side chain."
        )
    return structure, warnings
