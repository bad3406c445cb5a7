"""The studies that stand beside an analysis, each of which draws and saves itself."""

import html
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from rescca.ensemble import Dihedrals, weighted
from rescca.report import (
    Size,
    draw_dendrogram,
    draw_domains,
    draw_landscape,
    draw_scan,
    draw_states,
    draw_variants,
    section_of,
    study_html,
    styled,
)
from rescca.sampling import Sampled
from rescca.settings import analysis_settings, keyword_settings
from rescca.studies import (
    Bodies,
    Couplings,
    Occupancy,
    Strains,
    Variants,
    between_variants,
    find_domains,
    frames_of,
    scan_ensemble,
    scan_structure,
    with_couplings,
)
from rescca.support import File, InputError, as_path, available_threads, write_text


class Study:
    """What all have in common. `Result.save` and `Result.report` take them as `studies`."""

    def __str__(self) -> str:
        return section_of(self).summary()

    def __repr__(self) -> str:
        return f"<{section_of(self).subject}>"

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"

    def save(self, folder: File) -> Path:
        """Write its files as the workflow does, and a page of its own. Returns the folder."""
        section, folder = section_of(self), as_path(folder, "folder")
        if folder.is_file() or (folder / "work").is_dir():
            cause = "this is a file" if folder.is_file() else "`rescca run` keeps its results here"
            raise InputError(folder, cause, "Choose another folder.")
        section.write(folder, name := folder.resolve().name)
        write_text(folder / f"{next(iter(section.tables))}.html", study_html(self, name))
        return folder


@dataclass(frozen=True, eq=False, repr=False)
class Scan(Strains, Study):
    """How much each residue should matter to a site. ``docs/scan.md`` describes each column.

    Attributes
    ----------
    residues
        A row per amino acid outside the site, best first.
    site, partner, cofactors
        Labels: of the site, of what it is `near` and is left out, and of the ligands in the model.
    clusters
        The labels of each candidate site on the surface, best first.
    correlations
        Spearman's, of the score and of each baseline with the `measured` effects; or None.
    """

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the score against distance, with the outliers named, and return the axes."""
        return _plot(draw_scan, self, ax, (6.8, 4.2))


@dataclass(frozen=True, eq=False, repr=False)
class States(Occupancy, Study):
    """The states that residues visit together. ``docs/states.md`` describes each column.

    Attributes
    ----------
    frames, table, residues
        A row per frame, in the ensemble's order; per state; and per residue, best first.
    changes, transitions
        A row per residue that changes between two states; and per transition.
    """

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the states over time for each replica, and return the axes."""
        return _plot(draw_states, self, ax, (6.8, 2.2))

    def plot_landscape(self, ax: Axes | None = None) -> Axes:
        """Draw the free energy over the two leading modes, and return the axes."""
        return _plot(draw_landscape, self, ax, (6.8, 4.6))


@dataclass(frozen=True, eq=False, repr=False)
class Domains(Bodies, Study):
    """The parts that move as rigid bodies. ``docs/states.md`` describes each column.

    Attributes
    ----------
    residues, table, pairs
        A row per amino acid; per domain; and per two domains.
    fluctuation
        Residue by residue: the standard deviation of the distance between the CA atoms, in Å.
    """

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the fluctuation of distances with the domains and hinges, and return the axes."""
        return _plot(draw_domains, self, ax, (6.8, 5.8))


@dataclass(frozen=True, eq=False, repr=False)
class Panel(Variants, Study):
    """How three or more ensembles differ. ``docs/states.md`` describes each column.

    Attributes
    ----------
    separation, pairs
        Ensemble by ensemble; and a row per two, with their q-value.
    residues, residue_q
        Residue by ensemble: its separation from the first, and the q-value of that.
    """

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the dendrogram, and return the axes."""
        return _plot(draw_dendrogram, self, ax, (6.8, 3.2))

    def plot_residues(self, ax: Axes | None = None) -> Axes:
        """Draw the heatmap of residue against ensemble, and return the axes."""
        return _plot(draw_variants, self, ax, (6.8, 3.2))


