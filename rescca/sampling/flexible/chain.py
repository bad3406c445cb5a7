"""A Markov chain whose states have probability ∝ exp(−E)."""

import numpy as np

from rescca.sampling.flexible.contacts import Nearby
from rescca.sampling.flexible.moves import MOST_ATOMS, glide, jump
from rescca.sampling.flexible.terms import System

STEPS = 8
OFFERS = 6
BURN_IN = 150
FIRST_STEP = 1.5
ACCEPTANCE = 0.72


class Chain:
    """A state of a `System` that moves.

    Attributes
    ----------
    xyz, rotamers
        Shape (atoms, 3) in Å, and (sites,): rows of the system's choices.
    energy
        Of that state, once it has moved.
    """

    def __init__(self, system: System, rng: np.random.Generator) -> None:
        self.system, self.rng, self.step, self.energy = system, rng, FIRST_STEP, np.nan
        self.xyz, self.rotamers = system.springs.home.copy(), system.rotamers.copy()
        self.torsions = system.torsions._replace(wells=system.torsions.wells.copy())
        self.nearby = Nearby.of(system.contacts)

    def move_atoms(self, steps: int = STEPS) -> float:
        """Move all atoms by hybrid Monte Carlo, and return the probability of acceptance."""
        springs, _, contacts, _, inertia, _ = self.system
        momentum = self.rng.standard_normal(self.xyz.shape)
        kinetic = np.square(momentum).sum() / 2
        trial, step = self.xyz.copy(), self.step * self.rng.uniform(0.85, 1.15)
        terms = (springs, self.torsions, contacts, self.nearby, inertia)
        before, after = glide(*terms, trial, momentum, np.empty_like(trial), step, steps)
        excess = after - before + np.square(momentum).sum() / 2 - kinetic
        chance = float(np.exp(-max(excess, 0.0))) if np.isfinite(excess) else 0.0
        accepted = self.rng.random() < chance
        self.xyz, self.energy = (trial, after) if accepted else (self.xyz, before)
        self.energy += self.system.choices.energy[self.rotamers].sum()
        return chance

    def move_rotamers(self, offers: int = OFFERS) -> None:
        """Offer every site other rotamers."""
        random = self.rng.random((len(self.rotamers), offers, 2))
        terms = (self.system.choices, self.torsions, self.system.contacts, self.nearby)
        self.energy += jump(*terms, self.xyz, self.rotamers, random, np.empty((MOST_ATOMS, 3)))

    def advance(self, tuning: int | None = None) -> None:
        """Go to the next conformation. Step `tuning` of the burn-in also tunes the time step."""
        chance = self.move_atoms()
        if tuning is not None:
            self.step *= np.exp((chance - ACCEPTANCE) * 3 / (tuning + 10))
        self.move_rotamers()
