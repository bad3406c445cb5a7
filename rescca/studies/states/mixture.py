"""A mixture in which residues are independent within a class, so that only sharing adds classes."""

from typing import NamedTuple, Self

import numpy as np
from scipy.cluster.vq import vq
from scipy.special import entr

from rescca.support import Array

# A residue has up to this many poses: the fewest that leave this share of its variance.
POSES, UNEXPLAINED = 6, 0.1

MOST_STATES = 8

# A class must add this much held-out log-likelihood for each unit of entropy that it adds. Two
# residues with two even wells do so from a correlation of about 0.4.
PRICE = 0.12

# This many splits are tried, each until a round adds less than this log-likelihood a frame.
SPLITS, SETTLED = 3, 1e-4


def find_poses(points: Array, p: Array) -> Array:
    """Shape (poses, m): the centres of k-means on one residue's (n, m) points with weights `p`."""
    centres, rng = p @ points[None], np.random.default_rng(0)
    total = p @ (misfit := vq(points, centres)[1] ** 2)
    while len(centres) < POSES and p @ misfit > UNEXPLAINED * total:
        centres = np.vstack([centres, rng.choice(points, p=p * misfit / (p @ misfit))])
        for _ in range(5):
            members = (vq(points, centres)[0] == np.arange(len(centres))[:, None]) * p
            centres = members @ points / (members.sum(axis=1, keepdims=True) + 1e-300)
        misfit = vq(points, centres)[1] ** 2
    return centres


class Mixture(NamedTuple):
    """P(frame) = Σₖ πₖ ∏ᵣ θₖ(pose of r), with the `shares` π (k,) and `odds` θ (k, all poses).

    Frames come as `marks` (n, all poses), with a 1 at each residue's pose, and weights `p`.
    """

    shares: Array
    odds: Array

    @classmethod
    def of(cls, marks: Array, members: Array) -> Self:
        """From the frames' (k, n) weights in the classes, and two average frames more in each."""
        sums, shares, prior = members @ marks, members.sum(axis=1), 2 / len(marks)
        odds = (sums + prior * (sums.sum(axis=0) + prior)) / (shares[:, None] + prior)
        return cls((shares + 1e-9) / shares.sum(), odds)

    def only(self, classes: Array) -> "Mixture":
        """With some of its classes."""
        return Mixture(self.shares[classes] / self.shares[classes].sum(), self.odds[classes])

    def posterior(self, marks: Array) -> tuple[Array, Array]:
        """Each frame's (k, n) probability of each class, and its (n,) log-likelihood."""
        joint = np.log(self.odds) @ marks.T + np.log(self.shares)[:, None]
        joint = np.exp((joint - (top := joint.max(axis=0))).clip(-40))
        return joint / (total := joint.sum(axis=0)), np.log(total) + top

    def refined(self, marks: Array, p: Array) -> "Mixture":
        """By expectation–maximisation."""
        mixture, p, before = self, p / p.sum(), -np.inf
        while p @ (found := mixture.posterior(marks))[1] > before + SETTLED:
            mixture, before = self.of(marks, found[0] * p), p @ found[1]
        return mixture

    def split(self, marks: Array, p: Array, owner: Array) -> "Mixture":
        """With a class cut in two, along the dependence that is left between `owner`s of poses."""
        members, cuts = self.posterior(marks)[0] * p, []
        for index, (own, odds) in enumerate(zip(members, self.odds, strict=True)):
            scaled = (marks - odds) / np.sqrt(odds + 0.01)
            left = (scaled.T * own) @ scaled * (owner != owner[:, None]) / own.sum()
            values, vectors = np.linalg.eigh(left)
            parts = np.vstack([members, own * (scaled @ vectors[:, -1] > 0)])
            parts[index] -= parts[-1]
            cuts.append((-own.sum() * values[-1] ** 2, index, self.of(marks, parts)))
        tried = [cut[2].refined(marks, p) for cut in sorted(cuts)[:SPLITS]]
        return max(tried, key=lambda mixture: p @ mixture.posterior(marks)[1])


def fit_mixture(marks: Array, p: Array, owner: Array, fold: Array, count: int | None) -> Mixture:
    """That of `count` classes, or the best at predicting each side of `fold` from the other."""
    mixtures, scores = [Mixture.of(marks, p[None])], []
    halves = [(marks[own], p[own]) for own in (fold, ~fold)]
    while len(mixtures) != count:
        if count is None:
            held_out = sum(
                weights @ mixtures[-1].refined(*known).posterior(unseen)[1]
                for known, (unseen, weights) in (halves, halves[::-1])
            )
            scores.append(held_out - PRICE * entr(mixtures[-1].shares).sum())
            if len(scores) in (MOST_STATES, np.argmax(scores) + 3):
                return mixtures[np.argmax(scores)]
        mixtures.append(mixtures[-1].split(marks, p, owner))
    return mixtures[-1]
