"""The strain from an ensemble's own covariance, with its error."""

import numpy as np
from scipy.special import stdtrit

from rescca.ensemble import Dihedrals, arrange, kish_size, replica_of
from rescca.protein import Structure
from rescca.significance import Blocks
from rescca.studies.scan.springs import Springs, lengths, strain
from rescca.support import Array, InputError, check_limit, track

BLOCKS, FEWEST_FRAMES = 8, 40


def observed_strain(
    dihedrals: Dihedrals, model: Structure, springs: Springs, shape: Array
) -> tuple[Array, Array]:
    """Each residue's `strain`, and the margin of its 95% interval, by a jackknife.

    Each block of time has its own mean and covariance. Only those of different blocks are
    multiplied, so that noise adds nothing on average. `model` has the atoms of the `springs`.
    """
    ordered, (contacts, weights) = arrange(dihedrals).dihedrals, springs.contacts()
    p, footage = ordered.probabilities, ordered.footage
    if footage is None or kish_size(p) < FEWEST_FRAMES:
        cause = (
            f"a covariance needs {FEWEST_FRAMES} conformations, and there are {kish_size(p):.0f}"
        )
        raise InputError(dihedrals.source, cause, "Scan one structure file in their place.")
    check_limit("contacts times distances", len(contacts) * len(shape), dihedrals.source)
    blocks = Blocks.of(p, ordered.replica_bounds, BLOCKS)
    count, w = len(blocks.weights), blocks.weights
    covariances = np.zeros((count, len(contacts), len(shape)), np.float32)
    means = [np.zeros((count, len(own)), np.float32) for own in (contacts, shape)]
    usual = [lengths(springs.beads, own).mean(axis=0) for own in (contacts, shape)]
    for rows, xyz in track(footage.stream(model, np.arange(len(p))), "Reading coordinates"):
        beads = springs.centring @ xyz.swapaxes(0, 1).reshape(xyz.shape[1], -1)
        beads = beads.reshape(len(beads), -1, 3).swapaxes(0, 1)
        x, y = (
            (lengths(beads, own) - middle).astype(np.float32)
            for own, middle in zip((contacts, shape), usual, strict=True)
        )
        for b in np.unique(block := replica_of(blocks.edges, rows)):
            shares = (p[rows] * (block == b) / w[b]).astype(np.float32)
            covariances[b] += x.T @ (y * shares[:, None])
            means[0][b] += shares @ x
            means[1][b] += shares @ y
    for own, first, second in zip(covariances, *means, strict=True):
        own -= np.outer(first, second)
    total = np.tensordot(w.astype(np.float32), covariances, 1)
    # Each block with all others.
    parts = np.array(
        [
            s * strain(weights, c, total - s * c)
            for s, c in zip(w.tolist(), covariances, strict=True)
        ]
    )
    shares = w * (1 - w)
    left_out = (parts.sum(axis=0) - 2 * parts) / (shares.sum() - 2 * shares).clip(1e-9)[:, None]
    margin = stdtrit(count - 1, 0.975) * np.sqrt(blocks.jackknife(left_out))
    return parts.sum(axis=0) / shares.sum(), margin
