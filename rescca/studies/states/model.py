"""The model of the states: fitted to one ensemble, and applied to that or to another."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.cluster.vq import vq

from rescca.ensemble import Dihedrals, arrange, kish_size, replica_of
from rescca.kernel import angle_folds, chunks_of, subsample
from rescca.significance import BLOCKS, Blocks, Sample
from rescca.studies.states.course import basins, likeliest_path
from rescca.studies.states.mixture import POSES, Mixture, find_poses, fit_mixture
from rescca.studies.states.modes import Modes
from rescca.support import Array, InputError

# States rest on up to this many residues, with this share of the largest loading in some mode.
MOST_RESIDUES, LEAST_LOADING = 24, 0.05

FITTED_FRAMES = 4096

# A class that was not asked for needs this share of the weight, and this many frames.
RAREST, FEWEST = 0.01, 5


class Reading(NamedTuple):
    """Each frame's (n,) state from 0, (n, m) modes and (n, residues) poses."""

    states: Array
    modes: Array
    poses: Array


@dataclass(frozen=True, eq=False)
class StateModel:
    """What tells the states apart.

    Attributes
    ----------
    poses
        By label, for the residues that define the states: the `find_poses` of their `Modes.part`.
    mixture, states
        The classes, over the poses of all those residues in turn; and the state of each.
    """

    modes: Modes
    poses: dict[str, Array]
    mixture: Mixture
    states: Array

    def read(self, dihedrals: Dihedrals) -> Reading:
        """Place every frame of an ensemble. Positions must be superposed as the model's were."""
        for label, names in self.modes.variables.items():
            if label not in dihedrals.spans or dihedrals.angle_names(label) != names:
                cause = f"the states need {label} with just the variables {', '.join(names)}"
                raise InputError(dihedrals.source, cause, "Load both ensembles alike.")
        count, shares = dihedrals.n_frames, np.bincount(self.states, self.mixture.shares)
        modes = np.zeros((count, len(self.modes.strengths)), np.float32)
        fits = np.zeros((count, len(shares)), np.float32)
        poses, labels = np.zeros((count, len(self.poses)), np.uint8), list(self.poses)
        starts = np.cumsum([0, *map(len, self.poses.values())])
        for rows in (slice(own.start, own.stop) for own in chunks_of(range(count))):
            for label in self.modes.parts:
                modes[rows] += (part := self.modes.part(dihedrals, label, rows))
                if label in self.poses:
                    nearest = vq(part[:, self.modes.strengths > 0], self.poses[label])[0]
                    poses[rows, labels.index(label)] = starts[labels.index(label)] + nearest
            marks = np.zeros((rows.stop - rows.start, starts[-1]), np.float32)
            np.put_along_axis(marks, poses[rows], 1, axis=1)
            members = self.mixture.posterior(marks)[0].T @ np.eye(len(shares))[self.states]
            fits[rows] = np.log(members / shares)
        states, arranged = np.argmax(fits + np.log(shares), axis=1), arrange(dihedrals)
        if dihedrals.energies is None:
            bounds = arranged.dihedrals.replica_bounds
            states[arranged.frames] = likeliest_path(fits[arranged.frames], shares, bounds)
        return Reading(states, modes, poses)

    def ranked(self, dihedrals: Dihedrals, frames: Array) -> tuple["StateModel", Reading]:
        """With only the states that `frames` are in, by falling population; and its reading."""
        reading = self.read(dihedrals)
        if not (seen := np.isin(self.states, reading.states[frames])).all():
            states = np.unique(self.states[seen], return_inverse=True)[1]
            fewer = replace(self, mixture=self.mixture.only(seen), states=states)
            return fewer.ranked(dihedrals, frames)
        rank = np.argsort(-np.bincount(reading.states, dihedrals.probabilities)).argsort()
        ranked = replace(self, states=rank[self.states])
        return ranked, reading._replace(states=rank[reading.states])


def plain_variables(dihedrals: Dihedrals, modes: Modes, label: str, frames: Array) -> Array:
    """Shape (frames, d): each angle's cosine and sine, with a variance of 1; and any `Linear`."""
    basis, values = modes.parts[label], dihedrals.values(frames, label)
    angles = len(basis.kernel.kappa)
    turns = np.radians(values * angle_folds(dihedrals, label), dtype=np.float32)[:, :angles]
    waves = np.array([np.cos(turns), np.sin(turns)])
    waves /= np.sqrt(waves.var(axis=1).sum(axis=0) + 1e-4)
    linear = [basis.linear(values[:, angles:])] if basis.linear else []
    return np.hstack([*waves, *linear], dtype=np.float32)


def fit_states(dihedrals: Dihedrals, sample: Sample, modes: Modes, count: int | None) -> StateModel:
    """From a `sample` of an arranged ensemble. Without a `count`, classes join into `basins`."""
    if not modes.parts:
        return StateModel(modes, {}, Mixture(np.ones(1), np.ones((1, 0))), np.zeros(1, int))
    used, labels, weights = modes.strengths > 0, list(modes.parts), sample.p / sample.p.sum()
    say = np.max(modes.loadings[:, used] / modes.loadings[:, used].max(axis=0), axis=1)
    chosen = [labels[i] for i in np.argsort(-say)[:MOST_RESIDUES] if say[i] > LEAST_LOADING]
    (fitted, p), poses, columns = subsample(weights, FITTED_FRAMES, 0), {}, []
    for label in chosen:
        points = modes.part(dihedrals, label, sample.frames)[:, used].astype(float)
        poses[label] = centres = find_poses(points[fitted], p)
        columns.append(np.eye(POSES, len(centres), dtype=np.float32)[vq(points, centres)[0]])
    owner, marks = np.repeat(chosen, list(map(len, poses.values()))), np.hstack(columns)
    fold = replica_of(Blocks.of(weights, sample.bounds, 2 * BLOCKS).edges, fitted) % 2 > 0
    mixture = fit_mixture(marks[fitted], p.astype(np.float32), owner, fold, count)
    if count:
        return StateModel(modes, poses, mixture, np.arange(count))
    mixture = mixture.only(mixture.shares >= max(RAREST, FEWEST / kish_size(weights)))
    fits = np.log(mixture.posterior(marks)[0].T / mixture.shares)
    seen, path = np.unique(likeliest_path(fits, mixture.shares, sample.bounds), return_inverse=True)
    plain = [plain_variables(dihedrals, modes, label, sample.frames) for label in chosen]
    return StateModel(modes, poses, mixture.only(seen), basins(plain, path, weights, sample.bounds))
