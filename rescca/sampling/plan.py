"""From a structure file to the residues that move, and the reason for each that does not."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rescca.formats import STRUCTURES, Chunk, Models, kind_of
from rescca.protein import Structure, Topology, select_labels, structure_of, superpose
from rescca.sampling.confidence import confidence_warnings
from rescca.sampling.mutations import mutate, mutation_warnings, new_atoms
from rescca.sampling.repairs import complete, drop
from rescca.sampling.rotamers.sites import linked, unbuildable
from rescca.settings import Selection
from rescca.support import InputError, check_limit, listing
from rescca.variables import NOT_SELECTED

MOST_NAMED = 12
MOST_STARTS = 256
_ONE_PROTEIN = "Give a .pdb or .cif file of a protein, such as a PDB entry or an AlphaFold model."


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
    given
        What the file holds, before anything was dropped or rebuilt.
    """

    structure: Structure
    free: list[int]
    moving: list[int]
    selected: frozenset[str]
    residues: tuple[str, ...]
    notes: dict[str, str]
    warnings: list[str]
    given: Topology


def make_plans(
    paths: Sequence[Path],
    select: Selection,
    dropped: tuple[str, ...],
    models: int | None = 1,
    mutations: Sequence[str] = (),
) -> list[Plan]:
    """A plan for the first `models` of each file, or for all, with the atoms of the first plan."""
    plans = list[Plan]()
    for path in paths:
        if kind_of(path) not in STRUCTURES:
            raise InputError(path, "this is not a structure file", _ONE_PROTEIN)
        file = Models(path, most=min(models or MOST_STARTS, MOST_STARTS) + 1)
        count = min(file.total, models or file.total)
        notes = [*file.warnings, *confidence_warnings(path)]
        if len(plans) + count > MOST_STARTS:
            cause = f"there are more structures to start from than the limit of {MOST_STARTS}"
            raise InputError(path, cause, "Name fewer, or set `sampling.models`.")
        if count == 1 < file.total:
            notes.append(
                f"{path.name} holds several models, and sampling uses only the first. "
                "`sampling: {models: 20}` starts from up to 20. To analyse the models themselves, "
                "give the file as `ensemble`."
            )
        for chunk in file.chunks(range(count)):
            plan = _plan(chunk, path, select, dropped, mutations)
            plan = replace(plan, warnings=[*notes, *plan.given.warnings, *plan.warnings])
            plans.append(_like(plans[0], plan, path) if plans else plan)
    return plans


def make_plan(path: Path) -> Plan:
    """The plan for the whole first model of one file."""
    return make_plans([path], Selection(), ())[0]


def _like(first: Plan, plan: Plan, path: Path) -> Plan:
    """The plan with its atoms in the order of the first's, and superposed on them."""
    ours, theirs = _atom_labels(first.structure), _atom_labels(plan.structure)
    if first.structure.residues != plan.structure.residues or set(ours) != set(theirs):
        odd = min(set(ours) ^ set(theirs), default="")
        cause = f"{odd} is in only one of them" if odd else "their residues are in another order"
        raise InputError(
            path,
            f"the structures to start from differ: {cause}",
            "Give models with the same residues and labels. `sampling.drop` removes ligands.",
        )
    index = {atom: i for i, atom in enumerate(theirs)}
    xyz = plan.structure.xyz[:, [index[atom] for atom in ours]]
    alpha = first.structure.atom_names == "CA"
    xyz = superpose(xyz[:, alpha], first.structure.xyz[0, alpha])(xyz).astype(np.float32)
    return replace(plan, structure=replace(first.structure, xyz=xyz))


def _plan(
    chunk: Chunk, path: Path, select: Selection, dropped: tuple[str, ...], mutations: Sequence[str]
) -> Plan:
    """Complete the structure, and decide which side chains move.

    All do in a chain that has a selected residue, so that selecting residues leaves the model as
    it is. Other chains stay fixed.
    """
    original, given = structure_of(chunk, path)
    is_protein = (np.array(original.parents) != "")[original.atom_residue]
    if not np.isin(original.atom_names[is_protein], ("N", "C")).any():
        cause = "the protein has only CA atoms or beads, and side chains are built on N, CA and C"
        raise InputError(path, cause, _ONE_PROTEIN)
    wild = drop(original, dropped, path)
    structure, mutated = mutate(wild, mutations, path)
    renamed = {wild.labels[i]: structure.labels[i] for i in mutated}
    residues = tuple(renamed.get(a, a) for a in _protein_labels(original).values())
    try:
        selected = frozenset(select_labels(residues, select))
    except InputError as error:
        raise InputError(path, error.cause, error.remedy) from None
    labels = _protein_labels(structure)
    chains = {structure.residues[index].chain for index in labels if labels[index] in selected}
    free = {index for index in labels if structure.residues[index].chain in chains}
    rigid = {index for index in free if structure.parents[index] in ("GLY", "ALA")}
    check_limit("residues with angles", len(free - rigid), path)
    check_limit("residues to analyse", sum(labels[i] in selected for i in free - rigid), path)

    structure, rebuilt = complete(structure)
    unusual = unbuildable(structure)
    rebuilt = [index for index in rebuilt if index not in mutated]
    # A new side chain may clash, but forms no bond other than a disulfide.
    bonding = ~new_atoms(structure, mutated) | (structure.atom_names == "SG")
    held = linked(structure.take(bonding)) | unusual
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
    notes |= {labels[i]: NOT_SELECTED for i in free if labels[i] not in selected}
    if not any(labels[index] in selected for index in moving):
        reasons = ", ".join(sorted({notes[label] for label in selected})[:MOST_NAMED])
        raise InputError(
            path,
            f"no selected residue has a side chain that can move ({reasons})",
            "Check `select` and `sampling.drop`, and that the backbone is complete.",
        )

    lists = {
        "Missing atoms were rebuilt in": [labels[i] for i in rebuilt],
        "These side chains are held fixed:": [f"{labels[i]} ({unusual[i]})" for i in unusual],
    }
    warnings = [f"{what} {listing(of, MOST_NAMED)}." for what, of in lists.items() if of]
    warnings += mutation_warnings(wild, structure, mutated)
    notes = annotate(notes, [labels[index] for index in rebuilt], "missing atoms were rebuilt")
    notes = annotate(notes, list(renamed.values()), "mutated")
    notes = {label: notes[label] for label in residues if label in notes}
    return Plan(structure, sorted(free), moving, selected, residues, notes, warnings, given)


def annotate(notes: dict[str, str], labels: list[str], remark: str) -> dict[str, str]:
    """The notes, with `remark` after whatever they already say of each of `labels`."""
    return notes | {x: f"{notes[x]}; {remark}" if x in notes else remark for x in labels}


def _atom_labels(structure: Structure) -> list[str]:
    atoms = zip(structure.atom_names, structure.atom_residue, strict=True)
    return [f"{name} of {structure.residues[i].label}" for name, i in atoms]


def _protein_labels(structure: Structure) -> dict[int, str]:
    return {i: r.label for i, r in enumerate(structure.residues) if structure.parents[i]}
