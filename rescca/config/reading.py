"""Reading a protein's config into settings, and refusing those that would have no effect."""

import os
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

from rescca.config.schema import checked, protein_schema
from rescca.config.settings import (
    Analysis,
    Column,
    Frames,
    Network,
    Pathway,
    Protein,
    Sampling,
    Selection,
    Source,
    Weights,
)
from rescca.config.yaml_text import read_yaml
from rescca.errors import InputError

_ANALYSIS_KEYS = tuple(field.name for field in fields(Analysis))


def read_protein(path: str | Path) -> Protein:
    """Read and check one protein's config. The files that it names are not opened."""
    path = Path(path).parent.resolve() / Path(path).name
    config = checked(read_yaml(path), protein_schema(), path)
    if ("ensemble" in config) == ("structure" in config):
        which = "both `ensemble` and" if "ensemble" in config else "neither `ensemble` nor"
        raise InputError(
            path,
            f"the config has {which} `structure`",
            "Give `ensemble` to analyse your conformations, or `structure` to sample from one.",
        )
    if "sampling" in config and "structure" not in config:
        raise InputError(
            path,
            "`sampling` has no effect without `structure`",
            "Remove it, or replace `ensemble` with `structure`.",
        )
    protein = _protein(config, path)
    _refuse_any(_conflicts(protein), path)
    return protein


def analysis_settings(**keywords: Any) -> Analysis:
    """Check the keywords of `rescca.analyze` by the rules of the config keys of the same names."""
    analysis = _analysis(_checked_keywords(keywords, _ANALYSIS_KEYS))
    _refuse_any(_analysis_conflicts(analysis))
    return analysis


def source_settings(**keywords: Any) -> dict[str, Any]:
    """Check `angles`, `select` and `frames` of `rescca.load`, and return them as in `Source`."""
    choices = _choices(_checked_keywords(keywords, ("angles", "select", "frames")))
    _refuse_any(_source_conflicts(Source((), **choices)))
    return choices


def _refuse_any(conflicts: Iterator[tuple[str, str]], path: Path | None = None) -> None:
    for cause, remedy in conflicts:
        raise InputError(path, cause, remedy)


def _checked_keywords(keywords: dict[str, Any], known: tuple[str, ...]) -> dict[str, Any]:
    schema = protein_schema()
    own = {key: schema["properties"][key] for key in known}
    return checked(keywords, {**schema, "properties": own}, None)


def _protein(config: dict[str, Any], path: Path) -> Protein:
    def absolute(name: str) -> Path:
        return Path(os.path.normpath(path.parent / os.path.expanduser(name)))  # noqa: PTH111

    def table(block: dict[str, Any]) -> dict[str, Any]:
        return {**block, "file": tuple(map(absolute, block.get("file", ())))}

    sampling = Sampling(**_frozen(config.get("sampling", {}))) if "structure" in config else None
    weights = table(config.get("weights", {}))
    if sampling is not None and sampling.protocol == "clamp":
        weights.setdefault("scheme", "inverse-energy")
    network = config.get("network", {})
    network["pathways"] = {
        key: Pathway(tuple(ends["from"]), tuple(ends["to"]))
        for key, ends in network.get("pathways", {}).items()
    }
    source = {key: absolute(config[key]) for key in ("topology", "reference") if key in config}
    return Protein(
        path=path,
        name=config.get("name", path.stem),
        source=Source(
            ensemble=tuple(map(absolute, config.get("ensemble") or [config["structure"]])),
            topology=source.get("topology"),
            reference=source.get("reference"),
            **_choices(config),
        ),
        sampling=sampling,
        weights=Weights(**weights),
        analysis=_analysis(config),
        network=Network(**network),
        observables={k: Column(**table(v)) for k, v in config.get("observables", {}).items()},
        compare={key: absolute(other) for key, other in config.get("compare", {}).items()},
    )


