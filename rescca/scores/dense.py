"""Kernel CCA by the literal formula. It costs n³ a pair, and serves as the reference."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from rescca.ensemble import Dihedrals
from rescca.kernel import Basis, Model, centred_gram
from rescca.support import Array, InputError, track

# About a quarter of an hour on a laptop, and 4 GB.
MOST_OPERATIONS = 2e12
MOST_ELEMENTS = 5e8
MOST_FRAMES = 5000


class DualSolution(NamedTuple):
    """ρ, and the coefficients α and θ, each of shape (n,), that reach it."""

    correlation: float
    alpha: Array
    theta: Array


def check_dense_size(dihedrals: Dihedrals, residues: int) -> None:
    """Refuse an ensemble that the dense solver could not finish for so many residues."""
    by_time = (MOST_OPERATIONS / (residues * (residues - 1) / 2)) ** (1 / 3)
    most = int(min(by_time, np.sqrt(MOST_ELEMENTS / residues), MOST_FRAMES))
    if dihedrals.n_frames > most:
        raise InputError(
            dihedrals.source,
            f"the dense solver handles at most {most:,} conformations of {residues} residues, "
            f"and there are {dihedrals.n_frames:,}",
            "Use `solver: low-rank`, which agrees to about 0.01, or thin the frames with a stride.",
        )


def residue_gram(dihedrals: Dihedrals, label: str, basis: Basis) -> Array:
    """Shape (n, n): one residue's `centred_gram`."""
    return centred_gram(basis.gram, dihedrals.values(slice(None), label), dihedrals.probabilities)


def _inverse_root(gram: Array, regularization: float) -> Array:
    """M^(-1/2) for M = K̃² + λI."""
    eigenvalues, vectors = np.linalg.eigh(gram)
    return (vectors / np.sqrt(eigenvalues**2 + regularization)) @ vectors.T


def kernel_cca(first: Array, second: Array, regularization: float) -> DualSolution:
    """Maximise αᵀSθ subject to αᵀMα = θᵀNθ = 1, for two centred (n, n) kernel matrices.

    S = K̃ₐK̃_b, M = K̃ₐ² + λI and N = K̃_b² + λI. With c and d the leading singular vectors of
    M^(-1/2) S N^(-1/2), α = M^(-1/2) c and θ = N^(-1/2) d.
    """
    left, right = _inverse_root(first, regularization), _inverse_root(second, regularization)
    c, values, d = np.linalg.svd(left @ first @ second @ right)
    return DualSolution(float(values[0]), left @ c[:, 0], right @ d[0])


def dense_dependence(dihedrals: Dihedrals, model: Model) -> Array:
    """`kernel_cca`'s ρ for all pairs, shape (R, R), with each residue's M^(-1/2) K̃ formed once."""
    halves = []
    for basis, label in zip(model.bases, dihedrals.spans, strict=True):
        gram = residue_gram(dihedrals, label, basis)
        halves.append(_inverse_root(gram, model.regularization) @ gram)
    scores = np.eye(len(halves))
    pairs = list(combinations(range(len(halves)), 2))
    for a, b in track(pairs, "dense pairs", len(pairs)):
        scores[a, b] = scores[b, a] = np.linalg.norm(halves[a] @ halves[b].T, 2)
    return scores
