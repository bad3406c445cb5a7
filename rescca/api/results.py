"""An analysis in one call, and its result as a user holds it: it draws and saves itself."""

import html
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import networkx as nx
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from rescca.api.states import Comparison, Explanation
from rescca.api.studies import States, Study
from rescca.ensemble import Dihedrals, weighted
from rescca.extraction import listed
from rescca.protein import select_members
from rescca.report import (
    MATRIX_NAMES,
    SCORE_NAMES,
    Explainer,
    Outputs,
    checksums,
    draw_matrix,
    draw_pair,
    draw_profile,
    provenance,
    read_couplings,
    report_html,
    section_of,
    styled,
    terminal_summary,
    write_all,
)
from rescca.sampling import Sampled
from rescca.settings import Analysis, KernelName, Network, Protein, keyword_settings, own_settings
from rescca.studies import (
    OTHERS,
    Bodies,
    Couplings,
    Problem,
    find_network,
    pathway_table,
    run_stages,
    states_of,
    with_sites,
)
from rescca.support import (
    File,
    InputError,
    as_path,
    available_threads,
    by_file_name,
    listing,
    write_text,
)


@dataclass(frozen=True, repr=False)
class Inline:
    """A page that a notebook shows in a frame, cut off from the notebook's own scripts."""

    page: str
    height: int

    def __repr__(self) -> str:
        return "<The linked views of a rescca result: shown in a notebook>"

    def _repr_html_(self) -> str:
        return (
            f'<iframe sandbox="allow-scripts allow-downloads" title="rescca" width="100%" '
            f'height="{self.height}" style="border: 0" srcdoc="{html.escape(self.page)}"></iframe>'
        )


