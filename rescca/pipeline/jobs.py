"""What each rule does: it opens its files, calls the library, and stores or writes the outcome."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from operator import iadd
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from rescca.ensemble import Dihedrals, weighted
from rescca.extraction import extract_part, merge_parts, open_stored, save_stored
from rescca.formats import replica_files
from rescca.pipeline.sizes import Size, announce
from rescca.project import Project
from rescca.report import (
    WRITERS,
    Outputs,
    checksums,
    closing_summary,
    section_of,
    write_comparison,
    write_index,
    write_observable,
    write_page,
    write_sampled,
)
from rescca.sampling import sample_ensemble
from rescca.series import frame_weights, with_columns
from rescca.settings import Column, Condition, Counting, Protein, StateCounting
from rescca.studies import (
    OTHERS,
    STAGES,
    Couplings,
    Problem,
    Stage,
    attribute,
    between_ensembles,
    between_variants,
    check_names,
    find_domains,
    in_state,
    meeting,
    scan_ensemble,
    scan_structure,
    states_of,
    with_couplings,
    within_ensemble,
)
from rescca.support import LOG, by_file_name, restore, store, write_text


class Job(NamedTuple):
    """One run of a rule. `input` and `output` are its files, by the names that the rule gives."""

    rule: str
    project: Project
    input: dict[str, list[Path]]
    output: dict[str, list[Path]]
    wildcards: dict[str, str]
    threads: int
    log: Path

    @property
    def config(self) -> Protein:
        """That of the job's protein."""
        return self.project.proteins[self.wildcards["protein"]]

    @property
    def folder(self) -> Path:
        """The results of the job's protein."""
        return self.log.parents[1]

    @property
    def doing(self) -> str:
        """What to tell the user."""
        return TASKS[self.rule].doing.format(**self.wildcards)

    def keep(self, value: Any) -> None:
        """Store the job's outcome for later ones."""
        store(value, self.output["stored"][0])

    def ensemble(self, prefix: str = "", number: int = 0) -> Dihedrals:
        """A stored ensemble with its weights."""
        header, weights = (self.input[prefix + name][number] for name in ("ensemble", "weights"))
        return replace(open_stored(header.parent), weights=restore(weights))

    def result(self) -> Couplings:
        """The stored analysis."""
        found, model = (restore(self.input[name][0]) for name in ("evidence", "basis"))
        marks: Any = next((restore(path).members for path in self.input.get("domains", ())), {})
        return replace(found, dihedrals=self.ensemble(), model=model, domain_members=marks)


def _extract(job: Job) -> None:
    replica, part, parts = (int(job.wildcards[key]) for key in ("replica", "part", "parts"))
    extract_part(job.config.source, replica, part, parts, job.output["part"][0])


def _dihedrals(job: Job) -> None:
    """Merge the scattered parts, or read a small ensemble directly."""
    source, folder = job.config.source, job.output["header"][0].parent
    parts = job.input.get("parts", [])
    with TemporaryDirectory(dir=folder.parent) as scratch:
        for replica in range(0 if parts else len(replica_files(source.ensemble))):
            parts.append(Path(scratch, str(replica)))
            extract_part(source, replica, 0, 1, parts[-1])
        merge_parts(source, parts, folder)


def _sample(job: Job) -> None:
    """Any trajectory waits beside the stored ensemble, for the rule that owns it."""
    sampled, stored = sample_ensemble(job.config, job.threads), job.output["header"][0].parent
    for path in stored.glob("sampled.*"):
        path.unlink()
    footage = sampled.footage and replace(sampled.footage, read=None)
    write_sampled(sampled, job.folder, trajectory=False)
    save_stored(replace(sampled, footage=footage), stored)
    if job.config.sampling and job.config.sampling.trajectory:
        write_sampled(sampled, stored, trajectory=True)


def _sampled_trajectory(job: Job) -> None:
    """If it was asked for later, the seed gives the same ensemble again."""
    if len(waiting := list(job.input["ensemble"][0].parent.glob("sampled.*"))) < 2:
        LOG.info("sampling again")
        write_sampled(sample_ensemble(job.config, job.threads), job.folder, trajectory=True)
    for path in waiting:
        path.replace(job.folder / path.name)


def _weights(job: Job) -> None:
    stored = open_stored(job.input["ensemble"][0].parent)
    job.keep(weighted(replace(stored, weights=frame_weights(job.config.weights, stored))).weights)


def _checksums(job: Job) -> None:
    job.keep(checksums(job.project.recorded_files(job.config)))


def _names(job: Job) -> None:
    check_names(open_stored(job.input["ensemble"][0].parent), job.config)


def _stage(stage: Stage, job: Job) -> None:
    """One of the analysis's stages, or one share of it. The first also sizes the rest."""
    part, parts = (int(job.wildcards.get(key, usual)) for key, usual in (("part", 0), ("parts", 1)))
    model = restore(job.input["basis"][0]) if "basis" in job.input else None
    problem = Problem(job.ensemble(), job.config, job.threads, model, slice(part, None, parts))
    needs = [own.name for own in stage.needs(problem.settings)]
    start = time.monotonic()
    found = stage.run(problem, **{n: reduce(iadd, map(restore, job.input[n])) for n in needs})
    if stage.name == "moments" and part == 0:
        announce(problem, job.config, time.monotonic() - start)
    job.keep(replace(found, dihedrals=None, model=None) if isinstance(found, Couplings) else found)
    for path in job.output.get("size", ()):
        store(Size.of(problem), path)


