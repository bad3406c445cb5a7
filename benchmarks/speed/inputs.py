"""Long and wide inputs, made from real ones and kept between runs."""

from pathlib import Path

import mdtraj
import numpy as np

import rescca
from benchmarks.shared import OUTPUT, ROOT, shared_data
from rescca.support.files import atomic

FOLDER = OUTPUT / "speed"
JITTER = 2.0
COPIES = 8

# In a long run, that gives about four findings a residue.
TOGETHER = 10


def angle_table(frames: int, residues: int = 146, together: int = TOGETHER) -> Path:
    """Frames of ``4q21-gibbs`` drawn with replacement and jittered, `together` residues at a time.

    Drawing makes the source's chance correlations real, so residues that are drawn together end up
    coupled. More residues than it has are copies of them in further chains.
    """
    path = FOLDER / f"{frames}x{residues}-{together}.npz"
    if path.exists():
        return path
    with np.load(shared_data() / "known-couplings" / "4q21-gibbs.npz") as table:
        source, names = table["degrees"], table["columns"]
    owners = np.unique([int(name.split(":")[2]) for name in names], return_inverse=True)[1]
    rng, blocks, columns = np.random.default_rng(0), [], []
    for copy, first in enumerate(range(0, residues, owners.max() + 1)):
        kept = owners < residues - first
        for group in np.unique(owners[kept] // together):
            own = kept & (owners // together == group)
            block = JITTER * rng.standard_normal((frames, own.sum()), dtype=np.float32)
            blocks.append(block + source[:, own][rng.integers(len(source), size=frames)])
            columns += [chr(ord("A") + copy) + name[1:] for name in names[own]]
    with atomic(path) as draft:
        np.savez(draft, degrees=np.hstack(blocks), columns=columns)
    return path


def moving_protein(frames: int, seed: int = 0) -> Path:
    """Chain A of 5-HT1B, sampled on a flexible backbone. The topology has the suffix ``.pdb``."""
    path = FOLDER / f"5ht1b-{frames}-{seed}.dcd"
    if not path.exists():
        settings = {"backbone": "flexible", "conformations": frames, "drop": ["chain B", "ligands"]}
        sampled = rescca.sample(ROOT / "data/5ht1b-md/5ht1b.pdb", seed=seed, **settings)
        sampled.write_trajectory(path.with_suffix(".pdb"), path)
    return path


def tiled_trajectory() -> Path:
    """Eight chains of Trp-cage, each shifted in time. The topology has the suffix ``.pdb``."""
    path = FOLDER / "trp-cage-x8.xtc"
    if path.exists():
        return path
    folder = ROOT / "data" / "trp-cage-md"
    run = whole = mdtraj.load(folder / "trp-cage.xtc", top=folder / "trp-cage.pdb")
    for copy in range(1, COPIES):
        moved = np.roll(run.xyz, copy * len(run) // COPIES, axis=0) + np.float32([5 * copy, 0, 0])
        whole = whole.stack(mdtraj.Trajectory(moved, run.topology))
    whole.unitcell_vectors = None
    for index, chain in enumerate(whole.topology.chains):
        chain.chain_id = chr(ord("A") + index)
    with atomic(path) as draft:
        whole[0].save_pdb(str(path.with_suffix(".pdb")))
        whole.save_xtc(str(draft))
    return path
