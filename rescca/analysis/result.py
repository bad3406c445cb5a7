"""The outcome of an analysis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from rescca.analysis.scores.canonical import Canonical, CanonicalSample
from rescca.analysis.scores.dense import DualSolution, check_dense_size, kernel_cca
from rescca.arrays import Array
from rescca.config.reading import block_settings
from rescca.config.settings import Network
from rescca.ensemble.arrangement import arrange
from rescca.ensemble.dihedrals import Dihedrals
from rescca.errors import InputError
from rescca.inference.rates import SUPPORTED_Q as SUPPORTED_Q
from rescca.kernel.model import Model
from rescca.kernel.moments import Stream
from rescca.kernel.von_mises import centred_gram

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.axes import Axes

    from rescca.analysis.regression.observables import Explanation
    from rescca.analysis.states.compare import Comparison
    from rescca.api.saving import Inline


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Scores, evidence and sampling checks. ``docs/outputs.md`` describes each column.

    Attributes
    ----------
    dependence, direct
        Symmetric matrices with a diagonal of 1, labelled by residue.
    pairs
        A row per pair, strongest direct coupling first.
    residues
        A row per residue, with the reason for any that was left out.
    convergence
        How the scores of the first frames agree with the final ones.
    agreement
        How the scores agree between halves, and between replicas.
    settings
        The analysis keywords, with ``auto`` resolved.
    summary
        ``conformations``, ``replicas``, ``residues``, ``kish_size``, ``effective_samples`` (the
        median over residues) and ``growth``: the direct pairs to expect of a ``quarter`` and a
        ``half`` of the run, those found ``now``, and those to expect of a ``doubled`` run.
    warnings
        What limits the result, each with what to do about it.
    sites
        For each site, a row per residue outside it.
    site_pairs
        A row per pair of sites.
    site_members
        The analysed residues of each site.
    cross_correlation
        The classical map, or None without positions.
    order_parameters, rotamers
        A row per methyl group, and per rotamer; None without chi angles.
    dihedrals, probabilities
        What was analysed. None after `rescca.read_result`.

    Examples
    --------
    >>> cage = rescca.load("data/trp-cage-md/trp-cage.xtc", "data/trp-cage-md/trp-cage.pdb")
    >>> result = rescca.analyze(cage)
    >>> result.network().has_edge("A:TYR:3", "A:LEU:7")
    True
    >>> _ = result.plot("direct").set_title("Trp-cage")
    >>> rescca.read_result(result.save("results/cage")).direct.shape
    (17, 17)
    """

    dependence: pd.DataFrame
    direct: pd.DataFrame
    pairs: pd.DataFrame
    residues: pd.DataFrame
    convergence: pd.DataFrame
    agreement: pd.DataFrame
    settings: dict[str, Any]
    summary: dict[str, Any]
    warnings: list[str]
    sites: dict[str, pd.DataFrame] = field(default_factory=dict, kw_only=True)
    site_pairs: pd.DataFrame = field(default_factory=pd.DataFrame, kw_only=True)
    site_members: dict[str, list[str]] = field(default_factory=dict, kw_only=True)
    cross_correlation: pd.DataFrame | None = field(default=None, kw_only=True)
    order_parameters: pd.DataFrame | None = field(default=None, kw_only=True)
    rotamers: pd.DataFrame | None = field(default=None, kw_only=True)
    dihedrals: Dihedrals | None = field(default=None, kw_only=True)
    probabilities: Array | None = field(default=None, kw_only=True)
    model: Model | None = field(default=None, kw_only=True)
    _record: dict[str, Any] | None = field(default=None, kw_only=True)

    def __repr__(self) -> str:
        return (
            f"<Result: {len(self.direct)} residues, {self.summary['conformations']} conformations, "
            f"{len(self.warnings)} warnings>"
        )

    def _repr_html_(self) -> str:
        from rescca.report.summary import result_html

        return result_html(self)

    def _position(self, label: str) -> int:
        if label not in self.direct.index:
            raise InputError(None, f"{label!r} was not analysed", "Use a label of `direct.index`.")
        return int(self.direct.index.get_loc(label))

    def _frames(self) -> tuple[Dihedrals, Array, Model]:
        if self.dihedrals is None or self.probabilities is None or self.model is None:
            cause = "a result that was read from its files holds no conformations"
            raise InputError(None, cause, "Load the ensemble, and analyze it again.")
        return self.dihedrals, self.probabilities, self.model

    def _network(self, block: Mapping[str, Any] | None) -> Network:
        return block_settings("network", block, self.site_members)

    @cached_property
    def _sample(self) -> CanonicalSample:
        dihedrals, p, model = self._frames()
        arranged = arrange(dihedrals, p)
        stream = Stream(arranged.dihedrals, arranged.probabilities, model)
        return CanonicalSample(stream, self.settings["seed"])

    def canonical(self, first: str, second: str) -> Canonical:
        """The most correlated functions of two residues' angles."""
        return self._sample.functions(self._position(first), self._position(second))

    def dual(self, first: str, second: str) -> DualSolution:
        """ρ, α and θ of two residues by the dense formula, for up to a few thousand frames."""
        dihedrals, p, model = self._frames()
        check_dense_size(dihedrals, residues=2)
        grams = [
            centred_gram(
                model.bases[self._position(label)].gram,
                dihedrals.degrees[:, dihedrals.spans[label]],
                p,
            )
            for label in (first, second)
        ]
        return kernel_cca(grams[0], grams[1], model.regularization)

    def network(self, q: float = Network.q) -> "nx.Graph":
        """The direct couplings with a q-value below `q`, weighted by their scores.

        Nodes have the columns of ``hubs.csv``, their `community` among them.
        """
        from rescca.analysis.network import find_network

        return find_network(self.pairs, self.residues, self._network({"q": q})).graph

    def pathways(
        self,
        start: str | int | Sequence[str | int],
        end: str | int | Sequence[str | int],
        *,
        q: float = Network.q,
        paths: int = Network.paths,
    ) -> pd.DataFrame:
        """The best routes between two sites or sets of residues, as in ``pathways.csv``."""
        from rescca.analysis.network import find_network, pathway_table

        block = {"q": q, "paths": paths, "pathways": {"route": {"from": start, "to": end}}}
        found = find_network(self.pairs, self.residues, self._network(block))
        return pathway_table(found).drop(columns="pathway")

    def plot(self, score: str = "direct", ax: "Axes | None" = None) -> "Axes":
        """Draw the heatmap of ``direct``, ``dependence`` or ``cross_correlation``."""
        from rescca.report.figures.plots import plot_matrix

        return plot_matrix(self, score, ax)

    def plot_pair(self, first: str | int, second: str | int, ax: "Axes | None" = None) -> "Axes":
        """Draw the joint distribution of the two variables that carry a pair's dependence."""
        from rescca.report.figures.plots import plot_pair

        return plot_pair(self, first, second, ax)

    def plot_profile(
        self, residue_or_site: str | int, score: str = "direct", ax: "Axes | None" = None
    ) -> "Axes":
        """Draw every residue's score with one residue or site, along the sequence."""
        from rescca.report.figures.plots import plot_profile

        return plot_profile(self, residue_or_site, score, ax)

    def show(self, height: int = 760) -> "Inline":
        """The linked table, heatmap and structure, for the end of a notebook's cell."""
        from rescca.api.saving import inline

        return inline(self, height)

    def report(
        self,
        path: str | Path,
        *,
        name: str | None = None,
        network: Mapping[str, Any] | None = None,
        observables: Mapping[str, "Explanation"] | None = None,
        comparisons: Mapping[str, "Comparison"] | None = None,
    ) -> Path:
        """Write the report as one HTML file, and return its path. The keywords are `save`'s."""
        from rescca.api.saving import Extras, report

        return report(self, path, Extras.of(self, name, network, observables, comparisons))

    def save(
        self,
        folder: str | Path,
        *,
        name: str | None = None,
        network: Mapping[str, Any] | None = None,
        observables: Mapping[str, "Explanation"] | None = None,
        comparisons: Mapping[str, "Comparison"] | None = None,
    ) -> Path:
        """Write the files that the workflow writes, and return their folder.

        Parameters
        ----------
        name
            The title of the report and the figures. The default is the folder's name.
        network
            As the config's block, such as ``{"pathways": {"gate": {"from": 12, "to": 61}}}``.
        observables, comparisons
            By key: what `rescca.explain` and `rescca.compare` returned, to go with the result.
        """
        from rescca.api.saving import Extras, save

        return save(self, folder, Extras.of(self, name, network, observables, comparisons))
