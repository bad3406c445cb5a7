"""What a source asks of each frame beyond its angles: positions, ligand poses and measures."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import numpy as np

from rescca.formats import LONGEST_STEP
from rescca.protein import MAIN_CHAIN, Topology, rigid_core, superpose
from rescca.settings import Positions, Source
from rescca.support import Array, InputError, counted, listing
from rescca.variables.assemblies import Copies, alpha_carbons, common_frame, traded_error
from rescca.variables.kinds import POSITION
from rescca.variables.ligands import Pose, find_ligands
from rescca.variables.measures import Meters
from rescca.variables.whole import joined, links

# The rigid core is found from about this many frames.
CORE_FRAMES = 60

# A fit takes six of the coordinates, so it must have well more than that.
FEWEST_PLACED = 6


def asks_geometry(source: Source) -> bool:
    """Whether a source needs more of the coordinates than the residues' angles."""
    return source.positions != "none" or bool(source.ligands or source.measures)


def _position_atoms(
    topology: Topology, placed: Sequence[int], alpha: Array, positions: Positions
) -> list[Array]:
    """The atoms whose centre is each residue's position: its side chain, or else its CA."""
    if positions != "sidechain":
        return [alpha[[i]] for i in placed]
    side = np.flatnonzero(~np.isin(topology.atom_names, [*MAIN_CHAIN, "CA"]))
    owner = topology.atom_residue[side]
    return [side[owner == i] if i in owner else alpha[[i]] for i in placed]


