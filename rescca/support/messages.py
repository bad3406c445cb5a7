"""What users are told: the one exception that they should see, warnings, and shared phrases."""

from collections.abc import Sequence
from enum import StrEnum
from os import PathLike


class InputError(ValueError):
    """Input that rescca cannot use.

    Parameters
    ----------
    source
        The file at fault, or None where the input came from memory.
    cause
        What is wrong, with the value found: a sentence without its full stop.
    remedy
        What to do about it: a full sentence.
    """

    def __init__(self, source: str | PathLike[str] | None, cause: str, remedy: str) -> None:
        super().__init__(source, cause, remedy)
        self.source, self.cause, self.remedy = source, cause, remedy

    def __str__(self) -> str:
        where = "" if self.source is None else f"{self.source}: "
        return f"{where}{self.cause}.\n{self.remedy}"


class Concern(StrEnum):
    """What a warning is about. Its text starts with this heading, in the files of every release."""

    INPUT = ""
    SHARED = "Shared frames"
    WITHHELD = "Q-values withheld"
    FEW_FRAMES = "Too few frames"
    COLLAPSED = "Collapsed weights"
    SLOW = "Slow residues"
    RELAXING = "Still relaxing"
    STUCK = "Replicas disagree"
    LOCKED = "Locked group"

    def note(self, text: str) -> "Note":
        """A warning of this kind."""
        return Note(f"{self}: {text}")


class Note(str):
    """A warning. It is text to a user, and stays of its `kind` through any file."""

    @property
    def kind(self) -> Concern:
        """What it is about."""
        return next((own for own in Concern if self.startswith(f"{own}:")), Concern.INPUT)


def listing(labels: Sequence[str], most: int = 6) -> str:
    """A few labels, and the number of the rest."""
    rest = f" and {len(labels) - most:,} more" if len(labels) > most else ""
    return ", ".join(labels[:most]) + rest


def counted(count: int, noun: str, plural: str = "") -> str:
    """``1 frame`` or ``1,200 frames``. Give `plural` where it is not the noun and an s."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
