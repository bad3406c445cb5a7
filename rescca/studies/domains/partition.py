"""A protein's rigid domains, their hinges, and what passes between them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, groupby, pairwise
from numbers import Integral

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from rescca.ensemble import SNAPSHOTS, Dihedrals, check_ensemble, kish_size
from rescca.kernel import subsample
from rescca.protein import Residue, Structure, as_ranges, superpose
from rescca.settings import Protein, Site
from rescca.significance import NEAR, SUPPORTED_Q
from rescca.studies.domains.bodies import distance_variance, rigid_bodies, rotation_range
from rescca.support import Array, InputError, check_limit, counted, listing
from rescca.variables import NOT_SELECTED, alpha_carbons, check_chains

# More frames than this are thinned, by their weights.
MOST_FRAMES = 256

# A hinge takes this many residues from either domain. Stretches under twice that make none.
HINGE = 2


@dataclass(frozen=True, eq=False, repr=False)
class Bodies:
    """The parts of a protein that move as rigid bodies.

    Attributes
    ----------
    residues
        A row per amino acid, in file order: `residue`, `domain` (from 1 by falling size; 0 for
        none) and `hinge`.
    table
        A row per `domain`: its `size`, its `residues` as ranges, and the `fluctuation` within it.
    pairs
        A row per two domains, `first` and `second`: the range of their `rotation` in degrees, the
        `fluctuation` between them, and their `hinges` as ranges.
    fluctuation
        Residue by residue: the standard deviation of the distance between the CA atoms, in Å. The
        tables hold its root mean square.
    """

    residues: pd.DataFrame
    table: pd.DataFrame
    pairs: pd.DataFrame
    fluctuation: pd.DataFrame
    structure: Structure | None = None

    @property
    def members(self) -> dict[str, list[str]]:
        """The labels of ``Domain 1``, ``Domain 2``, …"""
        groups = self.residues[self.residues.domain > 0].groupby("domain").residue
        return {f"Domain {number}": list(own) for number, own in groups}

    @property
    def sites(self) -> dict[str, list[str]]:
        """The ranges of ``domain1``, ``domain2``, …, as `sites` takes them."""
        return {f"domain{row.domain}": row.residues.split(", ") for row in self.table.itertuples()}


def _hinges(residues: Sequence[Residue], domain: Array) -> dict[frozenset[int], Array]:
    """By pair of domains, a mask of where a chain passes from one to the other, with any linker."""
    runs = [
        list(run)
        for _, run in groupby(range(len(domain)), lambda i: (residues[i].chain, domain[i]))
    ]
    found = dict[frozenset[int], Array]()
    for before, after in pairwise(run for run in runs if domain[run[0]] and len(run) >= 2 * HINGE):
        i, j = before[-HINGE], after[HINGE - 1]
        if domain[i] != domain[j] and residues[i].chain == residues[j].chain:
            found.setdefault(frozenset(domain[[i, j]]), np.zeros(len(domain), bool))[i : j + 1] = (
                True
            )
    return found


def domains_of(
    labels: Sequence[str], xyz: Array, weights: Array, count: int | None = None
) -> Bodies:
    """The domains of (frames, R, 3) CA coordinates in Å, under (frames,) weights of sum 1."""
    frames, weights = subsample(weights, MOST_FRAMES, 0)
    xyz, residues = xyz[frames].astype(float), list(map(Residue.parse, labels))
    variance = distance_variance(xyz, weights)
    spans = np.array([pdist(own[:: len(own) // 100 + 1]) for own in xyz])
    central = np.square(spans - weights @ spans).sum(axis=1).argmin()
    domain = rigid_bodies(variance, xyz[central], kish_size(weights), count)
    members = {number: domain == number for number in range(1, domain.max() + 1)}
    turns = {k: superpose(xyz[:, own], xyz[0, own]).rotation for k, own in members.items()}
    hinges, nowhere = _hinges(residues, domain), np.zeros(len(domain), bool)

    def fluctuation(a: int, b: int) -> float:
        return float(np.sqrt(variance[np.ix_(members[a], members[b])].mean()))

    def describe(a: int, b: int) -> tuple[int, int, float, float, str]:
        joints = as_ranges(residues, hinges.get(frozenset((a, b)), nowhere))
        return a, b, rotation_range(turns[a], turns[b], weights), fluctuation(a, b), joints

    hinge = np.any([nowhere, *hinges.values()], axis=0)
    rows = [
        (k, own.sum(), as_ranges(residues, own), fluctuation(k, k)) for k, own in members.items()
    ]
    pairs = [describe(a, b) for a, b in combinations(members, 2)]
    return Bodies(
        pd.DataFrame({"residue": labels, "domain": domain, "hinge": hinge}),
        pd.DataFrame(rows, columns=["domain", "size", "residues", "fluctuation"]),
        pd.DataFrame(pairs, columns=["first", "second", "rotation", "fluctuation", "hinges"]),
        pd.DataFrame(np.sqrt(variance, dtype=np.float32), list(labels), list(labels)),
    )


def _trace(ensemble: Dihedrals) -> tuple[Structure, list[str], Array, Array]:
    """Snapshots, the selected amino acids, their (frames, R, 3) CA atoms, and the weights."""
    if not ensemble.footage or not (structure := ensemble.snapshots(SNAPSHOTS)):
        cause = "domains need coordinates, and this ensemble has only a table of angles"
        raise InputError(ensemble.source, cause, "Give the trajectory or the structures instead.")
    atoms = {structure.labels[structure.atom_residue[i]]: i for i in alpha_carbons(structure)}
    labels = [label for label in atoms if NOT_SELECTED not in ensemble.notes.get(label, "")]
    xyz = structure.xyz[:, [atoms[a] for a in labels]]
    # A backbone that was drawn many times, or kept while its side chains moved, is one sample.
    _, rows, counts = np.unique(xyz[:, :: len(labels) // 8 + 1], True, return_counts=True, axis=0)
    order = rows.argsort()
    return structure.at(structure.xyz[:1]), labels, xyz[rows[order]], counts[order] / len(xyz)


def find_domains(ensemble: Dihedrals, count: int | None = None) -> Bodies:
    """The rigid domains of an ensemble: `count` of them, or as many as can be told apart."""
    check_ensemble(ensemble, "ensemble")
    if count is not None and (
        isinstance(count, bool) or not isinstance(count, Integral) or count < 1
    ):
        raise InputError(
            None, f"`count` is {count!r}", "Give a whole number from 1, or leave it out."
        )
    source, (structure, labels, xyz, weights) = ensemble.source, _trace(ensemble)
    if np.count_nonzero(ensemble.probabilities) < 2:
        cause = "there is only one conformation, and domains show in how conformations differ"
        raise InputError(
            source, cause, "Give a trajectory, or two structures such as open and closed."
        )
    if len(xyz) < 2 and ensemble.energies is not None:
        cause = "these conformations were sampled on a fixed backbone, which has no domains to move"
        raise InputError(
            source, cause, "Set `sampling: {backbone: flexible}`, or give a trajectory."
        )
    if len(labels) < 6:
        cause = f"domains need the CA atoms of 6 residues, and this has {len(labels)}"
        raise InputError(source, cause, "Widen `select`.")
    check_limit("residues with angles", len(labels), source)
    check_chains(ensemble.structure, labels, source)
    found = domains_of(labels, xyz, weights, count)
    if len(found.table) < (count or 0):
        cause = (
            f"`count` is {count}, but the motion shows {counted(len(found.table), 'part')} at most"
        )
        raise InputError(source, cause, "Lower it, or leave it out.")
    return replace(found, structure=structure)


def site_items(site: Site, ensemble: Dihedrals, config: Protein) -> tuple[str, ...]:
    """A site's `residues`, with the ranges of each domain that it names."""
    if not site.domains:
        return site.residues
    found = find_domains(ensemble, config.domains.number if config.domains else None).sites
    for item, number in site.domains.items():
        if not 0 < number <= len(found):
            cause = f"a site names {item}, and the protein has {counted(len(found), 'domain')}"
            raise InputError(ensemble.source, cause, "Name another, or set `domains.count`.")
    ranges = {item: found[f"domain{number}"] for item, number in site.domains.items()}
    return tuple(own for item in site.residues for own in ranges.get(item, [item]))


def with_couplings(domains: Bodies, pairs: pd.DataFrame) -> Bodies:
    """The domains, whose `pairs` gain what an analysis's `pairs` hold across each interface.

    `contacts` counts the pairs of residues that are `NEAR`, and `couplings` those of them with a
    supported direct score. `coupling` sums their strengths, and `strongest` names the first.
    """
    near, domain = pairs[pairs.distance < NEAR], domains.residues.set_index("residue").domain
    sides = np.sort([near.residue_a.map(domain), near.residue_b.map(domain)], axis=0)
    rows = []
    for a, b in zip(domains.pairs["first"], domains.pairs.second, strict=True):
        across = near[(sides[0] == a) & (sides[1] == b)]
        held = across[across.direct_q < SUPPORTED_Q].sort_values("strength", ascending=False)
        names = [f"{row.residue_a}–{row.residue_b}" for row in held.itertuples()]
        rows.append((len(across), len(held), held.strength.sum(), listing(names, 3)))
    found = pd.DataFrame(rows, columns=["contacts", "couplings", "coupling", "strongest"])
    return replace(domains, pairs=domains.pairs.join(found))
