"""How much input is accepted."""

from rescca.support.files import File
from rescca.support.messages import InputError

LIMITS = {
    "atoms": (10_000_000, "Write the protein alone, without its solvent."),
    "residues with angles": (10_000, "Keep fewer with `select`."),
    "residues to analyse": (3_000, "Choose chains or ranges with `select`."),
    "contacts times distances": (50_000_000, "Choose a smaller site, or scan one structure."),
    "residues to scan": (5_000, "Choose chains with `select` or --chain."),
    "frames": (50_000_000, "Keep fewer with `frames: {stride: N}` in a config."),
    "structure files": (500_000, "Join them into a trajectory."),
    "replicas": (2_000, "Keep the longest runs. Join only files that continue one run."),
    "lines in a table": (100_000_000, "Keep only the rows of the frames to analyse."),
    "columns in a table": (200_000, "Keep only the columns of the residues to analyse."),
    "bytes of names": (50_000_000, "Store only the names of the angles, as short strings."),
    "angles in memory": (2_000_000_000, "Keep fewer frames, or use `rescca run`, which streams."),
}
LONGEST_LINE = 5_000_000


def check_limit(what: str, count: int, source: File | None) -> None:
    """Refuse `count` of `what`, a key of `LIMITS`, if that is too many."""
    limit, remedy = LIMITS[what]
    if count > limit:
        raise InputError(source, f"{count:,} {what} are more than the limit of {limit:,}", remedy)
