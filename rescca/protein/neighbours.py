"""Sites that are given by what they touch. Lengths are in Å."""

from collections import Counter

import numpy as np
from scipy.spatial import KDTree

from rescca.protein.chemistry import C_CAPS, LIPIDS, N_CAPS, SALT, is_nucleotide
from rescca.protein.selection import item_members
from rescca.protein.structure import Structure
from rescca.settings import Site
from rescca.support import Array, File, InputError, listing


def in_chains(structure: Structure) -> Array:
    """Shape (residues,): which are amino acids, caps or nucleotides."""
    names = (residue.name for residue in structure.residues)
    others = [name in N_CAPS | C_CAPS or is_nucleotide(name) for name in names]
    return (np.array(structure.parents) != "") | others


def gaps_to(structure: Structure, chosen: Array) -> Array:
    """Shape (residues,): the median distance of each from the closest atom of the `chosen` ones."""
    atoms, starts = chosen[structure.atom_residue], np.unique(structure.atom_residue, True)[1]
    gaps = [KDTree(xyz[atoms]).query(xyz)[0] for xyz in structure.xyz]
    return np.median(np.minimum.reduceat(gaps, starts, axis=1), axis=0)


def partners(structure: Structure) -> list[str]:
    """What `near` could name: several chains, smallest first, and ligands, largest first."""
    chains, ligands = Counter[str](), Counter[str]()
    sizes = np.bincount(structure.atom_residue).tolist()
    for residue, chained, size in zip(structure.residues, in_chains(structure), sizes, strict=True):
        if chained:
            chains[f"chain {residue.chain}"] += size
        elif residue.name.upper() not in LIPIDS | SALT:
            ligands[residue.name] = size
    ordered = sorted(chains, key=chains.__getitem__) * (len(chains) > 1)
    return ordered + [name for name, _ in ligands.most_common()]


def _named(structure: Structure, item: str) -> Array:
    """Shape (residues,). A chain goes without the ligands that merely share its letter."""
    word, _, chain = item.strip().partition(" ")
    if word.lower() != "chain":
        parents = dict(zip(structure.labels, structure.parents, strict=True))
        return np.isin(structure.labels, item_members(parents, item))
    found = np.array([residue.chain == chain.strip() for residue in structure.residues])
    if not found.any():
        raise InputError(None, f"there is no {item}", "")
    return found & in_chains(structure) if in_chains(structure)[found].any() else found


def touching(
    structure: Structure | None, site: Site, name: str, source: File | None
) -> tuple[list[str], list[str]]:
    """The labels of the amino acids that touch the site's partner, and those of the partner."""
    if not site.near:
        return [], []
    if structure is None:
        cause = f"the site {name!r} is given by `near`, and there are no coordinates"
        raise InputError(source, cause, "List its residues, or give a `reference` structure.")
    try:
        partner = np.any([_named(structure, item) for item in site.near], axis=0)
    except InputError as error:
        remedy = f"Name residues, or one of: {listing(partners(structure), 12) or 'none'}."
        raise InputError(source, f"in `near` of the site {name!r}, {error.cause}", remedy) from None
    gaps = np.where(
        partner | (np.array(structure.parents) == ""), np.inf, gaps_to(structure, partner)
    )
    if not (gaps <= site.within).any():
        cause = f"no amino acid lies within {site.within:g} Å of {listing(site.near)}"
        cause += " in half of the frames" * (len(structure.xyz) > 1)
        raise InputError(source, cause, "Name another partner, raise `within`, or list residues.")
    labels = np.array(structure.labels)
    return labels[gaps <= site.within].tolist(), labels[partner].tolist()
