"""A structure as the files that molecular viewers read."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from string import ascii_lowercase, ascii_uppercase
from typing import Any

import gemmi
import numpy as np

from rescca.protein import (
    BEAD,
    LONGEST_TRACE_STEP,
    Residue,
    Structure,
    as_gemmi,
    pdb_text,
    unused_chain_names,
)
from rescca.studies import Couplings
from rescca.support import Array

# In Å. Successive alpha carbons lie 3.8 apart.
LONGEST_STEP = 4.5


def structure_of(result: Couplings) -> Structure | None:
    """None for an angle table, and for a result that was read back from its files."""
    return result.dihedrals.typical if result.dihedrals else None


def viewer_residues(residues: Sequence[Residue]) -> list[Residue]:
    """The residues under names that viewers can select, which nearly always are their own.

    A chain must consist of letters and digits, and an insertion code of one letter.
    """
    chains = {r.chain: r.chain for r in residues}
    spare = unused_chain_names(set(chains))
    chains |= {c: next(spare) for c in chains if not re.fullmatch(r"[A-Za-z0-9]+", c)}
    codes = defaultdict(set)
    for residue in residues:
        codes[residue.chain, residue.number].add(residue.insertion.upper())
    renamed = []
    for residue in residues:
        code, taken = residue.insertion, codes[residue.chain, residue.number]
        if not re.fullmatch(r"[A-Za-z]?", code):
            code = next((c for c in reversed(ascii_uppercase) if c not in taken), "z")
            taken.add(code)
        renamed.append(replace(residue, chain=chains[residue.chain], insertion=code))
    return renamed


def fits_pdb(structure: Structure, residues: Sequence[Residue]) -> bool:
    """Whether the PDB format's fixed columns can hold these names and coordinates."""
    return (
        len(structure.atom_names) + len(residues) < 100_000
        and bool(np.abs(structure.xyz[0]).max() < 999)
        and all(len(r.chain) == 1 and -999 <= r.number <= 9999 for r in residues)
        and all(len(r.name) <= 3 and r.name.isascii() for r in residues)
    )


def mmcif_text(structure: gemmi.Structure) -> str:
    """Atoms and sequences, without a unit cell."""
    for entity in structure.entities:
        if entity.entity_type == gemmi.EntityType.Polymer:
            entity.full_sequence = structure[0].get_subchain(entity.subchains[0]).extract_sequence()
    structure.assign_label_seq_id()
    groups = gemmi.MmcifOutputGroups(True, cell=False, symmetry=False, auth_all=True)
    return structure.make_mmcif_document(groups).as_string()


def _pieces(structure: Structure) -> Array:
    """Shape (residues,): a number that grows at every gap in the backbone."""
    alpha = np.full((len(structure.residues), 3), np.nan)
    rows = structure.atom_names == "CA"
    alpha[structure.atom_residue[rows]] = structure.xyz[0, rows]
    follows = [
        a.chain == b.chain and b.number == a.number + 1 for a, b in pairwise(structure.residues)
    ]
    longest = np.where(follows, LONGEST_TRACE_STEP, LONGEST_STEP)
    return np.cumsum([0, *~(np.linalg.norm(np.diff(alpha, axis=0), axis=1) < longest)])


def traces(structure: Structure) -> list[list[int]]:
    """The residues of each unbroken piece of chain that lacks the atoms for a cartoon."""
    pieces, found = _pieces(structure), defaultdict(list)
    for i in structure.protein:
        found[pieces[i]].append(i)
    return [
        own
        for own in found.values()
        if not any({(i, "C"), (i, "O")} <= structure.atom_at.keys() for i in own)
    ]


def page_model(structure: Structure, snapshot: int = 0) -> dict[str, Any]:
    """For the report: ``pdb`` text, whose residues are those of ``labels`` in order, renumbered.

    The first snapshot's broadest side faces the reader.
    Every gap in the backbone starts a new chain, so that no
    cartoon is drawn across it. The residues of `traces` are ``traced``, and those with beads
    ``beaded``.
    """
    letters = ascii_uppercase + ascii_lowercase
    chains = [letters[piece % len(letters)] for piece in _pieces(structure)]
    names = [parent or "LIG" for parent in structure.parents]
    residues = [Residue(chains[i], name, i % 9999 + 1) for i, name in enumerate(names)]
    xyz = structure.xyz - structure.xyz[0].mean(axis=0)
    axes = np.linalg.eigh(xyz[0].T @ xyz[0])[1][:, ::-1]
    axes[:, 2] *= np.linalg.det(axes)  # A rotation, and never a mirror image.
    text = pdb_text(as_gemmi(replace(structure, xyz=xyz[[snapshot]] @ axes), residues, {}))
    traced = [structure.labels[i] for trace in traces(structure) for i in trace]
    beaded = [structure.labels[i] for i in structure.atom_residue[structure.elements == BEAD]]
    return {"pdb": text, "labels": structure.labels, "traced": traced, "beaded": beaded}
