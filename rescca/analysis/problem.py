"""What every stage of an analysis starts from."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from rescca.arrays import Array
from rescca.config.settings import Analysis
from rescca.ensemble.arrangement import arrange
from rescca.ensemble.dihedrals import Dihedrals, check_ensemble
from rescca.ensemble.members import find_members
from rescca.ensemble.protein.distances import side_chain_distances
from rescca.ensemble.repeats import use_once
from rescca.ensemble.series.weights import normalise
from rescca.errors import InputError
from rescca.kernel.model import Model, fit_model
from rescca.kernel.moments import Stream
from rescca.wording import listing


def checked_weights(
    dihedrals: Dihedrals, probabilities: ArrayLike | None, argument: str = "dihedrals"
) -> Array:
    """A public function's probabilities with a sum of 1, once its `argument` is an ensemble."""
    check_ensemble(dihedrals, argument)
    frames = dihedrals.n_frames
    given = np.ones(frames) if probabilities is None else probabilities
    return normalise(given, frames, dihedrals.source)


def site_members(dihedrals: Dihedrals, sites: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """The analysed residues of each site. A site with none, or with all, is an `InputError`."""
    found = {}
    for name, items in sites.items():
        named = find_members(dihedrals.parents, items, f"the site {name!r}", dihedrals.source)
        found[name] = [label for label in named if label in dihedrals.spans]
        if not found[name]:
            cause = f"no residue of the site {name!r} is analysed ({listing(named, 4)})"
            remedy = (
                "Add `positions: ca` or `angles: all` for glycine and alanine, or widen `select`."
            )
            raise InputError(dihedrals.source, cause, remedy)
        if len(found[name]) == len(dihedrals.spans):
            cause = f"the site {name!r} holds every residue, so none is left to score it against"
            raise InputError(dihedrals.source, cause, "Name fewer residues.")
    return found


class Problem:
    """An ensemble with its (n,) `probabilities`, the settings, the sites and the model.

    Unless the model is given, shared frames lose their weight and the model is fitted.
    `stream` has the features of the `arranged` frames,
    and `leading` those that the tests and the error bars use.
    """

    def __init__(
        self,
        dihedrals: Dihedrals,
        probabilities: Array,
        settings: Analysis,
        sites: Mapping[str, Sequence[str]] | None = None,
        model: Model | None = None,
        threads: int = 1,
    ) -> None:
        self.warnings = list[str]()
        if model is None:
            probabilities, self.warnings = use_once(dihedrals, probabilities)
        self.dihedrals, self.probabilities, self.settings = dihedrals, probabilities, settings
        self.sites = site_members(dihedrals, sites or {})
        self.arranged = arrange(dihedrals, probabilities)
        frames = self.arranged.dihedrals, self.arranged.probabilities
        self.model = model or fit_model(*frames, settings, threads)
        self.stream = Stream(*frames, self.model)
        self.leading = self.stream.narrowed(self.model.leading())

    @cached_property
    def members(self) -> list[list[int]]:
        """The index of each site's residues."""
        index = {label: i for i, label in enumerate(self.dihedrals.spans)}
        return [[index[label] for label in labels] for labels in self.sites.values()]

    @cached_property
    def distances(self) -> Array:
        """Å between all residues and then sites, whose closest members count. NaN if unknown."""
        table = side_chain_distances(self.dihedrals.structure, list(self.dihedrals.spans))
        for _ in range(2):
            table = np.vstack([table, *(np.fmin.reduce(table[site]) for site in self.members)]).T
        return table
