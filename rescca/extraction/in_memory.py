"""Reading the dihedral angles of an ensemble into memory."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from rescca.ensemble import Dihedrals
from rescca.extraction.parts import check_replicas, join
from rescca.extraction.source import Extraction, Rereader
from rescca.formats import Loaded, from_mdanalysis, from_mdtraj
from rescca.series import own_weights, with_columns
from rescca.settings import AngleSet, Positions, Source, own_settings
from rescca.support import File, InputError, as_path, check_limit, listing

_READERS = {"mdtraj": from_mdtraj, "MDAnalysis": from_mdanalysis}


def load(
    path_or_paths: Any,
    topology: File | None = None,
    angles: AngleSet = "sidechain",
    *,
    reference: File | None = None,
    select: dict[str, Any] | None = None,
    frames: dict[str, Any] | None = None,
    positions: Positions = "none",
    ligands: Sequence[str] | Mapping[str, Mapping[str, Any]] | None = None,
    observables: Mapping[str, Mapping[str, Any]] | None = None,
) -> Dihedrals:
    """Read the dihedral angles of an ensemble, and what else is asked of its coordinates.

    Parameters
    ----------
    path_or_paths
        A trajectory, structure file, angle table, folder or glob; an ``mdtraj.Trajectory``; an
        MDAnalysis ``Universe`` or ``AtomGroup``; a DataFrame of angles; or a list of one of these
        kinds. Each is a replica, but single-model files form one, in natural order. So is
        each file of a chained ``Universe``, and a new one starts wherever a clock goes back.
    topology
        The file that names the atoms of a trajectory file.
    angles
        ``sidechain`` (chi1 to chi4), ``backbone`` (phi and psi), ``all`` or ``none``.
    reference
        A structure of the same protein, whose chains and numbers the residues take.
    select
        Such as ``{"chains": ["A"], "residues": ["10-50"]}``.
    frames
        Such as ``{"start": 100, "stop": 5000, "stride": 10}``, for each replica.
    positions
        ``ca`` or ``sidechain`` adds each residue's place, after superposition on the rigid core.
    ligands
        Residue names or labels, such as ``["BEN"]``. Each copy becomes a member of the matrices.
        ``{"BEN": {"near": 189}}`` describes it at that place alone.
    observables
        Such as ``{"gap": {"distance": ["BEN", 189]}}``; also ``rmsd``, ``dihedral``, and the
        ``file`` and ``column`` of a table. The values go to `Dihedrals.observables`.

    Returns
    -------
    Dihedrals
        `degrees` is a float32 array of shape (frames, variables).

    Examples
    --------
    >>> cage = rescca.load("data/trp-cage-md/trp-cage.xtc", "data/trp-cage-md/trp-cage.pdb")
    >>> cage
    <Dihedrals: 17 residues, 4,999 conformations, 1 replica>
    """
    settings = own_settings(locals() | {"topology": None, "reference": None})
    source = replace(
        settings.source,
        topology=None if topology is None else as_path(topology, "topology"),
        reference=None if reference is None else as_path(reference, "reference"),
    )
    items = listed(path_or_paths)
    names = [
        f"{type(item).__name__} {i}" if items[1:] else type(item).__name__
        for i, item in enumerate(items, 1)
    ]
    libraries = {_library(item) for item in items}
    if len(libraries) > 1 and libraries & {"", "pandas"}:
        raise InputError(
            None,
            "`path_or_paths` mixes files, DataFrames and trajectories",
            "Give replicas of one kind.",
        )
    if topology is not None and libraries - {""}:
        raise InputError(
            None,
            f"`topology` has no effect on a loaded {names[0]}",
            "Leave it out. To renumber the residues, give `reference`.",
        )
    if libraries == {"pandas"}:
        dihedrals = _read_frames(items, names, source)
    elif libraries - {""}:
        loaded = [
            reader
            for item, name in zip(items, names, strict=True)
            for reader in _READERS[_library(item)](item, name, reference is not None)
        ]
        dihedrals = read(replace(source, ensemble=tuple(map(Path, names))), loaded)
    else:
        remedy = "Give the name of a file, a loaded trajectory or a DataFrame of angles."
        paths = tuple(as_path(item, "path_or_paths", remedy) for item in items)
        dihedrals = read(replace(source, ensemble=paths))
        dihedrals = replace(dihedrals, weights=own_weights(dihedrals))
    return with_columns(dihedrals, settings.observables)


def read(source: Source, loaded: Sequence[Loaded] = ()) -> Dihedrals:
    """Read an ensemble into a column-major array."""
    extraction = Extraction(source, loaded)
    replicas = [extraction.part(replica) for replica in range(len(extraction.replicas))]
    headers = [replica.header for replica in replicas]
    check_replicas(headers)
    shape = sum(header.n_frames for header in headers), len(headers[0].columns)
    check_limit("angles in memory", shape[0] * shape[1], extraction.name)
    degrees, done = np.empty(shape, np.float32, order="F"), 0
    for replica in replicas:
        order = replica.header.places(headers[0].columns)
        for block in replica.blocks():
            degrees[done : done + len(block)] = block[:, order]
            done += len(block)
    whole = join([replica.finish() for replica in replicas], Rereader(_anchored(source), loaded))
    for new, old in enumerate(headers[0].places(whole.columns)):
        if new != old:
            degrees[:, new] = degrees[:, old]
    return replace(whole, degrees=degrees[:, : len(whole.columns)])


def _anchored(source: Source) -> Source:
    """With paths that outlast a change of the working folder."""
    files: Any = {k: own.absolute() for k, own in vars(source).items() if isinstance(own, Path)}
    return replace(source, ensemble=tuple(map(Path.absolute, source.ensemble)), **files)


def _read_frames(tables: Sequence[Any], names: Sequence[str], source: Source) -> Dihedrals:
    """DataFrames go the way of the files that they would be saved as, under the same rules."""
    with TemporaryDirectory() as folder:
        paths = tuple(Path(folder, f"{name}.npz") for name in names)
        try:
            for table, path in zip(tables, paths, strict=True):
                angles = table.loc[:, [":" in str(name) for name in table.columns]]
                angles = table if angles.empty else angles
                np.savez(
                    path,
                    degrees=angles.to_numpy(float, na_value=np.nan),
                    columns=list(map(str, angles.columns)),
                )
            dihedrals = read(replace(source, ensemble=paths))
        except InputError as error:
            own = Path(error.source).stem if error.source in paths else error.source
            raise InputError(own, error.cause, error.remedy) from None
        except (TypeError, ValueError) as error:
            raise InputError(
                names[0], f"the angles are not all numbers ({error})", "Give them in degrees."
            ) from None
    origins = (replace(origin, files=(Path(origin.files[0].stem),)) for origin in dihedrals.origins)
    others = dict.fromkeys(
        str(name) for table in tables for name in table.columns if ":" not in str(name)
    )
    warnings = [f"Left out columns that are not angles: {listing(list(others))}."] if others else []
    return replace(
        dihedrals,
        source=listing(names, 3),
        origins=tuple(origins),
        warnings=(*dihedrals.warnings, *warnings),
    )


def _library(item: Any) -> str:
    """Whose trajectory or table an object is, without importing any of them; or else nothing."""
    bases = {(base.__module__.partition(".")[0], base.__name__) for base in type(item).__mro__}
    kinds = {("mdtraj", "Trajectory"), ("pandas", "DataFrame")}
    return next((own for own, name in bases if own == "MDAnalysis" or (own, name) in kinds), "")


def listed(value: Any) -> list[Any]:
    """The items of a list of files or replicas, or the one that was given."""
    several = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
    return list(value) if several and not _library(value) else [value]