def _frozen(block: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(item) if isinstance(item, list) else item for key, item in block.items()}


def _choices(config: dict[str, Any]) -> dict[str, Any]:
    return {
        "angles": config.get("angles", Source.angles),
        "select": Selection(**_frozen(config.get("select", {}))),
        "frames": Frames(**config.get("frames", {})),
    }


def _analysis(config: dict[str, Any]) -> Analysis:
    settings = _frozen({key: config[key] for key in _ANALYSIS_KEYS if key in config})
    if len(settings.get("kappa", ())) == 1:
        settings["kappa"] *= len(Analysis.kappa)
    return Analysis(**settings)


def _source_conflicts(source: Source) -> Iterator[tuple[str, str]]:
    start, stop = source.frames.start, source.frames.stop
    if stop is not None and stop <= start:
        yield f"`frames` runs from {start} to {stop}, which keeps none", "Make `stop` the larger."


def _analysis_conflicts(analysis: Analysis) -> Iterator[tuple[str, str]]:
    if analysis.kernel == "linear":
        yield from _unused("", analysis, ["kappa"], "with the linear kernel")


def _conflicts(protein: Protein) -> Iterator[tuple[str, str]]:
    """The cause and remedy of each setting that contradicts another, or that would be ignored."""
    source, weights, sampling = protein.source, protein.weights, protein.sampling
    analysis, scheme = protein.analysis, weights.scheme
    table = ["file", "column", "match", "unit", "temperature"]

    yield from _source_conflicts(source)
    yield from _analysis_conflicts(analysis)
    if scheme == "uniform":
        other = "Set `weights.scheme` to inverse-energy, boltzmann, bias or given, or remove it."
        yield from _unused("weights.", weights, table, "with uniform weights", other)
    if scheme == "given":
        yield from _unused("weights.", weights, ["unit", "temperature"], "with given weights")
    if scheme != "inverse-energy":
        yield from _unused("weights.", weights, ["zero"], f"with {scheme} weights")
    if weights.unit == "kT":
        yield from _unused("weights.", weights, ["temperature"], "on energies in kT")
    if source.angles == "backbone":
        yield from _unused("", analysis, ["kappa"], "on phi and psi")
    if analysis.shifts == 0 and protein.network.pathways:
        yield (
            "`network.pathways` needs q-values, and `shifts: 0` gives none",
            "Remove one of the two.",
        )
    for key, other_config in protein.compare.items():
        if other_config == protein.path:
            yield f"`compare.{key}` names this same config", "Name the config of the other state."
    if sampling is None:
        return

    sampled = "on an ensemble that is sampled from `structure`"
    yield from _unused("weights.", weights, table, sampled)
    yield from _unused("", source, ["topology", "reference"], sampled)
    yield from _unused("frames.", source.frames, ["start", "stop", "stride"], sampled)
    others = ["temperature", "chains"] if sampling.protocol == "clamp" else ["fixed_fraction"]
    yield from _unused("sampling.", sampling, others, f"with the {sampling.protocol} protocol")
    if scheme in ("bias", "given"):
        yield f"{scheme} weights cannot be used {sampled}", "Use uniform or inverse-energy."
    if source.angles != "sidechain":
        yield (
            f"`angles` is {source.angles}, but sampling from `structure` keeps the backbone fixed",
            "Use `angles: sidechain`.",
        )
    if sampling.protocol == "gibbs" and sampling.chains > sampling.conformations:
        yield (
            f"{sampling.chains} Markov chains cannot share {sampling.conformations} conformations",
            "Raise `sampling.conformations`.",
        )


def _unused(
    prefix: str, block: Any, keys: list[str], why: str, remedy: str = "Remove it."
) -> Iterator[tuple[str, str]]:
    """A complaint for each of `keys` that is not at its default."""
    for key in keys:
        if getattr(block, key) != getattr(type(block), key):
            yield f"`{prefix}{key}` has no effect {why}", remedy
