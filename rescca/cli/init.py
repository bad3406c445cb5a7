"""`rescca init`: look at the files, and write a commented config that runs."""

import json
import os
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from importlib.resources import files as package_files
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from rescca.cli.survey import Survey, survey
from rescca.ensemble.dihedrals import Dihedrals, Origin
from rescca.ensemble.energy.table import Table
from rescca.ensemble.file_kinds import TABLE, kind_of, stem
from rescca.ensemble.load import read
from rescca.ensemble.readers.opening import open_reader, read_atoms
from rescca.ensemble.residue import Residue
from rescca.ensemble.selection import describe_chains
from rescca.ensemble.sources import replica_files
from rescca.errors import InputError
from rescca.files import atomic
from rescca.settings import Analysis, AngleSet, Frames, Sampling, Source
from rescca.wording import listing

_LISTED_FILES = 5
_SPOT_CHECKS = 8


def write_config(files: Sequence[Path], topology: Path | None, output: Path | None) -> str:
    """Write a config for `files`, by default into the working folder. Returns what to print."""
    named = [_absolute(file) for file in files]
    found = survey(named, topology and _absolute(topology))
    ensemble = _brief(found.ensemble)
    name = ensemble[0].parent.name if "*" in ensemble[0].name else stem(ensemble[0])
    output = output or Path(f"{name or 'protein'}.yaml")
    if os.path.lexists(output):
        raise InputError(
            output, "this already exists", "Name another config with -o, or remove it."
        )

    table = kind_of(found.ensemble[0]) == TABLE
    angles: AngleSet = "all" if table else "sidechain"
    first = read(Source(tuple(ensemble), found.topology, angles=angles, frames=Frames(stop=1)))
    totals = [origin.total for origin in first.origins]
    single = sum(totals) == 1
    if single and table:
        cause = "the table has one row, and analysis needs an ensemble"
        raise InputError(found.ensemble[0], cause, "Give a row per conformation.")
    stop = None if table else _sound_frames(found, first.origins)
    if not (table or single):
        _spot_check(found, ensemble, stop, max(totals))
    residues = [Residue.parse(label) for label in first.residues or first.spans]
    summary = [_printable(line) for line in _summary(found, first, residues, totals)]
    folder = output.parent.resolve()
    text = _render(
        summary=summary,
        name=output.stem,
        single=single,
        table=table,
        backbone=any(column.endswith(("phi", "psi")) for column in first.columns),
        ensemble=[_relative(item, folder) for item in ensemble],
        topology=found.topology and _relative(found.topology, folder),
        chain=residues[0].chain,
        residues=describe_chains([r for r in residues if r.chain == residues[0].chain]),
        stop=stop,
        weights=_weights(found, len(totals), folder),
        sampling=Sampling(),
        analysis=Analysis(),
    )
    try:
        with atomic(output) as draft:
            draft.write_text(text, encoding="utf-8")
    except OSError as error:
        cause = f"the config cannot be written ({error.strerror})"
        raise InputError(output, cause, "Choose another place with -o.") from error
    command = shlex.join(["rescca", "run", re.sub("^-", "./-", str(output))])
    notes = [*found.notes, *(f"Warning: {warning}" for warning in first.warnings)]
    return "\n".join([*summary, *notes, "", f"Wrote {output}. Next:", f"  {command}"])


def _absolute(path: Path) -> Path:
    """A path whose folder is real. A link keeps its own name, as that tells the format."""
    path = Path(path)
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _brief(files: list[Path]) -> list[Path]:
    """Many files as their folder or as a glob, if that stands for exactly them."""
    if len(files) > _LISTED_FILES:
        names = [file.name for file in files]
        start = os.path.commonprefix(names).rstrip("0123456789")  # noqa: RUF071
        backwards = os.path.commonprefix([name[::-1] for name in names])  # noqa: RUF071
        end = backwards[::-1].lstrip("0123456789")
        replicas = replica_files(files)
        for item in (files[0].parent, files[0].parent / f"{start}*{end}"):
            with suppress(InputError):
                if replica_files([item]) == replicas:
                    return [item]
    return files