def _observed(job: Job, key: str) -> tuple[Dihedrals, str | None]:
    """The ensemble with one of its config's observables, and the table that this is from."""
    dihedrals, own = job.ensemble(), job.config.observables[key]
    table = f"{own.file[0]}, {own.column or key}" if isinstance(own, Column) and own.file else None
    return with_columns(dihedrals, {key: own}), table


def _observable(job: Job) -> None:
    key = by_file_name(job.config.observables, None)[job.wildcards["key"]]
    dihedrals, table = _observed(job, key)
    model = restore(job.input["basis"][0])
    job.keep(found := attribute(dihedrals, key, table, job.config.analysis, job.threads, model))
    write_observable(found, key, job.folder)


def _compare(job: Job) -> None:
    config, key = job.config, by_file_name(job.config.compare, None)[job.wildcards["key"]]
    if isinstance(other := config.compare[key], Condition):
        if other.state:
            dihedrals, where = (
                job.ensemble(),
                in_state(restore(job.input["states"][0]), other.state, config.path),
            )
        else:
            dihedrals = _observed(job, other.observable)[0]
            where = meeting(dihedrals.observables[other.observable], other, config.path)
        found, names = (
            within_ensemble(dihedrals, where, config.analysis, job.threads),
            (OTHERS, key),
        )
    else:
        names = config.name, job.project.proteins[job.project.folder_of(other)].name
        found = between_ensembles(
            job.ensemble(), job.ensemble("other_"), config.analysis, job.threads
        )
    job.keep(found := replace(found, names=names))
    write_comparison(found, key, job.folder)


def _scan(job: Job) -> Any:
    config, name = job.config, by_file_name(job.config.scan, None)[job.wildcards["key"]]
    return (
        scan_structure(config, name)
        if config.sampling
        else scan_ensemble(config, name, job.ensemble())
    )


def _states(job: Job) -> Any:
    return states_of(job.result(), job.config.states or StateCounting(), job.threads)


def _domains(job: Job) -> Any:
    found = find_domains(job.ensemble(), (job.config.domains or Counting()).number)
    return with_couplings(found, restore(job.input["evidence"][0]).pairs)


def _panel(job: Job) -> Any:
    config = job.config
    others = {key: job.ensemble("other_", i) for i, key in enumerate(config.other_states)}
    name = config.name + " (this)" * (config.name in others)
    return between_variants({name: job.ensemble()} | others, config.analysis, job.threads)


def _study(find: Callable[[Job], Any], job: Job) -> None:
    job.keep(found := find(job))
    section_of(found).write(job.folder, job.config.name)


def _write(job: Job) -> None:
    WRITERS[job.rule](job.result(), job.config, job.folder)


def _page(job: Job) -> None:
    config, project = job.config, job.project
    explained, compared = (
        dict(zip(getattr(config, name), map(restore, job.input.get(name, ())), strict=True))
        for name in ("observables", "compare")
    )
    others = {
        key: (project.proteins[project.folder_of(path)], job.ensemble("other_", number))
        for number, (key, path) in enumerate(config.other_states.items())
    }
    studies = list(map(restore, job.input.get("studies", ())))
    outputs = Outputs(job.result(), config, explained, compared, others, studies)
    write_page(outputs, restore(job.input["checksums"][0]), job.folder)
    write_text(job.output["summary"][0], closing_summary(outputs))
    if (job.folder.parent / "index.html").exists():
        write_index(job.folder.parent)


class Task(NamedTuple):
    """A rule's function, and what to tell the user of it. Braces hold wildcards."""

    run: Callable[[Job], None]
    doing: str


TASKS = {
    "extract": Task(_extract, "reading part {part} of replica {replica}, both counted from 0"),
    "dihedrals": Task(_dihedrals, "reading the frames"),
    "sample": Task(_sample, "sampling"),
    "sampled_trajectory": Task(_sampled_trajectory, "writing the trajectory"),
    "weights": Task(_weights, "weighting conformations"),
    "checksums": Task(_checksums, "taking checksums"),
    "names": Task(_names, "checking the residues that the config names"),
    **{stage.name: Task(partial(_stage, stage), stage.doing) for stage in STAGES},
    "observable": Task(_observable, "explaining {key}"),
    "compare": Task(_compare, "comparing with {key}"),
    "scan": Task(partial(_study, _scan), "scanning {key}"),
    "states": Task(partial(_study, _states), "finding states"),
    "domains": Task(partial(_study, _domains), "finding domains"),
    "panel": Task(partial(_study, _panel), "comparing the panel"),
    **{name: Task(_write, f"writing the {name}") for name in WRITERS},
    "page": Task(_page, "writing the report"),
    "index": Task(lambda job: write_index(job.folder), "writing the index"),
}
