"""Trajectories with a planted truth about positions, for benchmarks and tests."""

from pathlib import Path

import mdtraj
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

SPRING_REACH = 7.0


def protein(path: Path, atoms: str = "protein", **keywords) -> mdtraj.Trajectory:
    whole = mdtraj.load(path, **keywords)
    return whole.atom_slice(whole.topology.select(atoms))


def tumbling(model: mdtraj.Trajectory, xyz: NDArray, rng: np.random.Generator) -> mdtraj.Trajectory:
    """(frames, atoms, 3) coordinates in Å, turned and moved at random in every frame."""
    turns = Rotation.random(len(xyz), rng).as_matrix()
    moved = xyz @ turns + rng.normal(0, 10, (len(xyz), 1, 3))
    return mdtraj.Trajectory(moved / 10, model.topology)


def gaussian_network(
    path: Path, frames: int, rng: np.random.Generator
) -> tuple[mdtraj.Trajectory, NDArray[np.bool_]]:
    """CA atoms that springs of 1 kT/Å² join within 7 Å, and the (R, R) matrix of those springs."""
    model = protein(path, "protein and name CA")
    home = 10 * model.xyz[0]
    springs = (cdist(home, home) < SPRING_REACH) & ~np.eye(len(home), dtype=bool)
    stiffness, modes = np.linalg.eigh(np.diag(springs.sum(axis=1)) - springs)
    spread = modes[:, 1:] / np.sqrt(stiffness[1:])
    xyz = home + spread @ rng.standard_normal((frames, len(home) - 1, 3))
    return tumbling(model, xyz, rng), springs


def hinge(path: Path, first: int, frames: int, rng: np.random.Generator) -> mdtraj.Trajectory:
    """The residues from index `first` on swing by ±4° about that one's CA. Every atom jitters."""
    model = protein(path)
    home = 10 * model.xyz[0]
    swinging = np.array([atom.residue.index >= first for atom in model.topology.atoms])
    pivot = home[model.topology.select(f"resid {first} and name CA")]
    turns = Rotation.from_rotvec(np.outer(rng.normal(0, 4, frames), [0, 0, 1]), degrees=True)
    xyz = np.repeat(home[None], frames, axis=0)
    xyz[:, swinging] = (home[swinging] - pivot) @ turns.as_matrix() + pivot
    return tumbling(model, xyz + rng.normal(0, 0.08, xyz.shape), rng)


def jitter(path: Path, residues: int, frames: int, rng: np.random.Generator) -> mdtraj.Trajectory:
    """The first CA atoms of a protein, each with noise of its own of 0.3 to 0.8 Å."""
    model = protein(path, f"protein and name CA and resid < {residues}")
    noise = rng.normal(size=(frames, residues, 3)) * rng.uniform(0.3, 0.8, (residues, 1))
    return tumbling(model, 10 * model.xyz[0] + noise, rng)


def spliced_atoms(run: mdtraj.Trajectory, swapped: NDArray) -> mdtraj.Trajectory:
    """The first half of a superposed run, with the `swapped` atoms from its second half."""
    xyz = run.superpose(run).xyz
    xyz[:, swapped] = np.roll(xyz, -(len(xyz) // 2), axis=0)[:, swapped]
    return mdtraj.Trajectory(xyz[: len(xyz) // 2], run.topology)
