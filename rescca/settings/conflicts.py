"""Settings that contradict each other or would be ignored, each as a cause and a remedy."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rescca.settings.definitions import Condition, Protein, Sampling, Site, Weighting
from rescca.settings.schema import suggestion
from rescca.support import InputError

Conflicts = Iterator[tuple[str, str]]

UNUSED_BY_PROTOCOL = {"clamp": ["temperature", "chains"], "gibbs": ["fixed_fraction"]}
_TABLE = ["file", "column", "match", "unit", "temperature"]


def refuse(conflicts: Conflicts, config: Path | None = None) -> None:
    """Raise InputError for the first conflict, if there is one."""
    for cause, remedy in conflicts:
        raise InputError(config, cause, remedy)


def of_origin(config: dict[str, Any]) -> Conflicts:
    """Between the keys that say where the conformations come from."""
    if ("ensemble" in config) == ("structure" in config):
        which = "both `ensemble` and" if "ensemble" in config else "neither `ensemble` nor"
        yield (
            f"the config has {which} `structure`",
            "Give `ensemble` to analyse your conformations, or `structure` to sample from one.",
        )
    if "sampling" in config and "structure" not in config:
        yield (
            "`sampling` has no effect without `structure`",
            "Remove it, or replace `ensemble` with `structure`.",
        )


def of_observables(observables: dict[str, dict[str, Any]]) -> Conflicts:
    """Between the keys of each observable, as they were written."""
    kinds = ({"file", "column", "match"}, {"distance"}, {"rmsd", "structure", "fit"}, {"dihedral"})
    for key, block in observables.items():
        if not any(block.keys() <= kind for kind in kinds):
            yield (
                f"`observables.{key}` mixes `{'` and `'.join(block)}`",
                "An observable is one of a table's column, a distance, an RMSD and a dihedral.",
            )
        if block.keys() & {"structure", "fit"} and "rmsd" not in block:
            yield f"`observables.{key}` lacks `rmsd`", "List the residues, as in `rmsd: [10-50]`."


def _of_weights(weights: Weighting) -> Conflicts:
    scheme = weights.scheme or "uniform"
    if scheme == "uniform":
        other = "Set `weights.scheme` to inverse-energy, boltzmann, bias or given, or remove it."
        yield from _unused("weights.", weights, _TABLE, "with uniform weights", other)
    if scheme == "given":
        yield from _unused("weights.", weights, ["unit", "temperature"], "with given weights")
    if scheme != "inverse-energy":
        yield from _unused("weights.", weights, ["zero"], f"with {scheme} weights")
    if weights.unit == "kT":
        yield from _unused("weights.", weights, ["temperature"], "on energies in kT")


def of_protein(protein: Protein) -> Conflicts:
    """Within and between all parts of a protein's settings."""
    source, analysis = protein.source, protein.analysis
    if protein.sampling is not None:
        yield from _of_sampled(protein, protein.sampling)
    if (frames := source.frames).stop is not None and frames.stop <= frames.start:
        cause = f"`frames` runs from {frames.start} to {frames.stop}, which keeps none"
        yield cause, "Make `stop` larger than `start`."
    if source.angles == source.positions == "none":
        cause = "`angles: none` leaves the residues with nothing to analyse"
        yield cause, "Add `positions: ca`, or choose some angles."
    yield from _of_weights(protein.weights)
    if analysis.kernel == "linear":
        yield from _unused("", analysis, ["kappa"], "with the linear kernel")
    if source.angles in ("backbone", "none") and not source.ligands:
        yield from _unused("", analysis, ["kappa"], "without chi angles")
    if analysis.shifts == 0 and protein.network.pathways:
        yield (
            "`network.pathways` needs q-values, and `shifts: 0` gives none",
            "Remove one of the two.",
        )
    yield from _of_sites(protein)
    for key, other in protein.compare.items():
        if isinstance(other, Condition):
            yield from _of_condition(key, other, protein)
        if other == protein.path:
            yield f"`compare.{key}` names this same config", "Name the config of the other state."
    if analysis.shifts == 0 and protein.states:
        yield "`states` needs q-values, and `shifts: 0` gives none", "Remove one of the two."


