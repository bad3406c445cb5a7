"""What the coordinates show to be bonded: residues in a chain, and an unlisted side chain."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from rescca.formats import mend, overlap
from rescca.protein import chemistry
from rescca.protein.groups import Group
from rescca.support import Array, InputError

# In Å. A peptide bond is 1.33 long, and one missing residue leaves a gap of about 3 or more.
LONGEST_PEPTIDE_BOND = 2.5
# Between residues that do not follow each other in the file, only a sound bond counts.
SOUND_BOND = (1.15, 1.6)
# Between the CA atoms or beads of a model that has no others, and within a side chain.
# Martini's soft bonds of 3.5 often pass 4.6.
LONGEST_TRACE_STEP, LONGEST_SIDE_BOND = 5.5, 2.05
# Most atoms have a neighbour within this, and most beads have none.
ATOM_SPACING = 1.85


def mark_peptide_bonds(groups: Sequence[Group], xyz: Array, box: Array | None) -> None:
    """Mark the bonds, and demote what resembles an amino acid but is bonded to none."""

    def lengths(starts: Sequence[int], ends: Sequence[int], longest: float) -> Array:
        return np.linalg.norm(mend(xyz[list(ends)] - xyz[list(starts)], box, longest), axis=1)

    for last, first, longest in (
        ("C", "N", LONGEST_PEPTIDE_BOND),
        ("CA", "CA", LONGEST_TRACE_STEP),
    ):
        pairs = [(a, b) for a, b in pairwise(groups) if last in a.atoms and first in b.atoms]
        if first == "CA":
            pairs = [(a, b) for a, b in pairs if _is_trace(a) and _is_trace(b) and _follows(a, b)]
        found = lengths(
            [a.atoms[last] for a, _ in pairs], [b.atoms[first] for _, b in pairs], longest
        )
        for (a, b), length in zip(pairs, found, strict=True):
            if length <= longest and (a.parent or b.parent):
                b.linked, b.before = True, a
    followed = {group.before for group in groups}
    ends = [g for g in groups if g.parent and "C" in g.atoms and g not in followed]
    carbons = [end.atoms["C"] for end in ends]
    for group in (g for g in groups if ends and g.parent and "N" in g.atoms and not g.linked):
        found = lengths(carbons, [group.atoms["N"]], SOUND_BOND[1])
        end = ends[found.argmin()]
        free = (
            end is not group and "OXT" not in end.atoms and end.residue.chain == group.residue.chain
        )
        if free and SOUND_BOND[0] < found.min() < SOUND_BOND[1]:
            group.before = end
    _demote_loners(groups)


def mark_beads(groups: Sequence[Group], xyz: Array) -> None:
    """Beside a protein of beads all is beads; beside CA atoms alone, what is spaced like them."""
    protein = [group for group in groups if group.parent]
    if all(map(_is_trace, protein)):
        all_beads = any(group.beads for group in protein)
        for group in groups:
            own = xyz[list(group.atoms.values())]
            group.beads = all_beads or (len(own) > 1 and _spacing(own) > ATOM_SPACING)


def _spacing(xyz: Array) -> float:
    return float(np.median(np.sort(np.linalg.norm(xyz[:, None] - xyz, axis=2))[:, 1]))


def _is_trace(group: Group) -> bool:
    return bool(group.parent) and group.atoms.keys().isdisjoint("NC")


def _follows(a: Group, b: Group) -> bool:
    same = (a.residue.chain, a.segment, a.part) == (b.residue.chain, b.segment, b.part)
    return same and b.residue.number - a.residue.number in (0, 1)


def _demote_loners(groups: Sequence[Group]) -> None:
    bonded = {end for group in groups if group.before for end in (group, group.before)}
    chains = {group.residue.chain for group in bonded} - {""}
    for group in set(groups) - bonded:
        name, chain = group.residue.name, group.residue.chain
        ligand = group.hetero and name in chemistry.CHI_ATOMS
        free = "OXT" in group.atoms and chain not in chains
        namesake = "CA" not in group.atoms and (group.hetero or chemistry.is_variant(name))
        if (bonded and (ligand or free)) or namesake or not chemistry.parent_name(name):
            group.parent = ""


def check_copies(groups: Sequence[Group], xyz: Array, path: Path) -> None:
    """Refuse residues that repeat in one place: they are frames, and not further chains."""
    copies: list[dict[tuple, int]] = [{}]
    for group in groups:
        if group.parent and "CA" in group.atoms:
            if (group.residue, group.segment) in copies[-1]:
                copies.append({})
            copies[-1][group.residue, group.segment] = group.atoms["CA"]
    for first, second in pairwise(copies[:20]):
        if first.keys() == second.keys() and overlap(
            *(xyz[list(c.values())] for c in (first, second))
        ):
            raise InputError(
                path,
                f"the same residues stand {len(copies):,} times in one place, so these look like "
                "frames without MODEL lines",
                "Put a line that says END after each frame.",
            )


def side_chain_path(
    start: Sequence[str], atoms: Mapping[str, Array], box: Array | None
) -> list[str]:
    """Continue N, CA, CB, … through the bonded heavy `atoms`, up to chi4 or into a ring.

    At a fork the first name in the alphabet leads on, as it does in the standard amino acids.
    """
    import networkx as nx

    names, path = sorted(atoms), list(start)
    xyz = np.array([atoms[name] for name in names])
    steps = mend((xyz[:, None] - xyz).reshape(-1, 3), box, LONGEST_SIDE_BOND)
    near = np.linalg.norm(steps, axis=1).reshape(len(xyz), -1) < LONGEST_SIDE_BOND
    graph = nx.from_numpy_array(np.triu(near, 1), nodelist=names)
    turning = set(map(frozenset, nx.bridges(graph)))
    while len(path) < 7 and frozenset(path[-2:]) in turning:
        if not (onward := sorted(set(graph[path[-1]]) - set(path))):
            break
        path.append(onward[0])
    return path
