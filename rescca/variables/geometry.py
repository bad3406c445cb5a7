"""What a source asks of each frame beyond its angles: positions, ligand poses and measures."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from rescca.formats import LONGEST_STEP
from rescca.protein import MAIN_CHAIN, Structure, rigid_core, superpose
from rescca.settings import Source
from rescca.support import Array, InputError, counted, listing
from rescca.variables.assemblies import Copies, alpha_carbons, assemblies, loose_error, traded_error
from rescca.variables.kinds import POSITION, VARIABLES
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


def _frame(
    structure: Structure,
    carbons: Array,
    xyz: Array,
    molecule: Array,
    chosen: Array,
    placed: bool,
    path: Path,
) -> Array:
    """Which `carbons` to superpose on: the assembly that holds the `chosen` ones.

    `xyz` has the shape (frames, carbons, 3). Where chains trade places, only one may be
    chosen. Residues that are `placed` must all lie in one assembly.
    """
    frame = np.ones(len(carbons), bool)
    if found := Copies(structure, carbons, xyz[0]).traded(xyz):
        chains = np.array([structure.residues[i].chain for i in structure.atom_residue[carbons]])
        if len(set(chains[chosen])) > 1:
            raise traded_error(found[1], "some conformations", path)
        frame = np.isin(chains, chains[chosen])
    groups = assemblies(xyz, molecule[carbons])
    if placed and len(set(groups[chosen])) > 1:
        raise loose_error(structure, carbons[chosen], groups[chosen], path)
    frame &= groups == np.bincount(groups, chosen).argmax()
    return frame if frame.sum() >= 3 else np.ones_like(frame)


class Geometry:
    """Measures `columns`, in Å and degrees, and the observables, from the coordinates of `atoms`.

    Parameters
    ----------
    structure, boxes
        A sample of frames, of which the first is whole.
    molecule
        Shape (atoms,): the covalently joined piece of each atom.
    first
        Shape (atoms, 3): the whole first frame, from which an RMSD is measured by default.
    """

    def __init__(
        self,
        source: Source,
        structure: Structure,
        boxes: Array | None,
        molecule: Array,
        first: Array,
        labels: Collection[str],
        path: Path,
    ) -> None:
        self.structure, residues, owner = structure, structure.residues, structure.atom_residue
        alpha, carbons = np.full(len(residues), -1), alpha_carbons(structure)
        alpha[owner[carbons]] = carbons
        if len(carbons) < 3:
            cause = (
                f"superposition needs three residues with a CA atom, and there are {len(carbons)}"
            )
            raise InputError(
                path, cause, "Leave out `positions`, `ligands` and measured observables."
            )
        meters = Meters(replace(structure, xyz=first[None]), path)
        self.meters = {key: getattr(meters, m.kind)(key, m) for key, m in source.measures}
        self.warnings = [text for meter in self.meters.values() for text in meter.warnings]
        asked = [
            i for i, r in enumerate(residues) if r.label in labels and source.positions != "none"
        ]
        placed = [i for i in asked if alpha[i] >= 0]
        if bare := [residues[i].label for i in asked if alpha[i] < 0]:
            self.warnings.append(
                f"There is no position for {listing(bare)}, for lack of a CA atom."
            )
        side = ~np.isin(structure.atom_names, [*MAIN_CHAIN, "CA"]) & (
            source.positions == "sidechain"
        )
        groups = [
            atoms if len(atoms := np.flatnonzero(side & (owner == i))) else alpha[[i]]
            for i in placed
        ]
        ligands = {
            residues[i].label: np.flatnonzero(owner == i)
            for i in find_ligands(structure, source.ligands, path)
        }

        parent = links(structure, molecule, alpha, boxes)
        atoms = np.unique(
            np.concatenate(
                [carbons, *groups, *ligands.values(), *(m.atoms for m in self.meters.values())]
            )
        )
        while len(more := np.union1d(atoms, parent[atoms])) > len(atoms):
            atoms = more
        self.atoms, self._parent = atoms, atoms.searchsorted(parent[atoms])
        self._bonded = np.flatnonzero(
            (molecule[atoms] == molecule[parent[atoms]]) & (alpha[owner[atoms]] == atoms)
        )
        self._sizes = np.array(list(map(len, groups)), np.float32)
        self._grouped = atoms.searchsorted(np.concatenate([np.empty(0, int), *groups]))
        sample = joined(structure.xyz[:, atoms], self._parent, boxes)
        sample = sample[np.isfinite(sample).all(axis=(1, 2))][:, atoms.searchsorted(carbons)]
        sample = sample if len(sample) else first[None, carbons]
        chosen = np.array([residues[i].label in labels for i in owner[carbons]])
        frame = _frame(structure, carbons, sample, molecule, chosen, bool(placed), path)
        carbons, sample = carbons[frame], sample[:, frame]
        if placed and len(carbons) < FEWEST_PLACED:
            cause = (
                f"the positions of {len(carbons)} residues are mostly fixed by their "
                f"superposition, and a test needs {FEWEST_PLACED}"
            )
            raise InputError(path, cause, "Leave out `positions`, or give the whole molecule.")
        self._carbons = atoms.searchsorted(carbons) if placed else None
        self._copies, (core, mean) = Copies(structure, carbons, sample[0]), rigid_core(sample)
        self._core, self._target = atoms.searchsorted(carbons[core]), mean[core]
        self._poses = [
            (atoms.searchsorted(own), Pose(structure.xyz[0, own], structure.elements[own]))
            for own in ligands.values()
        ]
        self.ligands = tuple(ligands)
        self.columns = [f"{residues[i].label}:{axis}" for i in placed for axis in POSITION]
        for label, (_, pose) in zip(ligands, self._poses, strict=True):
            self.columns += [f"{label}:{name}" for name in pose.names]
            if pose.spare_torsions:
                self.warnings.append(
                    f"{label}: the outermost {counted(pose.spare_torsions, 'torsion')} are left "
                    "out."
                )

    def merged(
        self, angles: Sequence[str], residues: Sequence[str]
    ) -> tuple[tuple[str, ...], list[int]]:
        """All columns in order, and where each lies among the `angles` followed by `columns`."""
        columns = [*angles, *self.columns]
        rank = {key: i for i, key in enumerate((*residues, *self.ligands, *VARIABLES))}
        order = sorted(
            range(len(columns)), key=lambda i: [rank[part] for part in columns[i].rsplit(":", 1)]
        )
        return tuple(columns[i] for i in order), order

    def name(self, atom: int) -> str:
        """One of `atoms`, for a message."""
        structure, atom = self.structure, self.atoms[atom]
        return (
            f"{structure.atom_names[atom]} of "
            f"{structure.residues[structure.atom_residue[atom]].label}"
        )

    def measure(
        self, xyz: Array, boxes: Array | None, locate: Callable[[int], tuple[Path, str]]
    ) -> tuple[Array, dict[str, Array]]:
        """The (frames, columns) values and the observables. `locate` names the frame of a row."""
        for row, atom in np.argwhere(~np.isfinite(xyz[:, :, 0] + xyz[:, :, 1] + xyz[:, :, 2]))[:1]:
            path, frame = locate(row)
            raise InputError(
                path,
                f"{frame} has no coordinates for {self.name(atom)}",
                "Leave out that frame or model.",
            )
        xyz = joined(xyz, self._parent, boxes)
        steps = xyz[:, self._bonded] - xyz[:, self._parent[self._bonded]]
        for row, bond in np.argwhere(np.einsum("fai,fai->fa", steps, steps) > LONGEST_STEP**2)[:1]:
            path, frame = locate(row)
            raise InputError(
                path,
                f"the chain is broken at {self.name(self._bonded[bond])} in {frame}, and no box "
                "mends it",
                "Check that the topology fits, and make the protein whole before any fitting.",
            )
        if self._carbons is not None and (found := self._copies.traded(xyz[:, self._carbons])):
            path, frame = locate(found[0])
            raise traded_error(found[1], frame, path)
        observables = {
            key: m.read(xyz[:, self.atoms.searchsorted(m.atoms)], boxes).astype(np.float32)
            for key, m in self.meters.items()
        }
        parts = [np.empty((len(xyz), 0))]
        if self.columns:
            motion, centres = superpose(xyz[:, self._core], self._target), xyz[:, self._grouped]
            if len(self._grouped) > len(self._sizes):
                starts = (np.cumsum(self._sizes) - self._sizes).astype(int)
                centres = np.add.reduceat(centres, starts, axis=1) / self._sizes[:, None]
            parts = [
                motion(centres).reshape(len(xyz), -1),
                *(pose(motion(xyz[:, own])) for own, pose in self._poses),
            ]
        return np.hstack(parts, dtype=np.float32), observables
