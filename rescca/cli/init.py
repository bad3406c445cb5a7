"""`rescca init`: look at the files, and write a commented config that runs."""

import json
import os
import re
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.resources import files as package_files
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from rescca.cli.survey import Survey, look_inside, sort_files
from rescca.formats import replica_files, stem
from rescca.protein import describe_chains, is_nucleotide
from rescca.series import ROLES, Table
from rescca.settings import Analysis, Sampling
from rescca.support import InputError, listing, write_text

_LISTED_FILES, _LISTED_PARTNERS = 5, 12


def write_config(files: Sequence[Path], topology: Path | None, output: Path | None) -> str:
    """Write a config for `files`, by default into the working folder. Returns what to print."""
    found = sort_files([_absolute(file) for file in files], topology and _absolute(topology))
    ensemble = _brief(found.ensemble)
    name = ensemble[0].parent.name if "*" in ensemble[0].name else stem(ensemble[0])
    output = output or Path(f"{name or 'protein'}.yaml")
    if os.path.lexists(output):
        remedy = "Name another config with -o, or remove it."
        raise InputError(output, "this already exists", remedy)

    warnings = look_inside(found, ensemble)
    summary = [_printable(line) for line in _summary(found)]
    chain = [r for r in found.residues if r.chain == found.residues[0].chain]
    folder = output.parent.resolve()
    text = _render(
        found=found,
        summary=summary,
        name=output.stem,
        ensemble=[_relative(item, folder) for item in ensemble],
        topology=found.topology and _relative(found.topology, folder),
        chain=chain[0].chain,
        residues=describe_chains(chain),
        site=describe_chains(chain[: min(5, len(found.residues) // 2) or 1]),
        weights=_weights(found, folder),
        sampling=Sampling(),
        analysis=Analysis(),
    )
    try:
        write_text(output, text)
    except OSError as error:
        cause = f"the config cannot be written ({error.strerror})"
        raise InputError(output, cause, "Choose another place with -o.") from error
    command = shlex.join(["rescca", "run", re.sub("^-", "./-", str(output))])
    notes = [*found.notes, *(f"Warning: {warning}" for warning in warnings)]
    offer = _scan_offer(found, Path(_relative(ensemble[0], Path.cwd()))) * found.to_sample
    return "\n".join([*summary, *notes, *offer, "", f"Wrote {output}. Next:", f"  {command}"])


def _scan_offer(found: Survey, path: Path) -> list[str]:
    """The commands that scan a structure for each partner in it, or for residues."""
    choices = [("--near", own) for own in found.partners[:_LISTED_PARTNERS]]
    lines = (
        shlex.join(["rescca", "scan", str(path), *own])
        for own in [*choices, ("--site", "RESIDUES")]
    )
    return [
        "",
        "To rank the residues that matter to a site, in seconds:",
        *(f"  {_printable(x)}" for x in lines),
    ]


def _absolute(path: Path) -> Path:
    """A path whose folder is real. A link keeps its own name, as that tells the format."""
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


def _summary(found: Survey) -> list[str]:
    totals, residues = found.totals, found.residues
    frames = f"{sum(totals):,}"
    if sum(totals) == 1:
        frames += ", so an ensemble will be sampled from it"
    elif len(totals) > 1:
        frames += f" in {len(totals)} replicas ({listing([str(n) for n in totals], 8)})"
    left_out = listing([r.label for r in found.others if is_nucleotide(r.name)])
    lines = {
        "Files": listing([file.name for file in found.ensemble], 3),
        "Topology": found.topology and found.topology.name,
        "Chains": listing(describe_chains(residues).split(", "), 12),
        "Residues": f"{len(residues):,}, of which {found.with_angles:,} have angles",
        "Ligands": listing([residue.label for residue in found.ligands], 12),
        "Left out": left_out and f"{left_out} (nucleic acids are not analysed)",
        "Frames": frames,
    }
    tables = [("within the ensemble", found.own)] if found.own else []
    tables += [(table.path.name, table) for table in found.tables[:_LISTED_FILES]]
    rows = [*lines.items(), *(_columns(where, table) for where, table in tables)]
    if "Energies" not in dict(rows):
        rows.append(("Energies", "none found"))
    return [f"{key + ':':<10}{text}" for key, text in rows if text]


def _columns(where: str, table: Table) -> tuple[str, str]:
    """A heading and the table's columns of numbers, the likeliest first."""
    likely = list(filter(None, [table.usual_column("bias"), table.usual_column("energy")]))
    names = listing(list(dict.fromkeys([*likely, *table.data_columns()])), 6)
    return "Energies" if likely else "Columns", f"{where}: {names}"


def _weights(found: Survey, folder: Path) -> dict[str, Any] | None:
    """The likeliest `weights` block."""
    tables = [*found.tables, *filter(None, [found.own])]
    offers = [
        (scheme, table, column)
        for scheme, role in ROLES.items()
        for table in tables
        if (column := table.usual_column(role))
    ]
    if not offers:
        return None
    scheme, table, column = offers[0]
    alike = [other.path for _, other, name in offers if name == column and other is not found.own]
    chosen = [] if table is found.own else [table.path]
    if chosen and len(found.totals) > 1 and len(alike) > 1:
        chosen = _one_for_each(found.ensemble, alike)
        if not chosen:
            found.notes.append(
                "The names do not tell which table belongs to which replica. To use them, list "
                "them under `weights.file` in the order of `ensemble`."
            )
            return None
    paths = [_relative(path, folder) for path in chosen]
    return {"scheme": scheme, "files": paths, "column": column}


def _one_for_each(replicas: Sequence[Path], tables: Sequence[Path]) -> list[Path]:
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
