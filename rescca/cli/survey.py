"""A survey of the files that a user names: what each is for, and what the ensemble holds."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from natsort import natsorted

from rescca.ensemble import Dihedrals, Origin, is_shuffled, run_lengths
from rescca.extraction import read
from rescca.formats import (
    FORMATS,
    STRUCTURES,
    TABLE,
    TOPOLOGIES,
    TRAJECTORIES,
    Atoms,
    first_model,
    has_several_models,
    kind_of,
    missing_topology,
    open_reader,
    read_atoms,
    replica_files,
    stem,
)
from rescca.protein import (
    C_CAPS,
    N_CAPS,
    Residue,
    absent_ligands,
    atoms_of,
    is_nucleotide,
    partners,
)
from rescca.series import Table, open_table, own_table
from rescca.settings import AngleSet, Frames, Source
from rescca.support import Array, InputError, counted, listing, track
from rescca.tables import holds_angles, table_chunks

# Of the files that lie beside the ensemble, at most this many of a kind are opened.
_MOST_NEIGHBOURS = 20
_SPOT_CHECKS = 8

_UNNAMED_ATOMS = ("XTC", "TRR", "DCD", "NetCDF", "mdcrd", "Amber restart")
_LOG_NAME = re.compile(r"(?i)colvar|mdout|\.(xvg|log|out|sc|fasc|csv|tsv|dat)(\.gz)?$")


@dataclass
class Survey:
    """What `sort_files` and then `look_inside` have found.

    `own` are the energies within the ensemble, and `others` the residues that are no amino acids.
    `totals` are the frames of each replica, and `stop` precedes any damage. `notes` tell the user
    of every choice that was made for them.
    """

    ensemble: list[Path]
    topology: Path | None = None
    tables: list[Table] = field(default_factory=list)
    own: Table | None = None
    notes: list[str] = field(default_factory=list)
    residues: Sequence[Residue] = ()
    others: Sequence[Residue] = ()
    partners: Sequence[str] = ()
    with_angles: int = 0
    angles: AngleSet = "sidechain"
    totals: Sequence[int] = (1,)
    stop: int | None = None

    @property
    def is_table(self) -> bool:
        """Whether the ensemble is given as angles."""
        return kind_of(self.ensemble[0]) == TABLE

    @cached_property
    def to_sample(self) -> bool:
        """Whether there is only one structure."""
        path, *others = self.ensemble
        named = kind_of(path) in STRUCTURES and self.topology is None
        return named and not others and not has_several_models(path)

    @property
    def ligands(self) -> list[Residue]:
        """What could be listed under `ligands`."""
        return [residue for residue in self.others if not is_nucleotide(residue.name)]


def sort_files(named: Sequence[Path], topology: Path | None) -> Survey:
    """Sort files and folders by what they hold."""
    files = list(dict.fromkeys(file for item in named for file in _expand(item)))
    kinds = {file: kind_of(file) for file in files}
    trajectories = [file for file in files if kinds[file] in TRAJECTORIES]
    structures = _models([file for file in files if kinds[file] in STRUCTURES and file != topology])
    angles = [file for file in files if kinds[file] == TABLE and holds_angles(file)]
    chosen = [file for file in angles if file in named]
    found = Survey(_one_form(trajectories) or chosen or _one_form(structures) or angles, topology)
    if not found.ensemble and topology in files and kinds[topology] in STRUCTURES:
        found = Survey([topology])
    if not found.ensemble:
        for file in (file for file in files if kinds[file] == TABLE):
            table_chunks(file)  # says why this is no angle table
        raise InputError(named[0], "no conformations are among the files named", FORMATS)

    first = found.ensemble[0]
    if topology is None and kinds[first] in _UNNAMED_ATOMS:
        offered = [file for file in files if _names_atoms(file)]
        found.topology = _topology(first, offered or _beside(first))
        if not offered:
            found.notes.append(f"{found.topology.name} lies beside {first.name} and fits it.")

    used = {*found.ensemble, found.topology}
    rest = [file for file in files if file not in used]
    logs = [file for file in rest if kinds[file] not in (*STRUCTURES, *TOPOLOGIES, *TRAJECTORIES)]
    explicit = set(named)
    found.tables, faults = _tables([file for file in logs if file in explicit])
    found.tables = found.tables or _tables_nearby([*logs, *_contents(first.parent)], first)
    with suppress(InputError):
        found.own = _with_energies(own_table([first]))
    used |= {table.path for table in found.tables}
    if unused := [file.name + faults.get(file, "") for file in rest if file not in used]:
        found.notes.append(f"Not used: {listing(unused, 6)}.")
    return found


def look_inside(found: Survey, ensemble: list[Path]) -> Sequence[str]:
    """Add what the ensemble holds, as the config will name it. Returns the warnings of a run."""
    first: Any  # a `Plan` or `Dihedrals`
    if found.to_sample:
        # Imported here, as sampling brings a compiler that an ensemble does not need.
        from rescca.sampling import make_plan

        # It is checked as sampling will check it, so its side chains may be missing.
        first = make_plan(found.ensemble[0])
        labels, found.with_angles = first.residues, len(first.moving)
    else:
        first = _first_frames(found, ensemble)
        labels = first.residues or tuple(first.spans)
        found.with_angles = 0 if found.angles == "none" else len(first.spans)
    found.residues = [Residue.parse(label) for label in labels]
    if first.structure:
        found.partners = partners(first.structure)
        pairs = zip(first.structure.residues, first.structure.parents, strict=True)
        found.others = [r for r, parent in pairs if not parent and r.name not in N_CAPS | C_CAPS]
    named = found.topology or found.ensemble[0]
    if kind_of(named) in ("PDB", "mmCIF") and (absent := absent_ligands(read_atoms(named))):
        found.notes.append(f"{named.name} declares {listing(absent)}, but lacks the atoms.")
    return first.warnings


def _first_frames(found: Survey, ensemble: list[Path]) -> Dihedrals:
    """The first frame of each replica. A few later ones are checked too."""
    source = Source(tuple(ensemble), found.topology, frames=Frames(stop=1))
    # A model may lack side chains, or be a trace without the atoms for any angle.
    choices: list[AngleSet] = ["all"] if found.is_table else ["sidechain", "backbone", "none"]
    for angles in choices:
        source = replace(source, angles=angles, positions="ca" if angles == "none" else "none")
        try:
            first = read(source)
            break
        except InputError as error:
            if "positions: ca" not in error.remedy or angles == choices[-1]:
                raise
    if angles != "all" or any(column.endswith(("phi", "psi")) for column in first.columns):
        found.angles = angles
    found.totals = [origin.total for origin in first.origins]
    if sum(found.totals) == 1 and found.is_table:
        cause = "the table has one row, and analysis needs an ensemble"
        raise InputError(found.ensemble[0], cause, "Give a row per conformation.")
    if sum(found.totals) == 1:
        raise InputError(
            found.ensemble[0],
            "the file has one conformation, and analysis needs an ensemble",
            "Give a trajectory. To sample an ensemble from this conformation, give it alone as "
            "a .pdb or .cif file.",
        )
    if not found.is_table:
        _spot_check(found, source, first.origins)
    return first


def _spot_check(found: Survey, source: Source, origins: Sequence[Origin]) -> None:
    """Note damaged files. Then read a few frames from all along each, for clocks and faults."""
    atoms = read_atoms(found.topology) if found.topology else None
    readers = (open_reader(origin.files, atoms) for origin in origins)
    if damaged := [reader for reader in readers if reader.damage]:
        found.stop = min(reader.total for reader in damaged)
        found.notes += [
            f"Warning: {reader.path.name}: {reader.damage}, after {reader.total:,} frames."
            for reader in damaged
        ]
        found.notes.append(f"The config stops every replica after {found.stop:,} frames.")
    stride = max(1, ((found.stop or max(found.totals)) - 1) // _SPOT_CHECKS)
    try:
        spots = read(replace(source, frames=Frames(stop=found.stop, stride=stride))).origins
        found.notes += filter(None, (_clock_note(origin, atoms) for origin in spots))
    except InputError as error:
        found.notes.append(f"Warning: the run will stop at {error.source}: {error.cause}.")


def _clock_note(spots: Origin, atoms: Atoms | None) -> str:
    """What a file's time stamps say of its runs, or nothing. `spots` are a few of its frames.

    All stamps are read only if those frames do not keep the pace of the first two.
    """
    if len(spots.files) > 1 or len(spots.kept) < 2:
        return ""
    reader = open_reader(spots.files, atoms)

    def stamps(count: int) -> Array:
        steps = count // reader.chunk_frames + 1
        chunks = track(reader.chunks(range(count)), "Reading time stamps", steps)
        return np.concatenate([np.empty(0), *(c.times for c in chunks if c.times is not None)])

    first = stamps(2)
    if len(first) < 2:
        return ""
    expected = first[0] + np.array(spots.kept) * (first[1] - first[0])
    steady = spots.times is not None and np.allclose(spots.times, expected, rtol=0.01)
    if steady and first[1] >= first[0]:
        return ""
    times, name = stamps(spots.kept.stop), spots.files[0].name
    if len(lengths := run_lengths(times)) > 1:
        return (
            f"The clock of {name} goes back {counted(len(lengths) - 1, 'time')}, so it counts as "
            f"{len(lengths):,} replicas. `frames` counts from the start of the file."
        )
    if is_shuffled(times):
        return f"The frames of {name} are put in the order of their time stamps."
    return ""


def _expand(item: Path) -> list[Path]:
    if item.is_file():
        return [item]
    if item.is_dir():
        return _contents(item)
    return [file for replica in replica_files([item]) for file in replica]


def _contents(folder: Path) -> list[Path]:
    return natsorted(p for p in folder.iterdir() if p.is_file() and not p.name.startswith("."))


def _models(structures: list[Path]) -> list[Path]:
    """Beside a series of Amber restarts, a PDB file is their topology and no conformation."""
    restarts = [file for file in structures if not _names_atoms(file)]
    others = [file for file in structures if _names_atoms(file)]
    return restarts if len(restarts) > len(others) else others


def _one_form(files: list[Path]) -> list[Path]:
    """One file of each run or entry that was saved in several formats, so that it counts once."""
    forms: dict[tuple[Path, str], Path] = {}
    # GROMACS writes a TRR beside the XTC, with fewer frames as a rule.
    for file in sorted(files, key=lambda file: kind_of(file) == "TRR"):
        forms.setdefault((file.parent, stem(file)), file)
    return [file for file in files if forms[file.parent, stem(file)] == file]


def _names_atoms(file: Path) -> bool:
    kind = kind_of(file)
    return kind in (*TOPOLOGIES, *STRUCTURES) and kind not in _UNNAMED_ATOMS


def _beside(trajectory: Path) -> list[Path]:
    files = [file for file in _contents(trajectory.parent) if _names_atoms(file)]
    if len(files) > _MOST_NEIGHBOURS:
        files = [file for file in files if stem(file) == stem(trajectory)]
    return files


def _topology(trajectory: Path, candidates: list[Path]) -> Path:
    """The candidate with the trajectory's atoms. Several must agree, or one share its name."""
    fitting: dict[Path, Atoms] = {}
    faults, chunk = [], None
    for file in sorted(candidates, key=lambda file: stem(file) != stem(trajectory)):
        try:
            atoms = read_atoms(file)
            if chunk is None or kind_of(trajectory) == "mdcrd":
                chunk = first_model(trajectory, atoms)
            fitting[file] = atoms_of(chunk, trajectory, atoms, file)
        except InputError as error:
            faults.append(error)
    if not fitting:
        raise faults[0] if faults else missing_topology(trajectory)
    best = next(iter(fitting))
    sequences = {atoms.name.astype("U8").tobytes() for atoms in fitting.values()}
    if len(sequences) > 1 and stem(best) != stem(trajectory):
        raise InputError(
            trajectory,
            f"{listing([file.name for file in fitting], 6)} all have its number of atoms, "
            "but name them differently",
            "Choose one with --topology.",
        )
    return best


def _tables(files: Iterable[Path]) -> tuple[list[Table], dict[Path, str]]:
    """The files that are tables of numbers, and for each of the others why not, in brackets."""
    tables, faults = [], {}
    for file in files:
        try:
            table = open_table(file)
            tables += [table] if table.data_columns() else []
        except InputError as error:
            faults[file] = f" ({error.cause})"
    return tables, faults


def _tables_nearby(files: list[Path], first: Path) -> list[Table]:
    """Those with a known column of energies; first the ones that are named after the ensemble."""
    logs = [file for file in dict.fromkeys(files) if _LOG_NAME.search(file.name) and file != first]
    logs.sort(key=lambda file: not file.name.startswith(stem(first)))
    return list(filter(_with_energies, _tables(logs[:_MOST_NEIGHBOURS])[0]))


def _with_energies(table: Table) -> Table | None:
    return table if table.usual_column("energy") or table.usual_column("bias") else None