def _of_sites(protein: Protein) -> Conflicts:
    source = protein.source
    measured = [items for _, own in source.measures for items in (*own.selections, own.fit)]
    for name, site in protein.sites.items():
        if isinstance(site, Site) and not (site.near or site.residues):
            yield f"the site {name!r} is empty", "List its residues, or name a partner with `near`."
        if isinstance(site, Site) and not site.near:
            yield from _unused(f"sites.{name}.", site, ["within"], "without `near`")
        if any(name in items for items in (*measured, *dict(source.near).values())):
            cause = f"an observable or a ligand names the site {name!r}, which is not yet known"
            if isinstance(site, Site):
                yield cause, "List the site's residues there. A run prints them."
    for name, own in protein.scan.items():
        if name not in protein.sites:
            remedy = f"{suggestion(name, protein.sites)}Define it under `sites`."
            yield f"`scan` names {name!r}, which is no site", remedy
        if own.column and not own.measured:
            yield f"`scan.{name}.column` has no effect without `measured`", "Name the table."


def _of_condition(key: str, condition: Condition, protein: Protein) -> Conflicts:
    below, above, name = condition.below, condition.above, condition.observable
    if condition.state:
        yield from _unused(
            f"compare.{key}.", condition, ["observable", "below", "above"], "with `state`"
        )
        if not protein.states:
            yield f"`compare.{key}` needs states", "Add `states: {count: auto}`."
        return
    if not name:
        yield f"`compare.{key}` lacks `observable`", "Name a key of `observables`, or a `state`."
    if below is None and above is None:
        yield f"`compare.{key}` has no threshold", "Add `below`, `above`, or both."
    if below is not None and above is not None and below <= above:
        yield (
            f"`compare.{key}` asks for values both below {below:g} and above {above:g}",
            "For the frames between two values, make `below` the larger.",
        )
    if name not in protein.observables:
        yield (
            f"`compare.{key}` needs the observable {name!r}, and there is none",
            f"{suggestion(name, protein.observables)}Define it under `observables`.",
        )


def _of_sampled(protein: Protein, sampling: Sampling) -> Conflicts:
    source, weights = protein.source, protein.weights
    sampled = "on an ensemble that is sampled from `structure`"
    yield from _unused("weights.", weights, _TABLE, sampled)
    yield from _unused("", source, ["topology", "reference"], sampled)
    yield from _unused("frames.", source.frames, ["start", "stop", "stride"], sampled)
    if weights.scheme in ("bias", "given"):
        yield f"{weights.scheme} weights cannot be used {sampled}", "Use uniform or inverse-energy."
    if source.ligands:
        cause = "`ligands` has no effect, as sampling holds ligands still"
        yield cause, "Remove it. To see what a ligand changes, compare with `sampling.drop`."
    if sampling.backbone == "fixed":
        flexible = "or `sampling: {protocol: gibbs, backbone: flexible}`."
        if source.angles in ("backbone", "all"):
            cause = f"`angles` is {source.angles}, but sampling keeps the backbone fixed"
            yield cause, f"Use `angles: sidechain`, {flexible}"
        if source.positions == "ca":
            cause = "`positions` is ca, but sampling keeps the backbone fixed"
            yield cause, f"Use `positions: sidechain`, {flexible}"
    elif sampling.protocol == "clamp":
        yield "the clamp protocol needs a fixed backbone", "Set `sampling.protocol` to gibbs."
    why = f"with the {sampling.protocol} protocol"
    yield from _unused("sampling.", sampling, UNUSED_BY_PROTOCOL[sampling.protocol], why)
    if sampling.protocol == "gibbs" and sampling.chains > sampling.conformations:
        cause = (
            f"{sampling.chains} Markov chains cannot share {sampling.conformations} conformations"
        )
        yield cause, "Raise `sampling.conformations`."


def _unused(
    prefix: str, block: Any, keys: list[str], why: str, remedy: str = "Remove it."
) -> Conflicts:
    """A complaint for each of `keys` that is not at its default."""
    for key in keys:
        if getattr(block, key) != getattr(type(block), key):
            yield f"`{prefix}{key}` has no effect {why}", remedy
