"""A structure as gemmi holds it, from which PDB and mmCIF files are written."""

from collections.abc import Mapping, Sequence

import gemmi
import numpy as np

from rescca.protein.chemistry import C_CAPS, N_CAPS
from rescca.protein.structure import Residue, Structure


def as_gemmi(
    structure: Structure, residues: Sequence[Residue], b_factors: Mapping[str, float]
) -> gemmi.Structure:
    """The first snapshot, with `residues` for names. `b_factors` is by original label, or 0."""
    model, whole = gemmi.Model(1), gemmi.Structure()
    bounds = np.searchsorted(structure.atom_residue, np.arange(len(residues) + 1))
    for i, (named, parent) in enumerate(zip(residues, structure.parents, strict=True)):
        made = gemmi.Residue()
        made.name, made.seqid = named.name, gemmi.SeqId(named.number, named.insertion or " ")
        made.het_flag = "A" if parent else "H"
        in_chain = parent or named.name in N_CAPS | C_CAPS
        made.entity_type = gemmi.EntityType.Polymer if in_chain else gemmi.EntityType.NonPolymer
        for row in range(bounds[i], bounds[i + 1]):
            atom, element = gemmi.Atom(), structure.elements[row]
            atom.name = "SE" if parent and element == "SE" else structure.atom_names[row]
            atom.element = gemmi.Element(element)
            atom.pos = gemmi.Position(*structure.xyz[0, row].astype(float).round(3))
            atom.b_iso = b_factors.get(structure.residues[i].label, 0)
            made.add_atom(atom)
        if not i or named.chain != residues[i - 1].chain:
            chain = model.add_chain(gemmi.Chain(named.chain))
        chain.add_residue(made)
    whole.name = "coupling"
    whole.add_model(model)
    whole.setup_entities()
    return whole


def pdb_text(structure: gemmi.Structure) -> str:
    """Atom records alone, in order. Names too long for the format are cut."""
    structure = structure.clone()
    structure.shorten_chain_names()
    structure.shorten_ccd_codes()
    return structure.make_pdb_string(gemmi.PdbWriteOptions(minimal=True, cryst1_record=False))
