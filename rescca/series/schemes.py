"""The schemes that give each conformation its probability, from energies or a bias."""

from typing import Any

import numpy as np

from rescca.ensemble import COLLAPSED, Dihedrals, Weights, normalise, scaled, uniform
from rescca.series.biases import GROWING, bias_warnings, check_static
from rescca.series.columns import read_column
from rescca.series.table import Role, split_unit
from rescca.settings import Weighting
from rescca.support import Array, InputError
from rescca.tables import is_clamp_sample

GAS_CONSTANT = 8.31446261815324e-3
"""In kJ/(mol K)."""

# What a scheme looks for in a table; `boltzmann` too looks for an energy.
ROLES: dict[str, Role] = {"bias": "bias", "inverse-energy": "energy", "given": "probability"}

_KILOJOULES = {"kJ/mol": 1.0, "kcal/mol": 4.184, "REU": 4.184}
_COLLAPSED_BIAS = (
    f"Check the column, its unit and the temperature. {GROWING} If all are right, the run "
    "visits the unbiased states too seldom."
)


def default_zero(energies: Array) -> float:
    """min E − sd E, which moves with the energies, so that their own zero does not matter."""
    return float(energies.min() - energies.std())


def inverse_energy(energies: Array, zero: float) -> Array:
    """pᵢ = wᵢ² with wᵢ ∝ 1/(Eᵢ − zero), for energies of shape (frames,) in any unit."""
    gaps = np.abs(energies - zero)
    return scaled((gaps.min() / gaps) ** 2)


def boltzmann(energies: Array) -> Array:
    """pᵢ ∝ exp(−Eᵢ), for energies of shape (frames,) in kT."""
    return scaled(np.exp(energies.min() - energies))


def bias(potentials: Array) -> Array:
    """pᵢ ∝ exp(+Vᵢ), for a bias potential of shape (frames,) in kT."""
    return boltzmann(-potentials)


def own_weights(dihedrals: Dihedrals) -> Weights | None:
    """Those that an ensemble has already, or the published ones for tables of ``clamp`` samples."""
    clamped = [is_clamp_sample(origin.files[0]) for origin in dihedrals.origins if origin.files]
    if dihedrals.weights or not any(clamped):
        return dihedrals.weights
    if all(clamped):
        return frame_weights(Weighting(scheme="inverse-energy"), dihedrals)
    doubt = (
        "Only some of the files are marked as `clamp` samples, so all frames count alike. If all "
        "are such samples, set `weights.scheme` to inverse-energy."
    )
    return Weights(uniform(dihedrals.n_frames), warnings=(doubt,))


def frame_weights(settings: Weighting, dihedrals: Dihedrals) -> Weights:
    """Apply a weight scheme."""
    n_frames, scheme = dihedrals.n_frames, settings.scheme
    if scheme is None or scheme == "uniform":
        return (None if scheme else own_weights(dihedrals)) or Weights(uniform(n_frames))
    series = read_column(settings, dihedrals, ROLES.get(scheme, "energy"))
    source = str(series.files[0]) if series.files else dihedrals.source
    if settings.unit and series.unit in (*_KILOJOULES, "kT") and settings.unit != series.unit:
        raise InputError(
            source,
            f"{series.name!r} is in {series.unit}, but `weights.unit` is {settings.unit}",
            "Remove `weights.unit`: it is for files that state none.",
        )
    unit = settings.unit or series.unit or series.table.usual_unit
    resolved: dict[str, Any] = {
        "scheme": scheme,
        "files": [str(file) for file in series.files],
        "column": series.name,
        "unit": None if scheme == "given" else unit,
        "matched_by": series.matched_by,
    }
    values, warnings = series.values, list[str]()
    if settings.unit and series.unit not in (None, settings.unit):
        warnings.append(f"{series.name} was read as {settings.unit}, not as {series.unit}.")
    if np.ptp(values) == 0:
        warnings.append(f"{series.name} is the same in every frame, so the weights are uniform.")
    if scheme == "inverse-energy":
        resolved["zero"] = zero = _zero(settings, values, source, warnings)
        values = inverse_energy(values, zero) if np.ptp(values) else uniform(len(values))
    elif scheme != "given":
        resolved["temperature"] = settings.temperature
        values = values / _thermal_energy(settings, unit, bool(series.unit), source, warnings)
        if scheme == "bias":
            unconfirmed = [] if settings.column else series.table.bare_names
            runs = np.split(values, dihedrals.replica_bounds[1:-1])
            check_static(name := split_unit(series.name)[0], runs, source)
            warnings += bias_warnings(name, unconfirmed)
        values = bias(values) if scheme == "bias" else boltzmann(values)
        if not (settings.unit or series.unit):
            warnings.append(
                f"{series.name} has no stated unit and was read as {unit}, the default of its "
                "format. Set `weights.unit` to confirm or change that."
            )
    p = normalise(values, n_frames, source, _COLLAPSED_BIAS if scheme == "bias" else COLLAPSED)
    return Weights(p, resolved, tuple(warnings))


def _zero(settings: Weighting, energies: Array, source: str | None, warnings: list[str]) -> float:
    if settings.temperature is not None:
        warnings.append("`weights.temperature` has no effect on inverse-energy weights.")
    if settings.zero == "auto":
        return default_zero(energies)
    if energies.min() <= settings.zero <= energies.max():
        raise InputError(
            source,
            f"`weights.zero` is {settings.zero:g}, within the energies ({energies.min():g} to "
            f"{energies.max():g}), where 1/(E − zero) has no bound",
            "Set it below the lowest energy, or remove it.",
        )
    if settings.zero > energies.max():
        warnings.append(
            f"Every energy is below `weights.zero` ({settings.zero:g}), so the highest energies "
            "get the most weight. Remove `zero` to favour the lowest."
        )
    return settings.zero


def _thermal_energy(
    settings: Weighting, unit: str | None, stated: bool, source: str | None, warnings: list[str]
) -> float:
    """kT in `unit`, which the file may have `stated`."""
    if unit == "kT":
        if settings.temperature is not None:
            raise InputError(
                source,
                "the energies are read as kT, so `weights.temperature` would have no effect",
                "Remove it." if stated else "Remove it, or set `weights.unit` to their unit.",
            )
        return 1.0
    if unit not in _KILOJOULES:
        found = f"the column's unit is {unit!r}" if unit else "the file states no unit"
        raise InputError(
            source,
            f"{settings.scheme} weights need a unit of energy, and {found}",
            "If the values are in kJ/mol, kcal/mol, kT or REU, set `weights.unit` to that. "
            "If not, convert them first.",
        )
    if settings.temperature is None:
        raise InputError(
            source,
            f"{settings.scheme} weights need a temperature for energies in {unit}",
            "Set `weights.temperature` to that of the simulation, in K.",
        )
    if unit == "REU":
        warnings.append("Rosetta energy units were taken as kcal/mol, which holds only roughly.")
    return GAS_CONSTANT * settings.temperature / _KILOJOULES[unit]
