"""The proteins of one workflow run, the folder of each, and what makes their results stale."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from rescca.formats import all_files
from rescca.settings import Protein, read_protein
from rescca.support import PATH_VARIABLE, InputError, by_file_name, file_name, listing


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
class Project:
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


def read_project(configs: Iterable[str | Path]) -> Project:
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
        for keys in protein.observables, protein.compare, protein.sites:
            by_file_name(keys, protein.path)
        proteins[folder] = protein
        return folder

    listed = tuple(dict.fromkeys(map(add, configs)))
    for folder in listed:
        for other in proteins[folder].other_states.values():
            add(other)
    return Project(proteins, listed)


def leftovers(protein: Protein, folder: Path) -> list[str]:
    """Results in `folder` that the config no longer asks for, and that are thus not kept fresh."""
    sampling = protein.sampling
    wanted = {"sampled.npz"} if sampling else set()
    wanted |= {"sampled.dcd"} if sampling and sampling.trajectory else set()
    wanted |= {f"compare/{file_name(key)}" for key in protein.compare}
    wanted |= {f"observables/{file_name(key)}.csv" for key in protein.observables}
    wanted |= {f"sites/{file_name(key)}.csv" for key in protein.sites}
    wanted |= {f"scan/{file_name(key)}.csv" for key in protein.scan}
    studies: dict[str, object] = {
        "states/states.csv": protein.states,
        "domains.csv": protein.domains,
    }
    studies["compare/panel.csv"] = len(protein.other_states) > 1
    wanted |= {"compare/panel-viewers", *(path for path, asked in studies.items() if asked)}
    keyed = ("compare/*/", "observables/*.csv", "sites/*.csv", "scan/*.csv")
    patterns = ("sampled.npz", "sampled.dcd", *keyed, *studies)
    present = {path.relative_to(folder).as_posix() for p in patterns for path in folder.glob(p)}
    return sorted(present - wanted)


def closing_lines(project: Project, results: Path) -> str:
    """What a run ends with: the summary of each finished protein, and where its results are."""
    parts = []
    for name in project.listed:
        folder = results / name
        if (summary := folder / "work" / "summary.txt").exists():
            where = f"Results: {folder}/ (start with report.html)"
            if old := leftovers(project.proteins[name], folder):
                where += f"\nLeft there from earlier settings, and out of date: {listing(old)}."
            parts.append(f"{summary.read_text(encoding='utf-8')}\n{where}")
    if len(parts) > 1:
        parts.append(f"All proteins: {results / 'index.html'}")
    return "\n\n".join(parts)


@cache
def stamp(*files: Path) -> str:
    """A digest of sizes and times, since Snakemake misses an input replaced by an older file."""
    facts = [(found.st_size, found.st_mtime_ns) for found in map(Path.stat, files)]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
