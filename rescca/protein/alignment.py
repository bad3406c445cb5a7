"""Matching the residues of two proteins by sequence."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from Bio.Align import PairwiseAligner, substitution_matrices
from Bio.Data.IUPACData import protein_letters_3to1

from rescca.protein.chemistry import parent_name
from rescca.protein.selection import describe_chains
from rescca.protein.structure import Residue
from rescca.support import InputError

# The share of identical residues that tells kinship from chance, in chains and in short peptides.
LEAST_IDENTITY, LEAST_PEPTIDE_IDENTITY, PEPTIDE = 0.4, 0.7, 30
# A skip in the numbering stands for that many unseen residues, up to this many.
LONGEST_GAP = 60
SHORTEST_REST = 5


class _Match(NamedTuple):
    pairs: list[tuple[int, int]]
    identical: int

    @property
    def identity(self) -> float:
        return self.identical / max(len(self.pairs), 1)


def align_residues(first: Sequence[Residue], second: Sequence[Residue]) -> list[tuple[int, int]]:
    """Pairs of indices of corresponding residues, in the order of `first`. Mutations are paired.

    Chains may differ in name and order, and one may be split into several on the other side.
    Copies of one sequence pair by chain name, or else in order. Raises `InputError` unless half
    of the smaller protein aligns.
    """
    ours, theirs = _chains(first), _chains(second)
    pairs: list[tuple[int, int]] = []

    begun_ours, begun_theirs = set[str](), set[str]()

    def take(a: str, b: str, match: _Match) -> None:
        pairs.extend(match.pairs)
        ours[a] = _outside(ours[a], [i for i, _ in match.pairs])
        theirs[b] = _outside(theirs[b], [j for _, j in match.pairs])
        begun_ours.add(a)
        begun_theirs.add(b)

    def fits(a: str, b: str, match: _Match) -> bool:
        """What is left of one chain must not take a small bite of a chain that is still whole."""
        if (a in begun_ours) == (b in begun_theirs):
            return True
        return 2 * len(match.pairs) >= len(theirs[b] if a in begun_ours else ours[a])

    for chain in ours.keys() & theirs.keys():
        match = _align(first, ours[chain], second, theirs[chain])
        if match and match.identical >= 0.8 * max(len(ours[chain]), len(theirs[chain])):
            take(chain, chain, match)
            ours[chain] = theirs[chain] = []
    # Close matches go first, so that a homologue cannot take another chain's twin.
    for least in (0.9, 0.0):
        for a in ours:
            while matches := {
                b: match
                for b in theirs
                if (match := _align(first, ours[a], second, theirs[b]))
                and match.identity >= least
                and fits(a, b, match)
            }:
                most = max(match.identical for match in matches.values())
                b = next(b for b, match in matches.items() if match.identical >= 0.7 * most)
                take(a, b, matches[b])
    if not pairs or 2 * len(pairs) < min(len(first), len(second)):
        raise InputError(
            None,
            f"the sequences do not align: {len(pairs):,} residues match between "
            f"{describe_chains(first)} and {describe_chains(second)}",
            "Give two forms of the same protein.",
        )
    return sorted(pairs)


def _chains(residues: Sequence[Residue]) -> dict[str, list[int]]:
    chains: dict[str, list[int]] = {}
    for i, residue in enumerate(residues):
        chains.setdefault(residue.chain, []).append(i)
    return chains


def _outside(indices: list[int], taken: list[int]) -> list[int]:
    """What is left of a chain, unless that is so short that it would match by chance."""
    rest = [i for i in indices if not taken[0] <= i <= taken[-1]]
    return rest if len(rest) >= SHORTEST_REST else []


def _spell(
    residues: Sequence[Residue], indices: list[int], longest_gap: int
) -> tuple[str, list[int]]:
    """The sequence, with X for each number that is skipped, and each letter's index or -1."""
    letters, places = [], list[int]()
    for i in indices:
        skipped = residues[i].number - residues[places[-1]].number - 1 if places else 0
        skipped = skipped if 0 < skipped <= longest_gap else 0
        letter = protein_letters_3to1.get(parent_name(residues[i].name).capitalize(), "X")
        letters.append("X" * skipped + letter)
        places += [*[-1] * skipped, i]
    return "".join(letters), places


def _align(
    first: Sequence[Residue], ours: list[int], second: Sequence[Residue], theirs: list[int]
) -> _Match | None:
    """The alignment of two stretches of chain, if it is better than chance."""
    if not ours or not theirs:
        return None
    # Skipped numbers usually mark unseen residues, but schemes such as Kabat's skip without any.
    matches = []
    for longest_gap in (LONGEST_GAP, 0):
        a, a_places = _spell(first, ours, longest_gap)
        b, b_places = _spell(second, theirs, longest_gap)
        columns = [(i, j) for i, j in _columns(a, b) if a_places[i] >= 0 and b_places[j] >= 0]
        pairs = [(a_places[i], b_places[j]) for i, j in columns]
        matches.append(_Match(pairs, sum(a[i] == b[j] != "X" for i, j in columns)))
    match = max(matches, key=lambda match: match.identical)
    least = LEAST_IDENTITY if len(match.pairs) >= PEPTIDE else LEAST_PEPTIDE_IDENTITY
    enough = 2 * len(match.pairs) >= min(len(ours), len(theirs), 4 * PEPTIDE)
    return match if enough and match.identity >= least else None


@lru_cache(maxsize=256)
def _columns(a: str, b: str) -> list[tuple[int, int]]:
    """The paired positions of a global alignment under BLOSUM62, with free ends and a neutral X."""
    matrix = substitution_matrices.load("BLOSUM62")
    for letter in matrix.alphabet:
        matrix["X", letter] = matrix[letter, "X"] = 0
    aligner = PairwiseAligner(
        mode="global", substitution_matrix=matrix, open_gap_score=-11, extend_gap_score=-0.5
    )
    aligner.end_gap_score = 0
    indices = aligner.align(a, b)[0].indices
    return [(i, j) for i, j in indices[:, np.all(indices >= 0, axis=0)].T.tolist()]
