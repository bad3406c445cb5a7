"""Coordinates for an angle table, which has none, from a structure of the same protein."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from rescca.ensemble.protein.alignment import align_residues
from rescca.ensemble.protein.chemistry import CHI_ATOMS, parent_name
from rescca.ensemble.protein.residue import Residue
from rescca.ensemble.protein.structure import Structure
from rescca.ensemble.protein.structure_files import read_structure
from rescca.wording import listing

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
    present, atom_residue = np.unique(model.atom_residue[keep], return_inverse=True)
    structure = replace(
        model,
        residues=tuple(residues[j] for j in present),
        parents=tuple(parents[j] for j in present),
        atom_residue=atom_residue,
        atom_names=model.atom_names[keep],
        elements=model.elements[keep],
        xyz=model.xyz[:, keep],
    )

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
