"""From the plan of one starting structure to conformations, on a fixed or a flexible backbone."""

import os
import weakref
from collections.abc import Callable
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np

from rescca.sampling.chains import run_chains, stuck_sites
from rescca.sampling.fixed import protocols
from rescca.sampling.fixed.tables import WINDOW, tabulate
from rescca.sampling.flexible.chain import BURN_IN, Chain
from rescca.sampling.flexible.parameters import FITTED, Parameters
from rescca.sampling.flexible.system import make_system
from rescca.sampling.plan import Plan
from rescca.sampling.rotamers.sites import Site, make_sites
from rescca.settings import Sampling
from rescca.support import Array

# Proline's ring cannot close at a pucker more than so many deviations from a rotamer's mean.
MOST_PUCKER = 2.0


class Draws(NamedTuple):
    """Conformations, chain after chain.

    Attributes
    ----------
    lengths
        Of the Markov chains. Empty where the conformations are independent.
    energies
        Shape (conformations,), in kT.
    stuck
        The labels of the side chains on whose rotamers the chains disagree.
    coordinates
        Takes some conformations, and gives shape (conformations, atoms, 3), in Å.
    angles
        By column, shape (conformations,): the chi angles in degrees, if the backbone is fixed.
    """

    lengths: tuple[int, ...]
    energies: Array
    stuck: list[str]
    coordinates: Callable[[range], Array]
    angles: dict[str, Array]


def shares(total: int, parts: int) -> tuple[int, ...]:
    """`total` in `parts` whole numbers that differ by at most 1."""
    return tuple(total // parts + (part < total % parts) for part in range(parts))


def draw_fixed(plan: Plan, settings: Sampling, seed: int, threads: int) -> Draws:
    """Side chains on a fixed backbone, by either protocol."""
    structure, total = plan.structure, settings.conformations
    warmth = max(1.0, settings.temperature) if settings.protocol == "gibbs" else 1.0
    sites, model = tabulate(structure, make_sites(structure, plan.moving), WINDOW * warmth)
    lengths = shares(total, settings.chains) if settings.protocol == "gibbs" else ()
    if lengths:
        states = protocols.gibbs(model, lengths, settings.temperature, seed, threads)
    else:
        states = protocols.clamp(model, total, settings.fixed_fraction, seed, threads)
    rng = protocols.Purpose.JITTER.generator(seed)
    degrees = [_jitter(site, own, rng) for site, own in zip(sites, states.T, strict=True)]

    def coordinates(frames: range) -> Array:
        xyz, rows = np.repeat(structure.xyz[:1], len(frames), axis=0), np.array(frames, int)
        for site, chi in zip(sites, degrees, strict=True):
            xyz[:, site.atoms] = site.build(chi[rows].astype(float))
        return xyz

    labels = [structure.residues[i].label for i in plan.moving]
    angles: dict[str, Array] = {}
    for label, chi in zip(labels, degrees, strict=True):
        angles |= {f"{label}:chi{n}": values for n, values in enumerate(chi.T, start=1)}
    stuck = stuck_sites(states, lengths, labels)
    return Draws(lengths, model.energies(states), stuck, coordinates, angles)


def _jitter(site: Site, rotamers: Array, rng: np.random.Generator) -> Array:
    """Shape (frames, angles): each rotamer's mean plus Gaussian noise of its deviation."""
    noise = rng.standard_normal((len(rotamers), site.rotamers.chi.shape[1]))
    if site.kind == "PRO":  # the ring puckers as one, with chi2 opposed to chi1
        pucker = np.clip(noise[:, 0], -MOST_PUCKER, MOST_PUCKER)
        noise = np.column_stack([pucker, -pucker])
    chi = site.rotamers.chi[rotamers] + noise * site.rotamers.deviation[rotamers]
    return ((chi + 180.0) % 360.0 - 180.0).astype(np.float32)


def draw_flexible(
    plan: Plan, settings: Sampling, seed: int, threads: int, fitted: Parameters = FITTED
) -> Draws:
    """A Boltzmann sample with every atom in motion. Its coordinates wait in a temporary file.

    The file is not mapped, as its pages would then count towards a job's memory.
    """
    structure, lengths = plan.structure, shares(settings.conformations, settings.chains)
    turning = [i for i in plan.moving if structure.parents[i] != "PRO"]
    sites = make_sites(structure, turning)
    system = make_system(plan, sites, fitted, settings.temperature)
    chains = [Chain(system, np.random.default_rng([seed, i])) for i in range(len(lengths))]
    starts = np.cumsum([0, *lengths])
    energies, states = np.empty(starts[-1]), np.empty((starts[-1], len(sites)), np.uint8)
    file, size = TemporaryFile(), 12 * len(structure.atom_names)  # noqa: SIM115

    def advance(i: int, step: int) -> None:
        chain, frame = chains[i], starts[i] + step
        chain.advance(step)
        if step >= 0:
            os.pwrite(file.fileno(), chain.xyz.astype(np.float32).tobytes(), frame * size)
            energies[frame] = chain.energy * settings.temperature
            states[frame] = chain.rotamers - system.choices.first[:-1]

    def coordinates(frames: range) -> Array:
        rows = (os.pread(file.fileno(), size, frame * size) for frame in frames)
        return np.frombuffer(b"".join(rows), np.float32).reshape(len(frames), -1, 3)

    weakref.finalize(coordinates, file.close)
    run_chains(advance, lengths, BURN_IN, threads)
    stuck = stuck_sites(states, lengths, [structure.residues[i].label for i in turning])
    return Draws(lengths, energies, stuck, coordinates, {})
