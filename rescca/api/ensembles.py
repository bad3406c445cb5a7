"""Sampling an ensemble, and giving its frames weights or the values of a table."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from rescca.ensemble import Dihedrals, Probabilities, check_ensemble
from rescca.extraction import listed
from rescca.sampling import Sampled, sample_ensemble
from rescca.series import frame_weights, with_columns
from rescca.settings import (
    Analysis,
    AngleSet,
    Column,
    EnergyUnit,
    Match,
    Positions,
    Sampling,
    Scheme,
    Source,
    Weighting,
    block_of,
    keyword_settings,
    own_settings,
)
from rescca.support import Array, File, InputError, as_path, available_threads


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
    mutate: Sequence[str] = Sampling.mutate,
    trajectory: bool = Sampling.trajectory,
    models: int | None = Sampling.models,
    angles: AngleSet = Source.angles,
    select: dict[str, Any] | None = None,
    positions: Positions = Source.positions,
    observables: Mapping[str, Mapping[str, Any]] | None = None,
    seed: int = Analysis.seed,
) -> Dihedrals:
    """Sample an ensemble from a structure.

    A ``clamp`` ensemble carries its inverse-energy weights into every analysis.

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
    mutate
        The mutations to make first, such as ``["G12V", "B:Q61L"]``.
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
    if not (paths := [as_path(item, "structure") for item in listed(structure)]):
        raise InputError(None, "`structure` is empty", "Name a PDB or mmCIF file.")
    config = own_settings(locals() | {"structure": paths, "sampling": block_of(Sampling, locals())})
    if "energy" in config.observables:
        cause = "`observables.energy` has the name of the sampler's own energies"
        raise InputError(None, cause, "Remove it, as those are always there, or rename it.")
    sampled = sample_ensemble(replace(config, name=paths[0].stem), available_threads())
    return with_columns(sampled, config.observables | {"energy": Column()})


def weigh(
    dihedrals: Dihedrals,
    scheme: Scheme | None = None,
    *,
    file: File | Sequence[File] | None = None,
    column: str | int | None = None,
    match: Match = Weighting.match,
    zero: float | Literal["auto"] = Weighting.zero,
    unit: EnergyUnit | None = None,
    temperature: float | None = None,
) -> Array:
    """The probability of each conformation, from energies, a bias or a table of weights.

    A doubt about the table, such as a unit that was assumed, is a Python warning.

    Parameters
    ----------
    dihedrals
        From `rescca.load` or `rescca.sample`.
    scheme
        ``uniform``, ``inverse-energy``, ``boltzmann``, ``bias`` or ``given``. The default is the
        ensemble's own: ``inverse-energy`` after ``clamp`` sampling, and otherwise ``uniform``.
    file
        One table, or one per replica. By default, the ensemble's own energies are used.
    column
        The column's name, or its number counted from 1.
    match
        How rows are paired with frames.
    zero
        For ``inverse-energy``: the energy to count from, in the column's unit.
    unit
        For a file that states none.
    temperature
        Of the simulation, in K. ``boltzmann`` and ``bias`` need it, unless the unit is ``kT``.

    Returns
    -------
    numpy.ndarray
        Shape (frames,), with a sum of 1.

    Examples
    --------
    >>> two = rescca.Dihedrals([[60], [180]], ["A:SER:1:chi1"])
    >>> _ = Path("bias.csv").write_text("bias\\n0\\n2.494\\n")
    >>> rescca.weigh(two, "bias", file="bias.csv", unit="kJ/mol", temperature=300).round(3)
    array([0.269, 0.731])
    """
    keywords = {"weights": block_of(Weighting, locals())}
    check_ensemble(dihedrals)
    if isinstance(dihedrals, Sampled):
        keywords["sampling"] = vars(dihedrals.config.sampling)
    weights = frame_weights(keyword_settings(**keywords).weights, dihedrals)
    for warning in weights.warnings:
        warnings.warn(warning, stacklevel=2)
    probabilities = weights.probabilities.copy().view(Probabilities)
    probabilities.weights = weights
    return probabilities


def read_column(
    dihedrals: Dihedrals,
    file: File | Sequence[File] | None = None,
    column: str | int | None = None,
    *,
    match: Match = Weighting.match,
) -> Array:
    """One column of a table, matched to the frames, for `rescca.explain` or a condition.

    Parameters
    ----------
    dihedrals
        The ensemble. Rows of frames that it does not keep are left out.
    file, column, match
        As for `rescca.weigh`.

    Returns
    -------
    numpy.ndarray
        Shape (frames,).

    Examples
    --------
    >>> two = rescca.Dihedrals([[60], [180]], ["A:SER:1:chi1"])
    >>> _ = Path("COLVAR").write_text("#! FIELDS time d1 d2\\n0 0.4 1.1\\n1 0.5 1.3\\n")
    >>> rescca.read_column(two, "COLVAR", "d2")
    array([1.1, 1.3])
    """
    check_ensemble(dihedrals)
    config = keyword_settings(observables={"values": block_of(Column, locals())})
    return with_columns(dihedrals, config.observables).observables["values"]
