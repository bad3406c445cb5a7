"""A structure made ready for sampling: unwanted parts dropped, and missing atoms rebuilt."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from rescca.protein import C_CAPS, N_CAPS, Structure, dihedral
from rescca.sampling.fixed.protocols import pack
from rescca.sampling.fixed.tables import tabulate
from rescca.sampling.rotamers import geometry
from rescca.sampling.rotamers.geometry import SIDE_CHAINS
from rescca.sampling.rotamers.library import Rotamers
from rescca.sampling.rotamers.sites import (
    Site,
    kind_of_residue,
    make_sites,
    oxygen,
    positions,
    unbuildable,
)
from rescca.support import Array, InputError

# A rebuilt cysteine also tries these many standard deviations, so that a disulfide can close.
CYSTEINE_STEPS = np.linspace(-2.0, 2.0, 5)


def drop(structure: Structure, items: tuple[str, ...], path: Path) -> Structure:
    """Remove ``ligands``, ``ions``, residues by name, or ``chain B``.

    An ion is a residue of one heavy atom. A ligand is any other that is no amino acid or cap.
    """
    names = np.array([residue.name.upper() for residue in structure.residues])
    chains = np.array([residue.chain for residue in structure.residues])
    other = (np.array(structure.parents) == "") & ~np.isin(names, list(N_CAPS | C_CAPS))
    single = np.bincount(structure.atom_residue) == 1
    classes = {"ligands": other & ~single, "ions": other & single}
    gone = np.zeros(len(names), dtype=bool)
    for item in items:
        word, _, chain = item.strip().partition(" ")
        if item.strip().lower() in classes:
            gone |= classes[word.lower()]
            continue
        is_chain = word.lower() == "chain"
        matches = chains == chain.strip() if is_chain else other & (names == item.strip().upper())
        if not matches.any():
            choices = [*classes, *np.unique(names[other]), *("chain " + np.unique(chains))]
            raise InputError(
                path,
                f"`sampling.drop` names {item!r}, which is no ligand, ion or chain in the file",
                f"Choose from: {', '.join(choices)}.",
            )
        gone |= matches
    return structure.take(~gone[structure.atom_residue])


def complete(structure: Structure) -> tuple[Structure, list[int]]:
    """Rebuild missing side-chain atoms and carbonyl oxygens, and list the residues that lacked any.

    The packer places them among the atoms that are present, which stay where they are. Only an
    atom that lies beyond a gap in its side chain is replaced.
    """
    found, skip = positions(structure), unbuildable(structure)
    missing = {}
    for index, at in enumerate(found):
        kind = kind_of_residue(structure, index)
        if kind and index not in skip:
            side = [] if kind == "GLY" else ["CB", *(atom.name for atom in SIDE_CHAINS[kind])]
            if absent := [name for name in ("O", *side) if name not in at]:
                missing[index] = absent
    if not missing:
        return structure, []

    whole = _add_slots(structure, missing)
    for index, names in missing.items():
        if "O" in names:
            whole.xyz[0, whole.atom_at[index, "O"]] = oxygen(found, index)
        if "CB" in names:
            beta = geometry.beta_carbon(whole.parents[index], found[index])
            whole.xyz[0, whole.atom_at[index, "CB"]] = beta
    movable = [i for i, names in missing.items() if names != ["O"] and whole.parents[i] != "ALA"]
    if movable:
        sites = [_constrain(site, found[site.residue]) for site in make_sites(whole, movable)]
        sites, model = tabulate(whole, sites)
        for site, rotamer in zip(sites, pack(model), strict=True):
            whole.xyz[0, site.atoms] = site.build(site.rotamers.chi[[rotamer]])[0]
    return whole, list(missing)


def _add_slots(structure: Structure, missing: dict[int, list[str]]) -> Structure:
    """A copy with the named atoms at the end of their residues, at NaN."""
    owners = [index for index, names in missing.items() for _ in names]
    names = [name for names in missing.values() for name in names]
    elements = [
        "SE" if (structure.residues[index].name, name) == ("MSE", "SD") else name[0]
        for index, name in zip(owners, names, strict=True)
    ]
    atom_residue = np.append(structure.atom_residue, owners)
    order = np.argsort(atom_residue, kind="stable")
    blank = np.full((1, len(names), 3), np.nan, dtype=np.float32)
    return replace(
        structure,
        atom_residue=atom_residue[order],
        atom_names=np.append(structure.atom_names, names)[order],
        elements=np.append(structure.elements, elements)[order],
        xyz=np.concatenate([structure.xyz[:1], blank], axis=1)[:, order],
    )


def _constrain(site: Site, at: dict[str, Array]) -> Site:
    """The site with its rotamers held to the atoms that the file has."""
    options, known = site.rotamers, dict(site.known)
    if site.kind == "CYS":
        steps = np.tile(CYSTEINE_STEPS, len(options.prior))
        options = options.take(np.repeat(np.arange(len(options.prior)), len(CYSTEINE_STEPS)))
        chi = options.chi + steps[:, None] * options.deviation
        options = Rotamers(chi, options.deviation, options.prior + steps**2 / 2)
    chi, prior, seen = options.chi.copy(), options.prior.copy(), {0}
    for atom in SIDE_CHAINS[site.kind]:
        *anchors, name = atom.path.split()
        if name in at and all(anchor in known for anchor in anchors):
            known[name] = at[name]
            if atom.chi not in seen:
                seen.add(atom.chi)
                angle = dihedral(*(known[a] for a in atom.path.split())) - atom.offset
                # The later angles should come from rotamers that agree with the observed ones.
                prior += 4.0 * (1.0 - np.cos(np.radians(chi[:, atom.chi - 1] - angle)))
                chi[:, atom.chi - 1] = angle
                if site.kind == "PRO":  # the ring leaves chi2 no choice
                    chi[:, 1] = -1.4 * chi[:, 0]
    return replace(site, known=known, rotamers=Rotamers(chi, options.deviation, prior))
