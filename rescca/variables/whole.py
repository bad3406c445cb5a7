"""Making the molecules of a periodic run whole, and bringing them together. Lengths are in Å."""

from collections.abc import Callable
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
from scipy.spatial.distance import cdist

from rescca.formats import (
    CONTACT,
    LONGEST_STEP,
    OVERLAP,
    closest_images,
    is_real,
    molecule_ends,
    shortest_image,
    spheres,
)
from rescca.protein import Topology, superpose
from rescca.support import Array, InputError
from rescca.variables.assemblies import alpha_carbons

# A shorter step never meets the box, so one that no longer fits does no harm.
SHORT_STEP = 5.0

# A link that the right box mends is off its length by at most this, beyond what whole ones are.
MOST_MISFIT = 0.3

# A protein was not fitted if its stillest few CA atoms move this much more than its shape explains.
STILLEST, ADRIFT = 5, 2.0

# In box lengths. A bound molecule lies within the first of its place, or wrapped beyond the second.
AT_HOME, WRAPPED = 0.25, 0.8

# A box that brings molecules into contact this often, and never closer than the second, is right.
LANDINGS, SOUND_CONTACT = 10, 2.2

# A step of this many box lengths is a change of image.
JUMP = 0.5

# The half keeps a survey from meeting only the starts of equal runs that were joined. Where the
# first leaves doubt, a second takes up to so many frames, or so many atoms in all.
SURVEY_FRAMES, LONG_SURVEY, SURVEY_ATOMS = 59.5, 599.5, 5e6
MAKE_WHOLE = (
    "Give the trajectory as the simulation wrote it, or image it before any fitting "
    "(`gmx trjconv -pbc mol -center`, or cpptraj's `autoimage`)."
)

Locate = Callable[[int], tuple[Path, str]]


def links(topology: Topology, first: Array) -> tuple[Array, Array]:
    """The atom that each atom is to stay with, and a mask of the links that keep their length.

    An amino acid's atoms follow its CA, and other atoms their bonds in the whole `first` frame.
    Each residue follows the one before it in its molecule. A molecule's first is its own parent.
    """
    owner, carbons = topology.atom_residue, alpha_carbons(topology)
    roots = owner.searchsorted(np.arange(len(topology.residues)))
    roots[owner[carbons]] = carbons
    parent, steady = roots[owner], ~np.isin(owner, owner[carbons])
    for residue in np.unique(owner[steady]):
        atoms = np.flatnonzero(owner == residue)
        tree = minimum_spanning_tree(cdist(first[atoms], first[atoms]) + 1e-3)
        parent[atoms] = atoms[breadth_first_order(tree, 0, directed=False)[1].clip(0)]
    follows = np.diff(topology.molecule[roots], prepend=-1) == 0
    parent[roots], steady[roots] = np.where(follows, np.roll(roots, 1), roots), topology.linked
    return parent, steady


def joined(xyz: Array, parent: Array, boxes: Array | None) -> Array:
    """(frames, atoms, 3) coordinates, with each atom in the image nearest to its `parent`.

    If none has to move, it is `xyz` itself.
    """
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


def _filled(xyz: Array) -> Array:
    """(frames, atoms, 3) coordinates in which an absent atom stands on the one before it."""
    if (present := np.isfinite(xyz[:, :, 0] + xyz[:, :, 1] + xyz[:, :, 2])).all():
        return xyz
    earlier = np.maximum.accumulate(np.where(present, np.arange(xyz.shape[1]), 0), axis=1)
    earlier = np.maximum(earlier, present.argmax(axis=1)[:, None])
    return np.take_along_axis(xyz, earlier[:, :, None], axis=1)


