"""Reading a protein's config, or the keywords of a function, into settings."""

import os
import re
from dataclasses import fields
from pathlib import Path
from typing import Any

from rescca.config import conflicts
from rescca.config.schema import checked, protein_schema
from rescca.config.settings import (
    Analysis,
    Column,
    Condition,
    Frames,
    Measure,
    Network,
    Pathway,
    Protein,
    Sampling,
    Selection,
    Source,
    Weights,
)
from rescca.config.yaml_text import read_yaml

Block = dict[str, Any]

_ANALYSIS_KEYS = tuple(field.name for field in fields(Analysis))
_SOURCE_KEYS = ("angles", "select", "frames", "positions", "ligands", "observables", "sites")


def read_protein(path: str | Path) -> Protein:
    """Read and check one protein's config. The files that it names are not opened."""
    path = Path(path).parent.resolve() / Path(path).name
    config = _checked(read_yaml(path), path.parent, path)
    conflicts.refuse(conflicts.of_origin(config), path)
    sampling = _sampling(config) if "structure" in config else None
    if sampling is not None and sampling.protocol == "clamp":
        config["weights"] = {"scheme": "inverse-energy"} | config.get("weights", {})
    protein = Protein(
        path=path,
        name=config.get("name", path.stem),
        source=Source(
            config.get("ensemble") or config["structure"],
            config.get("topology"),
            config.get("reference"),
            **_choices(config),
            pathway_ends=_pathway_ends(config),
        ),
        sampling=sampling,
        analysis=_analysis(config),
        order_parameters=config.get("order_parameters"),
        **{key: build(config) for key, build in _BLOCKS.items() if key != "sampling"},
    )
    conflicts.refuse(conflicts.of_protein(protein), path)
    return protein


def analysis_settings(**keywords: Any) -> Analysis:
    """Check the keywords of `rescca.analyze` by the rules of the config keys of the same names."""
    analysis = _analysis(_checked(keywords, Path.cwd(), known=_ANALYSIS_KEYS))
    conflicts.refuse(conflicts.of_block(analysis))
    return analysis


def source_settings(**keywords: Any) -> Block:
    """Check the keywords of `rescca.load` that are not files, and return them as in `Source`."""
    choices = _choices(_checked(keywords, Path.cwd(), known=_SOURCE_KEYS))
    conflicts.refuse(conflicts.of_block(Source((), **choices)))
    return choices


def block_settings(key: str, value: Any, sites: Any = None) -> Any:
    """Check one block of a config, such as ``weights``, and return it as `Protein` holds it.

    Paths are relative to the working directory. `sites` lends its names to selections.
    """
    block = _BLOCKS[key](_checked({"sites": sites, key: value}, Path.cwd()))
    conflicts.refuse(conflicts.of_block(block))
    return block


def _checked(
    config: Block, folder: Path, source: Path | None = None, known: tuple[str, ...] = ()
) -> Block:
    """The config as the schema types it, with absolute paths and with tuples for lists."""
    schema = protein_schema()
    if known:
        schema = schema | {"properties": {key: schema["properties"][key] for key in known}}

    def settled(value: Any, part: Block) -> Any:
        if isinstance(value, dict):
            own, other = part.get("properties", {}), part["additionalProperties"]
            return {key: settled(item, own.get(key, other)) for key, item in value.items()}
        if isinstance(value, list):
            return tuple(settled(item, part["items"]) for item in value)
        if part.get("format") == "path":
            return Path(os.path.normpath(folder / os.path.expanduser(value)))  # noqa: PTH111
        return value

    config = settled(checked(config, schema, source), schema)
    conflicts.refuse(conflicts.of_observables(config.get("observables", {})), source)
    return config


def _members(items: tuple[str, ...], config: Block) -> tuple[str, ...]:
    """A selection, with the name of each site replaced by its members."""
    return tuple(member for item in items for member in config.get("sites", {}).get(item, [item]))


def _choices(config: Block) -> Block:
    measures = [(k, v) for k, v in _observables(config).items() if isinstance(v, Measure)]
    return {key: config[key] for key in ("angles", "positions", "ligands") if key in config} | {
        "select": Selection(**config.get("select", {})),
        "frames": Frames(**config.get("frames", {})),
        "measures": tuple(measures),
    }


def _pathway_ends(config: Block) -> tuple[str, ...]:
    if not re.search(r"(?i)\.(prmtop|pa?rm7?|top)(\.gz)?$", str(config.get("topology"))):
        return ()
    return tuple(item for way in _network(config).pathways.values() for item in way.start + way.end)


def _analysis(config: Block) -> Analysis:
    settings = {key: config[key] for key in _ANALYSIS_KEYS if key in config}
    if len(settings.get("kappa", ())) == 1:
        settings["kappa"] *= len(Analysis.kappa)
    return Analysis(**settings)


def _sampling(config: Block) -> Sampling:
    block = config.get("sampling", {})
    return Sampling(
        **({"protocol": "gibbs"} if block.get("backbone") == "flexible" else {}) | block
    )


def _network(config: Block) -> Network:
    network = config.get("network", {})
    pathways = {
        key: Pathway(_members(ends["from"], config), _members(ends["to"], config))
        for key, ends in network.get("pathways", {}).items()
    }
    return Network(**network | {"pathways": pathways})


def _observables(config: Block) -> dict[str, Column | Measure]:
    def observable(block: Block) -> Column | Measure:
        if "distance" in block:
            return Measure("distance", tuple(_members(side, config) for side in block["distance"]))
        if "rmsd" in block:
            measured, fit = (_members(block.get(key, ()), config) for key in ("rmsd", "fit"))
            return Measure("rmsd", (measured,), block.get("structure"), fit)
        if "dihedral" in block:
            return Measure("dihedral", tuple((item,) for item in block["dihedral"]))
        return Column(**block)

    return {key: observable(block) for key, block in config.get("observables", {}).items()}


def _compare(config: Block) -> dict[str, Path | Condition]:
    return {
        key: Condition(**other) if isinstance(other, dict) else other
        for key, other in config.get("compare", {}).items()
    }


_BLOCKS: dict[str, Any] = {
    "sampling": _sampling,
    "weights": lambda config: Weights(**config.get("weights", {})),
    "network": _network,
    "observables": _observables,
    "compare": _compare,
    "sites": lambda config: config.get("sites", {}),
}
