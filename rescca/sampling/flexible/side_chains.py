"""The rotamers of the flexible model: where each holds its torsions, and what it costs."""

from collections.abc import Sequence

import numpy as np
from scipy import special
from scipy.spatial import KDTree

from rescca.protein import CHI_ATOMS, Structure, dihedral
from rescca.sampling.flexible.parameters import Parameters
from rescca.sampling.flexible.terms import Choices
from rescca.sampling.rotamers.geometry import SIDE_CHAINS
from rescca.sampling.rotamers.library import well_slopes
from rescca.sampling.rotamers.sites import Site
from rescca.support import Array
from rescca.variables import staggered_well

# The end groups that look the same after half a turn, with the index of that angle.
SYMMETRIC = {"ASP": 1, "GLU": 2, "PHE": 1, "TYR": 1}
# A rotamer keeps an angle of the structure if it is within this, and no well is narrower than
# that, in degrees.
SAME_WELL, NARROWEST = 60.0, 8.0
# Stretched bonds and angles cannot take an atom this much farther from CB than any rotamer does.
STRETCH = 1.0
POLAR = ("ARG", "ASN", "ASP", "GLN", "GLU", "LYS", "SER")
# Within this many Å, an atom at the surface and one in the core have about so many heavy atoms.
BURIAL_REACH, EXPOSED_AND_BURIED = 8.0, (25, 80)


def well(mean: Array, deviation: Array | float) -> Array:
    """Shape (..., 3): the `Torsions.wells` for a mean and a standard deviation in degrees."""
    angle, kappa = np.radians(mean), np.radians(deviation) ** -2.0
    return np.stack([kappa * np.cos(angle), kappa * np.sin(angle), kappa + 0 * angle], axis=-1)


def site_atoms(structure: Structure, site: Site) -> dict[str, int]:
    """The atoms of a site's residue, by name."""
    start, stop = np.searchsorted(structure.atom_residue, [site.residue, site.residue + 1]).tolist()
    return dict(zip(structure.atom_names[start:stop].tolist(), range(start, stop), strict=True))


def chi_atoms(structure: Structure, site: Site) -> Array:
    """Shape (angles, 4): the atoms of each chi angle."""
    index = site_atoms(structure, site)
    quartets = CHI_ATOMS[structure.parents[site.residue]]
    return np.array([[index[name] for name in quartet] for quartet in quartets])


def departures(structure: Structure, site: Site) -> Array:
    """Shape (rotamers, angles): the structure's angles less each rotamer's, in degrees."""
    chi = dihedral(*structure.xyz[0, chi_atoms(structure, site).T].astype(float))
    period = np.where(np.arange(len(chi)) == SYMMETRIC.get(site.kind), 180.0, 360.0)
    return (chi - site.rotamers.chi + period / 2) % period - period / 2


def kept_angles(departure: Array) -> Array:
    """Shape (rotamers,): 1 for one with the structure's chi1, 2 if with its chi2 too, else 0."""
    return np.cumprod(np.abs(departure[:, :2]) < SAME_WELL, axis=1).sum(axis=1)


def burial(structure: Structure, sites: Sequence[Site]) -> Array:
    """Shape (sites,): from 0 to 1, by the mean number of atoms near each side chain's own.

    It is 0 for a side chain that its hydrogen bonds place, which the energy holds already.
    """
    xyz = structure.xyz[0]
    near = KDTree(xyz).query_ball_point(xyz, BURIAL_REACH, return_length=True)
    counts = [near[site.atoms].mean() * (site.kind not in POLAR) for site in sites]
    return np.interp(counts, EXPOSED_AND_BURIED, [0, 1])


def make_choices(
    structure: Structure,
    sites: Sequence[Site],
    rows: Array,
    wells: Array,
    parameters: Parameters,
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
    memories, spans = parameters.memory * burial(structure, sites), map(slice, first, first[1:])
    for site, torsions, at, memory in zip(sites, rows, spans, memories, strict=True):
        means, count = site.rotamers.chi, site.rotamers.chi.shape[1]
        deviation = np.maximum(parameters.widening * site.rotamers.deviation, NARROWEST)
        chi[at, :count], own[at, 2 : 2 + count] = np.radians(means), well(means, deviation)
        slopes = well_slopes(structure.parents[site.residue], *site.phi_psi)
        slopes = parameters.prior * slopes[staggered_well(means[:, 0])]
        for k in np.flatnonzero(torsions[:2] >= 0):
            cosine, sine, kappa = wells[torsions[k]]
            own[at, k] = wells[torsions[k]] + np.outer(slopes[:, k] / kappa, (sine, -cosine, 0))
        prior = parameters.prior * site.rotamers.prior
        energy[at] = prior - memory * kept_angles(departures(structure, site))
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
