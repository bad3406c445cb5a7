"""Every atom in motion: from a plan to Markov chains, whose coordinates wait on disk."""

import os
import weakref
from tempfile import TemporaryFile

import numpy as np

from rescca.sampling.draws import Draws, shares
from rescca.sampling.flexible.chain import BURN_IN, Chain
from rescca.sampling.flexible.parameters import Parameters
from rescca.sampling.flexible.system import make_system
from rescca.sampling.plan import Plan
from rescca.sampling.rotamers.sites import make_sites
from rescca.settings import Sampling
from rescca.support import Array, parallel_list, track

# Each chain takes this many steps between two looks at the progress, or at an interrupt.
BATCH = 25
_FITTED = Parameters()


class _Spool:
    """(frames, atoms, 3) coordinates in a temporary file."""

    def __init__(self, atoms: int) -> None:
        self._file, self._size = TemporaryFile(), 12 * atoms  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def put(self, frame: int, xyz: Array) -> None:
        os.pwrite(self._file.fileno(), xyz.astype(np.float32).tobytes(), frame * self._size)

    def get(self, frames: range) -> Array:
        rows = (os.pread(self._file.fileno(), self._size, frame * self._size) for frame in frames)
        return np.frombuffer(b"".join(rows), np.float32).reshape(len(frames), -1, 3)


def draw(
    plan: Plan, settings: Sampling, seed: int, threads: int, parameters: Parameters = _FITTED
) -> Draws:
    """A Boltzmann sample of the flexible model."""
    structure, lengths = plan.structure, shares(settings.conformations, settings.chains)
    turning = [i for i in plan.moving if structure.parents[i] != "PRO"]
    sites = list(make_sites(structure, turning))
    system = make_system(structure, plan.free, sites, parameters, settings.temperature)
    chains = [Chain(system, np.random.default_rng([seed, i])) for i in range(len(lengths))]
    spool, starts = _Spool(len(structure.atom_names)), np.cumsum([0, *lengths])
    energies, states = np.empty(starts[-1]), np.empty((starts[-1], len(sites)), np.uint8)

    def advance(task: tuple[int, int]) -> None:
        i, first = task
        for step in range(first, min(first + BATCH, lengths[i])):
            chains[i].advance(tuning=step + BURN_IN if step < 0 else None)
            if step >= 0:
                frame = starts[i] + step
                spool.put(frame, chains[i].xyz)
                energies[frame] = chains[i].energy * settings.temperature
                states[frame] = chains[i].rotamers - system.choices.first[:-1]

    batches = range(-BURN_IN, lengths[0], BATCH)
    for first in track(batches, "Sampling", len(batches)):
        parallel_list(advance, [(i, first) for i in range(len(chains))], threads)
    labels = [structure.residues[i].label for i in turning]
    return Draws(lengths, energies, labels, states, spool.get, {})
