"""One number per frame: probabilities, and the columns of tables."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal
from weakref import WeakKeyDictionary

import numpy as np

from rescca.api.sampling import ENERGY, SampledDihedrals
from rescca.arrays import Array
from rescca.config import conflicts
from rescca.config.reading import block_settings
from rescca.config.settings import Match, Scheme, Weights
from rescca.ensemble.dihedrals import Dihedrals, check_ensemble
from rescca.ensemble.extraction.load import File
from rescca.ensemble.series import columns
from rescca.ensemble.series.weights import Weighting, frame_probabilities

# `weigh` returns a plain array, so its settings wait here for the record of a result.
_WEIGHED: WeakKeyDictionary[Dihedrals, dict[Weights, Weighting]] = WeakKeyDictionary()


def weigh(
    dihedrals: Dihedrals,
    scheme: Scheme | None = None,
    *,
    file: File | Sequence[File] | None = None,
    column: str | int | None = None,
    match: Match = Weights.match,
    zero: float | Literal["auto"] = Weights.zero,
    unit: Literal["kJ/mol", "kcal/mol", "kT", "REU"] | None = None,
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
        config's: ``inverse-energy`` after ``clamp`` sampling, and otherwise ``uniform``.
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
    check_ensemble(dihedrals)
    energies, usual = None, Weights.scheme
    if isinstance(dihedrals, SampledDihedrals):
        energies = dihedrals.observables[ENERGY]
        sampling = dihedrals.config.sampling
        usual = "inverse-energy" if sampling and sampling.protocol == "clamp" else usual
    keywords = {"file": file, "column": column, "match": match, "zero": zero, "unit": unit}
    keywords |= {"scheme": usual if scheme is None else scheme, "temperature": temperature}
    settings = block_settings("weights", keywords)
    if isinstance(dihedrals, SampledDihedrals):
        conflicts.refuse(conflicts.of_protein(replace(dihedrals.config, weights=settings)))
    weighting = frame_probabilities(settings, dihedrals, energies)
    for warning in weighting.warnings:
        warnings.warn(warning, stacklevel=2)
    _WEIGHED.setdefault(dihedrals, {})[settings] = weighting
    return weighting.probabilities.copy()


def recalled_weights(dihedrals: Dihedrals, probabilities: Array) -> dict[str, Any] | None:
    """The resolved settings with which `weigh` gave these probabilities, if it did."""
    for weighting in _WEIGHED.get(dihedrals, {}).values():
        if np.allclose(weighting.probabilities, probabilities, rtol=1e-9, atol=0):
            doubts = {"warnings": weighting.warnings} if weighting.warnings else {}
            return weighting.resolved | doubts
    return None


def read_column(
    dihedrals: Dihedrals,
    file: File | Sequence[File] | None = None,
    column: str | int | None = None,
    *,
    match: Match = Weights.match,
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
    block = {"values": {"file": file, "column": column, "match": match}}
    return columns.read_column(block_settings("observables", block)["values"], dihedrals).values