def _plot(draw: Callable[[Axes, Any], Any], study: Study, ax: Axes | None, size: Size) -> Axes:
    with styled(ax, size) as axes:
        draw(axes, study)
    return axes


def domains(ensemble: Dihedrals | Couplings, count: int | None = None) -> Domains:
    """Find the rigid domains and their hinges. Two structures are enough.

    Parameters
    ----------
    ensemble
        One with coordinates; or its `Result`, which adds the couplings across each interface.
    count
        By default as many as can be told apart.
    """
    if isinstance(ensemble, Couplings):
        found = find_domains(frames_of(ensemble)[0], count)
        return Domains(**vars(with_couplings(found, ensemble.pairs)))
    return Domains(**vars(find_domains(ensemble, count)))


def panel(ensembles: Mapping[str, Dihedrals], **keywords: Any) -> Panel:
    """Compare every two of three or more ensembles of one protein, each under its own weights.

    Parameters
    ----------
    ensembles
        By name. Residues are set against the first.
    keywords
        Those of `rescca.analyze`.
    """
    found = between_variants(ensembles, analysis_settings(**keywords), available_threads())
    return Panel(**vars(found))


def scan(
    structure: File | Dihedrals,
    site: Sequence[str | int] | Mapping[str, Any] | str | None = None,
    *,
    near: Sequence[str | int] | str | None = None,
    within: float | None = None,
    chain: Sequence[str] | str | None = None,
    measured: File | pd.Series | pd.DataFrame | None = None,
    column: str | None = None,
    probabilities: ArrayLike | None = None,
    name: str = "site",
) -> Scan:
    """Rank the residues whose mutation should change a site most.

    Parameters
    ----------
    structure
        A structure file, or an ensemble with coordinates. The ensemble's own covariance is used,
        unless it was sampled on a fixed backbone.
    site
        Its residues, such as ``["32-40"]``, or a block such as ``{"near": "chain B"}``.
    near, within
        A chain, a ligand or residues. What lies within 4.5 Å of them, or as given, joins the site.
    chain
        The chains to scan, of a file. By default all but the partner.
    measured, column
        A table of measured effects by residue, and its column; or a Series with residues for index.
    probabilities
        Those of an ensemble's conformations. By default its own.
    name
        The site's, for titles and files.

    Examples
    --------
    >>> found = rescca.scan("data/ubiquitin-1ubi/1ubi.pdb", site=[8, 44, 68, 70])
    >>> len(found.residues), found.site[0]
    (72, 'A:LEU:8')
    """
    if isinstance(measured, pd.Series | pd.DataFrame):
        keywords = {key: value for key, value in locals().items() if key != "measured"}
        with TemporaryDirectory() as folder:
            table = measured.to_frame("effect") if isinstance(measured, pd.Series) else measured
            if measured.ndim == table.index.nlevels == 1:
                table = table.rename_axis("residue")
            table.to_csv(path := Path(folder, "measured"), index=any(table.index.names))
            return scan(**keywords, measured=path)
    block = dict(site) if isinstance(site, Mapping) else {"residues": site}
    block |= {key: own for key, own in (("near", near), ("within", within)) if own is not None}
    asked = {"sites": {name: block}, "scan": {name: {"measured": measured, "column": column}}}
    is_file = not isinstance(structure, Dihedrals)
    if (probabilities if is_file else chain) is not None:
        cause = "`probabilities` are for an ensemble" if is_file else "`chain` is for a file"
        raise InputError(None, cause, "Leave it out. `rescca.load` chooses chains with `select`.")
    if not isinstance(structure, Dihedrals):
        path = as_path(structure, "structure", "Give a structure file, or what `rescca.load` gave.")
        return Scan(
            **vars(
                scan_structure(
                    keyword_settings(ensemble=path, select={"chains": chain}, **asked), name
                )
            )
        )
    config = keyword_settings(**asked)
    if isinstance(structure, Sampled):
        config = replace(structure.config, sites=config.sites, scan=config.scan)
    if config.sampling and config.sampling.backbone == "fixed":
        return Scan(**vars(scan_structure(config, name)))
    return Scan(**vars(scan_ensemble(config, name, weighted(structure, probabilities))))
