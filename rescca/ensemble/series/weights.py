"""The probability pᵢ = wᵢ² of each conformation."""

from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rescca.config.settings import Weights
from rescca.ensemble.blocks import kish_size
from rescca.ensemble.dihedrals import Dihedrals
from rescca.ensemble.series import biases
from rescca.errors import InputError
from rescca.wording import counted

if TYPE_CHECKING:
    from rescca.ensemble.series.columns import Series

Floats = NDArray[np.float64]

GAS_CONSTANT = 8.31446261815324e-3
"""In kJ/(mol K)."""
MIN_KISH_SIZE = 10

_KILOJOULES = {"kJ/mol": 1.0, "kcal/mol": 4.184, "REU": 4.184}
_COLLAPSED = (
    "Use flatter weights. Boltzmann factors of total energies usually collapse like this: "
    "equilibrium MD needs uniform weights, and a set of models can take inverse-energy."
)
_COLLAPSED_BIAS = (
    f"Check the column, its unit and the temperature. {biases.GROWING} If all are right, the run "
    "visits the unbiased states too seldom."
)


@dataclass(frozen=True, eq=False)
class Weighting:
    """Probabilities, shape (frames,), that sum to 1, with the settings used, ready for JSON."""

    probabilities: Floats
    resolved: dict[str, Any]
    warnings: list[str]


def uniform(n_frames: int) -> Floats:
    """pᵢ = 1/n."""
    return np.full(n_frames, 1 / n_frames)


def default_zero(energies: Floats) -> float:
    """min E − sd E, which moves with the energies, so that their own zero does not matter."""
    return float(energies.min() - energies.std())


def inverse_energy(energies: Floats, zero: float) -> Floats:
    """pᵢ = wᵢ² with wᵢ ∝ 1/(Eᵢ − zero), for energies of shape (frames,) in any unit."""
    gaps = np.abs(energies - zero)
    return given((gaps.min() / gaps) ** 2)


def boltzmann(energies: Floats) -> Floats:
    """pᵢ ∝ exp(−Eᵢ), for energies of shape (frames,) in kT."""
    return given(np.exp(energies.min() - energies))


def bias(potentials: Floats) -> Floats:
    """pᵢ ∝ exp(+Vᵢ), for a bias potential of shape (frames,) in kT."""
    return boltzmann(-potentials)


def given(values: Floats) -> Floats:
    """pᵢ ∝ the values, shape (frames,), of which none is negative and one is positive."""
    scaled = values / values.max()
    return scaled / scaled.sum()


def normalise(
    probabilities: ArrayLike,
    n_frames: int,
    source: str | PathLike[str] | None = None,
    collapsed: str = _COLLAPSED,
) -> Floats:
    """Probabilities known up to a factor, scaled to sum to 1. Refuses any that cannot be used.

    `collapsed` is the remedy for weights that leave too few conformations.
    """
    one_each = "Give one number per conformation, none of them negative."
    try:
        p = np.asarray(probabilities, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(source, "the probabilities are not numbers", one_each) from None
    if p.shape != (n_frames,):
        found = counted(p.size, "probability", "probabilities")
        found += f" of shape {p.shape}" * (p.ndim != 1)
        cause = f"the weights give {found} for {counted(n_frames, 'conformation')}"
        raise InputError(source, cause, one_each)
    for frame in np.flatnonzero(~np.isfinite(p) | (p < 0))[:1]:
        cause = f"the probability of conformation {frame} (counted from 0) is {p[frame]:g}"
        raise InputError(source, cause, one_each)
    if not p.any():
        raise InputError(source, "every probability is 0", "Give some a positive value.")
    p = given(p)
    size = kish_size(p)
    if round(size, 9) < min(MIN_KISH_SIZE, n_frames / 10):
        raise InputError(
            source,
            f"the weights leave an effective (Kish) size of {size:.1f} of {n_frames} conformations",
            collapsed,
        )
    return p


def frame_probabilities(
    settings: Weights, dihedrals: Dihedrals, energies: Floats | None = None
) -> Weighting:
    """Apply a weight scheme. `energies`, shape (frames,) in kT, are those of a sampled ensemble."""
    n_frames, scheme = dihedrals.n_frames, settings.scheme
    resolved: dict[str, Any] = {"scheme": scheme}
    if scheme == "uniform":
        return Weighting(uniform(n_frames), resolved | {"kish_size": float(n_frames)}, [])

    # The readers are imported here, since `rescca.analyze` needs only the functions above.
    from rescca.ensemble.series.columns import Series, read_column

    if energies is not None and not settings.file:
        series = Series(np.asarray(energies, np.float64), "energy", "kT", "order", ())
    elif scheme == "bias" or scheme == "given":
        series = read_column(settings, dihedrals, "bias" if scheme == "bias" else "probability")
    else:
        series = read_column(settings, dihedrals, "energy")
    source = str(series.files[0]) if series.files else dihedrals.source
    if settings.unit and series.unit in (*_KILOJOULES, "kT") and settings.unit != series.unit:
        raise InputError(
            source,
            f"{series.name!r} is in {series.unit}, but `weights.unit` is {settings.unit}",
            "Remove `weights.unit`: it is for files that state none.",
        )
    unit = settings.unit or series.unit or series.usual_unit
    resolved |= {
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
            warnings += _bias_warnings(settings, series, values, dihedrals)
        values = bias(values) if scheme == "bias" else boltzmann(values)
        if not (settings.unit or series.unit):
            warnings.append(
                f"{series.name} has no stated unit and was read as {unit}, the default of its "
                "format. Set `weights.unit` to confirm or change that."
            )
    p = normalise(values, n_frames, source, _COLLAPSED_BIAS if scheme == "bias" else _COLLAPSED)
    return Weighting(p, resolved | {"kish_size": kish_size(p)}, warnings)


def _bias_warnings(
    settings: Weights, series: "Series", potentials: Floats, dihedrals: Dihedrals
) -> list[str]:
    """Of biases that are left in, and of one that is not static. `potentials` are in kT."""
    name = series.columns.get(series.name, series.name)
    warnings = [] if settings.column else biases.other_biases(name, [*series.columns.values()])
    rise = max(map(biases.growth, np.split(potentials, dihedrals.replica_bounds[1:-1])))
    if rise > 1 and not biases.is_corrected(name):
        warnings.append(
            f"{name} grows by {rise:.1f} kT over the run, but exp(V/kT) undoes only a static "
            f"bias, so the last frames get too much weight. {biases.GROWING}"
        )
    return warnings


def _zero(settings: Weights, energies: Floats, source: str | None, warnings: list[str]) -> float:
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
    settings: Weights, unit: str | None, stated: bool, source: str | None, warnings: list[str]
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
