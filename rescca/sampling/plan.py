"""From a structure file to the residues that move, and the reason for each that does not."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rescca.config.settings import Selection
from rescca.ensemble.formats.file_kinds import STRUCTURES, kind_of
from rescca.ensemble.formats.opening import Models
from rescca.ensemble.limits import check_limit
from rescca.ensemble.protein.selection import select_labels
from rescca.ensemble.protein.structure import Structure
from rescca.ensemble.protein.structure_files import read_structure
from rescca.errors import InputError
from rescca.sampling.prepare import complete, drop
from rescca.sampling.rotamers.sites import linked, unbuildable
from rescca.wording import listing

MOST_NAMED = 12


@dataclass(frozen=True, eq=False)
class Plan:
    """What to sample.

    Attributes
    ----------
    structure
        One snapshot, completed, without what was dropped.
    free
        Indices of the amino acids of the chains that are sampled.
    moving
        Indices of the residues whose side chains move.
    selected
        Labels of the protein residues that the user wants analysed.
    residues, notes, warnings
        As in `Dihedrals`.
    """

    structure: Structure
    free: list[int]
    moving: list[int]
    selected: frozenset[str]
    residues: tuple[str, ...]
    notes: dict[str, str]
    warnings: list[str]


def make_plan(path: Path, select: Selection, dropped: tuple[str, ...]) -> Plan:
    """Read and complete the structure, and decide which side chains move.

    All do in a chain that has a selected residue, so that selecting residues leaves the model as
    it is. Other chains stay fixed.
    """
    original = _read(path)
    residues = tuple(_protein_labels(original).values())
    try:
        selected = frozenset(select_labels(residues, select))
    except InputError as error:
        raise InputError(path, error.cause, error.remedy) from None
    structure = drop(original, dropped, path)
    labels = _protein_labels(structure)
    chains = {structure.residues[index].chain for index in labels if labels[index] in selected}
    free = {index for index in labels if structure.residues[index].chain in chains}
    rigid = {index for index in free if structure.parents[index] in ("GLY", "ALA")}
    check_limit("residues with angles", len(free - rigid), path)
    check_limit("residues to analyse", sum(labels[i] in selected for i in free - rigid), path)

    structure, rebuilt = complete(structure)
    unusual = unbuildable(structure)
    held = linked(structure) | unusual
    notes = dict.fromkeys(set(residues) - set(labels.values()), "dropped before sampling")
    moving = []
    for index, label in labels.items():
        if index not in free:
            notes[label] = "held fixed: its chain is not selected"
        elif index in held:
            notes[label] = f"held fixed: {held[index]}"
        elif index in rigid:
            notes[label] = "no side-chain angle"
        else:
            moving.append(index)
            if label not in selected:
                notes[label] = "not selected"
    if not any(labels[index] in selected for index in moving):
        reasons = ", ".join(sorted({notes[label] for label in selected})[:MOST_NAMED])
        raise InputError(
            path,
            f"no selected residue has a side chain that can move ({reasons})",
            "Check `select` and `sampling.drop`, and that the backbone is complete.",
        )

    has_oxygen = set(structure.atom_residue[structure.atom_names == "O"].tolist())
    lists = {
        "Missing side-chain atoms were rebuilt in": [labels[i] for i in rebuilt],
        "These side chains are held fixed:": [f"{labels[i]} ({unusual[i]})" for i in unusual],
        "The backbone O is missing, and is not rebuilt, in": [
            labels[i] for i in sorted(free - has_oxygen)
        ],
    }
    warnings = [f"{what} {listing(of, MOST_NAMED)}." for what, of in lists.items() if of]
    if Models(path, most=2).total > 1:
        warnings.append(
            f"{path.name} holds several models, and sampling uses only the first. "
            "To analyse the models themselves, give the file as `ensemble`."
        )
    notes = annotate(notes, [labels[index] for index in rebuilt], "missing atoms were rebuilt")
    notes = {label: notes[label] for label in residues if label in notes}
    return Plan(structure, sorted(free), moving, selected, residues, notes, warnings)


def annotate(notes: dict[str, str], labels: list[str], remark: str) -> dict[str, str]:
    """The notes, with `remark` after whatever they already say of each of `labels`."""
    return notes | {x: f"{notes[x]}; {remark}" if x in notes else remark for x in labels}


def _read(path: Path) -> Structure:
    remedy = "Give one .pdb or .cif file of a protein, such as a PDB entry or an AlphaFold model."
    if kind_of(path) not in STRUCTURES:
        raise InputError(path, "this is not a structure file", remedy)
    structure = read_structure(path)
    is_protein = (np.array(structure.parents) != "")[structure.atom_residue]
    if (structure.atom_names[is_protein] == "CA").all():
        cause = "the protein has only CA atoms, and side chains are built on N, CA and C"
        raise InputError(path, cause, remedy)
    return structure


def _protein_labels(structure: Structure) -> dict[int, str]:
    return {i: r.label for i, r in enumerate(structure.residues) if structure.parents[i]}
