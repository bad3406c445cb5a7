"""Chains of planted rigid bodies, each a piece of ubiquitin's fold."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial.transform import Rotation

from benchmarks.shared import ROOT
from rescca.protein.structure_files import read_structure
from rescca.variables.assemblies import alpha_carbons


@cache
def fold() -> NDArray:
    """Shape (72, 3): the CA atoms of ubiquitin without its tail, about their centre."""
    structure = read_structure(ROOT / "data/ubiquitin-1ubi/1ubi.pdb")
    xyz = structure.xyz[0, alpha_carbons(structure)[:72]].astype(float)
    return xyz - xyz.mean(axis=0)


def directions(shape: tuple[int, ...], rng: np.random.Generator) -> NDArray:
    """Random unit vectors."""
    vectors = rng.normal(size=(*shape, 3))
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def planted(
    rng: np.random.Generator,
    bodies: int = 3,
    frames: int = 25,
    turn: float = 40,
    jitter: float = 0.3,
    transition: bool = False,
    floppy: bool = False,
) -> tuple[NDArray, NDArray]:
    """The (frames, residues, 3) coordinates, tumbling, and each residue's body, or 0.

    Each body has 35 to 72 residues, and turns against the one before it within a range of `turn`
    degrees: at random, or once and all together in a `transition`. The median residue has a
    `jitter` in Å along each axis. A `floppy` protein has a tail of 25 and a loop of 8 residues.
    """
    parts, centre = [], np.zeros(3)
    for _ in range(bodies):
        own = Rotation.random(random_state=rng).apply(fold()[: rng.integers(35, 73)])
        parts.append(np.tile(own - own.mean(axis=0) + centre, (frames, 1, 1)))
        step = directions((), rng) + np.array([1.2, 0, 0])
        centre = centre + 22 * step / np.linalg.norm(step)
    truth = np.repeat(np.arange(bodies) + 1, [part.shape[1] for part in parts])
    xyz = np.concatenate(parts, axis=1)
    for body in range(bodies, 1, -1):
        pivot = (parts[body - 2][0].mean(axis=0) + parts[body - 1][0].mean(axis=0)) / 2
        course = np.linspace(0, 1, frames) if transition else rng.random(frames)
        turns = Rotation.from_rotvec(np.outer(turn * course, directions((), rng)), degrees=True)
        xyz[:, truth >= body] = (xyz[:, truth >= body] - pivot) @ turns.as_matrix() + pivot
    xyz += rng.normal(size=xyz.shape) * jitter * rng.lognormal(0, 0.35, (len(truth), 1))
    if floppy:
        xyz[:, 15:23] += rng.normal(0, 3, (frames, 1, 3)) + rng.normal(0, 1.5, (frames, 8, 3))
        tail = xyz[:, -1:] + np.cumsum(3.8 * directions((frames, 25), rng), axis=1)
        xyz, truth = np.concatenate([xyz, tail], axis=1), np.append(truth, np.zeros(25, int))
        truth[15:23] = 0
    return xyz @ Rotation.random(frames, random_state=rng).as_matrix(), truth


def share_right(found: NDArray, truth: NDArray) -> float:
    """The share of residues in the right body, under the best renumbering that keeps 0."""
    table = np.zeros((found.max() + 1, truth.max() + 1))
    np.add.at(table, (found, truth), 1)
    matched = table[1:, 1:][linear_sum_assignment(table[1:, 1:], maximize=True)]
    return float(table[0, 0] + matched.sum()) / len(truth)


def labels_for(count: int) -> list[str]:
    """Those of one chain of alanines."""
    return [f"A:ALA:{number + 1}" for number in range(count)]
