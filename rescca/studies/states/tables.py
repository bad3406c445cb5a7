"""The tables of the states, of their residues and of their changes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow
from scipy.spatial.distance import cdist
from scipy.special import expit, logit, stdtrit

from rescca.ensemble import Dihedrals
from rescca.significance import FEWEST_TRANSITIONS, Blocks, Sample
from rescca.studies.states.changes import in_words, switch_times, switching_order
from rescca.studies.states.course import CONTRAST, has_memory, step_counts
from rescca.studies.states.model import StateModel, plain_variables
from rescca.support import Array

CHANGES = ["source", "target", "residue", "text", "change", "order", "lag", "after"]


@dataclass(frozen=True, eq=False)
class Visits:
    """An arranged ensemble with its model's `Reading`, in which the `sample` has all k states."""

    dihedrals: Dihedrals
    sample: Sample
    model: StateModel
    path: Array
    modes: Array
    poses: Array

    @cached_property
    def members(self) -> Array:
        """Shape (k, sample): each state's frames, with weights of sum 1."""
        own = (self.path[self.sample.frames] == np.unique(self.path)[:, None]) * self.sample.p
        return own / own.sum(axis=1, keepdims=True)

    @cached_property
    def timed(self) -> bool:
        """Whether the states last. The frames that rescca sampled are never a time series."""
        sampled = self.dihedrals.energies is not None
        return not sampled and has_memory(self.path, self.dihedrals.replica_bounds)

    @cached_property
    def steps(self) -> Array:
        """The (k, k) `step_counts`, or zeros."""
        return self.timed * step_counts(self.path, self.dihedrals.replica_bounds, len(self.members))

    @cached_property
    def stays(self) -> Array:
        """Shape (transitions, 3): where the old state starts, the new one starts, and that ends."""
        bounds = self.dihedrals.replica_bounds
        edges = np.union1d(np.flatnonzero(self.timed * np.diff(self.path)) + 1, bounds)
        return np.column_stack([edges[:-2], edges[1:-1], edges[2:]])[~np.isin(edges[1:-1], bounds)]

    @cached_property
    def few(self) -> Array:
        """Shape (k, k): whether too few transitions link two states, by all routes together."""
        graph, few = csr_array(self.steps + self.steps.T, dtype=np.int32), self.steps < 0
        for a, b in np.argwhere(self.timed & ~np.eye(len(few), dtype=bool)):
            few[a, b] = maximum_flow(graph, a, b).flow_value < FEWEST_TRANSITIONS
        return few

    def states(self) -> pd.DataFrame:
        """A row per state.

        The variance of a population's logit is that between blocks of time, and at least the 4/T
        of a two-state process with T transitions. Each replica after the first counts as one.
        """
        p, bounds, steps = self.dihedrals.probabilities, self.dihedrals.replica_bounds, self.steps
        blocks, exits = Blocks.of(p, bounds), steps.sum(axis=1) - steps.diagonal()
        sums = np.array([np.bincount(self.path[own], p[own], len(steps)) for own in blocks.frames])
        (covariance, freedom), share = blocks.covariance(sums), sums.sum(axis=0) / sums.sum()
        seen = exits + steps.sum(axis=0) - steps.diagonal()
        error = np.sqrt(covariance.diagonal()) / (share * (1 - share) + 1e-12)
        least = self.timed * 1.96 * np.sqrt(4 / (seen + len(bounds) - 2).clip(1))
        margin = np.maximum(stdtrit(freedom, 0.975) * error, least)
        columns = {
            "state": np.arange(len(steps)) + 1,
            "population": share,
            "population_low": expit(logit(share) - margin),
            "population_high": expit(logit(share) + margin),
            "lifetime": steps.sum(axis=1) / np.where(exits, exits, np.nan),
            "transitions": pd.array(np.where(self.timed, seen, np.nan), "Int64"),
            "few_transitions": self.few[0] | self.timed & (seen < FEWEST_TRANSITIONS),
        }
        return pd.DataFrame(columns)

    def representatives(self, preferred: Array) -> Array:
        """Of each state, the frame of fair weight whose defining residues are nearest the mean.

        It is one of the `preferred` frames, if any is in the state.
        """
        members, frames = self.members, np.append(self.sample.frames, preferred)
        misfit = np.zeros((len(members), len(frames)))
        for label in self.model.poses:
            plain = plain_variables(self.dihedrals, self.model.modes, label, frames)
            misfit += cdist(members @ plain[: members.shape[1]], plain, "sqeuclidean")
        fair = members >= np.sum(members**2, axis=1, keepdims=True) / 2
        rank = np.hstack([fair, 2 * (self.path[preferred] == np.unique(self.path)[:, None])])
        return frames[
            np.where(rank == rank.max(axis=1, keepdims=True), misfit, np.inf).argmin(axis=1)
        ]

    def residues(self) -> pd.DataFrame:
        """A mode counts by its variance between the states, or failing those by its strength."""
        modes, labels = self.model.modes, list(self.dihedrals.spans)
        between = (self.members @ self.modes[self.sample.frames]).var(axis=0)
        say = between * (modes.strengths > 0) if len(self.members) > 1 else modes.strengths
        share = pd.Series(modes.loadings @ say / (say.sum() or 1), list(modes.parts), float)
        table = share.reindex(labels, fill_value=0).rename_axis("residue").reset_index(name="share")
        return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)

    def changes(self) -> pd.DataFrame:
        """From the first state to each other, and for every other change that was seen."""
        frames, members, labels = self.sample.frames, self.members, np.array(list(self.model.poses))
        values = {label: self.dihedrals.values(frames, label) for label in labels}
        sampled, size = self.poses[frames].T, self.model.mixture.odds.shape[1]
        odds = np.array([[np.bincount(own, p, size) for own in sampled] for p in members])
        ends, parts = self.path[self.stays[:, :2]], []
        for a, b in sorted({*map(tuple, ends), *((0, b) for b in range(1, len(members)))}):
            change = np.abs(odds[b] - odds[a]).sum(axis=1) / 2
            shown = change >= min(CONTRAST, change.max())
            evidence = np.log((odds[b].sum(axis=0) + 1e-3) / (odds[a].sum(axis=0) + 1e-3))
            lags = switch_times(self.poses, evidence, self.stays[(ends == (a, b)).all(axis=1)])
            texts = [in_words(self.dihedrals, x, values[x], members[[a, b]]) for x in labels[shown]]
            part = switching_order(lags[:, shown], change[shown], labels[shown])
            part = part.assign(source=a + 1, target=b + 1, text=texts)[CHANGES]
            parts.append(part.sort_values(["order", "change"], ascending=[True, False]))
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=CHANGES)
