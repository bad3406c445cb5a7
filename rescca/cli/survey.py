"""Sorting the files that a user names into ensemble, topology and energy tables."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from natsort import natsorted

from rescca.ensemble import Origin, is_shuffled, run_lengths
from rescca.formats import (
    FORMATS,
    STRUCTURES,
    TABLE,
    TOPOLOGIES,
    TRAJECTORIES,
    Atoms,
    first_model,
    kind_of,
    missing_topology,
    open_reader,
    read_atoms,
    replica_files,
    stem,
)
from rescca.protein import atoms_of
from rescca.series import Table, open_table, own_table
from rescca.support import Array, InputError, counted, listing, track
from rescca.tables import holds_angles, table_chunks

# Of the files that lie beside the ensemble, at most this many of a kind are opened.
MOST_NEIGHBOURS = 20

_UNNAMED_ATOMS = ("XTC", "TRR", "DCD", "NetCDF", "mdcrd", "Amber restart")
_LOG_NAME = re.compile(r"(?i)colvar|mdout|\.(xvg|log|out|sc|fasc|csv|tsv|dat)(\.gz)?$")


@dataclass
class Survey:
    """What each file is for. `notes` tell the user of every choice that was made for them."""

    ensemble: list[Path]
    topology: Path | None = None
    tables: list[Table] = field(default_factory=list)
    own: Table | None = None
    notes: list[str] = field(default_factory=list)


def survey(named: Sequence[Path], topology: Path | None) -> Survey:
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


def one_for_each(replicas: Sequence[Path], tables: Sequence[Path]) -> list[Path]:
    """Each replica's table, told by its name, its folder or its number. Empty if none tells."""
    clues: list[Callable[[Path], object]] = [
        lambda path: (path.parent, stem(path)),
        stem,
        lambda path: path.parent,
        lambda path: [int(digits) for digits in re.findall(r"\d+", path.name)],
    ]
    for clue in clues:
        fitting = [[table for table in tables if clue(table) == clue(run)] for run in replicas]
        chosen = [found[0] for found in fitting if len(found) == 1]
        if len(set(chosen)) == len(replicas):
            return chosen
    return []


def clock_note(spots: Origin, topology: Path | None) -> str:
    """What a file's time stamps say of its runs, or nothing. `spots` are a few of its frames.

    All stamps are read only if those frames do not keep the pace of the first two.
    """
    if len(spots.files) > 1 or len(spots.kept) < 2:
        return ""
    reader = open_reader(spots.files, read_atoms(topology) if topology else None)

    def stamps(frames: range) -> Array:
        chunks = track(
            reader.chunks(frames), "Reading time stamps", len(frames) // reader.chunk_frames + 1
        )
        return np.concatenate([np.empty(0), *(c.times for c in chunks if c.times is not None)])

    first = stamps(range(2))
    if len(first) < 2:
        return ""
    expected = first[0] + np.array(spots.kept) * (first[1] - first[0])
    steady = spots.times is not None and np.allclose(spots.times, expected, rtol=0.01)
    if steady and first[1] >= first[0]:
        return ""
    times, name = stamps(range(spots.kept.stop)), spots.files[0].name
    if len(lengths := run_lengths(times)) > 1:
        return (
            f"The clock of {name} goes back {counted(len(lengths) - 1, 'time')}, so it counts as "
            f"{len(lengths):,} replicas. `frames` counts from the start of the file."
        )
    return f"The frames of {name} are put in the order of their time stamps." * is_shuffled(times)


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
    if len(files) > MOST_NEIGHBOURS:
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
    return list(filter(_with_energies, _tables(logs[:MOST_NEIGHBOURS])[0]))


def _with_energies(table: Table) -> Table | None:
    return table if table.usual_column("energy") or table.usual_column("bias") else None
