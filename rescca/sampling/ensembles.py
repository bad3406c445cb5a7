"""An ensemble from one structure, or from several of one protein."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from rescca.ensemble import SNAPSHOTS, Dihedrals, Footage, between
from rescca.extraction import read
from rescca.formats import CHUNK_ATOMS, Atoms, Chunk, Loaded, structure_files
from rescca.protein import CHI_ATOMS, Structure, as_gemmi, pdb_text
from rescca.sampling.chains import mixing_warnings
from rescca.sampling.draws import Draws, draw_fixed, draw_flexible, shares
from rescca.sampling.plan import Plan, annotate, make_plans
from rescca.series import frame_weights
from rescca.settings import Protein, Sampling, Selection, Source, Weighting
from rescca.support import InputError, atomic, listing, track
from rescca.variables import POSITION, asks_geometry

MOST_ANGLES = 500_000_000
MOST_COORDINATES = 3_000_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Sampled(Dihedrals):
    """An ensemble that remembers how it was sampled, and so can give its coordinates.

    With several starting structures, each one's energies are shifted to the mean of the first's.
    """

    config: Protein = field(kw_only=True)
    _structure: Structure = field(kw_only=True)
    _draws: Sequence[Draws] = field(kw_only=True)

    def write_trajectory(self, pdb_path: str | Path, trajectory_path: str | Path) -> None:
        """Write the completed input structure as PDB, and every conformation as DCD."""
        from mdtraj.formats import DCDTrajectoryFile

        if Path(trajectory_path).suffix.lower() != ".dcd":
            raise InputError(
                trajectory_path, "a sampled trajectory is written as DCD", "End its name in .dcd."
            )
        structure, step = self._structure, max(1, 20 * CHUNK_ATOMS // len(self._structure.elements))
        parts = [
            (own, range(len(own.energies))[start : start + step])
            for own in self._draws
            for start in range(0, len(own.energies), step)
        ]
        with atomic(pdb_path) as pdb, atomic(trajectory_path) as dcd:
            pdb.write_text(pdb_text(as_gemmi(structure, structure.residues, {})), "utf-8")
            with DCDTrajectoryFile(str(dcd), "w") as file:
                for own, frames in track(parts, "Writing the trajectory", len(parts)):
                    file.write(own.coordinates(frames).copy())


def sample_ensemble(config: Protein, threads: int = 1) -> Sampled:
    """Sample from each of a config's structures. The result does not depend on `threads`."""
    source, settings, seed = config.source, config.sampling or Sampling(), config.analysis.seed
    paths, fixed = structure_files(source.ensemble), settings.backbone == "fixed"
    models = settings.models or (1 if fixed else None)
    plans = make_plans(paths, source.select, settings.drop, models, settings.mutate)
    _check_size(plans, settings, paths[0])
    draw, draws = draw_fixed if fixed else draw_flexible, []
    totals, chains = shares(settings.conformations, len(plans)), -(-settings.chains // len(plans))
    for i, (plan, total) in enumerate(zip(plans, totals, strict=True)):
        own = replace(settings, conformations=total, chains=min(chains, total))
        draws.append(draw(plan, own, seed + (i << 32), threads))
    sampled = assemble(config, plans, draws)
    if settings.protocol == "gibbs":
        return sampled
    return replace(sampled, weights=frame_weights(Weighting(scheme="inverse-energy"), sampled))


def _check_size(plans: Sequence[Plan], settings: Sampling, path: Path) -> None:
    structure, count = plans[0].structure, settings.conformations
    size, what, limit = 3 * len(structure.elements), "coordinates", MOST_COORDINATES
    if settings.backbone == "fixed":
        size = sum(len(CHI_ATOMS[structure.parents[i]]) for i in plans[0].moving)
        what, limit = "angles", MOST_ANGLES
    if count * size > limit:
        cause = f"{count:,} conformations of {size:,} {what} exceed the limit of {limit:,} values"
        raise InputError(path, cause, "Lower `sampling.conformations`, or select fewer chains.")
    if count < len(plans):
        cause = f"{len(plans)} starting structures cannot share {count} conformations"
        raise InputError(path, cause, "Raise `sampling.conformations`.")


def assemble(config: Protein, plans: Sequence[Plan], draws: Sequence[Draws]) -> Sampled:
    """The draws from each plan as replicas, with the variables that `config` asks for."""
    source, first, notes = config.source, plans[0], dict[str, str]()
    for plan in plans[::-1]:
        notes |= plan.notes
    stuck = list(dict.fromkeys(label for own in draws for label in own.stuck))
    warnings = [text for plan in plans for text in plan.warnings]
    warnings += mixing_warnings(draws[0].lengths, stuck)
    if draws[0].angles:
        dihedrals = _of_fixed_backbone(source, first, draws)
    else:
        dihedrals = _measured(source, first, draws)
        held = {a: why for a, why in notes.items() if why != "no side-chain angle"}
        notes = dihedrals.notes | {
            a: why.replace("held fixed", "keeps its rotamer") if a in dihedrals.spans else why
            for a, why in held.items()
        }
    energies = [own.energies + (draws[0].energies.mean() - own.energies.mean()) for own in draws]
    parts = {own.name: getattr(dihedrals, own.name) for own in fields(Dihedrals)}
    return replace(
        Sampled(**parts, config=config, _structure=first.structure, _draws=draws),
        energies=np.concatenate(energies),
        residues=tuple(dict.fromkeys([*first.residues, *dihedrals.residues])),
        notes=annotate(notes, stuck, "stuck: the Gibbs chains disagree on its rotamers"),
        warnings=tuple(dict.fromkeys([*warnings, *dihedrals.warnings])),
        source=listing([str(path) for path in source.ensemble], 3),
        origins=(),
    )


def _lengths(draws: Sequence[Draws]) -> tuple[int, ...]:
    return tuple(length for own in draws for length in own.lengths or [len(own.energies)])


def _measured(source: Source, plan: Plan, draws: Sequence[Draws]) -> Dihedrals:
    """Read the coordinates as those of any trajectory."""
    structure = plan.structure
    residues = [structure.residues[i] for i in structure.atom_residue]
    atoms = Atoms.of(
        name=structure.atom_names,
        element=structure.elements,
        residue=[residue.name for residue in residues],
        number=[str(residue.number) for residue in residues],
        insertion=[residue.insertion for residue in residues],
        chain=[residue.chain for residue in residues],
        hetero=(np.array(structure.parents) == "")[structure.atom_residue],
    )

    def chunk(own: Draws, rows: range, atoms: Atoms, frames: range) -> Chunk:
        return Chunk(own.coordinates(rows[frames.start : frames.stop : frames.step]), atoms=atoms)

    replicas = [(own, rows) for own in draws for rows in between(np.cumsum([0, *_lengths([own])]))]
    loaded = [
        Loaded(f"{source.ensemble[0]} (sample {i})", len(rows), atoms, partial(chunk, own, rows))
        for i, (own, rows) in enumerate(replicas, start=1)
    ]
    if not plan.selected <= {residue.label for residue in structure.residues}:
        kept = (residue.label for residue in structure.residues if residue.label in plan.selected)
        source = replace(source, select=Selection(residues=tuple(kept)))
    return read(source, loaded)


def _of_fixed_backbone(source: Source, plan: Plan, draws: Sequence[Draws]) -> Dihedrals:
    """The angles that moved from every start, and any positions, ligands and measures."""
    shared = (name for name in draws[0].angles if all(name in own.angles for own in draws))
    columns = [name for name in shared if name.rpartition(":")[0] in plan.selected]
    values = {name: np.concatenate([own.angles[name] for own in draws]) for name in columns}
    starts = np.cumsum([0, *(len(own.energies) for own in draws)])
    rows = [range(0, len(own.energies), -(-starts[-1] // SNAPSHOTS)) for own in draws]
    snapshots = [own.coordinates(some) for own, some in zip(draws, rows, strict=True)]
    shown = np.concatenate(
        [start + np.array(some) for start, some in zip(starts, rows, strict=False)]
    )
    rest: dict[str, Any] = {}
    if asks_geometry(source):
        found = _measured(source, plan, draws)
        moving = {name.rpartition(":")[0] for name in columns}
        wanted = {f"{label}:{axis}" for label in moving for axis in POSITION}
        placed = [name for name in found.columns if name in wanted]
        values = values if source.angles != "none" else {}
        values |= dict(zip(placed, np.asarray(found.degrees).T[found.places(placed)], strict=True))
        rest = {name: getattr(found, name) for name in ("observables", "settings", "warnings")}
    return Dihedrals(
        np.stack(list(values.values())).T,
        tuple(values),
        _lengths(draws) if draws[0].lengths or draws[1:] else (),
        structure=replace(plan.structure, xyz=np.concatenate(snapshots)),
        footage=Footage(np.arange(starts[-1]), shown),
        **rest,
    )
