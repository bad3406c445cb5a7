"""The rotamers of the flexible model: where each holds its torsions, and what it costs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.spatial import KDTree

from rescca.protein import Structure, dihedral
from rescca.sampling.flexible.parameters import Parameters
from rescca.sampling.flexible.torsions import well
from rescca.sampling.rotamers.geometry import SIDE_CHAINS
from rescca.sampling.rotamers.library import well_slopes
from rescca.sampling.rotamers.sites import Site
from rescca.support import Array
from rescca.variables import SYMMETRIC_ACIDS, SYMMETRIC_RINGS, staggered_well

# A rotamer keeps an angle of the structure if it is within this, and no well is narrower than
# that, in degrees.
SAME_WELL, NARROWEST = 60.0, 8.0
# A factor on the library's deviations, which come from cooled crystals.
WIDENING = 1.25
# Stretched bonds and angles cannot take an atom this much farther from CB than any rotamer does.
STRETCH = 1.0
POLAR = ("ARG", "ASN", "ASP", "GLN", "GLU", "LYS", "SER")
# Within this many Å, an atom at the surface and one in the core have about so many heavy atoms.
BURIAL_REACH, EXPOSED_AND_BURIED = 8.0, (25, 80)


class Choices(NamedTuple):
    """The side chains that change rotamer, which are called sites, and their rotamers.

    Attributes
    ----------
    residue
        Shape (sites,).
    first_atom, atoms, depth
        Site s moves ``atoms[first_atom[s]:first_atom[s + 1]]``. The first `depth` chi angles turn
        an atom.
    torsions
        Shape (sites, 6): the rows of `Torsions` for phi, psi and chi1 to chi4, or −1.
    reach
        Shape (sites,): how far an atom can be from CB.
    first
        Shape (sites + 1,): site s has the rotamers ``first[s]:first[s + 1]``.
    energy, proposal
        Shape (rotamers,): a rotamer's own energy, and the probability that a move proposes it.
    chi, wells
        Shape (rotamers, 4) in radians, and (rotamers, 6, 3) in the order of `torsions`.
    """

    residue: Array
    first_atom: Array
    atoms: Array
    depth: Array
    torsions: Array
    reach: Array
    first: Array
    energy: Array
    proposal: Array
    chi: Array
    wells: Array


def departures(structure: Structure, site: Site) -> Array:
    """Shape (rotamers, angles): the structure's angles less each rotamer's, in degrees."""
    chi = dihedral(*structure.xyz[0, site.chi_atoms.T].astype(float))
    symmetric = (SYMMETRIC_RINGS | SYMMETRIC_ACIDS).get(site.kind)
    period = np.array([180.0 if f"chi{n + 1}" == symmetric else 360.0 for n in range(len(chi))])
    return (chi - site.rotamers.chi + period / 2) % period - period / 2


def burial(structure: Structure, sites: Sequence[Site]) -> Array:
    """Shape (sites,): from 0 to 1, by the mean number of atoms near each side chain's own.

    It is 0 for a side chain that its hydrogen bonds place, which the energy holds already.
    """
    xyz = structure.xyz[0]
    near = KDTree(xyz).query_ball_point(xyz, BURIAL_REACH, return_length=True)
    counts = [0 if site.kind in POLAR else near[site.atoms].mean() for site in sites]
    return np.interp(counts, EXPOSED_AND_BURIED, [0, 1])


def make_choices(
    structure: Structure, sites: Sequence[Site], rows: Array, wells: Array, fitted: Parameters
) -> Choices:
    """The rotamers of `sites`, whose torsions are the `rows`, of shape (sites, 6), of `wells`.

    A rotamer r has the energy prior × −ln p(r) − memory × burial × (angles kept), and a normalised
    von Mises well for each chi angle. To first order, p(r) follows phi and psi as the library has
    it: the rotamer adds prior × slope × sin(φ − φ₀) to the restraint on phi, and likewise for psi.
    """
    first = np.cumsum([0, *(len(site.rotamers.prior) for site in sites)])
    energy, proposal = np.zeros((2, first[-1]))
    chi, own = np.zeros((first[-1], 4)), np.zeros((first[-1], 6, 3))
    depth, reach = [], []
    memories, spans = fitted.memory * burial(structure, sites), map(slice, first, first[1:])
    for site, torsions, at, memory in zip(sites, rows, spans, memories, strict=True):
        means, count = site.rotamers.chi, site.rotamers.chi.shape[1]
        deviation = np.maximum(WIDENING * site.rotamers.deviation, NARROWEST)
        chi[at, :count], own[at, 2 : 2 + count] = np.radians(means), well(means, deviation)
        slopes = well_slopes(structure.parents[site.residue], *site.phi_psi)
        slopes = fitted.prior * slopes[staggered_well(means[:, 0])]
        for k in np.flatnonzero(torsions[:2] >= 0):
            cosine, sine, kappa = wells[torsions[k]]
            own[at, k] = wells[torsions[k]] + np.outer(slopes[:, k] / kappa, (sine, -cosine, 0))
        prior = fitted.prior * site.rotamers.prior
        # Whether each rotamer has the structure's chi1, and whether its chi2 as well.
        kept = np.cumprod(np.abs(departures(structure, site)[:, :2]) < SAME_WELL, axis=1)
        energy[at] = prior - memory * kept.sum(axis=1)
        energy[at] += np.log(special.i0e(own[at, 2:, 2])).sum(axis=1)
        proposal[at] = special.softmax(-prior)
        depth += _depths(site.kind)
        reach.append(np.linalg.norm(site.build(means) - site.known["CB"], axis=-1).max() + STRETCH)
    first_atom = np.cumsum([0, *(len(site.atoms) for site in sites)])
    atoms = np.array([atom for site in sites for atom in site.atoms], np.uint32)
    depths, reaches = np.array(depth, np.intp), np.array(reach, float)
    residues = np.array([site.residue for site in sites], np.intp)
    return Choices(
        residues, first_atom, atoms, depths, rows, reaches, first, energy, proposal, chi, own
    )


def _depths(kind: str) -> list[int]:
    """For each atom beyond CB, how many chi angles turn it."""
    depth: dict[str, int] = {}
    for atom in SIDE_CHAINS[kind]:
        depth[atom.name] = max(atom.chi, *(depth.get(name, 0) for name in atom.path.split()))
    return list(depth.values())
