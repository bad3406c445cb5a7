"""A scan of one site, from a structure or an ensemble: what the model holds, and the record."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from rescca.ensemble import Dihedrals
from rescca.formats import CONTACT, has_several_models, structure_files
from rescca.protein import (
    BEAD,
    C_CAPS,
    LIPIDS,
    N_CAPS,
    SALT,
    Structure,
    find_members,
    in_chains,
    read_structure,
    select_labels,
    touching,
)
from rescca.sampling import SIDE_CHAINS, confidence_warnings, drop, variant_of
from rescca.settings import Protein, Site
from rescca.studies.domains.partition import site_items
from rescca.studies.scan.measured import read_effects
from rescca.studies.scan.observed import observed_strain
from rescca.studies.scan.ranking import FEWEST_SCORED, clusters, distance, exposure, packing, scored
from rescca.studies.scan.springs import Springs, network_strain, side_chain_atoms
from rescca.support import Array, File, InputError, check_limit, counted, listing
from rescca.variables import NOT_SELECTED

COLUMNS = ["residue", "score", "strain", "packing", "distance", "excess", "baseline", "exposure"]


@dataclass(frozen=True, eq=False, repr=False)
class Strains:
    """The data of a `rescca.Scan`, which describes it."""

    name: str
    residues: pd.DataFrame
    site: list[str]
    clusters: list[list[str]]
    correlations: pd.DataFrame | None
    structure: Structure
    partner: list[str]
    cofactors: list[str]
    conformations: int
    warnings: list[str]


def _model(structure: Structure, chains: Collection[str], absent: Collection[str]) -> Array:
    """Shape (residues,): the `chains`, and the cofactors that touch them more than any others."""
    present, chained = ~np.isin(structure.labels, list(absent)), in_chains(structure)
    kept = present & chained & [residue.chain in chains for residue in structure.residues]
    loose = present & ~chained & [r.name.upper() not in LIPIDS | SALT for r in structure.residues]
    owner, votes = structure.atom_residue, np.zeros((len(structure.xyz), len(kept)))
    for xyz, own in zip(structure.xyz, votes, strict=True):
        ligands, hosts = (KDTree(xyz[mask[owner]]) for mask in (loose, chained))
        near = ligands.sparse_distance_matrix(hosts, CONTACT, output_type="ndarray")
        sides = np.where(kept[owner[chained[owner]][near["j"]]], 1, -1)
        np.add.at(own, owner[loose[owner]][near["i"]], sides)
    return kept | (np.median(votes, axis=0) > 0)


def _side_chains(model: Structure, source: File | None) -> tuple[Array, Array]:
    """Masks of the amino acids that lack some of their side chain, and all of it."""
    full = np.array(
        [len(SIDE_CHAINS[own]) + 1 if own in SIDE_CHAINS else 0 for own in model.parents]
    )
    found = np.bincount(model.atom_residue, side_chain_atoms(model))
    if BEAD in model.elements or found.sum() <= full.sum() / 2:
        cause = "a scan rests on the contacts of side chains, and this model lacks their atoms"
        raise InputError(source, cause, "Give a model with all heavy atoms.")
    return found < full, (found == 0) & (full > 0)


def _reached(springs: Springs, shape: Array) -> Array:
    """Shape (residues,): which are joined by springs to a bead of the site's `shape`."""
    graph = coo_array((springs.k, tuple(springs.pairs.T)), (len(springs.owner),) * 2)
    piece = connected_components(graph, directed=False)[1]
    return np.bincount(springs.owner, np.isin(piece, piece[shape])) > 0


def _correlations(table: pd.DataFrame) -> pd.DataFrame:
    """Spearman's, of each predictor with the measured effects. Distance counts as closeness."""
    both = table.dropna(subset=["measured", "score"])
    both = both.assign(closeness=-both.distance)
    found = both[["score", "strain", "baseline", "packing", "closeness", "measured"]].rank().corr()
    found = found.measured.drop("measured").rename_axis("predictor").reset_index(name="spearman")
    return found.assign(residues=len(both))


