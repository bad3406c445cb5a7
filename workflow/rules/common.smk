# The validated configs, the paths of each stage, and the input functions.

import shlex
import sys
from dataclasses import replace
from pathlib import Path

from snakemake.exceptions import WorkflowError
from snakemake.utils import validate

from rescca.config.settings import Column, Condition
from rescca.ensemble.series.columns import input_files
from rescca.errors import InputError
from rescca.pipeline.job import perform
from rescca.pipeline.study import by_file_name, closing_lines
from rescca.pipeline.study import read_study, source_files, without_braces
from rescca.pipeline.triggers import analysis_read_by, code_version, stamp

# Snakemake puts this path in shell commands without quoting it.
if Path(sys.executable).exists():
    sys.executable = shlex.quote(sys.executable)

if isinstance(config.get("scatter_frames"), str) and config["scatter_frames"].isdigit():
    config["scatter_frames"] = int(config["scatter_frames"])
validate(config, "../schemas/config.schema.yaml")
try:
    STUDY = read_study(config["proteins"])
except InputError as error:
    raise WorkflowError(str(error)) from None

RESULTS = Path(config["results"])
SCATTER_FRAMES = config.get("scatter_frames")


wildcard_constraints:
    protein="[^/]+",
    key="[^/]+",
    replica=r"\d+",
    part=r"\d+",
    parts=r"\d+",


def out(name, protein="{protein}"):
    return str(RESULTS / protein / name)


def log_file(stage):
    return out(f"logs/{stage}.log")


def protein_of(wildcards):
    return STUDY.proteins[wildcards.protein]


def settings(stage, *names, **derived):
    """The params of a rule: the whole analysis, and the named settings of its protein.

    Snakemake compares only plain values between runs, so `trigger` repeats them as text.
    """
    getters = {name: lambda p, w, name=name: getattr(p, name) for name in names} | derived

    def param(getter):
        return lambda wildcards: getter(protein_of(wildcards), wildcards)

    def trigger(protein, wildcards):
        own = [get(protein, wildcards) for get in getters.values()]
        return repr([code_version(stage), analysis_read_by(stage, protein.analysis), *own])

    whole = {"analysis": lambda p, w: p.analysis, "trigger": trigger}
    return {name: param(get) for name, get in (getters | whole).items()}


def user_files(paths):
    return [str(without_braces(path, RESULTS)) for path in paths]


def source_stamp(protein, _):
    return stamp(*source_files(protein.source))


def dihedrals_of(folder):
    return out("work/sampled" if STUDY.proteins[folder].sampling else "work/dihedrals", folder)


def ensemble_inputs(wildcards):
    folder = wildcards.protein
    return {"dihedrals": dihedrals_of(folder), "weights": out("work/weights.npz", folder)}


def model_inputs(wildcards):
    return ensemble_inputs(wildcards) | {"model": out("work/model.npz", wildcards.protein)}


def result_inputs(wildcards):
    return model_inputs(wildcards) | {"result": out("work/result.npz", wildcards.protein)}


def keys_of(protein, section):
    """The keys of `observables` or `compare`, by their file names."""
    return by_file_name(getattr(protein, section), protein.path)


def tables_of(observable):
    return input_files(observable) if isinstance(observable, Column) else []


def measured_table(wildcards):
    return user_files(filter(None, [protein_of(wildcards).order_parameters]))


def measured_stamp(protein, _):
    return stamp(*filter(None, [protein.order_parameters]))


def reading_part(wildcards):
    replica, part = int(wildcards.replica) + 1, int(wildcards.part) + 1
    return f"reading replica {replica}, part {part} of {wildcards.parts}"


def column_inputs(column, wildcards):
    """The tables that a column is read from. A sampled ensemble brings its own."""
    if protein_of(wildcards).sampling and isinstance(column, Column) and not column.file:
        return {"sampled": out("sampled.npz", wildcards.protein)}
    return {"tables": user_files(tables_of(column))}


def weights_inputs(wildcards):
    inputs = column_inputs(protein_of(wildcards).weights, wildcards)
    return inputs | {"dihedrals": dihedrals_of(wildcards.protein)}


def observable_of(wildcards):
    protein = protein_of(wildcards)
    return protein.observables[keys_of(protein, "observables")[wildcards.key]]


def other_states(wildcards):
    """The folder of each state that the protein is compared with, by key."""
    return {key: STUDY.folder_of(path) for key, path in protein_of(wildcards).other_states.items()}


def compared_with(wildcards):
    """The name of the other state, or the condition."""
    protein = protein_of(wildcards)
    other = protein.compare[keys_of(protein, "compare")[wildcards.key]]
    return other if isinstance(other, Condition) else STUDY.proteins[STUDY.folder_of(other)].name


def condition_observable(wildcards):
    if isinstance(other := compared_with(wildcards), Condition):
        return protein_of(wildcards).observables[other.observable]


def other_inputs(wildcards):
    if observable := condition_observable(wildcards):
        return column_inputs(observable, wildcards)
    folder = other_states(wildcards)[keys_of(protein_of(wildcards), "compare")[wildcards.key]]
    return {
        "other_dihedrals": dihedrals_of(folder),
        "other_weights": out("work/weights.npz", folder),
    }


def section_summaries(section, rule):
    return lambda wildcards: [
        out(f"work/{rule}-{key}.txt", wildcards.protein)
        for key in keys_of(protein_of(wildcards), section)
    ]


def outputs_of(rule, **wildcards):
    return [str(path).format(**wildcards) for path in rule.output]


def state_outputs(folder):
    """Every file of a protein's observables and comparisons."""
    return [
        path
        for section, rule in (("observables", rules.observable), ("compare", rules.compare))
        for key in keys_of(STUDY.proteins[folder], section)
        for path in outputs_of(rule, protein=folder, key=key)
    ]


def checked_pathways(wildcards):
    protein = protein_of(wildcards)
    asked = protein.network.pathways or protein.sites or protein.order_parameters
    return [out("work/pathways.checked", wildcards.protein)] if asked else []


def described(path, caption, category, content):
    """Mark an output for ``snakemake --report``."""
    labels = {"protein": "{protein}", "content": content}
    if "{key}" in path:
        labels["key"] = "{key}"
    return report(path, caption=f"../report/{caption}.rst", category=category, labels=labels)


def table(name):
    captions = {"convergence": "sampling", "agreement": "sampling"}
    return described(out(f"{name}.csv"), captions.get(name, name), "Tables", name)


def final_outputs():
    files = [str(RESULTS / "index.html")] if len(STUDY.listed) > 1 else []
    for folder in STUDY.listed:
        stages = [rules.tables, rules.figures, rules.network, rules.page]
        if sampling := STUDY.proteins[folder].sampling:
            stages += [rules.sample, *[rules.sampled_trajectory] * sampling.trajectory]
        files += [path for rule in stages for path in outputs_of(rule, protein=folder)]
        files += state_outputs(folder)
    return files
