"""Which residues of a protein move together, which do so directly, and how sure that is.

``load`` reads dihedral angles, and ``analyze`` scores every pair of residues. ``compare``
finds what differs between two states, and ``explain`` the residues that carry an observable.
"""

from importlib import import_module
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from rescca.errors import InputError

if TYPE_CHECKING:
    from rescca.analysis.analyze import analyze
    from rescca.analysis.regression.bounds import sample_error_bounds
    from rescca.analysis.regression.fitting import regress
    from rescca.analysis.regression.observables import explain
    from rescca.analysis.result import Result
    from rescca.analysis.states.classification import classify, tsybakov
    from rescca.analysis.states.compare import compare
    from rescca.ensemble.dihedrals import Dihedrals
    from rescca.ensemble.extraction.load import load

__all__ = [
    "Dihedrals",
    "InputError",
    "Result",
    "analyze",
    "classify",
    "compare",
    "explain",
    "load",
    "regress",
    "sample_error_bounds",
    "tsybakov",
]
__version__ = version("rescca")

# Imported on first use, so that a workflow job pays only for the libraries of its own stage.
_MODULES = {
    "Dihedrals": "rescca.ensemble.dihedrals",
    "Result": "rescca.analysis.result",
    "analyze": "rescca.analysis.analyze",
    "classify": "rescca.analysis.states.classification",
    "compare": "rescca.analysis.states.compare",
    "explain": "rescca.analysis.regression.observables",
    "load": "rescca.ensemble.extraction.load",
    "regress": "rescca.analysis.regression.fitting",
    "sample_error_bounds": "rescca.analysis.regression.bounds",
    "tsybakov": "rescca.analysis.states.classification",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'rescca' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
