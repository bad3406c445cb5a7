"""Reading a protein's config, or the keywords of a function, into settings."""

from collections.abc import Sequence
from dataclasses import fields, replace
from functools import reduce
from pathlib import Path
from typing import Any

from rescca.settings import conflicts
from rescca.settings.definitions import (
    Analysis,
    Column,
    Condition,
    Counting,
    Frames,
    Measure,
    Measurements,
    Network,
    Observable,
    Pathway,
    Protein,
    Sampling,
    Selection,
    Site,
    Source,
    StateCounting,
    Weighting,
)
from rescca.settings.schema import checked, protein_schema, schema_of
from rescca.settings.yaml_text import read_yaml

Block = dict[str, Any]


def read_protein(path: str | Path) -> Protein:
    """Read and check one protein's config. The files that it names are not opened."""
    path = Path(path).parent.resolve() / Path(path).name
    config = checked(read_yaml(path), protein_schema(), path)
    conflicts.refuse(conflicts.of_origin(config), path)
    return _protein({"path": path, "name": path.stem} | config, path)


def keyword_settings(**keywords: Any) -> Protein:
    """Check a function's keywords as the config keys of those names, relative to this folder."""
    return _protein(checked(keywords, protein_schema(), None), None)


def own_settings(arguments: Block) -> Protein:
    """The same for those of a function's arguments that are config keys."""
    keys = protein_schema()["properties"]
    return keyword_settings(**{key: arguments[key] for key in keys if key in arguments})


def site_of(given: Any) -> Site:
    """A function's argument as a site, which may be a list or a block."""
    found = keyword_settings(sites={"site": given}).sites["site"]
    return found if isinstance(found, Site) else Site(residues=found)


def block_of(kind: Any, arguments: Block) -> Block:
    """Those of the `arguments` that are keys of one dataclass of settings."""
    return {own.name: arguments[own.name] for own in fields(kind) if own.name in arguments}


def analysis_settings(**keywords: Any) -> Analysis:
    """As `keyword_settings`, where only the keywords of `rescca.analyze` may be given."""
    return _protein(checked(keywords, schema_of(Analysis), None), None).analysis


def _record(kind: Any, block: Block, **parts: Any) -> Any:
    """A dataclass of settings from its keys in `block`, and from `parts` that are made already."""
    return kind(**block_of(kind, block) | parts)


def _site(given: Block | tuple[str, ...]) -> Site | tuple[str, ...]:
    """A list stays one, unless only the coordinates tell its members."""
    if isinstance(given, dict):
        return Site(**given)
    return site if (site := Site(residues=given)).domains else given


def _protein(config: Block, source: Path | None) -> Protein:
    def members(items: Sequence[str]) -> tuple[str, ...]:
        """A selection, with the name of each listed site replaced by its members."""
        listed = {name: own for name, own in sites.items() if not isinstance(own, Site)}
        return tuple(own for item in items for own in listed.get(item, [item]))

    def observable(own: Observable) -> Column | Measure:
        if own.distance:
            return Measure("distance", tuple(map(members, own.distance)))
        if own.rmsd:
            return Measure("rmsd", (members(own.rmsd),), own.structure, members(own.fit))
        if own.dihedral:
            return Measure("dihedral", tuple(zip(own.dihedral)))
        return _record(Column, vars(own))

    def block(*keys: str) -> Block:
        return reduce(lambda own, key: own.get(key, {}), keys, config)

    sites = {name: _site(own) for name, own in block("sites").items()}
    scans = block("scan") if isinstance(block("scan"), dict) else {k: {} for k in block("scan")}
    conflicts.refuse(conflicts.of_observables(block("observables")), source)
    observables = {key: observable(Observable(**own)) for key, own in block("observables").items()}
    sampling, weights = None, Weighting(**block("weights"))
    if "structure" in config or "sampling" in config:
        usual: Block = {"protocol": "gibbs"} if block("sampling", "backbone") == "flexible" else {}
        sampling = Sampling(**usual | block("sampling"))
        if sampling.protocol == "clamp" and weights != Weighting():
            weights = replace(weights, scheme=weights.scheme or "inverse-energy")
    if len(block("kappa")) == 1:
        config["kappa"] *= len(Analysis.kappa)
    pathways = {
        key: Pathway(ends["from"], ends["to"]) for key, ends in block("network", "pathways").items()
    }
    bindings = block("ligands") if isinstance(block("ligands"), dict) else {}
    protein = _record(
        Protein,
        config,
        source=_record(
            Source,
            {"ensemble": config.get("structure", ())} | config,
            select=Selection(**block("select")),
            frames=Frames(**block("frames")),
            ligands=tuple(block("ligands")),
            near=tuple((name, members(own["near"])) for name, own in bindings.items() if own),
            measures=tuple(own for own in observables.items() if isinstance(own[1], Measure)),
        ),
        sampling=sampling,
        weights=weights,
        analysis=_record(Analysis, config),
        network=_record(Network, block("network"), pathways=pathways),
        observables=observables,
        sites=sites,
        states=StateCounting(**config["states"]) if "states" in config else None,
        domains=Counting(**config["domains"]) if "domains" in config else None,
        scan={name: Measurements(**own) for name, own in scans.items()},
        compare={
            k: v if isinstance(v, Path) else Condition(**v) for k, v in block("compare").items()
        },
    )
    conflicts.refuse(conflicts.of_protein(protein), source)
    return protein