def _scan(
    config: Protein,
    name: str,
    structure: Structure,
    selected: Collection[str],
    source: File | None,
    ensemble: Dihedrals | None = None,
    dropped: Collection[str] = (),
) -> Strains:
    site = config.sites[name]
    site = site if isinstance(site, Site) else Site(residues=site)
    if site.domains and not ensemble:
        cause = f"the site {name!r} names a domain, and this scan is of one structure"
        raise InputError(source, cause, "Give the domain's ranges, as in `domains/sizes.csv`.")
    items = site_items(site, ensemble, config) if ensemble else site.residues
    near, partner = touching(structure, site, name, source)
    chains = {label.partition(":")[0] for label in selected}
    kept = _model(structure, chains, [*partner, *dropped])[structure.atom_residue]
    if not kept.any():
        cause = f"the partner of the site {name!r} is all that was selected"
        raise InputError(source, cause, "Select the chain that is to be mutated.")
    model = structure.take(kept)
    check_limit("residues to scan", len(model.residues), source)
    labels, is_protein = np.array(model.labels), np.array(model.parents) != ""
    parents = dict(zip(model.labels, model.parents, strict=True))
    inside = np.isin(labels, near + find_members(parents, items, f"the site {name!r}", source))
    cut_short, bare = _side_chains(model, source)
    springs = Springs.of(model)
    if not len(shape := springs.shape(inside)):
        cause = f"the site {name!r} has no shape: of what is scanned, it holds "
        cause += listing(labels[inside].tolist()) or "nothing"
        raise InputError(source, cause, "Name two or more residues that lie together.")
    reached = _reached(springs, shape)
    listed = is_protein & ~inside & np.isin(labels, list(selected))
    if (rows := listed & ~bare & reached).sum() < FEWEST_SCORED:
        cause = f"only {counted(rows.sum(), 'residue')} outside the site {name!r} can be ranked"
        raise InputError(source, cause, "Choose a smaller site.")

    if ensemble and ensemble.structure:
        strain, margin = observed_strain(ensemble, ensemble.structure.take(kept), springs, shape)
    else:
        strain, margin = network_strain(springs, shape), None
    parts = {
        "strain": strain,
        "packing": packing(model),
        "distance": distance(model, inside),
    }
    table = pd.DataFrame({"residue": labels, **parts, "exposure": exposure(model)})
    ranked = scored(table[rows], None if margin is None else margin[rows])
    found = clusters(model, ranked)
    table = pd.concat([ranked, table[listed & ~rows].drop(columns="strain")])
    table = table[list(dict.fromkeys([*COLUMNS, *table]))].reset_index(drop=True)
    numbers = {label: number for number, own in enumerate(found, start=1) for label in own}
    table["cluster"] = table.residue.map(numbers).astype("Int64")

    lists = {
        "These residues touch nothing that leads to the site, and have no score": is_protein
        & ~reached,
        "These side chains are absent, and have no score": bare & ~inside,
        "These side chains lack atoms, and score as the shorter ones that they are": cut_short
        & ~bare,
    }
    warnings = [
        f"{why}: {listing(labels[own].tolist())}." for why, own in lists.items() if own.any()
    ]
    correlations, asked = None, config.scan[name]
    if asked.measured:
        effects, doubts = read_effects(asked.measured, asked.column, model)
        table["measured"] = table.residue.map(effects)
        correlations, warnings = _correlations(table), warnings + doubts
    shown = structure.take(kept | np.isin(structure.labels, partner)[structure.atom_residue])
    cofactors, frames = labels[~in_chains(model)].tolist(), ensemble.n_frames if ensemble else 1
    members, first = labels[inside].tolist(), shown.at(shown.xyz[:1])
    return Strains(
        name, table, members, found, correlations, first, partner, cofactors, frames, warnings
    )


def scan_structure(config: Protein, name: str) -> Strains:
    """Scan a site in the first model of a config's first structure."""
    path = structure_files(config.source.ensemble)[0]
    structure = variant_of(read_structure(path), config.sampling, path)
    try:
        chosen = select_labels(
            np.array(structure.labels)[in_chains(structure)].tolist(), config.source.select
        )
    except InputError as error:
        raise InputError(path, error.cause, error.remedy) from None
    left = drop(structure, config.sampling.drop if config.sampling else (), path).labels
    found = _scan(config, name, structure, chosen, path, dropped=set(structure.labels) - set(left))
    warnings = [f"Only the first model of {path.name} is scanned."] * has_several_models(path)
    return replace(found, warnings=warnings + confidence_warnings(path) + found.warnings)


def scan_ensemble(config: Protein, name: str, dihedrals: Dihedrals) -> Strains:
    """Scan a site in the chains that a `weighted` ensemble analyses, with its covariance."""
    if not dihedrals.footage or not (structure := dihedrals.snapshots(anew=True)):
        cause = "a scan needs coordinates, and an angle table has none"
        raise InputError(dihedrals.source, cause, "Give the trajectory, or one structure.")
    chained = np.array(structure.labels)[in_chains(structure)]
    chosen = [label for label in chained if NOT_SELECTED not in dihedrals.notes.get(label, "")]
    chosen = [a for a in chosen if a.split(":")[1] not in N_CAPS | C_CAPS]
    moving = dihedrals if dihedrals.n_frames > 1 else None
    return _scan(config, name, structure, chosen, dihedrals.source, moving)
