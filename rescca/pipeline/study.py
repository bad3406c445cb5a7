"""The proteins of one workflow run, and the folder of each."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from rescca.config.reading import read_protein
from rescca.config.settings import Column, Protein, Source
from rescca.ensemble.formats.sources import replica_files
from rescca.ensemble.series.columns import input_files
from rescca.errors import InputError
from rescca.files import PATH_VARIABLE, file_name
from rescca.wording import listing


def by_file_name(names: Iterable[str], source: Path | None) -> dict[str, str]:
    """Each of a config's keys under its `file_name`."""
    found: dict[str, str] = {}
    for name in names:
        for other in found.values():
            if file_name(other).casefold() == file_name(name).casefold():
                cause = f"{other!r} and {name!r} would be written to the same file"
                raise InputError(source, cause, "Rename one of them.")
        found[file_name(name)] = name
    return found


@cache
def source_files(source: Source) -> tuple[Path, ...]:
    """Every file that the angles come from."""
    extras = {"topology": source.topology, "reference": source.reference}
    extras |= {f"observables.{key}.structure": m.structure for key, m in source.measures}
    for key, path in extras.items():
        if path is not None and not path.is_file():
            remedy = f"Check `{key}`: a path is relative to the config."
            raise InputError(path, "the file does not exist", remedy)
    files = [path for replica in replica_files(source.ensemble) for path in replica]
    return tuple(dict.fromkeys(files + [path for path in extras.values() if path is not None]))


def all_files(protein: Protein) -> list[Path]:
    """Every file that a protein's own results depend on."""
    columns = [c for c in (protein.weights, *protein.observables.values()) if isinstance(c, Column)]
    tables = [path for column in columns for path in input_files(column)]
    if measured := protein.order_parameters:
        if not measured.is_file():
            remedy = "Check `order_parameters`: a path is relative to the config."
            raise InputError(measured, "the file does not exist", remedy)
        tables.append(measured)
    return list(dict.fromkeys([*source_files(protein.source), *tables]))


def without_braces(path: Path, results: Path) -> Path:
    """The path, or a link to it if Snakemake would take part of it for a wildcard."""
    if "{" not in str(path) and not PATH_VARIABLE.search(str(path)):
        return path
    link = results / ".snakemake" / "inputs" / hashlib.sha256(bytes(path)).hexdigest()[:16]
    link.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        link.symlink_to(path)
    return link


@dataclass(frozen=True)
class Study:
    """Proteins by folder name: all that are needed, and the `listed` ones that get results."""

    proteins: dict[str, Protein]
    listed: tuple[str, ...]

    def folder_of(self, config: Path) -> str:
        """The folder of the protein that a config describes."""
        return next(name for name, p in self.proteins.items() if p.path.samefile(config))

    def recorded_files(self, protein: Protein) -> list[Path]:
        """A protein's own input files, and those of the states that it is compared with."""
        others = [self.proteins[self.folder_of(config)] for config in protein.other_states.values()]
        files = [path for other in others for path in (other.path, *all_files(other))]
        return list(dict.fromkeys([*all_files(protein), *files]))


def read_study(configs: Iterable[str | Path]) -> Study:
    """Read the configs and those that they are compared with, and check that all files exist."""
    proteins: dict[str, Protein] = {}

    def add(config: str | Path) -> str:
        protein = read_protein(config)
        folder = file_name(protein.name)
        for name, other in proteins.items():
            if other.path.samefile(protein.path):
                return name
            if name.casefold() == folder.casefold():
                cause = (
                    f"its results would go to the same folder, {folder}, as those of {other.path}"
                )
                raise InputError(protein.path, cause, "Give one of the two another `name`.")
        all_files(protein)
        by_file_name(protein.observables, protein.path)
        by_file_name(protein.compare, protein.path)
        by_file_name(protein.sites, protein.path)
        proteins[folder] = protein
        return folder

    listed = tuple(dict.fromkeys(map(add, configs)))
    for folder in listed:
        for other in proteins[folder].other_states.values():
            add(other)
    return Study(proteins, listed)


def leftovers(protein: Protein, folder: Path) -> list[str]:
    """Results in `folder` that the config no longer asks for, and that are thus not kept fresh."""
    sampling = protein.sampling
    wanted = {"sampled.npz"} if sampling else set()
    wanted |= {"sampled.dcd"} if sampling and sampling.trajectory else set()
    wanted |= {f"compare/{file_name(key)}" for key in protein.compare}
    wanted |= {f"observables/{file_name(key)}.csv" for key in protein.observables}
    wanted |= {f"sites/{file_name(key)}.csv" for key in protein.sites}
    patterns = ("sampled.npz", "sampled.dcd", "compare/*/", "observables/*.csv", "sites/*.csv")
    present = {path.relative_to(folder).as_posix() for p in patterns for path in folder.glob(p)}
    return sorted(present - wanted)


def closing_lines(study: Study, results: Path) -> str:
    """What a run ends with: the summary of each finished protein, and where its results are."""
    parts = []
    for name in study.listed:
        folder = results / name
        if (summary := folder / "work" / "summary.txt").exists():
            where = f"Results: {folder}/ (start with report.html)"
            if old := leftovers(study.proteins[name], folder):
                where += f"\nLeft there from earlier settings, and out of date: {listing(old)}."
            parts.append(f"{summary.read_text(encoding='utf-8')}\n{where}")
    if len(parts) > 1:
        parts.append(f"All proteins: {results / 'index.html'}")
    return "\n\n".join(parts)
