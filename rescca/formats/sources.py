"""From the paths, folders and globs that a user names to the files of each replica."""

import glob
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from natsort import natsorted, ns

from rescca.formats.file_kinds import STRUCTURES, TABLE, TOPOLOGIES, TRAJECTORIES, kind_of
from rescca.formats.readers import has_several_models, read_atoms
from rescca.settings import Column, Protein, Source
from rescca.support import InputError, check_limit

FORMATS = (
    "Give a trajectory (.xtc, .trr, .dcd, .nc, .mdcrd, .h5), structures (.pdb, .cif, .gro, .rst7) "
    "or an angle table (.csv, .npz)."
)
# Up to this many structure files are each opened to count their models. Of more, only the first.
_OPENED = 16


def replica_files(ensemble: Sequence[Path]) -> list[tuple[Path, ...]]:
    """The files of each replica.

    A trajectory, an angle table or a file of several models is a replica. So are the single-model
    files of one folder or glob, and those named one by one, each in natural order.
    """
    if not ensemble:
        raise InputError(None, "the ensemble names no file", FORMATS)
    items = [Path(item) for item in ensemble]
    named = [item for item in items if item.is_file()]
    for path in named:
        _check_kind(path)
    models = _single_models(named)
    in_set, replicas = set(models), []
    for item in items:
        if item in in_set:
            replicas += [models] if models else []
            models = ()
        elif item.is_file():
            replicas.append((item,))
        else:
            files = _expand(item)
            singles = _single_models(files)
            replicas += [singles] if singles else []
            taken = set(singles)
            replicas += [(path,) for path in files if path not in taken]
    check_limit("replicas", len(replicas), items[0])
    return replicas


def structure_files(items: Sequence[Path]) -> list[Path]:
    """The files that are named, and those of each folder or glob."""
    return [file for item in items for file in ([item] if item.is_file() else _expand(item))]


def matching_paths(pattern: Path) -> list[Path]:
    """What a glob matches, in natural order. Folders that exist are no part of the pattern."""
    root = next((parent for parent in pattern.parents if parent.is_dir()), Path())
    names = glob.glob(str(pattern.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    return _natural([root / name for name in names])


def _natural(paths: Sequence[Path]) -> list[Path]:
    return natsorted(sorted(paths), alg=ns.PATH)


def _check_kind(path: Path) -> None:
    kind = kind_of(path)
    if kind in TOPOLOGIES:
        if path.suffix.lower() == ".top":
            read_atoms(path)  # refuses GROMACS's, which is no use as a topology either
        raise InputError(
            path,
            "this is a topology, which holds no coordinates",
            "Give it as `topology`, and the trajectory as the ensemble.",
        )
    if not kind:
        raise InputError(
            path, f"{path.suffix or 'a name without a suffix'} is no known format", FORMATS
        )


def _single_models(paths: Sequence[Path]) -> tuple[Path, ...]:
    files = _natural([path for path in paths if kind_of(path) in STRUCTURES])
    check_limit("structure files", len(files), files[0].parent if files else None)
    if len(files) > _OPENED and not has_several_models(files[0]):
        return tuple(files)
    return tuple(path for path in files if len(files) == 1 or not has_several_models(path))


def _expand(item: Path) -> list[Path]:
    """The trajectories of a folder or glob, or else its structures, or else its tables."""
    if item.is_dir():
        found = [path for path in item.iterdir() if not path.name.startswith(".")]
    else:
        if not any(sign in str(item) for sign in "*?["):
            raise InputError(item, "the file does not exist", "Check the path.")
        found = matching_paths(item)
        if not found:
            raise InputError(item, "no file has this name or matches it", "Check the path.")
    kinds = {path: kind_of(path) for path in found if not path.is_dir()}
    trajectories, structures, tables = (
        [path for path, kind in kinds.items() if kind in group]
        for group in (TRAJECTORIES, STRUCTURES, (TABLE,))
    )
    if trajectories and len(structures) > _OPENED + len(trajectories):
        raise InputError(
            item,
            f"there are both trajectories ({len(trajectories)}) and structures ({len(structures)})",
            f"Say which with a pattern, such as *{structures[0].suffix}.",
        )
    if not (files := trajectories or structures or tables):
        raise InputError(item, "no trajectory, structure or angle table was found", FORMATS)
    return _natural(files)


def input_files(spec: Column) -> list[Path]:
    """The tables that `spec` names, with each glob expanded in natural order."""
    files = []
    for path in spec.file:
        found = list(filter(Path.is_file, [path] if path.exists() else matching_paths(path)))
        if not found:
            raise InputError(
                path,
                "this is a folder, not a table" if path.is_dir() else "there is no such file",
                "Check `file`: a path is relative to the config.",
            )
        files += found
    return files


@cache
def source_files(source: Source) -> tuple[Path, ...]:
    """Every file that the angles come from."""
    extras = {"topology": source.topology, "reference": source.reference}
    extras |= {f"observables.{key}.structure": m.structure for key, m in source.measures}
    named = [_existing(path, key) for key, path in extras.items() if path is not None]
    files = [path for replica in replica_files(source.ensemble) for path in replica]
    return tuple(dict.fromkeys(files + named))


def all_files(protein: Protein) -> list[Path]:
    """Every file that a protein's own results depend on."""
    columns = [c for c in (protein.weights, *protein.observables.values()) if isinstance(c, Column)]
    tables = [path for column in columns for path in input_files(column)]
    if protein.order_parameters:
        tables.append(_existing(protein.order_parameters, "order_parameters"))
    tables += [_existing(own.measured, "scan") for own in protein.scan.values() if own.measured]
    return list(dict.fromkeys([*source_files(protein.source), *tables]))


def _existing(path: Path, key: str) -> Path:
    if not path.is_file():
        remedy = f"Check `{key}`: a path is relative to the config."
        raise InputError(path, "the file does not exist", remedy)
    return path
