"""Making molecules whole, and keeping them together, in every frame of a periodic trajectory."""

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
from scipy.spatial.distance import cdist

from rescca.formats import shortest_image
from rescca.protein import Topology
from rescca.support import Array

# In Å. A shorter step never meets the box, so one that no longer fits does no harm.
SHORT_STEP = 5.0


def spanning_parents(lengths: Array) -> Array:
    """Each node's parent in the tree of least total `lengths` (n, n). Node 0 is its own."""
    return breadth_first_order(minimum_spanning_tree(lengths + 1e-3), 0, directed=False)[1].clip(0)


def links(topology: Topology, alpha: Array, xyz: Array, boxes: Array | None) -> Array:
    """Shape (atoms,): the nearby atom that each atom is to stay with. One is its own.

    An atom of an amino acid follows its CA, and a CA the one before it. Chains follow one another
    where they touch in the first snapshot, and a ligand the CA that it is most often near.

    Parameters
    ----------
    alpha
        The CA atom of each residue, or else −1.
    xyz, boxes
        The snapshots, of which the first is whole.
    """
    parent, chain = alpha[topology.atom_residue], alpha[alpha >= 0]
    parent[chain[1:]] = chain[:-1]
    pieces = np.split(chain, np.flatnonzero(np.diff(topology.molecule[chain])) + 1)
    gaps = cdist(xyz[0, chain], xyz[0, chain])
    starts = np.searchsorted(chain, [p[0] for p in pieces])
    closest = np.minimum.reduceat(np.minimum.reduceat(gaps, starts), starts, axis=1)
    for piece, other in list(zip(pieces, spanning_parents(closest), strict=True))[1:]:
        between = cdist(xyz[0, piece], xyz[0, pieces[other]])
        ours, theirs = np.unravel_index(between.argmin(), between.shape)
        parent[piece[:ours]], parent[piece[ours]] = piece[1 : ours + 1], pieces[other][theirs]
    for residue in np.flatnonzero(alpha < 0):
        atoms = np.flatnonzero(topology.atom_residue == residue)
        parent[atoms] = atoms[spanning_parents(cdist(xyz[0, atoms], xyz[0, atoms]))]
        vectors = (xyz[:, atoms[:1]] - xyz[:, chain]).reshape(-1, 3)
        vectors = shortest_image(vectors, np.arange(len(xyz)).repeat(len(chain)), boxes)
        nearness = np.exp(-np.linalg.norm(vectors, axis=1) / 4).reshape(len(xyz), -1)
        parent[atoms[0]] = chain[np.nansum(nearness, axis=0).argmax()]
    return parent


def joined(xyz: Array, parent: Array, boxes: Array | None) -> Array:
    """(frames, atoms, 3) coordinates, with each atom in the image nearest to its `parent`."""
    if boxes is None:
        return xyz
    steps = xyz - xyz[:, parent]
    frame, atom = np.nonzero(np.einsum("fai,fai->fa", steps, steps) > SHORT_STEP**2)
    moves = shortest_image(steps[frame, atom], frame, boxes) - steps[frame, atom]
    if not np.abs(moves).max(initial=0) > 1:
        return xyz
    shift = np.zeros_like(xyz)
    shift[frame, atom] = moves
    # Each pass doubles the number of ancestors whose moves an atom has taken on.
    while (parent != parent[parent]).any():
        shift += shift[:, parent]
        parent = parent[parent]
    return xyz + shift
