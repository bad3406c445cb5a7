"""How much input is accepted."""

from pathlib import Path

from rescca.errors import InputError

LIMITS = {
    "atoms": (10_000_000, "Write the protein alone, without its solvent."),
    "residues with angles": (10_000, "Keep fewer with `select`."),
    "residues to analyse": (3_000, "Choose chains or ranges with `select`."),
    "frames": (50_000_000, "Keep fewer with `frames: {stride: N}`."),
    "structure files": (500_000, "Join them into a trajectory."),
    "replicas": (2_000, "Join short runs into longer trajectories."),
    "angles in memory": (2_000_000_000, "Keep fewer frames, or use `rescca run`, which streams."),
}


def check_limit(what: str, count: int, source: str | Path | None) -> None:
    """Refuse `count` of `what`, a key of `LIMITS`, if that is too many."""
    limit, remedy = LIMITS[what]
    if count > limit:
        raise InputError(source, f"{count:,} {what} are more than the limit of {limit:,}", remedy)
