"""Two simple scores to compare with."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag

from rescca import Dihedrals
from rescca.scores.all_pairs import dependence_scores


def wells(dihedrals: Dihedrals) -> NDArray[np.int16]:
    """Shape (n, angles): which third of the circle each angle lies in."""
    return (np.asarray(dihedrals.degrees) % 360 // 120 % 3).astype(np.int16)


def _block_sums(matrix: NDArray, starts: NDArray) -> NDArray:
    return np.add.reduceat(np.add.reduceat(matrix, starts, axis=0), starts, axis=1)


def _starts(dihedrals: Dihedrals) -> NDArray:
    return np.array([span.start for span in dihedrals.spans.values()])


def mutual_information(dihedrals: Dihedrals) -> NDArray:
    """Three-well mutual information, summed over a pair's angles, less the average product."""
    states = np.eye(3)[wells(dihedrals)].reshape(dihedrals.n_frames, -1)
    joint = states.T @ states / len(states)
    expected = np.outer(joint.diagonal(), joint.diagonal())
    terms = joint * np.log(np.divide(joint, expected, out=np.ones_like(joint), where=joint > 0))
    information = _block_sums(terms, 3 * _starts(dihedrals))
    np.fill_diagonal(information, 0)
    means = information.sum(axis=0) / (len(information) - 1)
    return information - np.outer(means, means) / means.mean()


def inverse_covariance(dihedrals: Dihedrals, ridge: float) -> NDArray:
    """Each pair's largest partial canonical correlation between the (cos, sin) of its angles."""
    radians = np.radians(dihedrals.degrees)
    features = np.stack([np.cos(radians), np.sin(radians)], axis=2).reshape(len(radians), -1)
    precision = np.linalg.inv(np.cov(features.T) + ridge * np.eye(features.shape[1]))
    offsets = np.append(2 * _starts(dihedrals), len(precision))
    roots = [np.linalg.cholesky(precision[a:b, a:b]) for a, b in pairwise(offsets)]
    scale = block_diag(*map(np.linalg.inv, roots))
    return dependence_scores(scale @ precision @ scale.T, offsets)
