"""Periodic boxes. Lengths are in Å, and a box is three row vectors."""

from itertools import product
from typing import Any

import numpy as np

from rescca.support import Array

# A box that is thinner than this is a placeholder, such as the 1 Å cell of an NMR entry.
THINNEST_BOX = 10.0
# Heavy atoms that follow each other in a chain or a ligand are never further apart than this.
LONGEST_STEP = 12.0
CONTACT = 5.0
CLASH = 1.0


def box_vectors(lengths: Any, angles: Any) -> Array:
    """Shape (frames, 3, 3), from (frames, 3) edge lengths and angles α, β, γ in degrees."""
    a, b, c = np.asarray(lengths, float).reshape(-1, 3).T
    alpha, beta, gamma = np.radians(np.asarray(angles, float).reshape(-1, 3)).T
    zero = np.zeros_like(a)
    with np.errstate(all="ignore"):
        x = np.cos(beta)
        y = (np.cos(alpha) - x * np.cos(gamma)) / np.sin(gamma)
        rows = [
            [a, zero, zero],
            [b * np.cos(gamma), b * np.sin(gamma), zero],
            [c * x, c * y, c * np.sqrt(1 - x**2 - y**2)],
        ]
    return np.array(rows).transpose(2, 0, 1)


def is_real(boxes: Array) -> Array:
    """Shape (frames,): which of the (frames, 3, 3) boxes could hold a molecule."""
    boxes = np.nan_to_num(boxes.astype(float), posinf=0, neginf=0)
    faces = np.linalg.norm(np.cross(boxes, np.roll(boxes, 1, axis=1)), axis=2).max(axis=1)
    return np.abs(np.linalg.det(boxes)) > THINNEST_BOX * faces


def shortest_image(vectors: Array, frames: Array, boxes: Array | None) -> Array:
    """Shape (n, 3): each vector less whole box vectors of its frame, where the box is real.

    This is the shortest image whenever that is shorter than half the box's least height.
    """
    if boxes is None:
        return vectors
    real = is_real(boxes)
    boxes = np.where(real[:, None, None], boxes, np.eye(3))
    cells = np.rint(np.einsum("ni,nij->nj", vectors, np.linalg.inv(boxes)[frames]))
    return vectors - np.einsum("ni,nij->nj", cells * real[frames, None], boxes[frames])


def mend(vectors: Array, box: Array | None, longest: float) -> Array:
    """Shape (n, 3): vectors of one frame, with those over `longest` shortened by the box if it can.

    Short vectors never meet the box, so one that no longer fits the coordinates does no harm.
    """
    boxes = None if box is None else box[None]
    images = shortest_image(vectors, np.zeros(len(vectors), np.intp), boxes)
    wrapped = np.linalg.norm(vectors, axis=1) > longest
    wrapped &= np.linalg.norm(images, axis=1) <= longest
    return np.where(wrapped[:, None], images, vectors)


def make_whole(xyz: Array, box: Array | None, molecule: Array) -> Array:
    """Join each molecule across the box, and move the molecules into one periodic image.

    Parameters
    ----------
    xyz
        Shape (atoms, 3). An atom that is absent is NaN, and stays so.
    molecule
        Shape (atoms,), never decreasing: the covalently joined piece of each atom.
    """
    xyz = xyz.astype(np.float32)
    if box is None or not is_real(box[None])[0]:
        return xyz
    present = np.flatnonzero(np.isfinite(xyz).all(axis=1))
    pieces = np.split(xyz[present].astype(float), np.flatnonzero(np.diff(molecule[present])) + 1)
    for piece in pieces:
        steps = np.diff(piece, axis=0)
        piece[1:] += np.cumsum(mend(steps, box, LONGEST_STEP) - steps, axis=0)
    if len(pieces) > 1:
        _gather(pieces, box)
    xyz[present] = np.concatenate(pieces)
    return xyz


def _gather(pieces: list[Array], box: Array) -> None:
    """Grow a cluster from the largest piece, moving a piece only if none touches as it lies."""
    from scipy.spatial import KDTree

    neighbours = np.array(list(product((0, -1, 1), repeat=3))) @ box
    *waiting, largest = sorted(pieces, key=len)
    placed = [largest]

    def images(piece: Array) -> Array:
        offset = tree.data.mean(axis=0) - piece.mean(axis=0)
        shifts = np.rint(offset @ np.linalg.inv(box)) @ box + neighbours
        return shifts[np.argsort(np.linalg.norm(shifts - offset, axis=1), kind="stable")]

    def contacts(piece: Array) -> int:
        gaps = tree.query(piece, distance_upper_bound=CONTACT)[0]
        return 0 if gaps.min() < CLASH else int(np.isfinite(gaps).sum())

    while waiting:
        tree = KDTree(np.concatenate(placed))
        touching = [tree.query(p, distance_upper_bound=CONTACT)[0].min() < CONTACT for p in waiting]
        if not any(touching):
            for i, piece in enumerate(waiting):
                shifts = images(piece)
                counts = [contacts(piece + shift) for shift in shifts]
                touching[i] = max(counts) > 0
                piece += shifts[np.argmax(counts)]
            if not any(touching):
                return
        placed += [piece for piece, touches in zip(waiting, touching, strict=True) if touches]
        waiting = [piece for piece, touches in zip(waiting, touching, strict=True) if not touches]
