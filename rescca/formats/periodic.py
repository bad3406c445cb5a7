"""Periodic boxes. Lengths are in Å, and a box is three row vectors."""

from itertools import pairwise
from typing import Any

import numpy as np

from rescca.support import Array

# A box that is thinner than this is a placeholder, such as the 1 Å cell of an NMR entry.
THINNEST_BOX = 10.0
# Heavy atoms that follow each other in a chain or a ligand are never further apart than this.
LONGEST_STEP = 12.0
# Molecules touch if two heavy atoms are closer than the first, and overlap below the second.
CONTACT, OVERLAP = 5.0, 1.0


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


def spheres(xyz: Array, ends: Array) -> tuple[Array, Array]:
    """The (frames, molecules, 3) centres, and the radii, of the molecules with these `ends`."""
    pieces = [xyz[:, start:stop] for start, stop in ends]
    centres = np.stack([piece.mean(axis=1, dtype=float) for piece in pieces], axis=1)
    offsets = (piece - centres[:, [i]].astype(xyz.dtype) for i, piece in enumerate(pieces))
    squares = [np.einsum("fai,fai->fa", own, own).max(axis=1) for own in offsets]
    return centres, np.sqrt(np.stack(squares, axis=1), dtype=float)


def closest_images(xyz: Array, boxes: Array, ends: Array, hosts: Array) -> tuple[Array, Array]:
    """For whole molecules in (frames, atoms, 3): the shifts that bring them together, and the gaps.

    The largest of the `hosts` stays. A molecule that touches the cluster as it lies has a gap of 0,
    and keeps that contact. Any other takes the image that touches it, or is closest to a host.

    Returns
    -------
    tuple
        Shapes (frames, molecules, 3) and (frames, molecules); zeros where a box is not real.
    """
    from rescca.formats.contacts import grow_cluster

    (centres, radii), found = spheres(xyz, ends), np.zeros((len(xyz), len(ends), 4))
    xyz, boxes = np.ascontiguousarray(xyz, np.float32), np.ascontiguousarray(boxes, float)
    cells = centres @ np.linalg.pinv(np.nan_to_num(boxes))
    largest = int(np.argmax(np.ptp(ends, axis=1) * hosts))
    for i in np.flatnonzero(is_real(boxes)):
        own = centres[i], cells[i], radii[i]
        found[i] = grow_cluster(xyz[i], boxes[i], ends, hosts, own, largest, CONTACT)
    return found[:, :, :3], found[:, :, 3]


def molecule_ends(molecule: Array) -> Array:
    """Shape (molecules, 2): the first atom of each, and the one after its last."""
    return np.array(list(pairwise([0, *np.flatnonzero(np.diff(molecule)) + 1, len(molecule)])))


def make_whole(xyz: Array, box: Array | None, molecule: Array) -> Array:
    """Join each molecule of one (atoms, 3) conformation, and those that touch across the box.

    `molecule`, shape (atoms,) and never decreasing, is the covalently joined piece of each atom.
    """
    xyz, ends = xyz.astype(np.float32), molecule_ends(molecule)
    if box is None or not is_real(box[None])[0]:
        return xyz
    for start, stop in ends:
        steps = np.diff(xyz[start:stop].astype(float), axis=0)
        xyz[start + 1 : stop] += np.cumsum(mend(steps, box, LONGEST_STEP) - steps, axis=0)
    if len(ends) > 1:
        (shifts,), (gaps,) = closest_images(xyz[None], box[None], ends, np.ones(len(ends), bool))
        shifts[(gaps > CONTACT) | ((gaps > 0) & (gaps < OVERLAP))] = 0
        xyz += np.repeat(shifts, ends[:, 1] - ends[:, 0], axis=0)
    return xyz
