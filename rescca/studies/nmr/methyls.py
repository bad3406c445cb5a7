"""Order parameters of methyl axes: S² = 1.5 Σᵢⱼ ⟨uᵢuⱼ⟩² − 0.5 for the unit vector u of the axis.

The chi angles of every frame give u in the frame of the residue's N, CA and CB. The ensemble's
snapshots give the motion of that frame, which is taken to be independent of the chi angles.
Without snapshots the backbone counts as rigid, and alanine has no value.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rescca.ensemble import Dihedrals
from rescca.protein import Structure, parent_name, rigid_core, superpose
from rescca.sampling import SIDE_CHAINS, Atom
from rescca.studies.nmr.measured import METHYLS, Measured, assign
from rescca.studies.nmr.rotamers import chi_chunks, chi_count
from rescca.support import Array


def order_table(dihedrals: Dihedrals, measured: Measured | None = None) -> pd.DataFrame | None:
    """The `residue`, `methyl` and `s2` of each methyl group, or None without chi angles.

    With `measured`, a column of that name holds its values. A measured methyl that the ensemble
    cannot predict has a row too, whose `s2` is NaN.

    Examples
    --------
    A threonine that visits its three wells alike has about (1.5 cos² 111° − 0.5)² = 0.09:

    >>> threonine = Dihedrals([[60], [180], [-60]], ["A:THR:7:chi1"])
    >>> order_table(threonine).round(2).values.tolist()
    [['A:THR:7', 'CG2', 0.09]]
    """
    if not any(chi_count(dihedrals, label) for label in dihedrals.spans):
        return None
    frames = backbone_frames(structure) if (structure := dihedrals.typical) else {}
    labels, s2 = dihedrals.residues or tuple(dihedrals.spans), {}
    for label in labels:
        parent = dihedrals.parents[label]
        for methyl in METHYLS.get(parent, ()) if parent_name(label.split(":")[1]) else ():
            chain = _chain(parent, methyl)
            if len(chain) <= chi_count(dihedrals, label) and (chain or label in frames):
                moment = _moment(dihedrals, label, chain)
                turns = frames.get(label, np.eye(3)[None])
                s2[label, methyl] = order_parameter(moment, turns, dihedrals.n_frames)
    known = {} if measured is None else assign(measured, {x: dihedrals.parents[x] for x in labels})
    rank = {label: i for i, label in enumerate(labels)}
    keys = sorted(s2 | known, key=lambda key: rank.get(key[0], len(rank)))
    rows = [(*key, s2.get(key, np.nan), known.get(key, np.nan)) for key in keys]
    table = pd.DataFrame(rows, columns=["residue", "methyl", "s2", "measured"])
    return table.drop(columns="measured") if measured is None else table


def order_parameter(moment: Array, turns: Array, frames: int) -> float:
    """S² = 1.5 |⟨R M Rᵀ⟩|² − 0.5, for the (3, 3) `moment` M = ⟨u uᵀ⟩ in a frame that turns by R.

    `turns` has shape (snapshots, 3, 3), and is a sample of the ensemble's `frames`. Products of a
    snapshot with itself get their share in the whole ensemble, so that a small sample is unbiased.
    """
    count, own = len(turns), np.square(moment).sum()
    total = np.square((turns @ moment @ turns.mT).sum(axis=0)).sum()
    between = (total - count * own) / (count * (count - 1)) if count > 1 else own
    return float(np.clip(1.5 * (between + (own - between) / max(frames, count)) - 0.5, 0.0, 1.0))


def axes(chain: Sequence[Atom], chi: Array) -> Array:
    """Shape (3, frames): the direction of the last bond of `chain`, at (angles, frames) degrees.

    z runs from CA to CB, and x towards N. Each atom, from the last, tilts the vector about y by
    the supplement of its bond angle, and turns it about z by its dihedral.
    """
    x, y, z = np.array([[0], [0], [1]], np.float32).repeat(chi.shape[1], axis=1)
    for atom, angle in zip(chain[::-1], chi[::-1], strict=True):
        tilt = np.radians(np.float32(180 - atom.angle))
        turn = (angle + atom.offset) * np.float32(np.pi / 180)
        x, z = np.cos(tilt) * x + np.sin(tilt) * z, np.cos(tilt) * z - np.sin(tilt) * x
        cosine, sine = np.cos(turn), np.sin(turn)
        x, y = cosine * x - sine * y, sine * x + cosine * y
    return np.array([x, y, z], float)


def backbone_frames(structure: Structure) -> dict[str, Array]:
    """By label, shape (snapshots, 3, 3): the x, y and z of `axes` as columns, once superposed."""
    atoms = np.full((len(structure.residues), 3), -1)
    for column, name in enumerate(("N", "CA", "CB")):
        found = np.flatnonzero(structure.atom_names == name)
        atoms[structure.atom_residue[found], column] = found
    whole = np.flatnonzero((atoms >= 0).all(axis=1) & (np.array(structure.parents) != ""))
    xyz = structure.xyz[:, atoms[whole]].astype(float)
    xyz = xyz[np.isfinite(xyz).all(axis=(1, 2, 3))]
    if len(whole) < 3 or len(xyz) < 2:
        return {}
    core, mean = rigid_core(xyz[:, :, 1])
    motion = superpose(xyz[:, core, 1], mean[core])
    n, ca, cb = (motion(xyz[:, :, k]) for k in range(3))
    y = np.cross(cb - ca, n - ca)
    frames = np.stack([np.cross(y, cb - ca), y, cb - ca], axis=-1)
    frames /= np.linalg.norm(frames, axis=-2, keepdims=True).clip(1e-9)
    return {structure.residues[i].label: frames[:, k] for k, i in enumerate(whole)}


def _chain(parent: str, methyl: str) -> list[Atom]:
    """The atoms that lead from CB to a methyl's carbon, one for each chi angle."""
    atoms = {atom.name: atom for atom in SIDE_CHAINS[parent]}
    path = atoms[methyl].path.split() if methyl in atoms else []
    return [atoms[name] for name in path if name in atoms]


def _moment(dihedrals: Dihedrals, label: str, chain: Sequence[Atom]) -> Array:
    """Shape (3, 3): ⟨u uᵀ⟩ of a methyl's axis, in its residue's frame."""
    if not chain:
        return np.diag([0.0, 0.0, 1.0])
    moment = np.zeros((3, 3))
    for chi, share in chi_chunks(dihedrals, label, len(chain)):
        u = axes(chain, chi)
        moment += (u * share) @ u.T
    return moment
