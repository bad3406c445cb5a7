"""`rescca init`: look at the files, and write a commented config that runs."""

import json
import os
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.resources import files as package_files
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from rescca.cli.survey import Survey, clock_note, one_for_each, survey
from rescca.ensemble import Origin
from rescca.extraction import read
from rescca.formats import (
    STRUCTURES,
    TABLE,
    has_several_models,
    kind_of,
    open_reader,
    read_atoms,
    replica_files,
    stem,
)
from rescca.protein import C_CAPS, N_CAPS, Residue, Structure, describe_chains, is_nucleotide
from rescca.series import Table
from rescca.settings import Analysis, AngleSet, Frames, Sampling, Selection, Source
from rescca.support import InputError, atomic, listing

_LISTED_FILES = 5
_SPOT_CHECKS = 8


@dataclass(frozen=True)
class _Contents:
    """What the files hold. `totals` are the frames of each replica; `stop` precedes any damage.

    `others` are the labels of what is no amino acid, and a `trace` has no atoms for any angle.
    """

    residues: Sequence[str]
    with_angles: int
    warnings: Sequence[str]
    totals: Sequence[int] = (1,)
    backbone: bool = False
    stop: int | None = None
    others: Sequence[str] = ()
    trace: bool = False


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
    single = _is_one_structure(found)
    contents = _to_sample(found.ensemble[0]) if single else _to_analyse(found, ensemble, table)
    residues = [Residue.parse(label) for label in contents.residues]
    summary = [_printable(line) for line in _summary(found, contents, residues)]
    folder = output.parent.resolve()
    text = _render(
        summary=summary,
        name=output.stem,
        single=single,
        table=table,
        backbone=contents.backbone,
        ensemble=[_relative(item, folder) for item in ensemble],
        topology=found.topology and _relative(found.topology, folder),
        chain=residues[0].chain,
        residues=describe_chains([r for r in residues if r.chain == residues[0].chain]),
        stop=contents.stop,
        site=describe_chains(
            [r for r in residues if r.chain == residues[0].chain][: min(5, len(residues) // 2) or 1]
        ),
        trace=contents.trace,
        ligands=_ligands(contents.others),
        weights=_weights(found, len(contents.totals), folder),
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
    notes = [*found.notes, *(f"Warning: {warning}" for warning in contents.warnings)]
    return "\n".join([*summary, *notes, "", f"Wrote {output}. Next:", f"  {command}"])


def _is_one_structure(found: Survey) -> bool:
    path, *others = found.ensemble
    named = kind_of(path) in STRUCTURES and found.topology is None
    return named and not others and not has_several_models(path)


def _to_sample(path: Path) -> _Contents:
    """One structure, checked as sampling will check it, so its side chains may be missing."""
    # Imported here, as sampling brings a compiler that an ensemble does not need.
    from rescca.sampling import make_plan

    plan = make_plan(path, Selection(), ())
    return _Contents(plan.residues, len(plan.moving), plan.warnings, others=_others(plan.structure))


def _to_analyse(found: Survey, ensemble: list[Path], table: bool) -> _Contents:
    """An ensemble, from the first frame of each replica and a few later ones."""
    angles: AngleSet = "all" if table else "sidechain"
    source = Source(tuple(ensemble), found.topology, angles=angles, frames=Frames(stop=1))
    try:
        first = read(source)
    except InputError as error:
        if "positions: ca" not in error.remedy:
            raise
        first = read(source := replace(source, angles="none", positions="ca"))
    totals = [origin.total for origin in first.origins]
    if sum(totals) == 1 and table:
        cause = "the table has one row, and analysis needs an ensemble"
        raise InputError(found.ensemble[0], cause, "Give a row per conformation.")
    if sum(totals) == 1:
        raise InputError(
            found.ensemble[0],
            "the file has one conformation, and analysis needs an ensemble",
            "Give a trajectory. To sample an ensemble from this conformation, give it alone as "
            "a .pdb or .cif file.",
        )
    stop = None if table else _sound_frames(found, first.origins)
    if not table:
        _spot_check(found, source, stop, max(totals))
    backbone = any(column.endswith(("phi", "psi")) for column in first.columns)
    residues = first.residues or tuple(first.spans)
    trace, others = source.angles == "none", _others(first.structure)
    return _Contents(
        residues,
        len(first.spans) * (not trace),
        first.warnings,
        totals,
        backbone,
        stop,
        others,
        trace,
    )


def _others(structure: Structure | None) -> list[str]:
    pairs = zip(structure.residues, structure.parents, strict=True) if structure else ()
    return [r.label for r, parent in pairs if not parent and r.name not in N_CAPS | C_CAPS]


def _ligands(others: Sequence[str]) -> list[str]:
    """The names of what could be listed under `ligands`."""
    names = dict.fromkeys(Residue.parse(label).name for label in others)
    return [name for name in names if not is_nucleotide(name)]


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


def _spot_check(found: Survey, source: Source, stop: int | None, longest: int) -> None:
    """Read a few frames from all along each replica, and note their clocks and any fault."""
    frames = Frames(stop=stop, stride=max(1, ((stop or longest) - 1) // _SPOT_CHECKS))
    try:
        spots = read(replace(source, frames=frames)).origins
        found.notes += filter(None, (clock_note(origin, found.topology) for origin in spots))
    except InputError as error:
        found.notes.append(f"Warning: the run will stop at {error.source}: {error.cause}.")


def _summary(found: Survey, contents: _Contents, residues: list[Residue]) -> list[str]:
    totals = contents.totals
    frames = f"{sum(totals):,}"
    if sum(totals) == 1:
        frames += ", so an ensemble will be sampled from it"
    elif len(totals) > 1:
        frames += f" in {len(totals)} replicas ({listing([str(n) for n in totals], 8)})"
    lines = {
        "Files": listing([file.name for file in found.ensemble], 3),
        "Topology": found.topology and found.topology.name,
        "Chains": listing(describe_chains(residues).split(", "), 12),
        "Residues": f"{len(residues):,}, of which {contents.with_angles:,} have angles",
        "Ligands": listing([a for a in contents.others if _ligands([a])], 12),
        "Left out": listing([a for a in contents.others if not _ligands([a])]),
        "Frames": frames,
    }
    if lines["Left out"]:
        lines["Left out"] = f"{lines['Left out']} (nucleic acids are not analysed)"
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
    alike = [other.path for _, other, name in offers if name == column and other is not found.own]
    chosen = [] if table is found.own else [table.path]
    if chosen and replicas > 1 and len(alike) > 1:
        chosen = one_for_each(found.ensemble, alike)
        if not chosen:
            found.notes.append(
                "The names do not tell which table belongs to which replica. To use them, list "
                "them under `weights.file` in the order of `ensemble`."
            )
            return None
    paths = [_relative(path, folder) for path in chosen]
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
