"""Side chains on a fixed backbone: from a plan to rotamers, angles and coordinates."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rescca.sampling.draws import Draws, shares
from rescca.sampling.fixed import protocols
from rescca.sampling.fixed.tables import WINDOW, tabulate
from rescca.sampling.plan import Plan
from rescca.sampling.rotamers.sites import Site, make_sites
from rescca.settings import Sampling

# Proline's ring cannot close at a pucker more than so many deviations from a rotamer's mean.
MOST_PUCKER = 2.0


def draw(plan: Plan, settings: Sampling, seed: int, threads: int) -> Draws:
    """Sample by either protocol."""
    structure, total = plan.structure, settings.conformations
    warmth = max(1.0, settings.temperature) if settings.protocol == "gibbs" else 1.0
    sites, model = tabulate(structure, list(make_sites(structure, plan.moving)), WINDOW * warmth)
    lengths = shares(total, settings.chains) if settings.protocol == "gibbs" else ()
    if lengths:
        states = protocols.gibbs(model, lengths, settings.temperature, seed, threads)
    else:
        states = protocols.clamp(model, total, settings.fixed_fraction, seed, threads)
    degrees, counts = _jitter(sites, states, seed), [site.rotamers.chi.shape[1] for site in sites]
    labels = [structure.residues[site.residue].label for site in sites]
    columns = [
        f"{a}:chi{n + 1}" for a, count in zip(labels, counts, strict=True) for n in range(count)
    ]

    def coordinates(frames: range) -> NDArray[np.float32]:
        xyz = np.repeat(structure.xyz[:1], len(frames), axis=0)
        for site, chi in zip(
            sites, np.split(degrees[frames], np.cumsum(counts)[:-1], axis=1), strict=True
        ):
            xyz[:, site.atoms] = site.build(chi.astype(np.float64))
        return xyz

    angles = dict(zip(columns, degrees.T, strict=True))
    return Draws(lengths, model.energies(states), labels, states, coordinates, angles)


def _jitter(sites: Sequence[Site], states: protocols.States, seed: int) -> NDArray[np.float32]:
    """Shape (frames, angles): each rotamer's mean plus Gaussian noise of its deviation."""
    rng = protocols.Purpose.JITTER.generator(seed)
    bounds = np.cumsum([0, *(site.rotamers.chi.shape[1] for site in sites)])
    degrees = np.empty((len(states), bounds[-1]), dtype=np.float32)
    for site, rotamer, start, stop in zip(sites, states.T, bounds[:-1], bounds[1:], strict=True):
        noise = rng.standard_normal((len(states), stop - start))
        if site.kind == "PRO":  # the ring puckers as one, with chi2 opposed to chi1
            pucker = np.clip(noise[:, 0], -MOST_PUCKER, MOST_PUCKER)
            noise = np.column_stack([pucker, -pucker])
        chi = site.rotamers.chi[rotamer] + noise * site.rotamers.deviation[rotamer]
        degrees[:, start:stop] = (chi + 180.0) % 360.0 - 180.0
    return degrees
