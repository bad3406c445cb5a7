"""What a sampler hands back for one starting structure."""

from collections.abc import Callable
from typing import NamedTuple

from rescca.support import Array


class Draws(NamedTuple):
    """Conformations, chain after chain.

    Attributes
    ----------
    lengths
        Of the Markov chains. Empty where the conformations are independent.
    energies
        Shape (conformations,), in kT.
    labels, states
        The side chains that change rotamer, and shape (conformations, labels): their rotamers.
    coordinates
        Takes some conformations, and gives shape (conformations, atoms, 3), in Å.
    angles
        By column, shape (conformations,): the chi angles in degrees, if the backbone is fixed.
    """

    lengths: tuple[int, ...]
    energies: Array
    labels: list[str]
    states: Array
    coordinates: Callable[[range], Array]
    angles: dict[str, Array]


def shares(total: int, parts: int) -> tuple[int, ...]:
    """`total` in `parts` whole numbers that differ by at most 1."""
    return tuple(total // parts + (part < total % parts) for part in range(parts))
