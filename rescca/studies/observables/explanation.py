"""Which residues carry an observable: the held-out R² of each, and the evidence for it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rescca.ensemble import Dihedrals, arrange, replica_of
from rescca.kernel import Model, subsample
from rescca.scores import SAMPLE_FRAMES
from rescca.settings import Analysis, Measure
from rescca.significance import FEWEST_TRANSITIONS, following, switches
from rescca.studies.observables.regression import (
    RESOLUTION,
    check_foldable,
    fine_model,
    fit_all,
    low_rank,
    standardised,
    time_folds,
)
from rescca.support import Array, InputError, counted, listing


@dataclass(frozen=True, eq=False, repr=False)
class Attribution:
    """The data of a `rescca.Explanation`, which describes it."""

    residues: pd.DataFrame
    labels: list[str]
    r2: float
    predictions: pd.DataFrame
    settings: dict[str, Any]
    summary: dict[str, Any]
    warnings: list[str]


def _measure(dihedrals: Dihedrals, key: str) -> Measure | None:
    return dict(dihedrals.settings.measures).get(key) if dihedrals.settings else None


def _meaning(dihedrals: Dihedrals, values: ArrayLike | str, source: str | None) -> str:
    """What an observable is, in words."""
    if not isinstance(values, str) or not (measure := _measure(dihedrals, values)):
        if isinstance(values, str) and values == "energy" and dihedrals.energies is not None:
            return "the sampler's energy, in kT"
        return f"read from {Path(source).name}" if source else "a value given for each conformation"
    parts = [", ".join(own) for own in measure.selections]
    if measure.kind == "distance":
        return f"the distance between the closest heavy atoms of {' and '.join(parts)}, in Å"
    if measure.kind == "dihedral":
        return f"the dihedral {'–'.join(parts)}, in degrees"
    fit = f" after a fit on {', '.join(measure.fit)}" * bool(measure.fit)
    start = measure.structure.name if measure.structure else "the first frame"
    return f"the RMSD of {parts[0]} from {start}{fit}, in Å"


def _observed(dihedrals: Dihedrals, key: str) -> Array:
    """One of the ensemble's observables. An angle's circle is cut where it is emptiest."""
    if key not in dihedrals.observables:
        known = f"Choose from {listing(list(dihedrals.observables))}, or give one number per frame."
        remedy = known if dihedrals.observables else "Ask `rescca.load` for it with `observables`."
        raise InputError(dihedrals.source, f"no observable {key!r} was measured", remedy)
    values = np.asarray(dihedrals.observables[key], float)
    if not (measure := _measure(dihedrals, key)) or measure.kind != "dihedral":
        return values
    counts, edges = np.histogram((values + 195) % 360 - 195, 12, (-195, 165))
    return np.where(values < edges[counts.argmin()] + 15, values + 360, values)


def attribute(
    dihedrals: Dihedrals,
    values: ArrayLike | str,
    source: str | None,
    settings: Analysis,
    threads: int,
    model: Model | None = None,
) -> Attribution:
    """See `rescca.explain`. The analysis's `model` serves if it is the `fine_model`."""
    wanted = RESOLUTION if settings.regularization == "auto" else settings.regularization
    model = (
        model if model and model.regularization == wanted and settings.solver != "dense" else None
    )
    settings, warnings = low_rank(settings)
    notes, meaning = check_foldable(dihedrals), _meaning(dihedrals, values, source)
    if isinstance(values, str):
        values, source = _observed(dihedrals, values), source or f"the observable {values!r}"
    y, mean, spread = standardised(values, dihedrals.probabilities, source)
    arranged = arrange(dihedrals, y)
    kept, p, y = arranged.dihedrals, arranged.dihedrals.probabilities, y[arranged.frames]
    fits = fit_all(kept, y, time_folds(p), model or fine_model(kept, settings, threads), threads)
    together, r2 = fits.together, np.array([fit.r2 for fit in fits.singles])
    frames = subsample(p, SAMPLE_FRAMES, settings.seed)[0]
    joint, singles, transitions = fits.held_out(frames)
    predicted = {"observed": y[frames], "all": joint, "best": singles[r2.argmax()]}

    residues = pd.DataFrame({"residue": list(dihedrals.spans), "r2": r2, "p": np.nan, "q": np.nan})
    residues["transitions"] = transitions
    own = switches(y[frames], replica_of(kept.replica_bounds, frames))
    if settings.shifts:
        found = following(fits.stream, arranged.replicas, y, settings, threads)
        residues = residues.assign(p=found.p, q=found.q, transitions=found.transitions)
        own, warnings = found.own, [*filter(None, [found.withheld]), *warnings]
    if own < FEWEST_TRANSITIONS:
        warnings.append(
            f"Slow observable: it passes between its low and high values {counted(own, 'time')}, "
            f"and a residue cannot be significant with fewer than {FEWEST_TRANSITIONS}. Any slow "
            "residue may follow it by chance. Run longer."
        )
    summary = {
        "conformations": dihedrals.n_frames,
        "replicas": dihedrals.sizes["replicas"],
        "effective_samples": fits.samples,
        "meaning": meaning,
        "mean": mean,
        "deviation": spread,
        "transitions": own,
        "penalty": together.penalty,
    }
    predictions = pd.DataFrame(predicted, pd.Index(arranged.frames[frames], name="frame"))
    return Attribution(
        residues.sort_values("r2", ascending=False, kind="stable", ignore_index=True),
        list(dihedrals.spans),
        together.r2,
        predictions.sort_index() * spread + mean,
        settings.recorded(regularization=fits.stream.model.regularization),
        summary,
        warnings + notes,
    )
