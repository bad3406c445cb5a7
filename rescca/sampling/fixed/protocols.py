"""The packer and the two sampling protocols, on `EnergyTables`."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
from numpy.random import Generator

from rescca.sampling.chains import run_chains
from rescca.sampling.fixed.blocks import PER_SITE, Cliques, grow_blocks
from rescca.sampling.fixed.moves import Walk, sweep_blocks, sweep_sites
from rescca.sampling.fixed.tables import EnergyTables
from rescca.support import Array, parallel_list

# Clamped conformations that share a generator.
BATCH = 50
COOLING = np.geomspace(3.0, 0.3, 16)
POLISHING_SWEEPS = 4
RESTARTS = 30
BURN_IN = 200
SITE_SWEEPS = 3
# Far above any real energy, and small enough to leave the others their precision.
FORBIDDEN = 1e5


class Purpose(IntEnum):
    """The uses of random numbers. Each task has its own generator, so threads change nothing."""

    BLOCKS = 0
    PACK = 1
    CLAMP = 2
    GIBBS = 3
    JITTER = 4

    def generator(self, seed: int, task: int = 0) -> Generator:
        """The generator of one task."""
        return np.random.default_rng([seed, self.value, task])


class Walker:
    """A state that starts at random and moves, with `single` in place of the model's own."""

    def __init__(self, model: EnergyTables, blocks: Cliques, single: Array, rng: Generator) -> None:
        self.rng, self.state = rng, rng.integers(model.sizes)
        self._walk = Walk.of(model, blocks, single, self.state)

    def move_sites(self, temperatures: Array) -> None:
        """Redraw each site alone, once per temperature."""
        random = self.rng.random((len(temperatures), len(self.state)))
        sweep_sites(self._walk, temperatures, random)

    def move_blocks(self, temperature: float, sweeps: int = 1) -> None:
        """Redraw `sweeps` random blocks of each site."""
        sites = len(self.state)
        order = (self.rng.integers(PER_SITE, size=(sweeps, sites)) * sites + range(sites)).ravel()
        sweep_blocks(self._walk, order, temperature, self.rng.random(len(order)))

    def minimise(self) -> Array:
        """Anneal, then solve blocks exactly. The effort is linear in the number of sites."""
        self.move_sites(COOLING)
        self.move_blocks(0.0, POLISHING_SWEEPS)
        return self.state


def pack(model: EnergyTables) -> Array:
    """The lowest-energy state that `RESTARTS` runs of the packer find."""
    blocks, rng = grow_blocks(model, Purpose.BLOCKS.generator(0)), Purpose.PACK.generator(0)
    runs = np.array([Walker(model, blocks, model.single, rng).minimise() for _ in range(RESTARTS)])
    return runs[model.energies(runs).argmin()]


def clamped(model: EnergyTables, share: float, rng: Generator) -> Array:
    """Single energies that hold each site, with probability `share`, at a uniformly drawn rotamer.

    Sites are chosen independently. With an exact count, fixing one site would make every other
    less likely to be fixed, and the analysis would find that as coupling at any distance.
    """
    sizes = model.sizes
    forbidden = np.repeat(rng.random(len(sizes)) < share, sizes)
    forbidden[model.first[:-1] + rng.integers(sizes)] = False
    return model.single + FORBIDDEN * forbidden


def clamp(
    model: EnergyTables, conformations: int, fixed_fraction: float, seed: int = 0, threads: int = 1
) -> Array:
    """Fix a random share of the sites at uniformly drawn rotamers, pack the rest, and repeat.

    Returns shape (conformations, sites).
    """
    blocks = grow_blocks(model, Purpose.BLOCKS.generator(seed))
    states = np.empty((conformations, len(model.sizes)), dtype=np.uint8)

    def fill(batch: int) -> None:
        rng = Purpose.CLAMP.generator(seed, batch)
        for row in states[batch * BATCH : (batch + 1) * BATCH]:
            row[:] = Walker(model, blocks, clamped(model, fixed_fraction, rng), rng).minimise()

    batches = range(-(-conformations // BATCH))
    parallel_list(fill, batches, threads, f"Batches of {BATCH} conformations")
    return states


def gibbs(
    model: EnergyTables, lengths: Sequence[int], temperature: float, seed: int = 0, threads: int = 1
) -> Array:
    """Draw states with probability ∝ exp(−E / temperature), from independent Markov chains.

    Each chain starts at random, cools to the temperature and discards `BURN_IN` steps. A step is
    `SITE_SWEEPS` sweeps over the sites and one over blocks. Returns shape (sum of lengths, sites),
    chain after chain.
    """
    blocks = grow_blocks(model, Purpose.BLOCKS.generator(seed))
    states = np.empty((sum(lengths), len(model.sizes)), dtype=np.uint8)
    chains = np.split(states, np.cumsum(lengths)[:-1])
    walkers = [
        Walker(model, blocks, model.single, Purpose.GIBBS.generator(seed, chain))
        for chain in range(len(lengths))
    ]
    burn_in = np.maximum(temperature, np.geomspace(3.0, temperature**2 / 3.0, BURN_IN))

    def advance(chain: int, step: int) -> None:
        now = float(burn_in[step] if step < 0 else temperature)
        walkers[chain].move_sites(np.full(SITE_SWEEPS, now))
        walkers[chain].move_blocks(now)
        if step >= 0:
            chains[chain][step] = walkers[chain].state

    run_chains(advance, lengths, BURN_IN, threads)
    return states
