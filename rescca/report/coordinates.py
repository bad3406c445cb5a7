"""A structure as the files that molecular viewers read."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from string import ascii_lowercase, ascii_uppercase

import gemmi
import numpy as np

from rescca.ensemble.protein.naming import unused_chain_names
from rescca.ensemble.protein.residue import Residue
from rescca.ensemble.protein.structure import Structure

# In Å. Successive alpha carbons lie 3.8 apart.
LONGEST_STEP = 4.5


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


def as_gemmi(
    structure: Structure, residues: Sequence[Residue], b_factors: Mapping[str, float]
) -> gemmi.Structure:
    """The first snapshot, with `residues` for names. `b_factors` is by original label, or 0."""
    atoms = defaultdict(list)
    for owner, name, element, xyz in zip(
        structure.atom_residue.tolist(),
        structure.atom_names.tolist(),
        structure.elements.tolist(),
        structure.xyz[0].astype(float).round(3).tolist(),
        strict=True,
    ):
        atom = gemmi.Atom()
        atom.name = "SE" if element == "SE" and structure.parents[owner] else name
        atom.element, atom.pos = gemmi.Element(element), gemmi.Position(*xyz)
        atom.b_iso = b_factors.get(structure.residues[owner].label, 0)
        atoms[owner].append(atom)
    chains: list[gemmi.Chain] = []
    for index, named in enumerate(residues):
        if not chains or chains[-1].name != named.chain:
            chains.append(gemmi.Chain(named.chain))
        made = gemmi.Residue()
        made.name, made.seqid = named.name, gemmi.SeqId(named.number, named.insertion or " ")
        protein = bool(structure.parents[index])
        made.het_flag = "A" if protein else "H"
        made.entity_type = gemmi.EntityType.Polymer if protein else gemmi.EntityType.NonPolymer
        for atom in atoms[index]:
            made.add_atom(atom)
        chains[-1].add_residue(made)
    model, whole = gemmi.Model(1), gemmi.Structure()
    for chain in chains:
        model.add_chain(chain)
    whole.name = "coupling"
    whole.add_model(model)
    whole.setup_entities()
    return whole


def pdb_text(structure: gemmi.Structure) -> str:
    """Atom records alone."""
    return structure.make_pdb_string(gemmi.PdbWriteOptions(minimal=True, cryst1_record=False))


def mmcif_text(structure: gemmi.Structure) -> str:
    """Atoms and sequences, without a unit cell."""
    for entity in structure.entities:
        if entity.entity_type == gemmi.EntityType.Polymer:
            entity.full_sequence = structure[0].get_subchain(entity.subchains[0]).extract_sequence()
    structure.assign_label_seq_id()
    groups = gemmi.MmcifOutputGroups(True, cell=False, symmetry=False, auth_all=True)
    return structure.make_mmcif_document(groups).as_string()


def page_model(structure: Structure) -> str:
    """PDB text for the report, whose residues are those of `structure` in order, renumbered.

    The broadest side faces the reader. Every gap in the backbone starts a new chain, so that no
    cartoon is drawn across it.
    """
    alpha = np.full((len(structure.residues), 3), np.nan)
    rows = structure.atom_names == "CA"
    alpha[structure.atom_residue[rows]] = structure.xyz[0, rows]
    joined = np.linalg.norm(np.diff(alpha, axis=0), axis=1) < LONGEST_STEP
    letters = ascii_uppercase + ascii_lowercase
    residues = [
        Residue(letters[piece % len(letters)], parent or "LIG", index % 9999 + 1)
        for index, (piece, parent) in enumerate(
            zip(np.cumsum([0, *~joined]), structure.parents, strict=True)
        )
    ]
    xyz = structure.xyz[0] - structure.xyz[0].mean(axis=0)
    axes = np.linalg.eigh(xyz.T @ xyz)[1][:, ::-1]
    axes[:, 2] *= np.linalg.det(axes)  # A rotation, and never a mirror image.
    return pdb_text(as_gemmi(replace(structure, xyz=(xyz @ axes)[None]), residues, {}))
