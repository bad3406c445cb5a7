"""What a source asks of each frame beyond its angles: positions, ligand poses and measures."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rescca.formats import CONTACT
from rescca.protein import MAIN_CHAIN, RigidMotion, Topology, rigid_core, superpose
from rescca.settings import Positions, Source
from rescca.support import Array, InputError, counted, listing
from rescca.variables.assemblies import Copies, alpha_carbons, common_frame, traded_error
from rescca.variables.kinds import POSITION
from rescca.variables.ligands import Pose, find_ligands
from rescca.variables.measures import Meters
from rescca.variables.whole import Locate

# A fit takes six of the coordinates, so it must have well more than that.
FEWEST_PLACED = 6


class Pocket(NamedTuple):
    """Superposed (atoms, 3) `atoms`. A ligand's centre is near them within `reach` Å."""

    atoms: Array
    reach: float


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
    """Measures `columns`, in Å and degrees, and the observables, on `atoms` of imaged frames.

    Parameters
    ----------
    labels
        Those of the selected residues.
    first
        Shape (atoms, 3): the imaged first frame, from which an RMSD is measured by default.
    samples
        Imaged frames: for the rigid core, and to see which molecules stay together.
    """

    def __init__(
        self,
        source: Source,
        topology: Topology,
        labels: Collection[str],
        first: Array,
        samples: Sequence[Array],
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

        self.atoms = np.unique(np.concatenate(needed))
        self._sizes = np.array(list(map(len, groups)), np.float32)
        self._grouped = np.concatenate([np.empty(0, int), *groups])

        # The rigid core, on which every frame is superposed.
        complete = (own[np.isfinite(own[:, self.atoms]).all(axis=(1, 2))] for own in samples)
        xyz, survey = (own if len(own) else first[None] for own in complete)
        sample = xyz[:, carbons]
        chosen = selected[owner[carbons]]
        frame = common_frame(topology, carbons, survey[:, carbons], chosen, bool(placed), path)
        carbons, sample = carbons[frame], sample[:, frame]
        if placed and len(carbons) < FEWEST_PLACED:
            cause = (
                f"the positions of {len(carbons)} residues are mostly fixed by their "
                f"superposition, and a test needs {FEWEST_PLACED}"
            )
            raise InputError(path, cause, "Leave out `positions`, or give the whole molecule.")
        self._carbons = carbons if placed else None
        self._copies = Copies(topology, carbons, sample[0])
        core, mean = rigid_core(sample)
        self._core, self._target = carbons[core], mean[core]

        self.columns = [f"{topology.labels[i]}:{axis}" for i in placed for axis in POSITION]
        self.ligands, self._poses, self.pockets = tuple(ligands), [], {}
        for item, near in source.near:
            atoms = meters.atoms(near, f"`ligands.{item}.near`")
            atoms = np.nanmedian(self.fit(xyz)(xyz[:, atoms]), axis=0)
            for label, own in find_ligands(topology, [item], path).items():
                radius = np.linalg.norm(first[own] - first[own].mean(axis=0), axis=1).max()
                self.pockets[label] = Pocket(atoms, CONTACT + float(radius))
        for label, own in ligands.items():
            pose = Pose(xyz[0, own], topology.elements[own], topology.atom_names[own])
            self._poses.append((own, pose))
            self.columns += [f"{label}:{name}" for name in pose.names]
            if pose.spare_torsions:
                spare = counted(pose.spare_torsions, "torsion")
                self.warnings.append(f"{label}: the outermost {spare} are left out.")

    def fit(self, xyz: Array) -> RigidMotion:
        """What brings (frames, atoms, 3) coordinates to the frame of reference of the `columns`."""
        return superpose(xyz[:, self._core], self._target)

    def measure(self, xyz: Array, locate: Locate) -> tuple[Array, dict[str, Array]]:
        """The (frames, columns) values and the observables. `locate` names the frame of a row."""
        if self._carbons is not None and (found := self._copies.traded(xyz[:, self._carbons])):
            path, frame = locate(found[0])
            raise traded_error(found[1], frame, path)
        observables = {
            key: m.read(xyz[:, m.atoms]).astype(np.float32) for key, m in self.meters.items()
        }
        if not self.columns:
            return np.empty((len(xyz), 0), np.float32), observables
        motion, centres = self.fit(xyz), xyz[:, self._grouped]
        if len(self._grouped) > len(self._sizes):
            starts = (np.cumsum(self._sizes) - self._sizes).astype(int)
            centres = np.add.reduceat(centres, starts, axis=1) / self._sizes[:, None]
        positions = motion(centres).reshape(len(xyz), -1)
        poses = [pose(motion(xyz[:, own])) for own, pose in self._poses]
        return np.hstack([positions, *poses], dtype=np.float32), observables