@dataclass(frozen=True, eq=False, repr=False)
class Result(Couplings):
    """Scores, evidence and sampling checks. ``docs/outputs.md`` describes each column.

    Attributes
    ----------
    dependence, direct
        Symmetric matrices with a diagonal of 1, labelled by residue.
    pairs
        A row per pair: the direct findings, the dependent ones, and the rest; each by `strength`.
    residues
        A row per residue, with the reason for any that was left out.
    convergence
        How the scores agree between the start and the end of the ensemble, by the size of those.
    agreement
        How the scores agree between halves, and between replicas.
    settings
        The analysis keywords, with ``auto`` resolved.
    summary
        ``conformations``, ``replicas``, ``residues``, ``kish_size``, ``effective_samples`` (the
        median over residues) and ``growth``: the direct pairs to expect of a ``quarter`` and a
        ``half`` of the run, those found ``now``, and those to expect of a ``doubled`` run. With
        ligands, ``places`` lists the ``ligand``, ``share`` and ``residues`` of each that was used.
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

    def __repr__(self) -> str:
        return (
            f"<Result: {len(self.direct)} residues, {self.summary['conformations']} conformations, "
            f"{len(self.warnings)} warnings>"
        )

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(terminal_summary(self, 'Result'))}</pre>"

    def _network(self, block: Mapping[str, Any] | None) -> Network:
        return keyword_settings(network=block).network

    def network(self, q: float = Network.q) -> nx.Graph:
        """The direct couplings with a q-value below `q`, weighted by their strengths.

        Nodes have the columns of ``hubs.csv``, their `community` among them.
        """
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
        block = {"q": q, "paths": paths, "pathways": {"route": {"from": start, "to": end}}}
        asked = with_sites(self._network(block), self.site_members)
        found = find_network(self.pairs, self.residues, asked)
        return pathway_table(found).drop(columns="pathway")

    def states(
        self, count: int | None = None, *, around: str | Sequence[str | int] | None = None
    ) -> States:
        """The states that residues visit together: `count` of them, or as many as the data hold.

        `around` names a site, or lists residues, whose motion alone counts.
        """
        settings: Any = keyword_settings(states={"count": count, "around": around}).states
        return States(**vars(states_of(self, settings, available_threads())))

    def plot(self, score: str = "direct", ax: Axes | None = None) -> Axes:
        """Draw the heatmap of ``direct``, ``dependence`` or ``cross_correlation``."""
        _check_score(score, MATRIX_NAMES)
        if getattr(self, score) is None:
            cause = "the cross-correlation map needs positions, and this result has none"
            raise InputError(None, cause, 'Load the ensemble with `positions="ca"`.')
        with styled(ax, (6.8, 5.8)) as axes:
            draw_matrix(axes, self, score)
        return axes

    def plot_pair(self, first: str | int, second: str | int, ax: Axes | None = None) -> Axes:
        """Draw the joint distribution of the two variables that carry a pair's evidence."""
        labels = _residue(self, first), _residue(self, second)
        if labels[0] == labels[1]:
            raise InputError(None, f"both residues are {labels[0]}", "Name two different ones.")
        explainer = Explainer(self)
        with styled(ax, (4.6, 3.8)) as axes:
            draw_pair(axes, explainer, labels, _carrier(self.pairs, *labels))
        return axes

    def plot_profile(
        self, residue_or_site: str | int, score: str = "direct", ax: Axes | None = None
    ) -> Axes:
        """Draw every residue's score with one residue or site, along the sequence."""
        _check_score(score, SCORE_NAMES)
        is_site = residue_or_site in self.sites
        subject = str(residue_or_site) if is_site else _residue(self, residue_or_site)
        with styled(ax) as axes:
            draw_profile(axes, self, subject, score)
        return axes

    def show(self, height: int = 760) -> Inline:
        """The linked table, heatmap and structure, for the end of a notebook's cell."""
        outputs = Outputs(self, self._config("rescca", None))
        return Inline(report_html(outputs, provenance(outputs, []), compact=True), int(height))

    def report(
        self,
        path: str | Path,
        *,
        name: str | None = None,
        network: Mapping[str, Any] | None = None,
        observables: Mapping[str, Explanation] | None = None,
        comparisons: Mapping[str, Comparison] | None = None,
        studies: Sequence[Study] = (),
    ) -> Path:
        """Write the report as one HTML file, and return its path. The keywords are `save`'s."""
        if (path := as_path(path, "path")).is_dir():
            raise InputError(path, "this is a folder", "Name a file, such as report.html.")
        outputs = self._outputs(path.stem, name, network, observables, comparisons, studies)
        write_text(path, report_html(outputs, provenance(outputs, self._inputs())))
        return path

    def save(
        self,
        folder: str | Path,
        *,
        name: str | None = None,
        network: Mapping[str, Any] | None = None,
        observables: Mapping[str, Explanation] | None = None,
        comparisons: Mapping[str, Comparison] | None = None,
        studies: Sequence[Study] = (),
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
        studies
            What `rescca.scan`, `rescca.domains`, `rescca.panel` and `states` returned.
        """
        folder = as_path(folder, "folder")
        if folder.is_file() or (folder / "work").is_dir():
            cause = "this is a file" if folder.is_file() else "`rescca run` keeps its results here"
            raise InputError(folder, cause, "Choose another folder.")
        if self.dihedrals is None and (folder / "report.html").exists():
            cause = "a result that was read from files would replace this report with a poorer one"
            raise InputError(folder, cause, "Choose another folder.")
        outputs = self._outputs(
            folder.resolve().name, name, network, observables, comparisons, studies
        )
        write_all(outputs, self._inputs(), folder)
        return folder

    def _config(self, name: str, network: Any) -> Protein:
        """As much of a config as the ensemble remembers."""
        known = self.dihedrals.config if isinstance(self.dihedrals, Sampled) else Protein()
        return replace(known, name=name, network=self._network(network))

    def _inputs(self) -> list[dict[str, Any]]:
        """The checksums of the files that the ensemble and its weights came from."""
        if not (dihedrals := self.dihedrals):
            return []
        files = [file for origin in dihedrals.origins for file in origin.files]
        files += self._config("", None).source.ensemble
        files += map(Path, dihedrals.weights.settings.get("files", ()) if dihedrals.weights else ())
        return checksums(filter(Path.is_file, dict.fromkeys(files)))

    def _outputs(
        self, usual: str, name: Any, network: Any, observables: Any, comparisons: Any, studies: Any
    ) -> Outputs:
        """Check the keywords of `save`, before anything is written."""
        config = self._config(str(name or (self.record or {}).get("name", usual)), network)
        find_network(self.pairs[:0], self.residues, with_sites(config.network, self.site_members))
        explained = _by_key(observables, "observables", Explanation, "explain")
        compared = {
            key: replace(own, names=(OTHERS if "visits" in own.summary else config.name, key))
            for key, own in _by_key(comparisons, "comparisons", Comparison, "compare").items()
        }
        studies = listed(studies)
        by_file_name((f"{own.kind} {own.key}" for own in map(section_of, studies)), None)
        marks = next((own.members for own in studies if isinstance(own, Bodies)), {})
        return Outputs(
            replace(self, domain_members=marks), config, explained, compared, studies=studies
        )


def _check_score(score: str, known: Collection[str]) -> None:
    if score not in known:
        raise InputError(None, f"{score!r} cannot be plotted", f"Choose from {', '.join(known)}.")


def _residue(result: Couplings, item: str | int) -> str:
    """The label of the one analysed residue that a label, a number or a ligand's name means."""
    if item in result.direct.index:
        return str(item)
    try:
        found = select_members(list(result.direct.index), [str(item)], "the plot", None)
    except InputError:
        sites = f" The sites are {listing(list(result.sites))}." if result.sites else ""
        remedy = f"Use a label of `direct.index`, such as {result.direct.index[0]}.{sites}"
        raise InputError(None, f"{item!r} is no residue that was analysed", remedy) from None
    if len(found) > 1:
        raise InputError(None, f"{item!r} means {listing(found)}", "Give one of these labels.")
    return found[0]


def _carrier(pairs: pd.DataFrame, first: str, second: str) -> str:
    """That of a pair, in this order."""
    ends = [first, second]
    row = pairs[pairs.residue_a.isin(ends) & pairs.residue_b.isin(ends)].iloc[0]
    kinds = row.get("carrier", "none").split("-")
    return "-".join(kinds if row.residue_a == first else kinds[::-1])


def _by_key(given: Any, argument: str, kind: type, maker: str) -> dict[str, Any]:
    given = {} if given is None else given
    if not isinstance(given, Mapping) or not all(isinstance(v, kind) for v in given.values()):
        cause = f"`{argument}` is no dict of {kind.__name__} objects"
        raise InputError(None, cause, f'Write it like {{"name": rescca.{maker}(...)}}.')
    by_file_name(map(str, given), None)
    return {str(key): value for key, value in given.items()}


def read_result(folder: File) -> Result:
    """Open what ``rescca run`` or `Result.save` wrote for one protein, with any release.

    It needs neither ``work/`` nor the inputs. The result has every table, and draws its heatmaps,
    profiles and network. It holds no conformations, so it cannot show a pair's angles.

    Parameters
    ----------
    folder
        The one that holds ``provenance.json``, such as ``results/ras``.
    """
    return Result(**vars(read_couplings(as_path(folder, "folder"))))


def analyze(
    dihedrals: Dihedrals,
    probabilities: ArrayLike | None = None,
    *,
    kernel: KernelName = Analysis.kernel,
    kappa: Sequence[float] = Analysis.kappa,
    regularization: float | Literal["auto"] = Analysis.regularization,
    direct_regularization: float | Literal["auto"] = Analysis.direct_regularization,
    solver: Literal["low-rank", "dense"] = Analysis.solver,
    shifts: int = Analysis.shifts,
    seed: int = Analysis.seed,
    distance_groups: bool = Analysis.distance_groups,
    sites: Mapping[str, Sequence[str | int] | Mapping[str, Any]] | None = None,
    order_parameters: str | Path | None = None,
) -> Result:
    """Score every pair of residues, and say which scores the data supports.

    It uses as many threads as NumPy's BLAS has; ``OMP_NUM_THREADS`` limits both.

    Parameters
    ----------
    dihedrals
        From `rescca.load`.
    probabilities
        Shape (n,): the probability of each conformation, up to a factor. By default the
        ensemble's own: inverse energy after ``clamp`` sampling, and otherwise equal.
    kernel
        ``joint+single``, ``joint`` (as published) or ``linear`` (classical CCA).
    kappa
        The kernel's concentration for chi1 to chi4.
    regularization, direct_regularization
        λ and γ. ``auto`` sets them from the effective number of conformations.
    solver
        ``dense`` evaluates the literal formula, for small ensembles.
    shifts
        The size of the null: each makes 16 copies of residues that are shifted in time. 0 skips all
        resampling: no p- or q-values, intervals or agreement tables.
    seed
        For the landmarks and the shifts.
    distance_groups
        Whether the q-values favour the pairs within 6 Å.
    sites
        Groups of residues to score as wholes, such as ``{"pocket": ["189-195", "BEN"]}`` or
        ``{"face": {"near": "chain B"}}``.
    order_parameters
        A table of measured methyl order parameters, to set beside the ensemble's.

    Raises
    ------
    InputError
        For a bad setting, unusable probabilities, or too few conformations or residues.
    """
    config, ensemble = own_settings(locals()), weighted(dihedrals, probabilities)
    return Result(**vars(run_stages(Problem(ensemble, config, available_threads()))))
