"""An ensemble of side-chain conformations from one structure."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rescca.config.settings import Sampling, Source
from rescca.ensemble.dihedrals import Dihedrals
from rescca.ensemble.protein.structure import Structure
from rescca.ensemble.tables.angle_table import write_table
from rescca.errors import InputError
from rescca.files import atomic
from rescca.sampling import trajectory
from rescca.sampling.fixed import protocols
from rescca.sampling.fixed.model import Model
from rescca.sampling.fixed.tables import WINDOW, tabulate
from rescca.sampling.mixing import check_mixing
from rescca.sampling.plan import annotate, make_plan
from rescca.sampling.rotamers.sites import Site, make_sites

SNAPSHOTS = 20
MOST_ANGLES = 500_000_000

# Proline's ring cannot close at a pucker more than so many deviations from a rotamer's mean.
MOST_PUCKER = 2.0


@dataclass(frozen=True, eq=False)
class Sampled:
    """A sampled ensemble.

    Attributes
    ----------
    dihedrals
        The angles of the selected residues that move.
    energies
        Shape (conformations,): the model's energy of each set of rotamers, in kT.
    """

    dihedrals: Dihedrals
    energies: NDArray[np.float64]
    _structure: Structure = field(repr=False)
    _sites: Sequence[Site] = field(repr=False)
    _degrees: NDArray[np.float32] = field(repr=False)

    def save(self, path: str | Path) -> None:
        """Write an .npz angle table that also holds `energy` and `replicas`."""
        replicas = np.diff(self.dihedrals.replica_bounds)
        write_table(self.dihedrals, path, energy=self.energies, replicas=replicas)

    def write_trajectory(self, pdb_path: str | Path, trajectory_path: str | Path) -> None:
        """Write the completed input structure as PDB, and every conformation as DCD."""
        if Path(trajectory_path).suffix.lower() != ".dcd":
            raise InputError(
                trajectory_path, "a sampled trajectory is written as DCD", "End its name in .dcd."
            )
        with atomic(pdb_path) as pdb, atomic(trajectory_path) as dcd:
            trajectory.write_pdb(self._structure, pdb)
            trajectory.write_dcd(self._structure, self._sites, self._degrees, dcd)


def sample(source: Source, settings: Sampling, seed: int = 0, threads: int = 1) -> Sampled:
    """Sample side chains on the fixed backbone of the one structure in `source.ensemble`.

    The settings are as `read_protein` checks them. The result depends on `seed`, not on `threads`.
    """
    (path,) = source.ensemble
    plan = make_plan(path, source.select, settings.drop)
    structure = plan.structure
    sites = list(make_sites(structure, plan.moving))
    labels = [structure.residues[site.residue].label for site in sites]
    angles = [
        (label, f"chi{number + 1}")
        for label, site in zip(labels, sites, strict=True)
        for number in range(site.rotamers.chi.shape[1])
    ]
    if settings.conformations * len(angles) > MOST_ANGLES:
        raise InputError(
            path,
            f"{settings.conformations:,} conformations of {len(angles):,} angles exceed the limit "
            f"of {MOST_ANGLES:,} values",
            "Lower `sampling.conformations`, or select fewer chains.",
        )

    warmth = max(1.0, settings.temperature) if settings.protocol == "gibbs" else 1.0
    sites, model = tabulate(structure, sites, WINDOW * warmth)
    states, replicas = _run(model, settings, seed, threads)
    degrees = _jitter(sites, states, seed)
    stuck, mixing = check_mixing(states, replicas, labels) if replicas else ([], [])

    is_kept = np.array([label in plan.selected for label, _ in angles])
    rows = np.unique(np.linspace(0, len(states) - 1, SNAPSHOTS - 1).astype(int))
    snapshots = trajectory.coordinates(structure, sites, degrees[rows])
    dihedrals = Dihedrals(
        degrees=degrees if is_kept.all() else degrees[:, is_kept],
        columns=tuple(f"{label}:{name}" for label, name in angles if label in plan.selected),
        replicas=replicas,
        residues=plan.residues,
        notes=annotate(plan.notes, stuck, "stuck: the Gibbs chains disagree on its rotamers"),
        structure=replace(structure, xyz=np.concatenate([structure.xyz, snapshots])),
        warnings=(*plan.warnings, *mixing),
        source=str(path),
    )
    return Sampled(dihedrals, model.energies(states), structure, sites, degrees)


def _run(
    model: Model, settings: Sampling, seed: int, threads: int
) -> tuple[protocols.States, tuple[int, ...]]:
    """The states, and the lengths of the Markov chains if there are any."""
    total, chains = settings.conformations, settings.chains
    if settings.protocol == "clamp":
        return protocols.clamp(model, total, settings.fixed_fraction, seed, threads), ()
    lengths = tuple(total // chains + (chain < total % chains) for chain in range(chains))
    return protocols.gibbs(model, lengths, settings.temperature, seed, threads), lengths


def _jitter(sites: Sequence[Site], states: protocols.States, seed: int) -> NDArray[np.float32]:
    """Shape (frames, angles): each rotamer's mean plus Gaussian noise of its deviation."""
    rng = protocols.Stream.JITTER.generator(seed)
    bounds = np.cumsum([0, *(site.rotamers.chi.shape[1] for site in sites)])
    degrees = np.empty((len(states), bounds[-1]), dtype=np.float32)
    for site, rotamer, start, stop in zip(sites, states.T, bounds[:-1], bounds[1:], strict=True):
        noise = rng.standard_normal((len(states), stop - start))
        if site.kind == "PRO":  # the ring puckers as one, with chi2 opposed to chi1
            pucker = np.clip(noise[:, 0], -MOST_PUCKER, MOST_PUCKER)
            noise = np.column_stack([pucker, -pucker])
        chi = site.rotamers.chi[rotamer] + noise * site.rotamers.deviation[rotamer]
        degrees[:, start:stop] = (chi + 180.0) % 360.0 - 180.0
    return degrees
