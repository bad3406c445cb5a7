"""A Markov chain whose states have probability ∝ exp(−E)."""

from copy import deepcopy

import numpy as np

from rescca.sampling.flexible.contacts import Nearby
from rescca.sampling.flexible.moves import glide, jump
from rescca.sampling.flexible.system import System

OFFERS = 6
BURN_IN = 150
FIRST_STEP = 1.5
ACCEPTANCE = 0.72


class Chain:
    """A state of a `System` that moves.

    Attributes
    ----------
    system
        With torsions of its own, as their wells follow the rotamers.
    xyz, rotamers
        Shape (atoms, 3) in Å, and (sites,): rows of the system's choices.
    energy
        Of that state, once it has moved.
    """

    def __init__(self, system: System, rng: np.random.Generator) -> None:
        self.system = system._replace(torsions=deepcopy(system.torsions))
        self.xyz, self.rotamers = system.springs.home.copy(), system.rotamers.copy()
        self.rng, self.step, self.energy = rng, FIRST_STEP, np.nan
        self.nearby = Nearby.of(system.contacts)

    def move_atoms(self) -> float:
        """Move all atoms by hybrid Monte Carlo, and return the probability of acceptance."""
        momentum = self.rng.standard_normal(self.xyz.shape)
        kinetic = np.square(momentum).sum() / 2
        trial, step = self.xyz.copy(), self.step * self.rng.uniform(0.85, 1.15)
        before, after = glide(self.system, self.nearby, trial, momentum, step)
        excess = after - before + np.square(momentum).sum() / 2 - kinetic
        chance = float(np.exp(-max(excess, 0.0))) if np.isfinite(excess) else 0.0
        accepted = self.rng.random() < chance
        self.xyz, self.energy = (trial, after) if accepted else (self.xyz, before)
        self.energy += self.system.choices.energy[self.rotamers].sum()
        return chance

    def advance(self, number: int) -> None:
        """Go to that conformation. Those from −`BURN_IN` to −1 also tune the time step."""
        chance = self.move_atoms()
        if number < 0:
            self.step *= np.exp((chance - ACCEPTANCE) * 3 / (number + BURN_IN + 10))
        random = self.rng.random((len(self.rotamers), OFFERS, 2))
        self.energy += jump(self.system, self.nearby, self.xyz, self.rotamers, random)
