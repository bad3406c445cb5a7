"""Reading the dihedral angles of an ensemble into memory."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from rescca.config.reading import source_settings
from rescca.config.settings import AngleSet, Source
from rescca.ensemble.dihedrals import Dihedrals
from rescca.ensemble.excerpts import column_order
from rescca.ensemble.extraction.parts import check_replicas, join
from rescca.ensemble.extraction.streaming import Extraction
from rescca.ensemble.limits import check_limit
from rescca.errors import InputError

File = str | PathLike[str]


def load(
    path_or_paths: File | Iterable[File],
    topology: File | None = None,
    angles: AngleSet = "sidechain",
    *,
    reference: File | None = None,
    select: dict[str, Any] | None = None,
    frames: dict[str, Any] | None = None,
) -> Dihedrals:
    """Read the dihedral angles of an ensemble.

    Parameters
    ----------
    path_or_paths
        A trajectory, structure file, angle table, folder or glob, or a list of them. Each
        trajectory or table is a replica. Single-model files form one, in natural order.
    topology
        The file that names the atoms of a trajectory.
    angles
        ``sidechain`` (chi1 to chi4), ``backbone`` (phi and psi) or ``all``.
    reference
        A structure of the same protein, whose chains and numbers the residues take.
    select
        Such as ``{"chains": ["A"], "residues": ["10-50"]}``.
    frames
        Such as ``{"start": 100, "stop": 5000, "stride": 10}``, for each replica.

    Returns
    -------
    Dihedrals
        `degrees` is a float32 array of shape (frames, angles).
    """
    return read(
        Source(
            tuple(map(_path, _listed(path_or_paths))),
            None if topology is None else _path(topology),
            None if reference is None else _path(reference),
            **source_settings(angles=angles, select=select, frames=frames),
        )
    )


def read(source: Source) -> Dihedrals:
    """Read an ensemble into a column-major array."""
    extraction = Extraction(source)
    replicas = [extraction.part(replica) for replica in range(len(extraction.replicas))]
    headers = [replica.header for replica in replicas]
    check_replicas(headers)
    shape = sum(header.n_frames for header in headers), len(headers[0].columns)
    check_limit("angles in memory", shape[0] * shape[1], extraction.name)
    degrees, done = np.empty(shape, np.float32, order="F"), 0
    for replica in replicas:
        order = column_order(replica.header, headers[0].columns)
        for block in replica.blocks():
            degrees[done : done + len(block)] = block[:, order]
            done += len(block)
    whole = join([replica.finish() for replica in replicas])
    for new, old in enumerate(column_order(headers[0], whole.columns)):
        if new != old:
            degrees[:, new] = degrees[:, old]
    return replace(whole, degrees=degrees[:, : len(whole.columns)])


def _listed(value: Any) -> list[Any]:
    several = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    return list(value) if several else [value]


def _path(value: Any) -> Path:
    if not isinstance(value, str | PathLike):
        raise InputError(
            None, f"a {type(value).__name__} is not a path", "Give the name of a file."
        )
    return Path(value).expanduser()
