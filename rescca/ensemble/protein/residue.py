"""A residue as its author named it, and the label that stands for it."""

import re
from dataclasses import dataclass
from typing import Self

ANGLE_NAMES = ("phi", "psi", "chi1", "chi2", "chi3", "chi4")

_LABEL = re.compile(r"([^:]+):([^:]+):(-?\d+)([^\d:][^:]*)?")


@dataclass(frozen=True)
class Residue:
    """Chain, name, number and insertion code, as a viewer shows them."""

    chain: str
    name: str
    number: int
    insertion: str = ""

    @property
    def label(self) -> str:
        """``CHAIN:NAME:NUMBER`` with any insertion code, such as ``H:SER:82A``."""
        return f"{self.chain}:{self.name}:{self.number}{self.insertion}"

    @classmethod
    def parse(cls, label: str) -> Self:
        """The inverse of `label`. Raises ValueError for any other text."""
        match = _LABEL.fullmatch(label)
        if match is None:
            raise ValueError(f"{label!r} is not a residue label such as A:LYS:16")
        return cls(match[1], match[2], int(match[3]), match[4] or "")
