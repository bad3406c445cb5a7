"""The studies that stand beside an analysis, each of which draws and saves itself."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from rescca.ensemble import Dihedrals, weighted
from rescca.report import draw_scan, section_of, study_html, styled
from rescca.sampling import Sampled
from rescca.settings import keyword_settings
from rescca.studies import Strains, scan_ensemble, scan_structure
from rescca.support import File, InputError, as_path, write_text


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
        section.write(folder)
        write_text(
            folder / f"{next(iter(section.tables))}.html", study_html(self, folder.resolve().name)
        )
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
        with styled(ax, (6.8, 4.2)) as axes:
            draw_scan(axes, self)
        return axes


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
