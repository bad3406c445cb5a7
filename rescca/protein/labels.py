"""Unique labels for residues whose file has no chains, or repeats its numbers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, groupby, product
from string import ascii_uppercase

from rescca.protein.chemistry import C_CAPS, N_CAPS
from rescca.protein.groups import Group
from rescca.protein.structure import Residue
from rescca.support import listing


def name_residues(groups: Sequence[Group]) -> tuple[list[Residue], list[str]]:
    """A unique residue for each group, and warnings of any name that had to be made up."""
    protein = [group for group in groups if group.parent]
    by_segment = _segments_tell_more(protein)
    chains = {
        group: (group.segment if by_segment else "") or group.residue.chain or group.segment
        for group in groups
    }
    chains = {group: "_".join(chain.replace(":", " ").split()) for group, chain in chains.items()}
    letters = unused_chain_names({chains[group] for group in protein})
    seen: set[tuple[str, int, str]] = set()
    renamed = []
    for molecule in _molecules(groups, chains):
        stated = chain = chains[molecule[0]]
        places = {(g.residue.number, g.residue.insertion) for g in molecule if g.parent}
        if not stated:
            chain = next(letters)
        elif any((stated, *place) in seen for place in places):
            used = set(chains.values())
            chain = next(name for n in count(2) if (name := f"{stated}{n}") not in used)
            renamed.append(f"{stated} as {chain}")
        seen |= {(chain, *place) for place in places}
        chains |= dict.fromkeys(molecule, chain)
    spare = next(letters)
    residues = [replace(group.residue, chain=chains[group] or spare) for group in groups]
    unique = make_unique(residues, [bool(group.parent) for group in groups])
    warnings = []
    if renamed:
        warnings.append(
            "Several molecules share a chain name and residue numbers; the later ones are "
            f"labelled: {listing(renamed)}. If they are frames without MODEL lines, put a line "
            "that says END after each."
        )
    changes = zip(groups, residues, unique, strict=True)
    if suffixed := [new.label for group, old, new in changes if group.parent and old != new]:
        warnings.append(f"Residue numbers repeat; the later ones are labelled {listing(suffixed)}.")
    return unique, warnings


def make_unique(residues: Sequence[Residue], ranks: Sequence[int]) -> list[Residue]:
    """Add ``_2``, ``_3``, … to each repeat of a chain and number. The highest rank goes first."""
    unique, seen = list(residues), Counter[tuple[str, int, str]]()
    for i in sorted(range(len(residues)), key=lambda i: -ranks[i]):
        place = residues[i].place
        seen[place] += 1
        if seen[place] > 1:
            unique[i] = replace(residues[i], insertion=f"{residues[i].insertion}_{seen[place]}")
    return unique


def unused_chain_names(used: set[str]) -> Iterator[str]:
    """A, B, … Z, AA, AB, …, less those in use."""
    names = ("".join(name) for size in count(1) for name in product(ascii_uppercase, repeat=size))
    return (name for name in names if name not in used)


def _segments_tell_more(protein: Sequence[Group]) -> bool:
    """Whether segments tell apart residues that chains do not, as with PROA and PROB in chain P."""
    places = {(group.residue.place, group.segment) for group in protein}
    return len(places) > len({place for place, _ in places})


def _molecules(groups: Sequence[Group], chains: dict[Group, str]) -> Iterator[list[Group]]:
    """The protein residues and caps of each molecule."""
    peptide = [g for g in groups if g.parent or g.linked or g.residue.name in N_CAPS]
    piece = {group: group for group in groups}

    def root(group: Group) -> Group:
        while piece[group] is not group:
            group = piece[group]
        return group

    for group in peptide:
        if group.before in piece:
            piece[root(group)] = root(group.before)
    for _, chain in groupby(peptide, chains.get):
        molecule: list[Group] = []
        for group in chain:
            apart = molecule and root(molecule[-1]) is not root(group)
            if apart and _starts_molecule(molecule[-1], group):
                yield molecule
                molecule = []
            molecule.append(group)
        yield molecule


def _starts_molecule(before: Group, group: Group) -> bool:
    """A break starts a molecule, unless the numbers skip ahead and nothing marks an end."""
    step = group.residue.number - before.residue.number
    # Without the atoms to measure a bond, successive numbers stand for one.
    bonded = step == 1 and ("C" not in before.atoms or "N" not in group.atoms)
    ended = (
        before.part != group.part
        or bool({"OXT", "NT"} & before.atoms.keys())
        or (not before.parent and before.residue.name in C_CAPS)
        or (not group.parent and group.residue.name in N_CAPS)
    )
    return ended or (step <= 1 and not bonded)
