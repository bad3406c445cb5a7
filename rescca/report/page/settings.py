"""The settings that took effect, out of all that a provenance record holds."""

from collections.abc import Collection, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from rescca.settings import UNUSED_BY_PROTOCOL, Frames
from rescca.variables import kinds_among


def variable_kinds(residues: pd.DataFrame) -> list[str]:
    """Which of ``chi``, ``backbone``, ``positions`` and ``ligands`` were analysed."""
    names = set(" ".join(residues.angles).split())
    present = {
        "chi": "chi1" in names,
        "backbone": bool(names & {"phi", "psi"}),
        "positions": "position" in kinds_among(names),
        "ligands": "place" in kinds_among(names),
    }
    return [kind for kind in present if present[kind]]


def effective(settings: Mapping[str, Any], kinds: Collection[str], near: bool) -> dict[str, Any]:
    """The `settings` without those that changed nothing. `near` says if there are distances."""
    unused, kept = {"measures", "pathway_ends"}, dict(settings)
    if "chi" not in kinds or settings.get("kernel") == "linear":
        unused.add("kappa")
    if not (near and settings.get("shifts")):
        unused.add("distance_groups")
    if not settings.get("shifts"):
        unused.add("network")
    if settings.get("positions") == "none":
        unused.add("positions")
    usual = asdict(Frames())
    kept["frames"] = {k: v for k, v in settings.get("frames", {}).items() if v != usual.get(k)}
    if sampling := settings.get("sampling"):
        other = UNUSED_BY_PROTOCOL[sampling["protocol"]]
        kept["sampling"] = {key: value for key, value in sampling.items() if key not in other}
        kept = {"structure": kept.pop("ensemble")} | kept
    kept["weights"] = {k: v for k, v in settings.get("weights", {}).items() if k != "kish_size"}
    return {key: value for key, value in kept.items() if key not in unused and as_line(value)}


def as_line(value: Any) -> str:
    """A setting as one line. Paths lose their folders, as the report is meant to be passed on."""
    if isinstance(value, Mapping):
        stated = {key: text for key, part in value.items() if (text := as_line(part))}
        return "{" + ", ".join(f"{k}: {text}" for k, text in stated.items()) + "}" if stated else ""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(as_line, value))}]" if value else ""
    if isinstance(value, float | bool):
        return str(value).lower() if isinstance(value, bool) else f"{value:.6g}"
    text = "" if value is None else str(value)
    return Path(text).name if Path(text).is_absolute() else text
