"""Phrases that messages share."""

from collections.abc import Sequence


def listing(labels: Sequence[str], most: int = 6) -> str:
    """A few labels, and the number of the rest."""
    rest = f" and {len(labels) - most:,} more" if len(labels) > most else ""
    return ", ".join(labels[:most]) + rest
