"""Which residues of a protein move together, which do so directly, and how sure that is.

``load`` reads an ensemble, ``sample`` makes one, and ``weigh`` gives its frames probabilities.
``analyze`` scores every pair of residues; its result plots, reports and saves itself, and
``read_result`` opens it again. ``compare`` finds what differs between two states, and ``explain``
the residues that carry an observable. ``scan`` ranks the residues to mutate for a site, ``domains``
finds rigid parts, and ``panel`` compares many ensembles.
"""

from importlib import import_module
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rescca.api import (
        Comparison,
        Domains,
        Explanation,
        Panel,
        Result,
        Scan,
        States,
        analyze,
        classify,
        compare,
        domains,
        explain,
        panel,
        read_column,
        read_result,
        regress,
        sample,
        scan,
        weigh,
    )
    from rescca.ensemble import Dihedrals
    from rescca.extraction import load
    from rescca.studies import Predictor, sample_error_bounds, tsybakov
    from rescca.support import InputError

__all__ = [
    "Comparison",
    "Dihedrals",
    "Domains",
    "Explanation",
    "InputError",
    "Panel",
    "Predictor",
    "Result",
    "Scan",
    "States",
    "analyze",
    "classify",
    "compare",
    "domains",
    "explain",
    "load",
    "panel",
    "read_column",
    "read_result",
    "regress",
    "sample",
    "sample_error_bounds",
    "scan",
    "tsybakov",
    "weigh",
]
__version__ = version("rescca")


def __getattr__(name: str) -> Any:
    """Import no more layers than a name needs: the last ones take seconds."""
    for layer in ("support", "ensemble", "extraction", "studies", "api") * (name in __all__):
        if callable(found := getattr(import_module(f"rescca.{layer}"), name, None)):
            return found
    raise AttributeError(f"module 'rescca' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
