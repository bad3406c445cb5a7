"""Variants of a structure. A new side chain starts as missing atoms, which are then rebuilt."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from Bio.Data.IUPACData import protein_letters_1to3
from scipy.spatial import KDTree

from rescca.protein import MAIN_CHAIN, Structure, describe_chains
from rescca.sampling.repairs import complete
from rescca.sampling.rotamers.sites import linked, make_sites, unbuildable
from rescca.settings import Sampling
from rescca.support import Array, InputError, listing

_NAMES = {
    code: name.upper() for a, name in protein_letters_1to3.items() for code in (a, name.upper())
}
_MUTATION = re.compile(r"([A-Z]|[A-Z]{3})(-?\d+)([A-Z]?)([A-Z]|[A-Z]{3})")
_KEPT = ["CA", *MAIN_CHAIN]

# Heavy atoms that are closer than this, in Å, clash. Proline's ring allows these values of phi.
CLASH, PROLINE_PHI = 2.2, (-100.0, -35.0)


def _locate(structure: Structure, item: str, path: Path) -> tuple[int, str]:
    """The index of the residue that an item such as ``A:G12V`` changes, and its new name."""
    chain, _, change = "".join(item.split()).rpartition(":")
    what, match = f"`sampling.mutate` has {item}, but", _MUTATION.fullmatch(change.upper())
    if not match or not {match[1], match[4]} <= _NAMES.keys():
        cause = f"{what} that is no change from one standard amino acid to another"
        raise InputError(path, cause, "Write it like G12V, A:G12V, Gly12Val or H:S82AT.")
    protein = {i: structure.residues[i] for i in structure.protein}
    chains = {own.chain for own in protein.values()}
    chains = {chain if chain in chains else chain.upper()} if chain else chains
    place = int(match[2]), match[3]
    there = [
        i
        for i, r in protein.items()
        if r.chain in chains and (r.number, r.insertion.upper()) == place
    ]
    if not there:
        remedy = f"Choose from {describe_chains(list(protein.values()))}."
        raise InputError(path, f"{what} there is no such residue", remedy)
    if not (found := [i for i in there if structure.parents[i] == _NAMES[match[1]]]):
        cause = f"{what} that position holds {listing([protein[i].label for i in there])}"
        raise InputError(path, cause, "Give the file's own amino acid and number.")
    if found[1:]:
        cause = f"{what} that could be any of {listing([protein[i].label for i in found])}"
        each = ", ".join(f"{protein[i].chain}:{change}" for i in found)
        raise InputError(path, cause, f"Name the chain, or list each: {each}.")
    return found[0], _NAMES[match[4]]


def mutate(structure: Structure, items: Sequence[str], path: Path) -> tuple[Structure, list[int]]:
    """The structure with the mutated residues renamed and cut back to the backbone; and those."""
    residues, parents, seen = list(structure.residues), list(structure.parents), set()
    for index, name in (_locate(structure, item, path) for item in items):
        if index in seen:
            cause = f"`sampling.mutate` changes {structure.labels[index]} twice"
            raise InputError(path, cause, "One list makes one variant: give each its own config.")
        seen.add(index)
        residues[index], parents[index] = replace(residues[index], name=name), name
    mutated = [i for i in sorted(seen) if residues[i] != structure.residues[i]]
    variant = replace(structure, residues=tuple(residues), parents=tuple(parents))
    variant = variant.take(~new_atoms(structure, mutated))
    for index, reason in unbuildable(variant).items() if mutated else ():
        if index in mutated:
            cause = f"{structure.labels[index]} cannot be mutated, as {reason}"
            raise InputError(path, cause, "Complete the structure first.")
    return variant, mutated


def variant_of(structure: Structure, settings: Sampling | None, path: Path) -> Structure:
    """The structure with any `mutate` of the settings, and then with all its side chains built."""
    return (
        complete(mutate(structure, settings.mutate, path)[0])[0]
        if settings and settings.mutate
        else structure
    )


def new_atoms(structure: Structure, mutated: Collection[int]) -> Array:
    """A mask of the side-chain atoms of the `mutated` residues."""
    return np.isin(structure.atom_residue, list(mutated)) & ~np.isin(structure.atom_names, _KEPT)


def mutation_warnings(wild: Structure, variant: Structure, mutated: Sequence[int]) -> list[str]:
    """The bonds that a completed `variant` has lost, and where its backbone would have to give."""
    bonds, xyz, owner = linked(wild) if mutated else {}, variant.xyz[0], variant.atom_residue
    found = [f"Mutating {wild.labels[i]} breaks its {bonds[i]}." for i in mutated if i in bonds]
    firm = np.isin(variant.atom_names, [*_KEPT, "CB"]) | (np.array(variant.parents) == "")[owner]
    for i in mutated:
        gaps = KDTree(xyz[firm & (owner != i)]).query(xyz[new_atoms(variant, [i])])[0]
        fits = gaps.min(initial=CLASH) >= CLASH
        if variant.parents[i] == "PRO":
            fits &= PROLINE_PHI[0] < make_sites(variant, [i])[0].phi_psi[0] < PROLINE_PHI[1]
        if not fits:
            found.append(
                f"{variant.labels[i]} does not fit this backbone, so the real variant will differ "
                "there. Start from a structure or a model of the variant itself."
            )
    return found