class Geometry:
    """Measures `columns`, in Å and degrees, and the observables, from the coordinates of `atoms`.

    Parameters
    ----------
    labels
        Those of the selected residues.
    first
        Shape (atoms, 3): the whole first frame, from which an RMSD is measured by default.
    xyz, boxes
        A sample of frames, of which the first is whole.
    """

    def __init__(
        self,
        source: Source,
        topology: Topology,
        labels: Collection[str],
        first: Array,
        xyz: Array,
        boxes: Array,
        path: Path,
    ) -> None:
        self.topology, owner, carbons = topology, topology.atom_residue, alpha_carbons(topology)
        if len(carbons) < 3:
            raise InputError(
                path,
                f"superposition needs three residues with a CA atom, and there are {len(carbons)}",
                "Leave out `positions`, `ligands` and measured observables.",
            )
        alpha = np.full(len(topology.residues), -1)
        alpha[owner[carbons]] = carbons
        selected = np.array([label in labels for label in topology.labels])

        # What is measured, and on which atoms.
        meters = Meters(topology, first, path)
        self.meters = {key: getattr(meters, m.kind)(key, m) for key, m in source.measures}
        self.warnings = [text for meter in self.meters.values() for text in meter.warnings]
        asked = [] if source.positions == "none" else np.flatnonzero(selected).tolist()
        placed = [i for i in asked if alpha[i] >= 0]
        if bare := listing([topology.labels[i] for i in asked if alpha[i] < 0]):
            self.warnings.append(f"There is no position for {bare}, for lack of a CA atom.")
        groups = _position_atoms(topology, placed, alpha, source.positions)
        ligands = find_ligands(topology, source.ligands, path)
        needed = [carbons, *groups, *ligands.values(), *(m.atoms for m in self.meters.values())]

        # Those atoms are read with all that link them. From here on, indices are into `atoms`.
        parent, atoms = links(topology, alpha, xyz, boxes), np.unique(np.concatenate(needed))
        while len(more := np.union1d(atoms, parent[atoms])) > len(atoms):
            atoms = more
        self.atoms, self._parent = atoms, atoms.searchsorted(parent[atoms])
        molecule = topology.molecule[atoms]
        self._bonded = np.flatnonzero((molecule == molecule[self._parent]) & np.isin(atoms, alpha))
        self._sizes = np.array(list(map(len, groups)), np.float32)
        self._grouped = atoms.searchsorted(np.concatenate([np.empty(0, int), *groups]))

        # The rigid core, on which every frame is superposed.
        sample = joined(xyz[:, atoms], self._parent, boxes)
        sample = sample[np.isfinite(sample).all(axis=(1, 2))][:, atoms.searchsorted(carbons)]
        sample = sample if len(sample) else first[None, carbons]
        chosen = selected[owner[carbons]]
        frame = common_frame(topology, carbons, sample, chosen, bool(placed), path)
        carbons, sample = carbons[frame], sample[:, frame]
        if placed and len(carbons) < FEWEST_PLACED:
            cause = (
                f"the positions of {len(carbons)} residues are mostly fixed by their "
                f"superposition, and a test needs {FEWEST_PLACED}"
            )
            raise InputError(path, cause, "Leave out `positions`, or give the whole molecule.")
        self._carbons = atoms.searchsorted(carbons) if placed else None
        self._copies = Copies(topology, carbons, sample[0])
        core, mean = rigid_core(sample)
        self._core, self._target = atoms.searchsorted(carbons[core]), mean[core]

        self.columns = [f"{topology.labels[i]}:{axis}" for i in placed for axis in POSITION]
        self.ligands, self._poses = tuple(ligands), []
        for label, own in ligands.items():
            pose = Pose(xyz[0, own], topology.elements[own])
            self._poses.append((atoms.searchsorted(own), pose))
            self.columns += [f"{label}:{name}" for name in pose.names]
            if pose.spare_torsions:
                spare = counted(pose.spare_torsions, "torsion")
                self.warnings.append(f"{label}: the outermost {spare} are left out.")

    def measure(
        self, xyz: Array, boxes: Array | None, locate: Callable[[int], tuple[Path, str]]
    ) -> tuple[Array, dict[str, Array]]:
        """The (frames, columns) values and the observables. `locate` names the frame of a row."""
        xyz = self._whole(xyz, boxes, locate)
        observables = {
            key: m.read(xyz[:, self.atoms.searchsorted(m.atoms)], boxes).astype(np.float32)
            for key, m in self.meters.items()
        }
        if not self.columns:
            return np.empty((len(xyz), 0), np.float32), observables
        motion, centres = superpose(xyz[:, self._core], self._target), xyz[:, self._grouped]
        if len(self._grouped) > len(self._sizes):
            starts = (np.cumsum(self._sizes) - self._sizes).astype(int)
            centres = np.add.reduceat(centres, starts, axis=1) / self._sizes[:, None]
        positions = motion(centres).reshape(len(xyz), -1)
        poses = [pose(motion(xyz[:, own])) for own, pose in self._poses]
        return np.hstack([positions, *poses], dtype=np.float32), observables

    def _whole(
        self, xyz: Array, boxes: Array | None, locate: Callable[[int], tuple[Path, str]]
    ) -> Array:
        """The frames joined across the box. None may lack an atom, be broken, or swap chains."""
        for row, atom in np.argwhere(~np.isfinite(xyz[:, :, 0] + xyz[:, :, 1] + xyz[:, :, 2]))[:1]:
            path, frame = locate(row)
            cause = f"{frame} has no coordinates for {self._name(atom)}"
            raise InputError(path, cause, "Leave out that frame or model.")
        xyz = joined(xyz, self._parent, boxes)
        steps = xyz[:, self._bonded] - xyz[:, self._parent[self._bonded]]
        for row, bond in np.argwhere(np.einsum("fai,fai->fa", steps, steps) > LONGEST_STEP**2)[:1]:
            path, frame = locate(row)
            raise InputError(
                path,
                f"the chain is broken at {self._name(self._bonded[bond])} in {frame}, and no box "
                "mends it",
                "Check that the topology fits, and make the protein whole before any fitting.",
            )
        if self._carbons is not None and (found := self._copies.traded(xyz[:, self._carbons])):
            path, frame = locate(found[0])
            raise traded_error(found[1], frame, path)
        return xyz

    def _name(self, atom: int) -> str:
        """One of `atoms`, for a message."""
        topology, atom = self.topology, self.atoms[atom]
        return f"{topology.atom_names[atom]} of {topology.labels[topology.atom_residue[atom]]}"
