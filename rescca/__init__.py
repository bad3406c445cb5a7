"""Which residues of a protein move together, which do so directly, and how sure that is.

``load`` reads an ensemble, ``sample`` makes one, and ``weigh`` gives its frames probabilities.
``analyze`` scores every pair of residues; its result plots, reports and saves itself, and
``read_result`` opens it again. ``compare`` finds what differs between two states, and ``explain``
the residues that carry an observable.
"""

from importlib import import_module
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from rescca.errors import InputError

if TYPE_CHECKING:
    from rescca.analysis.analyze import analyze
    from rescca.analysis.regression.bounds import sample_error_bounds
    from rescca.analysis.regression.fitting import Predictor, regress
    from rescca.analysis.regression.observables import Explanation, explain
    from rescca.analysis.result import Result
    from rescca.analysis.states.classification import classify, tsybakov
    from rescca.analysis.states.compare import Comparison, compare
    from rescca.api.reading import read_result
    from rescca.api.sampling import sample
    from rescca.api.series import read_column, weigh
    from rescca.ensemble.dihedrals import Dihedrals
    from rescca.ensemble.extraction.load import load

__all__ = [
    "Comparison",
    "Dihedrals",
    "Explanation",
    "InputError",
    "Predictor",
    "Result",
    "analyze",
    "classify",
    "compare",
    "explain",
    "load",
    "read_column",
    "read_result",
    "regress",
    "sample",
    "sample_error_bounds",
    "tsybakov",
    "weigh",
]
__version__ = version("rescca")

# Imported on first use, so that a workflow job pays only for the libraries of its own stage.
_MODULES = {
    "Comparison": "rescca.analysis.states.compare",
    "Dihedrals": "rescca.ensemble.dihedrals",
    "Explanation": "rescca.analysis.regression.observables",
    "Predictor": "rescca.analysis.regression.fitting",
    "Result": "rescca.analysis.result",
    "analyze": "rescca.analysis.analyze",
    "classify": "rescca.analysis.states.classification",
    "compare": "rescca.analysis.states.compare",
    "explain": "rescca.analysis.regression.observables",
    "load": "rescca.ensemble.extraction.load",
    "read_column": "rescca.api.series",
    "read_result": "rescca.api.reading",
    "regress": "rescca.analysis.regression.fitting",
    "sample": "rescca.api.sampling",
    "sample_error_bounds": "rescca.analysis.regression.bounds",
    "tsybakov": "rescca.analysis.states.classification",
    "weigh": "rescca.api.series",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'rescca' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
