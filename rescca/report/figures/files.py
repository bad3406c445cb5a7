"""The figures that the workflow writes for each protein."""

from functools import partial
from pathlib import Path

from rescca.report.figures.convergence import write_sampling_plot
from rescca.report.figures.heatmap import draw_matrix, write_heatmap
from rescca.report.figures.residue_bars import draw_profile
from rescca.report.figures.style import figure_files, heading
from rescca.report.matrices import MATRIX_NAMES, SCORE_NAMES
from rescca.settings import Protein
from rescca.studies import Couplings
from rescca.support import file_name


def _write_site(result: Couplings, name: str, site: str, folder: str | Path) -> None:
    with figure_files((6.8, 5.2), Path(folder, "sites", file_name(site))) as figure:
        heading(figure, f"{name}: what is coupled to {site}")
        for axes, score in zip(figure.subplots(len(SCORE_NAMES)), SCORE_NAMES, strict=True):
            draw_profile(axes, result, site, score)


def write_figures(result: Couplings, config: Protein, folder: Path) -> None:
    """Write a heatmap of each matrix, ``sampling`` and ``sites/KEY``, as PNG, SVG and PDF."""
    for score, title in MATRIX_NAMES.items():
        if getattr(result, score) is not None:
            draw = partial(draw_matrix, result=result, score=score)
            write_heatmap(Path(folder, score), f"{config.name}: {title.lower()}", draw)
        else:
            for ending in ("png", "svg", "pdf"):
                Path(folder, f"{score}.{ending}").unlink(missing_ok=True)
    write_sampling_plot(result, config.name, folder)
    for site in result.sites:
        _write_site(result, config.name, site, folder)
