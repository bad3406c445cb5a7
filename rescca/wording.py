"""Phrases that messages share."""

from collections.abc import Sequence


def listing(labels: Sequence[str], most: int = 6) -> str:
    """A few labels, and the number of the rest."""
    rest = f" and {len(labels) - most:,} more" if len(labels) > most else ""
    return ", ".join(labels[:most]) + rest


def counted(count: int, noun: str, plural: str = "") -> str:
    """``1 frame`` or ``1,200 frames``. Give `plural` where it is not the noun and an s."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
