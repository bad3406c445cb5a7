# The validated configs, and what all rules share: paths, triggers, resources and the call of a job.

import atexit
import gc
import shlex
import sys
from dataclasses import replace
from math import ceil
from pathlib import Path

from snakemake.dag import DAG
from snakemake.exceptions import WorkflowError
from snakemake.utils import validate

# Searching the libraries for garbage, as they load and at the exit, would take a third of a small run.
gc.disable()
atexit.register(gc.freeze)

from rescca.extraction import HEADER, VALUES
from rescca.formats import input_files, source_files
from rescca.pipeline import BASE_MB, BYTES_PER_SECOND, JOB_BYTES, MOST_THREADS
from rescca.pipeline import Job, Size, extraction_jobs, minutes, perform
from rescca.project import closing_lines, read_project, stamp, without_braces
from rescca.settings import Column, Condition
from rescca.studies import STAGES
from rescca.support import InputError, by_file_name, code_version, restore

gc.freeze()
gc.enable()

# Snakemake puts this path in shell commands without quoting it.
if Path(sys.executable).exists():
    sys.executable = shlex.quote(sys.executable)

# Snakemake takes a name that ends in 20 repeats for endless recursion, which no rule here can cause.
DAG.check_periodic_wildcards = lambda *_: None

if isinstance(config.get("scatter_frames"), str) and config["scatter_frames"].isdigit():
    config["scatter_frames"] = int(config["scatter_frames"])
validate(config, "../schemas/config.schema.yaml")

try:
    PROJECT = read_project(config["proteins"])
except InputError as error:
    raise WorkflowError(str(error)) from None

RESULTS, SCATTER_FRAMES = Path(config["results"]), config.get("scatter_frames")


wildcard_constraints:
    protein="[^/]+",
    key="[^/]+",
    replica=r"\d+",
    part=r"\d+",
    parts=r"\d+",


def start(rule, input, output, wildcards, threads, resources, log):
    """Hand a job to the function of its rule."""
    files = (
        {name: list(map(Path, [x] if isinstance(x, str) else x)) for name, x in side.items()}
        for side in (input, output)
    )
    job = Job(rule, PROJECT, *files, dict(wildcards.items()), threads, Path(log[0]))
    perform(job, resources.runtime, resources.get("mem_mb", 0))


def out(name, protein="{protein}"):
    return str(RESULTS / protein / name)


def protein_of(wildcards):
    return PROJECT.proteins[wildcards.protein]


def trigger(read):
    """A param that repeats a rule when the code changes, or what `read` takes from its config.

    Snakemake compares only plain values between runs, hence the text.
    """
    return lambda wildcards: repr([code_version(), read(protein_of(wildcards), wildcards)])


def user_files(paths):
    return [str(without_braces(path, RESULTS)) for path in paths]


def header_of(folder):
    return out(
        f"work/{'sampled' if PROJECT.proteins[folder].sampling else 'dihedrals'}/{HEADER}", folder
    )


def ensembles(folders, prefix=""):
    weights = [out("work/weighting.npz", folder) for folder in folders]
    return {f"{prefix}ensemble": list(map(header_of, folders)), f"{prefix}weights": weights}


def ensemble_inputs(wildcards):
    return ensembles([wildcards.protein])


def result_inputs(wildcards):
    stored = {name: out(f"work/{name}.npz", wildcards.protein) for name in ("basis", "evidence")}
    return ensemble_inputs(wildcards) | stored


def other_inputs(wildcards):
    others = protein_of(wildcards).other_states.values()
    return ensembles([PROJECT.folder_of(path) for path in others], "other_")


def bytes_of(files):
    """Their size, with the values of a stored ensemble for its header."""
    paths = [path.with_name(VALUES) if path.name == HEADER else path for path in map(Path, files)]
    return sum(path.stat().st_size for path in paths if path.is_file())


def memory_by_input(share):
    """A multiple of the input's size, for a stage that streams beyond 3 GB. It grows with retries."""
    return lambda _, input, attempt: attempt * (
        BASE_MB + ceil(min(share * bytes_of(input) / 1e6, 3000))
    )


def time_by_input(share):
    return lambda _, input, attempt: attempt * minutes(share * bytes_of(input) / BYTES_PER_SECOND)


def size_of(wildcards):
    """The `Size`, once this code has fitted the basis. Snakemake asks again before it starts a job."""
    try:
        return restore(out("work/size.npz", wildcards.protein))
    except InputError:
        return Size()


def memory_by_size(share):
    def megabytes(wildcards, threads, attempt):
        size = size_of(wildcards)
        return attempt * ceil(BASE_MB + share * size.megabytes + threads * size.per_thread)

    return megabytes


def time_by_size(seconds):
    return lambda w, threads, attempt: attempt * minutes(seconds(size_of(w), w) / threads)


def described(path, caption, category, content):
    """Mark an output for ``snakemake --report``."""
    labels = {"protein": "{protein}", "content": content}
    if "{key}" in path:
        labels["key"] = "{key}"
    return report(out(path), caption=f"../report/{caption}.rst", category=category, labels=labels)


def outputs_of(name, **wildcards):
    return [str(path).format(**wildcards) for path in getattr(rules, name).output]


def studies_of(protein):
    """By rule, the keys of those that are asked for."""
    asked = {"states": protein.states, "domains": protein.domains}
    asked["panel"] = len(protein.other_states) > 1
    return {"scan": protein.scan} | {name: [name] for name, own in asked.items() if own}


def state_outputs(folder):
    """Every file of a protein's observables, comparisons and other studies."""
    protein = PROJECT.proteins[folder]
    keyed = {"observable": protein.observables, "compare": protein.compare} | studies_of(protein)
    return [
        path
        for name, keys in keyed.items()
        for key in by_file_name(keys, None)
        for path in outputs_of(name, protein=folder, key=key)
    ]


def final_outputs():
    files = [str(RESULTS / "index.html")] if len(PROJECT.listed) > 1 else []
    for folder in PROJECT.listed:
        names = ["names", "evidence", *FILES, "page"]
        if sampling := PROJECT.proteins[folder].sampling:
            names += ["sample", *["sampled_trajectory"] * sampling.trajectory]
        files += [path for name in names for path in outputs_of(name, protein=folder)]
        files += state_outputs(folder)
    return files
