"""An ensemble from one structure, in one call."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from rescca.config import conflicts
from rescca.config.reading import analysis_settings, block_settings, source_settings
from rescca.config.settings import Analysis, AngleSet, Positions, Protein, Sampling, Source
from rescca.ensemble.dihedrals import Dihedrals
from rescca.ensemble.extraction.load import File, as_path, listed, with_columns
from rescca.errors import InputError
from rescca.parallel import available_threads

if TYPE_CHECKING:
    from rescca.sampling.sample import Sampled

ENERGY = "energy"


@dataclass(frozen=True, eq=False, repr=False)
class SampledDihedrals(Dihedrals):
    """An ensemble that remembers how it was sampled. Its energies are an observable."""

    config: Protein = field(kw_only=True)
    sampled: "Sampled" = field(kw_only=True)


def sample(
    structure: File | Sequence[File],
    *,
    protocol: Literal["clamp", "gibbs"] | None = None,
    backbone: Literal["fixed", "flexible"] = Sampling.backbone,
    conformations: int = Sampling.conformations,
    fixed_fraction: float = Sampling.fixed_fraction,
    temperature: float = Sampling.temperature,
    chains: int = Sampling.chains,
    drop: Sequence[str] = Sampling.drop,
    trajectory: bool = Sampling.trajectory,
    models: int | None = Sampling.models,
    angles: AngleSet = Source.angles,
    select: dict[str, Any] | None = None,
    positions: Positions = Source.positions,
    observables: Mapping[str, Mapping[str, Any]] | None = None,
    seed: int = Analysis.seed,
) -> Dihedrals:
    """Sample an ensemble from a structure.

    A config weights a ``clamp`` ensemble by inverse energy. To do the same, give `rescca.analyze`
    the probabilities ``rescca.weigh(dihedrals)``.

    Parameters
    ----------
    structure
        A PDB or mmCIF file, or several of one protein, each of which gives a replica.
    protocol
        ``clamp`` fixes some side chains at random and repacks the rest; ``gibbs`` draws a
        Boltzmann sample. The default is ``clamp``, or ``gibbs`` with a flexible backbone.
    backbone
        ``flexible`` moves the backbone too.
    conformations
        The size of the ensemble.
    fixed_fraction
        For ``clamp``: the share of side chains that is fixed.
    temperature, chains
        For ``gibbs``: a multiple of the model's kT, and the number of Markov chains.
    drop
        What to remove first: ``ligands``, ``ions``, a residue name, or ``chain B``.
    trajectory
        Whether `Result.save` also writes the sampled coordinates.
    models
        How many of each file to start from. By default one, or all with a flexible backbone.
    angles, select, positions, observables
        As for `rescca.load`.
    seed
        The same seed gives the same ensemble.

    Returns
    -------
    Dihedrals
        ``observables["energy"]`` holds the model's energy of each conformation, in kT.

    Examples
    --------
    >>> rescca.sample("data/trp-cage-md/trp-cage.pdb", protocol="gibbs", conformations=400)
    <Dihedrals: 17 residues, 400 conformations, 4 replicas>
    """
    from rescca.sampling.sample import sample as draw

    keywords = {
        "protocol": protocol,
        "backbone": backbone,
        "conformations": conformations,
        "fixed_fraction": fixed_fraction,
        "temperature": temperature,
        "chains": chains,
        "drop": drop,
        "trajectory": trajectory,
        "models": models,
    }
    choices = source_settings(
        angles=angles, select=select, positions=positions, observables=observables
    )
    source, settings = Source(_files(structure), **choices), block_settings("sampling", keywords)
    observed = block_settings("observables", observables)
    if ENERGY in observed:
        cause = f"`observables.{ENERGY}` has the name of the sampler's own energies"
        raise InputError(None, cause, "Remove it, as those are always there, or rename it.")
    seed = analysis_settings(seed=seed).seed
    config = Protein(Path(), source.ensemble[0].stem, source, settings, observables=observed)
    conflicts.refuse(conflicts.of_protein(config))
    sampled = draw(source, settings, seed, available_threads())
    parts = {part.name: getattr(sampled.dihedrals, part.name) for part in fields(Dihedrals)}
    parts["observables"] = parts["observables"] | {ENERGY: sampled.energies}
    return with_columns(SampledDihedrals(**parts, config=config, sampled=sampled), observed)


def _files(structure: Any) -> tuple[Path, ...]:
    if not (paths := tuple(as_path(item, "structure") for item in listed(structure))):
        raise InputError(None, "`structure` is empty", "Name a PDB or mmCIF file.")
    return paths
