"""The files of an explained observable, and what it found in words."""

from pathlib import Path

from rescca.report import palette
from rescca.report.figures.residue_bars import draw_prediction
from rescca.report.figures.style import figure_files, footnote
from rescca.report.files.provenance import FORMAT_VERSION
from rescca.report.files.tables import write_csv
from rescca.report.summary import indented, residue_finding
from rescca.significance import SUPPORTED_Q
from rescca.studies import Attribution
from rescca.support import file_name, listing, write_json


def _draw(explanation: Attribution, key: str, path: Path) -> None:
    best, predictions = explanation.residues.iloc[0], explanation.predictions
    limits = predictions.min().min(), predictions.max().max()
    titles = {
        "best": f"{best.residue} alone: R² = {best.r2:.2f}",
        "all": f"All residues together: R² = {explanation.r2:.2f}",
    }
    with figure_files(
        (6.8, 5.8), path, f"{key}, {explanation.summary['meaning']}: the residues that predict it"
    ) as figure:
        panels = figure.subplot_mosaic([["bars", "bars"], list(titles)])
        draw_prediction(panels["bars"], explanation)
        alpha = min(max(300 / len(predictions), 0.1), 0.7)
        for column, title in titles.items():
            axes = panels[column]
            axes.plot(limits, limits, color=palette.MUTED, linewidth=0.6)
            points = predictions.observed, predictions[column]
            axes.scatter(*points, 5, palette.BLUE, alpha=alpha, linewidths=0, rasterized=True)
            axes.set(title=title, xlabel="Observed", ylabel="Predicted, held out")
        note = "An R² of 1 is a perfect prediction. At 0 or below, it is no better than the mean."
        footnote(figure, note)


def write_observable(explanation: Attribution, key: str, folder: Path) -> None:
    """Write the table, a JSON summary and a figure into ``observables/``."""
    path = folder / "observables" / f"{file_name(key)}.csv"
    write_csv(explanation.residues.assign(r2_all=explanation.r2), path)
    facts = {
        "format_version": FORMAT_VERSION,
        "observable": key,
        "r2_all": explanation.r2,
        **explanation.summary,
        "settings": explanation.settings,
        "warnings": explanation.warnings,
    }
    write_json(facts, path.with_suffix(".json"))
    _draw(explanation, key, path.with_suffix(""))


def observable_finding(explanation: Attribution) -> str:
    """Which residues follow it."""
    residues = explanation.residues
    skilled = residues[~(residues.q >= SUPPORTED_Q) & (residues.r2 > 0)][:3].itertuples()
    best = ", ".join(f"{row.residue} (R² {row.r2:.2f})" for row in skilled) or "none has any skill"
    faint = (residues.q < SUPPORTED_Q) & (residues.r2 <= 0)
    own = residues.assign(q=residues.q.mask(faint, 1))
    text = residue_finding(own, "follows it", "follow it", f"Best alone: {best}")
    return (
        text
        + f" Linked, but too faintly to predict it: {listing(residues.residue[faint].tolist(), 4)}."
        * bool(faint.any())
    )


def observable_meaning(explanation: Attribution) -> str:
    """What it is, and how it varies."""
    own = explanation.summary
    return f"It is {own['meaning']}: {own['mean']:.3g} ± {own['deviation']:.3g}."


def observable_summary(explanation: Attribution, key: str) -> str:
    """Three lines and any warnings, without a final line break."""
    heading = f"{key}: all residues together reach a held-out R² of {explanation.r2:.2f}."
    return indented(
        heading,
        [observable_meaning(explanation), observable_finding(explanation)],
        explanation.warnings,
    )