def _sound_frames(found: Survey, origins: Sequence[Origin]) -> int | None:
    """How many frames every damaged file has before its damage; None if all are whole."""
    counts = []
    atoms = read_atoms(found.topology) if found.topology else None
    for origin in origins:
        reader = open_reader(origin.files, atoms)
        if reader.damage:
            counts.append(reader.total)
            found.notes.append(
                f"Warning: {reader.path.name}: {reader.damage}, after {reader.total:,} frames."
            )
    if counts:
        found.notes.append(f"The config stops every replica after {min(counts):,} frames.")
    return min(counts, default=None)


def _spot_check(found: Survey, ensemble: list[Path], stop: int | None, longest: int) -> None:
    """Read a few frames from all along each replica, and note what would stop the run."""
    frames = Frames(stop=stop, stride=max(1, ((stop or longest) - 1) // _SPOT_CHECKS))
    try:
        read(Source(tuple(ensemble), found.topology, frames=frames))
    except InputError as error:
        found.notes.append(f"Warning: the run will stop at {error.source}: {error.cause}.")


def _summary(
    found: Survey, first: Dihedrals, residues: list[Residue], totals: list[int]
) -> list[str]:
    frames = f"{sum(totals):,}"
    if sum(totals) == 1:
        frames += ", so an ensemble will be sampled from it"
    elif len(totals) > 1:
        frames += f" in {len(totals)} replicas ({listing([str(n) for n in totals], 8)})"
    lines = {
        "Files": listing([file.name for file in found.ensemble], 3),
        "Topology": found.topology and found.topology.name,
        "Chains": listing(describe_chains(residues).split(", "), 12),
        "Residues": f"{len(residues):,}, of which {len(first.spans):,} have angles",
        "Frames": frames,
    }
    tables = [("within the ensemble", found.own)] if found.own else []
    tables += [(table.path.name, table) for table in found.tables[:_LISTED_FILES]]
    rows = [*lines.items(), *(_columns(where, table) for where, table in tables)]
    rows += [] if "Energies" in dict(rows) else [("Energies", "none found")]
    return [f"{key + ':':<10}{text}" for key, text in rows if text]


def _columns(where: str, table: Table) -> tuple[str, str]:
    """A heading and the table's columns of numbers, the likeliest first."""
    likely = list(filter(None, [table.usual_column("bias"), table.usual_column("energy")]))
    names = listing(list(dict.fromkeys([*likely, *table.data_columns()])), 6)
    return "Energies" if likely else "Columns", f"{where}: {names}"


def _weights(found: Survey, replicas: int, folder: Path) -> dict[str, Any] | None:
    """The likeliest `weights` block."""
    tables = [*found.tables, *filter(None, [found.own])]
    offers = [
        (scheme, table, column)
        for scheme, choose in (
            ("bias", lambda table: table.usual_column("bias")),
            ("inverse-energy", lambda table: table.usual_column("energy")),
            ("given", lambda table: table.usual_column("probability")),
        )
        for table in tables
        if (column := choose(table))
    ]
    if not offers:
        return None
    scheme, table, column = offers[0]
    alike = [other for _, other, name in offers if name == column and other is not found.own]
    chosen = [] if table is found.own else alike if len(alike) == replicas else [table]
    paths = [_relative(other.path, folder) for other in chosen]
    return {"scheme": scheme, "files": paths, "column": column}


def _relative(path: Path, folder: Path) -> str:
    """`path` as seen from `folder`; absolute where the two have nothing in common."""
    if path.parts[:2] != folder.parts[:2]:
        return str(path)
    text = Path(os.path.relpath(path, folder)).as_posix()
    return f"./{text}" if text.startswith("~") or text.lower() == "null" else text


def _yaml(text: str) -> str:
    """`text` as a YAML scalar: bare if it is plain, and else quoted as in JSON."""
    plain = re.fullmatch(r"[\w./][\w./+-]*", text)
    return text if plain else json.dumps(text, ensure_ascii=not text.isprintable())


def _printable(line: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in line)


def _render(**facts: Any) -> str:
    environment = Environment(
        trim_blocks=True, keep_trailing_newline=True, undefined=StrictUndefined
    )
    environment.filters["yaml"] = _yaml
    template = (package_files("rescca.cli") / "config.yaml.j2").read_text(encoding="utf-8")
    return environment.from_string(template).render(facts)