def tumbles(carbons: Array, largest: Array) -> bool:
    """Whether (frames, atoms, 3) CA atoms turn or drift, so that the frames were not fitted.

    The `largest` molecule's motion about its own mean shows what a fit would have left.
    """

    def stillest(xyz: Array) -> float:
        # A median, since runs that were fitted one by one and then joined jump a few times.
        moves = np.linalg.norm(xyz - np.roll(xyz, -(-len(xyz) // 10), axis=0), axis=2)
        return float(np.sort(np.median(moves, axis=0))[:STILLEST].max())

    return stillest(carbons) > ADRIFT + 1.5 * stillest(superpose(largest, largest[0])(largest))


def in_one_cell(centres: Array, radii: Array, boxes: Array) -> bool:
    """Whether all molecules lie in the box, its brick or its compact cell, as if wrapped."""
    steps = np.array(list(product((-1, 0, 1), repeat=3))) @ boxes
    lengths = np.linalg.norm(steps, axis=2)[:, None]
    beyond = (centres - boxes.sum(axis=1, keepdims=True) / 2) @ steps.mT - lengths**2 / 2
    if (beyond <= radii[:, :, None] * lengths).all():
        return True
    for cells in (boxes, boxes * np.eye(3)):
        inverse = np.linalg.pinv(cells)
        slack = radii[:, :, None] * np.linalg.norm(inverse, axis=1)[:, None]
        if any((np.abs(centres @ inverse - middle) <= 0.5 + slack).all() for middle in (0, 0.5)):
            return True
    return False


def jumping(offsets: Array, boxes: Array, length: float) -> tuple[bool, bool]:
    """How molecules change image, from their (frames, n, 3) `offsets` from the protein.

    Whether they were imaged around it, and so jump between faces that are equally far from it; and
    whether their jumps miss the box's vectors, whose shortest has this `length`.
    """
    steps = np.linalg.norm(moves := np.diff(offsets, axis=0), axis=2)
    frame, molecule = np.nonzero(jumps := steps > JUMP * length)
    if len(frame) < 2:
        return False, False
    usual = np.where(jumps, 0, steps).max(axis=0)[molecule] + ADRIFT
    outward = np.abs(np.diff(np.linalg.norm(offsets, axis=2), axis=0))[jumps]
    misses = np.linalg.norm(shortest_image(moves[jumps], frame, boxes), axis=1)
    return bool(np.median(outward / usual) < 0.6), bool(np.median(misses / usual) > 1.5)


class Cell(NamedTuple):
    """Whether a run's box `fits` its frames.

    If not, molecules stay as they are written. One that the box would move must then lie within
    `reach` (molecules,) of its `home` (molecules, 3), as seen from the largest chain's centre.
    It is `sure` if more frames could add nothing.
    """

    fits: bool
    sure: bool
    home: Array
    reach: Array


class Imaging:
    """Images the frames of one run, from a whole `first` frame and `sample` frames with boxes."""

    def __init__(
        self, topology: Topology, first: Array, sample: Callable[[float], tuple[Array, Array]]
    ) -> None:
        self.topology, self._first, self._sample = topology, first, sample
        self._parent, self._steady = links(topology, first)
        self._ends, self._carbons = molecule_ends(topology.molecule), alpha_carbons(topology)
        self._molecule = np.repeat(np.arange(len(self._ends)), np.ptp(self._ends, axis=1))
        self._hosts = np.isin(np.arange(len(self._ends)), self._molecule[self._carbons])
        self._largest = np.bincount(self._molecule[self._carbons], minlength=1).argmax()

    @cached_property
    def cell(self) -> Cell:
        """Decided once for the run."""
        most = min(LONG_SURVEY, SURVEY_ATOMS // len(self._first) + 0.5)
        found = self._survey(*self._sample(SURVEY_FRAMES))
        return found if found.sure or most < SURVEY_FRAMES else self._survey(*self._sample(most))

    def _survey(self, written: Array, boxes: Array) -> Cell:
        """Which of two accounts some frames bear out. A fit turns the frames and not the box.

        The box fits if the protein tumbles or is split. If it holds still, the box must bring
        molecules into sound contact or hold them all, and never misplace one. Free molecules were
        imaged before a fit if they are `jumping` around the protein.
        Where neither is shown, the box may not move any.
        """
        xyz = joined(written := _filled(written), self._parent, boxes)
        centres, radii = spheres(xyz, self._ends)
        shifts, gaps = closest_images(xyz, boxes, self._ends, self._hosts)
        moved, touching = np.abs(shifts).max(axis=2) > 1, gaps < CONTACT
        length = np.linalg.norm(boxes, axis=2).max(axis=0).min()

        held, middle = in_one_cell(centres, radii, boxes), centres[:, self._largest]
        centres = centres - middle[:, None]
        resting = np.ma.masked_array(centres, np.repeat(moved | ~touching, 3))
        home = np.ma.median(resting, axis=0).filled(np.inf)
        away = np.linalg.norm(centres - home, axis=2) / length
        bound = ((away < AT_HOME) | (away > WRAPPED)).all(axis=0) & np.isfinite(home[:, 0])
        carbons, owner = xyz[:, self._carbons], self._molecule[self._carbons]
        home[~bound] = hub = np.median(carbons.mean(axis=1) - middle, axis=0)
        corner = np.linalg.norm(boxes.diagonal(axis1=1, axis2=2), axis=1).max() / 2
        imaged, turned = jumping(centres - hub, boxes, length)
        reach = np.where(bound, WRAPPED * length, imaged * (corner + radii.max(axis=0)))
        shown = xyz is not written or tumbles(carbons, carbons[:, owner == self._largest])
        refuted = (moved & (((gaps > 0) & (gaps < OVERLAP)) | (bound & ~touching))).any()
        returns = (moved.any(axis=0) & touching.all(axis=0)).any()
        lands = (moved & touching).sum() >= LANDINGS and gaps[moved & (gaps > 0)].min(
            initial=np.inf
        ) > SOUND_CONTACT
        likely = returns or lands or (moved.any() and held and not turned)
        sure = shown or refuted or not gaps.any()
        return Cell(bool(shown or (likely and not refuted)), bool(sure), home, reach)

    def __call__(self, xyz: Array, boxes: Array | None, needed: Array) -> tuple[Array, Array]:
        """Make (frames, atoms, 3) coordinates whole, and gather the chains and the `needed` atoms.

        Returns them with a (frames, atoms) mask of those that lie in another image, where a box
        that does not fit cannot bring them back.
        """
        whole = joined(written := _filled(xyz), self._parent, boxes)
        used = np.union1d(self._molecule[needed], np.flatnonzero(self._hosts))
        shifts = np.zeros((len(xyz), len(self._ends), 3), xyz.dtype)
        lost = np.zeros(shifts.shape[:2], bool)
        if len(used) > 1 and boxes is not None and is_real(boxes).any():
            (fits, _, home, reach), ends = self.cell, self._ends[used]
            centres = spheres(whole, ends)[0]
            centres -= centres[:, used == self._largest]
            far = np.linalg.norm(centres - home[used], axis=2) > reach[used]
            rows = np.flatnonzero(fits | far.any(axis=1))
            shifts[np.ix_(rows, used)] = closest_images(
                whole[rows], boxes[rows], ends, self._hosts[used]
            )[0]
            if not fits:
                lost[:, used] = far & shifts[:, used].any(axis=2)
            elif shifts.any():
                whole = whole + shifts[:, self._molecule]
        return whole if written is xyz else whole + 0 * xyz, lost[:, self._molecule]

    def checked(self, xyz: Array, boxes: Array | None, atoms: Array, locate: Locate) -> Array:
        """The imaged frames. One in which any of `atoms` is absent, split or astray is refused.

        `locate` names the frame of a row.
        """

        def refuse(faults: Array, cause: str, remedy: str) -> None:
            for row, i in np.argwhere(faults)[:1].tolist():
                (path, frame), residue = locate(row), self.topology.atom_residue[atoms[i]]
                atom = f"{self.topology.atom_names[atoms[i]]} of {self.topology.labels[residue]}"
                raise InputError(path, cause.format(atom=atom, frame=frame), remedy)

        whole, lost = self(xyz, boxes, atoms)
        absent = np.isnan(whole[:, atoms, 0])
        refuse(absent, "{frame} has no coordinates for {atom}", "Leave out that frame or model.")
        written, lengths, usual = (
            np.linalg.norm(own[:, atoms] - own[:, self._parent[atoms]], axis=2)
            for own in (xyz, whole, self._first[None])
        )
        misfit, mended = np.abs(lengths - usual) * self._steady[atoms], written > lengths + 1
        most = MOST_MISFIT + 1.5 * misfit[written < SHORT_STEP].max(initial=0)
        refuse(
            (lengths > LONGEST_STEP) | (mended & (misfit > most)),
            "a molecule is broken at {atom} in {frame}, and no box mends it",
            f"Check that the topology fits. {MAKE_WHOLE}",
        )
        refuse(
            lost[:, atoms],
            "{atom} lies in another periodic image in {frame}, and the box cannot bring it "
            "back: the protein holds still, as after a fit, which turns frames against their box",
            MAKE_WHOLE,
        )
        return whole
